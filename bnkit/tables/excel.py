"""Reading one sheet of a workbook."""

import io
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import chain, islice

import pyarrow as pa

from bnkit.errors import BnkitError
from bnkit.labels import Lookup, listing, plain
from bnkit.tables.blocks import block_of
from bnkit.tables.body import body_pieces
from bnkit.tables.header import HEAD_ROWS, Row, find_header
from bnkit.tables.options import ReadOptions, option
from bnkit.tables.raw import Remarks

BLOCK_ROWS = 50_000


def excel_pieces(stream: io.BufferedReader, name: str, options: ReadOptions) -> Iterator[pa.Table]:
    values, remarks = _sheet(stream, name, options.sheet)
    rows = (Row(line, list(map(_as_text, cells))) for line, cells in enumerate(values, 1))
    head = list(islice(rows, HEAD_ROWS + (options.header_row or 0)))
    header = find_header(head, name, options.header_row)
    below = (row for row in chain(head, rows) if row.line > header.last_line)
    batches = iter(lambda: list(islice(below, BLOCK_ROWS)), [])
    blocks = (block_of(batch, header) for batch in batches)
    return map(remarks.added_to, body_pieces(blocks, header, head, name, options.footer_rows))


def _sheet(
    stream: io.BufferedReader, name: str, wanted: str | int | None
) -> tuple[Sequence[Sequence[object]], Remarks]:
    """The cells of the sheet asked for, or else of the largest, which skips a cover sheet."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(stream)
        titles = book.sheet_names if wanted is None else [_title(book.sheet_names, wanted, name)]
        sheets = (book.get_sheet_by_name(title, load_merged_cells=False) for title in titles)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    except CalamineError as error:
        raise BnkitError(f"{name} is not a workbook that bnkit can open: {error}.") from error
    notice = (
        f"Read the sheet {sheet.name!r} of {name}, the largest of {listing(titles)}; "
        f"{option('sheet')} picks another."
    )
    return sheet.to_python(skip_empty_area=False), Remarks((notice,) if len(titles) > 1 else ())


def _title(titles: list[str], wanted: str | int, name: str) -> str:
    if isinstance(wanted, int) and 0 <= wanted < len(titles):
        return titles[wanted]
    return titles[Lookup(titles).require(wanted, f"sheet in {name} called")]


def _as_text(value: object) -> str:
    """A cell as a CSV file would hold it, so that one set of rules types both."""
    if isinstance(value, timedelta) and timedelta(0) <= value < timedelta(days=1):
        value = (datetime.min + value).time()
    return str(plain(value))
