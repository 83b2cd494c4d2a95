"""Reading Parquet, and bringing Arrow's many types down to the few that bnkit uses."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from bnkit.errors import BnkitError
from bnkit.labels import listing
from bnkit.tables.header import column_names
from bnkit.tables.options import ReadOptions
from bnkit.tables.raw import DECLARED, Remarks

PIECE_ROWS = 1 << 19
_TEXT = pa.dictionary(pa.int32(), pa.string())


def parquet_pieces(
    stream: io.BufferedReader, name: str, options: ReadOptions, groups: Iterable[int] | None = None
) -> Iterator[pa.Table]:
    from pyarrow.parquet import ParquetFile

    try:
        stored = ParquetFile(stream)
        schema = stored.schema_arrow
        texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        file = ParquetFile(stream, metadata=stored.metadata, read_dictionary=texts)
        # Row groups are read one by one, or they would pile up in memory.
        for group in range(file.num_row_groups) if groups is None else groups:
            for batch in file.iter_batches(PIECE_ROWS, [group]):
                yield arrow_piece(pa.table(batch), schema)
    except pa.ArrowException as error:
        raise BnkitError(f"{name} is not a Parquet file that bnkit can read: {error}") from error


def row_group_runs(file: Path) -> list[list[int]]:
    """A Parquet file's row groups, in runs of about a million rows."""
    from pyarrow.parquet import read_metadata

    metadata, rows = read_metadata(file), 0
    runs: dict[int, list[int]] = {}
    for group in range(metadata.num_row_groups):
        runs.setdefault(rows // (2 * PIECE_ROWS), []).append(group)
        rows += metadata.row_group(group).num_rows
    return list(runs.values())


def arrow_piece(table: pa.Table, stored: pa.Schema | None = None) -> pa.Table:
    """Any Arrow table as a raw piece. `stored` is its schema from before any encoding."""
    schema = table.schema if stored is None else stored
    names, notices = column_names(schema.names)
    fields, columns, nested = [], [], []
    for name, kind, column in zip(names, schema.types, table.columns):
        if pa.types.is_nested(kind):
            nested.append(name)
        elif not name.startswith("__index_level_"):  # the row numbers that pandas saves
            columns.append(_simplified(column))
            declared = DECLARED if pa.types.is_dictionary(kind) else None
            fields.append(pa.field(name, columns[-1].type, metadata=declared))
    if nested:
        notices.append(f"Left out the columns that hold lists or records: {listing(nested)}.")
    return Remarks(tuple(notices)).added_to(pa.table(columns, schema=pa.schema(fields)))


def _simplified(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return column.cast(_TEXT)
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
    if types.is_integer(kind):
        return column.cast(pa.int64())
    return column if types.is_boolean(kind) else column.cast(pa.string())
