"""A file or a folder of files as a stream of raw pieces."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pyarrow as pa

from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.files import PathLike, explained
from bnkit.labels import spelling
from bnkit.tables.arff import arff_pieces
from bnkit.tables.delimited import delimited_pieces
from bnkit.tables.excel import excel_pieces
from bnkit.tables.options import ReadOptions
from bnkit.tables.parquet import parquet_pieces, row_group_runs
from bnkit.tables.raw import joined, narrowed, union

Reader = Callable[[io.BufferedReader, str, ReadOptions], Iterator[pa.Table]]
Portion = tuple[Path, list[int] | None]

_FOLDER_SUFFIXES = {".csv", ".tsv", ".parquet", ".pq"}


def raw_pieces(path: PathLike, options: ReadOptions) -> Iterator[pa.Table]:
    """The data rows under `path`, in order, a piece at a time and not yet typed.

    A column that a folder's files spell in several ways takes its first spelling.
    """
    names: list[str] = []
    rows = 0
    for file in table_files(path):
        for written in _file_pieces(file, options):
            piece = _renamed(written, names)
            names = list(union(names, piece.column_names))
            rows += len(piece)
            yield piece
    if not rows:
        raise BnkitError(f"{path} has no rows of data below its header.")


def table_files(path: PathLike) -> list[Path]:
    """The file itself, or the CSV and Parquet files of a folder in the order of their names."""
    try:
        place = Path(path)
    except TypeError:
        raise BnkitTypeError(f"A table's path cannot be a {type(path).__name__}.") from None
    with explained("read", path):
        if not place.is_dir():
            return [place]
        files = [
            file
            for file in sorted(place.iterdir())
            if _suffix(file) in _FOLDER_SUFFIXES and file.is_file() and file.name[0] not in "._"
        ]
    if not files:
        raise BnkitError(f"{path} is a folder with no CSV or Parquet files in it.")
    return files


def table_portions(path: PathLike) -> list[Portion]:
    """Parts of a table that can be read apart: its files, or runs of Parquet row groups."""
    from pyarrow.parquet import read_metadata

    portions: list[Portion] = []
    for file in map(Path.absolute, table_files(path)):
        if file.suffix.lower() in (".parquet", ".pq"):
            portions += [(file, run) for run in row_group_runs(read_metadata(file))]
        else:
            portions.append((file, None))
    return portions


def read_portion(names: list[str], options: ReadOptions, portion: Portion) -> pa.Table:
    """One raw piece, with its columns spelled as in `names`."""
    file, run = portion
    reader = None if run is None else partial(parquet_pieces, run=run)
    pieces = [_renamed(piece, names) for piece in _file_pieces(file, options, reader)]
    if len(pieces) == 1:  # joining would only widen it, to be narrowed again
        return pieces[0]
    whole = joined(pieces)
    columns = list(map(narrowed, whole.columns))
    fields = [field.with_type(column.type) for field, column in zip(whole.schema, columns)]
    return pa.table(columns, schema=pa.schema(fields, whole.schema.metadata))


def _suffix(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).suffix


def _file_pieces(
    file: Path, options: ReadOptions, reader: Reader | None = None
) -> Iterator[pa.Table]:
    with explained("read", file), ExitStack() as stack:
        stream: io.BufferedReader = io.BufferedReader(io.FileIO(file))
        stack.enter_context(stream)
        try:
            if stream.peek().startswith(b"\x1f\x8b"):
                unzipped = stack.enter_context(gzip.GzipFile(fileobj=stream))
                stream = io.BufferedReader(unzipped)
            reader = reader or _reader(stream.peek(), _suffix(file))
            yield from reader(stream, str(file), options)
        except (EOFError, zlib.error) as error:
            raise BnkitError(f"{file} is a damaged or unfinished gzip file.") from error


def _reader(start: bytes, suffix: str) -> Reader:
    """Binary formats go by their first bytes, as many an exported .xls is really text."""
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return excel_pieces
    if start.startswith(b"PAR1\x15") or suffix in (".parquet", ".pq"):
        return parquet_pieces
    return arff_pieces if suffix == ".arff" else delimited_pieces


def _renamed(piece: pa.Table, earlier: list[str]) -> pa.Table:
    """The piece, with its columns spelled as they were in earlier files."""
    names = piece.column_names
    absent = {spelling(name): name for name in set(earlier).difference(names)}
    if not absent:
        return piece
    known = set(earlier)
    fields = [
        field.with_name(name if name in known else absent.pop(spelling(name), name))
        for name, field in zip(names, piece.schema)
    ]
    return pa.table(piece.columns, schema=pa.schema(fields, piece.schema.metadata))
