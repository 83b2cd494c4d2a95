"""A graph's rules beside its network: which pass the filters, and which the evidence meets."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from bnkit.drawing.beliefs import Belief
from bnkit.drawing.cards import evidence_for
from bnkit.drawing.lettering import percent, printable
from bnkit.drawing.rules import Item, Rule, by_consequent, colours_of, items_of, rules_of
from bnkit.graph.model import Graph
from bnkit.labels import Lookup
from bnkit.network.distribution import Distribution

Finding = tuple[int, int]  # the positions of a variable and of its state

_LISTED = 50


class Filters(NamedTuple):
    outcome: int | None = None  # a position in `outcomes`
    lift: float = 0  # the least
    length: int | None = None  # the most


class Rulebook:
    def __init__(self, graph: Graph, network: Distribution) -> None:
        rules = rules_of(graph)
        self.rules = sorted(rules, key=lambda rule: (rule.data["rank"], rule.base))
        self.outcomes = list(by_consequent(rules))
        self._colours = colours_of(graph, rules)
        states = {v.name: (at, Lookup(v.states)) for at, v in enumerate(network.schema)}
        self._findings: dict[Item, Finding] = {}
        for item in items_of(graph).values():
            at, lookup = states.get(item.variable, (0, Lookup([])))
            if (code := lookup.find(item.state)) is not None:
                self._findings[item] = at, code

    def passing(self, filters: Filters) -> list[Rule]:
        outcome = None if filters.outcome is None else self.outcomes[filters.outcome]
        return [
            rule
            for rule in self.rules
            if rule.data["lift"] >= filters.lift
            and outcome in (None, rule.consequent)
            and (filters.length is None or len(rule.antecedent) <= filters.length)
        ]

    def met_by(self, findings: Mapping[int, int]) -> set[Item]:
        return {item for item, (at, code) in self._findings.items() if findings.get(at) == code}

    def findings_of(self, rule: Rule) -> dict[int, int] | None:
        """The rule's conditions as evidence; None if one is no state of the network."""
        if not self._findings.keys() >= {*rule.antecedent}:
            return None
        return dict(self._findings[item] for item in rule.antecedent)

    def listing(
        self, filters: Filters, met: set[Item], beliefs: Mapping[str, Belief]
    ) -> dict[str, Any]:
        """The first rules that pass the filters, led by those whose conditions are `met`."""
        passing = self.passing(filters)
        lit = [rule for rule in passing if met.issuperset(rule.antecedent)]
        lit.sort(key=lambda rule: -len(rule.antecedent))
        unlit = (rule for rule in passing[: 2 * _LISTED] if not met.issuperset(rule.antecedent))
        rows = [self._row(rule, beliefs) for rule in lit[:_LISTED]]
        rows += [self._row(rule, None) for rule in unlit]
        return {"rows": rows[:_LISTED], "passing": len(passing), "met": len(lit)}

    def _row(self, rule: Rule, beliefs: Mapping[str, Belief] | None) -> dict[str, Any]:
        """With `beliefs` the rule is lit, and the posterior is that of all the evidence."""
        posterior = rule.data.get("posterior")
        if beliefs is not None and rule.consequent in self._findings:
            _, code = self._findings[rule.consequent]
            posterior = beliefs[rule.consequent.variable].posterior[code]
        return {
            "conditions": [printable(item) for item in rule.antecedent],
            "outcome": printable(rule.consequent),
            "colour": self._colours[rule.consequent],
            "confidence": percent(rule.data["confidence"]),
            "posterior": None if posterior is None else percent(posterior),
            "facts": evidence_for(rule),
            "missed": rule.is_missed,
            "lit": beliefs is not None,
            "findings": self.findings_of(rule),
        }
