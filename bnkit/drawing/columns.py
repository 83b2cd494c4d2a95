"""Sorting a network into columns beside its rules, so that no arc has to pass a box."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean

from bnkit.drawing.arcs import Arc

_FULL = 600  # points of unconnected boxes in a column, before another starts


def neighbours_in(arcs: Iterable[Arc]) -> defaultdict[str, list[str]]:
    neighbours = defaultdict(list)
    for parent, child in arcs:
        neighbours[parent].append(child)
        neighbours[child].append(parent)
    return neighbours


def columns_beside(
    first: Sequence[str], heights: Mapping[str, float], neighbours: Mapping[str, list[str]]
) -> list[list[str]]:
    """Boxes by their distance from the `first`: an arc stays in its column or goes to the next."""
    columns: list[list[str]] = []
    placed: set[str] = set()

    def spread(column: Collection[str], depth: int) -> None:
        while column:
            if depth == len(columns):
                columns.append([])
            columns[depth] += column
            placed.update(column)
            reached = dict.fromkeys(other for name in column for other in neighbours[name])
            column, depth = [name for name in reached if name not in placed], depth + 1

    spread(untangled(first, neighbours), 0)
    room = max(_FULL, sum(heights[name] for name in first))
    for name in heights:
        if name not in placed:
            has_room = [sum(heights[other] for other in column) < room for column in columns[1:]]
            spread([name], 1 + [*has_room, True].index(True))
    return columns


def settled(wishes: Sequence[float], heights: Sequence[float]) -> list[float]:
    """Centres for boxes in this order, top down, as near their wishes as they can be and not touch.

    Boxes that would overlap pool into a run, which stands at the mean of their wishes.
    """
    drops = [sum(heights[:place]) + height / 2 for place, height in enumerate(heights)]
    runs: list[list[float]] = []
    for wish, drop in zip(wishes, drops):
        runs.append([wish + drop])
        while len(runs) > 1 and fmean(runs[-1]) > fmean(runs[-2]):
            runs[-2:] = [runs[-2] + runs[-1]]
    tops = [fmean(run) for run in runs for _ in run]
    return [top - drop for top, drop in zip(tops, drops)]


def untangled(names: Sequence[str], neighbours: Mapping[str, list[str]]) -> list[str]:
    """Depth first through the network, which keeps a tree's arcs from crossing."""
    places = {name: place for place, name in enumerate(names)}
    visited: dict[str, None] = {}
    waiting = list(reversed(names))
    while waiting:
        if (name := waiting.pop()) not in visited:
            visited[name] = None
            waiting += sorted(
                neighbours[name], key=lambda n: (-len(neighbours[n]), -places.get(n, 0))
            )
    return [name for name in visited if name in places]
