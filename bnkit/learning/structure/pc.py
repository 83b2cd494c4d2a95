"""The PC algorithm, in the stable form of Colombo and Maathuis (2014), on batches of G-tests."""

from collections.abc import Iterator
from itertools import combinations, islice
from math import inf, prod

from bnkit.data.dataset import Dataset
from bnkit.errors import LimitError, notify
from bnkit.graph.dag import DAG
from bnkit.kernels.layout import MAX_CELLS, Family
from bnkit.learning.structure.constraints import Arc, Constraints
from bnkit.learning.structure.independence import g_tests
from bnkit.learning.structure.orientation import oriented
from bnkit.learning.structure.space import MAX_FAMILY_CELLS

MAX_VARIABLES = 500  # every pair of them is tested many times
_MOST_GIVEN = 5
_CELLS_A_ROW = 4  # a conditional test on a sparser table could not find a dependence
_WAVES = (4, 28, 480)  # sets of one size that a pair is tested on, in each pass that it survives

Pair = tuple[int, int]
Separators = dict[Pair, tuple[float, Family]]  # the highest p-value, and what was given for it


def pc(rows: Dataset, constraints: Constraints, level: float) -> DAG:
    """Always a DAG: where tests conflict, the clearer collider wins. Each test uses the rows that
    have all its variables."""
    names = [variable.name for variable in rows.variables]
    if len(names) > MAX_VARIABLES:
        raise LimitError(
            f"PC takes up to {MAX_VARIABLES} variables, not {len(names):,}; use the default "
            "method, or choose some with `Screen` first."
        )
    required, forbidden = set(constraints.required), set(constraints.forbidden)
    pairs = {(a, b): (names[a], names[b]) for a, b in combinations(range(len(names)), 2)}
    kept = [pair for pair, arc in pairs.items() if {arc, arc[::-1]} & required]
    doubted = [
        pair
        for pair, arc in pairs.items()
        if required.isdisjoint([arc, arc[::-1]])
        and not forbidden.issuperset([arc, arc[::-1]])
        and rows.sizes[pair[0]] * rows.sizes[pair[1]] <= MAX_FAMILY_CELLS
    ]
    joined, separators = _skeleton(rows, kept, doubted, level)

    arcs: dict[Arc, None] = {}
    for first, middle, second in _colliders(rows, list(joined), separators):
        both = [(names[end], names[middle]) for end in (first, second)]
        if not any(arc[::-1] in arcs or arc in constraints.ruled_out for arc in both):
            arcs |= dict.fromkeys(both)
    dag = oriented(names, arcs, {pairs[pair]: 0.0 for pair in joined}, constraints)
    bits = {arc: own for pair, own in joined.items() for arc in (pairs[pair], pairs[pair][::-1])}
    return _fitting(dag, bits, rows)


def _fitting(dag: DAG, bits: dict[Arc, float], rows: Dataset) -> DAG:
    """The graph without the weakest parents of any variable whose table would be too large."""
    sizes, edges = dict(zip(dag.variables, rows.sizes.tolist())), []
    cells, most = dict(sizes), min(MAX_FAMILY_CELLS, MAX_CELLS // len(sizes))
    for parent, child in sorted(dag.edges, key=lambda arc: -bits[arc]):
        if cells[child] * sizes[parent] <= most or bits[parent, child] == inf:
            cells[child] *= sizes[parent]
            edges.append((parent, child))
    if dropped := len(dag.edges) - len(edges):
        notify(f"Left out the {dropped:,} weakest of PC's arcs, whose tables would be too large.")
    return DAG(edges, dag.variables)


def _skeleton(
    rows: Dataset, kept: list[Pair], doubted: list[Pair], level: float
) -> tuple[dict[Pair, float], Separators]:
    """The pairs that no set of their neighbours separates, each with the fewest bits that it shared
    in any test; and the separators of the rest."""
    separators: Separators = {}
    strengths: dict[Pair, float] = {}
    for size in range(_MOST_GIVEN + 1):
        strongest = sorted(doubted, key=lambda pair: -strengths.get(pair, 0))
        neighbours = _neighbours(len(rows.sizes), kept + strongest)
        waiting = {pair: _tests_of(pair, neighbours, size) for pair in doubted}
        for wave in _WAVES:
            offered = (test for own in waiting.values() for test in islice(own, wave))
            tests = _affordable(rows, list(offered))
            results = g_tests(rows, tests, are_counts=True)
            for test, p_value, bits in zip(tests, results.p_value.tolist(), results.bits.tolist()):
                pair = test[-2], test[-1]
                strengths[pair] = min(strengths.get(pair, inf), round(bits, 9))
                if p_value >= level:
                    found = round(p_value, 9), test[:-2]
                    separators[pair] = max(separators.get(pair, found), found)
                    waiting.pop(pair, None)
        doubted = list(waiting)
    return dict.fromkeys(kept, inf) | {pair: strengths[pair] for pair in doubted}, separators


def _tests_of(pair: Pair, neighbours: list[list[int]], size: int) -> Iterator[Family]:
    """Sets from the neighbours of either end, with those of the strongest neighbours first."""
    if size == 0:
        yield pair
        return
    sides = [[other for other in neighbours[end] if other not in pair] for end in pair]
    seen = set()
    for last in range(size - 1, max(map(len, sides))):
        for side in (side for side in sides if last < len(side)):
            for others in combinations(side[:last], size - 1):
                if (given := tuple(sorted((*others, side[last])))) not in seen:
                    seen.add(given)
                    yield (*given, *pair)


def _colliders(rows: Dataset, joined: list[Pair], separators: Separators) -> list[Family]:
    """The unshielded triples whose ends depend more once the middle is given, clearest first."""
    neighbours = _neighbours(len(rows.sizes), joined)
    triples = [
        (*separators[ends][1], middle, *ends)
        for middle, own in enumerate(neighbours)
        for ends in combinations(sorted(own), 2)
        if ends in separators and middle not in separators[ends][1]
    ]
    tests = _affordable(rows, triples)
    p_values = g_tests(rows, tests, are_counts=True).p_value.tolist()
    return [
        (first, middle, second)
        for p_value, (*_, middle, first, second) in sorted(zip(p_values, tests))
        if p_value < separators[first, second][0]
    ]


def _neighbours(count: int, pairs: list[Pair]) -> list[list[int]]:
    neighbours: list[list[int]] = [[] for _ in range(count)]
    for first, second in pairs:
        neighbours[first].append(second)
        neighbours[second].append(first)
    return neighbours


def _affordable(rows: Dataset, tests: list[Family]) -> list[Family]:
    sizes = rows.sizes.tolist()
    most = min(MAX_FAMILY_CELLS, _CELLS_A_ROW * rows.weight)
    return [test for test in tests if len(test) == 2 or prod(sizes[v] for v in test) <= most]
