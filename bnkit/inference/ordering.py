"""Choosing the order in which variables are summed out."""

import heapq
from collections.abc import Callable, Sequence, Set
from functools import partial
from itertools import combinations
from math import inf, prod
from typing import NamedTuple

import numpy as np

from bnkit.kernels.layout import Family

Neighbours = list[set[int]]
Cost = Callable[[int, Neighbours, Sequence[int]], float]

_HUB_DEGREE = 64  # beyond this a clique cannot fit in memory, so its exact cost does not matter
_SMALL_PLAN = 20_000  # cells; not worth a second heuristic
_HOPELESS = 2**36  # cells, which no better order would bring within reach
_MOST_TRIES, _NOISE = 60, 0.1
_CELLS_A_TRY = 8000  # for each variable; eliminating so many takes some five times as long as a try


class Delay(NamedTuple):
    """Variables that wait for as long as another can go with a clique of at most `room` cells."""

    variables: Set[int]
    room: float = inf


NO_DELAY = Delay(frozenset())


def elimination_order(
    families: Sequence[Family], sizes: Sequence[int], delay: Delay = NO_DELAY, search: bool = False
) -> tuple[list[int], int]:
    """The best of a few greedy orders, and the cells in its cliques when nothing is observed.

    With `search`, it goes on to orders with slightly random costs, for as long as that is quick
    beside one elimination in the best order so far (Kjærulff, 1990).
    """
    best = _greedy(families, sizes, _fill, delay)
    if best[1] > _SMALL_PLAN:
        others = (_greedy(families, sizes, cost, delay) for cost in (_weighted_fill, _clique))
        best = min(best, *others, key=lambda plan: plan[1])
    for turn in range(_MOST_TRIES if search and best[1] < _HOPELESS else 0):
        if (turn + 1) * len(sizes) * _CELLS_A_TRY > best[1]:
            break
        noise = np.random.default_rng(turn).lognormal(0, _NOISE, len(sizes)).tolist()
        cost = partial(_jittered, (_fill, _weighted_fill)[turn % 2], noise)
        best = min(best, _greedy(families, sizes, cost, delay), key=lambda plan: plan[1])
    return best


def _jittered(
    cost: Cost, noise: list[float], variable: int, neighbours: Neighbours, sizes: Sequence[int]
) -> float:
    return cost(variable, neighbours, sizes) * noise[variable]


def _clique(variable: int, neighbours: Neighbours, sizes: Sequence[int]) -> int:
    return sizes[variable] * prod(sizes[other] for other in neighbours[variable])


def _unlinked(variable: int, neighbours: Neighbours) -> list[tuple[int, int]]:
    return [(a, b) for a, b in combinations(neighbours[variable], 2) if b not in neighbours[a]]


def _fill(variable: int, neighbours: Neighbours, sizes: Sequence[int]) -> int:
    return len(_unlinked(variable, neighbours))


def _weighted_fill(variable: int, neighbours: Neighbours, sizes: Sequence[int]) -> int:
    return sum(sizes[a] * sizes[b] for a, b in _unlinked(variable, neighbours))


def _greedy(
    families: Sequence[Family], sizes: Sequence[int], cost: Cost, delay: Delay
) -> tuple[list[int], int]:
    neighbours: Neighbours = [set() for _ in sizes]
    for family in families:
        for member in family:
            neighbours[member].update(other for other in family if other != member)

    def priority(variable: int) -> tuple[int, float, int, int]:
        if len(neighbours[variable]) > _HUB_DEGREE:
            return 2, len(neighbours[variable]), 0, variable
        cells = _clique(variable, neighbours, sizes)
        is_put_off = variable in delay.variables or cells > delay.room
        return is_put_off, cost(variable, neighbours, sizes), cells, variable

    waiting = {variable: priority(variable) for variable in range(len(sizes))}
    heap = sorted(waiting.values())
    order: list[int] = []
    cells = 0
    while waiting:
        entry = heapq.heappop(heap)
        variable = entry[-1]
        if waiting.get(variable) != entry:
            continue
        cells += _clique(variable, neighbours, sizes)
        if len(neighbours[variable]) > _HUB_DEGREE:  # hopeless, unless evidence cuts it down
            return order + sorted(waiting, key=waiting.__getitem__), cells
        del waiting[variable]
        order.append(variable)
        changed = set(neighbours[variable])
        for a, b in _unlinked(variable, neighbours):
            changed |= neighbours[a] & neighbours[b]
            neighbours[a].add(b)
            neighbours[b].add(a)
        for other in neighbours[variable]:
            neighbours[other].remove(variable)
        for other in changed - {variable}:
            waiting[other] = priority(other)
            heapq.heappush(heap, waiting[other])
    return order, cells
