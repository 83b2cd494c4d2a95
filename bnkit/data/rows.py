"""Encoded rows, which the kernels take a chunk at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnkit.data.batches import Batches, total
from bnkit.data.known import KnownCounts
from bnkit.data.variable import Variable
from bnkit.kernels import counting
from bnkit.kernels.compiler import Codes, Flags, Floats, Ints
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
    codes: Codes
    weights: Floats | None  # None when every row counts once

    @property
    def amounts(self) -> Floats:
        return np.ones(self.codes.shape[1]) if self.weights is None else self.weights

    def count(self, layout: TableLayout) -> Floats:
        return counting.count(self.codes, self.weights, layout)

    def where(self, keep: NDArray[Any]) -> "Chunk":
        weights = None if self.weights is None else self.weights[keep]
        return Chunk(self.codes.compress(keep, axis=1), weights)

    def distinct(self) -> "Chunk":
        """Each kind of row once, with its total weight. Kinds are told by a 64-bit hash."""
        keys = np.zeros(self.codes.shape[1], np.int64)
        factors = np.random.default_rng(0).integers(2**63, size=len(self.codes))
        for codes, factor in zip(self.codes, factors):
            keys += codes * factor
        kinds, hashes = pd.factorize(keys)
        examples = np.empty(len(hashes), np.intp)
        examples[kinds] = np.arange(len(kinds))
        weights = np.bincount(kinds, self.amounts).astype(float)
        return Chunk(self.codes.take(examples, axis=1), weights)


@dataclass(frozen=True)
class Block:
    """Rows in memory, as an array of codes for each variable."""

    columns: list[NDArray[Any]]
    length: int
    weights: Floats | None = None

    def chunk(self, rows: slice | Ints) -> Chunk:
        codes = np.array([column[rows] for column in self.columns], np.int16)
        return Chunk(codes, None if self.weights is None else self.weights[rows])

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

    def map(self, function: Callable[[Chunk], Result], most: int = CHUNK_ROWS) -> Iterator[Result]:
        return in_parallel(lambda rows: function(self.chunk(rows)), self.slices(most))

    def transformed(self, function: Callable[[Chunk], Chunk], most: int = CHUNK_ROWS) -> "Block":
        """The rows that `function` makes of each chunk."""
        chunks = list(self.map(function, most))
        codes = np.concatenate([chunk.codes for chunk in chunks], axis=1)
        unweighted = all(chunk.weights is None for chunk in chunks)
        weights = None if unweighted else np.concatenate([chunk.amounts for chunk in chunks])
        return Block(list(codes), codes.shape[1], weights)

    def for_inference(self) -> "Block":
        """Just the rows with gaps, each kind once; or all, if that would leave nearly as many."""

        def merged(chunk: Chunk) -> Chunk:
            return chunk.where(chunk.codes.min(axis=0) < 0).distinct()

        peeked = min(self.length, _PEEK)
        if merged(self.chunk(slice(peeked))).codes.shape[1] >= 0.9 * peeked:
            return self
        return self.transformed(merged, max(CHUNK_ROWS, _MERGED_CELLS // len(self.columns)))


@dataclass(frozen=True)
class Rows:
    """All the encoded rows of a table, wherever they lie."""

    variables: tuple[Variable, ...]
    blocks: Batches[Block]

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
        return ~self.blocks.sum(lambda b: np.array([c.max(initial=-1) >= 0 for c in b.columns]))

    @cached_property
    def _survey(self) -> tuple[int, float, Flags]:
        return self.blocks.sum(Block.survey)

    def sum(self, function: Callable[[Chunk], Result], most: int = CHUNK_ROWS) -> Result:
        return self.blocks.sum(lambda block: total(block.map(function, most)))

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

    def transformed(self, function: Callable[[Chunk], Chunk]) -> "Rows":
        """The rows that `function` makes of each chunk, kept for many passes."""
        blocks = self.blocks.map(lambda block: block.transformed(function))
        return Rows(self.variables, blocks.kept())

    def sum_over_gaps(self, function: Callable[[Chunk], Result], cells: int) -> Result:
        """Like `sum`, for a function with that many cells to which complete rows add nothing."""
        return self._gappy.sum(function, _SMALL_CHUNK if cells < _SMALL_RESULT else CHUNK_ROWS)

    @cached_property
    def _gappy(self) -> "Rows":
        return Rows(self.variables, self.blocks.map(Block.for_inference).kept())

    def to_frame(self) -> pd.DataFrame:
        """The labelled rows in memory, without their weights."""
        columns = map(np.concatenate, zip(*(block.columns for block in self.blocks)))
        return pd.DataFrame({v.name: v.decode(c) for v, c in zip(self.variables, columns)})
