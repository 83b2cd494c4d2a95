"""Apriori's steps, on a bitset of rows for each item."""

from typing import NamedTuple

import numpy as np

from bnkit.kernels.compiler import Bits, Codes, Flags, Floats, Indices, Ints, kernel
from bnkit.kernels.vectors import count_common, intersect, lowest_bit, weigh_common, weigh_words


class Level(NamedTuple):
    """Itemsets of one length, in lexicographic order."""

    items: Indices  # (itemsets, length)
    subsets: Indices  # the same shape: where the set without that item is, one level down
    classes: Bits  # bit c % 64 is set if it may be frequent with class c
    counts: Floats  # (itemsets, classes)
    best: Floats  # the same shape: the highest confidence of the set or any of its subsets


class Found(NamedTuple):
    """Rules, column by column."""

    antecedents: Indices  # (rules, length)
    consequents: Indices
    counts: Floats
    covers: Floats  # the count of the antecedent
    simpler: Floats  # the highest confidence of a rule with only some of these items


@kernel
def pack_items(codes: Codes, first_item: Ints, bitset_of: Ints, places: Ints, bits: Bits) -> None:
    """Set bit places[row] in the bitset of each item that the row has. Bitset -1 is a sink."""
    for column in range(first_item.size):
        states, bitsets = codes[column], bitset_of[first_item[column] :]
        for row in range(places.size):
            if states[row] >= 0:
                place = np.uint64(places[row])
                bit = np.uint64(1) << (place & np.uint64(63))
                bits[bitsets[states[row]], place >> np.uint64(6)] |= bit


@kernel
def join(
    level: Level, first_child: Ints, column_of: Ints, start: int, cursors: Ints, out: Level
) -> tuple[int, int]:
    """Write the candidates one item longer: those whose every subset is frequent with some class.

    Begins at itemset `start`. Returns how many were written, and where to go on once `out` has
    room again. The extensions of itemset i one level down are first_child[i]:first_child[i + 1].
    """
    last, written = level.items.shape[1] - 1, 0
    for parent in range(start, level.classes.size):
        stop = first_child[level.subsets[parent, last] + 1]
        if written + stop - parent > out.classes.size:
            return written, parent
        for slot in range(last):
            cursors[slot] = first_child[level.subsets[parent, slot]]
        for sibling in range(parent + 1, stop):
            item, classes = (
                level.items[sibling, last],
                level.classes[parent] & level.classes[sibling],
            )
            if column_of[item] == column_of[level.items[parent, last]]:
                continue
            for slot in range(last):
                at, end = cursors[slot], first_child[level.subsets[parent, slot] + 1]
                while at < end and level.items[at, last] < item:
                    at += 1
                cursors[slot] = out.subsets[written, slot] = at
                is_frequent = at < end and level.items[at, last] == item
                classes &= level.classes[at] if is_frequent else np.uint64(0)
            if classes:
                for slot in range(last + 1):
                    out.items[written, slot] = level.items[parent, slot]
                out.items[written, last + 1], out.classes[written] = item, classes
                out.subsets[written, last], out.subsets[written, last + 1] = sibling, parent
                written += 1
    return written, level.classes.size


@kernel
def count_itemsets(
    bits: Bits, bounds: Ints, by_word: Floats, weights: Floats, items: Indices, prefixes: Bits,
    counts: Floats,
) -> None:  # fmt: skip
    """Count itemsets of two or more by class. Class c has the words from bounds[2c], whose rows
    weigh the same `by_word`, and then those from bounds[2c + 1], whose rows have `weights`.

    Neighbouring itemsets share a prefix, whose rows are kept. `weights` may be empty.
    """
    last, prefix = items.shape[1] - 1, bits[0]
    for itemset in range(items.shape[0]):
        same = 0
        while itemset > 0 and same < last and items[itemset, same] == items[itemset - 1, same]:
            same += 1
        for slot in range(same, last):
            prefix = bits[items[itemset, slot]]
            if slot > 0:
                shorter = prefixes[slot - 1] if slot > 1 else bits[items[itemset, 0]]
                intersect(shorter, prefix, prefixes[slot])
                prefix = prefixes[slot]
        rows = bits[items[itemset, last]]
        for label in range(counts.shape[1]):
            low, odd, high = bounds[2 * label], bounds[2 * label + 1], bounds[2 * label + 2]
            if weights.size:
                even = weigh_words(prefix[low:odd], rows[low:odd], by_word[low:])
                rest = weigh_common(prefix[odd:high], rows[odd:high], weights[64 * odd :])
                counts[itemset, label] = even + rest
            else:
                counts[itemset, label] = count_common(prefix[low:high], rows[low:high])


