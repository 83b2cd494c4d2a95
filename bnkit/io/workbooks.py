"""Writing tables as the sheets of an Excel workbook. Text stays text."""

import io
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

import pandas as pd

from bnkit.errors import LimitError
from bnkit.labels import plain

MAX_SHEET_ROWS, MAX_SHEET_COLUMNS, MAX_SHEET_TEXT = 1_048_575, 16_384, 32_767
_UNDATED = datetime(2000, 1, 1)  # so that the same tables give the same bytes
_MOST_WIDTH, _MEASURED_ROWS = 80, 200  # characters; rows


class Sheet(NamedTuple):
    table: pd.DataFrame
    formats: Mapping[Any, str] = {}  # Excel's number formats, by column


def workbook(sheets: Mapping[str, Sheet]) -> bytes:
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True, "remove_timezone": True}) as book:
        book.set_properties({"created": _UNDATED})
        for name, sheet in sheets.items():
            _fill(book, book.add_worksheet(name), sheet)
    return content.getvalue()


def _fill(book: Any, page: Any, sheet: Sheet) -> None:
    heading = book.add_format({"bold": True, "bottom": 1})
    dates = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
    spans = book.add_format({"num_format": "[hh]:mm:ss"})
    for column, (name, cells) in enumerate(sheet.table.items()):
        look = book.add_format({"num_format": sheet.formats.get(name, "General")})
        page.set_column(column, column, _width(name, cells), look)
        for row, cell in enumerate([name, *cells.astype(object).where(cells.notna(), "")]):
            own = None if row else heading
            if isinstance(cell, pd.Timestamp | pd.Timedelta):
                page.write_datetime(
                    row, column, cell, dates if isinstance(cell, pd.Timestamp) else spans
                )
            elif not isinstance(cell := plain(cell), str) and abs(cell) < 1e15:  # 15 digits fit
                page.write(row, column, cell, own)
            elif len(text := str(cell)) > MAX_SHEET_TEXT:
                raise LimitError(f"A cell of a sheet holds at most {MAX_SHEET_TEXT:,} characters.")
            elif text:
                page.write_string(row, column, text, own)
    page.freeze_panes(1, 0)
    if sheet.table.size:
        page.autofilter(0, 0, len(sheet.table), sheet.table.shape[1] - 1)


def _width(name: Any, cells: "pd.Series[Any]") -> int:
    texts = ["0,000,000"] if cells.dtype.kind == "f" else map(str, cells.head(_MEASURED_ROWS))
    return min(max(len(str(name)) + 4, *(len(text) + 2 for text in texts), 0), _MOST_WIDTH)
