"""Apriori, level by level. With a target, an itemset grows only if frequent with a class."""

import logging
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bnkit.data.dataset import Chunk
from bnkit.errors import LimitError
from bnkit.kernels import itemsets
from bnkit.kernels.compiler import Floats, Indices, Ints
from bnkit.kernels.counting import empty_bitsets
from bnkit.kernels.itemsets import Found, Level
from bnkit.rules.items import Transactions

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


class Apriori:
    def __init__(self, data: Transactions, search: Search) -> None:
        self._data, self._search = data, search
        self._has_target, self._totals = data.catalogue.has_target, data.class_totals
        self._limits = np.array([search.support, search.confidence]) * (1 - _ROUNDING)
        self._min_lift = -1.0 if search.min_lift is None else search.min_lift * (1 + _ROUNDING)
        self._spent = {"rules": 0, "frequent itemsets": 0, "candidates": 0}
        self._found: list[Found] = []
        self.stopped_at: int | None = None  # the last length, if `max_level` cut the search short

    def run(self) -> Found:
        """Every rule that meets the thresholds, with antecedents padded by -1."""
        causes = np.arange(len(self._totals) * self._has_target, len(self._data.by_class))
        candidates = _empty_level(len(causes), 1, len(self._totals))
        candidates.items[:, 0], candidates.subsets[:] = causes, 0
        nothing = _empty_level(1, 0, len(self._totals))
        nothing.best[:] = 0
        level = self._judged(candidates._replace(counts=self._data.by_class[causes]), nothing)
        longest = (self._search.max_length or len(causes)) + (not self._has_target)
        below = 1
        while len(level.items) > 1 and level.items.shape[1] < longest:
            logging.getLogger("bnkit").debug("Counting sets of %d items", level.items.shape[1] + 1)
            level, below = (
                self._next(level, below, level.items.shape[1] + 1 == longest),
                len(level.items),
            )
        return joined(self._found)

    def _next(self, level: Level, below: int, is_last: bool) -> Level:
        length, classes, most = level.items.shape[1], len(self._totals), self._search.max_level
        first_child = np.searchsorted(level.subsets[:, -1], np.arange(below + 1))
        frequent = np.flatnonzero(np.bincount(level.items.ravel()))
        bitset_of = np.full(len(self._data.by_class), -1)
        bitset_of[frequent] = np.arange(len(frequent))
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
            count = partial(
                count_by_class,
                self._data.first_item,
                bitset_of,
                bitset_of[candidates.items].astype(np.int32),
                classes,
                self._has_target,
            )
            counts = self._data.rows.sum(count) if written else candidates.counts
            parts.append(self._judged(candidates._replace(counts=counts), level, is_last))
        return parts[0] if len(parts) == 1 else Level(*map(np.concatenate, zip(*parts)))

    def _judged(self, candidates: Level, below: Level, is_last: bool = False) -> Level:
        """Note the candidates' rules, and return those that may grow."""
        count, length = candidates.items.shape
        if self._has_target:
            room = count * len(self._totals) + 1
            found = Found(
                np.empty((room, length), np.int32), np.empty(room, np.int32), *np.empty((3, room))
            )
            written = itemsets.judge(
                candidates, below.best, self._totals, self._limits, self._min_lift, found
            )
            found = Found._make(column[:written].copy() for column in found)
            level = _take(candidates, slice(0) if is_last else np.flatnonzero(candidates.classes))
        else:
            counts = candidates.counts[:, 0]
            is_frequent = (counts > 0) & (counts / self._totals[0] >= self._limits[0, 0])
            level, found = self._any_consequent(
                _take(candidates, np.flatnonzero(is_frequent)), below
            )
        self._spend("rules", len(found.counts), length)
        self._spend("frequent itemsets", len(level.items), length)
        self._found.append(found)
        return level

    def _any_consequent(self, level: Level, below: Level) -> tuple[Level, Found]:
        """Ordinary rules. Here `best` has a column for each item of the set as the consequent."""
        length, catalogue = level.items.shape[1], self._data.catalogue
        covers = (
            below.counts[level.subsets, 0] if length > 1 else np.full(level.items.shape, np.inf)
        )
        confidence, simpler = level.counts / covers, np.zeros(covers.shape)
        others = np.array([np.delete(np.arange(length), slot) for slot in range(length)])
        for slot in range(length):
            simpler[:, others[slot]] = np.maximum(
                simpler[:, others[slot]], below.best[level.subsets[:, slot], : length - 1]
            )
        lift = level.counts * catalogue.total / (covers * catalogue.counts[level.items])
        rule = np.nonzero(
            (confidence >= self._limits[1, 0]) & (lift > self._min_lift) & (length > 1)
        )
        antecedents = level.items[rule[0][:, None], others[rule[1]]]
        found = Found(
            antecedents, level.items[rule], level.counts[rule[0], 0], covers[rule], simpler[rule]
        )
        return level._replace(best=np.maximum(confidence, simpler)), found

    def _spend(self, what: str, amount: int, length: int) -> None:
        self._spent[what] += amount
        budget = self._search.max_rules * (_CANDIDATES_PER_RULE if what == "candidates" else 1)
        if self._spent[what] > budget:
            raise LimitError(
                f"The search passed its budget of {budget:,} {what} at sets of {length} items; "
                "raise min_support, set a lower max_length, use fewer columns, or raise max_rules."
            )


def count_by_class(
    first_item: Ints,
    bitset_of: Ints,
    bitsets: Indices,
    classes: int,
    has_target: bool,
    chunk: Chunk,
) -> Floats:
    """(itemsets, classes). Rows are sorted by class, so that one pass counts every class."""
    labels = chunk.codes[0] if has_target else np.zeros(chunk.codes.shape[1], np.int16)
    sizes = np.roll(np.bincount(labels + 1, minlength=classes + 1), -1)  # unknown classes go last
    bounds = np.append(0, np.cumsum(-(-sizes // 512) * 8))
    places = np.empty(len(labels), np.int64)
    padding = np.repeat(64 * bounds[:-1] - (sizes.cumsum() - sizes), sizes)
    places[np.argsort(labels.view(np.uint16), kind="stable")] = np.arange(len(labels)) + padding
    bits = empty_bitsets(bitset_of.max() + 2, bounds[-1])
    bits[:] = 0
    itemsets.pack_items(chunk.codes, first_item, bitset_of, places, bits)
    weights = np.zeros(0 if chunk.weights is None else 64 * bounds[-1])
    if chunk.weights is not None:
        weights[places] = chunk.weights
    counts = np.empty((len(bitsets), classes))
    itemsets.count_itemsets(
        bits, bounds, weights, bitsets, empty_bitsets(bitsets.shape[1], bounds[-1]), counts
    )
    return counts


def _empty_level(count: int, length: int, classes: int) -> Level:
    items, subsets = np.empty((2, count, length), np.int32)
    return Level(items, subsets, np.ones(count, np.uint64), *np.empty((2, count, classes)))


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
