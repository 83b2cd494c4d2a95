"""Decision trees over codes: growing one, and sending rows down many.

A node is a row of (variable, low, high, child). A row of data goes to node `child` if its state of
the variable is from low to high, and else to the node after that. A leaf's child is 0.
"""

from typing import NamedTuple

import numpy as np

from bnkit.kernels.compiler import Codes, Flags, Floats, Indices, Ints, inlined, kernel
from bnkit.kernels.scores import n_log_n
from bnkit.kernels.vectors import expect_short_loops

VARIABLE, LOW, HIGH, CHILD = range(4)


class Nursery(NamedTuple):
    """What growing a tree needs."""

    sizes: Ints  # by variable
    ordered: Ints  # by variable: how many of its first states are in order
    candidates: Ints  # the variables that may be tested; shuffled in place
    tries: int  # how many of them each node tries
    rows: Ints  # those to grow on; each node's come to lie together
    draws: Floats  # uniform: (nodes, turns, one for the variable and one for its cut)
    spans: Ints  # by node: where its rows start and stop
    gains: Floats  # by leaf: what its best test gains
    counts: Floats  # (states + 2, classes)


@inlined
def _information(part: Floats, whole: Floats, rows: float) -> float:
    """The log-likelihood gained by setting a part of the rows' class counts apart."""
    inside, gain = 0.0, 0.0
    for label in range(whole.size):
        inside += part[label]
    if min(inside, rows - inside) < 1e-9 * rows:
        return 0.0
    for label in range(whole.size):
        if whole[label] > 0:
            rest = whole[label] - part[label]
            gain += n_log_n(part[label]) + n_log_n(rest) - n_log_n(whole[label])
    return gain - n_log_n(inside) - n_log_n(rows - inside) + n_log_n(rows)


@inlined
def _try(
    codes: Codes, weights: Floats, work: Nursery, nodes: Ints, node: int, variable: int, draw: float
) -> bool:
    """Keep the variable's best test if it is the node's best so far: any one unordered state, or a
    cut at a random quantile of the ordered ones. False if the node's rows all have one state."""
    counts, size, classes = work.counts, work.sizes[variable], work.counts.shape[1]
    whole, below = counts[size], counts[size + 1]
    for state in range(size + 2):
        for label in range(classes):
            counts[state, label] = 0.0
    for row in work.rows[work.spans[node, 0] : work.spans[node, 1]]:
        at = np.uint64(row)
        if codes[variable, at] >= 0:
            counts[np.uint16(codes[variable, at]), np.uint16(codes[0, at])] += weights[at]
    rows, last = 0.0, 0
    for state in range(size):
        for label in range(classes):
            whole[label] += counts[state, label]
            rows += counts[state, label]
            last = state if counts[state, label] > 0 else last
    ordered, passed, cut = work.ordered[variable], 0.0, -1
    while cut + 1 < min(ordered, last) and passed <= draw * rows:
        cut += 1
        for label in range(classes):
            below[label] += counts[cut, label]
            passed += counts[cut, label]
    varies = False
    for state in range(ordered - (cut >= 0), size if rows > 0 else 0):
        is_cut = state < ordered
        gain = _information(below if is_cut else counts[state], whole, rows)
        varies |= gain > 1e-9 * rows
        if gain > work.gains[node] * (1 + 1e-9):  # so that rounding breaks no tie
            work.gains[node], nodes[node, VARIABLE] = gain, variable
            nodes[node, LOW], nodes[node, HIGH] = (0, cut) if is_cut else (state, state)
    return varies


@inlined
def _gather(codes: Codes, rows: Ints, start: int, stop: int, test: Ints, passes: bool) -> int:
    """Move the rows that pass the test, or those that fail it, to the front. Gaps do neither."""
    for place in range(start, stop):
        state = codes[test[VARIABLE], rows[place]]
        rows[place], rows[start] = rows[start], rows[place]
        start += (state >= 0) & (((test[LOW] <= state) & (state <= test[HIGH])) == passes)
    return start


