"""The part of a network that is drawn, laid out afresh."""

import heapq
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from bnkit.drawing.arcs import by_strength
from bnkit.drawing.beliefs import Belief
from bnkit.drawing.boxes import Box
from bnkit.drawing.network import draw_network
from bnkit.drawing.overlay import draw_overlay
from bnkit.drawing.rules import Item, Rule
from bnkit.drawing.sheet import Sheet, require_room
from bnkit.drawing.structure import Structure, structure_of
from bnkit.explorer.versions import Version
from bnkit.graph.model import Appearance

_MOST_NEAR, _FEWEST_NEAR = 12, 4  # variables in a focus view
_ROOM = 1060, 700  # points that a laptop's window shows at a size that can be read


class Stage(NamedTuple):
    """What every drawing of one version of the network shares."""

    version: Version
    beliefs: Mapping[str, Belief]
    colours: Mapping[Item, str]

    def draw(self, sheet: Sheet, names: Collection[str], rules: Sequence[Rule] = ()) -> None:
        """These variables and the arcs between them, beside any rules."""
        if not names:
            self._draw_alone(sheet, rules)
            return
        graph, members = self.version.graph, self.version.network.members
        arcs = {arc: own for arc, own in self.version.strengths.items() if {*arc} <= {*names}}
        if rules or self.version.target or len(names) == len(self.beliefs):
            nodes = tuple(node for node in graph.nodes_of("variable") if node.id in names)
            edges = tuple(edge for edge in graph.edges_of("dependency") if edge[:2] in arcs)
            part = replace(graph, nodes=nodes, edges=edges)
            structure = structure_of(sheet, part, rules, self.beliefs, None)
        else:  # the focus is no hub, so its arcs are not folded into a frame
            require_room(len(names), len(arcs))
            shown = {name: Appearance(title) for name, title in self.version.titles.items()}
            boxes = {n: Box(n, belief=self.beliefs[n], appearance=shown[n]) for n in names}
            structure = Structure(boxes, by_strength(sheet, arcs, len(members) > 1), None, ())
        if rules:
            draw_overlay(sheet, structure, rules, self.colours)
        else:
            draw_network(sheet, structure)

    def _draw_alone(self, sheet: Sheet, rules: Sequence[Rule]) -> None:
        """Rules tied to the states that they name, without the rest of the network."""
        named = {item.variable for rule in rules for item in rule.antecedent}
        graph, target = self.version.graph, self.version.target
        nodes = tuple(node for node in graph.nodes_of("variable") if node.id in {*named, target})
        beliefs = {n: own._replace(is_abridged=n != target) for n, own in self.beliefs.items()}
        structure = structure_of(sheet, replace(graph, nodes=nodes, edges=()), rules, beliefs, None)
        draw_overlay(sheet, structure, rules, self.colours)

    def near(self, focus: str) -> list[str]:
        """The focus and as many of the variables nearest to it as fit in a window."""
        names = self._with_class(_nearest(self.version.links, focus))
        while len(names) > _FEWEST_NEAR and not self._fits(names):
            names = names[: len(names) - 1 - len(names) // 8]
        return names

    def blanket(self, focus: str) -> list[str]:
        members = self.version.network.members
        return self._with_class([focus, *(n for own in members for n in own.markov_blanket(focus))])

    def _with_class(self, names: Sequence[str]) -> list[str]:
        target = self.version.target
        return list(dict.fromkeys([target, *names] if target else names))

    def _fits(self, names: Sequence[str]) -> bool:
        sheet = Sheet("")
        self.draw(sheet, names)
        size = re.findall(r'"(\d+)pt"', sheet.picture.svg())[:2]
        return all(int(side) <= room for side, room in zip(size, _ROOM))


def _nearest(links: Mapping[str, Mapping[str, float]], focus: str) -> list[str]:
    """By the number of links from the focus, and then by the strength of the last."""
    found: dict[str, None] = {}
    waiting = [(0, 0.0, focus)]
    while waiting and len(found) < _MOST_NEAR:
        steps, _, name = heapq.heappop(waiting)
        if name not in found:
            found[name] = None
            for other, strength in links[name].items():
                heapq.heappush(waiting, (steps + 1, -strength, other))
    return list(found)
