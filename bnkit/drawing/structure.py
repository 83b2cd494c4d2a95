"""What there is to draw of a network: its boxes, its arcs, and a hub whose arcs are folded."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from bnkit.drawing import palette
from bnkit.drawing.arcs import (
    Arc,
    Looks,
    add_links,
    add_missing,
    add_stability,
    by_strength,
    plain_arcs,
    strengths_in,
)
from bnkit.drawing.beliefs import Belief
from bnkit.drawing.boxes import Box
from bnkit.drawing.lettering import bits
from bnkit.drawing.markup import strip
from bnkit.drawing.rules import Item, Rule
from bnkit.drawing.sheet import Sheet, require_room
from bnkit.errors import BnkitError
from bnkit.graph.model import Appearance, Graph
from bnkit.io.networks import appearance_in
from bnkit.io.structures import class_of
from bnkit.labels import listing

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
    equivalence: bool = False,
    missing: Mapping[Arc, float] | None = None,
) -> Structure:
    model = graph.data.get("model", {})
    strengths = strengths_in(graph)
    conditions = _conditions(graph, rules)
    edges = graph.edges_of("dependency")
    bare = {edge[:2]: None for edge in edges if "strength" not in edge.data}
    links = {edge[:2] for edge in edges if edge.data.get("link")}
    if equivalence:
        links = {arc for arc, head in class_of(graph).heads.items() if head is None}
    known = {*conditions, *(name for arc in strengths for name in arc)}
    known |= {*graph.data.get("structure", {}).get("variables", ())}
    names = [id for id, _, data in graph.nodes_of("variable") if id in known or "tables" in data]
    if strangers := {name for pair in missing or () for name in pair} - {*names}:
        raise BnkitError(f"The checks are of another graph, which has {listing(strangers)}.")
    appearance = appearance_in(graph)
    target = model.get("target")
    hub = target if target and rules else hub_of(names, strengths, target)
    if bare or equivalence or (not target and (stability is not None or appearance)):
        hub = None  # its arcs are like any other, and each has something of its own to show
    relevance = {child: own for (parent, child), own in strengths.items() if parent == hub}
    observed = {name for name, belief in beliefs.items() if belief.observed}
    hidden = _least_relevant(sheet, relevance, needed={*conditions, *observed})
    require_room(nodes=len(names) - len(hidden) + len(rules))

    drawn = {arc: own for arc, own in strengths.items() if arc[0] != hub and not hidden & {*arc}}
    is_mixture = sum(not member["auxiliary"] for member in model.get("members", [])) > 1
    looks = by_strength(sheet, {a: own for a, own in drawn.items() if a not in bare}, is_mixture)
    looks |= plain_arcs(sheet, bare, has_tables=bool(model))
    add_links(sheet, looks, links)
    require_room(arcs=len(looks))
    if stability is not None:
        add_stability(sheet, looks, stability)
    if missing is not None:
        add_missing(sheet, looks, {p: own for p, own in missing.items() if not hidden & {*p}})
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
            appearance=appearance.get(name, Appearance()),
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
