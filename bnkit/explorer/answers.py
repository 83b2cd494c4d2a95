"""The answers to the page's questions. The page holds the view, so nothing here changes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

from bnkit.drawing import rendering
from bnkit.drawing.arcs import strengths_in
from bnkit.drawing.beliefs import Bar, Belief
from bnkit.drawing.believer import Believer
from bnkit.drawing.boxes import Box
from bnkit.drawing.lettering import percent, printable
from bnkit.drawing.picture import Picture
from bnkit.drawing.rules import Rule
from bnkit.errors import BnkitError, ImpossibleEvidenceError
from bnkit.explorer.details import strength_of, table_of
from bnkit.explorer.rulebook import Filters, Rulebook
from bnkit.io.graphs import graph_of

Json = dict[str, Any]


@dataclass(frozen=True)
class View:
    """What the reader has chosen. Variables and states go by position, as labels have types."""

    findings: Mapping[int, int]
    filters: Filters
    draws_rules: bool
    selected: int | None  # a variable
    member: int  # of a mixture

    @classmethod
    def from_json(cls, view: Mapping[str, Any]) -> Self:
        def position(value: Any) -> int:
            if not str(value).isdecimal():
                raise BnkitError(f"{value!r} is not a position.")
            return int(value)

        outcome, length, selected = (
            None if view.get(key) is None else position(view[key])
            for key in ("outcome", "length", "selected")
        )
        return cls(
            {position(at): position(code) for at, code in view.get("findings", {}).items()},
            Filters(outcome, float(view.get("lift") or 0), length),
            bool(view.get("drawsRules")),
            selected,
            position(view.get("member", 0)),
        )

    @property
    def drawn(self) -> Filters | None:
        return self.filters if self.draws_rules else None


class Answers:
    def __init__(self, thing: Any) -> None:
        self._graph = graph_of(thing)
        self._believer = Believer(thing)
        self._network = self._believer.network
        self._rulebook = Rulebook(self._graph, self._network)
        self._strengths = strengths_in(self._graph)
        self._blank = lru_cache(maxsize=16)(lambda filters: self._draw(filters, {}))
        self._blank(None)  # a network that is too large to draw is refused before it is served

    def model(self) -> Json:
        rules, target = self._rulebook.rules, self._graph.data["model"].get("target")
        return {
            "title": printable(rendering.title_of(self._graph)),
            "variables": [
                {"name": printable(v.name), "states": [*map(printable, v.states)]}
                for v in self._network.schema
            ],
            "target": None if target is None else self._network.position(target),
            "members": len(self._network.members),
            "rules": len(rules),
            "outcomes": [*map(printable, self._rulebook.outcomes)],
            "longest": max((len(rule.antecedent) for rule in rules), default=0),
        }

    def picture(self, view: View) -> Json:
        """The drawing without evidence, and what each part of it stands for."""
        picture = self._blank(view.drawn)
        parts: Json = {"variables": {}, "rules": {}, "arcs": {}}
        for id, subject in picture.subjects.items():
            if isinstance(subject, Box):
                if subject.belief is not None:
                    parts["variables"][id] = self._network.position(subject.name)
            elif isinstance(subject, Rule):
                parts["rules"][id] = self._rulebook.findings_of(subject)
            elif isinstance(subject, tuple):
                parts["arcs"][id] = strength_of(subject, self._strengths)
        return {"svg": picture.svg(), **parts}

    def beliefs(self, view: View) -> Json:
        try:
            beliefs = self._given(view.findings)
        except ImpossibleEvidenceError as error:
            return {"problem": str(error)}
        subjects, met = self._blank(view.drawn).subjects, self._rulebook.met_by(view.findings)
        target = self._graph.data["model"].get("target")
        return {
            "bars": {
                id: [*map(_bar, replace(box, belief=beliefs[box.name]).bars)]
                for id, box in subjects.items()
                if isinstance(box, Box) and box.belief is not None
            },
            "lit": [
                id
                for id, rule in subjects.items()
                if isinstance(rule, Rule) and met.issuperset(rule.antecedent)
            ],
            "target": None if target is None else [*map(_bar, beliefs[target].bars())],
            "rules": self._rulebook.listing(view.filters, met, beliefs),
            "selected": None
            if view.selected is None
            else self._details(view.selected, view, beliefs),
        }

    def snapshot(self, view: View) -> Json:
        return {"svg": self._draw(view.drawn, view.findings).pipe(format="svg", encoding="utf-8")}

    def _details(self, at: int, view: View, beliefs: Mapping[str, Belief]) -> Json:
        name = self._network.schema[at].name
        return {
            "bars": [*map(_bar, beliefs[name].bars())],
            "table": table_of(self._network.members[view.member], at, view.findings),
            "arcs": [
                strength_of(arc, self._strengths) for arc in self._strengths if arc[1] == name
            ],
        }

    def _given(self, findings: Mapping[int, int]) -> dict[str, Belief]:
        chosen = ((self._network.schema[at], code) for at, code in findings.items())
        return self._believer.given({v.name: v.states[code] for v, code in chosen})

    def _draw(self, filters: Filters | None, findings: Mapping[int, int]) -> Picture:
        among = [] if filters is None else self._rulebook.passing(filters)
        count = 0 if filters is None else None
        return rendering.draw(self._graph, beliefs=self._given(findings), rules=count, among=among)


def _bar(bar: Bar) -> Json:
    return bar._asdict() | {"percent": percent(bar.share), "change": bar.change}
