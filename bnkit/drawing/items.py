"""An item network: the conditions of many rules, joined where they share a rule."""

from functools import partial

from bnkit.drawing import palette
from bnkit.drawing.arcs import pen
from bnkit.drawing.board import Board
from bnkit.drawing.columns import neighbours_in, untangled
from bnkit.drawing.lettering import counted
from bnkit.drawing.markup import SIZE, SMALL, box, cell, table, text
from bnkit.drawing.picture import Picture
from bnkit.drawing.rules import Item, items_of
from bnkit.drawing.sheet import Sheet, box_swatch, line_swatch
from bnkit.graph.model import Graph

_MOST_ITEMS, _MOST_LINES = 16, 32


def draw_items(graph: Graph) -> Picture:
    items, description = items_of(graph), graph.data["item_network"]
    counts = {id: data["rules"] for id, _, data in graph.nodes_of("item") if "rules" in data}
    shown = sorted(counts, key=lambda id: -counts[id])[:_MOST_ITEMS]
    pairs = [edge for edge in graph.edges_of("co-occurrence") if {*edge[:2]} <= {*shown}]
    lines = sorted(pairs, key=lambda edge: -edge.data["rules"])[:_MOST_LINES]

    consequents = description["consequents"]
    scope = " for {} = {}".format(*consequents[0]) if len(consequents) == 1 else ""
    sheet = Sheet(f"The conditions of {counted(description['rules'], 'rule')}{scope}")
    sheet.note(
        f"Showing {len(shown)} of {counted(len(counts), 'condition')} and {len(lines)} of "
        f"{counted(len(pairs), 'line')} between them, the commonest first."
    )
    ring = untangled(shown, neighbours_in(line[:2] for line in lines))
    labels = {sheet.id(id): _label(sheet, items[id], counts[id], counts[shown[0]]) for id in ring}
    board = Board(sheet, labels)
    board.ring(list(labels))
    sheet.picture.attr(outputorder="edgesfirst")
    for id in ring:
        board.node(sheet.id(id), **sheet.mark(sheet.id(id), items[id], "item"))
    for source, target, _, data in lines:
        most = lines[0].data["rules"]
        look = pen((data["rules"] / most) ** 2) | {"dir": "none", "color": palette.LINE + "b0"}
        board.chord(sheet.id(source), sheet.id(target), look)
        sheet.explain(
            line_swatch(palette.LINE, 4),
            f"Two conditions are in the same rules. Widest: {counted(most, 'rule')}",
        )
    return sheet.finish()


def _label(sheet: Sheet, item: Item, rules: int, most: int) -> str:
    is_common = 2 * rules >= most
    fill = palette.tint(palette.BLUE) if is_common else palette.WHITE
    meaning = (
        "A common condition" if is_common else "A condition under half as common as the top one"
    )
    sheet.explain(box_swatch(fill), meaning)
    line = partial(text, align="center", wrap=170, padding=0, size=SMALL)
    rows = [] if item.is_bare else [line(item.variable)]
    rows.append(line(item.variable if item.is_bare else item.state, bold=True, size=SIZE))
    rows.append(line(f"in {counted(rules, 'rule')}", colour=palette.MUTED))
    return box([cell(table(rows, cellspacing=2))], bgcolor=fill)
