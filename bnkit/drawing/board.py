"""Placing boxes by hand, in columns or a ring, and joining them with curves.

Graphviz's own layouts thread a rule's lines through the whole network. Here it only measures.
"""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from bnkit.drawing.columns import settled
from bnkit.drawing.markup import widened
from bnkit.drawing.sheet import Sheet

Point = complex  # in points; up is positive
End = tuple[str, str | None]  # a node, and one of its ports or else its middle


@dataclass
class Place:
    width: float
    height: float
    centre: Point = 0

    def corner(self, across: int, up: int) -> Point:
        return self.centre + complex(across * self.width, up * self.height) / 2


class Board:
    def __init__(self, sheet: Sheet, labels: Mapping[str, str], ends: Iterable[End] = ()) -> None:
        """`labels` are by DOT id, and `ends` are the ports that curves will join."""
        self._picture, self._labels = sheet.picture, labels
        self.places, self._heights = _measured(labels, list(dict.fromkeys(ends)))
        self._picture.attr(layout="nop2")

    def stack(
        self, wishes: Mapping[str, float], edge: float, side: int, space: float = 10
    ) -> float:
        """Make a column on one `side` (-1 or 1) of the x `edge`, and return its far edge.

        Each node stands as near the height that it wishes for as the others allow.
        """
        nodes = sorted(wishes, key=lambda node: -wishes[node])
        places = [self.places[node] for node in nodes]
        width = max(place.width for place in places)
        heights = settled([wishes[node] for node in nodes], [p.height + space for p in places])
        for place, height in zip(places, heights):
            place.width, place.centre = width, complex(edge + side * width / 2, height)
        return edge + side * width

    def ring(self, nodes: Sequence[str]) -> None:
        """Stand the nodes round an ellipse, far enough apart for the largest of them."""
        radius = 0.72 / math.sin(math.pi / max(len(nodes), 6))  # in boxes
        width = max((place.width for place in self.places.values()), default=0)
        height = max((place.height for place in self.places.values()), default=0)
        for step, node in enumerate(nodes):
            turn = 2 * math.pi * step / len(nodes)
            across, up = (
                max(width, 1.6 * height) * math.sin(turn),
                max(height, width / 2) * math.cos(turn),
            )
            self.places[node].centre = radius * complex(across, up)

    def reach(self, nodes: Iterable[str], up: int) -> float:
        """The top (1) or the bottom (-1) of these nodes."""
        return up * max(up * self.places[node].corner(0, up).imag for node in nodes)

    def node(self, node: str, **attributes: str) -> None:
        place = self.places[node]
        label = widened(self._labels[node], round(place.width))
        self._picture.node(node, label, pos=written(place.centre), **attributes)

    def join(self, tail: End, head: End, look: Mapping[str, str], parting: float = 0) -> None:
        """An S between columns, or a bow to the left within one.

        It leaves `parting` points below its port and arrives as far above, so that two curves
        at one port do not look like one with two heads.
        """
        across = (self.places[head[0]].centre - self.places[tail[0]].centre).real
        side = 1 if across > 0 else -1
        start = self._point(tail, side) - 1j * parting
        stop = self._point(head, -side if across else -1) + 1j * parting
        if across:
            pull = (stop - start).real / 2
            self.curve(tail[0], head[0], [start, start + pull, stop - pull, stop], look)
        else:
            bow = min(90, 20 + 3 * math.sqrt(abs(stop - start)))
            self.curve(tail[0], head[0], [start, start - bow, stop - bow, stop], look)

    def chord(self, tail: str, head: str, look: Mapping[str, str]) -> None:
        """A curve between two nodes of the ring, bent inwards to clear those between them."""
        start, stop = self.places[tail].centre, self.places[head].centre
        self.curve(tail, head, [start, 0.55 * start, 0.55 * stop, stop], look)

    def curve(self, tail: str, head: str, path: Sequence[Point], look: Mapping[str, str]) -> None:
        """An edge along a Bézier path, with its label, if any, at the middle."""
        points, tip = list(path), ""
        size = float(look.get("arrowsize", 1)) * (9 + float(look.get("penwidth", 1)))
        if look.get("dir") == "back":  # a dot on the box's edge
            tip, points[0] = f"s,{written(path[0] - size / 2)} ", path[0] + size / 2
        elif look.get("dir") != "none":
            heading = path[-1] - path[-2]
            tip, points[-1] = f"e,{written(path[-1])} ", path[-1] - size * heading / abs(heading)
        middle = {"lp": written((path[0] + 3 * path[1] + 3 * path[-2] + path[-1]) / 8 + 9j)}
        placed = (middle if "label" in look else {}) | dict(look)
        self._picture.edge(tail, head, pos=tip + " ".join(map(written, points)), **placed)

    def _point(self, end: End, side: int) -> Point:
        return self.places[end[0]].corner(side, 0) + 1j * self._heights.get(end, 0)


def written(point: Point) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"


def _measured(
    labels: Mapping[str, str], ends: Sequence[End]
) -> tuple[dict[str, Place], dict[End, float]]:
    """The size of each node, and the height of each port above its node's centre."""
    scratch = Sheet("").picture
    scratch.attr(layout="nop", splines="line")
    scratch.node("far", pos="9000,0")
    for node, label in labels.items():
        scratch.node(node, label, pos="0,0")
    for number, (node, port) in enumerate(ends):
        scratch.edge(f"{node}:{port}:e", "far", dir="none", id=str(number))
    layout = json.loads(scratch.pipe(format="json0"))
    nodes = {node["name"]: node for node in layout["objects"]}

    def height(position: str) -> float:
        return float(position.split()[0].split(",")[1])

    middle = height(nodes["far"]["pos"])
    return (
        {n: Place(72 * float(nodes[n]["width"]), 72 * float(nodes[n]["height"])) for n in labels},
        {ends[int(edge["id"])]: height(edge["pos"]) - middle for edge in layout.get("edges", [])},
    )
