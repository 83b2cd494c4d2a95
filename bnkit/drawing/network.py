"""A network without rules, which Graphviz lays out."""

from collections.abc import Collection, Mapping
from statistics import fmean

import numpy as np

from bnkit.drawing import palette
from bnkit.drawing.arrangement import arrange
from bnkit.drawing.boxes import Box
from bnkit.drawing.lettering import width_of
from bnkit.drawing.markup import SIZE, WRAP, table, text
from bnkit.drawing.sheet import Sheet
from bnkit.drawing.structure import Structure

FRAME = {"style": "rounded,filled", "fillcolor": palette.FRAME, "color": palette.BORDER}
HUB_ARC = {"color": palette.INK, "penwidth": "2", "arrowsize": "0.8"}
_SPRINGS = {
    "layout": "neato",
    "mode": "sgd",
    "maxiter": "15",
    "overlap": "vpsc",
    "sep": "+8",
    "outputorder": "edgesfirst",
}
_PLACED = {"layout": "nop", "overlap": "vpsc", "sep": "+12", "esep": "+4"}
_MOST_BOXES, _MOST_ARCS, _MOST_BROAD = 120, 250, 45  # past these, springs replace layers
_ROOM, _WIDEST = 30, 30_000  # points between placed boxes, and across them all


def draw_network(sheet: Sheet, structure: Structure) -> None:
    boxes, looks, hub, framed = structure
    if not boxes:
        return
    picture, size = sheet.picture, _typical_size(boxes.values())
    plan = arrange([name for name in boxes if name != hub], looks, size)
    is_large = len(boxes) > _MOST_BOXES or len(looks) > _MOST_ARCS or plan.breadth > _MOST_BROAD
    places = {} if framed else _kept_places(boxes, size)
    if places:
        picture.attr(**_PLACED, splines="line" if is_large else "true")
    elif is_large and looks and not framed:
        picture.attr(**_SPRINGS)
        picture.edge_attr["len"] = f"{size[0] / 48 + 2:.1f}"
    if places or (is_large and looks and not framed):
        plan = plan._replace(spans={}, turned=set(), spacers=[])
    picture.attr(rankdir=plan.direction, compound="true")
    for name, box in boxes.items():
        node, place = sheet.id(name), {"pos": places[name]} if places else {}
        picture.node(node, box.label(sheet, node), **place, **sheet.mark(node, box, "variable"))
    for arc, look in looks.items():
        ends, hints = arc, {"minlen": str(plan.spans[arc])} if arc in plan.spans else {}
        if arc in plan.turned:
            ends, hints = (arc[1], arc[0]), hints | {"dir": "back"}
        picture.edge(*map(sheet.id, ends), **hints | look, **sheet.mark(sheet.id(arc), arc, "arc"))
    for pair in plan.spacers:
        picture.edge(*map(sheet.id, pair), style="invis")
    if hub is not None:
        _draw_frame(sheet, hub, {name: plan.layers[name] for name in framed})


def frame_caption(hub: str) -> str:
    words = f"{hub} is linked to every variable in the frame"
    return f"<{table([text(words, colour=palette.MUTED, wrap=2.5 * WRAP, align='center')])}>"


def _draw_frame(sheet: Sheet, hub: str, layers: Mapping[str, int]) -> None:
    with sheet.picture.subgraph(name="cluster_frame") as frame:
        frame.attr(label=frame_caption(hub), labeljust="c", labelloc="t", margin="14", **FRAME)
        for name in layers:
            frame.node(sheet.id(name))
    # Unseen arcs to the rest of the first layer centre the hub on the frame.
    first = [name for name, layer in layers.items() if layer == min(layers.values())]
    for name in first:
        is_seen = name == first[len(first) // 2]
        look = (
            HUB_ARC | {"lhead": "cluster_frame", "weight": "9"} if is_seen else {"style": "invis"}
        )
        sheet.picture.edge(sheet.id(hub), sheet.id(name), minlen="2", **look)


def _kept_places(boxes: Mapping[str, Box], size: tuple[float, float]) -> dict[str, str]:
    """Another tool's positions, if every box has its own, scaled until most have room."""
    positions = [box.appearance.position for box in boxes.values()]
    if None in positions or len(set(positions)) < max(len(positions), 2):
        return {}
    points = np.array(positions) * [1, -1]
    apart = (np.abs(points[:, None] - points) / np.add(size, _ROOM)).max(axis=-1)  # in boxes
    np.fill_diagonal(apart, np.inf)
    points = (points - points.min(axis=0)) / np.quantile(apart.min(axis=1), 0.25)
    if not points.max() < _WIDEST:
        return {}
    return {name: f"{x:.1f},{y:.1f}" for name, (x, y) in zip(boxes, points)}


def _typical_size(boxes: Collection[Box]) -> tuple[float, float]:
    """A guess, in points, that is good enough to choose a direction by."""
    least = [200 if box.belief else 0 if box.relevance is None else 64 for box in boxes]
    names = [min(WRAP, width_of(box.title, SIZE)) for box in boxes]
    return 14 + fmean(map(max, least, names)), 32 + 20 * fmean(len(box.bars) for box in boxes)
