"""What there is to draw of a network: its boxes, its arcs, and a hub whose arcs are folded."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from bnkit.drawing import palette
from bnkit.drawing.arcs import Arc, Looks, add_stability, by_strength, strengths_in
from bnkit.drawing.beliefs import Belief
from bnkit.drawing.boxes import Box
from bnkit.drawing.lettering import bits
from bnkit.drawing.markup import strip
from bnkit.drawing.rules import Item, Rule
from bnkit.drawing.sheet import Sheet, require_room
from bnkit.graph.model import Graph

MOST_ATTRIBUTES = 60
_MOST_UNFOLDED = 4  # arcs from a hub


class Structure(NamedTuple):
    boxes: dict[str, Box]
    looks: Looks
    hub: str | None
    framed: Sequence[str]  # the hub's children: one arc to a frame round them stands for all


def structure_of(
    sheet: Sheet,
    graph: Graph,
    rules: Sequence[Rule],
    beliefs: Mapping[str, Belief],
    stability: Mapping[Arc, float] | None,
) -> Structure:
    model = graph.data.get("model", {})
    strengths = strengths_in(graph)
    conditions = _conditions(graph, rules)
    known = {*conditions, *(name for arc in strengths for name in arc)}
    names = [id for id, _, data in graph.nodes_of("variable") if id in known or "tables" in data]
    target = model.get("target")
    hub = target if target and rules else hub_of(names, strengths, target)
    if stability is not None and not target:
        hub = None  # its arcs were learned like any other, and each has a figure to show
    relevance = {child: own for (parent, child), own in strengths.items() if parent == hub}
    observed = {name for name, belief in beliefs.items() if belief.observed}
    hidden = _least_relevant(sheet, relevance, needed={*conditions, *observed})
    require_room(nodes=len(names) - len(hidden) + len(rules))

    drawn = {arc: own for arc, own in strengths.items() if arc[0] != hub and not hidden & {*arc}}
    is_mixture = sum(not member["auxiliary"] for member in model.get("members", [])) > 1
    looks = by_strength(sheet, drawn, is_mixture)
    require_room(arcs=len(looks))
    if stability is not None:
        add_stability(sheet, looks, stability)
    most = max(relevance.values(), default=0)
    if relevance:
        meter = strip([(18, palette.INK), (12, palette.TRACK)], 4)
        sheet.explain(meter, f"What a variable adds about {hub}, up to {bits(most)}")
    names.sort(key=lambda name: -relevance.get(name, 0))
    boxes = {
        name: Box(
            name,
            conditions.get(name, ()),
            beliefs.get(name),
            is_class=name in (hub, target),
            relevance=relevance[name] / (most or 1) if name in relevance else None,
        )
        for name in names
        if name not in hidden
    }
    return Structure(boxes, looks, hub, [name for name in boxes if name in relevance])


def hub_of(names: Sequence[str], arcs: Collection[Arc], target: str | None = None) -> str | None:
    """The class, or a variable with an arc to every other, if its arcs would bury the rest."""
    children = dict.fromkeys(names, 0)
    for parent, _ in arcs:
        children[parent] += 1
    hub = target or next((name for name in names if children[name] == len(names) - 1), None)
    return hub if hub is not None and children[hub] > _MOST_UNFOLDED else None


def _least_relevant(sheet: Sheet, relevance: Mapping[str, float], needed: set[str]) -> set[str]:
    ranked = sorted(relevance, key=lambda name: -relevance[name])
    hidden = set(ranked[MOST_ATTRIBUTES:]) - needed
    if hidden:
        more = len(ranked) - len(hidden) - MOST_ATTRIBUTES
        sheet.note(
            f"Showing the {MOST_ATTRIBUTES} most informative of {len(ranked):,} attributes"
            + (f", and {more} more for the rules or the evidence." if more else ".")
        )
    return hidden


def _conditions(graph: Graph, rules: Sequence[Rule]) -> dict[str, list[Item]]:
    """Each variable's items in the rules' antecedents, in the order of its states."""
    grouped: dict[str, list[Item]] = {}
    for item in dict.fromkeys(item for rule in rules for item in rule.antecedent):
        grouped.setdefault(item.variable, []).append(item)
    for node in graph.nodes_of("variable"):
        if node.id in grouped:
            places = {state: place for place, state in enumerate(node.data["states"])}
            grouped[node.id].sort(key=lambda item: places.get(item.state, len(places)))
    return grouped
