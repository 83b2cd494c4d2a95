"""Change over time: each class's share by period, its breaks, and which findings held."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr

from bnkit.analysis.cases import Cases, Coded
from bnkit.analysis.findings import NO_FINDINGS, findings_among, in_rank_order, raised_factors
from bnkit.analysis.risk_factors import factors_of
from bnkit.analysis.timing import Periods
from bnkit.audit.plan import Plan
from bnkit.audit.shaping import opened, shaped, studied_frame
from bnkit.data.encoding import EncodingOptions
from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Flags, Floats, Ints
from bnkit.labels import Label
from bnkit.rules.measures import wilson_interval
from bnkit.rules.mining import search_rules
from bnkit.rules.ruleset import RuleSet, describe

_BREAK_ALPHA = 0.01  # a break is announced, so it must be surer than a rule
_ALPHA = 0.05
_LEADING = 10  # factors, and as many rules, of each class

_SIGNS = np.array([[1, -1], [-1, 1]])  # of the cells in a log odds ratio

Conditions = tuple[tuple[str, Any], ...]


def compare_periods(
    table: Any,
    target: str | None = None,
    time: str | None = None,
    split: Any = None,
    *,
    group: str | None = None,
    at_least: Label | None = None,
    weight: str | None = None,
    counts: str | None = None,
    study: Any = None,
) -> pd.DataFrame:
    """What changed between earlier and later rows: the classes, the leading factors and rules.

    Parameters
    ----------
    table : a table, or a file's path
    target : str
        The column to explain.
    time : str, optional
        A column of dates, years or named periods. By default, one of dates or years is looked for.
    split : date, year or period, optional
        The first of the later rows. By default the clearest break, or else the middle.
    group, at_least, weight, counts, study
        As for `analyze`.

    Returns
    -------
    DataFrame
        `kind` is "class", "factor" or "rule". `before` and `after` are the class's share of the
        `rows_before` and `rows_after` that meet the `conditions`, and `lift_before` and
        `lift_after` compare those with their own period. `p_adjusted` tests the change, in a
        class's share or a finding's odds ratio, allowing for all that was tried. `verdict` is
        "rose", "fell" or "held" for a class. A finding is "stronger" or "weaker", or "held" if it
        shows in both periods, or else "unclear". `attrs` names the periods `before` and `after`.

    Examples
    --------
    >>> import bnkit
    >>> table = bnkit.demo_table(3000).assign(year=[2023, 2024] * 1500)  # simulated
    >>> changes = bnkit.compare_periods(table, "collision_severity", "year")
    >>> changes.attrs, set(changes.query("kind == 'class'")["verdict"])
    ({'before': '2023', 'after': '2024'}, {'held'})
    """
    plan = Plan.of(study).overridden(
        target=target, time=time, group=group, at_least=at_least, weight=weight, counts=counts
    )
    frame = studied_frame(shaped(opened(table, plan), plan))
    periods = Periods.find(frame, plan)
    if periods is None:
        raise BnkitError("No column of dates or years spans two periods; name one as `time`.")
    periods, start = (periods, None) if split is None else (periods.split_at(split), 1)
    cases = Cases.of(frame, plan.overridden(drop=[periods.column]))
    data, screened = cases.transactions(EncodingOptions()), cases.screened()
    fewer = data if screened is cases else screened.transactions(EncodingOptions())
    rules, _ = findings_among(search_rules(fewer, max_length=plan.max_length), fewer, False)
    rows, factors = cases.coded(data.rows.variables), factors_of(data, False)
    return Change.of(rows, periods, factors, in_rank_order(rules), start).comparison


@dataclass(frozen=True, eq=False)
class Change:
    column: str
    shares: pd.DataFrame  # by period and class: rows, count, share, low, high
    breaks: pd.DataFrame  # class, period, earlier, later, before, after, p_adjusted
    comparison: pd.DataFrame  # see `compare_periods`

    @classmethod
    def of(
        cls,
        rows: Coded,
        periods: Periods,
        factors: pd.DataFrame,
        rules: RuleSet,
        start: int | None = None,
    ) -> Self:
        """`start` is the first of the later periods, if the user chose it."""
        rows = rows.take(periods.codes[rows.rows] >= 0)
        used, codes = np.unique(periods.codes[rows.rows], return_inverse=True)
        if len(used) < 2:
            raise BnkitError(f"The rows of a known class lie in one period of {periods.column!r}.")
        series = _Series(rows, codes, [periods.names[code] for code in used])
        breaks = series.breaks()
        tries = 1 if start else len(used) - 1
        if start is None and len(breaks):
            start = series.names.index(breaks["period"].iloc[breaks["p_adjusted"].argmin()])
        elif start is None:
            start = int(np.abs(series.sizes.cumsum()[:-1] - series.sizes.sum() / 2).argmin()) + 1
        findings = _findings(factors, rules, rows, periods.column)
        is_later = codes >= start
        moved, values = _moved(rows, is_later, periods.column)
        others = _compared(rows, is_later, [own for own in moved if own not in findings], values)
        comparison = pd.DataFrame(
            [
                *series.classes_compared(start, tries),
                *_compared(rows, is_later, findings, len(findings)),
                *(own for own in others if own["p_adjusted"] <= _ALPHA),
            ]
        )
        comparison.attrs = {"before": series.span(0, start), "after": series.span(start, len(used))}
        return cls(periods.column, series.shares(), breaks, comparison)


class _Series:
    """The classes' counts by period."""

    def __init__(self, rows: Coded, periods: Ints, names: list[str]) -> None:
        self.names, self.classes = names, rows.target.states
        self.counts = np.zeros((len(self.classes), len(names)))
        np.add.at(self.counts, (rows.classes, periods), rows.weights)
        self.sizes = self.counts.sum(axis=0)
        self.design_effects = np.ones(len(self.classes))
        for label, counts in enumerate(self.counts):
            share, expected = counts / self.sizes, counts @ (1 - counts / self.sizes)
            variance = rows.variance((rows.classes == label) - share[periods])
            self.design_effects[label] = max(variance / expected, 1) if expected else 1
        self.tests = len(self.classes) if len(self.classes) > 2 else 1  # one mirrors the other

    def span(self, first: int, end: int) -> str:
        return " to ".join(dict.fromkeys([self.names[first], self.names[end - 1]]))

    def shares(self) -> pd.DataFrame:
        shares = self.counts / self.sizes
        low, high = wilson_interval(shares, self.sizes / self.design_effects[:, None])
        index = pd.MultiIndex.from_product([self.classes, self.names], names=["class", "period"])
        columns = {"rows": np.broadcast_to(self.sizes, shares.shape), "count": self.counts}
        columns |= {"share": shares, "low": low, "high": high}
        return pd.DataFrame(
            {name: own.ravel() for name, own in columns.items()}, index
        ).reset_index()

    def breaks(self) -> pd.DataFrame:
        """By binary segmentation. Each is described by the stretches on either side of it."""
        records = []
        for label, name in enumerate(self.classes):
            found = dict(sorted(self._breaks(label, 0, len(self.names))))
            edges = [0, *found, len(self.names)]
            for first, start, end in zip(edges, edges[1:], edges[2:]):
                before, after, _ = self._step(label, first, start, end)
                spans = self.span(first, start), self.span(start, end)
                records.append((name, self.names[start], *spans, before, after, found[start]))
        columns = ["class", "period", "earlier", "later", "before", "after", "p_adjusted"]
        return pd.DataFrame(records, columns=columns)

    def classes_compared(self, start: int, tries: int) -> Iterator[dict[str, Any]]:
        sizes = self.sizes[:start].sum(), self.sizes[start:].sum()
        for label, name in enumerate(self.classes):
            before, after, p_value = self._step(label, 0, start, len(self.names))
            p_value = min(p_value * tries * self.tests, 1)
            verdict = "held" if p_value > _BREAK_ALPHA else "rose" if after > before else "fell"
            yield _record("class", "", name, sizes, (before, after), (1, 1), p_value, verdict)

    def _breaks(self, label: int, first: int, end: int) -> Iterator[tuple[int, float]]:
        steps = [(self._step(label, first, at, end)[2], at) for at in range(first + 1, end)]
        p_value, start = min(steps, default=(1, 0))
        if (p_value := p_value * (len(self.names) - 1) * self.tests) <= _BREAK_ALPHA:
            yield start, p_value
            yield from self._breaks(label, first, start)
            yield from self._breaks(label, start, end)

    def _step(self, label: int, first: int, start: int, end: int) -> tuple[float, float, float]:
        """The share before `start` and from it, and the p-value of a G-test."""
        sides = slice(first, start), slice(start, end)
        cases, sizes = (
            np.array([own[s].sum() for s in sides]) for own in (self.counts[label], self.sizes)
        )
        seen = np.array([cases, sizes - cases])
        due = np.outer(seen.sum(axis=1), sizes / sizes.sum())
        g = 2 * seen[seen > 0] @ np.log(seen[seen > 0] / due[seen > 0])
        before, after = cases / sizes
        return before, after, 2 * ndtr(-math.sqrt(max(g, 0) / self.design_effects[label]))


