"""Reading CSV and its relatives, a block of lines at a time."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from bnkit.errors import BnkitError
from bnkit.tables.blocks import Block, block_of
from bnkit.tables.body import body_pieces
from bnkit.tables.header import HEAD_ROWS, Header, Row, find_header
from bnkit.tables.options import ReadOptions, option
from bnkit.tables.raw import Remarks
from bnkit.tables.text import decoded

BLOCK_CHARACTERS = 1 << 24
_SEPARATORS = "\t;,|"  # on a tie the earlier wins, being the less likely inside a cell
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n?', re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")


def delimited_pieces(
    stream: io.BufferedReader, name: str, options: ReadOptions
) -> Iterator[pa.Table]:
    with decoded(stream, name, options.encoding) as (text, remarks):
        lines = [text.readline().removeprefix("\ufeff")]
        lines += islice(text, HEAD_ROWS + (options.header_row or 0))
        _require_text("".join(lines), name)
        separator = options.separator
        if declared := _SEP_LINE.fullmatch(lines[0]):
            separator, lines[0] = separator or declared[1], "\n"
        separator = separator or _likeliest_separator(lines)
        remarks += Remarks(semicolons=separator == ";")
        parser = _Parser(text, separator, name)
        head = parser.rows(lines)
        header = find_header(head, name, options.header_row)
        first = block_of([row for row in head if row.line > header.last_line], header)
        blocks = chain([first], parser.blocks(header))
        yield from map(
            remarks.added_to, body_pieces(blocks, header, head, name, options.footer_rows)
        )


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
    """Parses with Arrow where each line is one full row, and with the csv module elsewhere."""

    def __init__(self, text: TextIO, separator: str, name: str) -> None:
        self._text, self._separator, self._name = text, separator, name
        self._lines_read = 0

    def blocks(self, header: Header) -> Iterator[Block]:
        # Each piece has a cost for each column, so wide files are read in longer blocks.
        size = BLOCK_CHARACTERS * (1 + len(header.names) // 2000)
        while lines := self._text.read(size) + self._text.readline():
            lines += "" if lines.endswith("\n") else "\n"
            yield self._regular(lines, header) or block_of(
                self.rows(io.StringIO(lines).readlines()), header
            )

    def rows(self, lines: list[str]) -> list[Row]:
        """The rows that start in `lines`. The last may run on into the text that follows."""
        record: list[str] = []

        def recorded(source: Iterable[str]) -> Iterator[str]:
            for line in source:
                record.append(line)
                yield line

        reader = self._reader(recorded(chain(lines, self._text, ["\n"])))
        end = self._lines_read + len(lines)
        rows = []
        try:
            while self._lines_read < end and (cells := next(reader, None)) is not None:
                if len(record) > 1:  # a stray quote would swallow rows
                    list(self._reader(record, strict=True))
                rows.append(Row(self._lines_read + 1, cells))
                self._lines_read += len(record)
                record.clear()
        except csv.Error as error:
            raise BnkitError(
                f"Line {self._lines_read + 1} of {self._name} has a quote that is not closed, "
                f"or a cell of over {csv.field_size_limit():,} characters."
            ) from error
        return rows

    def _reader(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=strict)

    def _regular(self, lines: str, header: Header) -> Block | None:
        if (
            '"' in lines
            and ' "' in lines
            and re.search(f'[{re.escape(self._separator)} ] "', lines)
        ):
            return None  # Arrow does not see a quote after a space
        data = lines.encode() + b"\n"  # this empty row goes missing if a quote is left open
        count = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))) - 1
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(
                    column_names=header.names, block_size=len(data) + 1, use_threads=False
                ),
                pyarrow.csv.ParseOptions(delimiter=self._separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(header.names, pa.string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            return None
        if len(table) != count + 1:
            return None
        self._lines_read += count
        return Block(table[:count], np.arange(1 - count, 1) + self._lines_read, {})
