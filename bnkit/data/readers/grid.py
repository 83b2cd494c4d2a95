"""Rows of text cells, as a delimited file or a sheet holds them."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bnkit.kernels.compiler import Flags, Ints


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [text for cell in self.cells if (text := cell.strip())]


class Grid(NamedTuple):
    """Rows that were padded or cut to one width."""

    cells: pa.Table
    lines: Ints
    widths: Ints  # the cells that each row had; an empty line has none
    is_cut: Flags  # whether it lost a cell that was not empty

    def take(self, rows: slice | NDArray[np.bool_]) -> "Grid":
        cells = self.cells[rows] if isinstance(rows, slice) else self.cells.filter(rows)
        return Grid(cells, self.lines[rows], self.widths[rows], self.is_cut[rows])

    def followed_by(self, other: "Grid") -> "Grid":
        by_row: Any = map(np.append, self[1:], other[1:])
        return Grid(pa.concat_tables([self.cells, other.cells]), *by_row)

    def rows(self) -> list[Row]:
        cells = zip(*(column.to_pylist() for column in self.cells.columns))
        return [
            Row(line, list(own[:width]))
            for line, width, own in zip(self.lines.tolist(), self.widths.tolist(), cells)
        ]

    def is_blank(self) -> Flags:
        return self.holds(repeat(""))

    def holds(self, texts: Iterable[str]) -> Flags:
        """Which rows hold just these texts, but for padding."""
        return holds(self.cells, texts) & ~self.is_cut


def holds(cells: pa.Table, texts: Iterable[str]) -> Flags:
    suspects = np.arange(len(cells))
    for column, text in zip(cells.columns, texts):
        if len(suspects):
            own = column if len(suspects) == len(column) else column.take(suspects)
            bare = pc.utf8_trim_whitespace(pc.utf8_ltrim(own, "\ufeff"))
            suspects = suspects[pc.equal(bare, text.strip()).to_numpy()]
    return np.bincount(suspects, minlength=len(cells)).astype(bool)
