"""Two equivalence classes in one picture: what they share, direct otherwise, or have alone."""

from bnkit.drawing import palette
from bnkit.drawing.arcs import Looks, add_links
from bnkit.drawing.boxes import Box
from bnkit.drawing.lettering import counted
from bnkit.drawing.network import draw_network
from bnkit.drawing.picture import Picture
from bnkit.drawing.sheet import Sheet, line_swatch, require_room
from bnkit.drawing.structure import Structure, hub_of
from bnkit.graph.model import Appearance, Graph
from bnkit.io.networks import appearance_in
from bnkit.io.structures import class_of


def draw_difference(first: Graph, second: Graph, titles: tuple[str, str]) -> Picture:
    classes = class_of(first), class_of(second)
    (own_names, own), (other_names, other) = ((each.variables, each.heads) for each in classes)
    names = list(dict.fromkeys(own_names + other_names))
    either_way = other | {(b, a): head for (a, b), head in other.items()}
    shared = [arc for arc in own if arc in either_way and own[arc] == either_way[arc]]
    turned = [arc for arc in own if arc in either_way and own[arc] != either_way[arc]]
    only_first = [arc for arc in own if arc not in either_way]
    only_second = [arc for arc in other if arc not in own and arc[::-1] not in own]
    require_room(len(names), len(own) + len(only_second))
    hub = hub_of(names, shared)

    sheet = Sheet(f"How {titles[0]} and {titles[1]} differ")
    looks: Looks = {}
    for arcs, meaning, colour, width, style in [
        (shared, "In both", palette.BORDER, 1, "solid"),
        (turned, f"Directed otherwise, and drawn as in {titles[0]}", palette.INK, 2, "dotted"),
        (only_first, f"Only in {titles[0]}", palette.BLUE, 2, "solid"),
        (only_second, f"Only in {titles[1]}", palette.VERMILION, 2, "dashed"),
    ]:
        if arcs:
            swatch = line_swatch(colour, width, style)
            sheet.explain(swatch, f"{meaning}: {counted(len(arcs), 'arc')}")
        look = {"color": colour, "penwidth": str(width), "style": style, "arrowsize": "0.7"}
        looks |= {arc: look for arc in arcs if arc[0] != hub}
    add_links(sheet, looks, {arc for arc, head in (other | own).items() if head is None})
    for title, kept, lacking in zip(titles, (own_names, other_names), (other_names, own_names)):
        if alone := sorted({*kept} - {*lacking}):
            sheet.note(f"Variables only in {title}: {', '.join(alone)}.")
    shown = appearance_in(second) | appearance_in(first)
    boxes = {
        name: Box(name, is_class=name == hub, appearance=shown.get(name, Appearance()))
        for name in names
    }
    framed = [] if hub is None else [name for name in names if name != hub]
    draw_network(sheet, Structure(boxes, looks, hub, framed))
    return sheet.finish()