def _findings(
    factors: pd.DataFrame, rules: RuleSet, rows: Coded, time: str
) -> list[tuple[Conditions, Any]]:
    """Each class's leading factors, and its leading rules of several conditions."""
    leading = raised_factors(factors).groupby("class", sort=False).head(_LEADING)
    found: list[tuple[Conditions, Any]] = [
        (((name, value),), label)
        for name, value, label in leading[["factor", "value", "class"]].to_numpy()
    ]
    longer = rules.take(np.flatnonzero((rules.found.antecedents >= 0).sum(axis=1) > 1))
    found += [(tuple(rule.antecedent), rule.consequent[1]) for rule in longer.top(_LEADING)]
    return [own for own in found if all(rows.variables[name].column != time for name, _ in own[0])]


def _moved(rows: Coded, is_later: Flags, time: str) -> tuple[list[tuple[Conditions, Any]], int]:
    """The values whose odds ratios seem to have moved most, and how many were tried.

    One that reversed is no finding in all the rows together.
    """
    classes, found = len(rows.target.states), []
    for name, variable in list(rows.variables.items())[1:]:
        if variable.column == time:
            continue
        shape = (len(variable.states) + 1, classes, 2)
        cells = np.ravel_multi_index((rows.codes[name] + 1, rows.classes, is_later), shape)
        both = np.bincount(cells, rows.weights, math.prod(shape)).reshape(shape)[1:]
        met, cases = both.sum(axis=1, keepdims=True), both.sum(axis=0)
        table = np.array([[both, met - both], [cases - both, met.sum(axis=0) - met - cases + both]])
        logs = np.tensordot(_SIGNS, np.log(table + 0.5))
        scores = np.abs(logs[..., 1] - logs[..., 0]) / np.sqrt(
            (1 / (table + 0.5)).sum(axis=(0, 1, 4))
        )
        found += [
            (score, ((name, variable.states[state]),), rows.target.states[label])
            for (state, label), score in np.ndenumerate(scores)
            if variable.states[state] not in NO_FINDINGS and met[state].all()
        ]
    leading = sorted(found, key=lambda own: -own[0])[: 2 * _LEADING]
    return [(conditions, label) for _, conditions, label in leading], len(found)


