"""Reading Weka's ARFF, whose header declares each column and the order of its states."""

import io
import re
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from bnkit.errors import BnkitError
from bnkit.tables.header import column_names
from bnkit.tables.options import ReadOptions
from bnkit.tables.raw import DECLARED, Remarks
from bnkit.tables.text import decoded

BLOCK_ROWS = 50_000
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|\w+)", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)")
_CODE = re.compile(rf"(?:{_QUOTED}|[^%])*")  # what comes before a comment

States = list[str] | None  # None for a column that is not nominal


def arff_pieces(stream: io.BufferedReader, name: str, options: ReadOptions) -> Iterator[pa.Table]:
    with decoded(stream, name, options.encoding) as (text, remarks):
        numbered = ((number, _without_comment(line)) for number, line in enumerate(text, 1))
        lines = ((number, line) for number, line in numbered if line)
        attributes = list(_attributes(lines, name))
        names, notices = column_names(attribute for attribute, _ in attributes)
        remarks += Remarks(tuple(notices))
        declared = [states for _, states in attributes]
        schema = pa.schema(
            pa.field(column, pa.dictionary(pa.int32(), pa.string()), metadata=states and DECLARED)
            for column, states in zip(names, declared)
        )
        rows = (_row(line, declared, f"Line {number} of {name}") for number, line in lines)
        while batch := list(islice(rows, BLOCK_ROWS)):
            columns = list(map(_column, zip(*batch), declared))
            yield remarks.added_to(pa.table(columns, schema=schema))


def _without_comment(line: str) -> str:
    code = _CODE.match(line) if "%" in line else None
    return (code[0] if code else line).lstrip("\ufeff").strip()


def _attributes(lines: Iterator[tuple[int, str]], name: str) -> Iterator[tuple[str, States]]:
    for number, line in lines:
        if line.lower() == "@data":
            return
        if (match := _ATTRIBUTE.match(line)) and match[2].lower() != "relational":
            yield _unquoted(match[1]), _cells(match[2][1:-1]) if match[2][0] == "{" else None
        elif not line.lower().startswith("@relation"):
            raise BnkitError(f"Line {number} of {name} is not an ARFF attribute that bnkit reads.")


def _cells(line: str) -> list[str]:
    return [_unquoted(cell.strip()) for cell in _CELL.findall(line)]


def _unquoted(cell: str) -> str:
    quoted = len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\""
    return re.sub(r"\\([\\'\"%])", r"\1", cell[1:-1]) if quoted else cell


def _row(line: str, declared: list[States], place: str) -> list[str]:
    cells = _sparse_row(line, declared, place) if line.startswith("{") else _cells(line)
    if len(cells) != len(declared):
        raise BnkitError(f"{place} has {len(cells)} values for {len(declared)} attributes.")
    return cells


def _sparse_row(line: str, declared: list[States], place: str) -> list[str]:
    """A row such as {1 wet, 4 30}, whose other cells are zero or the first state."""
    cells = [states[0] if states else "0" for states in declared]
    for position, value in re.findall(rf"(\d+)\s+({_QUOTED}|[^,}}]*)", line):
        if int(position) >= len(cells):
            raise BnkitError(f"{place} has a value for attribute {position}, which is undeclared.")
        cells[int(position)] = _unquoted(value.strip())
    return cells


def _column(cells: tuple[str, ...], states: States) -> pa.DictionaryArray:
    texts = pa.array(list(dict.fromkeys([*(states or ()), *cells])), pa.string())
    return pa.DictionaryArray.from_arrays(pc.index_in(pa.array(cells, pa.string()), texts), texts)
