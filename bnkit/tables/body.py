"""The rows below a header: empty ones dropped, ragged ones refused, totals and notes cut off."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bnkit.errors import BnkitError
from bnkit.labels import spelling
from bnkit.tables.header import Header, Row
from bnkit.tables.options import option
from bnkit.tables.raw import Remarks, narrowed
from bnkit.threads import in_parallel

TAIL_ROWS = 30
_TOTAL = re.compile(
    r"((grand |sub ?)?totals?( général| general| geral)?|totaal|totale|sum|suma|summe"
    r"|gesamt\w*|insgesamt|razem|合计|总计|合計|總計|小计|小計) ?:?"
)
_NOTE = re.compile(
    r"[*†©]|# |```|\(\d+ rows?|(sources?|notes?|quelle|fonte|fuente|[备備]?[注註]|\w*[来來]源) ?:"
)


class Block(NamedTuple):
    """Consecutive rows of text, fitted to the header's width."""

    cells: pa.Table
    lines: NDArray[np.int64]
    ragged: dict[int, int]  # the number of cells on each line that does not fit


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


def body_pieces(
    blocks: Iterable[Block], header: Header, head: Sequence[Row], name: str, footer_rows: int | None
) -> Iterator[pa.Table]:
    """The data rows as raw pieces. The last few are held back until the file is seen to end."""
    held_rows = TAIL_ROWS if footer_rows is None else footer_rows
    held = block_of([], header)
    remarks = Remarks(header.notices)
    for block in blocks:
        if len(held.lines) > held_rows:
            ready, held = _split(held, len(held.lines) - held_rows)
            yield remarks.added_to(_piece(ready, name))
        block = _without_empty_rows(block)
        held = Block(
            pa.concat_tables([held.cells, block.cells]),
            np.concatenate([held.lines, block.lines]),
            held.ragged | block.ragged,
        )
    if footer_rows is None:
        start = _footer_start(held, [row for row in head if row.line > header.last_line])
    else:
        start = max(0, len(held.lines) - footer_rows)
    ready, footer = _split(held, start)
    if footer_rows is None and len(footer.lines):
        first = _rows(footer)[0]
        notice = (
            f"Skipped {name} from line {first.line} ({first.filled[0][:60]!r}) as totals or notes; "
            f"if that is wrong, set {option('footer_rows')}."
        )
        remarks += Remarks((notice,))
    yield remarks.added_to(_piece(ready, name))


def _piece(block: Block, name: str) -> pa.Table:
    for line, count in block.ragged.items():
        raise BnkitError(
            f"Line {line} of {name} has {count} cell{'s' * (count != 1)} but its header has "
            f"{block.cells.num_columns}; mend the line, or set {option('separator')}, "
            f"{option('header_row')} or {option('footer_rows')}."
        )
    columns = in_parallel(lambda column: narrowed(column.dictionary_encode()), block.cells.columns)
    return pa.table(list(columns), block.cells.column_names)


def _split(block: Block, position: int) -> tuple[Block, Block]:
    def part(rows: slice) -> Block:
        lines = block.lines[rows]
        kept = set(lines.tolist()) if block.ragged else set()
        return Block(block.cells[rows], lines, {k: n for k, n in block.ragged.items() if k in kept})

    return part(slice(position)), part(slice(position, len(block.lines)))


def _without_empty_rows(block: Block) -> Block:
    empty = np.arange(len(block.lines))
    for column in block.cells.columns:
        suspects = column if len(empty) == len(column) else column.take(empty)
        empty = empty[pc.equal(pc.utf8_trim_whitespace(suspects), "").to_numpy()]
        if not len(empty):
            return block
    width = block.cells.num_columns
    keep = np.ones(len(block.lines), bool)
    keep[empty] = [block.ragged.get(line, 0) > width for line in block.lines[empty].tolist()]
    dropped = set(block.lines[~keep].tolist())
    ragged = {line: count for line, count in block.ragged.items() if line not in dropped}
    return Block(block.cells.filter(keep), block.lines[keep], ragged)


def _rows(block: Block) -> list[Row]:
    columns = [column.to_pylist() for column in block.cells.columns]
    return [Row(line, list(cells)) for line, cells in zip(block.lines.tolist(), zip(*columns))]


def _footer_start(block: Block, head: Sequence[Row]) -> int:
    """The position of the first row of totals or notes that has only more of them below it."""
    start = len(block.lines)
    if block.cells.num_columns == 1:
        return start
    skipped = max(0, start - TAIL_ROWS)
    tail = _rows(_split(block, skipped)[1])
    for position in range(len(tail) - 1, 0, -1):
        row = tail[position]
        if not row.filled:
            break
        above = [other for other in (*head, *tail) if other.line < row.line]
        set_apart = row.line > tail[position - 1].line + 1
        ragged = row.line in block.ragged
        if _is_footer(row, above, set_apart, ragged):
            start = skipped + position
        elif not ragged and len(row.filled) > 1:
            break
    return start


def _is_footer(row: Row, above: Sequence[Row], set_apart: bool, ragged: bool) -> bool:
    column = next(column for column, cell in enumerate(row.cells) if cell.strip())
    label, *others = map(spelling, row.filled)
    states = {spelling(other.cells[column]) for other in above if len(other.cells) > column}
    if label in states:
        return False
    if _TOTAL.fullmatch(label):
        return not any(re.search(r"[^\W\de]", cell) for cell in others)
    if column or not any(map(str.isalpha, label)):
        return label == "```"
    prose = label.count(" ") > 1 or bool(re.search(r"\D:", label))
    if others:
        return ragged and (bool(_NOTE.match(label)) or (set_apart and prose))
    return bool(_NOTE.match(label)) or prose or (set_apart and ragged)
