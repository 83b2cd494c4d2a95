"""The whole analysis of a raw table: what to trust in it, which model to use, and its rules."""

import logging
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline

from bnkit.analysis.cases import MAX_ATTRIBUTES, Cases
from bnkit.analysis.effects import leading_effects
from bnkit.analysis.evaluation import evaluate
from bnkit.analysis.findings import NO_FINDINGS, cuts_for_findings, findings_among, in_rank_order
from bnkit.analysis.interactions import combine, compare_rules
from bnkit.analysis.metrics import Evaluation
from bnkit.analysis.periods import Change
from bnkit.analysis.risk_factors import factors_of
from bnkit.analysis.scenarios import influence
from bnkit.analysis.screening import Screen
from bnkit.analysis.timing import Periods
from bnkit.audit.audit import SHARED_MOMENT, Audit
from bnkit.audit.plan import Plan
from bnkit.audit.preparing import within
from bnkit.audit.shaping import class_order, opened, shaped, studied_frame
from bnkit.classifiers.auto import AutoClassifier
from bnkit.classifiers.general import BayesianNetworkClassifier
from bnkit.classifiers.presets import TAN, NaiveBayes, WeightedNaiveBayes
from bnkit.data.column import Column
from bnkit.data.encoding import EncodingOptions
from bnkit.data.tables import numbered_groups
from bnkit.errors import BnkitError
from bnkit.graph.model import Graph
from bnkit.labels import Label, plain
from bnkit.rules.mining import search_rules
from bnkit.rules.ruleset import RuleSet

MOST_CELLS = 40_000_000  # of a file, that are analysed; they take up to 4 GB
GRAPH_RULES = 10_000  # the most in the combined graph; the rule set has them all
_TAN_CELLS = 20_000  # a larger table, such as one of towns by roads, is slow and nearly empty
_MANY_CELLS = 1_200_000  # from here, and from _MANY_ROWS, one holdout tells the models apart
_MANY_ROWS = 50_000
_FEW_GAPPY_COLUMNS = 10  # with more, structural EM takes minutes and changes little
_ENOUGH_ROWS = 30  # for a class's factors to be worth a chart
_TOL = 1e-4  # nats a row; EM's further steps change no figure that the report shows

_progress = logging.getLogger("bnkit").info


@dataclass(frozen=True, eq=False)
class Study:
    """What `analyze` found. `write_study` turns it into a report.

    Attributes
    ----------
    audit : Audit
        The `table` as used, its `attributes`, and in `set_aside` the reason for each other column.
    evaluation : Evaluation
        The classifiers' scores on held-out rows.
    testing : str
        How rows were held out, in words.
    model : BayesianNetworkClassifier
        The one of least log loss, fitted on all the rows, with a TAN forest as `network_`.
    mined : RuleSet
        Every rule that met the thresholds.
    rules : RuleSet
        The findings, in order of rank and compared with the model's network.
    left_out : dict
        How many mined rules are no findings, by reason.
    factors, influence : DataFrame
        As `single_factors` and `influence` give.
    effects : DataFrame
        The leading factors of one class, crude and adjusted.
    change : Change or None
        What changed over time, if the table has a date or a year.
    graph : Graph
        The network and the findings together.
    plan : Plan
        Every choice, as study.toml holds it.
    notes : list of str
        What the reader should know of the data and the fits.

    Examples
    --------
    >>> import bnkit
    >>> table = {"light": ["dark", "day"] * 40, "serious": [1, 0] * 30 + [0, 1] * 10}
    >>> study = bnkit.analyze(table, "serious")
    >>> print(*study.rules.for_class(1))
    light = dark -> serious = 1 (75.0%, lift 1.50, 30 rows)
    """

    audit: Audit  # the table as used, and what was set aside
    evaluation: Evaluation
    testing: str  # how rows were held out, in words
    model: BayesianNetworkClassifier  # the one of least log loss, with a TAN forest as `network_`
    mined: RuleSet  # every rule that met the thresholds
    rules: RuleSet  # the findings, in order of rank and compared with the model's network
    left_out: dict[str, int]  # mined rules that are "not significant" or "redundant"
    factors: pd.DataFrame  # see `single_factors`
    influence: pd.DataFrame  # see `influence`
    graph: Graph
    notes: list[str]
    are_counts: bool  # whether `audit.weight` holds counts, and not weights
    plan: Plan  # every choice, as study.toml holds it
    effects: pd.DataFrame  # the leading factors of one class, crude and adjusted
    change: Change | None  # over time, if the table has a date or a year

    @property
    def focus(self) -> Any:
        """The rarest class that has enough rows to learn from."""
        return _focus_first(self.mined)[0]

    @property
    def class_counts(self) -> "pd.Series[float]":
        """Rarest first."""
        return self.mined.thresholds["rows"].sort_values(kind="stable")

    def class_name(self, label: Any) -> str:
        """A class in words. A bare code, such as 2, would read as a quantity."""
        label = plain(label)
        is_code = not isinstance(label, str) or label.isdigit()
        return self.audit.class_names.get(
            label, f"{self.audit.target} = {label}" if is_code else str(label)
        )

    def summary(self) -> dict[str, Any]:
        """The findings as JSON holds them."""
        best, evaluation = self.evaluation.best, self.evaluation
        return {
            "target": self.audit.target,
            "rows": len(self.audit.table),
            "classes": _records(self.class_counts.to_frame()),
            "attributes": self.model.kinds_.iloc[1:].to_dict(),
            "set_aside": self.audit.set_aside,
            "patterns_of_recording": self.audit.patterns,
            "group": self.audit.group,
            "weight": None if self.are_counts else self.audit.weight,
            "counts": self.audit.weight if self.are_counts else None,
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
            "adjusted_effects": _records(self.effects, index=False),
            "breaks": self.change and _records(self.change.breaks, index=False),
        }


