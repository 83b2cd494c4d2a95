"""Boxes and the arcs between them, with a class's many arcs folded into one."""

from collections.abc import Collection, Mapping, Sequence
from statistics import fmean

from bnkit.graph.drawing import palette
from bnkit.graph.drawing.arcs import Arc, Looks
from bnkit.graph.drawing.arrangement import arrange
from bnkit.graph.drawing.boxes import Box
from bnkit.graph.drawing.lettering import width_of
from bnkit.graph.drawing.markup import SIZE, WRAP, table, text
from bnkit.graph.drawing.rules import Item
from bnkit.graph.drawing.sheet import Sheet

FRAME = "cluster_attributes"
_MOST_UNFOLDED = 4  # arcs from the class
_MOST_LAYERED = 120  # boxes; a larger network is laid out by springs


def hub_of(names: Sequence[str], arcs: Collection[Arc], target: str | None = None) -> str | None:
    """The class, or a variable with an arc to every other, if its arcs would bury the rest."""
    children = dict.fromkeys(names, 0)
    for parent, _ in arcs:
        children[parent] += 1
    hub = target or next((name for name in names if children[name] == len(names) - 1), None)
    return hub if hub is not None and children[hub] > _MOST_UNFOLDED else None


def draw_network(
    sheet: Sheet,
    boxes: Sequence[Box],
    looks: Looks,
    hub: str | None = None,
    framed: Collection[str] = (),
    before: str | None = None,
) -> dict[Item, str]:
    """Draw the boxes, all to the left of the node `before`, and return their items' ports.

    The `framed` boxes are the children of `hub`, which has one arc to their frame.
    """
    picture, names = sheet.picture, [box.name for box in boxes]
    across = before is not None
    arrangement = arrange(names, looks, _typical_size(boxes), across)
    picture.attr(rankdir=arrangement.direction, compound="true")
    if len(boxes) > _MOST_LAYERED and not framed and not across:
        picture.engine = "neato"
        picture.attr(layout="neato", overlap="vpsc", sep="+8", outputorder="edgesfirst")
        picture.edge_attr["len"] = f"{_typical_size(boxes)[0] / 72 + 0.6:.1f}"

    ports: dict[Item, str] = {}
    for box in boxes:
        ports |= draw_box(sheet, box)
    for arc, look in looks.items():
        # Beside rules, an arc joins two headings, so that it is not taken for a state's line.
        tail, head = (
            sheet.id(name) + side * across for name, side in zip(arc, (":name:e", ":name:w"))
        )
        span = {"minlen": str(arrangement.spans[arc])} if arc in arrangement.spans else {}
        picture.edge(tail, head, weight="3", **look, **span, **sheet.mark(arc, "arc"))
    for pair in arrangement.spacers:
        picture.edge(*map(sheet.id, pair), style="invis")
    if before is not None:
        leading = {parent for parent, _ in [*looks, *arrangement.spacers]}
        for box in boxes:
            if box.name not in leading and not box.items:
                picture.edge(sheet.id(box.name), before, style="invis", weight="0")
    if hub is not None and framed:
        _draw_frame(sheet, hub, {name: arrangement.layers[name] for name in framed}, across)
    return ports


def draw_box(sheet: Sheet, box: Box) -> dict[Item, str]:
    label, ports = box.label(sheet, sheet.id(box.name))
    sheet.picture.node(sheet.id(box.name), label, **sheet.mark(box.name, "variable"))
    return ports


def _draw_frame(sheet: Sheet, hub: str, layers: Mapping[str, int], hub_is_last: bool) -> None:
    caption = text(
        f"Every variable in this frame is also linked to {hub}", colour=palette.MUTED, wrap=3 * WRAP
    )
    with sheet.picture.subgraph(name=FRAME) as frame:
        frame.attr(style="rounded,filled", fillcolor=palette.FRAME, color=palette.BORDER)
        frame.attr(label=f"<{table([caption])}>", labeljust="l", labelloc="t", margin="14")
        for name in layers:
            frame.node(sheet.id(name))
    look = {"color": palette.INK, "penwidth": "2.5", "arrowsize": "0.8"}
    if hub_is_last:
        last = sheet.id(max(layers, key=layers.__getitem__))
        sheet.picture.edge(
            last, f"{sheet.id(hub)}:name:w", ltail=FRAME, dir="back", minlen="2", weight="0", **look
        )
    else:
        first = [name for name, layer in layers.items() if layer == min(layers.values())]
        for name in first:
            is_shown = name == first[len(first) // 2]
            sheet.picture.edge(
                sheet.id(hub),
                sheet.id(name),
                **(look | {"lhead": FRAME} if is_shown else {"style": "invis"}),
            )


def _typical_size(boxes: Sequence[Box]) -> tuple[float, float]:
    sizes = [
        (
            max(min(WRAP, width_of(box.name, SIZE)), 230 * bool(box.belief)) + 10,
            28 + 19 * (len(box.belief.bars()) if box.belief else len(box.items)),
        )
        for box in boxes
    ] or [(0, 0)]
    return fmean(width for width, _ in sizes), fmean(height for _, height in sizes)
