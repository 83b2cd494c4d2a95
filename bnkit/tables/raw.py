"""The raw piece: an Arrow table of cells as written, with remarks on the file it came from."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bnkit.kernels.codes import as_bytes

TEXT = pa.dictionary(pa.int32(), pa.string())
DECLARED = {b"bnkit": b"declared"}  # marks a field whose dictionary is the file's list of states
_REMARKS = b"bnkit.remarks"


@dataclass(frozen=True)
class Remarks:
    """What a reader learned of a file. They travel with its pieces, to be acted on once."""

    notices: tuple[str, ...] = ()
    semicolons: bool = False  # where semicolons separate, 1.234 may be over a thousand

    def __add__(self, other: "Remarks") -> "Remarks":
        return Remarks(union(self.notices, other.notices), self.semicolons or other.semicolons)

    @classmethod
    def of(cls, piece: pa.Table) -> "Remarks":
        fields = json.loads((piece.schema.metadata or {}).get(_REMARKS, "{}"))
        return cls(tuple(fields.get("notices", ())), fields.get("semicolons", False))

    def added_to(self, piece: pa.Table) -> pa.Table:
        remarks = Remarks.of(piece) + self
        return piece.replace_schema_metadata({_REMARKS: json.dumps(asdict(remarks))})


def union(first: Iterable[str], second: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*first, *second]))


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_dictionary(kind))


def encoded(column: pa.ChunkedArray) -> pa.DictionaryArray:
    """Any column as one array of positions in its distinct texts."""
    if pa.types.is_duration(column.type):
        column = column.cast(pa.int64()).cast(pa.timestamp("us")).cast(pa.time64("us"))
    if not pa.types.is_dictionary(column.type):
        column = column.cast(pa.string()).dictionary_encode()
    return column.chunk(0) if column.num_chunks == 1 else column.cast(TEXT).combine_chunks()


def codes_of(cells: pa.DictionaryArray) -> NDArray[Any]:
    """Each cell's position in the dictionary, and -1 for a null."""
    return np.asarray(cells.indices.fill_null(-1) if cells.null_count else cells.indices)


def narrowed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column with its integers or text codes as narrow as they can be."""
    if pa.types.is_dictionary(column.type):
        cells = encoded(column)
        narrow = pa.DictionaryArray.from_arrays(
            _narrow(cells.indices), cells.dictionary, safe=False
        )
    elif pa.types.is_integer(column.type):
        narrow = _narrow(column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())
    else:
        return column
    return pa.chunked_array([narrow])


def _narrow(integers: pa.Array) -> pa.Array:
    if not integers.null_count and (small := as_bytes(integers.to_numpy())) is not None:
        return pa.array(small)  # three times as fast as the rest
    largest = max(abs(end or 0) for end in pc.min_max(integers).as_py().values())
    kind = np.min_scalar_type(-min(largest + 1, 2**63))
    return integers.cast(pa.from_numpy_dtype(kind), safe=False)


def joined(pieces: Sequence[pa.Table]) -> pa.Table:
    """Pieces as one. A column that some pieces lack has gaps there."""
    parts: dict[str, dict[int, pa.ChunkedArray]] = {}
    metadata: dict[str, dict[bytes, bytes] | None] = {}
    for position, piece in enumerate(pieces):
        for field, column in zip(piece.schema, piece.columns):
            parts.setdefault(field.name, {})[position] = column
            metadata[field.name] = metadata.get(field.name) or field.metadata
    lengths = [len(piece) for piece in pieces]
    columns = [_stacked(present, lengths) for present in parts.values()]
    fields = [pa.field(name, c.type, metadata=metadata[name]) for name, c in zip(parts, columns)]
    whole = pa.table(columns, schema=pa.schema(fields))
    return sum(map(Remarks.of, pieces), Remarks()).added_to(whole)


def _stacked(parts: dict[int, pa.ChunkedArray], lengths: Sequence[int]) -> pa.ChunkedArray:
    parts = {position: _widened(part) for position, part in parts.items()}
    kinds = {part.type for part in parts.values()}
    if kinds == {pa.int64(), pa.float64()}:
        parts = {position: part.cast(pa.float64(), safe=False) for position, part in parts.items()}
    elif len(kinds) > 1:
        parts = {position: pa.chunked_array([encoded(part)]) for position, part in parts.items()}
    kind = next(iter(parts.values())).type
    chunks: list[pa.Array] = []
    for position, length in enumerate(lengths):
        chunks += parts[position].chunks if position in parts else [pa.nulls(length, kind)]
    column = pa.chunked_array(chunks, kind)
    return pa.chunked_array([encoded(column)]) if is_text(kind) else column


def _widened(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        return column.cast(TEXT)
    return column.cast(pa.int64()) if pa.types.is_integer(column.type) else column
