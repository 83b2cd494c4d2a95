"""Hints that give a layout the shape of a page and not of a ribbon."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from bnkit.graph.drawing.arcs import Arc

_PAGE = 1.5  # width over height
_GAPS = (45, 25)  # points between boxes, across and down


class Arrangement(NamedTuple):
    direction: str  # of the arcs: "LR" or "TB"
    spans: dict[Arc, int]  # the arcs that skip layers, and how many layers they cross
    spacers: list[Arc]  # invisible arcs that stack loose boxes
    layers: dict[str, int]


def arrange(names: Sequence[str], arcs: Collection[Arc], size: tuple[float, float]) -> Arrangement:
    """For Graphviz's layered layout, of boxes of about this (width, height)."""
    layers = _layers(names, arcs)
    depth, breadth = max(layers.values()) + 1, max(Counter(layers.values()).values())
    width, height = size[0] + _GAPS[0], size[1] + _GAPS[1]

    def misfit(ratio: float) -> float:
        return abs(math.log(ratio / _PAGE))

    sideways = misfit(depth * width / (breadth * height))
    downwards = misfit(breadth * width / (depth * (height + _GAPS[1])))
    across = sideways <= downwards
    rows = math.sqrt(len(names) * width / height / _PAGE)
    room = max(4, math.ceil(rows if across else len(names) / max(rows, 1)))  # boxes in a layer

    degree = Counter(name for arc in arcs for name in arc)
    leaves = defaultdict(list)
    for parent, child in arcs:
        if degree[child] == 1:
            leaves[parent].append(child)
    spans = {}
    for parent, own in leaves.items():
        steps = math.ceil(len(own) / room)
        for place, child in enumerate(own):
            if place % steps:
                spans[parent, child] = 1 + place % steps
                layers[child] += place % steps

    loose = [name for name in names if not degree[name]]
    length = max(depth, math.ceil(len(loose) / room))
    chains = [loose[start : start + length] for start in range(0, len(loose), length)]
    spacers = [pair for chain in chains for pair in pairwise(chain)]
    layers |= {name: layer for chain in chains for layer, name in enumerate(chain)}
    return Arrangement("LR" if across else "TB", spans, spacers, layers)


def _layers(names: Sequence[str], arcs: Collection[Arc]) -> dict[str, int]:
    """The longest path to each box. Two overlaid networks may have cycles, where it stops."""
    children, waiting = defaultdict(list), Counter(child for _, child in arcs)
    for parent, child in arcs:
        children[parent].append(child)
    layers = dict.fromkeys(names, 0)
    ready = [name for name in names if not waiting[name]]
    for name in ready:
        for child in children[name]:
            layers[child] = max(layers[child], layers[name] + 1)
            waiting[child] -= 1
            if not waiting[child]:
                ready.append(child)
    return layers
