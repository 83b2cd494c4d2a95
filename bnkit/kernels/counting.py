"""Counting the rows in each cell of each family. A row with a gap in a family is not counted."""

import numpy as np

from bnkit.kernels.compiler import Bits, Codes, Flags, Floats, Indices, Ints, inlined, kernel
from bnkit.kernels.layout import TableLayout, locate
from bnkit.kernels.vectors import count_common, count_two, intersect, matches

# A bitset pass costs one AND per cell for every 64 rows, so it wins on small tables.
_BITSET_CELLS = 256
_BITSET_ROWS = 512


def count(codes: Codes, weights: Floats | None, layout: TableLayout) -> Floats:
    rows = codes.shape[1]
    if weights is not None and ((is_one := weights == 1) | (weights == 0)).all():
        return count(codes if is_one.all() else codes.compress(is_one, axis=1), None, layout)
    counts = np.zeros(layout.cells)
    use_bits = weights is None and rows >= _BITSET_ROWS
    small = np.diff(layout.offsets) <= (_BITSET_CELLS if use_bits else 0)
    if small.any():
        sizes = np.where(layout.sizes <= _BITSET_CELLS, layout.sizes, 0)
        first_bitset = np.append(0, sizes.cumsum())
        bits = empty_bitsets(first_bitset[-1] + 1, -(-rows // 64))
        _count_bitsets(codes, layout, small, first_bitset, bits, counts)
    if not small.all():
        weights = np.ones(rows) if weights is None else weights
        _count_rows(codes, weights, layout, small, np.empty(rows, np.int32), counts)
    return counts


def log_sum(counts: Floats, probabilities: Floats) -> float:
    """The log-likelihood of some counts."""
    return float((counts * np.log(np.where(counts > 0, probabilities, 1))).sum())


def empty_bitsets(count: int, words: int) -> Bits:
    """Bitsets that each begin on a cache line, which doubles the speed of wide loads."""
    words += -words % 8
    memory = np.empty(count * words + 8, np.uint64)
    skip = -memory.ctypes.data % 64 // 8
    return memory[skip : skip + count * words].reshape(count, words)


@kernel
def _count_rows(
    codes: Codes, weights: Floats, layout: TableLayout, done: Flags, cells: Indices, counts: Floats
) -> None:
    for family in range(done.size):
        if not done[family]:
            locate(codes, layout, family, 0, cells)
            for row in range(cells.size):
                if cells[row] >= 0:
                    counts[cells[row]] += weights[row]


@inlined
def _pack(states: Codes, bits: Bits) -> None:
    """Set bit r of bits[s] where row r has state s."""
    whole = states.size // 64
    for state in range(bits.shape[0]):
        for word in range(whole):
            bits[state, word] = matches(states, 64 * word, state)
        for word in range(whole, bits.shape[1]):
            bits[state, word] = 0
        for row in range(64 * whole, states.size):
            bits[state, whole] |= np.uint64(states[row] == state) << np.uint64(row % 64)


@kernel
def _count_bitsets(
    codes: Codes, layout: TableLayout, chosen: Flags, first_bitset: Ints, bits: Bits, counts: Floats
) -> None:
    for variable in range(layout.sizes.size):
        _pack(codes[variable], bits[first_bitset[variable] : first_bitset[variable + 1]])
    scratch = bits[-1]
    for family in range(chosen.size):
        if not chosen[family]:
            continue
        first, last = layout.starts[family], layout.starts[family + 1] - 1
        offset, child = layout.offsets[family], layout.members[last]
        for cell in range(0, layout.offsets[family + 1] - offset, layout.sizes[child]):
            given = scratch
            for slot in range(first, last):
                parent = layout.members[slot]
                rows = bits[
                    first_bitset[parent] + cell // layout.strides[slot] % layout.sizes[parent]
                ]
                if slot > first:
                    intersect(given, rows, scratch)
                given = scratch if slot > first else rows
            own, at = bits[first_bitset[child] : first_bitset[child + 1]], offset + cell
            paired = len(own) // 2 * 2 if last > first else 0
            for state in range(0, paired, 2):
                both = count_two(given, own[state], own[state + 1])
                counts[at + state], counts[at + state + 1] = both
            for state in range(paired, len(own)):
                counts[at + state] = count_common(given if last > first else own[state], own[state])


@kernel
def normalise(layout: TableLayout, counts: Floats, tables: Floats) -> None:
    """Write P(child | parents). Rows with no count are uniform."""
    for family in range(layout.starts.size - 1):
        states = layout.sizes[layout.members[layout.starts[family + 1] - 1]]
        for start in range(layout.offsets[family], layout.offsets[family + 1], states):
            total = 0.0
            for cell in range(start, start + states):
                total += counts[cell]
            for cell in range(start, start + states):
                tables[cell] = counts[cell] / total if total > 0 else 1 / states
