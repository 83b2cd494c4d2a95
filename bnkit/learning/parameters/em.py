"""Expectation maximisation, over the tables and the structure."""

import logging
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np

from bnkit.data.dataset import Chunk, Dataset
from bnkit.errors import BnkitError
from bnkit.inference.plan import EliminationPlan
from bnkit.kernels.compiler import Floats
from bnkit.kernels.counting import normalise
from bnkit.kernels.layout import TableLayout
from bnkit.learning.parameters.smoothing import Smoothing
from bnkit.network.network import BayesianNetwork, SufficientStatistics

MAX_ITER, TOL = 500, 1e-7
_ROUGH_ITER, _ROUGH_TOL = 50, 1e-4
_RESTRUCTURE_AT = (1, 4, 16, 64)  # and whenever the tables have settled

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
        entropy = self.log_likelihood - _log_sum(self.counts, tables)
        return float(of_families(layout, self.counts).sum()) + entropy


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

        A network's own expected counts favour its own arcs. So before EM stops, it asks once more
        for a structure under the `richer` one, which has room for the arcs that it lacks.
        """
        current = [self._start(plan) for plan in plans]
        if not self.rows.has_gaps.any():
            return current, [_objective(current)]
        history: list[float] = []
        for iteration in range(1, self.max_iter + 1):
            before, current = current, list(map(self._advance, current))
            if propose and (self._settled(before, current) or iteration in _RESTRUCTURE_AT):
                current = self._restructured(current, propose, current[0].network)
            if propose and richer and self._settled(before, current):
                model, richer = self.rough(richer).network, None
                current = self._restructured(current, propose, model)
            history.append(_objective(current))
            logging.getLogger("bnkit").debug("EM iteration %d: %.2f", iteration, history[-1])
            if self._settled(before, current):
                break
        else:
            _warn_unconverged(self.max_iter)
        return current, history

    def _advance(self, estimate: Estimate) -> Estimate:
        return self._step(estimate.network.plan, estimate.support, estimate.counts)

    def rough(self, plan: EliminationPlan, counts: Floats | None = None) -> Estimate:
        """A fit that is near enough to compare structures by, from any guess at its counts."""
        estimate = (
            self._start(plan) if counts is None else self._step(plan, self._support(plan), counts)
        )
        for _ in range(_ROUGH_ITER):
            before, estimate = estimate, self._advance(estimate)
            if estimate.objective - before.objective < _ROUGH_TOL * self.rows.weight:
                break
        return estimate

    def _step(
        self, plan: EliminationPlan, support: SufficientStatistics, counts: Floats
    ) -> Estimate:
        """The M-step from these counts, and then the next E-step."""
        tables, prior = np.empty((2, len(counts)))
        normalise(plan.layout, counts + support.pseudo_counts, tables)
        normalise(plan.layout, support.pseudo_counts, prior)

        def expect(chunk: Chunk) -> tuple[float, Floats]:
            logs, expected = plan.expect(tables, chunk.codes, chunk.amounts)
            return (logs * chunk.amounts).sum(), expected

        has_gaps = self.rows.has_gaps.any()
        gap_nats, expected = self.rows.sum_over_gaps(expect, len(counts)) if has_gaps else (0, 0)
        objective = (
            gap_nats
            + _log_sum(support.counts + support.pseudo_counts, tables)
            - _log_sum(support.pseudo_counts, prior)
            - (self.penalty and self.penalty * plan.layout.free_parameters().sum())
        )
        network = BayesianNetwork(self.rows.variables, plan, tables, support)
        log_likelihood = float(gap_nats + _log_sum(support.counts, tables))
        return Estimate(
            network, support, support.counts + expected, float(objective), log_likelihood
        )

    def _support(self, plan: EliminationPlan) -> SufficientStatistics:
        counts = self.rows.count(plan.layout)
        return SufficientStatistics(
            counts, self.smoothing.pseudo_counts(plan.layout, counts), self.rows.weight
        )

    def _start(self, plan: EliminationPlan) -> Estimate:
        """Begin from the available cases, nudged off zeros and symmetries that EM cannot leave."""
        support = self._support(plan)
        if not self.rows.has_gaps.any():
            return self._step(plan, support, support.counts)
        counts, rng = support.counts.copy(), np.random.default_rng(self.seed)
        hidden = self.rows.is_hidden
        for family, table in zip(plan.families, plan.layout.tables(counts)):
            if hidden[list(family)].any():
                table += self.rows.weight * rng.uniform(0.1, 1, table.shape)
            elif not self.smoothing.alpha and self._affects_others(plan, family):
                table += 1
        return self._step(plan, support, counts)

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
        rival = [self._step(plan, self._support(plan), expected_counts(plan)) for plan in plans]
        return max(
            current,
            rival,
            key=lambda estimates: round(_objective(estimates) / self.rows.weight, 11),
        )

    def _settled(self, before: list[Estimate], after: list[Estimate]) -> bool:
        return _objective(after) - _objective(before) <= self.tol * self.rows.weight


def _objective(estimates: list[Estimate]) -> float:
    return sum(estimate.objective for estimate in estimates) / len(estimates)


def _log_sum(counts: Floats, probabilities: Floats) -> float:
    return float((counts * np.log(np.where(counts > 0, probabilities, 1))).sum())


def _warn_unconverged(max_iter: int) -> None:
    from sklearn.exceptions import ConvergenceWarning

    message = f"EM had not converged after {max_iter} iterations; raise max_iter or tol."
    warnings.warn(message, ConvergenceWarning, stacklevel=5)
