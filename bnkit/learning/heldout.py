"""The log-probabilities that each training row would get from tables fitted without it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bnkit.data.rows import Chunk, Rows
from bnkit.kernels.compiler import Floats, Ints
from bnkit.kernels.families import Families, Family
from bnkit.learning.smoothing import Smoothing


class HeldOut:
    """Leaves out one row at a time or, if `has_folds`, the fold that the last variable names.

    Variable 0 is the class. Folds keep the rows of one crash from vouching for each other.
    """

    def __init__(self, rows: Rows, smoothing: Smoothing, has_folds: bool = False) -> None:
        self._source, self._smoothing = rows, smoothing
        self._fold = (len(rows.variables) - 1,) if has_folds else ()
        sizes = rows.sizes
        self.rows = rows.transformed(lambda chunk: _distinct_labelled(chunk, sizes))

    def factors(self, families: Sequence[Family]) -> tuple[Families, Floats, Floats]:
        """For (class, *parents, child) families: a layout over `rows`, and its (cells, classes)
        log-probabilities under a row's own class and under the others.

        In `rows` a gap is one more state. A gap in the child gives 0, and one in a parent gives
        the child's probability given the class alone.
        """
        sizes = self._source.sizes
        needed = list(dict.fromkeys([*families, *((0, family[-1]) for family in families)]))
        layout = Families.of([(*self._fold, *family) for family in needed], sizes)
        logs = dict(zip(needed, map(self._logs, layout.tables(self._source.count(layout)))))
        padded = Families.of([(*self._fold, *family[1:]) for family in families], sizes + 1)
        entries = np.zeros((2, padded.cells, sizes[0]))
        for number, family in enumerate(families):
            shape = (2, -1, *(sizes[list(family[1:])] + 1), sizes[0])
            table = entries[:, padded.offsets[number] : padded.offsets[number + 1]].reshape(shape)
            table = table[:, :-1] if self._fold else table
            parents = len(family) - 2
            table[..., :-1, :] = np.expand_dims(logs[0, family[-1]], tuple(range(2, 2 + parents)))
            table[..., *[slice(-1)] * (parents + 1), :] = logs[family]
        return padded, entries[0], entries[1]

    def _logs(self, counts: Floats) -> Floats:
        """(own and other, folds, *parents, child, class)"""
        if self._fold:
            rests = np.maximum(counts.sum(axis=0) - counts, 0)
            smoothed = [
                rest + np.maximum(self._smoothing.of(rest).pseudo_counts, 1e-9) for rest in rests
            ]
            tables = np.array([smoothed / np.sum(smoothed, axis=-1, keepdims=True)] * 2)
        else:
            tables = np.array(self._smoothing.of(counts)[1:])[:, None]
        return np.moveaxis(np.log(tables), 2, -1)


def _distinct_labelled(chunk: Chunk, sizes: Ints) -> Chunk:
    """The rows whose class is known, each once with its total weight, and with gaps as a last state."""
    chunk = chunk.where(chunk.codes[0] >= 0)
    keys = np.zeros(chunk.codes.shape[1], np.int64)
    for codes, factor in zip(
        chunk.codes, np.random.default_rng(0).integers(2**63, size=len(sizes))
    ):
        keys += codes * factor
    kinds, distinct = pd.factorize(keys)
    examples = np.empty(len(distinct), np.intp)
    examples[kinds] = np.arange(len(kinds))
    codes = chunk.codes.take(examples, axis=1)
    codes = np.where(codes < 0, sizes[:, None].astype(np.int16), codes)
    return Chunk(codes, np.bincount(kinds, chunk.amounts).astype(float))
