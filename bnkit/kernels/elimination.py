"""Bucket elimination over the gaps of one row, and the backward pass that gives its posteriors.

Each gap has a bucket, in the plan's order. A bucket multiplies its operands, sums its own variable
out, and sends the result on as a message. Scopes are worked out row by row and hold only gaps,
so the cost follows the row's gaps and not the size of the network.

With n variables, operand v is the CPT of v, operand n + v is the message of v's bucket, and
operand 2n is the probe: a table of ones that collects the joint posterior of its scope.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bnkit.kernels.compiler import Floats, Ints, inlined, subroutine
from bnkit.kernels.layout import TableLayout
from bnkit.kernels.vectors import expect_short_loops

GAP, BARREN = -1, -2  # a barren gap has nothing observed or wanted below it, so it sums to one
SUMMED = -3  # a gap that is summed out where the others are maximised
LINEAR, LOGARITHMIC, MAXIMUM = 0, 1, 2
TOO_LARGE = np.inf  # what `eliminate` returns when the workspace is too small

# No operand exceeds one. So where a sum comes out above this, whatever underflowed on the way
# was negligible; where it does not, the row is done again in logarithms.
SAFE = 1e-150
_at = np.uint64  # an index that numba need not check for a minus sign
ENDLESS = 2**30  # cells; a row that needs so many is not planned any further
_MAX_WIDTH = 32  # more variables than a table of so many cells has


class Structure(NamedTuple):
    layout: TableLayout  # family v is the CPT of variable v
    touching_starts: Ints
    touching: Ints  # the families that each variable is in
    order: Ints  # of elimination
    rank: Ints  # each variable's place in that order
    topological: Ints
    first_state: Ints  # where each variable's states begin in a list of all states


class Workspace(NamedTuple):
    state: Ints  # by variable
    gaps: Ints  # in elimination order
    marginals: Floats  # by state
    component: Ints  # gaps in different components are independent given the row
    first_operand: Ints  # by bucket; -1 ends a list
    product_at: Ints  # by bucket: where in `values` its product lies
    size: Ints  # by bucket: the cells of its message
    step: Ints  # by variable; all zero between uses
    next_operand: Ints  # this and the next four are by operand
    base: Ints
    width: Ints
    scope: Ints
    strides: Ints
    values: Floats  # each bucket's product, its message, and the message's posterior
    cells: NDArray[np.uint32]
    needed: Ints  # how many `values` the last row needed

    @classmethod
    def for_structure(cls, structure: Structure, capacity: int) -> Self:
        n = len(structure.order)
        state, gaps, component, first_operand, product_at, size, step = np.zeros((7, n), np.int64)
        next_operand, base, width = np.zeros((3, 2 * n + 1), np.int64)
        scope, strides = np.empty((2, 2 * n + 1, _MAX_WIDTH), np.int64)
        marginals = np.empty(structure.first_state[-1])
        return cls(
            *(state, gaps, marginals, component, first_operand, product_at, size, step),
            *(next_operand, base, width, scope, strides),
            *(np.empty(capacity), np.empty(capacity // 3, np.uint32), np.zeros(1, np.int64)),
        )


@inlined
def restrict(
    net: Structure, work: Workspace, layout: TableLayout, family: int, operand: int
) -> int:
    """Make `operand` the slice of a family's table that the row leaves open.

    Returns the family's first gap in elimination order.
    """
    base, width, first = layout.offsets[family], 0, -1
    for slot in range(layout.starts[family], layout.starts[family + 1]):
        member = layout.members[slot]
        if work.state[member] >= 0:
            base += work.state[member] * layout.strides[slot]
            continue
        if first < 0 or net.rank[member] < net.rank[first]:
            first = member
        if layout.sizes[member] > 1:
            work.scope[operand, width], work.strides[operand, width] = member, layout.strides[slot]
            width += 1
    work.base[operand], work.width[operand] = base, width
    return first


@inlined
def _attach(work: Workspace, operand: int, bucket: int) -> None:
    work.next_operand[operand] = work.first_operand[bucket]
    work.first_operand[bucket] = operand


@inlined
def _separator(net: Structure, work: Workspace, bucket: int) -> tuple[int, int]:
    """Give the bucket's message the other gaps of its operands.

    Returns the message's size, and the bucket that it goes to, or -1 if there is none.
    """
    message = net.order.size + bucket
    width, size, receiver = 0, 1, -1
    operand = work.first_operand[bucket]
    while operand >= 0:
        for slot in range(work.width[operand]):
            member = work.scope[operand, slot]
            if member != bucket and work.step[member] == 0 and size < ENDLESS:
                work.step[member] = 1
                work.scope[message, width], work.strides[message, width] = member, size
                width, size = width + 1, size * net.layout.sizes[member]
                if receiver < 0 or net.rank[member] < net.rank[receiver]:
                    receiver = member
        operand = work.next_operand[operand]
    for slot in range(width):
        work.step[work.scope[message, slot]] = 0
    work.width[message] = width
    return size, receiver


@inlined
def align(net: Structure, work: Workspace, bucket: int, operand: int) -> int:
    """Write where the operand starts for each cell of the bucket's message, and return its stride
    along the bucket's own variable."""
    message, cells = net.order.size + bucket, work.cells
    cells[0], filled = work.base[operand], 1
    if work.width[message] == 0:
        return int(work.strides[operand, 0]) if work.width[operand] else 0
    for slot in range(work.width[operand]):
        work.step[work.scope[operand, slot]] = work.strides[operand, slot]
    for slot in range(work.width[message]):
        member = work.scope[message, slot]
        step, work.step[member] = work.step[member], 0
        for cell in range(filled * (net.layout.sizes[member] - 1)):
            cells[_at(filled + cell)] = cells[cell] + step
        filled *= net.layout.sizes[member]
    step, work.step[bucket] = work.step[bucket], 0
    return int(step)