@kernel
def grow(codes: Codes, weights: Floats, work: Nursery, least_gain: float, nodes: Ints) -> int:
    """Split the leaf that gains most until `nodes` is full, and return the number of nodes."""
    work.spans[0, 0], work.spans[0, 1] = 0, work.rows.size
    tried, used, order = 0, 1, work.candidates
    while True:
        for node in range(tried, used):
            work.gains[node], left, is_mixed = least_gain, work.tries, False
            for row in work.rows[work.spans[node, 0] : work.spans[node, 1]]:
                is_mixed |= codes[0, row] != codes[0, work.rows[work.spans[node, 0]]]
            for turn in range(work.draws.shape[1] * is_mixed):
                other = turn + int(work.draws[node, turn, 0] * (order.size - turn))
                order[turn], order[other] = order[other], order[turn]
                if left:
                    draw = work.draws[node, turn, 1]
                    left -= _try(codes, weights, work, nodes, node, order[turn], draw)
        best = 0
        for node in range(used):
            best = node if work.gains[node] > work.gains[best] * (1 + 1e-9) else best
        if work.gains[best] <= least_gain or used + 2 > len(nodes):
            return used
        start, stop = work.spans[best]
        for side in range(2):
            work.spans[used + side, 0] = start
            start = _gather(codes, work.rows, start, stop, nodes[best], side == 0)
            work.spans[used + side, 1] = start
        nodes[best, CHILD], work.gains[best] = used, 0.0
        tried, used = used, used + 2


@inlined
def _descend(
    codes: Codes, takes: Flags, nodes: Ints, tree: int, first: int, places: Indices
) -> None:
    """Write in places[0] where each row of a block stops: at a leaf, or the test of a gap, or -1 if
    the tree does not take it. The rows go down side by side, so none waits for another."""
    stops, moving, count = places[0, : takes.shape[1] - first], places[1], 0
    for row in range(stops.size):
        stops[row], moving[count] = tree if takes[tree, first + row] else -1, row
        count += takes[tree, first + row]
    while count:
        still = 0
        for turn in range(count):
            at = np.uint32(moving[turn])
            node = np.uint32(stops[at])
            child = nodes[node, CHILD]
            state = codes[np.uint64(nodes[node, VARIABLE]), np.uint64(first + at)]
            fails, moves = (state < nodes[node, LOW]) | (state > nodes[node, HIGH]), child > 0
            moves &= state >= 0
            stops[at], moving[np.uint32(still)] = node + moves * (child + fails - node), at
            still += moves
        count = still


@kernel
def tally(
    codes: Codes, weights: Floats, takes: Flags, nodes: Ints, places: Indices, counts: Floats
) -> None:
    """Count the rows that each tree `takes` by node and class, down to their first gap."""
    for first in range(0, weights.size, places.shape[1]):
        for tree in range(len(takes)):
            _descend(codes, takes, nodes, tree, first, places)
            for row, node in enumerate(places[0, : weights.size - first]):
                if node >= 0:
                    counts[node, codes[0, first + row]] += weights[first + row]
    for node in range(len(nodes) - 1, -1, -1):
        child = nodes[node, CHILD]
        for label in range(counts.shape[1] if child else 0):
            counts[node, label] += counts[child, label] + counts[child + 1, label]


@kernel
def consult(
    codes: Codes, takes: Flags, nodes: Ints, shares: Floats, flows: Floats,
    places: Indices, waiting: Ints, chances: Floats, sums: Floats,
) -> None:  # fmt: skip
    """Add to sums[row] the class `shares` of its leaf in each tree that `takes` it. At a gap the
    row goes both ways, each with the share of its parent's rows that `flows` there."""
    expect_short_loops()
    for first in range(0, len(sums), places.shape[1]):
        for tree in range(len(takes)):
            _descend(codes, takes, nodes, tree, first, places)
            for row in range(min(places.shape[1], len(sums) - first)):
                node, chance, count = places[0, row], 1.0, 0
                while node >= 0:
                    variable, low, high, child = nodes[node]
                    if child == 0:
                        for label in range(sums.shape[1]):
                            sums[first + row, label] += chance * shares[node, label]
                        node, chance = waiting[count] if count else -1, chances[count]
                        count -= 1
                        continue
                    state = codes[variable, first + row]
                    node = child + ((state < low) | (state > high))
                    if state < 0:
                        count += 1
                        waiting[count], chances[count] = child, chance * flows[child]
                        chance *= flows[node]


def places_for_a_block() -> Indices:
    return np.empty((2, 1024), np.int32)
