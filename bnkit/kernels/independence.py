"""What to expect of a contingency table's G statistic, if its rows and columns are independent."""

import math

import numpy as np

from bnkit.kernels.compiler import Floats, inlined, kernel
from bnkit.kernels.layout import TableLayout

_PLENTY = 30.0  # an expected count from which two moments will do
_MOST = 100  # a cell that expects less never holds more
_NEGLIGIBLE = 1e-14  # the chance of a count, past which the tail adds nothing
_LOGS = np.log(np.arange(_MOST + 1).clip(1))
_LOG_FACTORIALS = _LOGS.cumsum()


@inlined
def _log_factorial(count: float) -> float:
    return float(_LOG_FACTORIALS[int(count)]) if 0 <= count <= _MOST else math.lgamma(count + 1)


@inlined
def _log_choose(whole: float, part: float) -> float:
    return _log_factorial(whole) - _log_factorial(part) - _log_factorial(whole - part)


@inlined
def _cell_mean(row: float, column: float, total: float) -> float:
    """The mean of 2 O log(O / E), where O is hypergeometric with these margins."""
    expected = row * column / total
    if expected >= _PLENTY:
        return (total - row) * (total - column) / (total * (total - 1))
    first, rest, mean = max(1.0, row + column - total), total - row, 0.0
    chance = math.exp(
        _log_choose(row, first) + _log_choose(rest, column - first) - _log_choose(total, column)
    )
    log_expected = math.log(expected)
    for count in range(int(first), int(min(row, column, _MOST)) + 1):
        mean += chance * 2 * count * (_LOGS[count] - log_expected)
        if chance < _NEGLIGIBLE and count > expected:
            break
        chance *= (row - count) * (column - count) / ((count + 1) * (rest - column + count + 1))
    return mean


@kernel
def null_moments(
    layout: TableLayout, counts: Floats, margins: Floats, freedoms: Floats, means: Floats
) -> None:
    """For the last two members of each family given the others: the degrees of freedom, less those
    of empty rows and columns, and the mean of G over the tables with the same margins.

    `margins` is scratch, for a row's and a column's.
    """
    for family in range(means.size):
        last = layout.starts[family + 1] - 1
        rows, columns = layout.sizes[layout.members[last - 1]], layout.sizes[layout.members[last]]
        freedoms[family], means[family] = 0.0, 0.0
        for start in range(layout.offsets[family], layout.offsets[family + 1], rows * columns):
            margins[: rows + columns] = 0.0
            for row in range(rows):
                for column in range(columns):
                    margins[row] += counts[start + row * columns + column]
                    margins[rows + column] += counts[start + row * columns + column]
            used_rows, used_columns, total = 0, 0, 0.0
            for at in range(rows + columns):
                used_rows += at < rows and margins[at] > 0
                used_columns += at >= rows and margins[at] > 0
                total += margins[at] if at < rows else 0.0
                margins[at] = math.floor(margins[at] + 0.5)  # weights need not be whole
            if used_rows < 2 or used_columns < 2:
                continue
            freedoms[family] += (used_rows - 1) * (used_columns - 1)
            total = math.floor(total + 0.5)
            for across in margins[:rows]:
                for down in margins[rows : rows + columns]:
                    if 0 < across < total and 0 < down < total:
                        means[family] += _cell_mean(across, down, total)
