"""A network's structure, compiled once for every set of tables and every pattern of gaps."""

import threading
from collections.abc import Callable, Sequence, Set
from contextlib import nullcontext
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from bnkit.errors import LimitError
from bnkit.inference.circuit import CompiledPlan, compiled
from bnkit.inference.ordering import NO_DELAY, Delay, elimination_order
from bnkit.kernels import entries, propagation
from bnkit.kernels.compiler import Codes, Floats, Ints
from bnkit.kernels.counting import count, log_sum
from bnkit.kernels.elimination import ENDLESS, SAFE, Structure, Workspace
from bnkit.kernels.layout import Family, TableLayout
from bnkit.kernels.pairs import Pairs
from bnkit.kernels.vectors import BLOCK

MAX_PLAN_CELLS = 3 * 2**27  # that one row may need, at 8 bytes each
_KEPT_CELLS = 2**24  # a larger workspace serves one thread at a time, and is then given back
_LARGE_WORK = threading.Lock()
_FIRST_CAPACITY = 2**14
_STEPS_A_GAP = 700  # of a circuit, that take as long as one gap does row by row
_GAPS_A_BUCKET = 50  # that take as long as compiling one bucket of a circuit
_MOST_STEPS = 2**15  # beyond which a circuit outgrows the cache
_PAIR_CELLS = 2**22  # for the joint posteriors of all the pairs of one row's gaps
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
        search: bool = False,
    ) -> None:
        """Family v belongs to variable v. The order is tuned for rows that have `observed`, and
        puts off the variables of `delay`. `search` takes more care over it."""
        self.families = tuple(families)
        self._observed, self._delay, self._search = observed, delay, search
        self.layout = TableLayout.of(families, sizes)
        self._local = threading.local()
        self._circuits: dict[int, CompiledPlan | None] = {}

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

    @property
    def has_circuit(self) -> bool:
        """Whether rows have been met that were worth compiling one for."""
        return any(self._circuits.values())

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

    def expect_in_all(self, tables: Floats, codes: Codes, weights: Floats) -> tuple[float, Floats]:
        """The rows' log-likelihood and expected counts, by the quicker of two ways. These hold
        both parts: the families that have gaps, and those that have none."""
        circuit, counts, nats = self._circuit_for(codes), np.zeros(self.layout.cells), 0.0
        if circuit is not None:
            chances = circuit.expect(_writable(tables), codes, weights, counts)
            is_done = chances > SAFE
            nats = log_sum(weights * is_done, chances)
            if is_done.all():
                return nats, counts
            codes, weights = codes.compress(~is_done, axis=1), weights[~is_done]
        logs, expected = self.expect(tables, codes, weights)
        seen = count(codes, weights, self.layout)
        return nats + (logs * weights).sum() + log_sum(seen, tables), counts + expected + seen

    def expect_families(
        self, tables: Floats, codes: Codes, weights: Floats, layout: TableLayout
    ) -> Floats:
        """The expected counts of any families, in the network or not."""
        counts = np.empty(layout.cells)
        arguments = (_writable(tables), codes, weights, layout, *layout.by_variable(), counts)
        largest, size = np.diff(layout.offsets).max(initial=0), len(self.families)
        room = _PAIR_CELLS if len(layout.offsets) > 2 * size else 0  # a few are probed sooner
        place, below, sent_at = np.empty((3, size), np.int64)
        pairs = Pairs(place, below, sent_at, np.empty(room), np.empty(room))

        def attempt(work: Workspace) -> bool:
            if len(work.cells) < largest:
                work.needed[0] = 3 * largest
                return False
            counts.fill(0)
            spare = Workspace.for_structure(self._structure, len(work.values))
            return propagation.expect_families(self._structure, work, spare, pairs, *arguments)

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

    def draw(self, tables: Floats, codes: Codes, times: Ints, uniforms: Floats) -> Codes:
        """Each possible row so many `times`, with its gaps drawn from their joint posterior.

        There is a uniform draw for each cell of the result.
        """
        copies = np.repeat(codes, times, axis=1)
        arguments = (_writable(tables), codes, np.append(0, times.cumsum()), uniforms, copies)
        self._run(lambda work: propagation.draw(self._structure, work, *arguments))
        return copies

    def sample(
        self, cumulative: Floats, fixed: Codes, rows: int, rng: np.random.Generator
    ) -> Codes:
        """Draw rows, parents first. A variable keeps its state in `fixed`, unless that is a gap.

        `fixed` is one row for all, or so many rows with the same gaps.
        """
        codes = np.maximum(fixed, np.zeros(rows, np.int16))
        cells = np.empty(rows, np.int32)
        for variable in self.topological[(fixed[self.topological, :1] < 0).any(axis=1)].tolist():
            entries.draw_states(self.layout, cumulative, variable, rng.random(rows), cells, codes)
        return codes

    def _circuit_for(self, codes: Codes) -> CompiledPlan | None:
        """A circuit, if it would beat planning each of these rows."""
        gaps, sizes = np.count_nonzero(codes < 0, axis=1), self.layout.sizes
        if gaps.sum() < _GAPS_A_BUCKET * len(gaps) or np.log(sizes).sum() > -1.5 * np.log(SAFE):
            return None  # compiling would not pay, or the rows' probabilities would underflow
        uses = np.bincount(self.layout.members) * ((gaps == 0) & (sizes * BLOCK < codes.shape[1]))
        given = int(uses.argmax()) if uses.any() else -1
        if given not in self._circuits:
            self._circuits[given] = compiled(self.layout, self.order, given, _MOST_STEPS)
        found = self._circuits[given]
        pays = found and len(found.circuit.steps) * codes.shape[1] < _STEPS_A_GAP * gaps.sum()
        return found if pays else None

    @cached_property
    def _ordering(self) -> tuple[list[int], int]:
        open_parts = [
            tuple(v for v in family if v not in self._observed) for family in self.families
        ]
        return elimination_order(open_parts, self.layout.sizes.tolist(), self._delay, self._search)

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
        while True:
            is_large = len(work.values) > _KEPT_CELLS
            with _LARGE_WORK if is_large else nullcontext():
                if attempt(work):
                    self._local.work = None if is_large else work
                    return
            if (needed := int(work.needed[0])) > MAX_PLAN_CELLS:
                raise LimitError(
                    f"Exact inference here needs at least {min(needed, ENDLESS) / 2**27:.1f} GB, "
                    f"and the limit is {MAX_PLAN_CELLS >> 27} GB; `estimate` answers by sampling, "
                    "with a stated error."
                )
            capacity = max(needed, min(2 * needed, _KEPT_CELLS))
            work = Workspace.for_structure(self._structure, capacity)


def _writable(tables: Floats) -> Floats:
    """numba would compile each kernel again for a read-only array."""
    return np.require(tables, requirements="W")
