"""Exact inference over a chunk of rows. Each kernel returns False if the workspace is too small."""

import numpy as np

from bnkit.kernels.compiler import Codes, Floats, Ints, inlined, kernel, subroutine
from bnkit.kernels.elimination import (
    BARREN,
    GAP,
    LINEAR,
    LOGARITHMIC,
    MAXIMUM,
    TOO_LARGE,
    Structure,
    Workspace,
    distribute,
    eliminate,
    restrict,
)
from bnkit.kernels.layout import TableLayout
from bnkit.kernels.pairs import Pairs, add_pair, join_pairs
from bnkit.kernels.vectors import expect_short_loops

# numba compiles a subroutine again for each literal argument, but not for these.
_NO_PROBE, _MAXIMUM = np.array([-1, MAXIMUM])


@inlined
def _read_row(net: Structure, work: Workspace, codes: Codes, row: int) -> int:
    """Load a row, list its gaps in elimination order, and return their number."""
    gaps = 0
    for variable in net.order:
        work.state[variable], work.gaps[gaps] = codes[variable, row], variable
        gaps += work.state[variable] < 0
    return gaps


@inlined
def _prune(net: Structure, work: Workspace, gaps: int, wanted: Ints) -> int:
    """Take the barren gaps off the list."""
    for variable in work.gaps[:gaps]:
        work.state[variable] = BARREN
    for variable in wanted:
        work.state[variable] = max(work.state[variable], GAP)
    for child in net.topological[::-1]:
        if work.state[child] != BARREN:
            for member in net.layout.members[
                net.layout.starts[child] : net.layout.starts[child + 1]
            ]:
                work.state[member] = max(work.state[member], GAP)
    kept = 0
    for variable in work.gaps[:gaps]:
        work.gaps[kept] = variable
        kept += work.state[variable] == GAP
    return kept


@subroutine
def _solve(
    net: Structure, work: Workspace, tables: Floats, gaps: int, probed: int,
    backward: bool, weight: float, counts: Floats,
) -> float:  # fmt: skip
    expect_short_loops()
    log_sum = np.nan
    for mode in range(LINEAR, LOGARITHMIC + 1):
        log_sum = eliminate(net, work, tables, gaps, probed, mode)
        if backward and np.isfinite(log_sum):
            distribute(net, work, gaps, mode, weight, probed >= 0, counts)
        if not np.isnan(log_sum):
            break
    return log_sum


@kernel
def propagate(
    net: Structure, work: Workspace, tables: Floats, codes: Codes, weights: Floats, wanted: Ints,
    log_sums: Floats, marginals: Floats, counts: Floats,
) -> bool:  # fmt: skip
    """For each row, write the log probability of the families in which it has a gap, and the
    marginals of the `wanted` variables side by side. Unless `counts` is empty, add those
    families' expected counts to it; if any variable is wanted, those of barren gaps stay zero."""
    expect_short_loops()
    backward = wanted.size > 0 or counts.size > 0
    for row in range(codes.shape[1]):
        gaps = _read_row(net, work, codes, row)
        if gaps > 0 and (counts.size == 0 or wanted.size > 0):
            gaps = _prune(net, work, gaps, wanted)
        log_sums[row] = 0.0
        if gaps > 0:
            weight = weights[row]
            log_sums[row] = _solve(net, work, tables, gaps, _NO_PROBE, backward, weight, counts)
            if log_sums[row] == TOO_LARGE:
                return False
        column = 0
        for variable in wanted:
            known = work.state[variable]
            for state in range(net.layout.sizes[variable]):
                belief = work.marginals[net.first_state[variable] + state]
                marginals[row, column] = belief if known < 0 else 1.0 * (state == known)
                column += 1
    return True


@inlined
def _add_marginal(net: Structure, solved: Workspace, weight: float, counts: Floats) -> None:
    probe = 2 * net.order.size
    member, cell, stride = solved.scope[probe, 0], solved.base[probe], solved.strides[probe, 0]
    for state in range(net.first_state[member], net.first_state[member + 1]):
        counts[np.uint64(cell)] += weight * solved.marginals[np.uint64(state)]
        cell += stride


@inlined
def _add_product(net: Structure, solved: Workspace, weight: float, counts: Floats) -> None:
    """Add the outer product of the marginals of the probe's gaps."""
    probe, values, cells = 2 * net.order.size, solved.values, solved.cells
    values[0], cells[0], filled = weight, solved.base[probe], 1
    last = solved.width[probe] - 1
    if last < 0:
        counts[cells[0]] += weight
    for slot in range(last + 1):
        member, stride = solved.scope[probe, slot], solved.strides[probe, slot]
        marginal, states = solved.marginals[net.first_state[member] :], net.layout.sizes[member]
        for cell in range(filled):
            value, at = values[cell], np.int64(cells[cell])
            for state in range(states):
                if slot == last:
                    counts[np.uint32(at + state * stride)] += value * marginal[state]
                else:
                    values[state * filled + cell] = value * marginal[state]
                    cells[state * filled + cell] = at + state * stride
        filled *= states


