"""Encoded rows, which the kernels take a chunk at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnkit.data.column import Batch, Column
from bnkit.data.known import KnownCounts
from bnkit.data.partitions import InMemory, Partitions, total
from bnkit.data.source import Source
from bnkit.data.variable import GAP, UNREADABLE, Variable
from bnkit.kernels import counting
from bnkit.kernels.compiler import Bits, Codes, Flags, Floats, Ints
from bnkit.kernels.layout import TableLayout
from bnkit.threads import in_parallel

Result = TypeVar("Result")

CHUNK_ROWS = 32_768  # fixed, so that sums do not depend on the number of threads
_SMALL_CHUNK = 8192  # rows with gaps are slow, so even a few thousand are worth sharing
_SMALL_RESULT = 2**17  # cells; a larger result for each small chunk would cost more than that saves
_PEEK = 4096  # rows that show whether merging equal ones pays
_MERGED_CELLS = 2**24  # among which equal rows are sought at once
_WORTH_RECALLING = 500_000  # rows; fewer are counted again sooner than earlier counts are found


@dataclass(frozen=True)
class Chunk:
    """Encoded rows in memory."""

    columns: Sequence[NDArray[Any]] | Codes  # by variable, each as narrow as it came
    weights: Floats | None = None  # None when every row counts once
    groups: Bits | None = None

    @classmethod
    def joined(cls, chunks: Sequence["Chunk"]) -> "Chunk":
        columns = list(map(np.concatenate, zip(*(chunk.columns for chunk in chunks))))
        is_unweighted = all(chunk.weights is None for chunk in chunks)
        weights = None if is_unweighted else np.concatenate([chunk.amounts for chunk in chunks])
        ids = [chunk.groups for chunk in chunks if chunk.groups is not None]
        return cls(columns, weights, np.concatenate(ids) if ids else None)

    @property
    def length(self) -> int:
        return len(self.columns[0])

    @property
    def codes(self) -> Codes:
        """As the kernels take them. Those of a part are in that form already."""
        return np.asarray(self.columns, np.int16)

    @property
    def amounts(self) -> Floats:
        return np.ones(self.length) if self.weights is None else self.weights

    def count(self, layout: TableLayout) -> Floats:
        return counting.count(self.codes, self.weights, layout)

    def take(self, rows: slice | Ints) -> "Chunk":
        weights = None if self.weights is None else self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]
        return Chunk(np.array([column[rows] for column in self.columns], np.int16), weights, groups)

    def where(self, keep: NDArray[Any]) -> "Chunk":
        weights = None if self.weights is None else self.weights[keep]
        return Chunk(self.codes.compress(keep, axis=1), weights)

    def hashes(self) -> Ints:
        """64 bits for each row."""
        keys = np.zeros(self.length, np.int64)
        factors = np.random.default_rng(0).integers(2**63, size=len(self.columns))
        for codes, factor in zip(self.codes, factors):
            keys += codes * factor
        return keys

    def distinct(self) -> "Chunk":
        """Each kind of row once, with its total weight. Kinds are told by their hashes."""
        kinds, hashes = pd.factorize(self.hashes())
        examples = np.empty(len(hashes), np.intp)
        examples[kinds] = np.arange(len(kinds))
        weights = np.bincount(kinds, self.amounts).astype(float)
        return Chunk(self.codes.take(examples, axis=1), weights)

    def survey(self) -> tuple[int, float, Flags]:
        """The number of rows, their weight, and which variables have gaps."""
        weight = self.length if self.weights is None else self.weights.sum()
        return self.length, float(weight), np.array([c.min(initial=0) < 0 for c in self.columns])

    def slices(self, most: int = CHUNK_ROWS) -> list[slice]:
        """Equal runs of rows; an even number of them once there is enough to share."""
        count = 1 if self.length <= most // 4 else 2 * -(-self.length // (2 * most))
        return [
            slice(*ends) for ends in pairwise(self.length * i // count for i in range(count + 1))
        ]

    def map(
        self, function: Callable[["Chunk"], Result], most: int = CHUNK_ROWS
    ) -> Iterator[Result]:
        """Run a function on parts that are small enough for the cache."""
        return in_parallel(lambda rows: function(self.take(rows)), self.slices(most))

    def transformed(
        self, function: Callable[["Chunk"], "Chunk"], most: int = CHUNK_ROWS
    ) -> "Chunk":
        """The rows that `function` makes of each part."""
        return Chunk.joined(list(self.map(function, most)))

    def for_inference(self) -> "Chunk":
        """Just the rows with gaps, each kind once; or all, if that would leave nearly as many."""

        def merged(chunk: Chunk) -> Chunk:
            return chunk.where(chunk.codes.min(axis=0) < 0).distinct()

        peeked = min(self.length, _PEEK)
        if merged(self.take(slice(peeked))).codes.shape[1] >= 0.9 * peeked:
            return self
        return self.transformed(merged, max(CHUNK_ROWS, _MERGED_CELLS // len(self.columns)))


@dataclass(frozen=True)
class Dataset:
    """All the encoded rows of a table, wherever they lie."""

    variables: tuple[Variable, ...]
    chunks: Partitions[Chunk]

    @cached_property
    def sizes(self) -> Ints:
        return np.array([len(variable.states) for variable in self.variables], np.int64)

    @property
    def length(self) -> int:
        return self._survey[0]

    @property
    def weight(self) -> float:
        return self._survey[1]

    @property
    def has_gaps(self) -> Flags:
        """By variable."""
        return self._survey[2]

    @cached_property
    def is_hidden(self) -> Flags:
        """By variable: whether no row observes it."""
        return ~self.chunks.sum(lambda b: np.array([c.max(initial=-1) >= 0 for c in b.columns]))

    @cached_property
    def _survey(self) -> tuple[int, float, Flags]:
        return self.chunks.sum(Chunk.survey)

    def sum(self, function: Callable[[Chunk], Result], most: int = CHUNK_ROWS) -> Result:
        return self.chunks.sum(lambda chunk: total(chunk.map(function, most)))

    def from_sum(self, function: Callable[[Chunk], Any], finish: Callable[[Any], Result]) -> Result:
        """What `finish` makes of a `sum`, which itself stays where the rows are."""
        (result,) = self.chunks.summed(lambda chunk: total(chunk.map(function))).map(finish)
        return result

    def count(self, layout: TableLayout) -> Floats:
        """The weight in each cell, from the rows that have no gap in its family."""
        recall = self.length >= _WORTH_RECALLING and not self.has_gaps.any()
        if recall and (known := self._known.counts(layout)) is not None:
            return known
        counts = self.sum(lambda chunk: chunk.count(layout))
        if recall:
            self._known.add(layout, counts)
        return counts

    @cached_property
    def _known(self) -> KnownCounts:
        return KnownCounts(self._survey[1])

    def transformed(self, function: Callable[[Chunk], Chunk], most: int = CHUNK_ROWS) -> "Dataset":
        """The rows that `function` makes of each chunk, kept for many passes."""
        chunks = self.chunks.map(lambda chunk: chunk.transformed(function, most))
        return Dataset(self.variables, chunks.kept())

    def sum_slowly(self, function: Callable[[Chunk], Result], cells: int) -> Result:
        """Like `sum`, for a function that is slow by the row, with a result of so many cells."""
        return self.sum(function, _SMALL_CHUNK if cells < _SMALL_RESULT else CHUNK_ROWS)

    @cached_property
    def gappy(self) -> "Dataset":
        """The rows for sums to which a complete row adds nothing."""
        return Dataset(self.variables, self.chunks.map(Chunk.for_inference).kept())

    def to_frame(self) -> pd.DataFrame:
        """The labelled rows in memory, without their weights."""
        columns = map(np.concatenate, zip(*(chunk.columns for chunk in self.chunks)))
        return pd.DataFrame({v.name: v.decode(c) for v, c in zip(self.variables, columns)})


def encode(source: Source, variables: Sequence[Variable]) -> Dataset:
    """The training rows as codes."""
    chunks = source.parts.map(partial(encode_batch, variables))
    is_lookup = all(v.cuts is None and v.reader.part is None for v in variables)
    if isinstance(chunks, InMemory) and len(parts := list(chunks)) > 1:
        chunks = InMemory([Chunk.joined(parts)])  # so a folder gives just what one frame does
    return Dataset(tuple(variables), chunks if is_lookup else chunks.kept())


def encode_batch(
    variables: Sequence[Variable],
    batch: Batch,
    on_unread: Callable[[Variable, Column, NDArray[Any]], None] | None = None,
) -> Chunk:
    """A variable with no column is unknown throughout, and so is a cell that matches no state."""

    def codes_of(variable: Variable) -> NDArray[Any]:
        column = batch.columns.get(variable.name, batch.columns.get(variable.column))
        if column is None:
            return np.broadcast_to(np.int8(GAP), batch.length)
        codes = variable.encode_column(column)
        if codes is column.codes or codes.min(initial=0) >= GAP:
            return codes
        if on_unread is not None:
            on_unread(variable, column, codes)
        return np.where(codes == UNREADABLE, np.int16(variable.gap_code), np.maximum(codes, GAP))

    return Chunk(batch.each(codes_of, variables), batch.weights, batch.groups)
