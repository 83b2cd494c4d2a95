"""The one summary of a column. It adds up over batches, and says what the column holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnkit.data.column import Column, Origin, as_list
from bnkit.data.histogram import Histogram
from bnkit.data.partitions import add
from bnkit.data.reading import KINDS, kind_of, type_of
from bnkit.data.spellings import texts_of
from bnkit.data.traits import text_traits, typed_traits
from bnkit.kernels.codes import occurrences
from bnkit.kernels.compiler import Floats
from bnkit.labels import Label, plain

MAX_LISTED = 50_000  # distinct cells of one kind
MAX_WHOLE_STATES = 32  # whole numbers with more distinct values are binned
_PEEK = 2048  # rows that usually show every state


@dataclass(frozen=True)
class Tally:
    """The cells that share a trait."""

    cells: int = 0
    example: str = ""
    counts: Mapping[Label, int] | None = None  # by value, if they are listed
    distinct: int = 0  # at most, if they are not

    def __bool__(self) -> bool:
        return self.cells > 0

    def __add__(self, other: Self) -> "Tally":
        if not (self and other):
            return self or other
        cells, example = self.cells + other.cells, min(self.example, other.example)
        if self.counts is None or other.counts is None:
            return Tally(cells, example, None, self.distinct + other.distinct)
        counts = add(self.counts, other.counts)
        return Tally(cells, example, counts if len(counts) <= MAX_LISTED else None, len(counts))


_NONE = Tally()


@dataclass(frozen=True)
class ColumnSummary:
    """Every cell but a gap is tallied under one of KINDS, and under any further traits.

    Text that reads as another kind is "written". Numbers and dates each have two rival parsers:
    "number 0" is what only the first reads, "number 1" what only the second reads, and "number ?"
    what they read differently. See traits.py for the rest.
    """

    rows: int
    tallies: dict[str, Tally] = field(default_factory=dict)
    numbers: Histogram | None = None  # of those that are typed as numbers, and are not listed
    declared: tuple[Label, ...] = ()  # the states in order, where the table lists them
    origins: frozenset[Origin] = frozenset()
    types: frozenset[str] = frozenset()  # as pandas infers them

    @classmethod
    def of(
        cls,
        column: Column,
        weights: Floats | None = None,
        *,
        parse: bool = False,
        listed: bool = False,
    ) -> Self:
        """With `parse`, text is tried as each kind. With `listed`, any values are labels."""
        kind, listed = kind_of(column.values), listed or column.is_declared
        is_listed = listed or kind in ("text", "truth")
        values, codes = column.coded() if is_listed else (column.values, column.codes)
        counts = np.ones(len(values), int) if codes is None else _counts(column, values, codes)
        if values.hasnans:
            counts = counts * values.notna()
        if parse and not listed and values.inferred_type == "string":
            tallies = _parsed_tallies(values, counts)
        else:
            tallies = {kind: _tally(values, counts, is_listed)}
            tallies |= {t: _tally(values, counts * has) for t, has in typed_traits(values, kind)}
        numbers = None
        if not is_listed and kind == "number":
            amounts = weights if codes is None else _by_value(codes, counts, weights)
            numbers = Histogram.of(
                values.to_numpy(float if values.dtype == object else None), amounts
            )
        tallies = {trait: tally for trait, tally in tallies.items() if tally}
        declared = (
            tuple(_labels(values.dropna() if values.hasnans else values))
            if column.is_declared
            else ()
        )
        origins, types = frozenset([column.origin]), frozenset([type_of(values)])
        return cls(
            len(column), tallies, numbers, declared, origins, types if tallies else frozenset()
        )

    def __getitem__(self, trait: str) -> Tally:
        return self.tallies.get(trait, _NONE)

    def __add__(self, other: Self) -> "ColumnSummary":
        both = self.numbers and other.numbers and self.numbers + other.numbers
        return ColumnSummary(
            self.rows + other.rows,
            add(self.tallies, other.tallies),
            both or self.numbers or other.numbers,
            tuple(dict.fromkeys(self.declared + other.declared)),
            self.origins | other.origins,
            self.types | other.types,
        )

    @cached_property
    def kinds(self) -> list[str]:
        return [kind for kind in KINDS if kind in self.tallies]

    @cached_property
    def filled(self) -> Tally:
        """All the cells that are no gaps."""
        return sum((self.tallies[kind] for kind in self.kinds), _NONE)

    @property
    def has_gaps(self) -> bool:
        return self.filled.cells < self.rows

    @property
    def labels(self) -> Mapping[Label, int] | None:
        """The rows that have each value, unless there are too many values to list."""
        if self.numbers is not None and self.kinds == ["number"] and not self["written"]:
            counts = zip(map(plain, self.numbers.values.tolist()), self.numbers.weights.tolist())
            return None if self.numbers.dropped_bits else dict(counts)
        return self.filled.counts if self.filled else {}

    @property
    def is_measured(self) -> bool:
        """Whether it holds numbers of which a model takes ranges, and not each as a state."""
        numbers = self.numbers
        if numbers is None or len(numbers.values) <= self.has_gaps:  # one value may be a tick
            return False
        return not numbers.is_whole or len(numbers.values) > MAX_WHOLE_STATES

    def named(self, prefix: str) -> list[str]:
        """The endings of the traits that start so: for "unit", the units."""
        start = f"{prefix} "
        return [trait.removeprefix(start) for trait in self.tallies if trait.startswith(start)]


def _counts(column: Column, values: pd.Index, codes: NDArray[Any]) -> NDArray[Any]:
    """The rows with each value. Of declared states it matters only which occur, so if the first
    rows show them all and there is no gap, the other rows are credited to the first state."""
    if column.is_declared and len(codes) > _PEEK and values.inferred_type == "string":
        counts = occurrences(codes[:_PEEK], len(values))
        if counts.all() and not values.hasnans and codes.min() >= 0:
            return np.append(counts[0] + len(codes) - _PEEK, counts[1:])
    return occurrences(codes, len(values))


def _by_value(codes: NDArray[Any], counts: NDArray[Any], weights: Floats | None) -> Floats:
    if weights is not None:
        counts = np.bincount(np.add(codes, 1, dtype=np.intp), weights, len(counts) + 1)[1:]
    return counts.astype(float)


def _labels(values: pd.Index) -> list[Label]:
    labels = as_list(values)
    return labels if values.inferred_type == "string" else list(map(plain, labels))


def _tally(
    values: pd.Index, counts: NDArray[Any], is_listed: bool = False, example: str = ""
) -> Tally:
    used = np.flatnonzero(counts)
    if not is_listed or len(used) > MAX_LISTED:
        return Tally(int(counts.sum()), example, None, len(used))
    if len(used) < len(counts):
        values, counts = values[used], counts[used]
    listed: dict[Label, int] = {}
    for label, count in zip(_labels(values), counts.tolist()):
        listed[label] = listed.get(label, 0) + count
    return Tally(sum(listed.values()), example, listed, len(listed))


def _parsed_tallies(values: pd.Index, counts: NDArray[Any]) -> dict[str, Tally]:
    if not counts.all():
        values, counts = values[counts > 0], counts[counts > 0]
    return {
        trait: _tally(values, counts * has, trait in KINDS, example)
        for trait, has, example in text_traits(texts_of(values))
    }
