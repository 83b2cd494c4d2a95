"""Files of baskets: one basket a line, or a table."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from bnkit.data.readers.options import ReadOptions, option
from bnkit.data.readers.text import decoded
from bnkit.data.source import Source
from bnkit.errors import BnkitError, notify
from bnkit.files import PathLike, explained
from bnkit.labels import one_or_many
from bnkit.rules.basket_forms import signs
from bnkit.rules.basket_forms.lines import cells_of, from_lines, separator_of
from bnkit.rules.basket_forms.lists import PEEK, from_arrow
from bnkit.rules.basket_forms.tables import from_table
from bnkit.rules.baskets import Baskets

_BLOCK_CHARACTERS = 1 << 23
_PARQUET, _SHEETS = b"PAR1\x15", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ONE_CELL = re.compile(r'"[^"]*"|[^" \t;|,]*')
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1a]")


def from_file(
    path: PathLike,
    options: ReadOptions,
    basket: Any = None,
    item: Any = None,
    weight: str | None = None,
    drop: Sequence[str] = (),
) -> Baskets:
    """`weight` and `drop` name columns, so like `item` they say that the file is a table."""
    start = b""
    is_table = basket is not None or item is not None or weight or drop or Path(path).is_dir()
    if not Path(path).is_dir():
        with _opened(path) as stream:
            start = stream.peek()
            is_arff = ".arff" in Path(str(path).lower()).suffixes
            if not (is_table or is_arff or start.startswith((_PARQUET, *_SHEETS))):
                with decoded(stream, str(path), options.encoding) as (text, notices):
                    found = _lines_or_table(text, str(path), options)
                if isinstance(found, Baskets):
                    for notice in notices:
                        notify(notice)
                    return found
                options = found
    if start.startswith(_PARQUET) and not (basket or weight):
        lists = _column_of_lists(path, item)
        if lists is not None:
            return from_arrow(lists)
    source = Source.of_file(path, options)
    dropped = set(map(source.column, drop))
    source = replace(source, names=[name for name in source.names if name not in dropped])
    return from_table(source, basket, item, weight)


def require_table(source: Source) -> None:
    """Refuse a file of one basket a line that was read as a table: its names recur as cells."""
    if source.with_blank_rows is None:
        return
    columns = next(iter(source.parts)).columns.values()
    words = [name for name in source.names if not signs.NUMBER.fullmatch(name)]
    recurring = {name for own in columns for name in own.values[own.values.isin(words)]}
    if len(source.names) < 2 or 2 * len(recurring) > len(source.names):
        raise BnkitError("This file looks like baskets; read it with read_baskets (--baskets).")


@contextmanager
def _opened(path: PathLike) -> Iterator[io.BufferedReader]:
    with explained("read", path), ExitStack() as stack:
        stream: Any = stack.enter_context(Path(path).open("rb"))
        is_packed = stream.peek().startswith(b"\x1f\x8b")
        try:
            yield io.BufferedReader(gzip.GzipFile(fileobj=stream)) if is_packed else stream
        except (EOFError, zlib.error) as error:
            raise BnkitError(f"{path} is a damaged or unfinished gzip file.") from error


def _column_of_lists(path: PathLike, item: Any) -> Any:
    """Of a Parquet file: the one that `item` names, or else the only one."""
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(path)
        names = [own.name for own in file.schema_arrow if hasattr(own.type, "value_field")]
        names = [name for name in names if item in (None, name)]
        return file.read(names).column(0) if len(names) == 1 else None
    except pyarrow.ArrowInvalid as error:
        raise BnkitError(f"{path} is a damaged Parquet file.") from error


def _lines_or_table(text: TextIO, name: str, options: ReadOptions) -> Baskets | ReadOptions:
    """The baskets on the lines or, if they are a table, the options by which to read it."""
    head = [text.readline().removeprefix("\ufeff"), *islice(text, PEEK + (options.header_row or 0))]
    if _NOT_TEXT.search("".join(head)):
        raise BnkitError(f"{name} is binary or in another encoding; set {option('encoding')}.")
    if re.match(r'\s*[\[{]\s*[\[{"\']', "".join(head)):
        raise BnkitError(f"{name} looks like JSON; load it, and pass its lists to baskets().")
    skipped, separator = max((options.header_row or 0) - 1, 0), options.separator
    if declared := re.fullmatch(r'(?i)"?sep=(.)"?[,;\t]*\n', head[0]):
        skipped, separator = max(skipped, 1), separator or declared[1]
    filled = [at for at in range(skipped, len(head)) if head[at].strip('\n \t;|,"')]
    lines = [head[at].rstrip("\n") for at in filled]
    # A column of baskets, each in quotes, as a spreadsheet saves them.
    are_wrapped = all(map(_ONE_CELL.fullmatch, lines))
    lines = [line.strip('"') for line in lines] if are_wrapped else lines
    separator = separator or separator_of(lines, name)
    rows = [[cell.strip() for cell in row] for row in cells_of(lines, separator, name)]
    rows = [list(filter(None, row)) for row in rows] if separator == " " else rows

    has_ids = False
    if rows and options.header_row != 0:
        header = signs.header_of(rows)
        if header is not None and not are_wrapped:
            return replace(options, separator=separator, header_row=filled[header] + 1)
        if signs.are_long(rows):
            raise BnkitError(
                f"{name} looks like a long table with no header; {signs.LONG_TABLE}. If each line "
                f"is a basket, set {option('header_row')} to 0."
            )
        has_header = bool(options.header_row) or (
            signs.is_named_as_id(rows[0][0]) and signs.has_ids(rows[1:])
        )
        skipped, has_ids = filled[0] + has_header, signs.has_ids(rows[has_header:])
        if has_ids and max(map(len, rows)) == 2:  # and then all the items, in one cell
            return replace(options, separator=separator, header_row=skipped * has_header)
        if has_ids:
            notify(f"Took the first cell of each line of {name} for its id, and not for an item.")
    rest = iter(lambda: text.read(_BLOCK_CHARACTERS) + text.readline(), "")
    blocks: Iterator[str] = chain(["".join(head[skipped:]) + next(rest, "")], rest)
    blocks = (block.replace('"', "") for block in blocks) if are_wrapped else blocks
    gaps = [str(code) for code in one_or_many(options.missing)]
    return from_lines(blocks, separator, name, gaps, has_ids)
