"""Risks standardised over adjusting columns, by augmented inverse probability weighting.

The estimate is right if either the model of the outcome or that of the cause is (Robins, Rotnitzky
and Zhao 1994), and each row is scored by models that did not see its group (Chernozhukov and others
2018).
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from bnkit.analysis.cases import Coded
from bnkit.analysis.splits import random_splits
from bnkit.classifiers.presets import TAN, NaiveBayes
from bnkit.data.matching import holding_out
from bnkit.data.variable import MAX_STATES
from bnkit.errors import BnkitWarning
from bnkit.kernels.compiler import Flags, Floats, Ints
from bnkit.rules.measures import wilson_interval

_ROWS_PER_STRATUM = 30  # on average, for each combination of states to have its own shares
_FOLDS_OF_TABLES, _FOLDS_OF_NETWORKS = 5, 2
_LEAST_CHANCE, _LEAST_OF_SHARE = 0.01, 0.05  # below both, a state does not occur in such rows
_DUE = 3  # rows that a state would have by chance, so that having none means something
_MOST_CELLS = 5_000  # in one table of a network
_FEW_CASES = 5  # fewer do not show their own variance


class Risk(NamedTuple):
    value: float
    influence: Floats  # of each row
    cases: float
    rows: float  # Kish's effective number


@dataclass(frozen=True)
class Standardiser:
    rows: Coded  # a row of counts may stand in several folds
    causes: Ints
    propensities: Floats  # (rows, states): P(state | adjusting columns)
    outcomes: Floats  # (rows, states, classes): P(class | state, adjusting columns)
    occurs: Flags  # (rows, states): whether rows like this one have the state

    @classmethod
    def of(cls, rows: Coded, causes: Ints, adjust: Sequence[str], seed: int = 0) -> Self:
        """`causes` number each row's state from 0. A gap in an adjusting column is a state."""
        columns = [rows.codes[name] + 1 for name in adjust]
        states, classes = int(causes.max()) + 1, len(rows.target.states)
        strata = _strata(columns, len(causes))
        most = min(rows.weights.sum() / _ROWS_PER_STRATUM, MAX_STATES)
        has_tables = not columns or (strata.max() + 1) * states <= most
        folds = _FOLDS_OF_TABLES if has_tables else _FOLDS_OF_NETWORKS
        labels = causes * classes + rows.classes
        splits = random_splits(labels, rows.weights, rows.groups, folds, None, seed)
        tested, propensities, outcomes = [np.flatnonzero(split) for split in splits], [], []

        def features(cause: Ints | None) -> pd.DataFrame:
            if has_tables:
                return _frame([strata if cause is None else strata * states + cause])
            return _frame(columns if cause is None else [cause, *columns])

        adjusting, with_cause = features(None), features(causes)
        for split, test in zip(splits, tested):
            training = replace(rows, weights=rows.weights - split)
            cause = _Model(adjusting, causes, states, training, has_tables)
            outcome = _Model(with_cause, rows.classes, classes, training, has_tables)
            propensities.append(cause(adjusting.iloc[test]))
            settings = (features(np.full_like(causes, own)).iloc[test] for own in range(states))
            outcomes.append(np.stack([*map(outcome, settings)], axis=1))

        order, chances = np.concatenate(tested), np.concatenate(propensities)
        shares = np.bincount(causes, rows.weights) / rows.weights.sum()
        occurs = chances >= np.minimum(_LEAST_CHANCE, _LEAST_OF_SHARE * shares)
        for column in [strata] if has_tables else columns:
            counts = rows.crosstab(column, causes)
            occurs &= ((counts > 0) | (np.outer(counts.sum(axis=1), shares) < _DUE))[column[order]]
        weights = np.concatenate([split[test] for split, test in zip(splits, tested)])
        dealt = replace(rows.take(order), weights=weights)
        return cls(dealt, causes[order], chances, np.concatenate(outcomes), occurs)

    def share(self, among: Flags) -> float:
        return self.rows.total(among) / self.rows.total(1)

    def risk(self, state: int, label: int, among: Flags) -> Risk:
        """P(class) if all these rows had the state."""
        weights, has_state = self.rows.weights * among, (self.causes == state) & among
        if not has_state.any():
            return Risk(np.nan, weights * np.nan, 0, np.nan)
        inverse = has_state / np.where(has_state, self.propensities[:, state], 1)
        inverse *= weights.sum() / self.rows.total(inverse)  # Hájek's scaling
        is_case, expected = self.rows.classes == label, self.outcomes[:, state, label]
        cases = self.rows.total(is_case & has_state)
        scores = expected + inverse * (is_case - expected)
        value = self.rows.total(among * scores) / self.rows.total(among)
        influence = among * (scores - value) / weights.sum()
        rows = weights.sum() ** 2 / self.rows.variance(inverse)
        return Risk(min(max(value, 0), 1) * (cases > 0), influence, cases, rows)

    def interval(self, risk: Risk) -> tuple[float, float]:
        """Wilson's, for as many independent rows as would give the estimate's variance."""
        spread = risk.value * (1 - risk.value)
        rows = spread / self.rows.variance(risk.influence) if spread else risk.rows
        if min(risk.cases, risk.rows * min(risk.value, 1 - risk.value)) < _FEW_CASES:
            rows = min(rows, risk.rows)
        low, high = wilson_interval(np.array([risk.value]), np.array([rows]))
        return low[0], high[0]

    def contrast(self, risk: Risk, reference: Risk) -> dict[str, float]:
        """Each interval joins those of the two risks (MOVER; Zou and Donner, 2008)."""
        (low, high), (least, most) = self.interval(risk), self.interval(reference)
        first, second = risk.value, reference.value
        both, *each = map(
            self.rows.variance,
            (risk.influence - reference.influence, risk.influence, reference.influence),
        )
        shared = np.sqrt(both / sum(each)) if sum(each) else 1  # both rest on the same rows
        ratio = first / second if second else np.nan
        below = above = np.nan  # in logarithms
        if min(risk.cases, reference.cases) >= _FEW_CASES and low > 0 and least > 0:
            below = shared * np.hypot(np.log(first / low), np.log(most / second))
            above = shared * np.hypot(np.log(high / first), np.log(second / least))
        return {
            "difference": first - second,
            "difference_low": first - second - shared * np.hypot(first - low, most - second),
            "difference_high": first - second + shared * np.hypot(high - first, second - least),
            "ratio": ratio,
            "ratio_low": ratio * np.exp(-below),
            "ratio_high": ratio * np.exp(above),
        }


