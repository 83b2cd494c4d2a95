"""The graphs that a search may choose from, and their scores."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bnkit.data.dataset import CHUNK_ROWS, Dataset
from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Flags, Floats, Indices, Ints
from bnkit.kernels.layout import Family, TableLayout
from bnkit.learning.structure.constraints import Arc, Constraints
from bnkit.learning.structure.scoring import Score
from bnkit.threads import in_parallel

MAX_FAMILY_CELLS = 2**20
_DECIMALS = 6  # of a score, so that the order in which rows were added up changes nothing
TIE = 1e-5  # nats; equivalent graphs differ by rounding alone, which is less
_BATCH_CELLS = 2**22  # counted in one pass
_FEW_ROWS = CHUNK_ROWS // 4  # which are counted on one thread


@dataclass(frozen=True)
class SearchSpace:
    """A graph is a matrix of flags, by parent and child. Parent sets are the rows of an array,
    each in ascending order and padded with the number of variables."""

    names: list[str]
    sizes: Ints
    count: Callable[[TableLayout], Floats]  # one pass over the rows
    score: Score
    required: Flags
    forbidden: Flags
    max_parents: int
    rows: int  # that a pass reads

    @classmethod
    def of(
        cls, rows: Dataset, score: Score, constraints: Constraints, max_parents: int | None
    ) -> "SearchSpace":
        names = [variable.name for variable in rows.variables]
        required, forbidden = (
            _flags(a, names) for a in (constraints.required, constraints.forbidden)
        )
        TableLayout.of(families_of(required), rows.sizes)  # refuses tables past the limit
        most = len(names) if max_parents is None else max_parents
        return cls(names, rows.sizes, rows.count, score, required, forbidden, most, rows.length)

    def start(self, parents: Mapping[str, Sequence[str]]) -> Flags:
        """The graph {child: parents}, which must be within the limits."""
        arcs = _flags([(p, child) for child, own in parents.items() for p in own], self.names)
        arcs &= self.optional | self.required
        if not (allowed := self.allows(self.variables, parent_sets(arcs))).all():
            raise BnkitError(
                f"In the start, {self.names[allowed.argmin()]!r} has more than max_parents "
                f"parents, or a table of more than {MAX_FAMILY_CELLS:,} cells."
            )
        return arcs

    @property
    def variables(self) -> Indices:
        return np.arange(len(self.sizes), dtype=np.int32)

    @cached_property
    def optional(self) -> Flags:
        """The arcs that are the search's to decide. One with a constant end tells nothing."""
        varies = self.sizes > 1
        settled = self.required | self.required.T | self.forbidden | np.eye(len(varies), dtype=bool)
        return np.asarray(np.outer(varies, varies) & ~settled)

    def cells(self, children: Indices, parents: Indices) -> Floats:
        sizes = np.append(self.sizes, 1.0)
        return np.asarray(sizes[parents].prod(axis=1) * sizes[children])

    def allows(self, children: Indices, parents: Indices) -> Flags:
        """Whether each family obeys the constraints, which may require more than the limits."""
        size = (parents < len(self.sizes)).sum(axis=1)
        required, optional = (arcs[parents, children[:, None]].sum(axis=1) for arcs in self._padded)
        is_small = (size <= self.max_parents) & (self.cells(children, parents) <= MAX_FAMILY_CELLS)
        has_required = required == self._required_parents[children]
        return np.asarray(
            has_required & (required + optional == size) & (is_small | (optional == 0))
        )

    def ceilings(self, children: Indices, parents: Indices) -> Floats:
        """What neither a family nor any with more parents can score above, whatever the rows."""
        return self.score.ceilings(self.cells(children, parents), self.sizes[children])

    def scores(self, children: Indices, parents: Indices) -> Floats:
        def of(batch: slice) -> Floats:
            layout = self._layout(np.column_stack([parents[batch], children[batch]]))
            return self.score.of(layout, self.count(layout))

        # Many rows keep the threads busy by themselves, and a user's score may not be thread-safe.
        each = in_parallel if self.rows <= _FEW_ROWS and not self.score.own else map
        parts = each(of, batches(self.cells(children, parents), _BATCH_CELLS))
        return np.concatenate([np.empty(0), *parts]).round(_DECIMALS)

    def _layout(self, families: Indices) -> TableLayout:
        """Like `TableLayout.of`, for padded rows."""
        is_member = families < len(self.sizes)
        cells = np.append(self.sizes, 1)[families[:, ::-1]].cumprod(axis=1)[:, ::-1]
        members = families[is_member].astype(np.int64)
        starts = np.append(0, is_member.sum(axis=1).cumsum())
        strides = cells[is_member] // self.sizes[members]
        return TableLayout(self.sizes, starts, members, strides, np.append(0, cells[:, 0].cumsum()))

    @cached_property
    def _required_parents(self) -> Ints:
        return np.asarray(self.required.sum(axis=0))

    @cached_property
    def _padded(self) -> list[Flags]:
        return [np.pad(arcs, (0, 1)) for arcs in (self.required, self.optional)]


def _flags(arcs: Sequence[Arc], names: list[str]) -> Flags:
    place = {name: position for position, name in enumerate(names)}
    flags = np.zeros((len(names), len(names)), bool)
    for parent, child in arcs:
        flags[place[parent], place[child]] = True
    return flags


def batches(costs: Floats, most: float) -> Iterator[slice]:
    """Runs of items that each cost about `most` in all."""
    ends = np.flatnonzero(np.diff(costs.cumsum() // most, append=np.inf)) + 1
    return map(slice, [0, *ends], ends)


def parent_sets(arcs: Flags) -> Indices:
    """A row for each child of a graph."""
    count = len(arcs)
    rows = np.sort(np.where(arcs.T, np.arange(count, dtype=np.int32), count), axis=1)
    return rows[:, : max(1, arcs.sum(axis=0).max())]


def families_of(arcs: Flags) -> list[Family]:
    return [(*np.flatnonzero(own).tolist(), child) for child, own in enumerate(arcs.T)]


def graph_of(parents: Indices) -> Flags:
    count = len(parents)
    arcs = np.zeros((count + 1, count), bool)
    arcs[parents, np.arange(count)[:, None]] = True
    return arcs[:count]
