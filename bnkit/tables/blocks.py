"""Consecutive rows of text, fitted to a header's width."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bnkit.tables.header import Header, Row


class Block(NamedTuple):
    cells: pa.Table
    lines: NDArray[np.int64]
    ragged: dict[int, int]  # the number of cells on each line that does not fit

    def take(self, rows: slice | NDArray[np.bool_]) -> "Block":
        cells = self.cells[rows] if isinstance(rows, slice) else self.cells.filter(rows)
        kept = set(self.lines[rows].tolist()) if self.ragged else set()
        return Block(cells, self.lines[rows], {k: n for k, n in self.ragged.items() if k in kept})

    def followed_by(self, other: "Block") -> "Block":
        cells, lines = (
            pa.concat_tables([self.cells, other.cells]),
            np.append(self.lines, other.lines),
        )
        return Block(cells, lines, self.ragged | other.ragged)

    def rows(self) -> list[Row]:
        columns = [column.to_pylist() for column in self.cells.columns]
        return [Row(line, list(cells)) for line, cells in zip(self.lines.tolist(), zip(*columns))]

    def without(self, texts: Iterable[str]) -> "Block":
        """The block less the rows that hold just these texts, but for padding."""
        same = np.arange(len(self.lines))
        for column, text in zip(self.cells.columns, texts):
            suspects = column if len(same) == len(column) else column.take(same)
            bare = pc.utf8_trim_whitespace(pc.utf8_ltrim(suspects, "\ufeff"))
            same = same[pc.equal(bare, text.strip()).to_numpy()]
            if not len(same):
                return self
        keep, width = np.ones(len(self.lines), bool), self.cells.num_columns
        keep[same] = [self.ragged.get(line, 0) > width for line in self.lines[same].tolist()]
        return self.take(keep)


def block_of(rows: Sequence[Row], header: Header) -> Block:
    width = len(header.names)
    ragged = {
        line: len(cells)
        for line, cells in rows
        if len(cells) < header.least_cells or "".join(cells[width:]).strip()
    }
    fitted = [c if len(c) == width else (c + [""] * width)[:width] for _, c in rows]
    columns = zip(*fitted) if rows else [()] * width
    table = pa.table([pa.array(column, pa.string()) for column in columns], header.names)
    return Block(table, np.array([row.line for row in rows], np.int64), ragged)
