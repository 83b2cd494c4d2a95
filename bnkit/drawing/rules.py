"""The rules of a Graph as plain records, and the choice of those worth drawing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from bnkit.drawing.palette import class_colours
from bnkit.graph.model import Graph
from bnkit.labels import Label

USUAL_RULES = 3  # for each consequent
_USUAL_TOTAL, _MOST_MISSED = 15, 3


class Item(NamedTuple):
    variable: str
    state: Label
    is_bare: bool  # a thing in a basket, whose name says it all

    def __str__(self) -> str:
        return self.variable if self.is_bare else f"{self.variable} = {self.state}"


class Rule(NamedTuple):
    id: str
    antecedent: tuple[Item, ...]
    consequent: Item
    data: dict[str, Any]

    @property
    def base(self) -> float:
        """The consequent's share of all rows."""
        return float(self.data["confidence"] / self.data["lift"])

    @property
    def is_missed(self) -> bool:
        return bool(self.data.get("missed"))


def items_of(graph: Graph) -> dict[str, Item]:
    bare = {node.id for node in graph.nodes_of("variable") if len(node.data["states"]) == 1}
    return {
        id: Item(
            data["variable"], data["state"], data["variable"] in bare and data["state"] is True
        )
        for id, _, data in graph.nodes_of("item")
    }


def rules_of(graph: Graph) -> list[Rule]:
    items = items_of(graph)
    antecedents = defaultdict(list)
    for edge in graph.edges_of("antecedent"):
        antecedents[edge.target].append(items[edge.source])
    consequents = {edge.source: items[edge.target] for edge in graph.edges_of("consequent")}
    return [
        Rule(id, tuple(antecedents[id]), consequents[id], data)
        for id, _, data in graph.nodes_of("rule")
    ]


def by_consequent(rules: Iterable[Rule]) -> dict[Item, list[Rule]]:
    """The rarest consequent first, and each one's rules by rank."""
    groups = defaultdict(list)
    for rule in sorted(rules, key=lambda rule: rule.data["rank"]):
        groups[rule.consequent].append(rule)
    return dict(sorted(groups.items(), key=lambda group: round(group[1][0].base, 12)))


def colours_of(graph: Graph, rules: Iterable[Rule]) -> dict[Item, str]:
    """A class keeps its colour, the rarest first, whether or not the others have rules."""
    mined, consequents = graph.data.get("rules", {}), list(by_consequent(rules))
    if mined.get("target") is not None:
        classes = sorted(mined["search"]["thresholds"], key=lambda own: round(own["rows"], 12))
        consequents[:0] = [Item(mined["target"], own["class"], False) for own in classes]
    distinct = list(dict.fromkeys(consequents))
    return dict(zip(distinct, class_colours(len(distinct))))


def choose(rules: Sequence[Rule], each: int | None, total: int) -> tuple[list[Rule], str]:
    """The top rules of each consequent and its widest miss, and a sentence that says so."""
    groups = list(by_consequent(rules).values())
    scope = "each outcome"
    if each is None:
        if len(groups) > _USUAL_TOTAL:
            scope = f"each of the {_USUAL_TOTAL} outcomes with the highest lift, of {len(groups):,}"
            groups = sorted(groups, key=lambda own: -own[0].data["lift"])[:_USUAL_TOTAL]
        each = min(USUAL_RULES, _USUAL_TOTAL // max(len(groups), 1))
    chosen = [rule for own in groups for rule in own[:each]]
    widest = (_widest_miss(own) for own in groups if each)
    missed = [rule for rule in widest if rule and rule not in chosen]
    missed = sorted(missed, key=_gap, reverse=True)[:_MOST_MISSED]
    if not total:
        return [], "There are no rules to show."
    if len(chosen) + len(missed) == total:
        return chosen + missed, f"Showing {total:,} of {total:,} rules."
    more = f", and {len(missed)} more where the network is furthest off" if missed else ""
    shown = f"Showing {len(chosen) + len(missed):,} of {total:,} rules"
    return chosen + missed, f"{shown}: the top {each} for {scope}{more}."


def _widest_miss(rules: list[Rule]) -> Rule | None:
    missed = (rule for rule in rules if rule.is_missed)
    return max(missed, key=_gap, default=None)


def _gap(rule: Rule) -> float:
    return abs(rule.data.get("gap") or 0)
