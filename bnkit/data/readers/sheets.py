"""Reading one sheet of a workbook, as its user sees it."""

import io
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from bnkit.data.column import Batch, Origin
from bnkit.data.readers.body import body_batches
from bnkit.data.readers.grid import Grid
from bnkit.data.readers.header import HEAD_ROWS, find_header
from bnkit.data.readers.options import ReadOptions, option
from bnkit.errors import BnkitError
from bnkit.labels import Lookup, listing, plain


def sheet_batches(stream: io.BufferedReader, name: str, options: ReadOptions) -> Iterator[Batch]:
    sheet, notices = _sheet(stream, name, options.sheet)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():  # a cell merged downward
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    columns = [pa.array(list(map(_as_text, cells)), pa.string()) for cells in zip(*rows)]
    cells = pa.table(columns, list(map(str, range(len(columns)))))
    count = len(cells)
    grid = Grid(cells, 1 + np.arange(count), np.full(count, len(columns)), np.zeros(count, bool))
    head = grid.take(slice(HEAD_ROWS + (options.header_row or 0))).rows()
    header = find_header(head, name, options.header_row)
    header = replace(header, notices=notices + header.notices)
    return body_batches([grid], header, head, name, options, Origin.SHEET)


def _sheet(
    stream: io.BufferedReader, name: str, wanted: str | int | None
) -> tuple[Any, tuple[str, ...]]:
    """The sheet asked for, or else the largest visible one, which skips a cover sheet."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    is_excel = b"opendocument" not in stream.peek()[:100]  # calamine knows the merges of no other
    try:
        book = CalamineWorkbook.from_filelike(stream)
        titles = [
            own.name for own in book.sheets_metadata if own.visible == SheetVisibleEnum.Visible
        ]
        if wanted is not None:
            titles = [_title(book.sheet_names, wanted, name)]
        sheets = (
            book.get_sheet_by_name(own, load_merged_cells=is_excel)
            for own in titles or book.sheet_names
        )
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    except CalamineError as error:
        raise BnkitError(f"{name} is not a workbook that bnkit can open: {error}.") from error
    notice = (
        f"Read the sheet {sheet.name!r} of {name}, the largest of {listing(titles)}; "
        f"{option('sheet')} picks another."
    )
    return sheet, (notice,) if len(titles) > 1 else ()


def _title(titles: list[str], wanted: str | int, name: str) -> str:
    if isinstance(wanted, int) and 0 <= wanted < len(titles):
        return titles[wanted]
    return titles[Lookup(titles).require(wanted, f"sheet in {name} called")]


def _as_text(value: object) -> str:
    """A cell as a CSV file would hold it, so that one set of rules types both."""
    if isinstance(value, timedelta) and timedelta(0) <= value < timedelta(days=1):
        value = (datetime.min + value).time()
    return str(plain(value))
