"""A file, or a folder of files, as raw batches."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import pandas as pd

from bnkit.data.column import Batch, Column, Origin
from bnkit.data.readers.arff import arff_batches
from bnkit.data.readers.delimited import delimited_batches
from bnkit.data.readers.options import ReadOptions
from bnkit.data.readers.parquet import parquet_batches, row_group_runs
from bnkit.data.readers.sheets import sheet_batches
from bnkit.data.readers.spans import Span, spans_of
from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.files import PathLike, explained

Reader = Callable[[io.BufferedReader, str, ReadOptions], Iterator[Batch]]

_PARQUET, _DELIMITED = (".parquet", ".pq"), (".csv", ".tsv")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


class Portion(NamedTuple):
    """What can be read apart from the rest of a table: a file, a run of Parquet row groups, or a
    span of a CSV file."""

    file: Path
    partition: dict[str, str]  # the cells that its folders give, as in year=2024/
    run: list[int] | None = None
    span: Span | None = None

    def batches(self, options: ReadOptions) -> Iterator[Batch]:
        for batch in self._file_batches(options):
            codes = np.zeros(batch.length, np.int8)
            cells = {
                name: Column(
                    pd.Index([value]), codes - (value == _NO_VALUE), False, Origin.TYPED_FILE
                )
                for name, value in self.partition.items()
            }
            yield replace(batch, columns=batch.columns | cells | batch.columns)

    def split(self) -> list["Portion"]:
        if self.file.suffix.lower() in (*_DELIMITED, ".txt"):
            with explained("read", self.file):
                return [self._replace(span=span) for span in spans_of(self.file)] or [self]
        if self.file.suffix.lower() not in _PARQUET:
            return [self]
        with explained("read", self.file), self.file.open("rb") as file:
            return [self._replace(run=run) for run in row_group_runs(file, str(self.file))]

    def _file_batches(self, options: ReadOptions) -> Iterator[Batch]:
        with explained("read", self.file), ExitStack() as stack:
            stream: io.BufferedReader = io.BufferedReader(io.FileIO(self.file))
            stack.enter_context(stream)
            try:
                if stream.peek().startswith(b"\x1f\x8b"):
                    stream = io.BufferedReader(stack.enter_context(gzip.GzipFile(fileobj=stream)))
                yield from self._reader(stream.peek())(stream, str(self.file), options)
            except (EOFError, zlib.error) as error:
                raise BnkitError(f"{self.file} is a damaged or unfinished gzip file.") from error

    def _reader(self, start: bytes) -> Reader:
        """Binary formats go by their first bytes, as many an exported .xls is really text."""
        if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return sheet_batches
        if start.startswith(b"PAR1\x15") or _suffix(self.file) in _PARQUET:
            return partial(parquet_batches, run=self.run)
        if _suffix(self.file) == ".arff":
            return arff_batches
        return partial(delimited_batches, span=self.span)


def portions_of(path: PathLike) -> list[Portion]:
    """The file itself, or a folder's CSV and Parquet files in natural order: part 2 before part 10.

    Of its subfolders, Parquet is read from all, and CSV from those named as partitions.
    """
    try:
        place = Path(path)
    except TypeError:
        raise BnkitTypeError(f"A table's path cannot be a {type(path).__name__}.") from None
    with explained("read", path):
        if not place.is_dir():
            return [Portion(place, {})]
        found = [file.relative_to(place) for file in place.rglob("*") if file.is_file()]
    portions = []
    for file in sorted(found, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file))):
        folders = [folder.partition("=") for folder in file.parts[:-1]]
        partition = {unquote(name): unquote(value) for name, equals, value in folders if equals}
        suffixes = _PARQUET + _DELIMITED * (len(partition) == len(folders))
        if _suffix(file) in suffixes and not any(part[0] in "._" for part in file.parts):
            portions.append(Portion(place / file, partition))
    if not portions:
        raise BnkitError(f"{path} is a folder with no CSV or Parquet files in it.")
    return portions


def _suffix(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).suffix
