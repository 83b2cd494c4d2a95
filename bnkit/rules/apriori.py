"""Apriori, level by level. With a target, an itemset grows only if frequent with a class."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import numpy as np

from bnkit.errors import BnkitError, LimitError
from bnkit.kernels import itemsets
from bnkit.kernels.compiler import Flags, Floats, Indices, Ints
from bnkit.kernels.itemsets import Found, Level
from bnkit.rules.available import known_covers
from bnkit.rules.counting import BasketIndex, count_by_class
from bnkit.rules.items import BasketItems, Itemized, Transactions

MAX_RULES = 5_000_000  # and as many frequent itemsets
_CANDIDATES_PER_RULE = 10
_BATCH_COUNTS = 2**20  # candidates times classes, counted in one pass over the rows
_ROUNDING = 1e-13  # so that a sum of fractional weights that is on a threshold counts as on it


@dataclass(frozen=True)
class Search:
    """What to look for. `support` and `confidence` have an entry for each class."""

    support: Floats
    confidence: Floats
    min_lift: float | None
    max_length: int | None
    max_rules: int = MAX_RULES
    max_level: int | None = None  # stop, without an error, before a level of more candidates

    def __post_init__(self) -> None:
        longest = self.max_length
        if longest is not None and (not isinstance(longest, Integral) or longest < 1):
            raise BnkitError(f"max_length must be a whole number above 0, not {longest!r}.")


class Apriori:
    def __init__(self, data: Itemized, search: Search) -> None:
        self._data, self._search = data, search
        self._has_target, self._totals = data.catalogue.has_target, data.class_totals
        self._limits = np.array([search.support, search.confidence]) * (1 - _ROUNDING)
        if self._has_target:
            self._limits[0, ~data.sides.right[: len(self._totals)]] = np.inf
        self._min_lift = -1.0 if search.min_lift is None else search.min_lift * (1 + _ROUNDING)
        self._spent = {"rules": 0, "frequent itemsets": 0, "candidates": 0}
        self._found: list[Found] = []
        self._wants_rules = True
        self.stopped_at: int | None = None  # the last length, if `max_level` cut the search short

    def run(self) -> Found:
        """Every rule that meets the thresholds, with antecedents padded by -1."""
        longest = self._search.max_length
        for _ in self._levels(longest and longest + (not self._has_target)):
            pass
        return joined(self._found)

    def itemsets(self, longest: int | None) -> list[Level]:
        """The frequent sets of 1, 2, ... items, in data with no target."""
        self._wants_rules = False
        return list(self._levels(longest))

    def _levels(self, longest: int | None) -> Iterator[Level]:
        left, right = self._data.sides
        causes = np.flatnonzero(left if self._has_target else left | right)
        candidates = _empty_level(len(causes), 1, len(self._totals))
        candidates.items[:, 0], candidates.subsets[:] = causes, 0
        nothing = _empty_level(1, 0, len(self._totals))
        nothing.best[:] = 0
        level = self._judged(candidates._replace(counts=self._data.by_class[causes]), nothing)
        yield level
        self._singles, below = level.items[:, 0], 1
        while len(level.items) > 1 and (length := level.items.shape[1]) != longest:
            logging.getLogger("bnkit").debug("Counting sets of %d items", length + 1)
            if length == 1 and isinstance(self._data, BasketItems):
                longer = self._pairs(level)
            else:
                longer = self._next(level, below, length + 1 == longest)
            if not self._has_target and (left & ~right).any():
                longer = _leading_to(right, longer, len(level.items))
            level, below = longer, len(level.items)
            yield level

    @cached_property
    def _index(self) -> BasketIndex:
        assert isinstance(self._data, BasketItems)
        return BasketIndex(self._data, self._singles)

    def _pairs(self, singles: Level) -> Level:
        """Of many products most pairs are in no basket, so these are found without candidates."""
        parts, place_of = [], np.empty(len(self._data.by_class), np.int32)
        place_of[self._singles] = np.arange(len(self._singles))
        for items, counts in self._index.pairs(self._limits[0, 0] * self._totals[0]):
            subsets = place_of.take(items[:, ::-1])
            batch = _empty_level(len(items), 2, 1)
            batch = batch._replace(items=items, subsets=subsets, counts=counts[:, None])
            parts.append(self._judged(batch, singles))
        level = _stacked(parts)
        return _take(level, np.argsort(level.items @ np.array([len(place_of), 1])))

    def _next(self, level: Level, below: int, is_last: bool) -> Level:
        length, classes, most = level.items.shape[1], len(self._totals), self._search.max_level
        first_child = np.searchsorted(level.subsets[:, -1], np.arange(below + 1))
        frequent = np.flatnonzero(np.bincount(level.items.ravel()))
        pairs = int((np.diff(first_child) ** 2).sum())
        room = min(pairs, most or _BATCH_COUNTS // classes) + len(frequent)
        batch, start, parts = _empty_level(room, length + 1, classes), 0, []
        join = partial(itemsets.join, level, first_child, self._data.catalogue.column_of)
        while start < len(level.items):
            written, start = join(start, np.empty(length, np.int64), batch)
            if most and start < len(level.items):
                self.stopped_at = length
                return _take(batch, slice(0))
            self._spend("candidates", written, length + 1)
            candidates = _take(batch, slice(written))
            counts = self._count(candidates.items, frequent) if written else candidates.counts
            parts.append(self._judged(candidates._replace(counts=counts), level, is_last))
        return _stacked(parts)

    def _count(self, sets: Indices, frequent: Ints) -> Floats:
        data = self._data
        if not isinstance(data, Transactions):
            return self._index.count(sets)
        bitset_of = np.full(len(data.by_class), -1)
        bitset_of[frequent] = np.arange(len(frequent))
        bitsets, classes = bitset_of[sets].astype(np.int32), len(self._totals)
        column = 0 if self._has_target else None
        return data.rows.sum(
            partial(count_by_class, data.first_item, bitset_of, bitsets, classes, column)
        )

    def _judged(self, candidates: Level, below: Level, is_last: bool = False) -> Level:
        """Note the candidates' rules, and return those that may grow."""
        count, length = candidates.items.shape
        found: Found | None
        if self._has_target:
            found = _empty_found(count * len(self._totals) + 1, length)
            written = itemsets.judge(
                candidates, below.best, self._totals, self._limits, self._min_lift, found
            )
            found = Found._make(column[:written].copy() for column in found)
            level = _take(candidates, slice(0) if is_last else np.flatnonzero(candidates.classes))
        else:
            counts = candidates.counts[:, 0]
            is_frequent = (counts > 0) & (counts / self._totals[0] >= self._limits[0, 0])
            if not (left := self._data.sides.left).all():  # a rule has one consequent
                is_frequent &= np.count_nonzero(~left[candidates.items], axis=1) <= 1
            level, found = _take(candidates, np.flatnonzero(is_frequent)), None
            if self._wants_rules:
                level, found = self._any_consequent(level, below)
        self._spend("frequent itemsets", len(level.items), length)
        if found is not None:
            self._spend("rules", len(found.counts), length)
            self._found.append(found)
        return level

    def _any_consequent(self, level: Level, below: Level) -> tuple[Level, Found]:
        """Ordinary rules. Here `best` has a column for each item of the set as the consequent."""
        data, level = self._data, level._replace(best=np.zeros(level.items.shape))
        if level.items.shape[1] == 1:
            return level, _empty_found(0, 1)
        covers = below.counts.ravel().take(level.subsets)
        if isinstance(data, Transactions):
            covers = known_covers(data, level.items, covers)
        shares, limits = data.catalogue.counts / data.catalogue.total, self._limits
        found = _empty_found(level.items.size, level.items.shape[1] - 1)
        written = itemsets.judge_any(
            level, below.best, covers, shares, *data.sides, limits[1, 0], self._min_lift, found
        )
        return level, Found._make(column[:written].copy() for column in found)

    def _spend(self, what: str, amount: int, length: int) -> None:
        self._spent[what] += amount
        budget = self._search.max_rules * (_CANDIDATES_PER_RULE if what == "candidates" else 1)
        if self._spent[what] > budget:
            limit = "max_rules" if self._wants_rules else "max_itemsets"
            raise LimitError(
                f"The search passed its budget of {budget:,} {what} at sets of {length} items; "
                f"raise min_support, set a lower max_length, use fewer items, or raise {limit}."
            )


