"""The log-probabilities that each training row would get from tables fitted without it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bnkit.data.dataset import Chunk, Dataset
from bnkit.data.known import KnownCounts
from bnkit.data.variable import Variable
from bnkit.kernels.compiler import Floats, Ints
from bnkit.kernels.layout import Family, TableLayout
from bnkit.learning.parameters.smoothing import Smoothing

FOLD = Variable("\0fold", tuple(range(10)))
_RUNS, _LONGEST_RUN = 200, 64  # of neighbouring rows, dealt to the folds in turn
_FEWEST_ROWS, _SURE = 200, 4  # to tell that neighbours are related, and by how many deviations


class Factor(NamedTuple):
    family: Family  # the class, the other parents, the child
    smoothing: Smoothing


class HeldOut:
    """Leaves out one row at a time or, if the last variable is FOLD, one fold.

    Variable 0 is the class. Folds keep the rows of one crash from vouching for each other.
    `earlier` counts are of other rows, which are never left out.
    """

    def __init__(self, rows: Dataset, earlier: KnownCounts | None = None) -> None:
        self._source, self._earlier = rows, earlier
        self._fold = (len(rows.variables) - 1,) if rows.variables[-1] == FOLD else ()
        sizes = rows.sizes
        self.rows = rows.transformed(lambda chunk: _distinct_labelled(chunk, sizes))

    def factors(self, factors: Sequence[Factor]) -> tuple[TableLayout, Floats, Floats]:
        """A layout over `rows`, and its (cells, classes) log-probabilities under a row's own class
        and under the others.

        In `rows` a gap is one more state. A gap in the child gives 0, and one in a parent gives
        the child's probability given the class alone.
        """
        sizes = self._source.sizes
        alone = [Factor((0, family[-1]), smoothing) for family, smoothing in factors]
        needed = list(dict.fromkeys([*factors, *alone]))
        layout = TableLayout.of([(*self._fold, *family) for family, _ in needed], sizes)
        counts = layout.tables(self._source.count(layout))
        logs = {factor: self._logs(table, factor) for factor, table in zip(needed, counts)}
        padded = TableLayout.of([(*self._fold, *family[1:]) for family, _ in factors], sizes + 1)
        entries = np.zeros((2, padded.cells, sizes[0]))
        for number, (factor, fallback) in enumerate(zip(factors, alone)):
            shape = (2, -1, *(sizes[list(factor.family[1:])] + 1), sizes[0])
            table = entries[:, padded.offsets[number] : padded.offsets[number + 1]].reshape(shape)
            table = table[:, :-1] if self._fold else table
            parents = len(factor.family) - 2
            table[..., :-1, :] = np.expand_dims(logs[fallback], tuple(range(2, 2 + parents)))
            observed: Any = (..., *[slice(-1)] * (parents + 1), slice(None))
            table[observed] = logs[factor]
        return padded, entries[0], entries[1]

    def _logs(self, counts: Floats, factor: Factor) -> Floats:
        """(own and other, folds, *parents, child, class)"""
        family, smoothing = factor
        earlier: Any = 0 if self._earlier is None else self._earlier.table(family)
        if self._fold:
            rests = np.maximum(counts.sum(axis=0) - counts, 0) + earlier
            rests += np.maximum([smoothing.for_table(rest) for rest in rests], 1e-9)
            tables = (rests / rests.sum(axis=-1, keepdims=True))[None]
        else:
            tables = np.array(smoothing.left_out(counts + earlier)[1:])[:, None]
        return np.asarray(np.moveaxis(np.log(tables), 2, -1))


def neighbours_are_related(rows: Dataset) -> bool:
    """Whether a row shares the class of the next one far more often than chance would have it."""
    classes = rows.sizes[0]

    def pairs(chunk: Chunk) -> Ints:
        differs = np.zeros(max(chunk.length - 1, 0), bool)  # a repeated row is only a weight
        for codes in chunk.columns:
            differs |= codes[1:] != codes[:-1]
        labels = chunk.columns[0].astype(np.int64)
        known = differs & (labels[1:] >= 0) & (labels[:-1] >= 0)
        return np.bincount((labels[1:] * classes + labels[:-1])[known], minlength=classes**2)

    table = rows.chunks.sum(pairs).reshape(classes, classes)
    total = table.sum()
    if total < _FEWEST_ROWS or rows.weight > 2 * rows.length:  # too few, or summed up already
        return False
    chance = table.sum(axis=0) @ table.sum(axis=1) / total**2
    excess = table.trace() - chance * total
    return bool(excess > _SURE * np.sqrt(total * chance * (1 - chance)))


def with_runs_as_folds(rows: Dataset) -> Dataset:
    lengths = list(rows.chunks.map(lambda chunk: chunk.length))
    run = int(np.clip(sum(lengths) // _RUNS, 2, _LONGEST_RUN))

    def with_fold(chunk: Chunk, start: int) -> Chunk:
        return _with_fold(chunk, np.arange(start, start + chunk.length) // run)

    starts = np.cumsum([0, *lengths]).tolist()
    return Dataset((*rows.variables, FOLD), rows.chunks.map(with_fold, starts))


def with_groups_as_folds(rows: Dataset) -> Dataset:
    """Groups are dealt by their ids alone, so that no split of the rows changes their folds."""
    chunks = rows.chunks.map(lambda chunk: _with_fold(chunk, chunk.groups))
    return Dataset((*rows.variables, FOLD), chunks)


def _with_fold(chunk: Chunk, turns: Any) -> Chunk:
    return Chunk([*chunk.columns, (turns % len(FOLD.states)).astype(np.int8)], chunk.weights)


def _distinct_labelled(chunk: Chunk, sizes: Ints) -> Chunk:
    """The rows of known class, each once with its total weight, and with a gap as a last state."""
    chunk = chunk.where(chunk.codes[0] >= 0).distinct()
    codes = np.where(chunk.codes < 0, sizes[:, None].astype(np.int16), chunk.codes)
    return Chunk(codes, chunk.weights)
