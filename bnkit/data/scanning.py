"""Reading files as `read_table` does, but in pieces: through a temporary file, or on Dask."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bnkit.data.batches import Batches, InMemory
from bnkit.data.disk import OnDisk
from bnkit.data.sources import Source
from bnkit.files import PathLike
from bnkit.tables.census import take_census
from bnkit.tables.deciding import decide
from bnkit.tables.options import ReadOptions
from bnkit.tables.pieces import raw_pieces, read_portion, table_portions
from bnkit.tables.raw import joined
from bnkit.threads import in_parallel

IN_MEMORY_BYTES = 128 * 2**20  # a table of no more is simply read whole


def scan_table(path: PathLike, *, on_dask: bool = False, **options: Any) -> Source:
    """A file or folder of any size, to pass wherever a table is wanted. Its text is parsed once.

    With `on_dask`, the workers of the present Dask client read it, so they must see the same path.
    The other options are those of `read_table`.
    """
    reading = ReadOptions(**options)
    raw: Batches[pa.Table]
    if on_dask:
        from bnkit.data.cluster import OnDask

        names = next(raw_pieces(path, reading)).column_names
        raw = OnDask.of(table_portions(path)).map(partial(read_portion, names, reading))
        raw = raw.map(_packed).kept().map(_unpacked)
    else:
        raw = _spooled(raw_pieces(path, reading))
    census = raw.sum(partial(take_census, options=reading))
    cleaner = decide(census, reading)
    return Source(raw.map(cleaner), list(cleaner.rules), census.rows)


def _spooled(pieces: Iterator[pa.Table]) -> Batches[pa.Table]:
    head, size = [], 0
    for piece in pieces:
        head.append(piece)
        size += piece.nbytes
        if size > IN_MEMORY_BYTES:
            first = (head.pop(0) for _ in range(len(head)))
            return OnDisk.of(in_parallel(_packed, chain(first, pieces))).map(_unpacked)
    return InMemory([joined(head)])


def _packed(piece: pa.Table) -> tuple[pa.Schema, list[pa.ChunkedArray]]:
    """The piece with its integers and text codes as narrow as they can be."""
    return piece.schema, list(map(_narrowed, piece.columns))


def _narrowed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        largest = max((len(chunk.dictionary) for chunk in column.chunks), default=0)
        return column.cast(pa.dictionary(_holding(largest), column.type.value_type), safe=False)
    if pa.types.is_integer(column.type):
        largest = max(abs(end or 0) for end in pc.min_max(column).as_py().values())
        return column.cast(_holding(largest), safe=False)
    return column


def _holding(largest: int) -> pa.DataType:
    return pa.from_numpy_dtype(np.min_scalar_type(-min(largest + 1, 2**63)))


def _unpacked(packed: tuple[pa.Schema, list[pa.ChunkedArray]]) -> pa.Table:
    """Integers are widened again. Text codes read as well narrow."""
    schema, columns = packed
    columns = [c.cast(pa.int64()) if pa.types.is_integer(c.type) else c for c in columns]
    fields = [field.with_type(column.type) for field, column in zip(schema, columns)]
    return pa.table(columns, schema=pa.schema(fields, schema.metadata))