def _leading_to(is_consequent: Flags, level: Level, below: int) -> Level:
    """The sets that hold a consequent, or may be frequent with one since all their subsets are."""
    is_inside, is_cause = is_consequent[level.items], np.zeros(below, bool)
    is_cause[level.subsets[is_inside]] = True
    return _take(level, np.flatnonzero(is_inside.any(axis=1) | is_cause[level.subsets].all(axis=1)))


def _stacked(parts: list[Level]) -> Level:
    return parts[0] if len(parts) == 1 else Level(*map(np.concatenate, zip(*parts)))


def _empty_level(count: int, length: int, classes: int) -> Level:
    items, subsets = np.empty((2, count, length), np.int32)
    return Level(items, subsets, np.ones(count, np.uint64), *np.empty((2, count, classes)))


def _empty_found(count: int, length: int) -> Found:
    antecedents, consequents = np.empty((count, length), np.int32), np.empty(count, np.int32)
    return Found(antecedents, consequents, *np.empty((3, count)))


def _take(level: Level, rows: Any) -> Level:
    return Level._make(c[rows] if isinstance(rows, slice) else c.take(rows, axis=0) for c in level)


def joined(parts: list[Found]) -> Found:
    width = max((part.antecedents.shape[1] for part in parts if len(part.counts)), default=1)
    antecedents, start = np.full((sum(len(part.counts) for part in parts), width), -1, np.int32), 0
    for part in parts:
        antecedents[start : start + len(part.counts), : part.antecedents.shape[1]] = (
            part.antecedents[:, :width]
        )
        start += len(part.counts)
    return Found(antecedents, *map(np.concatenate, list(zip(*parts))[1:]))
