"""The joint posterior of every two linked gaps of a solved row, in one pass up its buckets.

The gaps below a bucket are independent of all the others, given its separator. So each bucket sends
up their marginals given that, and two gaps are joined in the first bucket that has both below it.
"""

from typing import NamedTuple

import numpy as np

from bnkit.kernels.compiler import Floats, Ints, inlined, subroutine
from bnkit.kernels.elimination import Structure, Workspace, align

_at = np.uint64


class Pairs(NamedTuple):
    """The states of a row's gaps form one list, in which those below a bucket follow its own."""

    place: Ints  # by gap: where its states begin in the list
    below: Ints  # by bucket: how many states it and those below it have
    sent_at: Ints  # by bucket: where in `values` it has their marginals given its separator
    joint: Floats  # (states, states), above the diagonal
    values: Floats


@inlined
def _add_scaled(sums: Floats, at: int, terms: Floats, start: int, count: int, scale: float) -> None:
    for step in range(count):
        sums[_at(at + step)] += scale * terms[_at(start + step)]


@inlined
def _place(net: Structure, work: Workspace, gaps: int, pairs: Pairs) -> int:
    """Lay the list out, and return its length."""
    n, length = net.order.size, 0
    for bucket in work.gaps[:gaps]:
        pairs.below[bucket], operand = net.layout.sizes[bucket], work.first_operand[bucket]
        while operand >= 0:
            pairs.below[bucket] += pairs.below[operand - n] if operand >= n else 0
            operand = work.next_operand[operand]
    for position in range(gaps - 1, -1, -1):
        bucket = work.gaps[position]
        if work.component[bucket] == bucket:
            pairs.place[bucket], length = length, length + pairs.below[bucket]
        place, operand = pairs.place[bucket] + net.layout.sizes[bucket], work.first_operand[bucket]
        while operand >= 0:
            if operand >= n:
                pairs.place[operand - n], place = place, place + pairs.below[operand - n]
            operand = work.next_operand[operand]
    return length


@subroutine
def join_pairs(net: Structure, work: Workspace, gaps: int, pairs: Pairs) -> int:
    """After `distribute`, fill `pairs.joint`. Returns a row's length, or 0 if it has no room."""
    n, values, used = net.order.size, pairs.values, 0
    length = _place(net, work, gaps, pairs)
    if length * length > pairs.joint.size:
        return 0
    for bucket in work.gaps[:gaps]:
        states, size, width = net.layout.sizes[bucket], work.size[bucket], pairs.below[bucket]
        is_root, posterior = work.component[bucket] == bucket, work.product_at[bucket]
        if is_root and width == states:
            continue
        # `known` is the joint of each cell of the clique and each state below it, so far.
        pairs.sent_at[bucket], used = used, used + size * width
        known, shared = used, used + size * states * width
        if 2 * shared > values.size:
            return 0
        values[pairs.sent_at[bucket] : shared] = 0.0
        for cell in range(size * states):
            values[known + cell * width + cell % states] = work.values[posterior + cell]
        filled, operand = states, work.first_operand[bucket]
        while operand >= 0:
            if operand >= n:
                child, step = operand - n, align(net, work, bucket, operand)
                sent, count = pairs.sent_at[child], pairs.below[child]
                values[shared : shared + work.size[child] * filled] = 0.0
                for cell in range(size * states):
                    given = work.cells[cell // states] - work.base[operand] + cell % states * step
                    own, chance = known + cell * width, work.values[posterior + cell]
                    _add_scaled(values, shared + given * filled, values, own, filled, 1.0)
                    _add_scaled(values, own + filled, values, sent + given * count, count, chance)
                for state in range(filled):
                    row = (pairs.place[bucket] + state) * length + pairs.place[child]
                    pairs.joint[row : row + count] = 0.0
                    for given in range(work.size[child]):
                        chance = values[shared + given * filled + state]
                        _add_scaled(pairs.joint, row, values, sent + given * count, count, chance)
                filled += count
            operand = work.next_operand[operand]
        for cell in range(0 if is_root else size * states):
            chance = work.values[work.base[n + bucket] + size + cell // states]
            if chance > 1e-300:
                sent = pairs.sent_at[bucket] + cell // states * width
                _add_scaled(values, sent, values, known + cell * width, width, 1 / chance)
    return length


@inlined
def add_pair(
    net: Structure, work: Workspace, pairs: Pairs, length: int, weight: float, counts: Floats
) -> None:
    """Add the joint posterior of the probe's two linked gaps."""
    probe = 2 * net.order.size
    later = 1 if pairs.place[work.scope[probe, 0]] < pairs.place[work.scope[probe, 1]] else 0
    first, second = work.scope[probe, 1 - later], work.scope[probe, later]
    for state in range(net.layout.sizes[first]):
        row = (pairs.place[first] + state) * length + pairs.place[second]
        cell = work.base[probe] + state * work.strides[probe, 1 - later]
        for other in range(net.layout.sizes[second]):
            counts[_at(cell + other * work.strides[probe, later])] += (
                weight * pairs.joint[_at(row + other)]
            )
