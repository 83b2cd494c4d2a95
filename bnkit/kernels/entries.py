"""Looking up table entries for the families that a row observes in full."""

import numpy as np

from bnkit.kernels.compiler import Codes, Floats, Indices, Ints, kernel
from bnkit.kernels.layout import TableLayout, locate
from bnkit.kernels.vectors import LANES, add_lanes

_BLOCK = 512  # rows whose sums stay in the first-level cache


def in_lanes(entries: Floats) -> Floats:
    """Pad (cells, width) entries for `sum_entries`. Row 0 is the zero that a gap looks up."""
    cells, width = entries.shape
    padded = np.zeros((cells + 1, width + -width % LANES))
    padded[1:, :width] = entries
    return padded


def sum_entries(codes: Codes, layout: TableLayout, entries: Floats) -> Floats:
    """(rows, lanes): each row's sum of entries over the families in which it has no gap."""
    sums = np.zeros((codes.shape[1], entries.shape[1]))
    _sum_entries(codes, layout, entries, np.empty(_BLOCK, np.int32), sums)
    return sums


@kernel
def _sum_entries(
    codes: Codes, layout: TableLayout, entries: Floats, scratch: Indices, sums: Floats
) -> None:
    rows, width = sums.shape
    for first in range(0, rows, _BLOCK):
        cells = scratch[: min(_BLOCK, rows - first)]
        for family in range(layout.starts.size - 1):
            locate(codes, layout, family, first, cells)
            for lane in range(0, width, LANES):
                for row in range(cells.size):
                    at = (first + row) * width + lane
                    add_lanes(sums, at, entries, (cells[row] + 1) * width + lane)


@kernel
def softmax(scores: Floats, order: Ints, probabilities: Floats) -> bool:
    """Normalise each row of log scores, taking its columns in `order`.

    A row that is all -inf gives NaN, and makes the result False.
    """
    rows, classes = probabilities.shape
    all_possible = True
    for row in range(rows):
        top, total = -np.inf, 0.0
        for label in range(classes):
            top = max(top, scores[row, label])
        all_possible &= top > -np.inf
        for label in range(classes):
            probabilities[row, label] = np.exp(scores[row, order[label]] - top)
            total += probabilities[row, label]
        for label in range(classes):
            probabilities[row, label] /= total
    return all_possible


@kernel
def draw_states(
    layout: TableLayout,
    cumulative: Floats,
    variable: int,
    draws: Floats,
    cells: Indices,
    codes: Codes,
) -> None:
    """Turn uniform draws into a variable's states, given its parents. It must hold 0 on entry."""
    locate(codes, layout, variable, 0, cells)
    states = codes[variable]
    for state in range(layout.sizes[variable] - 1):
        bounds = cumulative[state:]
        for row in range(cells.size):
            states[row] += draws[row] >= bounds[np.uint32(cells[row])]
