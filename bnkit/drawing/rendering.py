"""One renderer for every Graph."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

from bnkit.drawing.arcs import Arc
from bnkit.drawing.beliefs import Belief
from bnkit.drawing.items import draw_items
from bnkit.drawing.lettering import counted
from bnkit.drawing.network import draw_network
from bnkit.drawing.overlay import draw_overlay
from bnkit.drawing.picture import Picture
from bnkit.drawing.rules import USUAL_RULES, choose, colours_of, rules_of
from bnkit.drawing.sheet import Sheet
from bnkit.drawing.structure import structure_of
from bnkit.errors import BnkitError
from bnkit.graph.model import Graph
from bnkit.io.graphs import graph_of
from bnkit.rules.ruleset import RuleSet


def draw(
    thing: Any,
    *,
    rules: int | None = None,
    beliefs: Mapping[str, Belief] | None = None,
    stability: Mapping[Arc, float] | None = None,
    equivalence: bool = False,
    missing: Mapping[Arc, float] | None = None,
) -> Picture:
    """The picture of a thing's graph, with so many rules for each consequent."""
    if rules is not None and not (isinstance(rules, Integral) and rules >= 0):
        raise BnkitError(f"rules must be a whole number, zero or more, not {rules!r}.")
    graph = _enough_to_draw(thing, USUAL_RULES if rules is None else rules)
    if "item_network" in graph.data and not graph.data.keys() & {"model", "rules", "structure"}:
        return draw_items(graph)
    sheet, every = Sheet(title_of(graph)), rules_of(graph)
    total = graph.data.get("all_rules", len(every))
    chosen, summary = choose(every, rules, total)
    if "rules" in graph.data and (rules != 0 or "model" not in graph.data):
        sheet.note(summary)
    if beliefs is not None and graph.data["model"].get("target"):
        sheet.note("The bars come from the unweighted network, not from the classifier's weights.")
    structure = structure_of(sheet, graph, chosen, beliefs or {}, stability, equivalence, missing)
    if chosen:
        draw_overlay(sheet, structure, chosen, colours_of(graph, every))
    else:
        draw_network(sheet, structure)
    return sheet.finish()


def _enough_to_draw(thing: Any, rules: int) -> Graph:
    """The graph of a million rules is not built just to show a few."""
    if not isinstance(thing, RuleSet):
        return graph_of(thing)
    graph = graph_of(thing.top(rules))
    return replace(graph, data=graph.data | {"all_rules": len(thing)})


def title_of(graph: Graph) -> str:
    model, rules = graph.data.get("model"), graph.data.get("rules")
    target = (model or {}).get("target") or (rules or {}).get("target")
    subject = f" for {target}" if target else ""
    if model is None and "structure" in graph.data:
        if rules is not None:
            return f"Graph and rules{subject}"
        kind = "Equivalence class" if graph.data["holds"] == "cpdag" else "Graph"
        return f"{kind} of {counted(len(graph.data['structure']['variables']), 'variable')}"
    if model is None:
        return f"Association rules{subject}"
    if rules is not None:
        return f"Network and rules{subject}"
    if target:
        return f"Classifier{subject}"
    return f"Network of {counted(len(model['variables']), 'variable')}"
