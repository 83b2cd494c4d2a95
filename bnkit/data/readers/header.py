"""Finding a table's header below its title, and naming its columns."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import ne

from bnkit.data.readers.grid import Grid, Row
from bnkit.data.readers.options import option
from bnkit.data.spellings import tidy
from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Flags
from bnkit.labels import listing

HEAD_ROWS = 100
UNNAMED = re.compile(r"Unnamed: \d+")
_FIGURE = re.compile(r"(?!(19|20)\d\d$)[-+]?\d[\d.,:/-]*")  # a year may well name a column
_UNIT = re.compile(r"[(\[].*[)\]]|[-$€£¥%°]|°[CF]|[kcm]?m(/[hs])?|mph|kg|s|min|h|deg(rees)?|years?")


@dataclass(frozen=True)
class Header:
    names: list[str]
    least_cells: int  # a row may leave off the columns after the last named one
    last_line: int
    notices: tuple[str, ...]
    cells: Sequence[str] = ()  # as written, if a row of the same could not be data

    def misfits(self, grid: Grid) -> Flags:
        """Which rows have too many cells or too few."""
        return grid.is_cut | (grid.widths < self.least_cells)


def find_header(head: Sequence[Row], name: str, header_row: int | None) -> Header:
    """The header among a file's first rows. `header_row` is its line, or 0 if it has none."""
    rows = [row for row in head if row.filled]
    if not rows:
        raise BnkitError(f"{name} is empty.")
    if header_row == 0:
        width = len(rows[0].cells)
        return Header([f"column {number + 1}" for number in range(width)], width, 0, ())
    lines = [row.line for row in rows]
    if header_row and header_row not in lines:
        raise BnkitError(f"{name} has no header on line {header_row}.")
    position = lines.index(header_row) if header_row else _header_position(rows)
    header, below = rows[position], rows[position + 1 :]
    names, notices = column_names(header.cells)
    advice = f"if that is wrong, set {option('header_row')}"
    if position and not header_row:
        title = rows[0].filled[0][:60]
        notices.append(f"Skipped what is above line {header.line} of {name} ({title!r}); {advice}.")
    is_like_data = _looks_like_data(header, below)
    if not header_row and is_like_data:
        notices.append(
            f"Took line {header.line} of {name} as the header, though it looks like data; "
            f"{advice}, to 0 for none."
        )
    last_line = header.line
    if not header_row and _starts_with_units(below):
        last_line = below[0].line
        notices.append(f"Skipped the units on line {last_line} of {name}; {advice}.")
    named = max(column for column, cell in enumerate(header.cells) if cell.strip()) + 1
    cells = () if header_row or is_like_data or len(header.filled) < 2 else header.cells
    return Header(names, named, last_line, tuple(notices), cells)


def column_names(cells: Iterable[str]) -> tuple[list[str], list[str]]:
    """Distinct, tidy names for a header's cells, and a notice of any that were repeats."""
    written = [tidy(cell) or f"Unnamed: {column}" for column, cell in enumerate(cells)]
    taken = set(written)
    uses: Counter[str] = Counter()
    names, renamed = [], []
    for cell in written:
        name = cell
        if uses[cell]:
            while (name := f"{cell}.{uses[cell]}") in taken:
                uses[cell] += 1
            renamed.append(name)
        uses[cell] += 1
        names.append(name)
    return names, [f"Renamed repeated columns to {listing(renamed)}."] if renamed else []


def is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell.strip()))


def _header_position(rows: Sequence[Row]) -> int:
    cells_by_width: Counter[int] = Counter()
    for row in rows:
        cells_by_width[len(row.cells)] += min(len(row.filled), 3)
    width = max(cells_by_width, key=lambda width: (cells_by_width[width], width))
    fullest = max(len(row.filled) for row in rows if len(row.cells) == width)
    position = 0
    while position < len(rows) - 1 and _is_title(rows[position], rows[position + 1], fullest):
        position += 1
    if position and _looks_like_data(rows[position], rows[position + 1 :]):
        return position - 1  # a header with few names is likelier than none at all
    return position


def _is_title(row: Row, following: Row, fullest: int) -> bool:
    """Whether a row is too sparse, or too far off, to head rows of up to `fullest` cells."""
    first = row.filled[0]
    set_apart = following.line > row.line + 1
    if first.startswith(("# ", "```")) and len(row.cells) != len(following.cells):
        return True
    above_row_labels = not row.cells[0].strip() and bool(following.cells[0].strip())
    filled = len(row.filled) + above_row_labels
    if filled >= fullest:
        return False
    short = len(row.cells) < fullest
    return short or set_apart or 2 * filled <= fullest or first.endswith(":")


def _looks_like_data(row: Row, below: Sequence[Row]) -> bool:
    if row.filled == [str(number) for number in range(len(row.filled))]:
        return False  # how pandas heads columns that have no names
    names = list(map(tidy, row.cells))
    unlike = [
        other
        for other in below
        if len(other.cells) != len(names) or any(map(ne, map(tidy, other.cells), names))
    ]
    if len(row.filled) > 1 and 4 * len(unlike) >= 3 * len(below):
        below = unlike  # files that were joined end to end repeat their header now and then
    like_data = sum(
        is_figure(cell) or any(other.cells[column : column + 1] == [cell] for other in below)
        for column, cell in enumerate(row.cells)
        if cell.strip()
    )
    return 2 * like_data >= len(row.filled)


def _starts_with_units(rows: Sequence[Row]) -> bool:
    """Whether the first row names a unit, and has only words and only where numbers follow."""
    if len(rows) < 2 or not any(map(_UNIT.fullmatch, rows[0].filled)):
        return False
    return all(
        not is_figure(cell) and (is_figure(under) or not under.strip())
        for cell, under in zip(rows[0].cells, rows[1].cells)
        if cell.strip()
    )