@inlined
def _multiply(
    net: Structure, work: Workspace, tables: Floats, bucket: int, operand: int, mode: int
) -> None:
    n, states, start = net.order.size, net.layout.sizes[bucket], work.product_at[bucket]
    source, shift = (tables, 0) if operand < n else (work.values, 0)
    if operand < n and work.state[operand] >= 0:
        shift = tables.size - net.layout.offsets[n]
    step = align(net, work, bucket, operand)
    for cell in range(work.size[bucket]):
        at = shift + work.cells[cell]
        for place in range(start + cell * states, start + (cell + 1) * states):
            value, at = source[_at(at)], at + step
            if mode == LINEAR:
                work.values[_at(place)] *= value
            else:
                work.values[_at(place)] += np.log(value) if operand < n else value


@inlined
def _sum_out(values: Floats, start: int, stop: int, mode: int) -> float:
    total = values[_at(start)]
    for place in range(start + 1, stop):
        value = values[_at(place)]
        total = total + value if mode == LINEAR else max(total, value)
    if mode == LOGARITHMIC and total > -np.inf:
        share = 0.0
        for place in range(start, stop):
            share += np.exp(values[_at(place)] - total)
        total += np.log(share)
    return float(total)


@subroutine
def eliminate(
    net: Structure, work: Workspace, tables: Floats, gaps: int, probed: int, mode: int
) -> float:
    """The log of the sum over the first `gaps` gaps of the CPTs that they touch.

    `tables` may hold a second set of CPTs after the first, to use where the child is observed.
    The probe joins the bucket `probed`, unless that is -1. NaN means "try logarithms".
    """
    expect_short_loops()
    n, layout, values = net.order.size, net.layout, work.values
    for position in range(gaps):
        work.first_operand[work.gaps[position]] = -1
    if probed >= 0:
        _attach(work, 2 * n, probed)
    used, total, log_total = 0, 1.0, 0.0
    for position in range(gaps):
        bucket = work.gaps[position]
        for slot in range(net.touching_starts[bucket], net.touching_starts[bucket + 1]):
            child = net.touching[_at(slot)]
            if work.state[child] != BARREN and restrict(net, work, layout, child, child) == bucket:
                _attach(work, child, bucket)
        (size, receiver), states = _separator(net, work, bucket), layout.sizes[bucket]
        start, message = used, used + size * states
        used = message + 2 * size
        if used >= ENDLESS:
            break
        work.component[bucket] = receiver
        if receiver >= 0:
            _attach(work, n + bucket, receiver)
        if used > values.size:
            continue  # only to learn how much is needed
        work.product_at[bucket], work.base[n + bucket], work.size[bucket] = start, message, size

        for place in range(start, message):
            values[_at(place)] = 1.0 if mode == LINEAR else 0.0
        operand = work.first_operand[bucket]
        while operand >= 0:
            if operand < 2 * n:
                _multiply(net, work, tables, bucket, operand, mode)
            operand = work.next_operand[operand]
        own_mode = LOGARITHMIC if mode == MAXIMUM and work.state[bucket] == SUMMED else mode
        for cell in range(size):
            first = start + cell * states
            values[_at(message + cell)] = _sum_out(values, first, first + states, own_mode)
            values[_at(message + size + cell)] = receiver < 0  # its posterior, so far

        if receiver >= 0:
            continue
        if mode != LINEAR:
            log_total += values[message]
        elif values[message] < SAFE:
            return np.nan
        else:
            total *= values[message]
            if total < SAFE:
                total, log_total = 1.0, log_total + np.log(total)
    work.needed[0] = used
    return TOO_LARGE if used > values.size else float(log_total + np.log(total))


