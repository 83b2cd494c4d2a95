"""Simulated annealing over orders of the variables.

Under an order, each variable takes its best candidate parent set among the variables before it
(Teyssier and Koller, 2005). A move takes one variable out, and draws its new place from all places
at once, each with a chance in proportion to exp(score / temperature).
"""

from typing import NamedTuple, Self

import numpy as np

from bnkit.kernels.compiler import Floats, Indices, Ints, inlined, kernel
from bnkit.kernels.vectors import expect_short_loops

_NEGLIGIBLE = -20.0  # the logarithm of a chance that is not worth working out


class Candidates(NamedTuple):
    """Variable v has those in starts[v]:starts[v + 1], best first. The last has no parents."""

    starts: Ints
    children: Indices
    parents: Indices  # a row for each candidate, padded with the number of variables
    scores: Floats
    holder_starts: Ints
    holders: Ints  # the candidates in which each variable is a parent


class Ordering(NamedTuple):
    """An order, and room to work in."""

    order: Ints
    places: Ints  # by variable; the padding comes last, and has the place -1
    chosen: Ints  # by variable: its candidate
    crossed: Ints  # by variable: its candidate if the moving variable were on its other side
    own: Ints  # by place: the moving variable's candidate there
    chances: Floats  # by place

    @classmethod
    def of(cls, order: Ints) -> Self:
        chosen, crossed, own = np.zeros((3, len(order)), np.int64)
        places = np.append(order.argsort(), -1)
        return cls(order.copy(), places, chosen, crossed, own, np.empty(len(order)))


@inlined
def _fits(candidates: Candidates, candidate: int, places: Ints, place: int) -> bool:
    """Whether all of a candidate's parents come before a place."""
    for slot in range(candidates.parents.shape[1]):
        parent = candidates.parents[candidate, slot]
        if places[parent] >= place:
            return False
        if parent == places.size - 1:
            break
    return True


@inlined
def _first_fit(candidates: Candidates, candidate: int, places: Ints, place: int) -> int:
    while not _fits(candidates, candidate, places, place):
        candidate += 1
    return candidate


@inlined
def _tuck(candidates: Candidates, state: Ordering, moving: int) -> None:
    """Put `moving` after all but its descendants, which costs no arc. It can then take any parents
    that close no cycle, as with the tuck of GRaSP (Lam, Andrews and Ramsey, 2022)."""
    order, places, chosen, is_descendant, held, _ = state
    count, free, holding = order.size, places[moving], 0
    for variable in range(count):
        is_descendant[variable] = variable == moving
    for place in range(places[moving], count):
        variable = order[place]
        for slot in range(candidates.parents.shape[1]):
            parent = candidates.parents[chosen[variable], slot]
            if parent == count:
                break
            is_descendant[variable] |= is_descendant[parent]
        if is_descendant[variable]:
            held[holding] = variable
            holding += 1
        else:
            order[free], places[variable] = variable, free
            free += 1
    for variable in held[:holding]:
        order[free], places[variable] = variable, free
        free += 1


@inlined
def _weigh_places(candidates: Candidates, state: Ordering, moving: int) -> None:
    """Write what the score would gain with `moving` at each place."""
    order, places, chosen, crossed, own, gains = state
    count, home, scores = order.size, places[moving], candidates.scores
    for variable in range(count):
        crossed[variable] = chosen[variable]
    for slot in range(candidates.holder_starts[moving], candidates.holder_starts[moving + 1]):
        holder = candidates.holders[slot]
        child = candidates.children[holder]
        if holder == chosen[child]:
            places[moving] = count
            crossed[child] = _first_fit(candidates, holder, places, places[child])
        elif holder < crossed[child] and places[child] < home:
            places[moving] = -1
            if _fits(candidates, holder, places, places[child]):
                crossed[child] = holder
    places[moving] = home

    candidate, latest = candidates.starts[moving], count  # the place of its last parent
    for place in range(count - 1, -1, -1):
        bound = place + (place > home)
        if latest >= bound:
            candidate = _first_fit(candidates, candidate, places, bound)
            latest = -1
            for slot in range(candidates.parents.shape[1]):
                latest = max(latest, places[candidates.parents[candidate, slot]])
        own[place], gains[place] = candidate, scores[candidate] - scores[chosen[moving]]
    for step in (-1, 1):
        others = 0.0
        for place in range(home + step, count if step > 0 else -1, step):
            others += scores[crossed[order[place]]] - scores[chosen[order[place]]]
            gains[place] += others


@inlined
def _draw(gains: Floats, temperature: float, uniform: float) -> int:
    best, total, last, chance = -np.inf, 0.0, np.nan, 0.0
    for gain in gains:
        best = max(best, gain)
    for place in range(gains.size):
        if gains[place] != last:  # most neighbouring places score alike
            last = gains[place]
            exponent = (last - best) / temperature
            chance = np.exp(exponent) if exponent > _NEGLIGIBLE else 0.0
        total += chance
        gains[place] = total
    place = 0
    while gains[place] <= uniform * total:
        place += 1
    return place


@inlined
def _move(state: Ordering, moving: int, goal: int) -> None:
    home = state.places[moving]
    step = 1 if goal > home else -1
    for place in range(home, goal, step):
        passed = state.order[place + step]
        state.order[place], state.places[passed] = passed, place
        state.chosen[passed] = state.crossed[passed]
    state.order[goal], state.places[moving], state.chosen[moving] = moving, goal, state.own[goal]


@kernel
def anneal(
    candidates: Candidates, state: Ordering, temperatures: Floats, uniforms: Floats, uses: Floats
) -> None:
    """Move every variable once at each temperature, and count the uses of each candidate."""
    expect_short_loops()
    count = state.order.size
    for variable in range(count):
        first = candidates.starts[variable]
        state.chosen[variable] = _first_fit(candidates, first, state.places, state.places[variable])
    for sweep in range(temperatures.size):
        for moving in range(count):
            _tuck(candidates, state, moving)
            _weigh_places(candidates, state, moving)
            _move(state, moving, _draw(state.chances, temperatures[sweep], uniforms[sweep, moving]))
            uses[state.chosen[moving]] += 1