@inlined
def _gaps_are_independent(solved: Workspace, probe: int) -> bool:
    for slot in range(1, solved.width[probe]):
        component = solved.component[solved.scope[probe, slot]]
        for earlier in range(slot):
            if solved.component[solved.scope[probe, earlier]] == component:
                return False
    return True


@kernel
def expect_families(
    net: Structure, solved: Workspace, work: Workspace, pairs: Pairs, tables: Floats, codes: Codes,
    weights: Floats, layout: TableLayout, touching_starts: Ints, touching: Ints, counts: Floats,
) -> bool:  # fmt: skip
    """Add the expected counts of any families, in the network or not, that a gap falls in."""
    expect_short_loops()
    probe, backward = 2 * net.order.size, counts.size > 0
    for row in range(codes.shape[1]):
        gaps, weight = _read_row(net, solved, codes, row), weights[row]
        log_sum = _solve(net, solved, tables, gaps, _NO_PROBE, backward, weight, counts[:0])
        if log_sum == TOO_LARGE:
            return False
        if log_sum == -np.inf:
            continue
        _read_row(net, work, codes, row)
        length = join_pairs(net, solved, gaps, pairs) if pairs.joint.size else 0
        for gap in solved.gaps[:gaps]:
            for family in touching[touching_starts[gap] : touching_starts[gap + 1]]:
                if restrict(net, solved, layout, family, probe) != gap:
                    continue
                if solved.width[probe] == 1:
                    _add_marginal(net, solved, weight, counts)
                    continue
                if _gaps_are_independent(solved, probe):
                    _add_product(net, solved, weight, counts)
                    continue
                if length and solved.width[probe] == 2:
                    add_pair(net, solved, pairs, length, weight, counts)
                    continue
                restrict(net, work, layout, family, probe)
                linked = 0  # solve again with the probe, over just the components that it joins
                for other in solved.gaps[:gaps]:
                    joined = solved.component[other] == solved.component[gap]
                    for member in work.scope[probe, : work.width[probe]]:
                        joined |= solved.component[member] == solved.component[other]
                    work.gaps[linked] = other
                    linked += joined
                if _solve(net, work, tables, linked, gap, backward, weight, counts) == TOO_LARGE:
                    solved.needed[0] = work.needed[0]
                    return False
    return True


@inlined
def _given_later(net: Structure, work: Workspace, bucket: int, codes: Codes, row: int) -> int:
    """Where the bucket's product has the states that a row gives the gaps eliminated later."""
    message, cell = net.order.size + bucket, 0
    for slot in range(work.width[message]):
        cell += codes[work.scope[message, slot], row] * work.strides[message, slot]
    return int(work.product_at[bucket] + cell * net.layout.sizes[bucket])


@kernel
def complete(net: Structure, work: Workspace, tables: Floats, codes: Codes) -> bool:
    """Fill each row's gaps with their most probable joint state."""
    for row in range(codes.shape[1]):
        gaps = _read_row(net, work, codes, row)
        if eliminate(net, work, tables, gaps, _NO_PROBE, _MAXIMUM) == TOO_LARGE:
            return False
        for bucket in work.gaps[:gaps][::-1]:
            best, chances = 0, work.values[_given_later(net, work, bucket, codes, row) :]
            for state in range(net.layout.sizes[bucket]):
                if chances[state] > chances[best]:
                    best = state
            codes[bucket, row] = best
    return True


@kernel
def draw(
    net: Structure, work: Workspace, tables: Floats, codes: Codes, starts: Ints, uniforms: Floats,
    copies: Codes,
) -> bool:  # fmt: skip
    """Fill the gaps of each row's copies, starts[row]:starts[row + 1], from their posterior."""
    expect_short_loops()
    for row in range(codes.shape[1]):
        gaps = _read_row(net, work, codes, row)
        if _solve(net, work, tables, gaps, _NO_PROBE, gaps > 0, 0.0, tables[:0]) == TOO_LARGE:
            return False
        for bucket in work.gaps[:gaps][::-1]:
            for copy in range(starts[row], starts[row + 1]):
                start, left = _given_later(net, work, bucket, copies, copy), 0.0
                chances = work.values[start : start + net.layout.sizes[bucket]]
                for chance in chances:
                    left += chance
                left, state = left * uniforms[bucket, copy], 0
                for place in range(chances.size):
                    state = place if (left >= 0) & (chances[place] > 0) else state
                    left -= chances[place]
                copies[bucket, copy] = state
    return True


@kernel
def maximise(net: Structure, work: Workspace, tables: Floats, codes: Codes, logs: Floats) -> bool:
    """Eliminate each row's gaps in logarithms: those marked SUMMED by sum, the rest by maximum."""
    for row in range(codes.shape[1]):
        gaps = _read_row(net, work, codes, row)
        logs[row] = eliminate(net, work, tables, gaps, _NO_PROBE, _MAXIMUM)
        if logs[row] == TOO_LARGE:
            return False
    return True
