"""Sweeps over one column's codes, where -1 is a gap.

NumPy widens every code to eight bytes first, so long columns of one-byte codes go to kernels.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bnkit.kernels.compiler import Ints, kernel
from bnkit.kernels.vectors import matches, popcount

_WORTH_COMPILING = 50_000  # rows
_FEW_STATES = 32  # up to this many, comparing 64 rows at once with each state beats a histogram

Bytes = NDArray[np.int8]


def empty_bytes(size: int) -> Bytes:
    """From Arrow's pool, which reuses pages that malloc would hand back and fault in again."""
    return np.frombuffer(pa.allocate_buffer(size), np.int8)


def occurrences(codes: NDArray[Any], states: int) -> Ints:
    """The number of rows in each state."""
    if not _is_long_bytes(codes) or states > _FEW_STATES:
        return np.bincount(np.add(codes, 1, dtype=np.intp), minlength=states + 1)[1:]
    whole = len(codes) // 64 * 64
    counts = occurrences(codes[whole:], states)
    _count_states(_read_only(codes[:whole]), counts)
    return counts


def recoded(codes: NDArray[Any], lookup: NDArray[Any]) -> NDArray[Any]:
    """lookup[codes], so its last entry is for a gap. It may be `codes` itself."""
    if lookup[-1] == -1 and (lookup[:-1] == np.arange(len(lookup) - 1)).all():
        return codes
    lookup = lookup.astype(np.min_scalar_type(min(lookup.min(), -lookup.max() - 1)))
    if not _is_long_bytes(codes) or lookup.dtype != np.int8:
        return lookup.take(codes)
    result = empty_bytes(len(codes))
    _look_up(_read_only(codes), np.append(np.resize(lookup, 255), lookup[-1]), result)
    return result


def as_bytes(integers: NDArray[Any]) -> Bytes | None:
    """The integers in one byte each, if there are many and they all fit."""
    if len(integers) < _WORTH_COMPILING or integers.dtype.kind == "f":
        return None
    result = empty_bytes(len(integers))
    return result if _narrow(_read_only(integers), result) else None


def _is_long_bytes(codes: NDArray[Any]) -> bool:
    return len(codes) >= _WORTH_COMPILING and codes.dtype == np.int8 and codes.flags.c_contiguous


def _read_only(codes: NDArray[Any]) -> NDArray[Any]:
    """So that a kernel is compiled once, whether or not the array can be written."""
    view = codes.view()
    view.flags.writeable = False
    return view


@kernel
def _count_states(codes: Bytes, counts: Ints) -> None:
    for state in range(counts.size):
        total = 0
        for start in range(0, codes.size, 64):
            total += popcount(matches(codes, start, state))
        counts[state] += total


@kernel
def _look_up(codes: Bytes, lookup: Bytes, result: Bytes) -> None:
    for row in range(codes.size):
        result[row] = lookup[np.uint8(codes[row])]


@kernel
def _narrow(integers: NDArray[Any], result: Bytes) -> bool:
    fits = True
    for row in range(integers.size):
        result[row] = integers[row]
        fits &= np.int8(integers[row]) == integers[row]
    return fits
