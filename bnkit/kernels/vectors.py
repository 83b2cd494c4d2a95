"""Vector operations that numba does not find by itself. LLVM lowers them for any processor."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from bnkit.kernels.compiler import Bits, Floats, inlined

LANES = 4  # floats in one `add_lanes`
BLOCK = 64  # floats that a block operation takes at once, and bits in a word
_FEW_BITS = 2  # whose weights are fetched sooner than a whole block

_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _vector_at(context: Any, builder: Any, kind: Any, array: Any, start: Any, lanes: int) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    vector = ir.VectorType(context.get_data_type(kind.dtype), lanes)
    return builder.bitcast(first, vector.as_pointer()), vector


@_intrinsic
def popcount(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@_intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 0))

    return types.int64(types.uint64), generate


@_intrinsic
def matches(_: Any, codes: Any, start: Any, state: Any) -> Any:
    """A word whose bit i says whether codes[start + i] is `state`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, vector = _vector_at(context, builder, codes, arguments[0], arguments[1], 64)
        first = builder.insert_element(vector(None), arguments[2], ir.IntType(32)(0))
        repeated = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 64)(None))
        equal = builder.icmp_signed("==", builder.load(pointer, align=1), repeated)
        return builder.bitcast(equal, ir.IntType(64))

    return types.uint64(codes, types.int64, codes.dtype), generate


@_intrinsic
def add_lanes(_: Any, sums: Any, at: Any, terms: Any, start: Any) -> Any:
    """sums.flat[at : at + LANES] += terms.flat[start : start + LANES]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, _ = _vector_at(context, builder, sums, arguments[0], arguments[1], LANES)
        source, _ = _vector_at(context, builder, terms, arguments[2], arguments[3], LANES)
        total = builder.fadd(builder.load(target, align=8), builder.load(source, align=8))
        builder.store(total, target, align=8)
        return context.get_dummy_value()

    return types.void(sums, types.int64, terms, types.int64), generate


def _block_at(context: Any, builder: Any, kind: Any, array: Any, slot: Any) -> Any:
    start = builder.mul(slot, slot.type(BLOCK))
    return _vector_at(context, builder, kind, array, start, BLOCK)[0]


@_intrinsic
def add_product(_: Any, sums: Any, at: Any, left: Any, slot: Any, factors: Any, other: Any) -> Any:
    """sums[at] += left[slot] * factors[other], for rows of BLOCK floats. A factor may be one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target = _block_at(context, builder, sums, *arguments[:2])
        first = builder.load(_block_at(context, builder, left, *arguments[2:4]), align=8)
        if factors.ndim == 2:
            second = builder.load(_block_at(context, builder, factors, *arguments[4:]), align=8)
        else:
            one = builder.load(
                _vector_at(context, builder, factors, arguments[4], arguments[5], 1)[0], align=8
            )
            second = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), BLOCK)(None))
        product = builder.fmul(first, second, flags=["contract"])
        total = builder.fadd(builder.load(target, align=8), product, flags=["contract"])
        builder.store(total, target, align=8)
        return context.get_dummy_value()

    return types.void(sums, types.int64, left, types.int64, factors, types.int64), generate


def _sum(builder: Any, terms: Any) -> Any:
    width = BLOCK
    while width := width // 2:
        places = ir.VectorType(ir.IntType(32), width)
        halves = (places(list(range(start, start + width))) for start in (0, width))
        terms = builder.fadd(*(builder.shuffle_vector(terms, terms, own) for own in halves))
    return builder.extract_element(terms, ir.IntType(32)(0))


@_intrinsic
def _sum_where(_: Any, terms: Any, slot: Any, word: Any) -> Any:
    """The sum of those floats of a block whose bits are set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = builder.load(_block_at(context, builder, terms, *arguments[:2]), align=8)
        flags = builder.bitcast(arguments[2], ir.VectorType(ir.IntType(1), BLOCK))
        return _sum(builder, builder.select(flags, block, block.type(None)))

    return types.float64(terms, types.int64, types.uint64), generate


@_intrinsic
def _add_in_any_order(_: Any, total: Any, term: Any) -> Any:
    """So that a loop of these can use vectors."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments, flags=["reassoc", "nsz"])

    return types.float64(types.float64, types.float64), generate


@_intrinsic
def dot(_: Any, left: Any, slot: Any, right: Any, other: Any) -> Any:
    """left[slot] @ right[other], for rows of BLOCK floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.load(_block_at(context, builder, left, *arguments[:2]), align=8)
        second = builder.load(_block_at(context, builder, right, *arguments[2:]), align=8)
        return _sum(builder, builder.fmul(first, second))

    return types.float64(left, types.int64, right, types.int64), generate


@_intrinsic
def expect_short_loops(_: Any) -> Any:
    """Tell LLVM not to unroll or widen this function's loops: they end before that would pay."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.function.attributes.add("optsize")
        return context.get_dummy_value()

    return types.void(), generate


@inlined
def intersect(left: Bits, right: Bits, out: Bits) -> None:
    for word in range(out.size):
        out[word] = left[word] & right[word]


@inlined
def count_common(left: Bits, right: Bits) -> int:
    total = 0
    for word in range(left.size):
        total += popcount(left[word] & right[word])
    return total


@inlined
def count_two(left: Bits, first: Bits, second: Bits) -> tuple[int, int]:
    """`count_common` with two bitsets, for one reading of `left`."""
    with_first = with_second = 0
    for word in range(left.size):
        with_first += popcount(left[word] & first[word])
        with_second += popcount(left[word] & second[word])
    return with_first, with_second


@inlined
def weigh_words(left: Bits, right: Bits, by_word: Floats) -> float:
    """The weight of the common rows, where all those of a word weigh the same."""
    total = 0.0
    for word in range(left.size):
        total = _add_in_any_order(total, popcount(left[word] & right[word]) * by_word[word])
    return total


@inlined
def weigh_common(left: Bits, right: Bits, weights: Floats) -> float:
    total = 0.0
    for word in range(left.size):
        rows, own = left[word] & right[word], 0.0
        if popcount(rows) > _FEW_BITS:
            own = _sum_where(weights, word, rows)
        else:
            for _ in range(_FEW_BITS):  # as often for each word, so that no branch is mispredicted
                own += weights[np.uint64(64 * word + (lowest_bit(rows) & 63))] * (rows != 0)
                rows &= rows - np.uint64(1)
        total += own
    return total
