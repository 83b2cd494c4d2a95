"""EM's E-step for one graph."""

from functools import partial

import numpy as np

from bnkit.data.dataset import Chunk, Dataset
from bnkit.inference.plan import EliminationPlan
from bnkit.kernels.compiler import Flags, Floats
from bnkit.kernels.counting import log_sum


class ExpectationStep:
    """From tables to the log-likelihood and the expected counts of the families that have gaps.

    A row whose gaps are all leaves needs no inference: each gap just follows its table. So where
    such rows are the most, they are counted once and set aside.
    """

    def __init__(self, rows: Dataset, plan: EliminationPlan) -> None:
        self._plan, self._parents = plan, sorted(plan.parents)
        self._rows = rows.gappy if rows.has_gaps.any() else None
        self._leaf_gaps = np.zeros(plan.layout.cells)
        if self._rows is None:
            return
        if 2 * self._rows.sum(self._inferred_rows) <= self._rows.length:
            self._leaf_gaps = self._rows.sum(self._count_leaf_gaps)
            self._rows = self._rows.transformed(lambda own: own.where(self._needs_inference(own)))
        self._seen = self._rows.count(plan.layout)

    def __call__(self, tables: Floats) -> tuple[float, Floats]:
        if self._rows is None:
            return 0.0, self._leaf_gaps
        expect, rows = partial(_expect, self._plan, tables), self._rows
        is_quick = self._plan.has_circuit
        nats, counts = rows.sum(expect) if is_quick else rows.sum_slowly(expect, len(tables))
        expected = np.maximum(counts - self._seen, 0) + self._leaf_gaps * tables
        return nats - log_sum(self._seen, tables), expected

    def _needs_inference(self, chunk: Chunk) -> Flags:
        return np.asarray(chunk.codes[self._parents].min(axis=0, initial=0) < 0)

    def _inferred_rows(self, chunk: Chunk) -> int:
        return int(self._needs_inference(chunk).sum())

    def _count_leaf_gaps(self, chunk: Chunk) -> Floats:
        """In each cell of a leaf's table, the rows that have its parents' states and a gap."""
        layout, chunk = self._plan.layout, chunk.where(~self._needs_inference(chunk))
        gaps = Chunk(np.maximum(chunk.codes, 0), chunk.weights).count(layout) - chunk.count(layout)
        by_table = (own[..., :1].repeat(own.shape[-1], -1).ravel() for own in layout.tables(gaps))
        return np.asarray(np.concatenate(list(by_table)).clip(0))


def _expect(plan: EliminationPlan, tables: Floats, chunk: Chunk) -> tuple[float, Floats]:
    return plan.expect_in_all(tables, chunk.codes, chunk.amounts)
