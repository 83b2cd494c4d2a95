"""Reading Parquet with Arrow."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from bnkit.data.column import Batch, Column, Origin
from bnkit.data.readers.header import column_names
from bnkit.data.readers.options import ReadOptions
from bnkit.errors import BnkitError
from bnkit.labels import listing
from bnkit.threads import in_parallel

_MOST_ROWS, _MOST_CELLS = 2**20, 20 * 2**20  # in a batch
_ROW_NUMBERS = re.compile(r"__index_level_\d+__|__null_dask_index__")  # as pandas and Dask save


def parquet_batches(
    stream: io.BufferedReader, name: str, options: ReadOptions, run: list[int] | None = None
) -> Iterator[Batch]:
    """The batches of a file, or of one run of its row groups."""
    from pyarrow.parquet import ParquetFile

    pa.array(pd.PeriodIndex([], freq="D"))  # has pandas tell Arrow of its periods and intervals
    with _explained(name):
        stored = ParquetFile(stream.raw)
        schema, metadata = stored.schema_arrow, stored.metadata
        texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        file = ParquetFile(stream.raw, metadata=metadata, read_dictionary=texts, pre_buffer=False)
        kept, notices = _usable(schema)

        def column(cells: tuple[pa.Array, pa.DataType]) -> Column:
            return Column.of_arrow(cells[0], Origin.TYPED_FILE, pa.types.is_dictionary(cells[1]))

        for groups in _runs(metadata) if run is None else [run]:
            for rows in file.iter_batches(_batch_rows(metadata), groups, use_threads=False):
                columns = in_parallel(column, ((rows[at], schema.types[at]) for at in kept))
                yield Batch(dict(zip(kept.values(), columns)), len(rows), notices=notices)


def row_group_runs(file: IO[bytes], name: str) -> list[list[int]]:
    """A file's row groups, in runs that each make one batch unless a group is longer."""
    from pyarrow.parquet import read_metadata

    with _explained(name):
        return _runs(read_metadata(file))


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except pa.ArrowException as error:
        raise BnkitError(f"{name} is not a Parquet file that bnkit can read: {error}") from error


def _runs(metadata: Any) -> list[list[int]]:
    runs: list[list[int]] = []
    room = -1
    for group in range(metadata.num_row_groups):
        rows = metadata.row_group(group).num_rows
        if rows > room:
            runs.append([])
            room = _batch_rows(metadata)
        runs[-1].append(group)
        room -= rows
    return runs


def _batch_rows(metadata: Any) -> int:
    return int(min(_MOST_ROWS, _MOST_CELLS // max(metadata.num_columns, 1)))


def _usable(schema: pa.Schema) -> tuple[dict[int, str], tuple[str, ...]]:
    """The names of the columns to read, by position, and notices of any others."""
    names, notices = column_names(schema.names)
    nested = [name for name, kind in zip(names, schema.types) if pa.types.is_nested(kind)]
    if nested:
        notices.append(f"Left out the columns that hold lists or records: {listing(nested)}.")
    usable = (name not in nested and not _ROW_NUMBERS.fullmatch(name) for name in names)
    return {at: names[at] for at, is_usable in enumerate(usable) if is_usable}, tuple(notices)