@kernel
def judge(
    level: Level, below: Floats, totals: Floats, limits: Floats, min_lift: float, out: Found
) -> int:
    """Update the candidates' `classes` and `best`, write their class rules, and return how many.

    `below` is `best` one level down, and `limits` holds each class's support and confidence.
    """
    written, rows = 0, 0.0
    for total in totals:
        rows += total
    for itemset in range(level.classes.size):
        cover, classes = 0.0, np.uint64(0)
        for label in range(totals.size):
            cover += level.counts[itemset, label]
        for label in range(totals.size):
            count = level.counts[itemset, label]
            if count == 0 or count / rows < limits[0, label]:
                continue
            classes |= np.uint64(1) << np.uint64(label % 64)
            simpler = 0.0
            for slot in range(level.items.shape[1]):
                simpler = max(simpler, below[level.subsets[itemset, slot], label])
                out.antecedents[written, slot] = level.items[itemset, slot]
            confidence = count / cover
            level.best[itemset, label] = max(simpler, confidence)
            out.consequents[written], out.counts[written] = label, count
            out.covers[written], out.simpler[written] = cover, simpler
            lift = count * rows / (cover * totals[label])
            written += (confidence >= limits[1, label]) & (lift > min_lift)
        level.classes[itemset] = classes
    return written


@kernel
def judge_any(
    level: Level, below: Floats, covers: Floats, shares: Floats, is_left: Flags, is_right: Flags,
    min_confidence: float, min_lift: float, out: Found,
) -> int:  # fmt: skip
    """Like `judge`, with each item of a set in turn as the consequent.

    `best`, `below` and `covers` have a column for each. `shares` and the flags are by item.
    """
    written, length = 0, level.items.shape[1]
    for itemset in range(level.items.shape[0]):
        count, barred = level.counts[itemset, 0], 0
        for slot in range(length):
            barred += not is_left[level.items[itemset, slot]]
        for head in range(length):
            item, confidence, simpler = (
                level.items[itemset, head],
                count / covers[itemset, head],
                0.0,
            )
            for slot in range(length):
                if slot != head:
                    simpler = max(
                        simpler, below[level.subsets[itemset, slot], head - (slot < head)]
                    )
            level.best[itemset, head] = max(simpler, confidence)
            is_allowed = is_right[item] and barred == (not is_left[item])
            if confidence >= min_confidence and confidence > min_lift * shares[item] and is_allowed:
                for slot in range(length - 1):
                    out.antecedents[written, slot] = level.items[itemset, slot + (slot >= head)]
                out.consequents[written], out.counts[written] = item, count
                out.covers[written], out.simpler[written] = covers[itemset, head], simpler
                written += 1
    return written


@kernel
def group_squares(
    bits: Bits, antecedents: Indices, hits: Floats, weights: Floats, groups: Ints,
    sizes: Floats, rows: Bits, squares: Floats,
) -> None:  # fmt: skip
    """For rules with one consequent, sum each group's squared weight in each of the 2 x 2 cells.

    Rows are sorted by group. `hits` is each row's weight where it has the consequent, and `sizes`
    each group's weight with and without it. `squares` starts as if no row had the antecedent.
    Antecedents are padded with -1, the bitset of every row.
    """
    for rule in range(squares.shape[0]):
        for slot in range(antecedents.shape[1]):
            intersect(rows if slot else bits[-1], bits[antecedents[rule, slot]], rows)
        for side in range(2):
            group, own, square, overlap = -1, 0.0, 0.0, 0.0
            for word in range(rows.size):
                left = rows[word]
                while left:
                    row = 64 * word + lowest_bit(left)
                    left &= left - np.uint64(1)
                    amount = weights[row] - hits[row] if side else hits[row]
                    own, group = own * (groups[row] == group), groups[row]
                    square += amount * (2 * own + amount)
                    own += amount
                    overlap += amount * sizes[side, group]
            squares[rule, side] = square
            squares[rule, 2 + side] += square - 2 * overlap
