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
from bnkit.kernels.families import Families

GAP, BARREN = -1, -2  # a barren gap has nothing observed or wanted below it, so it sums to one
LINEAR, LOGARITHMIC, MAXIMUM = 0, 1, 2
TOO_LARGE = np.inf  # what `eliminate` returns when the workspace is too small

# No operand exceeds one. So where a sum comes out above this, whatever underflowed on the way
# was negligible; where it does not, the row is done again in logarithms.
_SAFE = 1e-150
_MAX_WIDTH = 32  # more variables than any table that fits in memory has


class Structure(NamedTuple):
    layout: Families  # family v is the CPT of variable v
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
    step: Ints  # by variable; all zero between uses
    next_operand: Ints  # this and the next four are by operand
    base: Ints
    width: Ints
    scope: Ints
    strides: Ints
    values: Floats  # each bucket's product, its message, and the message's posterior
    cells: NDArray[np.uint32]

    @classmethod
    def for_structure(cls, structure: Structure, capacity: int) -> Self:
        n = len(structure.order)
        state, gaps, component, first_operand, product_at, step = np.zeros((6, n), np.int64)
        next_operand, base, width = np.zeros((3, 2 * n + 1), np.int64)
        scope, strides = np.empty((2, 2 * n + 1, _MAX_WIDTH), np.int64)
        marginals = np.empty(structure.first_state[-1])
        return cls(
            *(state, gaps, marginals, component, first_operand, product_at, step),
            *(next_operand, base, width, scope, strides),
            *(np.empty(capacity), np.empty(capacity, np.uint32)),
        )


@inlined
def restrict(net: Structure, work: Workspace, layout: Families, family: int, operand: int) -> int:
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
def _separator(net: Structure, work: Workspace, bucket: int) -> int:
    """Give the bucket's message the other gaps of its operands, and return the message's size."""
    message = net.order.size + bucket
    width, size = 0, 1
    operand = work.first_operand[bucket]
    while operand >= 0:
        for slot in range(work.width[operand]):
            member = work.scope[operand, slot]
            if member != bucket and work.step[member] == 0 and size <= work.values.size:
                work.step[member] = 1
                work.scope[message, width], work.strides[message, width] = member, size
                width, size = width + 1, size * net.layout.sizes[member]
        operand = work.next_operand[operand]
    for slot in range(width):
        work.step[work.scope[message, slot]] = 0
    work.width[message] = width
    return size


@inlined
def _align(net: Structure, work: Workspace, bucket: int, operand: int) -> None:
    """Write the operand's cell for each cell of the product. The bucket's variable is slowest."""
    message, cells = net.order.size + bucket, work.cells
    for slot in range(work.width[operand]):
        work.step[work.scope[operand, slot]] = work.strides[operand, slot]
    cells[0], filled = work.base[operand], 1
    for slot in range(work.width[message] + 1):
        member = work.scope[message, slot] if slot < work.width[message] else bucket
        step, rest = work.step[member], cells[filled:]
        for cell in range(filled * (net.layout.sizes[member] - 1)):
            rest[cell] = cells[cell] + step
        work.step[member] = 0
        filled *= net.layout.sizes[member]


@inlined
def _sum_out(product: Floats, message: Floats, mode: int) -> None:
    size = message.size
    for cell in range(size):
        total = product[cell]
        for other in range(cell + size, product.size, size):
            total = total + product[other] if mode == LINEAR else max(total, product[other])
        if mode == LOGARITHMIC and total > -np.inf:
            share = 0.0
            for other in range(cell, product.size, size):
                share += np.exp(product[other] - total)
            total += np.log(share)
        message[cell] = total


