"""Counts already taken, which can answer later questions without another pass over the rows."""

from collections.abc import Iterable
from functools import reduce

import numpy as np

from bnkit.kernels.compiler import Floats, Ints
from bnkit.kernels.layout import Family, TableLayout

MOST_CELLS = 2**20  # worth keeping


class KnownCounts:
    """Tables of counts from rows that weigh `weight` in all."""

    def __init__(self, weight: float, counted: Iterable[tuple[TableLayout, Floats]] = ()) -> None:
        self._weight = weight
        self._counted = [(layout, counts, *layout.by_variable()) for layout, counts in counted]

    def add(self, layout: TableLayout, counts: Floats) -> None:
        """Keep a copy of these counts, if there is room."""
        if sum(len(earlier) for _, earlier, *_ in self._counted) + len(counts) <= MOST_CELLS:
            self._counted.append((layout, counts.copy(), *layout.by_variable()))

    def counts(self, layout: TableLayout) -> Floats | None:
        """The counts of a whole layout, if they are all known."""
        counts = np.empty(layout.cells)
        for position, family in enumerate(layout.families()):
            if (table := self.table(family)) is None:
                return None
            layout.table(counts, position)[:] = table
        return counts

    def table(self, family: Family) -> Floats | None:
        """A family's counts, from any table that has its variables and left no row out."""
        for layout, counts, starts, owners in reversed(self._counted):
            holders: list[Ints] = [owners[starts[v] : starts[v + 1]] for v in family]
            for holder in reduce(np.intersect1d, holders):
                table, members = layout.table(counts, holder), layout.family(holder)
                if np.isclose(table.sum(), self._weight, rtol=1e-11, atol=0):
                    axes = [members.index(variable) for variable in family]
                    table = np.moveaxis(table, axes, range(len(axes)))
                    return np.asarray(table.sum(axis=tuple(range(len(axes), table.ndim))))
        return None
