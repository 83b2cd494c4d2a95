"""A network, rules, or the one laid over the other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bnkit.graph.drawing import palette
from bnkit.graph.drawing.arcs import Arc, add_stability, by_strength
from bnkit.graph.drawing.beliefs import Belief
from bnkit.graph.drawing.boxes import Box
from bnkit.graph.drawing.cards import draw_cards
from bnkit.graph.drawing.lettering import bits, counted
from bnkit.graph.drawing.markup import strip
from bnkit.graph.drawing.network import draw_box, draw_network, hub_of
from bnkit.graph.drawing.rules import Item, Rule, by_consequent
from bnkit.graph.drawing.sheet import Sheet, require_room
from bnkit.graph.model import Graph

MOST_ATTRIBUTES = 60


def draw_overlay(
    sheet: Sheet,
    graph: Graph,
    rules: Sequence[Rule],
    colours: Mapping[Item, str],
    beliefs: Mapping[str, Belief],
    stability: Mapping[Arc, float] | None,
) -> None:
    model = graph.data.get("model", {})
    strengths = {
        (edge.source, edge.target): edge.data.get("strength", 0.0)
        for edge in graph.edges_of("dependency")
    }
    conditions = _by_variable(graph, [item for rule in rules for item in rule.antecedent])
    of_rules_alone = {node.id for node in graph.nodes_of("variable") if "tables" not in node.data}
    linked = {name for arc in strengths for name in arc}
    names = [
        node.id
        for node in graph.nodes_of("variable")
        if node.id in conditions or node.id in linked or node.id not in of_rules_alone
    ]
    target = model.get("target")
    hub = hub_of(names, strengths, target) if target or stability is None else None
    relevance = {child: own for (parent, child), own in strengths.items() if parent == hub}
    needed = {*conditions, *(name for name, belief in beliefs.items() if belief.observed)}
    hidden = _least_relevant(sheet, relevance, needed)
    names = [name for name in names if name not in hidden]
    strengths = {
        arc: own for arc, own in strengths.items() if arc[0] != hub and hidden.isdisjoint(arc)
    }
    require_room(len(names) + len(rules))
    looks = by_strength(sheet, strengths, is_mixture=_is_mixture(graph))
    require_room(0, len(looks))
    if stability is not None:
        add_stability(sheet, looks, stability)

    most = max(relevance.values(), default=0) or 1
    boxes = {
        name: Box(
            name,
            conditions.get(name, ()),
            beliefs.get(name),
            is_class=name in (hub, target),
            relevance=relevance[name] / most if name in relevance else None,
        )
        for name in names
    }
    if relevance:
        sheet.explain(
            strip([(18, palette.INK), (12, palette.TRACK)], 4),
            f"How much the variable adds about {hub}, up to {bits(max(relevance.values()))}",
        )
    hub_box = None if hub is None else boxes.pop(hub)
    framed = [name for name in boxes if name in relevance]
    outcomes, ports = _draw_outcomes(sheet, graph, rules, colours, hub_box)
    before = sheet.id(rules[0].id) if rules else None
    ports |= draw_network(sheet, list(boxes.values()), looks, hub, framed, before)
    if rules:
        draw_cards(sheet, rules, colours, ports, outcomes)


def _is_mixture(graph: Graph) -> bool:
    members = graph.data.get("model", {}).get("members", [])
    return sum(not member["auxiliary"] for member in members) > 1


def _least_relevant(sheet: Sheet, relevance: Mapping[str, float], needed: set[str]) -> set[str]:
    ranked = sorted(relevance, key=lambda name: (name not in needed, -relevance[name]))
    hidden = set(ranked[MOST_ATTRIBUTES:]) - needed
    if hidden:
        sheet.note(
            f"Showing the {len(ranked) - len(hidden):,} most informative "
            f"of {counted(len(ranked), 'attribute')}."
        )
    return hidden


def _draw_outcomes(
    sheet: Sheet, graph: Graph, rules: Sequence[Rule], colours: Mapping[Item, str], hub: Box | None
) -> tuple[dict[Item, str], dict[Item, str]]:
    """Draw the hub and the rules' outcomes. Return the ports of outcomes, and of conditions.

    Any variable but the hub gets a second box as an outcome, so that all rules read one way.
    """
    looks = {item: (colours[item], own[0].base) for item, own in by_consequent(rules).items()}
    outcomes: dict[str, list[Item]] = {}
    for item in looks:
        outcomes.setdefault(item.variable, []).append(item)
    ports: dict[Item, str] = {}
    of_hub: dict[Item, str] = {}
    if hub is not None:
        items = list(dict.fromkeys([*outcomes.pop(hub.name, []), *hub.items]))
        of_hub = draw_box(sheet, replace(hub, items=items, outcomes=looks))
    for name, items in outcomes.items():
        node = sheet.id(("outcome", name, None))
        label, own = Box(name, items, is_class=True, outcomes=looks).label(sheet, node)
        sheet.picture.node(node, label)
        ports |= own
    with sheet.picture.subgraph(graph_attr={"rank": "sink"}) as last:
        for node in dict.fromkeys(port.split(":")[0] for port in (of_hub | ports).values()):
            last.node(node)
    return of_hub | ports, of_hub


def _by_variable(graph: Graph, items: Sequence[Item]) -> dict[str, list[Item]]:
    """Each variable's items, in the order of its states."""
    grouped: dict[str, list[Item]] = {}
    for item in dict.fromkeys(items):
        grouped.setdefault(item.variable, []).append(item)
    for node in graph.nodes_of("variable"):
        if node.id in grouped:
            places = {state: place for place, state in enumerate(node.data["states"])}
            grouped[node.id].sort(key=lambda item: places.get(item.state, len(places)))
    return grouped
