"""Rules, alone or over a network. It reads left to right: variables, rules, outcomes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from bnkit.drawing.arcs import Arc
from bnkit.drawing.board import Board, End, Point, written
from bnkit.drawing.boxes import Box
from bnkit.drawing.cards import card, explain_cards
from bnkit.drawing.columns import columns_beside, neighbours_in
from bnkit.drawing.network import FRAME, HUB_ARC, frame_caption
from bnkit.drawing.rules import Item, Rule, by_consequent
from bnkit.drawing.sheet import Sheet
from bnkit.drawing.structure import Structure

_ARCS, _BOWS, _TIES, _ARROWS, _MARGIN = 200, 65, 150, 70, 16  # the room for each, in points
_DOT = {"dir": "back", "arrowtail": "dot", "arrowsize": "0.7"}


def draw_overlay(
    sheet: Sheet, structure: Structure, rules: Sequence[Rule], colours: Mapping[Item, str]
) -> None:
    groups = by_consequent(rules)
    outcomes = _outcomes(sheet, structure, groups, colours)
    subjects = {sheet.id(name): box for name, box in structure.boxes.items()}
    variables = {node: box for node, box in subjects.items() if node not in outcomes}
    ordered = (rule for box in outcomes.values() for item in box.items for rule in groups[item])
    cards = {sheet.id(rule.id): rule for rule in ordered}
    arcs = [(sheet.id(parent), sheet.id(child)) for parent, child in structure.looks]

    known = {item for box in variables.values() for item in box.known}
    explain_cards(sheet, groups, colours, known)
    labels = {node: box.label(sheet, node) for node, box in (variables | outcomes).items()}
    labels |= {node: card(rule, colours[rule.consequent], known) for node, rule in cards.items()}
    starts, stops = _ports(variables), _ports(outcomes)
    headings = [(node, "name") for arc in arcs for node in arc]
    board = Board(sheet, labels, [*starts.values(), *stops.values(), *headings])
    right = board.stack(dict.fromkeys(cards, 0), _TIES, 1)
    level = {
        node: fmean(board.places[sheet.id(r.id)].centre.imag for i in box.items for r in groups[i])
        for node, box in outcomes.items()
    }
    board.stack(level, right + _ARROWS, 1)
    left = _stack_network(board, list(variables), [*map(sheet.id, _in_rules(cards.values()))], arcs)

    for node, box in (variables | outcomes).items():
        board.node(node, **sheet.mark(node, box, "variable" if node in subjects else "outcome"))
    for (arc, look), (tail, head) in zip(structure.looks.items(), arcs):
        board.join((tail, "name"), (head, "name"), look | sheet.mark(sheet.id(arc), arc, "arc"), 6)
    for node, rule in cards.items():
        board.node(node, **sheet.mark(node, rule, "rule"))
        line = {"color": colours[rule.consequent], "penwidth": "1.3", "class": f"tie of{node}"}
        for item in rule.antecedent:
            board.join(starts[item], (node, None), line | _DOT)
        board.join((node, None), stops[rule.consequent], line | {"arrowsize": "0.8"})
    hub = structure.hub
    if hub is None or not structure.framed:
        return
    if sheet.id(hub) in outcomes and len(structure.framed) == len(variables):
        _draw_frame(sheet, board, hub, list(variables), left)
    else:
        sheet.note(f"{hub} is also linked to every variable with a black bar.")


def _ports(boxes: Mapping[str, Box]) -> dict[Item, End]:
    return {item: (node, port) for node, box in boxes.items() for item, port in box.ports.items()}


def _outcomes(
    sheet: Sheet,
    structure: Structure,
    groups: Mapping[Item, list[Rule]],
    colours: Mapping[Item, str],
) -> dict[str, Box]:
    """The hub moves to the right. Another outcome gets a second box, so rules read one way."""
    looks = {item: (colours[item], own[0].base) for item, own in groups.items()}
    boxes = {}
    for name in dict.fromkeys(item.variable for item in groups):
        items = [item for item in groups if item.variable == name]
        is_linked = any(name in arc for arc in structure.looks)
        if name == structure.hub and not structure.boxes[name].items and not is_linked:
            boxes[sheet.id(name)] = replace(structure.boxes[name], items=items, outcomes=looks)
        else:
            shown = structure.boxes.get(name, Box(name)).appearance
            box = Box(name, items, is_class=True, outcomes=looks, appearance=shown)
            boxes[sheet.id((name,))] = box
    return boxes


def _in_rules(rules: Iterable[Rule]) -> list[str]:
    """The variables in the rules' conditions, each as near as may be to its own rules."""
    places: dict[str, list[int]] = {}
    for place, rule in enumerate(rules):
        for item in rule.antecedent:
            places.setdefault(item.variable, []).append(place)
    return sorted(places, key=lambda name: fmean(places[name]))


def _stack_network(
    board: Board, nodes: Sequence[str], first: Sequence[str], arcs: Sequence[Arc]
) -> float:
    """Stack the variables leftwards from the `first`, and return the left edge of them all."""
    places, neighbours = board.places, neighbours_in(arcs)
    heights = {node: places[node].height for node in nodes}
    column, *others = columns_beside(first, heights, neighbours)
    spare = 2 * board.reach(places.keys() - nodes, 1) - sum(heights[node] for node in column)
    edge = board.stack(dict.fromkeys(column, 0), 0, -1, min(45, max(12, spare / len(column))))
    for further in others:
        beside = {node: [n for n in neighbours[node] if n in column] for node in further}
        wishes = {
            n: fmean([places[o].centre.imag for o in own] or [0]) for n, own in beside.items()
        }
        gap = min(_ARCS, 70 + 9 * sum(map(len, beside.values()))) if arcs else _MARGIN
        edge, column = board.stack(wishes, edge - gap, -1, 14), further
    has_bows = any(parent in column and child in column for parent, child in arcs)
    return edge - _BOWS * has_bows


def _draw_frame(sheet: Sheet, board: Board, hub: str, framed: Sequence[str], left: float) -> None:
    """A frame round the variables, and the hub's one arc to it, which passes over the rules."""
    top, bottom = board.reach(framed, 1) + _MARGIN, board.reach(framed, -1) - _MARGIN
    corners = complex(left - _MARGIN, bottom), complex(_MARGIN, top)
    with sheet.picture.subgraph(name="cluster_frame") as frame:
        frame.attr(bb=",".join(map(written, corners)), label="", **FRAME)
        for node in framed:
            frame.node(node)
    over = board.reach(board.places, 1) + 3 * _MARGIN
    start, stop = board.places[sheet.id(hub)].corner(0, 1), complex(corners[0].real / 2, top)
    up, down = complex(start.real, over), complex(stop.real, over)
    path: list[Point] = [start]
    for corner, before, after in ((up, up - 14j, up - 14), (down, down + 14, down - 14j)):
        path += [path[-1], before, before, corner, corner, after]
    caption = {"label": frame_caption(hub), "lp": written((up + down) / 2 + 13j)}
    board.curve(sheet.id(hub), framed[0], [*path, path[-1], stop + 12j, stop], HUB_ARC | caption)
