"""The whole analysis of a raw table: what to trust in it, which model to use, and its rules."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bnkit.analysis.evaluation import evaluate
from bnkit.analysis.interactions import combine, compare_rules
from bnkit.analysis.metrics import Evaluation
from bnkit.analysis.mining import mine_rules
from bnkit.analysis.risk_factors import single_factors
from bnkit.analysis.scenarios import influence
from bnkit.analysis.screening import Screen
from bnkit.audit.audit import Audit, audit
from bnkit.classifiers.auto import AutoClassifier
from bnkit.classifiers.general import BayesianNetworkClassifier
from bnkit.classifiers.presets import TAN, NaiveBayes, WeightedNaiveBayes
from bnkit.data.tables import as_frame
from bnkit.graph.model import Graph
from bnkit.rules.ruleset import RuleSet

MAX_ATTRIBUTES = 60  # a wider table is screened down to this many, within each fold
GRAPH_RULES = 10_000  # the most in the combined graph; the rule set has them all
_TAN_CELLS = 100_000  # a larger table, such as one of towns by roads, is slow and nearly empty
_MANY_ROWS = 300_000  # one holdout is then as sure as five folds need be


@dataclass(frozen=True, eq=False)
class Study:
    audit: Audit  # the table as used, and what was set aside
    evaluation: Evaluation
    testing: str  # how rows were held out, in words
    model: BayesianNetworkClassifier  # the one of least log loss, fitted on every row
    mined: RuleSet  # every rule that met the thresholds
    rules: RuleSet  # the significant, non-redundant ones, compared with the model's network
    left_out: dict[str, int]  # mined rules that are "not significant" or "redundant"
    factors: pd.DataFrame  # see `single_factors`
    influence: pd.DataFrame  # see `influence`
    graph: Graph
    notes: list[str]

    @property
    def class_counts(self) -> "pd.Series[float]":
        """Rarest first."""
        return self.mined.thresholds["rows"].sort_values(kind="stable")

    def summary(self) -> dict[str, Any]:
        """The findings as JSON holds them."""
        best, evaluation = self.evaluation.best, self.evaluation
        return {
            "target": self.audit.target,
            "rows": len(self.audit.table),
            "classes": _records(self.class_counts.to_frame()),
            "attributes": self.model.kinds_.iloc[1:].to_dict(),
            "set_aside": self.audit.set_aside,
            "group": self.audit.group,
            "weight": self.audit.weight,
            "notes": self.notes,
            "testing": self.testing,
            "scores": _records(evaluation.scores),
            "scores_by_class": _records(evaluation.by_class),
            "best_model": best,
            "beats_baseline": evaluation.beats_baseline,
            "choices": getattr(self.model, "choices_", None),
            "rules": {"mined": len(self.mined), "kept": len(self.rules), "left_out": self.left_out},
            "thresholds": _records(self.rules.thresholds),
            "top_rules": [rule._asdict() for rule in self.rules.top()],
        }


def analyze(
    table: Any,
    target: str,
    *,
    drop: Iterable[str] = (),
    keep: Iterable[str] = (),
    group: str | None = None,
    weight: str | None = None,
    max_length: int = 3,
    seed: int = 0,
) -> Study:
    """Audit a table's columns, compare the classifiers on it, and mine and test its rules.

    Ids, free text and columns that give the answer away are set aside unless named in `keep`.
    `group` names the id of a crash, and is looked for if not given. `weight` names a column
    of counts.
    """
    progress = logging.getLogger("bnkit").info
    progress("Checking the columns")
    checked = audit(
        as_frame(table).rename(columns=str),
        target,
        keep=keep,
        drop=drop,
        group=group,
        weight=weight,
    )
    frame, target, notes = checked.table, checked.target, list(checked.notes)
    roles: dict[str, Any] = {"sample_weight": checked.weight, "groups": checked.group}
    models: dict[str, Any] = {
        "Naive Bayes": NaiveBayes(),
        "Weighted naive Bayes": WeightedNaiveBayes(),
        "TAN": TAN(max_cells=_TAN_CELLS),
        "Auto": AutoClassifier(),
    }
    attributes, tested = checked.attributes, models
    if len(attributes) <= MAX_ATTRIBUTES:
        for model in models.values():
            model.categorical = checked.kept_text
    if len(attributes) > MAX_ATTRIBUTES:
        from sklearn.pipeline import make_pipeline

        screen = Screen(min_association=None, most=MAX_ATTRIBUTES)
        tested = {name: make_pipeline(screen, model) for name, model in models.items()}
        weights = None if checked.weight is None else frame[checked.weight]
        attributes = screen.fit(frame[attributes], frame[target], weights).kept_
        notes.append(
            f"Of {len(checked.attributes):,} usable columns, the {len(attributes)} most "
            f"associated with {target} are used."
        )
    holdout = 0.2 if len(frame) > _MANY_ROWS else None
    evaluation = evaluate(tested, frame, target, holdout=holdout, seed=seed, **roles)
    testing = (
        "five-fold cross-validation" if holdout is None else "a holdout of a fifth of the rows"
    )
    if checked.group is not None:
        testing += f", with rows of one {checked.group} kept together"

    progress("Fitting %s on all the rows", evaluation.best)
    used = frame[[target, *attributes, *filter(None, roles.values())]]
    model = models[evaluation.best].fit(used, target, **roles)
    model.treat_as_missing(checked.unknown_codes)

    progress("Mining rules")
    options: dict[str, Any] = {"sample_weight": checked.weight, "group": checked.group}
    options["bins"] = {v.name: v.cuts for v in model.network_.schema if v.cuts is not None}
    mined = mine_rules(used, target, max_length=max_length, **options)
    significant = mined.significant()
    rules = compare_rules(significant.non_redundant(), model)
    left_out = {
        "not significant": len(mined) - len(significant),
        "redundant": len(significant) - len(rules),
    }
    factors = single_factors(used, target, **options)
    return Study(
        checked,
        evaluation,
        testing,
        model,
        mined,
        rules,
        left_out,
        factors,
        influence(model),
        combine(model, _for_graph(rules)),
        notes,
    )


def _for_graph(rules: RuleSet) -> RuleSet:
    """The widest misses, and then each class's best in turn."""
    is_wide_miss = rules.extra["missed"] & (np.arange(len(rules)) < GRAPH_RULES // 10)
    return rules.take(np.sort(np.lexsort((rules.ranks, ~is_wide_miss))[:GRAPH_RULES]))


def _records(table: pd.DataFrame) -> list[Mapping[Any, Any]]:
    flat = table.reset_index().astype(object)
    return list(flat.where(flat.notna(), None).to_dict("records"))
