"""A network's structure, compiled once for every set of tables and every pattern of gaps."""

import threading
from collections.abc import Callable, Sequence, Set
from decimal import Decimal
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from bnkit.errors import LimitError
from bnkit.inference.ordering import NO_DELAY, Delay, elimination_order
from bnkit.kernels import entries, propagation
from bnkit.kernels.compiler import Codes, Floats, Ints
from bnkit.kernels.elimination import SUMMED, Structure, Workspace
from bnkit.kernels.layout import Family, TableLayout

MAX_PLAN_CELLS = 2**26  # that one row may need, at 12 bytes each
_FIRST_CAPACITY, _GROWTH = 2**14, 8
_NOTHING = np.empty(0)
_NO_VARIABLES = np.empty(0, np.int64)


class EliminationPlan:
    """Exact inference on encoded rows.

    A row's probability has two parts. The families that it observes in full are plain lookups.
    The methods here give the other part, from the families in which it has a gap.
    """

    def __init__(
        self,
        families: Sequence[Family],
        sizes: Ints,
        observed: Set[int] = frozenset(),
        delay: Delay = NO_DELAY,
    ) -> None:
        """Family v belongs to variable v. The order is tuned for rows that have `observed`, and
        puts off the variables of `delay`."""
        self.families = tuple(families)
        self._observed, self._delay = observed, delay
        self.layout = TableLayout.of(families, sizes)
        self._local = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return EliminationPlan, (self.families, self.layout.sizes)

    @cached_property
    def topological(self) -> Ints:
        sorter = TopologicalSorter({family[-1]: family[:-1] for family in self.families})
        return np.fromiter(sorter.static_order(), np.int64)

    @cached_property
    def parents(self) -> frozenset[int]:
        """The variables that have children."""
        return frozenset(parent for family in self.families for parent in family[:-1])

    @property
    def cells(self) -> int:
        """The size of the cliques when nothing is observed and everything is asked."""
        return self._ordering[1]

    @property
    def order(self) -> Ints:
        """Of elimination."""
        return self._structure.order

    def marginals(
        self, tables: Floats, codes: Codes, wanted: Ints = _NO_VARIABLES
    ) -> tuple[Floats, Floats]:
        """Each row's log probability, and the marginals of the `wanted` variables side by side."""
        rows = codes.shape[1]
        log_sums = np.empty(rows)
        beliefs = np.empty((rows, self.layout.sizes[wanted].sum()))
        arguments = (_writable(tables), codes, log_sums, wanted, log_sums, beliefs, _NOTHING)
        self._run(lambda work: propagation.propagate(self._structure, work, *arguments))
        return log_sums, beliefs

    def expect(
        self, tables: Floats, codes: Codes, weights: Floats, wanted: Ints = _NO_VARIABLES
    ) -> tuple[Floats, Floats]:
        """Each row's log probability, and the expected counts of the network's own families.

        With `wanted`, only of those at or above what is observed or wanted.
        """
        log_sums, counts = np.empty(len(weights)), np.empty(self.layout.cells)
        beliefs = np.empty((len(weights), self.layout.sizes[wanted].sum()))
        arguments = (_writable(tables), codes, weights, wanted, log_sums, beliefs, counts)

        def attempt(work: Workspace) -> bool:
            counts.fill(0)
            return propagation.propagate(self._structure, work, *arguments)

        self._run(attempt)
        return log_sums, counts

    def expect_families(
        self, tables: Floats, codes: Codes, weights: Floats, layout: TableLayout
    ) -> Floats:
        """The expected counts of any families, in the network or not."""
        counts = np.empty(layout.cells)
        arguments = (_writable(tables), codes, weights, layout, *layout.by_variable(), counts)
        largest = np.diff(layout.offsets).max(initial=0)

        def attempt(work: Workspace) -> bool:
            if len(work.values) < largest:
                return False
            counts.fill(0)
            spare = Workspace.for_structure(self._structure, len(work.values))
            return propagation.expect_families(self._structure, work, spare, *arguments)

        self._run(attempt)
        return counts

    def complete(self, tables: Floats, codes: Codes) -> Codes:
        """The rows with their gaps set to the most probable joint state."""
        filled, tables = codes.copy(), _writable(tables)
        self._run(lambda work: propagation.complete(self._structure, work, tables, filled))
        return filled

    def maximum(self, tables: Floats, codes: Codes) -> Floats:
        """Each row's log probability, maximised over its gaps but for those marked SUMMED."""
        logs, tables = np.empty(codes.shape[1]), _writable(tables)
        self._run(lambda work: propagation.maximise(self._structure, work, tables, codes, logs))
        return logs

    def conditionals(self, tables: Floats, codes: Codes) -> dict[int, tuple[Family, Floats]]:
        """For each gap of one row, its posterior given gaps that are eliminated later.

        That is its bucket's product, normalised. Together they make a network of the posterior.
        """
        self.maximum(tables, np.where(codes < 0, SUMMED, codes).astype(np.int16))
        work, found = self._local.work, {}
        for gap in np.flatnonzero(codes < 0).tolist():
            message = len(self.families) + gap
            parents = work.scope[message, : work.width[message]][::-1].tolist()
            logs = work.values[work.product_at[gap] : work.base[message]].reshape(
                work.size[gap], -1
            )
            totals = work.values[work.base[message] :][: work.size[gap], None]
            is_possible = totals > -np.inf
            table = np.where(is_possible, np.exp(logs - np.where(is_possible, totals, 0)), 1)
            found[gap] = (*parents, gap), table / table.sum(axis=1, keepdims=True)
        return found

    def sample(
        self, cumulative: Floats, fixed: Codes, rows: int, rng: np.random.Generator
    ) -> Codes:
        """Draw rows, parents first. A variable keeps its state in `fixed`, unless that is a gap."""
        codes = np.repeat(np.maximum(fixed, 0), rows, axis=1)
        cells = np.empty(rows, np.int32)
        for variable in self.topological[fixed[self.topological, 0] < 0].tolist():
            entries.draw_states(self.layout, cumulative, variable, rng.random(rows), cells, codes)
        return codes

    @cached_property
    def _ordering(self) -> tuple[list[int], int]:
        open_parts = [
            tuple(v for v in family if v not in self._observed) for family in self.families
        ]
        return elimination_order(open_parts, self.layout.sizes.tolist(), self._delay)

    @cached_property
    def _structure(self) -> Structure:
        order = np.array(self._ordering[0], np.int64)
        first_state = np.append(0, self.layout.sizes.cumsum())
        touching = self.layout.by_variable()
        return Structure(
            self.layout, *touching, order, order.argsort(), self.topological, first_state
        )

    def _run(self, attempt: Callable[[Workspace], bool]) -> None:
        """Call a kernel with this thread's workspace, which grows only as far as the rows need."""
        work = getattr(self._local, "work", None)
        work = work or Workspace.for_structure(self._structure, _FIRST_CAPACITY)
        while not attempt(work):
            if len(work.values) >= MAX_PLAN_CELLS:
                raise LimitError(
                    f"Exact inference on this network needs up to {Decimal(self.cells):.1e} "
                    f"cells, and the limit is {Decimal(MAX_PLAN_CELLS):.1e}; "
                    "`estimate` answers by sampling, with a stated error."
                )
            work = Workspace.for_structure(self._structure, _GROWTH * len(work.values))
        self._local.work = work


def _writable(tables: Floats) -> Floats:
    """numba would compile each kernel again for a read-only array."""
    return np.require(tables, requirements="W")
