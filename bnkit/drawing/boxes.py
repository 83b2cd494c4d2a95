"""Variables as boxes, with a row for each state that has a belief bar or is in a rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bnkit.drawing import palette
from bnkit.drawing.beliefs import Bar, Belief, bar_cells, gauge
from bnkit.drawing.lettering import percent
from bnkit.drawing.markup import SMALL, box, cell, table, text
from bnkit.drawing.rules import Item
from bnkit.drawing.sheet import Sheet
from bnkit.graph.model import Appearance
from bnkit.labels import Lookup


@dataclass(frozen=True)
class Box:
    name: str
    items: Sequence[Item] = ()
    belief: Belief | None = None
    is_class: bool = False
    relevance: float | None = None  # to the class, as a share of the most relevant variable's
    outcomes: Mapping[Item, tuple[str, float]] = field(default_factory=dict)  # colour, usual share
    appearance: Appearance = field(default_factory=Appearance)

    @property
    def title(self) -> str:
        return self.appearance.title or self.name

    @cached_property
    def ports(self) -> dict[Item, str]:
        """The row of each item: its state's belief bar, or else one of its own beneath them."""
        rows = {bar.code: row for row, bar in enumerate(self.bars)}
        ports = {item: f"p{rows[code]}" for item, code in self._codes.items()}
        return ports | {item: f"c{row}" for row, item in enumerate(self.items) if item not in ports}

    @cached_property
    def bars(self) -> list[Bar]:
        return [] if self.belief is None else self.belief.bars(self._codes.values())

    @property
    def known(self) -> list[Item]:
        """The items that the evidence settles."""
        observed = list(self.belief.observed) if self.belief else []
        return [item for item, code in self._codes.items() if observed == [code]]

    def label(self, sheet: Sheet, node: str) -> str:
        rows = [] if self.belief is None else bar_cells(sheet, self.belief, self.bars, node)
        rows += [self._chip(item) for item in self.items if item not in self._codes]
        outline = {"border": 2, "color": palette.INK} if self.is_class else {}
        if len(rows) == 1 and self.items and self.items[0].is_bare and not self.belief:
            return box([cell(table(rows), port="name")])
        return box([self._heading(is_bold=bool(rows) or self.is_class), *rows], **outline)

    @cached_property
    def _codes(self) -> dict[Item, int]:
        """The items that have a belief bar. Rules that were cut elsewhere have none."""
        states = Lookup(self.belief.states if self.belief else ())
        return {item: code for item in self.items if (code := states.find(item.state)) is not None}

    def _heading(self, is_bold: bool) -> str:
        size = 14 if self.is_class else 12
        rows = [text(self.title, size=size, bold=is_bold, align="center", padding=1)]
        if self.relevance is not None:
            rows.append(gauge(self.relevance, palette.INK, 4))
        return cell(table(rows, cellspacing=1), port="name")

    def _chip(self, item: Item) -> str:
        name, port = item.variable if item.is_bare else item.state, self.ports[item]
        if item not in self.outcomes:
            return text(name, size=11, padding=3, bgcolor=palette.CHIP, port=port, align="center")
        colour, share = self.outcomes[item]
        usual = text(f"{percent(share)} of all rows", size=SMALL, colour=palette.MUTED, padding=0)
        lines = table([text(name, bold=True, padding=0), usual], cellspacing=2)
        return cell(lines, cellpadding=5, port=port, bgcolor=palette.tint(colour))
