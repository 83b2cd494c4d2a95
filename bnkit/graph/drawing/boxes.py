"""Variables as boxes, with a row for each state that has a belief bar or is in a rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bnkit.graph.drawing import palette
from bnkit.graph.drawing.beliefs import Belief, bar_cells, gauge
from bnkit.graph.drawing.lettering import percent
from bnkit.graph.drawing.markup import SMALL, box, cell, table, text
from bnkit.graph.drawing.rules import Item
from bnkit.graph.drawing.sheet import Sheet
from bnkit.labels import Lookup


@dataclass(frozen=True)
class Box:
    name: str
    items: Sequence[Item] = ()
    belief: Belief | None = None
    is_class: bool = False
    relevance: float | None = None  # to the class, as a share of the most relevant variable's
    outcomes: Mapping[Item, tuple[str, float]] = field(default_factory=dict)  # colour, usual share

    def label(self, sheet: Sheet, node: str) -> tuple[str, dict[Item, str]]:
        """The node's label, and the DOT port of each item."""
        rows: list[str] = []
        ports = {item: "name" for item in self.items if item.is_bare}
        if self.belief is not None:
            codes = pinned_codes(self.belief, self.items)
            bars = self.belief.bars(codes.values())
            rows = bar_cells(sheet, self.belief, bars, node)
            row_of = {bar.code: row for row, bar in enumerate(bars)}
            ports |= {item: f"p{row_of[code]}" for item, code in codes.items()}
        for item in self.items:
            if item not in ports:
                ports[item] = f"p{len(rows)}"
                rows.append(self._chip(item, ports[item]))
        outline = {"border": 2, "color": palette.INK} if self.is_class else {}
        label = box([self._heading(), *rows], **outline)
        return label, {item: f"{node}:{port}" for item, port in ports.items()}

    def _heading(self) -> str:
        has_rows = bool(self.items or self.belief)
        size = 14 if self.is_class else 12
        align = "left" if has_rows or self.relevance is not None else "center"
        rows = [text(self.name, size=size, bold=has_rows or self.is_class, align=align)]
        if self.relevance is not None:
            meter = table([gauge(self.relevance, palette.INK, 4)], align="left")
            rows.append(cell(meter, cellpadding=2, align="left"))
        return cell(table(rows), port="name")

    def _chip(self, item: Item, port: str) -> str:
        if item not in self.outcomes:
            return text(item.state, size=11, padding=3, bgcolor=palette.CHIP, port=port)
        colour, share = self.outcomes[item]
        usual = text(f"{percent(share)} of all rows", size=SMALL, colour=palette.MUTED, padding=0)
        lines = table([text(item.state, bold=True, padding=0), usual], cellspacing=2)
        look = {"bgcolor": palette.tint(colour), "border": 1, "color": colour}
        return cell(lines, cellpadding=4, port=port, **look)


def pinned_codes(belief: Belief, items: Sequence[Item]) -> dict[Item, int]:
    """The position of each item among the states. Rules that were cut elsewhere have none."""
    states = Lookup(belief.states)
    return {item: code for item in items if (code := states.find(item.state)) is not None}
