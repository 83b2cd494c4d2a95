"""What a column holds, in summaries that add up the same however its rows were split."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnkit.data.column import Column
from bnkit.data.variable import check_state_count
from bnkit.errors import BnkitError
from bnkit.kernels.codes import occurrences
from bnkit.kernels.compiler import Floats
from bnkit.labels import Label, as_number, plain

MAX_NUMBERS = 4096  # beyond this many, distinct numbers are merged by dropping their last bits
_PEEK = 2048  # rows that usually show every state


@dataclass(frozen=True)
class LabelTally:
    name: str
    seen: dict[Label, bool]  # a Categorical also declares labels that no row has
    has_gaps: bool
    declared: bool

    @classmethod
    def of(cls, name: str, column: Column) -> "LabelTally":
        values, codes = column.coded()
        seen = occurrences(codes[:_PEEK], len(values))
        if not seen.all() and len(codes) > _PEEK:
            seen = occurrences(codes, len(values))
        check_state_count(name, int(np.count_nonzero(seen)))
        labels = values if isinstance(values, list) else map(plain, values.tolist())
        has_gaps = bool(codes.min(initial=0) < 0)
        return cls(name, dict(zip(labels, (seen > 0).tolist())), has_gaps, column.declared)

    def as_labels(self) -> "LabelTally":
        return self

    def __add__(self, tally: "Tally") -> "LabelTally":
        other = tally.as_labels()
        seen = {
            label: self.seen.get(label, False) or other.seen.get(label, False)
            for label in self.seen | other.seen
        }
        check_state_count(self.name, sum(seen.values()))
        same_order = list(self.seen) == list(other.seen) or not self.seen or not other.seen
        declared = (self.declared or other.declared) and same_order
        return LabelTally(self.name, seen, self.has_gaps or other.has_gaps, declared)


@dataclass(frozen=True)
class NumberTally:
    name: str
    values: NDArray[Any]  # distinct and rising
    weights: Floats
    has_gaps: bool
    is_whole: bool
    dropped_bits: int = 0

    @classmethod
    def of(cls, name: str, column: Column, weights: Floats | None) -> "NumberTally":
        values = _numbers(name, column.values)
        if column.codes is not None:
            has_gaps = bool(column.codes.min(initial=0) < 0)
            weights = _weigh(column.codes, len(values), weights)
        else:
            has_gaps = bool(np.isnan(values).any())
            if weights is None:
                values, counts = np.unique(values, return_counts=True)
                weights = counts.astype(float)
        keep = np.isfinite(values) & (weights > 0)
        is_whole = bool((values[keep] == np.floor(values[keep])).all())
        return cls(name, *_merged(values[keep], weights[keep], 0), has_gaps, is_whole)._bounded()

    def as_labels(self) -> LabelTally:
        if self.dropped_bits:
            raise BnkitError(f"The column {self.name!r} mixes text with thousands of numbers.")
        labels = dict.fromkeys(map(plain, self.values.tolist()), True)
        return LabelTally(self.name, labels, self.has_gaps, declared=False)

    def __add__(self, other: "Tally") -> "Tally":
        if isinstance(other, LabelTally):
            return self.as_labels() + other
        bits = max(self.dropped_bits, other.dropped_bits)
        values = np.concatenate([self.values, other.values])
        merged = _merged(values, np.concatenate([self.weights, other.weights]), bits)
        flags = self.has_gaps or other.has_gaps, self.is_whole and other.is_whole
        return NumberTally(self.name, *merged, *flags, bits)._bounded()

    def _bounded(self) -> "NumberTally":
        """Drop the fewest bits that leave at most MAX_NUMBERS values."""
        if len(self.values) <= MAX_NUMBERS:
            return self
        words = (self.values + 0.0).astype(np.float64).view(np.uint64)
        differences = np.partition(words[1:] ^ words[:-1], -MAX_NUMBERS)
        bits = max(1, int(differences[-MAX_NUMBERS]).bit_length())
        merged = _merged(self.values, self.weights, bits)
        return NumberTally(self.name, *merged, self.has_gaps, self.is_whole, bits)


Tally = LabelTally | NumberTally


def _weigh(codes: NDArray[Any], states: int, weights: Floats | None) -> Floats:
    if weights is None:
        return occurrences(codes, states).astype(float)
    return np.bincount(np.add(codes, 1, dtype=np.intp), weights, states + 1)[1:].astype(float)


def _numbers(name: str, values: list[Label] | NDArray[Any]) -> NDArray[Any]:
    if isinstance(values, np.ndarray):
        return values
    numbers = [as_number(value) for value in values]
    if None in numbers:
        raise BnkitError(f"Cannot bin {name!r}: {values[numbers.index(None)]!r} is not a number.")
    return np.array(numbers, float)


def _merged(values: NDArray[Any], weights: Floats, bits: int) -> tuple[NDArray[Any], Floats]:
    if bits:
        words = values.astype(np.float64).view(np.uint64)
        values = (words >> np.uint64(bits) << np.uint64(bits)).view(np.float64)
    if not (values[1:] >= values[:-1]).all():
        order = np.argsort(values)
        values, weights = values[order], weights[order]
    firsts = np.flatnonzero(np.append(len(values) > 0, values[1:] != values[:-1]))
    return values[firsts], np.add.reduceat(weights, firsts)