@inlined
def _normalise(net: Structure, work: Workspace, bucket: int, mode: int) -> None:
    """Turn the bucket's product into its joint posterior, and find its variable's marginal."""
    states, size, values = net.layout.sizes[bucket], work.size[bucket], work.values
    start, message, marginal = (
        work.product_at[bucket],
        work.base[net.order.size + bucket],
        net.first_state[bucket],
    )
    for cell in range(size):
        total, share = values[_at(message + cell)], values[_at(message + size + cell)]
        if mode == LINEAR and share > 0:
            share /= total
        for state in range(states):
            place, own = _at(start + cell * states + state), _at(marginal + state)
            value = values[place] if mode == LINEAR else np.exp(values[place] - total)
            values[place] = value = share * value if share > 0 else 0.0
            work.marginals[own] = value + (work.marginals[own] if cell else 0.0)


@subroutine
def distribute(
    net: Structure,
    work: Workspace,
    gaps: int,
    mode: int,
    weight: float,
    probed: bool,
    counts: Floats,
) -> None:
    """After `eliminate`, find every gap's marginal, and add `weight` times each family's posterior
    to `counts`: for the probe if `probed`, or else for the CPTs. `counts` may be empty."""
    expect_short_loops()
    n = net.order.size
    for position in range(gaps - 1, -1, -1):
        bucket = work.gaps[position]
        start, states, receiver = (
            work.product_at[bucket],
            net.layout.sizes[bucket],
            work.component[bucket],
        )
        work.component[bucket] = bucket if receiver < 0 else work.component[receiver]
        _normalise(net, work, bucket, mode)
        operand = work.first_operand[bucket]
        while operand >= 0:
            is_message = n <= operand < 2 * n
            if is_message or (counts.size > 0 and probed == (operand == 2 * n)):
                target, shift, scale = counts, 0, weight
                if is_message:  # its posterior lies just after it
                    target, shift, scale = work.values, work.size[operand - n], 1.0
                step = align(net, work, bucket, operand)
                for cell in range(work.size[bucket]):
                    at = shift + work.cells[cell]
                    for place in range(start + cell * states, start + (cell + 1) * states):
                        target[_at(at)] += scale * work.values[_at(place)]
                        at += step
            operand = work.next_operand[operand]