def analyze(
    table: Any,
    target: str | None = None,
    *,
    study: Any = None,
    drop: Iterable[str] = (),
    keep: Iterable[str] = (),
    group: str | None = None,
    weight: str | None = None,
    counts: str | None = None,
    at_least: Label | None = None,
    time: str | bool | None = None,
    test_from: Any = None,
    max_length: int | None = None,
    seed: int | None = None,
) -> Study:
    """Audit a table's columns, compare the classifiers on it, and mine and test its rules.

    Parameters
    ----------
    table : a table, or a file's path
        A file may be larger than memory: of over 40 million cells, a sample is analysed.
    target : str
        The column to explain.
    study : path or dict, optional
        A study file, such as the study.toml of an earlier run. The other arguments override it.
    drop, keep : columns
        Ids, free text, twins and what follows from the outcome are set aside, unless in `keep`.
    group : str, optional
        The id of a crash. By default it is looked for.
    weight, counts : str, optional
        A weighted row is one observation that counts for more. With `counts`, a row stands for
        that many observations.
    at_least : class, optional
        Explain this class and all worse ones together.
    time : str or False, optional
        The column that says when. By default, one of dates or years is looked for.
    test_from : date, year or "auto", optional
        Test the models on the rows from then on, or on about the last fifth.
    max_length : int, default 3
        The most conditions in a rule.
    seed : int, default 0
        For the folds.

    Returns
    -------
    Study

    Examples
    --------
    >>> import bnkit
    >>> study = bnkit.analyze(bnkit.demo_table(5000), "collision_severity")  # simulated
    >>> study.evaluation.beats_baseline
    True
    """
    plan = Plan.of(study).overridden(target=target, drop=drop, keep=keep, group=group)
    plan = plan.overridden(weight=weight, counts=counts, at_least=at_least, time=time)
    plan = plan.overridden(test_from=test_from, max_length=max_length, seed=seed)
    _progress("Checking the columns")
    source = shaped(opened(table, plan), replace(plan, bins={}))  # the models choose their own
    part, length = within(source, MOST_CELLS)
    frame = studied_frame(part)
    chosen_bins = {source.column(name): tuple(cuts) for name, cuts in plan.bins.items()}
    adjust = None if plan.adjust is None else list(map(source.column, plan.adjust))
    rows = Cases.of(frame, plan.overridden(keep=adjust))
    periods, order = Periods.find(frame, plan), class_order(source, plan)
    notes = list(rows.audit.notes)
    if len(frame) < length:
        notes[:0] = [
            f"Of the table's {length:,} rows, {len(frame):,} were analysed, in evenly spread runs. "
            "Every count is of that sample. `bnkit fit` and `bnkit rules` use all the rows."
        ]
    notes += [
        f"The bins of {name!r} are not used, since it is set aside; name it in keep."
        for name in chosen_bins
        if name in rows.audit.set_aside and name not in plan.drop
    ]
    with _noting_unconverged(notes):
        evaluation, testing = _compared(rows, plan, periods)
        rows = rows.screened()
        _progress("Fitting %s on all the rows", evaluation.best)
        model = rows.fitted(_models(rows.audit)[evaluation.best])
        bins = _bins_for_findings(rows, model)
        bins |= {name: own for name, own in chosen_bins.items() if name in rows.audit.attributes}
        forest = TAN(score="aic", smoothing="backoff", bins=bins, max_cells=_TAN_CELLS, tol=_TOL)
        forest.set_params(categorical=model.categorical, structural_em=model.structural_em)
        model._answer_by(rows.fitted(forest).network_.members[0])

    _progress("Mining rules")
    checked, data = rows.audit, rows.transactions(EncodingOptions(bins))
    mined = search_rules(data, max_length=plan.max_length)
    rules, left_out = findings_among(mined, data, checked.group is not None)
    rules = in_rank_order(compare_rules(rules, model))
    factors = factors_of(data, checked.group is not None)
    factors = factors[~factors["value"].isin(NO_FINDINGS)].reset_index(drop=True)

    _progress("Adjusting the leading factors")
    coded = rows.coded(data.rows.variables)
    has_change = (
        periods and not checked.mixes_periods and len(set(periods.codes[coded.rows]) - {-1}) > 1
    )
    made = replace(
        plan,
        target=checked.target,
        order=order,
        group=None if checked.group == SHARED_MOMENT else checked.group,
        time=periods.column if periods else plan.time,
        read=plan.read | source.options.stated(),
        bins={name: list(cuts) for name, cuts in (bins | chosen_bins).items() if cuts},
        set_aside={n: why for n, why in checked.set_aside.items() if n not in plan.drop},
    )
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
        rows.are_counts and checked.weight is not None,
        made,
        leading_effects(coded, factors, _focus_first(mined), adjust, plan.seed),
        Change.of(coded, periods, factors, rules) if periods and has_change else None,
    )


