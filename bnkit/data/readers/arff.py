"""Reading Weka's ARFF, whose header declares each column and the order of its states."""

import io
import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from bnkit.data.column import Batch, Column, Origin
from bnkit.data.readers.header import column_names
from bnkit.data.readers.options import ReadOptions
from bnkit.data.readers.text import decoded
from bnkit.errors import BnkitError

_BATCH_ROWS = 50_000
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|\w+)\s*(.*)")
_CELL = re.compile(rf"(?:^|,|\t)\s*({_QUOTED}|[^,\t]*?)(?:\s*(?=,|$)| *(?=\t))")
_CODE = re.compile(rf"(?:{_QUOTED}|[^%])*")  # what comes before a comment
_WEIGHTED = re.compile(r"(.+?)[\s,]*\{\s*(\d*\.?\d+(?:[eE][-+]?\d+)?)\s*\}")
_JAVA_FIELDS = {  # of a SimpleDateFormat, the longest first
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "M+": "%m", "d+": "%d", "H+": "%H",
    "h+": "%I", "m+": "%M", "s+": "%S", "S+": "%f", "a": "%p", "EEEE": "%A", "E+": "%a",
    "[ZX]+": "%z",
}  # fmt: skip


class _Attribute(NamedTuple):
    name: str
    states: list[str] | None  # if it is nominal
    date_format: str | None


def arff_batches(stream: io.BufferedReader, name: str, options: ReadOptions) -> Iterator[Batch]:
    with decoded(stream, name, options.encoding) as (text, notices):
        numbered = ((number, _without_comment(line)) for number, line in enumerate(text, 1))
        lines = ((number, line) for number, line in numbered if line)
        attributes = list(_attributes(lines, name))
        names, renamed = column_names(attribute.name for attribute in attributes)
        weight = column_names([*names, "weight"])[0][-1]
        rows = (_row(line, attributes, f"Line {number} of {name}") for number, line in lines)
        while batch := list(islice(rows, _BATCH_ROWS)):
            *cells, weights = zip(*batch)
            columns = dict(zip(names, map(_column, cells, attributes)))
            if not any(weights):
                yield Batch(columns, len(batch), notices=(*notices, *renamed))
                continue
            columns[weight] = Column.of(pd.Series([float(own or 1) for own in weights]))
            notice = f"The rows of {name} have weights, which are in the column {weight!r}."
            yield Batch(
                columns, len(batch), notices=(*notices, *renamed, notice), weight_column=weight
            )


def _without_comment(line: str) -> str:
    code = _CODE.match(line) if "%" in line else None
    return (code[0] if code else line).lstrip("\ufeff").strip()


def _attributes(lines: Iterator[tuple[int, str]], name: str) -> Iterator[_Attribute]:
    for number, line in lines:
        if line.lower() == "@data":
            return
        if (match := _ATTRIBUTE.match(line)) and match[2].lower() != "relational":
            states = list(map(_unquoted, _cells(match[2][1:-1]))) if match[2][0] == "{" else None
            date_format = _unquoted(match[3]) if match[2].lower() == "date" else None
            yield _Attribute(_unquoted(match[1]), states, date_format)
        elif not line.lower().startswith("@relation"):
            raise BnkitError(f"Line {number} of {name} is not an ARFF attribute that bnkit reads.")


def _cells(line: str) -> list[str]:
    return _CELL.findall(line.strip())


def _unquoted(cell: str) -> str:
    quoted = len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\""
    return re.sub(r"\\([\\'\"%])", r"\1", cell[1:-1]) if quoted else cell


def _row(line: str, attributes: list[_Attribute], place: str) -> list[str | None]:
    """The cells, and then the row's weight if it has one."""
    weighted = _WEIGHTED.fullmatch(line) if line.endswith("}") else None
    line, weight = weighted.groups() if weighted else (line, None)
    cells = _sparse_row(line, attributes, place) if line.startswith("{") else _cells(line)
    if len(cells) == 1 < len(attributes):  # Weka takes spaces for separators too
        cells = re.findall(rf"{_QUOTED}|\S+", line)
    if len(cells) != len(attributes):
        raise BnkitError(f"{place} has {len(cells)} values for {len(attributes)} attributes.")
    return [*(None if cell == "?" else _unquoted(cell) for cell in cells), weight]


def _sparse_row(line: str, attributes: list[_Attribute], place: str) -> list[str]:
    """A row such as {1 wet, 4 30}, whose other cells are zero or the first state."""
    cells = [own.states[0] if own.states else "0" for own in attributes]
    for position, value in re.findall(rf"(\d+)\s+({_QUOTED}|[^,}}]*)", line):
        if int(position) >= len(cells):
            raise BnkitError(f"{place} has a value for attribute {position}, which is undeclared.")
        cells[int(position)] = value.strip()
    return cells


def _column(cells: tuple[str | None, ...], attribute: _Attribute) -> Column:
    if attribute.date_format:
        return Column.of(pd.Series(_dates(cells, attribute)), Origin.TYPED_FILE)
    if attribute.states is None:
        return Column.of_arrow(pa.array(cells, pa.string()), Origin.TYPED_FILE)
    states = pd.Index([*attribute.states, *cells]).dropna().unique()
    return Column(states, states.get_indexer(pd.Index(cells)), True, Origin.TYPED_FILE)


def _dates(cells: tuple[str | None, ...], attribute: _Attribute) -> pd.DatetimeIndex:
    def translated(match: re.Match[str]) -> str:
        fields = (field for java, field in _JAVA_FIELDS.items() if re.fullmatch(java, match[0]))
        return next(fields, match[0].strip("'"))

    pattern = re.sub("|".join(["'[^']*'", *_JAVA_FIELDS]), translated, attribute.date_format or "")
    try:
        return pd.DatetimeIndex(
            [cell and datetime.strptime(cell, pattern).replace(tzinfo=None) for cell in cells]
        )
    except ValueError as error:
        raise BnkitError(f"A date in {attribute.name!r} is not as declared: {error}.") from error
