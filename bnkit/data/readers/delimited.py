"""Reading CSV and its relatives with Arrow, a block of lines at a time."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, islice, repeat
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bnkit.data.column import Batch, Origin
from bnkit.data.readers.body import body_batches
from bnkit.data.readers.grid import Grid, holds
from bnkit.data.readers.header import HEAD_ROWS, find_header
from bnkit.data.readers.options import ReadOptions, option
from bnkit.data.readers.spans import Span
from bnkit.data.readers.text import decoded
from bnkit.errors import BnkitError

BLOCK_CHARACTERS = 1 << 24
MAX_CELL = 1 << 17  # characters; a quote that stays open for longer is taken for a stray one
_SEPARATORS = "\t;,|"  # on a tie the earlier wins, being the less likely inside a cell
_ORIGINS = {",": Origin.COMMAS, ";": Origin.SEMICOLONS}
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n?', re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")


def delimited_batches(
    stream: io.BufferedReader, name: str, options: ReadOptions, span: Span | None = None
) -> Iterator[Batch]:
    """The batches of a file, or of one span of it."""
    with decoded(stream, name, options.encoding) as (text, notices):
        head_rows = HEAD_ROWS + (options.header_row or 0)
        lines = [text.readline().removeprefix("\ufeff"), *islice(text, head_rows)]
        _require_text("".join(lines), name)
        separator = options.separator
        if declared := _SEP_LINE.fullmatch(lines[0]):
            separator, lines[0] = separator or declared[1], "\n"
        separator = separator or _likeliest_separator(lines)
        parser = _Parser(text, separator, name)
        start = parser.with_quotes_closed("".join(lines), 1)
        widest = parser.grid(start, 1, 1).widths.max()
        head = parser.grid(start, 1, max(widest, 1)).take(slice(head_rows)).rows()
        header = find_header(head, name, options.header_row)
        header = replace(header, notices=notices + header.notices)
        origin = _ORIGINS.get(separator, Origin.OTHER_TEXT)
        origin = origin if len(header.names) > 1 else Origin.OTHER_TEXT
        line = 1
        if span is not None:
            # Only a footer's notice names a line, since any error has the file read again whole.
            line = span.first_line(name) if span.is_last else 1 + span.start
            own = span.text(name, text.encoding)
            start = "" if span.start else own.readline() and lines[0]  # which is cleaned already
            parser = _Parser(own, separator, name)
        grids = parser.grids(start, line, len(header.names))
        is_last = span is None or span.is_last
        yield from body_batches(grids, header, head, name, options, origin, is_last)


def _require_text(sample: str, name: str) -> None:
    if 10 * len(_CONTROL.findall(sample)) > len(sample) + 10:
        raise BnkitError(
            f"{name} is binary or in another encoding; if it is a table, set {option('encoding')}."
        )


def _likeliest_separator(lines: list[str]) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    unquoted = re.sub(r'"[^"]*"', "x", "".join(lines))
    records = [line for line in unquoted.split("\n") if line.strip()]

    def agreement(separator: str) -> int:
        counts = Counter(record.count(separator) for record in records if separator in record)
        return max(counts.values(), default=0)

    best = max(_SEPARATORS, key=agreement)
    below_title = list(dropwhile(lambda record: best not in record, records))
    only_in_cells = agreement(best) < 2 or 2 * agreement(best) <= len(below_title)
    if only_in_cells and len(below_title) < len(records):
        return min(reversed(_SEPARATORS), key=agreement)  # one column
    return best


class _Parser:
    def __init__(self, text: TextIO, separator: str, name: str) -> None:
        self._text, self._separator, self._name = text, separator, name
        self._ends = ends = f"\\x{ord(separator):02x}\\n"  # the characters that end a cell
        cell = rf'(?:"(?:[^"\n]|"")*"(?:[^"{ends}][^{ends}]*)?| *(?:[^" {ends}][^{ends}]*)?)'
        self._one_line_cells = f"^(?:{cell}[{ends}])*$"

    def grids(self, start: str, line: int, width: int) -> Iterator[Grid]:
        """All the text, from the part that was read already and the number of its first line."""
        # Each batch has a cost for each column, so wide files are read in longer blocks.
        size = BLOCK_CHARACTERS * (1 + width // 2000)
        while block := start + self._text.read(size) + self._text.readline():
            block, start = self.with_quotes_closed(block, line), ""
            yield self.grid(block, line, width)
            line += block.count("\n")

    def with_quotes_closed(self, block: str, line: int) -> str:
        """The block, read on to the end of its last row. Arrow would let a stray quote swallow
        rows, and does not see a quote after a space."""
        block += "" if block.endswith("\n") else "\n"
        if '"' not in block or pc.match_substring_regex(block, self._one_line_cells).as_py():
            return block
        spaces = "" if self._separator == " " else " *"
        quoted = re.compile(
            rf'(?<![^{self._ends}]){spaces}("(?:[^"]++|"")*+("?)([^{self._ends}]*))'
        )
        position = 0
        while match := quoted.search(block, position):
            cell, closing, rest = match.groups()
            if not closing and len(cell) < MAX_CELL and (more := self._text.read(MAX_CELL)):
                block += (more + self._text.readline()).removesuffix("\n") + "\n"
            elif not closing or ("\n" in cell and rest.strip()):
                line += block.count("\n", 0, match.start())
                raise BnkitError(
                    f"Line {line} of {self._name} has a quote that is not closed, "
                    f"or a cell of over {MAX_CELL:,} characters."
                )
            else:
                position = match.end()
        return quoted.sub(r"\1", block)

    def grid(self, block: str, line: int, width: int) -> Grid:
        data = block.encode()
        cells, odd = self._split(data, width)
        count = len(cells) + len(odd)
        widths, is_cut = np.full(count, width), np.zeros(count, bool)
        if odd:  # rows of other widths, padded to the widest
            places = [row.number - 1 for row in odd]
            widths[places] = [row.actual_columns for row in odd]
            most = max(width, widths.max())
            padded = (row.text + self._separator * (most - row.actual_columns) for row in odd)
            others, _ = self._split("\n".join([*padded, ""]).encode(), most)
            is_cut[places] = ~holds(others.select(range(width, most)), repeat(""))
            order = np.append(np.delete(np.arange(count), places), places).argsort()
            cells = pa.concat_tables([cells, others.select(range(width))]).take(order)
        starts = np.arange(count)
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        if count < len(ends):  # some cells hold line breaks
            breaks = sum(pc.count_substring(column, "\n").to_numpy() for column in cells.columns)
            starts += np.cumsum(breaks) - breaks
        widths[np.diff(ends, prepend=-1)[starts] == 1] = 0
        return Grid(cells, line + starts, widths, is_cut)

    def _split(self, data: bytes, width: int) -> tuple[pa.Table, list[Any]]:
        """The rows of this width, and the others."""
        names, odd = list(map(str, range(width))), []

        def set_aside(row: Any) -> str:
            odd.append(row)
            return "skip"

        cells = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=len(data) + 1, use_threads=False
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
        return cells, odd
