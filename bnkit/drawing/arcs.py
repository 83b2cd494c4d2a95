"""Arcs: how each looks, and which of a mixture's are worth a line."""

import math
from collections import Counter
from collections.abc import Collection, Mapping

from bnkit.drawing import palette
from bnkit.drawing.lettering import bits
from bnkit.drawing.sheet import Sheet, line_swatch
from bnkit.graph.model import Graph

Arc = tuple[str, str]
Looks = dict[Arc, dict[str, str]]  # DOT attributes

_THINNEST, _THICKEST = 0.7, 5.0  # points
_STABLE = 0.5
_MOST_MISSING = 5  # one lacking arc fails many tests, so the weaker ones may be its echoes


def strengths_in(graph: Graph) -> dict[Arc, float]:
    arcs = graph.edges_of("dependency")
    return {(arc.source, arc.target): arc.data.get("strength", 0.0) for arc in arcs}


def pen(share: float) -> dict[str, str]:
    """A line for this share of the strongest. The root keeps weak lines apart from each other."""
    width = _THINNEST + (_THICKEST - _THINNEST) * math.sqrt(share)
    return {"penwidth": f"{width:.2f}", "arrowsize": f"{0.75 - 0.05 * width:.2f}"}


def by_strength(sheet: Sheet, strengths: Mapping[Arc, float], is_mixture: bool) -> Looks:
    if is_mixture:
        strengths = _strongest_links(sheet, strengths)
    if not strengths:
        return {}
    strongest = max(strengths.values())
    meaning = (
        "Line: two variables are linked"
        if is_mixture
        else "Arrow: a direct link, not always a cause"
    )
    sheet.explain(line_swatch(palette.LINE, 4), f"{meaning}. Widest: {bits(strongest)}")
    ends = {"dir": "none"} if is_mixture else {}
    return {arc: pen(own / max(strongest, 1e-9)) | ends for arc, own in strengths.items()}


def plain_arcs(sheet: Sheet, arcs: Collection[Arc], has_tables: bool) -> Looks:
    """The arcs of a graph without tables. Beside a network's, they are told apart."""
    colour = palette.BLUE if has_tables else palette.LINE
    if arcs:
        meaning = "Only in the graph without tables" if has_tables else "Arrow: a direct link"
        sheet.explain(line_swatch(colour), meaning)
    return {arc: {"color": colour, "penwidth": "1.4", "arrowsize": "0.75"} for arc in arcs}


def add_links(sheet: Sheet, looks: Looks, links: Collection[Arc]) -> None:
    drawn = looks.keys() & links
    for link in drawn:
        looks[link] = looks[link] | {"dir": "none"}
    if drawn:
        sheet.note("A line without an arrowhead fits the data as well in either direction.")


def add_missing(sheet: Sheet, looks: Looks, demands: Mapping[Arc, float]) -> None:
    """The pairs that a graph calls independent and the data do not, by their bits a row."""
    demands = {pair: own for pair, own in demands.items() if not {pair, pair[::-1]} & looks.keys()}
    shown = sorted(demands, key=lambda pair: -demands[pair])[:_MOST_MISSING]
    for pair in shown:
        look = {"color": palette.VERMILION, "fontcolor": palette.VERMILION, "style": "dashed"}
        looks[pair] = look | {"dir": "none", "label": f" {bits(demands[pair])} "}
        looks[pair] |= pen(demands[pair] / demands[shown[0]] / 4)
    if not shown:
        sheet.note("The data contradict none of this graph's independences that were tested.")
        return
    which = f"The {len(shown)} strongest of {len(demands):,}" if len(shown) < len(demands) else ""
    sheet.explain(
        line_swatch(palette.VERMILION, style="dashed"),
        f"Missing: the data tie these two, and the graph does not. {which}".rstrip(". "),
    )


def add_stability(sheet: Sheet, looks: Looks, stability: Mapping[Arc, float]) -> None:
    for arc, look in looks.items():
        share = round(stability.get(arc, stability.get((arc[1], arc[0]), 0.0)), 2)
        look["label"] = f" {share:.0%} "
        if share < _STABLE:
            look["style"] = "dashed"
            sheet.explain(
                line_swatch(palette.LINE, style="dashed"),
                "Unstable: found in under half of the resamples",
            )
    if looks:
        sheet.note(
            "The figure on an arrow is how often it was found again in resamples of the rows."
        )


def _strongest_links(sheet: Sheet, strengths: Mapping[Arc, float]) -> dict[Arc, float]:
    """A mixture may join every pair both ways, which would be a ball of wool."""
    links: dict[Arc, float] = {}
    for (parent, child), strength in strengths.items():
        link = (child, parent) if (child, parent) in links else (parent, child)
        links[link] = max(strength, links.get(link, 0))
    ranked = sorted(links, key=lambda link: -links[link])
    best = {name: link for link in reversed(ranked) for name in link}
    kept = list(dict.fromkeys([*best.values(), *ranked]))[: max(6, len(best) * 5 // 4)]
    if len(kept) < len(links):
        sheet.note(
            f"The model averages several networks. Showing {len(kept):,} of their "
            f"{len(links):,} links: each variable's strongest, then the strongest of the rest."
        )
    # Running each line out from its busier end keeps the layout shallow.
    busy = Counter(name for link in kept for name in link)
    return {(a, b) if (busy[a], a) > (busy[b], b) else (b, a): links[a, b] for a, b in kept}
