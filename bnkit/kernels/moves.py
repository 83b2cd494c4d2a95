"""The best single change to a DAG, for hill climbing with a tabu list."""

import numpy as np

from bnkit.kernels.compiler import Flags, Floats, Ints, inlined, kernel

_TIE = 1e-9  # gains this close, relative to their size, are equal, and the first found wins


@inlined
def _reaches(arcs: Flags, start: int, goal: int, stack: Ints, seen: Flags) -> bool:
    """Whether a path other than a direct arc leads from `start` to `goal`."""
    for node in range(seen.size):
        seen[node] = False
    stack[0], depth = start, 1
    while depth > 0:
        depth -= 1
        node = stack[depth]
        for child in range(seen.size):
            if arcs[node, child] and not seen[child] and (node != start or child != goal):
                if child == goal:
                    return True
                stack[depth], seen[child] = child, True
                depth += 1
    return False


@kernel
def best_move(
    arcs: Flags, gains: Floats, tops: Floats, keys: Ints, tabu: Ints, stack: Ints, seen: Flags
) -> tuple[int, int, bool, float]:
    """(parent, child, is_reversal, gain) of the best change that keeps the graph acyclic.

    gains[p, c] is what adding or removing that arc gains. A graph's key is the XOR of its arcs'
    `keys`; tabu[0] is that of the present graph, and the rest may not be revisited. No move
    of an arc from p gains more than tops[p], which is tightened on the way.
    """
    best = (-1, -1, False, -np.inf)
    bar = -np.inf
    for parent in range(seen.size):
        if not tops[parent] > bar:
            continue
        tops[parent] = -np.inf
        for child in range(seen.size):
            for reverse in range(1 + arcs[parent, child]):
                gain, key = gains[parent, child], tabu[0] ^ keys[parent, child]
                if reverse:
                    gain, key = gain + gains[child, parent], key ^ keys[child, parent]
                tops[parent] = gain if gain > tops[parent] else tops[parent]
                if not gain > bar:
                    continue
                is_legal = True
                for visited in tabu:
                    is_legal &= visited != key
                if is_legal and reverse:
                    is_legal = not _reaches(arcs, parent, child, stack, seen)
                elif is_legal and not arcs[parent, child]:
                    is_legal = not (
                        arcs[child, parent] or _reaches(arcs, child, parent, stack, seen)
                    )
                if is_legal:
                    best, bar = (parent, child, reverse == 1, gain), gain + _TIE * (1 + abs(gain))
    return best