@subroutine
def eliminate(
    net: Structure, work: Workspace, tables: Floats, gaps: int, probed: int, mode: int
) -> float:
    """The log of the sum over the first `gaps` gaps of the CPTs that they touch.

    `tables` may hold a second set of CPTs after the first, to use where the child is observed.
    The probe joins the bucket `probed`, unless that is -1. NaN means "try logarithms".
    """
    n, layout = net.order.size, net.layout
    for bucket in work.gaps[:gaps]:
        work.first_operand[bucket] = -1
    if probed >= 0:
        _attach(work, 2 * n, probed)
    used, total, log_total = 0, 1.0, 0.0
    for bucket in work.gaps[:gaps]:
        for child in net.touching[net.touching_starts[bucket] : net.touching_starts[bucket + 1]]:
            if work.state[child] != BARREN and restrict(net, work, layout, child, child) == bucket:
                _attach(work, child, bucket)
        size = _separator(net, work, bucket)
        cells = size * layout.sizes[bucket]
        if used + cells + 2 * size > work.values.size:
            return TOO_LARGE
        work.product_at[bucket], work.base[n + bucket] = used, used + cells
        product = work.values[used : used + cells]
        message = work.values[used + cells : used + cells + size]
        used += cells + 2 * size

        for cell in range(cells):
            product[cell] = 1.0 if mode == LINEAR else 0.0
        operand = work.first_operand[bucket]
        while operand >= 0:
            if operand < 2 * n:
                _align(net, work, bucket, operand)
                source = work.values
                if operand < n:
                    observed = work.state[operand] >= 0
                    source = tables[tables.size - layout.offsets[n] if observed else 0 :]
                if mode == LINEAR:
                    for cell in range(cells):
                        product[cell] *= source[work.cells[cell]]
                else:
                    for cell in range(cells):
                        value = source[work.cells[cell]]
                        product[cell] += np.log(value) if operand < n else value
            operand = work.next_operand[operand]
        _sum_out(product, message, mode)
        for cell in range(used - size, used):
            work.values[cell] = 0.0

        receiver = -1
        for member in work.scope[n + bucket, : work.width[n + bucket]]:
            if receiver < 0 or net.rank[member] < net.rank[receiver]:
                receiver = member
        work.component[bucket] = receiver
        if receiver >= 0:
            _attach(work, n + bucket, receiver)
        elif mode != LINEAR:
            log_total += message[0]
        elif message[0] < _SAFE:
            return np.nan
        else:
            total *= message[0]
            if total < _SAFE:
                total, log_total = 1.0, log_total + np.log(total)
    return float(log_total + np.log(total))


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
    n = net.order.size
    for position in range(gaps - 1, -1, -1):
        bucket = work.gaps[position]
        start, states = work.product_at[bucket], net.layout.sizes[bucket]
        product = work.values[start : work.base[n + bucket]]
        size = product.size // states
        message = work.values[start + product.size :]
        posterior = message[size:]
        receiver = work.component[bucket]
        work.component[bucket] = bucket if receiver < 0 else work.component[receiver]
        if receiver < 0:
            posterior[0] = 1.0
        if mode == LINEAR:
            for cell in range(size):
                posterior[cell] = posterior[cell] / message[cell] if message[cell] > 0 else 0.0
        for state in range(states):
            marginal, part = 0.0, product[state * size :]
            for cell in range(size):
                if mode != LINEAR:
                    part[cell] = np.exp(part[cell] - message[cell]) if posterior[cell] > 0 else 0.0
                part[cell] *= posterior[cell]
                marginal += part[cell]
            work.marginals[net.first_state[bucket] + state] = marginal

        operand = work.first_operand[bucket]
        while operand >= 0:
            is_message = n <= operand < 2 * n
            if is_message or (counts.size > 0 and probed == (operand == 2 * n)):
                _align(net, work, bucket, operand)
                target, scale = counts, weight
                if is_message:  # its posterior lies just after it
                    sender = operand - n
                    length = (work.base[operand] - work.product_at[sender]) // net.layout.sizes[
                        sender
                    ]
                    target, scale = work.values[length:], 1.0
                for cell in range(product.size):
                    target[work.cells[cell]] += scale * product[cell]
            operand = work.next_operand[operand]
