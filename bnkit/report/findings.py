"""What the report says of a study: the figures chosen from it, with no wording."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bnkit.analysis.metrics import BASELINE
from bnkit.analysis.study import Study
from bnkit.report.inputs import colours_by_class
from bnkit.rules.ruleset import RuleSet

MOST_RULES = 1_500  # in the page, shared evenly among the classes
_MOST_MISSED = 100  # more, beyond each class's share
_ENOUGH_ROWS = 30  # for a class's factors to be worth a chart
_SLIGHT_GAIN = 0.005  # of the baseline's log loss
_FEW_CLASSES = 6

Record = dict[Hashable, Any]


class ClassFindings(NamedTuple):
    label: Any
    colour: str
    rows: float
    share: float
    thresholds: Record  # a row of `RuleSet.thresholds`
    scores: dict[str, Record]  # by model, rows of `Evaluation.by_class`
    rules: list[Record]  # those in the page, the surest first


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
        """Each class's surest rules, and those that the network misses most widely."""
        rules = self.study.rules
        is_shown = rules.ranks < max(MOST_RULES // len(self.study.class_counts), 1)
        is_shown[np.flatnonzero(rules.extra["missed"])[:_MOST_MISSED]] = True
        shown = np.flatnonzero(is_shown)
        return _records(rules.take(shown[np.argsort(rules.ranks[shown], kind="stable")]))

    @cached_property
    def missed(self) -> RuleSet:
        """The widest gap first."""
        return self.study.rules.take(np.flatnonzero(self.study.rules.extra["missed"]))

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
    def gain(self) -> float:
        """The share of the baseline's log loss that the best model saves."""
        return float(1 - self.scores[self.best]["log_loss"] / self.scores[BASELINE]["log_loss"])

    @property
    def is_gain_slight(self) -> bool:
        return self.gain < _SLIGHT_GAIN

    @property
    def is_weighted(self) -> bool:
        return self.study.model.weights is not None

    @property
    def has_many_classes(self) -> bool:
        return len(self.classes) > _FEW_CLASSES

    @property
    def focus(self) -> ClassFindings:
        """The rarest class that has enough rows to learn from."""
        return next((own for own in self.classes if own.rows >= _ENOUGH_ROWS), self.classes[0])

    @property
    def overlooked(self) -> list[ClassFindings]:
        """The classes of which the best model finds under half, the rarest first."""
        return [own for own in self.classes if own.scores[self.best]["sensitivity"] < 0.5]


def _records(rules: RuleSet) -> list[Record]:
    return rules.to_frame().to_dict("records")