class _Model:
    """Probabilities of labels that are numbered from 0, those that training lacks included."""

    def __init__(
        self, features: pd.DataFrame, labels: Ints, size: int, rows: Coded, is_table: bool
    ) -> None:
        counts = np.bincount(labels, rows.weights, size)
        self._prior, self._classifier = counts / counts.sum(), None
        if np.count_nonzero(counts) > 1 and features.nunique().max() > 1:
            self._classifier = (
                NaiveBayes(alpha=0.5)
                if is_table
                else TAN(score="aic", smoothing="backoff", weights="learned", max_cells=_MOST_CELLS)
            ).set_params(categorical=list(features.columns))
            if rows.groups is None:  # equal rows as one, with their count
                firsts, kinds = _distinct(features.assign(label=pd.Categorical(labels)))
                amounts = np.bincount(kinds, rows.weights)
                self._classifier.fit(features.iloc[firsts], labels[firsts], amounts)
            else:
                self._classifier.fit(features, labels, rows.weights, rows.groups)

    def __call__(self, features: pd.DataFrame) -> Floats:
        probabilities = np.tile(self._prior, (len(features), 1))
        if self._classifier is not None and len(features):
            with holding_out(), warnings.catch_warnings(action="ignore", category=BnkitWarning):
                probabilities[:, self._classifier.classes_] = self._classifier.predict_proba(
                    features
                )
        return probabilities


def _strata(columns: Sequence[Ints], length: int) -> Ints:
    """A number from 0 for each row's combination of states."""
    strata = np.zeros(length, np.int64)
    for column in columns:
        strata = pd.factorize(strata * (column.max() + 1) + column)[0].astype(np.int64)
    return strata


def _distinct(table: pd.DataFrame) -> tuple[Ints, Ints]:
    """The first row of each kind, and each row's kind."""
    kinds = _strata([np.asarray(own.cat.codes, np.int64) for _, own in table.items()], len(table))
    return np.unique(kinds, return_index=True)[1], kinds


def _frame(columns: Sequence[Ints]) -> pd.DataFrame:
    states = (pd.Categorical.from_codes(own, pd.RangeIndex(own.max() + 1)) for own in columns)
    return pd.DataFrame({f"x{place}": own for place, own in enumerate(states)})
