"""A column's numbers, in a summary of bounded size that does not depend on how rows were split."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bnkit.kernels.compiler import Floats

MAX_NUMBERS = 4096  # beyond this many, distinct numbers are merged by dropping their last bits


@dataclass(frozen=True)
class Histogram:
    values: NDArray[Any]  # distinct, finite and rising
    weights: Floats
    is_whole: bool
    dropped_bits: int = 0

    @classmethod
    def of(cls, values: NDArray[Any], weights: Floats | None) -> Self:
        if weights is None:
            values, counts = np.unique(values, return_counts=True)
            weights = counts.astype(float)
        is_finite = not np.isinf(values[weights > 0]).any()  # or else only a bin can hold it
        keep = np.isfinite(values) & (weights > 0)
        values = values[keep]
        is_whole = is_finite and bool((values == np.floor(values)).all())
        return cls(*_merged(values, weights[keep], 0), is_whole)._bounded()

    def __add__(self, other: Self) -> Self:
        bits = max(self.dropped_bits, other.dropped_bits)
        values = np.concatenate([self.values, other.values])
        merged = _merged(values, np.concatenate([self.weights, other.weights]), bits)
        return type(self)(*merged, self.is_whole and other.is_whole, bits)._bounded()

    def _bounded(self) -> Self:
        """Drop the fewest bits that leave at most MAX_NUMBERS values."""
        if len(self.values) <= MAX_NUMBERS:
            return self
        words = (self.values + 0.0).astype(np.float64).view(np.uint64)
        differences = np.partition(words[1:] ^ words[:-1], -MAX_NUMBERS)
        bits = max(1, int(differences[-MAX_NUMBERS]).bit_length())
        return type(self)(*_merged(self.values, self.weights, bits), self.is_whole, bits)


def _merged(values: NDArray[Any], weights: Floats, bits: int) -> tuple[NDArray[Any], Floats]:
    if bits:
        words = values.astype(np.float64).view(np.uint64)
        values = (words >> np.uint64(bits) << np.uint64(bits)).view(np.float64)
    if not (values[1:] >= values[:-1]).all():
        order = np.argsort(values)
        values, weights = values[order], weights[order]
    firsts = np.flatnonzero(np.append(len(values) > 0, values[1:] != values[:-1]))
    return values[firsts], np.add.reduceat(weights, firsts)
