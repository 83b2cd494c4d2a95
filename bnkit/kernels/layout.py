"""Many small tables laid end to end in one flat array."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from bnkit.errors import LimitError
from bnkit.kernels.compiler import Codes, Floats, Indices, Ints, inlined, kernel

MAX_CELLS = 50_000_000  # in all the tables of one layout

Family = tuple[int, ...]  # variables by position: the parents, then the child


class TableLayout(NamedTuple):
    """Family f has members[starts[f]:starts[f + 1]] and cells offsets[f]:offsets[f + 1].

    Each table is in C order, so its last member, the child, runs fastest.
    """

    sizes: Ints  # the number of states of every variable
    starts: Ints
    members: Ints
    strides: Ints
    offsets: Ints

    @classmethod
    def of(cls, families: Sequence[Family] | Ints, sizes: Ints) -> Self:
        if isinstance(families, np.ndarray):
            members = families.astype(np.int64).ravel()
            starts = np.arange(len(families) + 1) * families.shape[1]
        else:
            members = np.fromiter(chain.from_iterable(families), np.int64)
            starts = np.cumsum([0, *map(len, families)])
        layout = cls(sizes, starts, members, np.empty_like(members), np.zeros_like(starts))
        cells = _lay_out(layout)
        if cells > MAX_CELLS:
            raise LimitError(
                f"The tables would need {cells:,.0f} cells, and the limit is {MAX_CELLS:,}; "
                "leave out or merge the columns with the most states, or allow fewer parents."
            )
        return layout

    @property
    def cells(self) -> int:
        return int(self.offsets[-1])

    def free_parameters(self) -> Ints:
        """By family."""
        states = self.sizes[self.members[self.starts[1:] - 1]]
        return np.diff(self.offsets) // states * (states - 1)

    def part(self, first: int, stop: int) -> Self:
        """Just these families, whose cells stay where they are."""
        ends = slice(first, stop + 1)
        return self._replace(starts=self.starts[ends], offsets=self.offsets[ends])

    def family(self, family: int) -> Family:
        return tuple(self.members[self.starts[family] : self.starts[family + 1]].tolist())

    def families(self) -> Iterator[Family]:
        return map(self.family, range(len(self.starts) - 1))

    def table(self, flat: Floats, family: int) -> Floats:
        """A view of one family's cells, with an axis for each member."""
        shape = self.sizes[self.members[self.starts[family] : self.starts[family + 1]]]
        return flat[self.offsets[family] : self.offsets[family + 1]].reshape(shape)

    def tables(self, flat: Floats) -> list[Floats]:
        return [self.table(flat, family) for family in range(len(self.starts) - 1)]

    def by_variable(self) -> tuple[Ints, Ints]:
        """(starts, families): variable v is in families[starts[v]:starts[v + 1]]."""
        owners = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        memberships = np.bincount(self.members, minlength=len(self.sizes))
        return np.append(0, memberships.cumsum()), owners[np.argsort(self.members, kind="stable")]


@kernel
def _lay_out(layout: TableLayout) -> float:
    total = 0.0  # a float cannot overflow
    for family in range(layout.starts.size - 1):
        cells = 1.0
        for slot in range(layout.starts[family + 1] - 1, layout.starts[family] - 1, -1):
            layout.strides[slot] = cells
            cells *= layout.sizes[layout.members[slot]]
        total += cells
        layout.offsets[family + 1] = total
    return total


@inlined
def locate(codes: Codes, layout: TableLayout, family: int, first_row: int, cells: Indices) -> None:
    """Write the cell that each row falls in, or -1 where the family has a gap."""
    offset = np.int32(layout.offsets[family])
    for row in range(cells.size):
        cells[row] = offset
    for slot in range(layout.starts[family], layout.starts[family + 1]):
        states = codes[layout.members[slot], first_row:]
        stride = np.int32(layout.strides[slot])
        for row in range(cells.size):
            cell, state = cells[row], np.int32(states[row])
            cells[row] = np.int32(cell + state * stride) if (cell | state) >= 0 else np.int32(-1)
