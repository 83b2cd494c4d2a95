"""What the report says of a study: the figures chosen from it, with no wording."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnkit.analysis.study import Study
from bnkit.kernels.compiler import Ints
from bnkit.network.strength import arc_strengths
from bnkit.report.inputs import colours_by_class
from bnkit.rules.ruleset import RuleSet

MOST_RULES = 1_500  # in the page, shared evenly among the classes
_MOST_MISSED = 100  # more, beyond each class's share
_FEW_CLASSES, _MOST_LINKS = 6, 15

Record = dict[Hashable, Any]


class ClassFindings(NamedTuple):
    label: Any
    colour: str
    rows: float
    share: float
    thresholds: Record  # a row of `RuleSet.thresholds`
    scores: dict[str, Record]  # by model, rows of `Evaluation.by_class`
    rules: list[Record]  # those in the page, the strongest first


@dataclass(frozen=True)
class Findings:
    study: Study

    @cached_property
    def classes(self) -> list[ClassFindings]:
        """The rarest first."""
        counts = self.study.class_counts.to_dict()
        thresholds = self.study.rules.thresholds.to_dict("index")
        scores = self.study.evaluation.by_class.to_dict("index")
        return [
            ClassFindings(
                label,
                colour,
                counts[label],
                counts[label] / self.rows,
                thresholds[label],
                {model: scores[model, label] for model in self.scores},
                [rule for rule in self.rules if rule["consequent"][1] == label],
            )
            for label, colour in colours_by_class(counts).items()
            if counts[label]
        ]

    @cached_property
    def rules(self) -> list[Record]:
        """Each class's strongest rules, and those that the network misses most widely."""
        rules = self.study.rules
        is_shown = rules.ranks < max(MOST_RULES // len(self.study.class_counts), 1)
        is_shown[self._missed[:_MOST_MISSED]] = True
        shown = np.flatnonzero(is_shown)
        return _records(rules.take(shown[np.argsort(rules.ranks[shown], kind="stable")]))

    @cached_property
    def missed(self) -> RuleSet:
        """The widest gap first."""
        return self.study.rules.take(self._missed)

    @cached_property
    def _missed(self) -> Ints:
        extra = self.study.rules.extra
        missed = np.flatnonzero(extra["missed"])
        return missed[np.argsort(-np.abs(extra["gap"][missed]), kind="stable")]

    @cached_property
    def swings(self) -> pd.DataFrame:
        """The influence of the columns that go with some class beyond chance."""
        factors, influence = self.study.factors, self.study.influence
        return influence[
            influence["variable"].isin(factors["factor"][factors["p_adjusted"] <= 0.05])
        ]

    @property
    def links(self) -> list[tuple[str, str]]:
        """The strongest arcs between columns, for where their picture cannot be printed."""
        strengths = arc_strengths(self.study.model.network_)
        arcs = [arc for arc in strengths if self.study.audit.target not in arc]
        return sorted(arcs, key=strengths.__getitem__, reverse=True)[:_MOST_LINKS]

    @property
    def widest_missed(self) -> list[Record]:
        return _records(self.missed[:5])

    @cached_property
    def rows(self) -> float:
        """Those whose class is known, each counted by its weight."""
        return float(self.study.class_counts.sum())

    @cached_property
    def scores(self) -> dict[Any, Record]:
        return self.study.evaluation.scores.to_dict("index")

    @cached_property
    def best(self) -> str:
        return self.study.evaluation.best

    @property
    def has_many_classes(self) -> bool:
        return len(self.classes) > _FEW_CLASSES

    @property
    def focus(self) -> ClassFindings:
        return next(own for own in self.classes if own.label == self.study.focus)

    @property
    def effects(self) -> list[Record]:
        return self.study.effects.to_dict("records")

    @property
    def changes(self) -> list[Record]:
        """The findings that changed, and all those of the focus class."""
        assert self.study.change is not None
        table = self.study.change.comparison.query("kind != 'class'")
        has_changed = table["verdict"].isin(["stronger", "weaker"])
        shown = pd.concat(
            [table[has_changed], table[~has_changed & (table["class"] == self.focus.label)]]
        )
        return shown.to_dict("records")

    @property
    def overlooked(self) -> list[ClassFindings]:
        """The classes of which the best model finds under half, the rarest first."""
        return [own for own in self.classes if own.scores[self.best]["sensitivity"] < 0.5]


def _records(rules: RuleSet) -> list[Record]:
    return rules.to_frame().to_dict("records")
