"""Reading files as `read_table` does, but in pieces: through a temporary file, or on Dask."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa

from bnkit.data.batches import Batches, InMemory
from bnkit.data.disk import OnDisk
from bnkit.data.sources import Source
from bnkit.files import PathLike
from bnkit.tables.census import take_census
from bnkit.tables.deciding import decide
from bnkit.tables.options import ReadOptions
from bnkit.tables.pieces import raw_pieces, read_portion, table_portions
from bnkit.tables.raw import joined

IN_MEMORY_BYTES = 128 * 2**20  # a table of no more is simply read whole
_BYTES_PER_CELL = 4  # once pieces are joined, at least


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
        raw = OnDask.of(table_portions(path)).map(partial(read_portion, names, reading)).kept()
    else:
        raw = _spooled(raw_pieces(path, reading))
    census = raw.sum(partial(take_census, options=reading))
    cleaner = decide(census, reading)
    return Source(raw.map(cleaner), list(cleaner.rules), census.rows)


def _spooled(pieces: Iterator[pa.Table]) -> Batches[pa.Table]:
    head, size = [], 0
    for piece in pieces:
        head.append(piece)
        size += max(piece.nbytes, _BYTES_PER_CELL * piece.num_rows * piece.num_columns)
        if size > IN_MEMORY_BYTES:
            first = (head.pop(0) for _ in range(len(head)))
            return OnDisk.of(chain(first, pieces))
    return InMemory([joined(head)])
