"""Two networks in one picture: the arcs that they share, turn round, or have alone."""

from bnkit.drawing import palette
from bnkit.drawing.arcs import Arc, Looks, strengths_in
from bnkit.drawing.boxes import Box
from bnkit.drawing.lettering import counted
from bnkit.drawing.network import draw_network
from bnkit.drawing.picture import Picture
from bnkit.drawing.sheet import Sheet, line_swatch, require_room
from bnkit.drawing.structure import Structure, hub_of
from bnkit.errors import BnkitError
from bnkit.graph.model import Graph


def draw_difference(first: Graph, second: Graph, titles: tuple[str, str]) -> Picture:
    (own_names, own), (other_names, other) = _structure(first), _structure(second)
    names = list(dict.fromkeys(own_names + other_names))
    require_room(len(names), len(own | other))
    shared = [arc for arc in own if arc in other]
    turned = {arc: None for arc in own if arc not in other and arc[::-1] in other.keys() - own}
    only_first = [arc for arc in own if arc not in other and arc not in turned]
    only_second = [arc for arc in other if arc not in own and arc[::-1] not in turned]
    hub = hub_of(names, shared)

    sheet = Sheet(f"How {titles[0]} and {titles[1]} differ")
    looks: Looks = {}
    for arcs, meaning, colour, width, style in [
        (shared, "In both", palette.BORDER, 1, "solid"),
        (list(turned), f"Reversed, and drawn as in {titles[0]}", palette.INK, 2, "dotted"),
        (only_first, f"Only in {titles[0]}", palette.BLUE, 2, "solid"),
        (only_second, f"Only in {titles[1]}", palette.VERMILION, 2, "dashed"),
    ]:
        if arcs:
            swatch = line_swatch(colour, width, style)
            sheet.explain(swatch, f"{meaning}: {counted(len(arcs), 'arc')}")
        look = {"color": colour, "penwidth": str(width), "style": style, "arrowsize": "0.7"}
        looks |= {arc: look for arc in arcs if arc[0] != hub}
    for title, kept, lacking in zip(titles, (own_names, other_names), (other_names, own_names)):
        if alone := sorted({*kept} - {*lacking}):
            sheet.note(f"Variables only in {title}: {', '.join(alone)}.")
    boxes = {name: Box(name, is_class=name == hub) for name in names}
    draw_network(sheet, Structure(boxes, looks, hub, [name for name in names if name != hub]))
    return sheet.finish()


def _structure(graph: Graph) -> tuple[list[str], dict[Arc, float]]:
    if "model" not in graph.data:
        raise BnkitError("A difference is drawn between two networks, and rules have no arcs.")
    return graph.data["model"]["variables"], strengths_in(graph)
