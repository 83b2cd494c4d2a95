"""A classifier that makes its own choices, from the training rows alone."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from bnkit.classifiers.inputs import Training
from bnkit.classifiers.presets import Preset
from bnkit.data.dataset import Chunk, Dataset
from bnkit.data.encoding import EncodingOptions, Missing
from bnkit.data.variable import Variable
from bnkit.graph.dag import DAG
from bnkit.kernels.layout import TableLayout
from bnkit.learning.discriminative import (
    Addition,
    discriminative_terms,
    is_discriminative,
    learned_further,
)
from bnkit.learning.fitting import plan_of
from bnkit.learning.parameters.em import EM
from bnkit.learning.parameters.heldout import HeldOut, neighbours_are_related, with_runs_as_folds
from bnkit.learning.parameters.memory import Memory, remembered
from bnkit.learning.parameters.smoothing import Smoothing
from bnkit.learning.parameters.stacking import Fitting, blended, stacked
from bnkit.learning.parameters.twins import twins_among, with_twins_as_folds
from bnkit.learning.structure.constraints import Constraints
from bnkit.learning.structure.ensemble import varied_structures
from bnkit.learning.structure.interactions import missed_interactions
from bnkit.learning.structure.scoring import Score
from bnkit.learning.structure.statistics import Statistics
from bnkit.learning.structure.topologies import tan
from bnkit.network.predictor import Predictor, Term

FINE_BINS, FINEST_BINS = 16, 64
_CHANCE = Score(penalty=0.5)  # what a useless parameter gains on average
_AUXILIARY_TOL = 1e-4


@dataclass(eq=False, repr=False, kw_only=True)
class AutoClassifier(Preset):
    """A weighted product of networks, whose weights are learned on held-out rows.

    `network_` is a TAN forest with readable bins, for queries and pictures. Predictions come from
    naive Bayes, trees and graphs with more parents, on those bins and finer ones; an additive model
    with a smooth curve for each number; and tables of the class given attributes that act together,
    the largest of them stored as decision trees.

    Parameters
    ----------
    missing : "auto", "em" or "state", or {column: either of those two}
        With "auto", a column's gaps are a state if they go with the class.
    **parameters
        The others are those of `BayesianNetworkClassifier`.

    Attributes
    ----------
    choices_ : dict
        In words, the networks, the bins, the treatment of gaps, and how rows were held out.

    Examples
    --------
    >>> import bnkit
    >>> model = bnkit.AutoClassifier().fit(bnkit.demo_table(500), "collision_severity")  # simulated
    >>> list(model.choices_)
    ['networks', 'bins', 'gaps', 'held out']
    """

    weights: str | None = field(default="learned", init=False)
    smoothing: str = field(default="backoff", init=False)
    score: Any = field(init=False)
    densities: None = field(default=None, init=False)
    missing: Missing = "auto"

    def _fit(self, training: Training, classes: Any = None) -> None:
        def encoded(options: EncodingOptions) -> Dataset:
            return self._rows(training, options, classes)

        options = self._options()
        rows = encoded(replace(options, missing="em") if self.missing == "auto" else options)
        if self.missing == "auto":
            options = replace(options, missing=dict.fromkeys(_telling_gaps(rows), "state"))
            rows = encoded(options) if options.missing else rows
        main = self._fit_topology(tan, training, rows, self._smoothing(is_auxiliary=False))
        terms = {"TAN forest": main.terms[0]} | self._auxiliary(rows, "")
        finest = rows.variables
        if self.bins == "quantile" and any(variable.cuts for variable in rows.variables):
            fine = encoded(replace(options, bins=FINE_BINS))
            if fine.variables != rows.variables:
                terms |= self._auxiliary(fine, " on fine bins")
            finest = self._variables(training, replace(options, bins=FINEST_BINS), classes)

        plain = Predictor(tuple(terms.values()))
        judged = _holding(training, [*plain.inputs, *finest])
        held_out = HeldOut(judged.rows, worth=judged.worth)
        fitting: list[Fitting] = [None, *[self._smoothing(is_auxiliary=True)] * (len(terms) - 1)]
        rough = stacked(plain, fitting, held_out, is_rough=True)
        further = self._class_tables(rough, judged, main.statistics)
        further |= discriminative_terms(held_out.rows, finest) if judged.has_lots else {}
        weighted = _with_further(rough, fitting, further.values(), held_out)
        shares = [term.factor_exponents[term.with_class].mean() for term in weighted.terms]
        # The forest stays for queries, and naive Bayes so that further rows have one to weigh.
        useful = (term for at, term in enumerate(weighted.terms) if at < 2 or shares[at])
        predictor = replace(weighted, terms=tuple(useful))
        self._adopt(predictor, training.features, training.is_named, main.history)
        self.choices_ = _choices(rows, dict(zip([*terms, *further], shares)), judged.how)

    def _fit_further(self, training: Training) -> None:
        """The graphs stay, while their tables and weights learn from the new rows."""
        before = self.predictor_
        counted = [term for term in before.terms if not is_discriminative(term)]
        others = {
            term: self._grown(training, term.network.schema)
            for term in before.terms[len(counted) :]
        }
        terms, histories = zip(*(self._refitted(training, term) for term in counted))
        plain, memories = Predictor(terms), [Memory.of_saved([term.network]) for term in counted]
        judged = _holding(training, chain(plain.inputs, *others.values()))
        held_out = HeldOut(judged.rows, remembered(memories, plain), judged.worth)
        fitting: list[Fitting] = [self._smoothing(term.is_auxiliary) for term in terms]
        if len(terms) > 1 and not before.terms[0].factor_exponents.any():
            fitting[0] = None
        rough = stacked(plain, fitting, held_out, is_rough=True)
        further = [learned_further(term, held_out.rows, own) for term, own in others.items()]
        weighted = _with_further(rough, fitting, further, held_out)
        self._adopt(blended(weighted, before), training.features, training.is_named, histories[0])

    def _smoothing(self, is_auxiliary: bool) -> Smoothing:
        return Smoothing(self.alpha, "uniform" if is_auxiliary else "backoff")

    def _em(self, rows: Dataset, is_auxiliary: bool) -> EM:
        tol = max(self.tol, _AUXILIARY_TOL) if is_auxiliary else self.tol
        return EM(rows, self._smoothing(is_auxiliary), self.max_iter, tol)

    def _score_name(self) -> str:
        return "aic"

    def _class_tables(
        self, weighted: Predictor, judged: "_Holding", statistics: Statistics
    ) -> dict[str, Addition]:
        """Tables of the class given a few attributes, where the networks have missed something."""
        ranking = list(map(statistics.position, statistics.mutual_information().index))
        target, names, rows = statistics.variables[0], statistics.variables, statistics.rows
        missed = missed_interactions(weighted, judged.rows, ranking, judged.worth)
        sets = [[names[at] for at in own] for own in missed]
        if not sets:
            return {}
        plans = [plan_of(DAG((name, target) for name in own), statistics) for own in sets]
        em = self._em(rows, is_auxiliary=True)
        estimates, _ = em.run(plans)
        return {
            f"table of {' by '.join(own)}": (Term(each.network, is_auxiliary=True), em.smoothing)
            for own, each in zip(sets, estimates)
        }

    def _auxiliary(self, rows: Dataset, suffix: str) -> dict[str, Term]:
        names = [variable.name for variable in rows.variables]
        constraints = Constraints.of(self.required, self.forbidden, names, names[0])
        statistics = Statistics(rows, names[0], _CHANCE, constraints)
        plans = {
            name: plan_of(parents, statistics)
            for name, parents in varied_structures(statistics).items()
        }
        em = self._em(rows, is_auxiliary=True)
        distinct: dict[Any, str] = {}
        for name, plan in plans.items():
            distinct.setdefault(plan.families, name)
        estimates, _ = em.run([plans[name] for name in distinct.values()])
        return {
            name + suffix: Term(e.network, is_auxiliary=True)
            for name, e in zip(distinct.values(), estimates)
        }


def _with_further(
    rough: Predictor, fitting: Sequence[Fitting], further: Collection[Addition], held_out: HeldOut
) -> Predictor:
    """The final weights, for the roughly weighted terms and further ones."""
    whole = replace(rough, terms=(*rough.terms, *(term for term, _ in further)))
    return stacked(whole, [*fitting, *(how for _, how in further)], held_out)


class _Holding(NamedTuple):
    """The rows on which weights are learned."""

    rows: Dataset
    how: str  # they are held out
    worth: float = 1.0  # of each
    has_lots: bool = True  # that can fairly be held out, though twins share one


def _holding(training: Training, variables: Iterable[Variable]) -> _Holding:
    rows = training.encode(list(dict.fromkeys(variables)))
    if training.is_grouped:
        return _Holding(rows, "by groups")
    twins = twins_among(rows)
    if twins.are_copies:
        return _Holding(with_twins_as_folds(rows), "with their copies", twins.worth)
    if neighbours_are_related(rows):
        return _Holding(with_runs_as_folds(rows), "by runs, since neighbouring rows are related")
    return _Holding(rows, "one row at a time", has_lots=twins.are_varied)


def _telling_gaps(rows: Dataset) -> list[str]:
    """The attributes for which having a gap predicts the class, by AIC."""
    gappy = [at for at in np.flatnonzero(rows.has_gaps).tolist() if at > 0]
    if not gappy:
        return []
    sizes = np.array([rows.sizes[0], *[2] * len(gappy)])
    layout = TableLayout.of([(0,), *((at, 0) for at in range(1, len(sizes)))], sizes)

    def count(chunk: Chunk) -> Any:
        flags = [chunk.columns[0], *(chunk.columns[at] < 0 for at in gappy)]
        return sum(Chunk(flags, chunk.weights).map(lambda part: part.count(layout)))

    alone, *given = Score(penalty=1).of(layout, rows.chunks.sum(count))
    return [rows.variables[at].name for at, score in zip(gappy, given) if score > alone]


def _choices(rows: Dataset, sums: dict[str, float], held_out: str) -> dict[str, str]:
    total = sum(sums.values())
    shares = sorted(((own / total, name) for name, own in sums.items() if own), reverse=True)
    attributes = list(zip(rows.variables, rows.has_gaps))[1:]
    treatments = {
        "an answer of their own in": [v.name for v, _ in attributes if v.blank],
        "summed out in": [v.name for v, has_gaps in attributes if has_gaps],
    }
    binned = [f"{v.name} in {len(v.cuts) + 1}" for v, _ in attributes if v.cuts is not None]
    return {
        "networks": ", ".join(f"{name} {share:.0%}" for share, name in shares)
        or "the class prior alone",
        "bins": ", ".join(binned) or "none needed",
        "gaps": "; ".join(f"{how} {', '.join(own)}" for how, own in treatments.items() if own)
        or "none",
        "held out": held_out,
    }