def _compared(
    rows: Coded, is_later: Flags, findings: list[tuple[Conditions, Any]], tries: int
) -> Iterator[dict[str, Any]]:
    """A finding changed if its odds ratio did, and not if it only moved with its class."""
    for conditions, label in findings:
        columns = [(rows.codes[name], rows.variables[name].code(own)) for name, own in conditions]
        is_known = np.logical_and.reduce([codes >= 0 for codes, _ in columns])
        is_met = np.logical_and.reduce([codes == code for codes, code in columns])
        is_case = rows.classes == rows.target.code(label)
        cells = np.where(is_known, 4 * is_later + 2 * is_met + is_case, 8)
        counts = np.bincount(cells, rows.weights, 9)[:8].reshape(2, 2, 2)  # period, met, case
        log_odds_ratios = (_SIGNS * np.log(counts + 0.5)).sum(axis=(1, 2))
        slopes = _SIGNS / (counts + 0.5)

        def variance(factors: Iterable[int], slopes: Floats = slopes, cells: Ints = cells) -> float:
            scaled = slopes * np.array(list(factors))[:, None, None]
            return max(rows.variance(np.append(scaled, 0)[cells]), np.abs(scaled).sum())

        change = (log_odds_ratios[1] - log_odds_ratios[0]) / math.sqrt(variance((-1, 1)))
        p_value = min(2 * ndtr(-abs(change)) * tries, 1)
        shows = log_odds_ratios / np.sqrt([variance((1, 0)), variance((0, 1))])
        verdict = "held" if (ndtr(-shows) <= _ALPHA).all() else "unclear"
        sizes = counts[:, 1].sum(axis=1)
        if p_value <= _ALPHA and sizes.all():
            verdict = "stronger" if change > 0 else "weaker"
        with np.errstate(invalid="ignore"):
            shares = counts[:, 1, 1] / sizes
            lifts = shares / (counts[..., 1].sum(axis=1) / counts.sum(axis=(1, 2)))
        kind = "rule" if conditions[1:] else "factor"
        yield _record(kind, describe(conditions), label, sizes, shares, lifts, p_value, verdict)


def _record(
    kind: str,
    conditions: str,
    label: Any,
    rows: Any,
    shares: Any,
    lifts: Any,
    p: float,
    verdict: str,
) -> dict[str, Any]:
    names = ["rows_before", "rows_after", "before", "after", "lift_before", "lift_after"]
    figures = dict(zip(names, map(float, (*rows, *shares, *lifts))))
    start = {"kind": kind, "conditions": conditions, "class": label}
    return start | figures | {"p_adjusted": p, "verdict": verdict}
