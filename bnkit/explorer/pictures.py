"""A view as a picture: blank for the page to fill in, or finished with its caption."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from bnkit.drawing.beliefs import Bar, Belief
from bnkit.drawing.boxes import Box
from bnkit.drawing.lettering import printable
from bnkit.drawing.picture import Picture
from bnkit.drawing.rendering import title_of
from bnkit.drawing.rules import Rule
from bnkit.drawing.sheet import Sheet
from bnkit.explorer.rulebook import Rulebook
from bnkit.explorer.scenarios import Scenarios
from bnkit.explorer.scenes import Stage
from bnkit.explorer.versions import Version
from bnkit.explorer.view import Edit, Json, Scenario, View


class Scene(NamedTuple):
    """All that a layout depends on. Evidence is no part of it, so a click moves no box."""

    edits: tuple[Edit, ...]
    scope: str
    focus: int
    rules: tuple[int, ...]


class Layout(NamedTuple):
    names: Sequence[str]  # none, if rules are drawn alone
    rules: Sequence[Rule]
    blank: Picture
    note: str  # on what is drawn


class Pictures:
    def __init__(
        self,
        version: Callable[[tuple[Edit, ...]], Version],
        scenarios: Scenarios,
        rulebook: Rulebook,
    ) -> None:
        self._version, self._scenarios, self._rulebook = version, scenarios, rulebook
        self._network = version(()).network
        self.layout = lru_cache(maxsize=32)(self._layout)
        self.parts = lru_cache(maxsize=32)(self._parts)

    def scene(self, view: View) -> Scene:
        rules = self._rulebook.drawn(view)
        if rules and (view.rule is not None or view.scope != "all"):
            return Scene(view.scenario.edits, "rules", 0, rules)
        return Scene(view.scenario.edits, view.scope, view.focus * (view.scope != "all"), rules)

    def bars(self, scene: Scene, beliefs: Sequence[Belief]) -> dict[int, list[Bar]]:
        """The rows of each box, by its variable."""
        return {
            at: replace(box, belief=beliefs[at]._replace(is_abridged=blank.is_abridged)).bars
            for at, box, blank in self._boxes(scene).values()
        }

    def finished(self, view: View) -> str:
        """A whole SVG file, whose caption says all that the figures depend on."""
        layout, describe = self.layout(self.scene(view)), self._scenarios.describe
        stage = self._stage(view.scenario, view.pinned)
        sheet = Sheet(title_of(stage.version.graph))
        sheet.note(f"Given: {describe(view.scenario)}.")
        if view.scenario.interventions:
            sheet.note("do(…) is an intervention, which cuts the arrows into its variable.")
        if view.pinned is not None:
            sheet.note(f"Pinned: {describe(view.pinned)}.")
        if stage.version.target:
            sheet.note("The bars come from the unweighted network, not a classifier's weights.")
        for note in filter(None, [layout.note, self._rulebook.caption(view)]):
            sheet.note(note)
        stage.draw(sheet, layout.names, layout.rules)
        return str(sheet.finish().pipe(format="svg", encoding="utf-8"))

    def _parts(self, scene: Scene) -> Json:
        """The blank drawing, and what each part of it stands for."""
        picture, position = self.layout(scene).blank, self._network.position
        rules, arcs = {}, {}
        for id, subject in picture.subjects.items():
            if isinstance(subject, Rule):
                rules[id] = self._rulebook.findings_of(subject)
            elif isinstance(subject, tuple):
                arcs[id] = [*map(position, subject)]
        variables = {id: at for id, (at, *_) in self._boxes(scene).items()}
        return {"svg": picture.svg(), "variables": variables, "rules": rules, "arcs": arcs}

    def _boxes(self, scene: Scene) -> dict[str, tuple[int, Box, Belief]]:
        return {
            id: (self._network.position(box.name), box, box.belief)
            for id, box in self.layout(scene).blank.subjects.items()
            if isinstance(box, Box) and box.belief is not None
        }

    def _layout(self, scene: Scene) -> Layout:
        stage = self._stage(Scenario(scene.edits))
        rules = [self._rulebook.beside(stage.version, self._rulebook.rules[n]) for n in scene.rules]
        focus = self._network.schema[scene.focus].name
        if scene.scope == "near":
            names, which = stage.near(focus), f": those nearest to {printable(focus)}"
        elif scene.scope == "blanket":
            names, which = stage.blanket(focus), f": the Markov blanket of {printable(focus)}"
        elif scene.scope == "rules":
            names, which = [], ": those in the rules"
        else:
            names, which = [node.id for node in stage.version.graph.nodes_of("variable")], ""
        sheet = Sheet("")
        stage.draw(sheet, names, rules)
        boxes = (box for box in sheet.picture.subjects.values() if isinstance(box, Box))
        drawn, total = sum(box.belief is not None for box in boxes), len(self._network.schema)
        note = f"Showing {drawn:,} of {total:,} variables{which}." if drawn < total else ""
        return Layout(names, rules, sheet.picture, note)

    def _stage(self, scenario: Scenario, pinned: Scenario | None = None) -> Stage:
        beliefs = dict(zip(self._network.variables, self._scenarios.beliefs(scenario, pinned)))
        return Stage(self._version(scenario.edits), beliefs, self._rulebook.colours)
