"""The rows below a header: empty ones dropped, ragged ones refused, totals and notes cut off."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

import pyarrow as pa

from bnkit.errors import BnkitError
from bnkit.tables.blocks import Block, block_of
from bnkit.tables.footer import TAIL_ROWS, footer_start
from bnkit.tables.header import HEAD_ROWS, Header, Row
from bnkit.tables.options import option
from bnkit.tables.raw import Remarks, narrowed
from bnkit.threads import in_parallel


def body_pieces(
    blocks: Iterable[Block], header: Header, head: Sequence[Row], name: str, footer_rows: int | None
) -> Iterator[pa.Table]:
    """The data rows as raw pieces. The last few are held back until the file is seen to end."""
    held_rows = TAIL_ROWS if footer_rows is None else footer_rows
    held, repeats = block_of([], header), 0
    remarks = Remarks(header.notices)
    for block in blocks:
        if (ready := len(held.lines) - held_rows) > HEAD_ROWS:
            yield remarks.added_to(_piece(held.take(slice(ready)), name))
            held = held.take(slice(ready, None))
        filled = block.without(repeat(""))
        data = filled.without(header.cells) if header.cells else filled
        repeats += len(filled.lines) - len(data.lines)
        held = held.followed_by(data)
    if repeats:
        notice = (
            f"Skipped {repeats:,} more cop{'ies' if repeats > 1 else 'y'} of the header in {name}; "
            f"if that is wrong, set {option('header_row')}, to 0 for none."
        )
        remarks += Remarks((notice,))
    if footer_rows is None:
        start = footer_start(held, [row for row in head if row.line > header.last_line])
        for first in held.take(slice(start, start + 1)).rows():
            notice = (
                f"Skipped {name} from line {first.line} ({first.filled[0][:60]!r}) as totals or "
                f"notes; if that is wrong, set {option('footer_rows')}."
            )
            remarks += Remarks((notice,))
    else:
        start = max(0, len(held.lines) - footer_rows)
    yield remarks.added_to(_piece(held.take(slice(start)), name))


def _piece(block: Block, name: str) -> pa.Table:
    for line, count in block.ragged.items():
        raise BnkitError(
            f"Line {line} of {name} has {count} cell{'s' * (count != 1)} but its header has "
            f"{block.cells.num_columns}; mend the line, or set {option('separator')}, "
            f"{option('header_row')} or {option('footer_rows')}."
        )
    columns = in_parallel(lambda column: narrowed(column.dictionary_encode()), block.cells.columns)
    return pa.table(list(columns), block.cells.column_names)
