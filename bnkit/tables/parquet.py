"""Reading Parquet, and bringing Arrow's many types down to the few that bnkit uses."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from bnkit.errors import BnkitError
from bnkit.labels import listing
from bnkit.tables.header import column_names
from bnkit.tables.options import ReadOptions
from bnkit.tables.raw import DECLARED, TEXT, Remarks, is_text, narrowed
from bnkit.threads import in_parallel

_MOST_ROWS, _MOST_CELLS = 2**20, 20 * 2**20  # in a piece


def parquet_pieces(
    stream: io.BufferedReader, name: str, options: ReadOptions, run: list[int] | None = None
) -> Iterator[pa.Table]:
    """The pieces of a file, or of one run of its row groups."""
    from pyarrow.parquet import ParquetFile

    try:
        stored = ParquetFile(stream.raw)
        schema, metadata = stored.schema_arrow, stored.metadata
        texts = [f.name for f in schema if is_text(f.type) or f.type == pa.large_string()]
        # Threads can share a file only if it does not read ahead.
        file = ParquetFile(stream.raw, metadata=metadata, read_dictionary=texts, pre_buffer=False)
        kept, remarks = _usable(schema)
        for groups in row_group_runs(metadata) if run is None else [run]:
            readers = [_ColumnReader(file, groups, schema, position) for position in kept]
            rows, most = sum(metadata.row_group(g).num_rows for g in groups), _piece_rows(metadata)
            for left in range(rows, 0, -most):
                columns = list(in_parallel(partial(_ColumnReader.piece, left=left), readers))
                fields = [field.with_type(c.type) for field, c in zip(kept.values(), columns)]
                yield remarks.added_to(pa.table(columns, schema=pa.schema(fields)))
    except pa.ArrowException as error:
        raise BnkitError(f"{name} is not a Parquet file that bnkit can read: {error}") from error


def row_group_runs(metadata: Any) -> list[list[int]]:
    """A Parquet file's row groups, in runs that each make one piece unless a group is longer."""
    runs: list[list[int]] = []
    room = -1
    for group in range(metadata.num_row_groups):
        rows = metadata.row_group(group).num_rows
        if rows > room:
            runs.append([])
            room = _piece_rows(metadata)
        runs[-1].append(group)
        room -= rows
    return runs


def _piece_rows(metadata: Any) -> int:
    return int(min(_MOST_ROWS, _MOST_CELLS // max(metadata.num_columns, 1)))


def _usable(schema: pa.Schema) -> tuple[dict[int, pa.Field], Remarks]:
    """The columns to read, by position."""
    names, notices = column_names(schema.names)
    kept, nested = {}, []
    for position, (name, kind) in enumerate(zip(names, schema.types)):
        if pa.types.is_nested(kind):
            nested.append(name)
        elif not name.startswith("__index_level_"):  # the row numbers that pandas saves
            declared = DECLARED if pa.types.is_dictionary(kind) else None
            kept[position] = pa.field(name, kind, metadata=declared)
    if nested:
        notices.append(f"Left out the columns that hold lists or records: {listing(nested)}.")
    return kept, Remarks(tuple(notices))


class _ColumnReader:
    """A column that is read alone can be narrowed while it is still in the cache."""

    def __init__(self, file: Any, groups: list[int], schema: pa.Schema, position: int) -> None:
        self._name, self._most = schema.field(position).name, _piece_rows(file.metadata)
        self._namesakes_before = schema.get_all_field_indices(self._name).index(position)
        self._batches = file.iter_batches(self._most, groups, [self._name], use_threads=False)

    def piece(self, left: int) -> pa.ChunkedArray:
        """The column's part of the next piece, when that many rows are left."""
        chunks: list[pa.Array] = []
        while sum(map(len, chunks)) < min(left, self._most):  # a batch ends with its dictionary
            if (batch := next(self._batches, None)) is None:
                raise pa.ArrowInvalid(f"The column {self._name!r} ends too soon.")
            namesakes = batch.schema.get_all_field_indices(self._name)
            chunks.append(batch[namesakes[self._namesakes_before]])
        if left <= self._most:
            self._batches.close()  # so that the next column can reuse its memory
        return narrowed(_simplified(pa.chunked_array(chunks)))


def _simplified(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return column.cast(TEXT)
    if types.is_timestamp(kind) or types.is_date(kind):
        local = pc.local_timestamp(column) if getattr(kind, "tz", None) else column
        return local.cast(pa.timestamp("us"), safe=False)
    if types.is_time(kind):
        return column.cast(pa.time64("us"), safe=False).cast(pa.int64()).cast(pa.duration("us"))
    if types.is_duration(kind):
        return column.cast(pa.duration("us"), safe=False)
    if types.is_floating(kind):
        return column.cast(pa.float64())
    if kind == pa.uint64() and (pc.max(column).as_py() or 0) >> 63:
        return column.cast(pa.string())
    return column if types.is_integer(kind) or types.is_boolean(kind) else column.cast(pa.string())