def _focus_first(mined: RuleSet) -> list[Any]:
    counts = mined.thresholds["rows"].sort_values(kind="stable")
    return [*counts.index[counts >= _ENOUGH_ROWS], *counts.index[counts > 0]]


def _models(checked: Audit) -> dict[str, BayesianNetworkClassifier]:
    is_wide = len(checked.attributes) > MAX_ATTRIBUTES  # a fold may then lack any column
    gaps = checked.table[checked.attributes].isna()
    options: dict[str, Any] = {
        "categorical": () if is_wide else checked.kept_text,
        "structural_em": int(gaps.any().sum()) <= _FEW_GAPPY_COLUMNS,
        "tol": _TOL,
    }
    return {
        "Naive Bayes": NaiveBayes(**options),
        "Weighted naive Bayes": WeightedNaiveBayes(**options),
        "TAN": TAN(max_cells=_TAN_CELLS, **options),
        # Gaps that come from the recording would predict the class, but only of these rows.
        "Auto": AutoClassifier(missing="em" if checked.patterns else "auto", **options),
    }


def _compared(rows: Cases, plan: Plan, periods: Periods | None) -> tuple[Evaluation, str]:
    """The models' held-out predictions, and how rows were held out, in words."""
    checked = rows.audit
    models: dict[str, Any] = _models(checked)
    if len(checked.attributes) > MAX_ATTRIBUTES:
        screen = Screen(min_association=None, most=MAX_ATTRIBUTES)
        models = {name: make_pipeline(screen, model) for name, model in models.items()}
    is_large = len(checked.table) > _MANY_ROWS and rows.features.size > _MANY_CELLS
    holdout = 0.2 if is_large else None
    testing = "a holdout of a fifth of the rows" if holdout else "five-fold cross-validation"
    split: dict[str, Any] = {"holdout": holdout}
    if plan.test_from is not None:
        if periods is None:
            raise BnkitError("To test on the later rows, name a column of dates or years as time.")
        split, testing = (
            {"time": periods.moments, "holdout": 0.2},
            "about the last fifth of the rows",
        )
        if plan.test_from != "auto":
            split["test_from"] = periods.moment(plan.test_from)
            testing = f"the rows from {plan.test_from} on"
        testing = f"training on the earlier rows and testing on {testing}"
    weights, counts = rows.amounts_for_counting
    evaluation = evaluate(
        models,
        rows.features,
        checked.target,
        groups=rows.groups,
        sample_weight=weights,
        counts=counts,
        seed=plan.seed,
        **split,
    )
    together = "" if checked.group is None else f", with rows of one {checked.group} kept together"
    return evaluation, testing + together


def _bins_for_findings(
    rows: Cases, model: BayesianNetworkClassifier
) -> dict[str, tuple[float, ...]]:
    table, schema = rows.features, model.network_.schema
    classes = schema[0].encode_column(Column.of(table[schema[0].name])).astype(np.int64)
    weights = np.ones(len(table)) if rows.amounts is None else rows.amounts
    if rows.groups is not None:  # a crash is one piece of evidence
        crashes = numbered_groups(rows.groups)
        weights = weights / np.bincount(crashes)[crashes]
    return {
        v.name: cuts_for_findings(v, table[v.name], classes, weights)
        if table[v.name].dtype.kind in "iuf"
        else v.cuts
        for v in schema
        if v.cuts is not None
    }


@contextmanager
def _noting_unconverged(notes: list[str]) -> Iterator[None]:
    """Turn EM's warnings into one note, and pass on any others."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield
    others = [each for each in caught if each.category is not ConvergenceWarning]
    if stalled := len(caught) - len(others):
        notes.append(
            f"In {stalled} fit{'s' * (stalled > 1)}, EM had not converged at its limit of "
            "steps, so the models' figures are approximate. The counts are not affected."
        )
    for each in {str(each.message): each for each in others}.values():
        warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)


def _for_graph(rules: RuleSet) -> RuleSet:
    """Each class's best in turn."""
    return rules.take(np.sort(np.argsort(rules.ranks, kind="stable")[:GRAPH_RULES]))


def _records(table: pd.DataFrame, index: bool = True) -> list[Mapping[Any, Any]]:
    flat = table.reset_index(drop=not index).astype(object)
    return list(flat.where(flat.notna(), None).to_dict("records"))
