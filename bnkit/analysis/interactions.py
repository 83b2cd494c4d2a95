"""Rules beside a network: where the rows disagree with it, it has missed an interaction."""

from dataclasses import replace
from typing import Any

import numpy as np

from bnkit.data.dataset import Chunk
from bnkit.data.variable import UNSEEN, Variable
from bnkit.errors import BnkitError
from bnkit.graph.model import Graph, overlay
from bnkit.io.graphs import distribution_of, graph_of
from bnkit.kernels.compiler import Floats, Ints
from bnkit.network.distribution import Distribution
from bnkit.rules.ruleset import RuleSet

LARGE_ODDS_RATIO = 1.5


def compare_rules(rules: RuleSet, model: Any, alpha: float = 0.05) -> RuleSet:
    """The rules with the network's `posterior` for each antecedent, the widest real gaps first.

    `gap` is confidence less posterior, and `gap_p` its two-sided binomial test, corrected like the
    rule's own. A rule is `missed` if its gap is significant and its odds differ by half or more.
    A classifier is compared by its unweighted `network_`.
    """
    from scipy.special import betainc

    posterior, measures = _posteriors(rules, distribution_of(model)), rules.measures
    hits, rows = measures.count / measures.design_effect, measures.cover / measures.design_effect
    above, below = (
        betainc(hits, rows - hits + 1, posterior),
        betainc(rows - hits, hits + 1, 1 - posterior),
    )
    gap = measures.confidence - posterior
    gap_p = rules.adjusted(2 * np.where(gap > 0, above, below))
    odds = np.array([measures.confidence * (1 - posterior), posterior * (1 - measures.confidence)])
    missed = (
        (gap_p <= alpha) & (odds.max(axis=0) >= LARGE_ODDS_RATIO * odds.min(axis=0)) & (gap != 0)
    )
    columns: dict[str, Any] = {"posterior": posterior, "gap": gap, "gap_p": gap_p, "missed": missed}
    compared = replace(rules, extra={**rules.extra, **columns}, is_ordered=True)
    return compared.take(np.lexsort((-np.abs(gap), ~missed)))


def combine(*things: Any) -> Graph:
    """Overlay networks, classifiers, rule sets and graphs in one Graph.

    Rules are compared with the first model, so the picture marks the interactions that it misses.
    """
    models = [
        thing for thing in things if isinstance(thing, Distribution) or hasattr(thing, "network_")
    ]

    def compared(thing: Any) -> Any:
        is_new = isinstance(thing, RuleSet) and "posterior" not in thing.extra
        return compare_rules(thing, models[0]) if models and is_new else thing

    if not things:
        raise BnkitError("There is nothing to combine.")
    return overlay([graph_of(compared(thing)) for thing in things])


def _posteriors(rules: RuleSet, network: Distribution) -> Floats:
    """NaN for a rule with an item that is no state of the network."""
    own = {variable.name: (at, variable) for at, variable in enumerate(network.schema)}
    positions, states = [], []
    for variable in rules.catalogue.variables:
        position, match = own.get(variable.name, (0, None))
        positions += [position] * len(variable.states)
        states += _same_states(variable, match)
    position_of, state_of = np.array(positions), np.array([*states, 0])
    found, posteriors = rules.found, np.full(len(rules), np.nan)
    is_known = (state_of[found.antecedents] >= 0).all(axis=1) & (state_of[found.consequents] >= 0)

    def of_variable(target: int, rows: Ints) -> Floats:
        codes = np.full((len(network.schema), len(rows)), -1, np.int16)
        rule, slot = np.nonzero(found.antecedents[rows] >= 0)
        items = found.antecedents[rows[rule], slot]
        codes[position_of[items], rule] = state_of[items]
        parts = Chunk(codes).map(lambda c: network.engine.infer(c.codes, np.array([target])), 1024)
        logs, beliefs = map(np.concatenate, zip(*parts))
        return np.where(
            logs > -np.inf, beliefs[np.arange(len(rows)), state_of[found.consequents[rows]]], np.nan
        )

    for target in np.unique(position_of[found.consequents]):
        rows = np.flatnonzero(is_known & (position_of[found.consequents] == target))
        for batch in np.array_split(rows, 1 + len(rows) // 2**15):
            posteriors[batch] = of_variable(target, batch)
    return np.asarray(np.clip(posteriors, 0, 1))


def _same_states(variable: Variable, match: Variable | None) -> list[int]:
    """The network's code for each of a rule variable's states. Other cuts make other states."""
    if match is None or match.cuts != variable.cuts:
        return [UNSEEN] * len(variable.states)
    return list(match.encode(list(variable.states)).tolist())
