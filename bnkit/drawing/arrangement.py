"""Hints that give a layout the shape of a page and not of a ribbon."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from bnkit.drawing.arcs import Arc

_PAGE = 1.5  # width over height
_ALONG, _BESIDE = 38, 16  # points between layers, and between the boxes of one
_MOST_DEEP = 18  # layers, before a thin network is folded


class Arrangement(NamedTuple):
    direction: str  # of the arcs: "LR" or "TB"
    layers: dict[str, int]
    spans: dict[Arc, int]  # the arcs that skip layers, and how many layers they cross
    turned: set[Arc]  # the arcs that run against the direction
    spacers: list[Arc]  # unseen arcs that stack loose boxes
    breadth: int  # boxes in the fullest layer, before any are spread


def arrange(names: Sequence[str], arcs: Collection[Arc], size: tuple[float, float]) -> Arrangement:
    """For Graphviz's layered layout, of boxes of about this (width, height)."""
    layers, (width, height) = _layers(names, arcs), size
    depth, breadth = max(layers.values()) + 1, max(Counter(layers.values()).values())
    # The way round that needs the smaller page.
    sideways = max(depth * (width + _ALONG) / _PAGE, breadth * (height + _BESIDE))
    downwards = max(breadth * (width + _BESIDE) / _PAGE, depth * (height + _ALONG))
    rows = max(1, math.sqrt(len(names) * (width + _ALONG) / (height + _BESIDE) / _PAGE))
    room = max(4, math.ceil(rows if sideways <= downwards else len(names) / rows))  # in a layer

    turned: set[Arc] = set()
    if depth > _MOST_DEEP and len(names) < 2 * depth:
        depth = max(_MOST_DEEP // 2, math.ceil(len(names) / room))
        turned = {arc for arc in arcs if layers[arc[0]] // depth % 2}
    spans = _staggered(arcs, room)
    layers |= {child: layers[parent] + span for (parent, child), span in spans.items()}

    linked = {name for arc in arcs for name in arc}
    loose = [name for name in names if name not in linked]
    length = max(depth, math.ceil(len(loose) / room))
    chains = [loose[start : start + length] for start in range(0, len(loose), length)]
    layers |= {name: layer for chain in chains for layer, name in enumerate(chain)}
    spacers = [pair for chain in chains for pair in pairwise(chain)]
    direction = "LR" if sideways <= downwards else "TB"
    return Arrangement(direction, layers, spans, turned, spacers, breadth)


def _staggered(arcs: Collection[Arc], room: int) -> dict[Arc, int]:
    """Spread over several layers the leaves that would overfill one."""
    degree, leaves = Counter(name for arc in arcs for name in arc), defaultdict(list)
    for parent, child in arcs:
        if degree[child] == 1:
            leaves[parent].append(child)
    return {
        (parent, child): 1 + place % math.ceil(len(own) / room)
        for parent, own in leaves.items()
        for place, child in enumerate(own)
        if len(own) > room
    }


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
