"""A graph's rules beside its network: which pass the filters, and which the evidence meets."""

from collections.abc import Sequence

import numpy as np

from bnkit.drawing.beliefs import Belief
from bnkit.drawing.cards import evidence_for
from bnkit.drawing.lettering import counted, percent, printable
from bnkit.drawing.rules import Item, Rule, by_consequent, choose, colours_of, items_of, rules_of
from bnkit.explorer.versions import Version
from bnkit.explorer.view import Json, View, page_of
from bnkit.graph.model import Graph
from bnkit.labels import Lookup
from bnkit.network.distribution import Distribution

Finding = tuple[int, int]  # the positions of a variable and of its state

_LISTED = 25  # on a page


class Rulebook:
    def __init__(self, graph: Graph, network: Distribution) -> None:
        rules = rules_of(graph)
        self.rules = sorted(rules, key=lambda rule: (rule.data["rank"], rule.base))
        self.outcomes = list(by_consequent(rules))
        self.colours = colours_of(graph, rules)
        self.positions = {rule.id: at for at, rule in enumerate(self.rules)}
        states = {v.name: (at, Lookup(v.states)) for at, v in enumerate(network.schema)}
        self._findings: dict[Item, Finding] = {}
        for item in items_of(graph).values():
            at, lookup = states.get(item.variable, (0, Lookup([])))
            if (code := lookup.find(item.state)) is not None:
                self._findings[item] = at, code

    @property
    def outcome_labels(self) -> list[str]:
        """States alone, if all are of one variable."""
        is_one = len({item.variable for item in self.outcomes}) == 1
        return [printable(o.state if is_one and not o.is_bare else o) for o in self.outcomes]

    def passing(self, view: View) -> list[Rule]:
        filters, met = view.filters, self.met(view)
        outcome = None if filters.outcome is None else self.outcomes[filters.outcome]
        return [
            rule
            for rule in self.rules
            if rule.data["lift"] >= filters.lift
            and outcome in (None, rule.consequent)
            and (filters.length is None or len(rule.antecedent) <= filters.length)
            and (not filters.only_met or met.issuperset(rule.antecedent))
        ]

    def drawn(self, view: View) -> tuple[int, ...]:
        """The rule that was picked, or else the top ones that pass the filters."""
        if not view.draws_rules:
            return ()
        if view.rule is not None:
            return (view.rule,)
        chosen, _ = choose(self.passing(view), None, len(self.rules))
        return tuple(self.positions[rule.id] for rule in chosen)

    def caption(self, view: View) -> str:
        filters, drawn = view.filters, self.drawn(view)
        terms = [
            filters.outcome is not None and f"outcome {self.outcomes[filters.outcome]}",
            filters.lift and f"lift at least {filters.lift:g}",
            filters.length is not None and f"at most {counted(filters.length, 'condition')}",
            filters.only_met and "met by the evidence",
        ]
        shown = f"Showing {len(drawn) or 'none'} of {counted(len(self.rules), 'rule')}."
        if wording := "; ".join(term for term in terms if term):
            return f"{shown} Filters, which leave {len(self.passing(view)):,}: {wording}."
        return shown if view.draws_rules else ""

    def met(self, view: View) -> set[Item]:
        """Rules describe what was observed, so an intervention meets no condition."""
        findings = set(view.scenario.findings)
        return {item for item, finding in self._findings.items() if finding in findings}

    def findings_of(self, rule: Rule) -> dict[int, int] | None:
        """The rule's conditions as evidence; None if one is no state of the network."""
        if not self._findings.keys() >= {*rule.antecedent}:
            return None
        return dict(self._findings[item] for item in rule.antecedent)

    def beside(self, version: Version, rule: Rule) -> Rule:
        """The rule with this version's posterior. Its test against the network is not redone."""
        if not version.steps or rule.data.get("posterior") is None:
            return rule
        engine, (target, state) = version.network.engine, self._findings[rule.consequent]
        codes = engine.no_evidence
        for at, code in (self.findings_of(rule) or {}).items():
            codes[at] = code
        (log_probability,), (shares,) = engine.infer(codes, np.array([target]))
        posterior = float(shares[state]) if log_probability > -np.inf else None
        return rule._replace(data=rule.data | {"posterior": posterior, "missed": False})

    def listing(self, view: View, version: Version, beliefs: Sequence[Belief]) -> Json:
        """A page of the rules that pass the filters. Evidence never reorders them."""
        passing, met = self.passing(view), self.met(view)
        shown, pager = page_of(len(passing), _LISTED, view.rule_page)
        rules = (self.beside(version, passing[place]) for place in shown)
        return {
            "rows": [self._row(r, beliefs if met >= {*r.antecedent} else None) for r in rules],
            "met": sum(met.issuperset(rule.antecedent) for rule in passing),
            **pager,
        }

    def _row(self, rule: Rule, beliefs: Sequence[Belief] | None) -> Json:
        """With `beliefs` the rule is lit, and the posterior is that of all the evidence."""
        posterior = rule.data.get("posterior")
        if beliefs is not None and rule.consequent in self._findings:
            at, code = self._findings[rule.consequent]
            posterior = beliefs[at].posterior[code]
        return {
            "rule": self.positions[rule.id],
            "conditions": [printable(item) for item in rule.antecedent],
            "outcome": printable(rule.consequent),
            "colour": self.colours[rule.consequent],
            "confidence": percent(rule.data["confidence"]),
            "posterior": None if posterior is None else percent(posterior),
            "facts": evidence_for(rule),
            "missed": rule.is_missed,
            "lit": beliefs is not None,
            "findings": self.findings_of(rule),
        }
