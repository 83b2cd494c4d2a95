"""Running an arithmetic circuit forward and backward, on a block of rows side by side."""

from typing import NamedTuple

import numpy as np

from bnkit.kernels.compiler import Codes, Floats, Indices, Ints, inlined, kernel
from bnkit.kernels.elimination import SAFE
from bnkit.kernels.vectors import BLOCK, add_product, dot


class Circuit(NamedTuple):
    """Each slot holds a value for every row of a block. The first slots say which states the rows
    leave possible, and the last ends up as the rows' probabilities."""

    sizes: Ints  # by variable; the one that all the rows of a block agree on has size 1
    steps: Indices  # (to, slot, other): slot `to` gains slot * other, or slot * potential[~other]
    entries: Ints  # (potential, cell, stride): a potential is the product of such table entries


class Scratch(NamedTuple):
    values: Floats  # (slots, BLOCK)
    slopes: Floats  # the derivative by each value
    potentials: Floats
    potential_slopes: Floats
    states: Codes  # of one variable in the block


@inlined
def _forward(circuit: Circuit, work: Scratch, codes: Codes, rows: Ints) -> None:
    values, states, slot = work.values, work.states, 0
    for variable, size in enumerate(circuit.sizes):
        for lane in range(rows.size):
            states[lane] = codes[variable, np.uint64(rows[lane])] if size > 1 else -1
        for state in range(size):
            for lane in range(states.size):
                values[slot, lane] = 1.0 if (states[lane] == state) | (states[lane] < 0) else 0.0
            slot += 1
    _clear(values[slot:])
    for step in range(len(circuit.steps)):
        to, slot, other = circuit.steps[step, 0], circuit.steps[step, 1], circuit.steps[step, 2]
        if other >= 0:
            add_product(values, to, values, slot, values, other)
        else:
            add_product(values, to, values, slot, work.potentials, ~other)


@inlined
def _backward(circuit: Circuit, work: Scratch) -> None:
    values, slopes = work.values, work.slopes
    leaves = 0  # the slots of the rows' own states, whose slopes are of no use
    for size in circuit.sizes:
        leaves += size
    for step in range(len(circuit.steps) - 1, -1, -1):
        to, slot, other = circuit.steps[step, 0], circuit.steps[step, 1], circuit.steps[step, 2]
        if other >= 0:
            if slot >= leaves:
                add_product(slopes, slot, slopes, to, values, other)
            if other >= leaves:
                add_product(slopes, other, slopes, to, values, slot)
        else:
            work.potential_slopes[np.uint32(~other)] += dot(slopes, to, values, slot)
            if slot >= leaves:
                add_product(slopes, slot, slopes, to, work.potentials, ~other)


@inlined
def _clear(blocks: Floats) -> None:
    for slot in range(len(blocks)):
        for lane in range(BLOCK):
            blocks[slot, lane] = 0.0


@kernel
def differentiate(
    circuit: Circuit, work: Scratch, tables: Floats, state: int, codes: Codes, weights: Floats,
    rows: Ints, chances: Floats, counts: Floats,
) -> None:  # fmt: skip
    """For `rows`, which agree on one `state`: write their chances, and add their expected counts
    unless a chance is too small to be safe."""
    for potential in range(work.potentials.size):
        work.potentials[potential], work.potential_slopes[potential] = 1.0, 0.0
    for potential, cell, stride in circuit.entries:
        work.potentials[potential] *= tables[cell + stride * state]
    for first in range(0, rows.size, BLOCK):
        block = rows[first : first + BLOCK]
        _forward(circuit, work, codes, block)
        _clear(work.slopes)
        for lane, row in enumerate(block):
            chances[row] = chance = work.values[-1, lane]
            work.slopes[-1, lane] = weights[row] / chance if chance > SAFE else 0.0
        _backward(circuit, work)
    for potential, cell, stride in circuit.entries:
        counts[cell + stride * state] += (
            work.potentials[potential] * work.potential_slopes[potential]
        )
