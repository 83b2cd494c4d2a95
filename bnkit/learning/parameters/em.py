"""Expectation maximisation, over the tables and the structure."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np

from bnkit.data.dataset import CHUNK_ROWS, Dataset
from bnkit.data.partitions import InMemory
from bnkit.errors import BnkitError
from bnkit.inference.plan import EliminationPlan
from bnkit.kernels.compiler import Floats
from bnkit.kernels.counting import log_sum, normalise
from bnkit.kernels.layout import TableLayout
from bnkit.learning.parameters.expectation import ExpectationStep
from bnkit.learning.parameters.smoothing import Smoothing
from bnkit.network.network import BayesianNetwork, SufficientStatistics
from bnkit.threads import in_parallel

MAX_ITER, TOL = 500, 1e-7
_ROUGH_ITER, _ROUGH_TOL, _RICHER_TOL = 50, 1e-4, 3e-3
# In steps. A shorter leap gains less than it costs, and a longer one is made of rounding errors.
_SHORTEST_LEAP, _LONGEST_LEAP = 2.0, 1e4

# Offers structures under the present network, with a way to get their expected counts.
Proposer = Callable[
    [BayesianNetwork], tuple[Sequence[EliminationPlan], Callable[[EliminationPlan], Floats]]
]


class Estimate(NamedTuple):
    """A network, with its E-step done."""

    network: BayesianNetwork
    support: SufficientStatistics
    counts: Floats  # expected under this network
    objective: float  # the penalised log-likelihood
    log_likelihood: float  # of the observed cells

    def score(self, of_families: Callable[[TableLayout, Floats], Floats]) -> float:
        """A score of the expected counts, corrected to one of the observed cells (Cheeseman and
        Stutz, 1996). For BIC that is exact once EM has converged."""
        layout, tables = self.network.plan.layout, self.network.tables
        entropy = self.log_likelihood - log_sum(self.counts, tables)
        return float(of_families(layout, self.counts).sum()) + entropy


class _Run(NamedTuple):
    last: Estimate
    history: list[float]
    is_settled: bool


@dataclass(frozen=True)
class EM:
    """Maximises the log-likelihood, less a penalty for straying from the prior and for size.

    It stops when an iteration gains less than `tol` nats a row.
    """

    rows: Dataset
    smoothing: Smoothing
    max_iter: int = MAX_ITER
    tol: float = TOL
    penalty: float = 0.0  # nats for each free parameter
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.max_iter, Integral) or self.max_iter < 1:
            raise BnkitError(f"max_iter must be a whole number above 0, not {self.max_iter!r}.")
        if not isinstance(self.tol, Real) or not self.tol >= 0:
            raise BnkitError(f"tol must be zero or more, not {self.tol!r}.")

    def run(
        self,
        plans: Sequence[EliminationPlan],
        propose: Proposer | None = None,
        richer: EliminationPlan | None = None,
    ) -> tuple[list[Estimate], list[float]]:
        """Fit a network for each plan. Returns them, and the objective after each iteration.

        A network's own expected counts favour its own arcs. So when the tables first settle, it
        asks for a structure under the `richer` one, which has room for the arcs that it lacks.
        """
        if not self.rows.has_gaps.any():
            current = [next(self._iterates(plan)) for plan in plans]
            return current, [_objective(current)]
        history: list[float] = []
        starts: list[Floats | None] = [None] * len(plans)
        while True:
            left = self.max_iter - len(history)
            most = (left + 1) // 2 if propose else left  # so a new structure has some to settle in
            runs = self._settle_all(plans, starts, most)
            current, is_settled = [run.last for run in runs], all(run.is_settled for run in runs)
            for iteration in range(max(len(run.history) for run in runs)):
                own = [run.history[min(iteration, len(run.history) - 1)] for run in runs]
                history.append(sum(own) / len(own))
            if propose:
                model = current[0].network
                if richer and is_settled:
                    model = self._settle(richer, None, _ROUGH_ITER, _RICHER_TOL).last.network
                    richer = None
                current = self._restructured(current, propose, model)
                is_settled &= _objective(current) - history[-1] <= self.tol * self.rows.weight
                history[-1] = _objective(current)
            if not is_settled and len(history) >= self.max_iter:
                _warn_unconverged(self.max_iter)
            if is_settled or len(history) >= self.max_iter:
                return current, history
            plans = [estimate.network.plan for estimate in current]
            starts = [estimate.counts for estimate in current]

    def rough(self, plan: EliminationPlan, counts: Floats | None = None) -> Estimate:
        """A fit that is near enough to compare structures by, from any guess at its counts."""
        return self._settle(plan, counts, _ROUGH_ITER, _ROUGH_TOL).last

    def _settle_all(
        self, plans: Sequence[EliminationPlan], starts: Sequence[Floats | None], most: int
    ) -> list[_Run]:
        """Side by side, if the rows are too few to fill the cores themselves."""
        is_small = isinstance(self.rows.chunks, InMemory) and self.rows.length <= CHUNK_ROWS
        each = in_parallel if is_small else map
        settle = partial(self._settle, most=most, tol=self.tol)
        return list(each(lambda start: settle(*start), zip(plans, starts)))

    def _settle(self, plan: EliminationPlan, counts: Floats | None, most: int, tol: float) -> _Run:
        iterates = self._iterates(plan, counts)
        last, history = next(iterates), []
        for estimate in islice(iterates, most):
            gain, last = estimate.objective - last.objective, estimate
            history.append(estimate.objective)
            logging.getLogger("bnkit").debug("EM iteration %d: %.2f", len(history), history[-1])
            if gain <= tol * self.rows.weight:
                return _Run(last, history, True)
        return _Run(last, history, False)

    def _iterates(self, plan: EliminationPlan, counts: Floats | None = None) -> Iterator[Estimate]:
        """Ever better estimates. After every two steps it tries a leap along their path, which it
        keeps if that gains more than the last step did (SQUAREM; Varadhan and Roland, 2008)."""
        known = self.rows.count(plan.layout)
        pseudo_counts = self.smoothing.pseudo_counts(plan.layout, known)
        support = SufficientStatistics(known, pseudo_counts, self.rows.weight)
        step = partial(self._step, plan, support, ExpectationStep(self.rows, plan))
        yield (first := step(self._start(plan, known) if counts is None else counts))
        while True:
            yield (second := step(first.counts))
            yield (third := step(second.counts))
            pace = second.counts - first.counts
            bend = third.counts - second.counts - pace
            reach = np.sqrt((pace**2).sum() / max((bend**2).sum(), 1e-300))
            far = first.counts + reach * (2 * pace + reach * bend)
            first = third
            if _SHORTEST_LEAP < reach < _LONGEST_LEAP:
                leap = step(np.maximum(far, known + (third.counts - known) / 10))  # never to zero
                if leap.objective - third.objective > third.objective - second.objective:
                    yield (first := leap)

    def _step(
        self, plan: EliminationPlan, support: SufficientStatistics, expect: ExpectationStep,
        counts: Floats,
    ) -> Estimate:  # fmt: skip
        """The M-step from these counts, and then the next E-step."""
        tables, prior = np.empty((2, len(counts)))
        normalise(plan.layout, counts + support.pseudo_counts, tables)
        normalise(plan.layout, support.pseudo_counts, prior)
        gap_nats, expected = expect(tables)
        objective = (
            gap_nats
            + log_sum(support.counts + support.pseudo_counts, tables)
            - log_sum(support.pseudo_counts, prior)
            - (self.penalty and self.penalty * plan.layout.free_parameters().sum())
        )
        network = BayesianNetwork(self.rows.variables, plan, tables, support)
        log_likelihood = float(gap_nats + log_sum(support.counts, tables))
        return Estimate(
            network, support, support.counts + expected, float(objective), log_likelihood
        )

    def _start(self, plan: EliminationPlan, known: Floats) -> Floats:
        """The available cases, nudged off zeros and symmetries that EM cannot leave."""
        if not self.rows.has_gaps.any():
            return known
        counts, rng = known.copy(), np.random.default_rng(self.seed)
        hidden = self.rows.is_hidden
        for family, table in zip(plan.families, plan.layout.tables(counts)):
            if hidden[list(family)].any():
                table += self.rows.weight * rng.uniform(0.1, 1, table.shape)
            elif not self.smoothing.alpha and self._affects_others(plan, family):
                table += 1
        return counts

    def _affects_others(self, plan: EliminationPlan, family: tuple[int, ...]) -> bool:
        """Whether the family has a gap that is more than a leaf to be ignored."""
        return any(self.rows.has_gaps[member] and member in plan.parents for member in family)

    def _restructured(
        self, current: list[Estimate], propose: Proposer, model: BayesianNetwork
    ) -> list[Estimate]:
        """The proposed structures, if they are new and do better."""
        plans, expected_counts = propose(model)
        if [plan.families for plan in plans] == [each.network.plan.families for each in current]:
            return current
        rival = [next(self._iterates(plan, expected_counts(plan))) for plan in plans]
        return max(
            current,
            rival,
            key=lambda estimates: round(_objective(estimates) / self.rows.weight, 11),
        )


def _objective(estimates: list[Estimate]) -> float:
    return sum(estimate.objective for estimate in estimates) / len(estimates)


def _warn_unconverged(max_iter: int) -> None:
    from sklearn.exceptions import ConvergenceWarning

    message = f"EM had not converged after {max_iter} iterations; raise max_iter or tol."
    warnings.warn(message, ConvergenceWarning, stacklevel=5)
