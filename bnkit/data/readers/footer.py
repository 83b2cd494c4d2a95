"""Finding the totals and notes below a table's last row."""

import re
from collections.abc import Sequence, Set
from itertools import takewhile, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bnkit.data.parsing import PARSERS
from bnkit.data.readers.grid import Grid, Row
from bnkit.data.readers.header import Header
from bnkit.data.spellings import plain_texts
from bnkit.labels import spelling

TAIL_ROWS = 30
_FEWEST_TERMS = 6  # fewer numbers may add up to the next by chance
_TOTAL = re.compile(
    r"((grand |sub ?)?totals?( général| general| geral)?|totaal|totale|sum|suma|summe"
    r"|gesamt\w*|insgesamt|razem|合计|总计|合計|總計|小计|小計) ?:?"
)
_NOTE = re.compile(
    r"[*†©]|# |```|\(\d+ rows?|(sources?|notes?|quelle|fonte|fuente|[备備]?[注註]|\w*[来來]源) ?:"
)


def footer_start(grid: Grid, header: Header, head: Sequence[Row], states: Set[str]) -> int:
    """The position of the first row of totals or notes that has only more of them below it."""
    start = len(grid.lines)
    if len(header.names) == 1:
        return start
    skipped = max(0, start - TAIL_ROWS)
    end = grid.take(slice(skipped, None))
    tail, is_ragged = end.rows(), header.misfits(end)
    for position in range(len(tail) - 1, 0, -1):
        row, ragged = tail[position], bool(is_ragged[position])
        if not row.filled:
            break
        above = [other for other in (*head, *tail) if header.last_line < other.line < row.line]
        set_apart = row.line > tail[position - 1].line + 1
        is_known = not ragged and spelling(row.filled[0]) in states
        if not is_known and (
            _is_footer(row, above, set_apart, ragged)
            or _is_sum(row, grid.cells[: skipped + position])
        ):
            start = skipped + position
        elif not ragged and len(row.filled) > 1:
            break
    return start


def _is_footer(row: Row, above: Sequence[Row], set_apart: bool, ragged: bool) -> bool:
    column = next(column for column, cell in enumerate(row.cells) if cell.strip())
    label, *others = map(spelling, row.filled)
    if label in {spelling(other.cells[column]) for other in above if len(other.cells) > column}:
        return False
    if _TOTAL.fullmatch(label):
        return not any(re.search(r"[^\W\de]", cell) for cell in others)
    if column or not any(map(str.isalpha, label)):
        return label == "```"
    prose = label.count(" ") > 1 or bool(re.search(r"\D:", label))
    if others:
        return ragged and (bool(_NOTE.match(label)) or (set_apart and prose))
    return bool(_NOTE.match(label)) or prose or (set_apart and ragged)


def _is_sum(row: Row, above: pa.Table) -> bool:
    """Whether a row holds only its columns' sums, and leaves a gap that no row above does."""
    columns = list(zip_longest(map(str.strip, row.cells), above.columns, fillvalue=""))
    if all(cell or pc.any(pc.equal(column, "")).as_py() for cell, column in columns):
        return False
    terms = list(takewhile(bool, (_terms_of(cell, column) for cell, column in columns if cell)))
    return len(terms) == len(row.filled) and sum(terms) >= _FEWEST_TERMS


def _terms_of(cell: str, column: pa.ChunkedArray) -> int:
    """How many numbers other than 0 the column has, if they add up to the cell; or else 0."""
    for parse in PARSERS["number"]:
        if total := parse(plain_texts(pa.array([cell])))[0].as_py():
            terms = np.asarray(parse(plain_texts(column.combine_chunks())).drop_null())
            if np.count_nonzero(terms) > 2 and np.isclose(terms.sum(), total, rtol=1e-3, atol=0):
                return int(np.count_nonzero(terms))
    return 0
