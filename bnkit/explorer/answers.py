"""The answers to the page's questions. The page holds the view, so nothing here changes."""

import hashlib
import tempfile
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from bnkit.drawing.beliefs import Bar, Belief
from bnkit.drawing.lettering import bits, percent, printable
from bnkit.drawing.rendering import title_of
from bnkit.drawing.rules import Rule
from bnkit.errors import BnkitError
from bnkit.explorer.details import links_of, strength_of, table_of
from bnkit.explorer.pictures import Pictures
from bnkit.explorer.rulebook import Rulebook
from bnkit.explorer.sample import Matching, Sample
from bnkit.explorer.scenarios import NEGLIGIBLE, Scenarios, most_moved, shift
from bnkit.explorer.versions import Version
from bnkit.explorer.view import Edit, Json, View
from bnkit.io.graphs import distribution_of, graph_of
from bnkit.io.saving import save

FORMATS = ("json", "bif", "xdsl", "net", "xmlbif")
_MOST_WHOLE = 12  # variables; a larger network opens on one neighbourhood
_RANKED = 15  # places in a ranking
_MOST_LISTED = 200  # states of one variable; the search finds the rest


class Answers:
    def __init__(self, thing: Any, data: Any = None, counts: Any = None) -> None:
        self._graph, self._network = graph_of(thing), distribution_of(thing)
        if data is None and counts is not None:
            raise BnkitError("counts names a column of the data, so give the data too.")
        self._data = None if data is None else Sample(data, self._network.schema, counts)
        self._version = lru_cache(maxsize=32)(self._edited)
        self._scenarios = Scenarios(self._version)
        self._rulebook = Rulebook(self._graph, self._network)
        self._pictures = Pictures(self._version, self._scenarios, self._rulebook)
        self.model = self._model()
        self.answer(View.from_json(self.model["opening"]))  # refuse before anything is served

    def answer(self, view: View, shown: object = None) -> Json:
        """All that the page shows. The drawing is left out if it is the one `shown`."""
        version, scene = self._version(view.scenario.edits), self._pictures.scene(view)
        beliefs = self._scenarios.beliefs(view.scenario, view.pinned)
        layout, met = self._pictures.layout(scene), self._rulebook.met(view)
        matching = self._data.matching(view.scenario) if self._data else None
        settings = view.scenario.settings
        shifts = {at: shift(own) for at, own in enumerate(beliefs) if at not in settings}
        moved = _ranked({at: own for at, own in shifts.items() if own >= NEGLIGIBLE})

        def states(at: int | None) -> list[Json] | None:
            return None if at is None else _bars(at, _listed(beliefs[at]), matching)

        answer = {
            "scene": _digest(scene),
            "picture": None if shown == _digest(scene) else self._pictures.parts(scene),
            "note": layout.note,
            "bars": {
                at: _bars(at, bars, matching)
                for at, bars in self._pictures.bars(scene, beliefs).items()
            },
            "lit": [
                id
                for id, rule in layout.blank.subjects.items()
                if isinstance(rule, Rule) and met.issuperset(rule.antecedent)
            ],
            "shifts": {at: shifts[at] for at in moved},
            "moved": [_movement(at, beliefs[at]) for at in moved[:_RANKED]],
            "baseline": self._scenarios.describe(view.pinned) if view.pinned else "no evidence",
            "matching": matching and matching.rows,
            "steps": [step._asdict() for step in version.steps],
            "target": states(view.target),
            "selected": states(view.selected),
        }
        return answer | self._details(view, version, beliefs)

    def picture_file(self, view: View) -> bytes:
        return self._pictures.finished(view).encode()

    def network_file(self, view: View, format: str) -> bytes:
        """The edited network. The browser saves it, so the server writes none of a user's files."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"network.{format}")
            save(self._version(view.scenario.edits).network, path)
            return path.read_bytes()

    def _details(self, view: View, version: Version, beliefs: Sequence[Belief]) -> Json:
        """What only the open tab or table needs."""
        details: Json = {}
        if view.tab == "variable" and view.arc is not None:
            details["arc"] = strength_of(version, view.arc)
        if view.tab == "variable" and view.selected is not None:
            details["links"] = links_of(version, view.selected)
        if view.table_page is not None and view.selected is not None:
            details["table"] = table_of(version, view, view.selected, self._data)
        if view.tab == "rules":
            details["rules"] = self._rulebook.listing(view, version, beliefs)
        if view.tab == "target" and view.target is not None:
            impacts = self._scenarios.impacts(view.scenario, view.target)
            ranked = _ranked({at: shift(own) for at, own in impacts.items()})
            details["impacts"] = [_movement(at, impacts[at]) for at in ranked]
            worth = self._scenarios.information(view.scenario, view.target)
            details["worth"] = [
                {"variable": at, "bits": bits(worth[at]), "share": worth[at] / max(worth.values())}
                for at in _ranked(worth)[:_RANKED]
            ]
        return details

    def _edited(self, edits: tuple[Edit, ...]) -> Version:
        if not edits:
            return Version(self._network, self._graph)
        return self._version(edits[:-1]).after(edits[-1], self._data)

    def _model(self) -> Json:
        network, version, rules = self._network, self._version(()), self._rulebook.rules
        links = version.links
        focus = version.target or max(links, key=lambda name: sum(links[name].values()))
        shape = [(v.name, v.states) for v in network.schema], [m.edges for m in network.members]
        return {
            # An address is for one model: in another, its positions would mean other things.
            "id": _digest((shape, [rule[1:3] for rule in rules])),
            "title": printable(title_of(self._graph)),
            "variables": [
                {
                    "id": v.name,
                    "name": printable(version.titles[v.name]),
                    "states": [*map(printable, v.states)],
                }
                for v in network.schema
            ],
            "isClassifier": version.target is not None,
            "members": len(network.members),
            "rows": self._data and self._data.rows,
            "rules": len(rules),
            "outcomes": self._rulebook.outcome_labels,
            "longest": max((len(rule.antecedent) for rule in rules), default=0),
            "formats": FORMATS,
            "opening": {
                "target": None if version.target is None else network.position(version.target),
                "focus": network.position(focus),
                "scope": "all" if len(network.schema) <= _MOST_WHOLE else "near",
                "tab": "rules" if rules else "moved",
            },
        }


def _listed(belief: Belief) -> list[Bar]:
    """Every state with its whole label or, of very many, the likeliest."""
    codes = sorted(range(len(belief.states)), key=lambda code: -belief.prior[code])
    return [belief.bar(code) for code in sorted({*codes[:_MOST_LISTED], *belief.observed})]


def _bars(at: int, bars: Sequence[Bar], matching: Matching | None) -> list[Json]:
    return [_bar(bar) | (matching.tally(at, bar.code) if matching else {}) for bar in bars]


def _bar(bar: Bar) -> Json:
    return bar._asdict() | {"percent": percent(bar.share), "change": bar.change}


def _movement(at: int, belief: Belief) -> Json:
    bar = belief.bar(most_moved(belief))
    return _bar(bar) | {"variable": at, "before": percent(bar.prior)}


def _ranked(scores: dict[int, float]) -> list[int]:
    return sorted(scores, key=lambda at: (-round(scores[at], 12), at))


def _digest(thing: object) -> str:
    return hashlib.blake2s(ascii(thing).encode(), digest_size=5).hexdigest()
