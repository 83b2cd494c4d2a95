"""An item network: the conditions of many rules, joined where they share a rule."""

from bnkit.graph.drawing import palette
from bnkit.graph.drawing.arcs import pen
from bnkit.graph.drawing.lettering import counted
from bnkit.graph.drawing.markup import SMALL, box, text
from bnkit.graph.drawing.picture import Picture
from bnkit.graph.drawing.rules import items_of
from bnkit.graph.drawing.sheet import Sheet, box_swatch, line_swatch
from bnkit.graph.model import Graph

_MOST_ITEMS, _MOST_LINES = 18, 32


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
        f"Showing the commonest {len(shown)} of {counted(len(counts), 'condition')}, "
        f"and the strongest {len(lines)} of {counted(len(pairs), 'line')} between them."
    )
    picture = sheet.picture
    picture.engine = "neato"
    picture.attr(layout="neato", overlap="vpsc", sep="+22", esep="+6", splines="true")
    for id in shown:
        item, is_common = items[id], 2 * counts[id] >= counts[shown[0]]
        fill = palette.tint(palette.BLUE) if is_common else palette.WHITE
        meaning = "One of the commonest conditions" if is_common else "A less common condition"
        sheet.explain(box_swatch(fill), f"{meaning}, with the number of rules that it is in")
        rows = [] if item.is_bare else [text(item.variable, size=SMALL, align="center", padding=0)]
        name = item.variable if item.is_bare else item.state
        rows.append(text(name, bold=True, align="center", wrap=170, padding=1))
        tally = counted(counts[id], "rule")
        rows.append(text(tally, size=SMALL, colour=palette.MUTED, align="center", padding=0))
        picture.node(sheet.id(id), box(rows, bgcolor=fill), **sheet.mark(id, "item"))
    for source, target, _, data in lines:
        most = lines[0].data["rules"]
        look = pen((data["rules"] / most) ** 2) | {"dir": "none", "len": "2.4"}
        picture.edge(sheet.id(source), sheet.id(target), **look)
        sheet.explain(
            line_swatch(palette.LINE, 4),
            f"Two conditions share rules. Wider is more, up to {counted(most, 'rule')}",
        )
    return sheet.finish()
