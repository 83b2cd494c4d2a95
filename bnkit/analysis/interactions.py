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
from bnkit.network.mixture import Model
from bnkit.rules.ruleset import RuleSet

LARGE_ODDS_RATIO = 1.5
_ERRORS = 2  # standard errors by which a fitted network's log-odds may be off


def compare_rules(rules: RuleSet, model: Any, alpha: float = 0.05) -> RuleSet:
    """Find the interactions that a network misses, by setting its posteriors beside the rules.

    Where gaps go with the class, the posterior is that among the rows that have the rule's columns.

    Parameters
    ----------
    rules : RuleSet
        As `mine_rules` gives.
    model : network or fitted classifier
        A classifier is compared by its unweighted `network_`.
    alpha : float
        The significance level of the test.

    Returns
    -------
    RuleSet
        The same rules, with four more columns. `posterior` is the network's probability of the
        consequent given the antecedent, and `gap` is confidence less posterior. `gap_p` is a
        two-sided binomial test that allows for the network's own error, corrected like the rule's
        own test. A rule is `missed` if its gap is significant and its odds differ by a factor of
        1.5 or more. Missed rules come first, and then the widest gaps.

    Examples
    --------
    >>> import bnkit
    >>> table = {"a": list("xxyy") * 50, "b": list("xyxy") * 50, "differ": [0, 1, 1, 0] * 50}
    >>> model = bnkit.NaiveBayes().fit(table, "differ")
    >>> compared = bnkit.compare_rules(bnkit.mine_rules(table, "differ"), model)
    >>> compared.to_frame()[["confidence", "posterior", "missed"]].head(1)
       confidence  posterior  missed
    0         1.0        0.5    True
    """
    from scipy.special import betainc, expit, logit

    network, measures = distribution_of(model), rules.measures
    posterior, errors = _posteriors(rules, network)
    hits, rows = measures.count / measures.design_effect, measures.cover / measures.design_effect
    slack = _ERRORS * errors * np.sqrt(measures.design_effect)
    above = betainc(hits, rows - hits + 1, expit(logit(posterior) + slack))
    below = betainc(rows - hits, hits + 1, 1 - expit(logit(posterior) - slack))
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

    Parameters
    ----------
    *things : networks, fitted classifiers, rule sets, DAGs or Graphs
        Their variables are joined by name.

    Returns
    -------
    Graph
        To `draw`, `save` or `explore`.

    Examples
    --------
    >>> import bnkit
    >>> table = {"light": ["dark", "day"] * 40, "serious": [1, 0] * 30 + [0, 1] * 10}
    >>> rules = bnkit.mine_rules(table, "serious")
    >>> bnkit.combine(bnkit.NaiveBayes().fit(table, "serious"), rules)
    <Graph of 2 variables, 4 items and 2 rules>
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


def _posteriors(rules: RuleSet, network: Model) -> tuple[Floats, Floats]:
    """With the standard errors of their log-odds. NaN if an item is no state of the network."""
    own = {variable.name: (at, variable) for at, variable in enumerate(network.schema)}
    positions, states = [], []
    for variable in rules.catalogue.variables:
        position, match = own.get(variable.name, (0, None))
        positions += [position] * len(variable.states)
        states += _same_states(variable, match)
    position_of, state_of = np.array(positions), np.array([*states, 0])
    found, posteriors, errors = rules.found, np.full(len(rules), np.nan), np.zeros(len(rules))
    is_known = (state_of[found.antecedents] >= 0).all(axis=1) & (state_of[found.consequents] >= 0)

    def of_variable(target: int, rows: Ints) -> Floats:
        codes = np.full((len(network.schema), len(rows)), -1, np.int16)
        rule, slot = np.nonzero(found.antecedents[rows] >= 0)
        items = found.antecedents[rows[rule], slot]
        codes[position_of[items], rule] = state_of[items]
        parts = Chunk(codes).map(lambda c: network.engine.infer(c.codes, np.array([target])), 1024)
        logs, beliefs = map(np.concatenate, zip(*parts))
        classes = state_of[: len(rules.catalogue.variables[0].states)]
        if rules.compared_counts is not None and classes.min() >= 0:
            every = np.maximum(rules.catalogue.counts[: len(classes)], 1e-300)
            beliefs[:, classes] *= rules.compared_counts[rows] / every
            beliefs /= np.maximum(beliefs.sum(axis=1, keepdims=True), 1e-300)
        return np.where(
            logs > -np.inf, beliefs[np.arange(len(rows)), state_of[found.consequents[rows]]], np.nan
        )

    for target in np.unique(position_of[found.consequents]):
        rows = np.flatnonzero(is_known & (position_of[found.consequents] == target))
        for batch in np.array_split(rows, 1 + len(rows) // 2**15):
            posteriors[batch] = of_variable(target, batch)
    for consequent in np.unique(found.consequents[is_known]):
        rows = np.flatnonzero(is_known & (found.consequents == consequent))
        by_state = _variances(network, position_of[consequent], state_of[consequent])
        by_item = [by_state[at][state] for at, state in zip(position_of, state_of.clip(0))]
        errors[rows] = np.sqrt(np.append(by_item, 0)[found.antecedents[rows]].sum(axis=1))
    return np.clip(posteriors, 0, 1), errors


def _variances(network: Model, position: int, state: int) -> list[Floats]:
    """By variable and state, the variance of the log-odds that it alone gives to this state: that
    of a 2 x 2 table, which also bounds what smoothing has done to it."""
    support, engine = network.members[0].support, network.engine
    sizes = [len(variable.states) for variable in network.schema]
    if support is None:
        return [np.zeros(size) for size in sizes]
    codes = np.repeat(engine.no_evidence, 2, axis=1)
    codes[position, 0] = state
    logs, beliefs = engine.infer(codes, np.arange(len(sizes)))
    hits, rows = np.nan_to_num(support.rows * np.exp(logs)[:, None] * beliefs)
    variances = 1 / np.maximum(hits, 0.5) + 1 / np.maximum(rows - hits, 0.5)
    return np.split(variances, np.cumsum(sizes)[:-1])


def _same_states(variable: Variable, match: Variable | None) -> list[int]:
    """The network's code for each of a rule variable's states. Other cuts make other states."""
    if match is None or match.cuts != variable.cuts:
        return [UNSEEN] * len(variable.states)
    return list(match.encode(list(variable.states)).tolist())
