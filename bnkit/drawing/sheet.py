"""A picture in the making. Whatever draws a mark explains it, so the legend has nothing spare."""

from itertools import zip_longest
from typing import Any

from bnkit.drawing.lettering import width_of
from bnkit.drawing.markup import SIZE, SMALL, cell, strip, table, text
from bnkit.drawing.palette import BORDER, LINE, MUTED
from bnkit.drawing.picture import Picture
from bnkit.errors import LimitError

MAX_NODES, MAX_ARCS = 2_000, 5_000
_SWATCH, _COLUMN = 30, 430  # points


class Sheet:
    def __init__(self, title: str) -> None:
        self.picture = Picture(
            graph_attr={"fontname": "Arial", "pad": "0.25", "nodesep": "0.2", "ranksep": "0.5"},
            node_attr={"fontname": "Arial", "shape": "plain"},
            edge_attr={"fontname": "Arial", "fontsize": str(SMALL), "color": LINE},
        )
        self._title = title
        self._notes: list[str] = []
        self._keys: dict[str, str] = {}
        self._ids: dict[Any, str] = {}

    def id(self, subject: Any) -> str:
        """Labels are never DOT ids: `time=08:00` would read as a port."""
        if subject not in self._ids:
            self._ids[subject] = f"n{len(self._ids)}"
        return self._ids[subject]

    def mark(self, id: str, subject: object, kind: str) -> dict[str, str]:
        """The attributes by which a page finds a node or an arc in the SVG."""
        self.picture.subjects[id] = subject
        return {"id": id, "class": kind}

    def note(self, sentence: str) -> None:
        self._notes.append(sentence)

    def explain(self, swatch: str, meaning: str) -> None:
        self._keys.setdefault(meaning, swatch)

    def finish(self) -> Picture:
        rows = [text(self._title, size=17, bold=True, wrap=2 * _COLUMN)]
        rows += [text(note, colour=MUTED, wrap=2 * _COLUMN, padding=1) for note in self._notes]
        if self._keys:
            rows += [cell(height=6), cell(self._legend())]
        rows.append(cell(height=14))
        self.picture.attr(label=f"<{table(rows)}>", labelloc="t", labeljust="l")
        return self.picture

    def _legend(self) -> str:
        # As wide as the lines above it, or Graphviz would pull swatches from their words.
        above = max([width_of(self._title, 20), *(width_of(note, SIZE) for note in self._notes)])
        width = round(min(above, 2 * _COLUMN) / min(len(self._keys), 2)) - _SWATCH
        keys = [
            swatch + text(meaning, size=SIZE - 1, wrap=_COLUMN, padding=3, width=width)
            for meaning, swatch in self._keys.items()
        ]
        half = (len(keys) + 1) // 2
        pairs = zip_longest(keys[:half], keys[half:], fillvalue="")
        return table(map("".join, pairs), cellspacing=2)


def require_room(nodes: int = 0, arcs: int = 0) -> None:
    for count, limit, what in ((nodes, MAX_NODES, "nodes"), (arcs, MAX_ARCS, "arcs")):
        if count > limit:
            raise LimitError(
                f"This picture would have {count:,} {what}, and the limit is {limit:,}; "
                "draw less, or save it as .graphml for a graph viewer."
            )


def line_swatch(colour: str, thickness: int = 2, style: str = "solid") -> str:
    dash = {"solid": _SWATCH, "dashed": 6, "dotted": 2}[style]
    return strip([(dash, None if n % 2 else colour) for n in range(_SWATCH // dash)], thickness)


def box_swatch(fill: str, outline: str = BORDER, **attributes: object) -> str:
    size = {"width": _SWATCH, "height": 14, "fixedsize": "true", "border": 1}
    return cell(table([cell()], bgcolor=fill, color=outline, **size | attributes), width=_SWATCH)
