"""The default structure search: over orders of the variables.

Annealing takes turns with scoring the neighbours of the parent sets that it used, so the rows are
read once for a batch of families, and never for a move. A few variables are solved exactly.
"""

import logging
import math
from graphlib import CycleError, TopologicalSorter

import numpy as np

from bnkit.kernels.compiler import Flags, Floats, Ints
from bnkit.kernels.orders import Ordering, anneal
from bnkit.learning.structure.pool import Pool
from bnkit.learning.structure.space import TIE, SearchSpace, graph_of

_EXACT_VARIABLES = 12  # more have too many parent sets to score
_ENUMERATED_ROWS = 1e9  # counted, over all families, in trying every small parent set
_CYCLES = 8  # of heating and cooling, at an effort of 1
_WIDE = 450  # variables; with more there are fewer cycles, since each costs their square
_STAGES, _SWEEPS = 4, 20  # in a cycle, and in a stage; the pool grows after each stage
_HOT = (300.0, 30.0, 10.0)  # nats, by turns: the cost of the arcs that a detour needs varies
_COLD, _FROZEN = 1.0, 0.01
_GROWN = 4  # families for each variable, after a stage


def order_search(space: SearchSpace, start: Flags, effort: float, seed: int) -> Flags:
    """The best graph found, which scores at least as well as `start`."""
    pool, count = Pool(space), len(start)
    best = pool.add_graph(start)
    is_small = count <= _EXACT_VARIABLES
    if pool.add_all(count if is_small else 2, effort * _ENUMERATED_ROWS) and is_small:
        return graph_of(pool.parents[_crossed(pool, best, _optimum(pool))])

    rng, cycles = np.random.default_rng(seed), math.ceil(effort * _CYCLES * min(1, _WIDE / count))
    quench = np.geomspace(_COLD, _FROZEN, _SWEEPS // 2)
    pool.explore(np.union1d(pool.least, best))
    for cycle in range(cycles):
        found, cooling = best, np.geomspace(_HOT[cycle % len(_HOT)], _COLD, _STAGES * _SWEEPS)
        for temperatures in np.split(cooling, _STAGES):
            found, uses = _annealed(pool, found, temperatures, rng)
            uses[pool.is_grown] = 0
            busiest = np.argsort(-uses, kind="stable")[: _GROWN * count]
            pool.grow(busiest[uses[busiest] > 0])
        best = _crossed(pool, best, _annealed(pool, found, quench, rng)[0])
        pool.explore(best)
        message = "Search cycle %d of %d: %.2f"
        logging.getLogger("bnkit").debug(message, cycle + 1, cycles, pool.scores[best].sum())
    while True:
        best = _crossed(pool, best, _annealed(pool, best, quench, rng)[0])
        if not pool.explore(best):
            return graph_of(pool.parents[best])


def _annealed(
    pool: Pool, graph: Ints, temperatures: Floats, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """The graph that annealing leads to, as a family for each variable; and each family's uses."""
    candidates, numbers = pool.candidates()
    state, uses = Ordering.of(_order_of(pool, graph)), np.zeros(len(numbers))
    anneal(candidates, state, temperatures, rng.random((len(temperatures), len(graph))), uses)
    return numbers[state.chosen], np.bincount(numbers, uses, len(pool.scores)).astype(float)


def _order_of(pool: Pool, graph: Ints) -> Ints:
    """Parents first. A cycle raises CycleError."""
    sorter = TopologicalSorter(dict(enumerate(pool.parents[graph].tolist())))
    return np.array([variable for variable in sorter.static_order() if variable < len(graph)])


def _crossed(pool: Pool, first: Ints, second: Ints) -> Ints:
    """The better graph, with each separate region in which the other is better (partition
    crossover). So a large graph need not come right everywhere in one cycle."""
    from scipy.sparse.csgraph import connected_components

    if pool.scores[second].sum() > pool.scores[first].sum() + TIE:
        first, second = second, first
    differences = graph_of(pool.parents[first]) ^ graph_of(pool.parents[second])
    _, regions = connected_components(differences, directed=False)
    gains = np.bincount(regions, pool.scores[second] - pool.scores[first])
    for region in np.flatnonzero(gains > TIE):
        mixed = np.where(regions == region, second, first)
        try:
            _order_of(pool, mixed)
        except CycleError:
            continue
        first = mixed
    return first


def _optimum(pool: Pool) -> Ints:
    """The best graph in the pool, by dynamic programming over the subsets of the variables
    (Silander and Myllymaki, 2006)."""
    count = len(pool.least)
    bits, subsets = 1 << np.arange(count), np.arange(2**count)
    masks = np.append(bits, 0)[pool.parents].sum(axis=1)
    within = np.full((count, len(subsets)), -np.inf)  # each child's best score from each subset
    within[pool.children, masks] = pool.scores
    for bit in bits:
        np.maximum(within, within[:, subsets & ~bit], out=within)
    totals, lasts = np.zeros(len(subsets)), np.zeros(len(subsets), int)
    for size in range(1, count + 1):
        layer = subsets[np.bitwise_count(subsets) == size, None]
        rest = layer & ~bits
        options = np.where(layer & bits, totals[rest] + within[np.arange(count), rest], -np.inf)
        totals[layer[:, 0]], lasts[layer[:, 0]] = options.max(axis=1), options.argmax(axis=1)
    graph, left = pool.least.copy(), subsets[-1]
    for _ in range(count):
        child = lasts[left]
        left &= ~bits[child]
        fits = (pool.children == child) & (masks & ~left == 0)
        graph[child] = np.where(fits, pool.scores, -np.inf).argmax()
    return graph
