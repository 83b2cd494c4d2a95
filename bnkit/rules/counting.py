"""Counting itemsets: in a table's rows, and in sparse baskets."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bnkit.data.dataset import Chunk
from bnkit.kernels import baskets, itemsets
from bnkit.kernels.baskets import Ragged
from bnkit.kernels.compiler import Floats, Indices, Ints
from bnkit.kernels.counting import empty_bitsets
from bnkit.rules.baskets import renumbered, starts_of
from bnkit.rules.items import BasketItems

_PAIRS_AT_ONCE = 2**20
_COMMON_ROWS = 24  # of one weight for each class, which are worth words of their own


class BasketIndex:
    """The baskets cut down to some items, and the baskets that hold each of those.

    Inside, items are numbered from the rarest. A set is counted among the baskets of its rarest
    item, so the bitsets in use never have more bits than the baskets have items.
    """

    def __init__(self, data: BasketItems, items: Ints | Indices) -> None:
        self._weights = np.empty(0) if data.weights is None else data.weights
        self._items = items[np.argsort(data.holders[items], kind="stable")].astype(np.int32)
        self._rank = np.full(len(data.holders), -1, np.int32)
        self._rank[self._items] = np.arange(len(items))
        rank_by_name = np.full(len(data.baskets.names), -1)
        rank_by_name[data.positions] = self._rank
        self._baskets = renumbered(data.baskets.contents, rank_by_name)
        starts, entries = self._baskets
        self._holders = Ragged(starts_of(data.holders[self._items]), np.empty_like(entries))
        baskets.transpose(self._baskets, self._holders.starts.copy(), self._holders.entries)
        baskets.transpose(self._holders, starts.copy(), entries)  # which sorts each basket

    def pairs(self, least: float) -> Iterator[tuple[Indices, Floats]]:
        """In batches, the pairs of items that weigh at least so much, and their counts."""
        size, start = len(self._items), 0
        room = min(size**2, _PAIRS_AT_ONCE) + size
        sums, met = np.zeros(size), np.empty(size, np.int32)
        while start < size:
            pairs, counts = np.empty((room, 2), np.int32), np.empty(room)
            written, start = baskets.frequent_pairs(
                self._baskets, self._holders, self._weights, least, start, sums, met, pairs, counts
            )
            ends = self._items.take(pairs[:written].T)
            yield np.column_stack([ends.min(axis=0), ends.max(axis=0)]), counts[:written]

    def count(self, sets: Indices) -> Floats:
        """(sets, 1), for sets of two items or more. An item may be repeated."""
        ranks = self._rank.take(sets)
        rarest = np.minimum.reduce(list(ranks.T))
        order = np.argsort(rarest.astype(np.min_scalar_type(len(self._items))), kind="stable")
        widths = -(-np.diff(self._holders.starts) // 64)
        words = np.empty(widths.sum() + (sets.shape[1] + 1) * widths[-1], np.uint64)
        own_weights = np.empty(64 * widths[-1] if len(self._weights) else 0)
        ordered, counts = np.empty((2, len(sets), 1))
        baskets.count_projected(
            self._baskets, self._holders, self._weights, ranks.take(order, axis=0), rarest[order],
            np.zeros(len(widths), np.int64), words, own_weights, np.zeros(3, np.int64), ordered,
        )  # fmt: skip
        counts[order] = ordered
        return np.asarray(counts)


def count_by_class(
    first_item: Ints,
    bitset_of: Ints,
    bitsets: Indices,
    classes: int,
    column: int | None,
    chunk: Chunk,
) -> Floats:
    """(itemsets, classes), where the classes are the states of a column.

    Rows are sorted by class, so that one pass counts every class, and then by weight, so that rows
    of one weight are counted a word at a time.
    """
    labels = np.zeros(chunk.length, np.int16) if column is None else chunk.codes[column]
    runs, each = np.where(labels < 0, classes, labels), 1  # unknown classes go last
    if chunk.weights is not None:
        kinds, _ = pd.factorize(chunk.weights)
        is_common = np.bincount(kinds) >= _COMMON_ROWS * classes
        each += int(is_common.sum())
        runs = runs * each + np.where(is_common, is_common.cumsum() - 1, each - 1)[kinds]
    sizes = np.bincount(runs, minlength=(classes + 1) * each)
    step = 8 if chunk.weights is None else 1  # words; a whole cache line is quickest
    starts = np.append(0, np.cumsum(-(-sizes // (64 * step)) * step))
    places = np.empty(len(labels), np.int64)
    padding = np.repeat(64 * starts[:-1] - (sizes.cumsum() - sizes), sizes)
    places[np.argsort(runs.astype(np.uint16), kind="stable")] = np.arange(len(labels)) + padding
    bits = empty_bitsets(bitset_of.max() + 2, starts[-1])
    bits[:] = 0
    itemsets.pack_items(chunk.codes, first_item, bitset_of, places, bits)
    weights = empty_bitsets(0 if chunk.weights is None else starts[-1], 64).view(float).ravel()
    if chunk.weights is not None:
        weights[:], weights[places] = 0, chunk.weights
    bounds = starts[:-1].reshape(-1, each)[:, [0, -1]].flatten()
    counts = np.empty((len(bitsets), classes))
    prefixes = empty_bitsets(bitsets.shape[1], starts[-1])
    itemsets.count_itemsets(bits, bounds, weights[::64].copy(), weights, bitsets, prefixes, counts)
    return counts
