"""Marginal MAP: the best joint state of some variables, with the others summed out.

It is the branch and bound of Park and Darwiche (2003). Maximising a variable before another is
summed out can only raise the result, so any order of elimination gives an upper bound. Where the
order that sums first is affordable, the bound is exact, and there is nothing to search.
"""

import numpy as np

from bnkit.errors import LimitError
from bnkit.inference.engine import Engine
from bnkit.kernels.compiler import Codes, Floats, Ints
from bnkit.kernels.elimination import GAP, SUMMED

_TIE = 1e-11  # nats; a branch must promise more than rounding
_BATCH = 64  # branches bounded in one call
_MOST_WORK = 2**31  # cells, over all the bounds: about half a minute
_BRANCH_WORK = 2**10  # what a branch costs besides its cells


def marginal_map(engine: Engine, evidence: Codes, wanted: Ints) -> Codes:
    """The one row of possible `evidence`, with its gaps among `wanted` filled."""
    parts = [member.for_maximising(evidence, wanted) for member in engine.members]
    cost = _BRANCH_WORK + sum(part.plan.cells for part, _ in parts)
    start = np.where(evidence < 0, SUMMED, evidence).astype(np.int16)
    start[wanted] = evidence[wanted]
    # The variables that are eliminated first loosen the bound most, so they are fixed first.
    first, kept = parts[0]
    order = [v for v in kept[first.plan.order].tolist() if start[v, 0] == GAP]

    def bound(rows: Codes) -> Floats:
        bounds = [part.maximum(rows[kept]) for part, kept in parts]
        return np.asarray(np.logaddexp.reduce(engine.log_shares + bounds, axis=0))

    # What elimination itself picks is the first answer to beat, and often meets the bound.
    best_row, work = start.copy(), 0
    best_row[order] = first.complete(start[kept])[np.searchsorted(kept, order)]
    if len(parts) == 1 and set(kept[first.plan.order][::-1][: len(order)].tolist()) == set(order):
        return best_row
    (best,) = bound(best_row)
    waiting = [(0, start, bound(start))]
    while waiting:
        depth, rows, bounds = waiting.pop()
        if not (is_open := bounds > best + _TIE).any():
            continue
        if depth == len(order):
            best, best_row = bounds[0], rows[:, :1]
            continue
        states = engine.members[0].plan.layout.sizes[order[depth]]
        rows = np.repeat(rows[:, is_open], states, axis=1)
        rows[order[depth]] = np.arange(rows.shape[1]) % states
        work += rows.shape[1] * cost
        if work > _MOST_WORK:
            raise LimitError(
                f"The search for the most probable joint state of these {len(order)} variables "
                "passed its limit; ask about fewer, or about all, which is easier."
            )
        bounds = bound(rows)
        ranked = np.argsort(-bounds, kind="stable")
        # The most promising branch goes alone, to find a good answer soon.
        batches = np.split(ranked, range(1, len(ranked), _BATCH))
        waiting += [(depth + 1, rows[:, own], bounds[own]) for own in reversed(batches)]
    return best_row
