"""Graphviz's HTML-like labels. Users' text enters them through `text` alone, which escapes it."""

import html
import math
from collections.abc import Iterable

from bnkit.drawing.lettering import printable, width_of, wrapped
from bnkit.drawing.palette import BORDER, INK, WHITE

SIZE, SMALL, WRAP = 12, 10, 210  # points
_BOLD = 1.15  # how much wider bold letters are


def text(
    label: object,
    *,
    size: int = SIZE,
    colour: str = INK,
    bold: bool = False,
    wrap: float = WRAP,
    align: str = "left",
    padding: int = 2,
    width: int = 0,
    **attributes: object,
) -> str:
    """A cell that is wide enough for the label in any font, and at least `width`."""
    measure = size * (_BOLD if bold else 1)
    lines = wrapped(printable(label), measure, wrap)
    needed = math.ceil(max(width_of(line, measure) for line in lines)) + 2 * padding
    content = "".join(f'{_escaped(line)}<br align="{align}"/>' for line in lines)
    content = f"<b>{content}</b>" if bold else content
    return cell(
        _tag("font", content, {"point-size": size, "color": colour}),
        width=max(width, needed),
        cellpadding=padding,
        align=align,
        **attributes,
    )


def cell(content: str = "", **attributes: object) -> str:
    return _tag("td", content, attributes)


def table(rows: Iterable[str], **attributes: object) -> str:
    """Each row is its cells, joined."""
    plain = {"border": 0, "cellborder": 0, "cellspacing": 0, "cellpadding": 0}
    return _tag("table", "".join(f"<tr>{row}</tr>" for row in rows), plain | attributes)


def box(rows: Iterable[str], **attributes: object) -> str:
    """A node's whole label."""
    outline = {"border": 1, "color": BORDER, "bgcolor": WHITE, "style": "rounded", "cellspacing": 4}
    return f"<{table(rows, **outline | attributes)}>"


def widened(label: str, width: int) -> str:
    """A box at this width. Graphviz stretches no rows to fill a table, so the first is set too."""
    inner = width - 12  # less the thickest border and the spacing
    return label.replace("<table", f'<table width="{width}"', 1).replace(
        "<td", f'<td width="{inner}"', 1
    )


def strip(parts: Iterable[tuple[int, str | None]], height: int) -> str:
    """A cell with a run of (width, colour) blocks: a bar, or a line in the legend."""
    parts = [(width, colour) for width, colour in parts if width]
    blocks = "".join(cell(width=width, height=height, bgcolor=colour) for width, colour in parts)
    total = sum(width for width, _ in parts)
    return cell(table([blocks], width=total, height=height, fixedsize="true"), width=total)


def _tag(name: str, content: str, attributes: dict[str, object]) -> str:
    settings = "".join(
        f' {key}="{value}"' for key, value in attributes.items() if value is not None
    )
    return f"<{name}{settings}>{content}</{name}>"


def _escaped(line: str) -> str:
    # Graphviz expands \N and its kin even here, and its parser trips on a closing bracket.
    return html.escape(line).replace("\\", "\\\\").replace("]", "&#93;")
