"""Counting in sparse baskets. Row r of a ragged array is entries[starts[r] : starts[r + 1]]."""

from typing import NamedTuple

import numpy as np

from bnkit.kernels.compiler import Bits, Floats, Indices, Ints, inlined, kernel
from bnkit.kernels.itemsets import count_itemsets


class Ragged(NamedTuple):
    starts: Ints
    entries: Indices


@inlined
def _at(index: int) -> int:
    """An index that numba need not test for counting from the end."""
    return np.uint64(index)  # type: ignore[return-value]


@kernel
def renumber(rows: Ragged, number_of: Indices, last_row: Ints, out: Ragged) -> None:
    """Write each row's new numbers once, leaving out -1. `last_row` starts as -1 for each."""
    written = out.starts[0] = 0
    for row in range(rows.starts.size - 1):
        for at in range(_at(rows.starts[row]), _at(rows.starts[row + 1])):
            number = number_of[rows.entries[at]]
            if number >= 0 and last_row[_at(number)] != row:
                last_row[_at(number)], out.entries[_at(written)] = row, number
                written += 1
        out.starts[row + 1] = written


@kernel
def transpose(rows: Ragged, cursors: Ints, out: Indices) -> None:
    """List the rows that hold each entry, in order. `cursors` says where each list starts."""
    for row in range(rows.starts.size - 1):
        for at in range(_at(rows.starts[row]), _at(rows.starts[row + 1])):
            entry = _at(rows.entries[at])
            out[_at(cursors[entry])] = row
            cursors[entry] += 1


@kernel
def frequent_pairs(
    baskets: Ragged, holders: Ragged, weights: Floats, least: float, start: int,
    sums: Floats, met: Indices, pairs: Indices, counts: Floats,
) -> tuple[int, int]:  # fmt: skip
    """Write the pairs that weigh `least` or more, meeting only those that some basket has.

    This is the occurrence deliver of Uno, Kiyomi and Arimura's LCM. Each basket's items rise.
    Begins at item `start`, and returns how many pairs were written, and where to go on once there
    is room again. `weights` may be empty, and `sums` is all zeros.
    """
    written = 0
    for item in range(start, sums.size):
        if written + sums.size - item > counts.size:
            return written, item
        partners = 0
        for basket in holders.entries[holders.starts[item] : holders.starts[item + 1]]:
            weight = weights[_at(basket)] if weights.size else 1.0
            at = baskets.starts[_at(basket + 1)] - 1
            while weight > 0 and baskets.entries[_at(at)] > item:
                other = met[_at(partners)] = baskets.entries[_at(at)]
                partners += sums[_at(other)] == 0
                sums[_at(other)] += weight
                at -= 1
        for other in met[:partners]:
            pairs[written, 0], pairs[written, 1], counts[written] = item, other, sums[other]
            written += sums[other] >= least
            sums[other] = 0
    return written, sums.size


@kernel
def count_projected(
    baskets: Ragged, holders: Ragged, weights: Floats, sets: Indices, rarest: Indices,
    stamps: Ints, words: Bits, own_weights: Floats, bounds: Ints, counts: Floats,
) -> None:  # fmt: skip
    """Count each itemset on bitsets of just the baskets that hold its rarest item.

    Items are numbered from the rarest, and `sets`, which is overwritten, is sorted by `rarest`.
    `weights` and `own_weights` may be empty. An item's bitset is how far its entry in `stamps`,
    which starts as zeros, is above `base`. Bitset 0 is a sink.
    """
    low, base, length = 0, 0, sets.shape[1]
    while low < rarest.size:
        item, high, used = rarest[low], low, 1
        while high < rarest.size and rarest[high] == item:
            for slot in range(length):
                member = _at(sets[high, slot])
                if stamps[member] <= base:
                    stamps[member] = base + used
                    used += 1
                sets[high, slot] = stamps[member] - base
            high += 1
        own = holders.entries[holders.starts[item] : holders.starts[item + 1]]
        width = bounds[2] = (own.size + 63) // 64
        words[: used * width] = 0
        bits = words[: (used + length) * width].reshape((used + length, width))
        for place in range(own.size):
            at, bit = baskets.starts[_at(own[place] + 1)], np.uint64(1) << np.uint64(place & 63)
            other = -1
            while other != item:
                at -= 1
                other = baskets.entries[_at(at)]
                bits[_at(max(stamps[_at(other)] - base, 0)), _at(place >> 6)] |= bit
            if weights.size:
                own_weights[place] = weights[own[place]]
        own_sets, own_counts = sets[low:high], counts[low:high]
        count_itemsets(bits, bounds, weights, own_weights, own_sets, bits[used:], own_counts)
        low, base = high, base + used
