"""The rows below a header: ragged ones refused, and repeated headers, totals and notes left out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from bnkit.data.column import Batch, Column, Origin
from bnkit.data.readers.footer import TAIL_ROWS, footer_start
from bnkit.data.readers.grid import Grid, Row
from bnkit.data.readers.header import UNNAMED, Header
from bnkit.data.readers.options import ReadOptions, option
from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Ints
from bnkit.threads import in_parallel


def body_batches(
    grids: Iterable[Grid],
    header: Header,
    head: Sequence[Row],
    name: str,
    options: ReadOptions,
    origin: Origin,
    is_last: bool = True,
) -> Iterator[Batch]:
    """The last rows are held back until the grids are seen to end, since they may be a footer if
    this part of the file `is_last`."""
    held, repeats, notices = None, 0, list(header.notices)
    for grid in grids:
        is_body = grid.lines > header.last_line
        is_repeat = is_body & (grid.holds(header.cells) if header.cells else False)
        is_body &= ~is_repeat
        if len(header.names) > 1:  # a line with no separator is then no row of gaps
            is_body &= (grid.widths > 1) | ~grid.is_blank()
        grid, repeats = grid if is_body.all() else grid.take(is_body), repeats + is_repeat.sum()
        if held and np.count_nonzero(~grid.is_blank()) > max(TAIL_ROWS, options.footer_rows or 0):
            yield _batch(held, header, name, origin)
            held = None
        held = held.followed_by(grid) if held else grid
    assert held is not None
    if repeats:
        notices.append(
            f"Skipped {repeats:,} more cop{'ies' if repeats > 1 else 'y'} of the header in {name}; "
            f"if that is wrong, set {option('header_row')}, to 0 for none."
        )
    if not is_last:
        yield replace(_batch(held, header, name, origin), notices=tuple(notices))
        return
    is_filled = ~held.is_blank()
    filled = held if is_filled.all() else held.take(is_filled)
    start = max(0, len(filled.lines) - (options.footer_rows or 0))
    if options.footer_rows is None:
        start = footer_start(filled, header, head, options.states)
        notices += [
            f"Skipped {name} from line {row.line} ({row.filled[0][:60]!r}) as totals or notes; "
            f"if that is wrong, set {option('footer_rows')}."
            for row in filled.take(slice(start, start + 1)).rows()
        ]
    end = int(np.searchsorted(held.lines, filled.lines[:start].max(initial=0), "right"))
    if start == len(filled.lines):
        end += _blank_rows_at_the_end(held.widths[end:], len(header.names) > 1 and start > 0)
    held = held.take(slice(end))
    yield replace(_batch(held, header, name, origin), notices=tuple(notices))


def _blank_rows_at_the_end(widths: Ints, may_be_leftovers: bool) -> int:
    """Empty lines are no rows, nor is the run of bare separators that a spreadsheet leaves."""
    return 0 if may_be_leftovers and len(widths) > 1 else len(np.trim_zeros(widths, "b"))


def _batch(grid: Grid, header: Header, name: str, origin: Origin) -> Batch:
    is_blank = grid.is_blank()
    for row in np.flatnonzero(header.misfits(grid) & ~is_blank):
        count = grid.widths[row]
        raise BnkitError(
            f"Line {grid.lines[row]} of {name} has {count} cell{'s' * int(count != 1)} but its "
            f"header has {len(header.names)}; mend the line, or set {option('separator')}, "
            f"{option('header_row')} or {option('footer_rows')}."
        )

    def column(cells: pa.ChunkedArray) -> Column:
        return Column.of_arrow(cells, origin)

    columns = {
        name: own
        for name, own in zip(header.names, in_parallel(column, grid.cells.columns))
        if not UNNAMED.fullmatch(name) or any(map(str.strip, own.values))
    }
    blank_rows = np.flatnonzero(is_blank) if is_blank.any() else None
    return Batch(columns, len(is_blank), blank_rows=blank_rows)
