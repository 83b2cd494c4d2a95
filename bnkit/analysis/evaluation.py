"""Comparing estimators on held-out rows."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bnkit.analysis.estimators import fitted
from bnkit.analysis.metrics import BASELINE, Evaluation, Predictions
from bnkit.analysis.splits import random_splits, time_split
from bnkit.data.encoding import EncodingOptions
from bnkit.data.matching import holding_out
from bnkit.data.observations import Observations, kish_scaled
from bnkit.data.source import Source, row_weights
from bnkit.data.tables import as_frame, numbered_groups, take_roles
from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Ints


def evaluate(
    estimators: Mapping[str, Any] | Iterable[Any],
    X: Any,
    y: Any,
    *,
    folds: int = 5,
    holdout: float | None = None,
    groups: Any = None,
    time: Any = None,
    test_from: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    seed: int = 0,
) -> Evaluation:
    """Fit each estimator anew on every training part, and score it beside the class prior.

    Parameters
    ----------
    estimators : {name: estimator}, or a list
        Ours, your own or scikit-learn's. A bare estimator of scikit-learn, imbalanced-learn,
        XGBoost, LightGBM or CatBoost gets one-hot states and standardised numbers. Any other
        gets the columns as they are.
    X : a table, or a file's path
        The features.
    y, groups, time, sample_weight, counts : a column of `X`, or a value for each row
        A named column is no feature. Rows of a group stay on one side. A weighted row is one
        observation, and stays whole. The observations that `counts` stand for are dealt out singly.
    folds, holdout
        Stratified folds or, if `holdout` is given, one test part of that share.
    time, test_from
        Train on the earlier rows and test on the later: from `test_from`, or the last `holdout`.
    seed : int
        For the folds.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> import bnkit
    >>> table = bnkit.demo_table(500)  # simulated
    >>> list(bnkit.evaluate({"TAN": bnkit.TAN()}, table, "collision_severity").scores.index)
    ['Class prior', 'TAN']
    """
    if holdout is not None and not 0 < holdout < 1:
        raise BnkitError(f"holdout must lie between 0 and 1, not {holdout}.")
    X = as_frame(X)
    amounts = Observations(sample_weight, counts).amounts
    amounts = Source.of(X).weight_column if amounts is None else amounts
    X, (y, groups, time, amounts) = take_roles(X, y, groups, time, amounts)
    target, labels = _classes(y)
    y = pd.Series(target.decode(labels), name=y.name)
    weights = np.ones(len(X)) if amounts is None else row_weights(amounts, len(X))
    crashes = None if groups is None else numbered_groups(groups)
    if sample_weight is not None and crashes is None:
        crashes = np.arange(len(X))
    if time is None:
        splits = random_splits(labels, weights, crashes, folds, holdout, seed)
    else:
        splits = [time_split(time, weights, crashes, holdout, test_from)]
    splits = [split for split in splits if split[labels >= 0].any()]
    if not splits or any(not (weights - split)[labels >= 0].any() for split in splits):
        raise BnkitError("The split leaves no rows to train on, or none to test on.")

    models = _named(estimators)
    parts: dict[str, list[Predictions]] = {name: [] for name in [BASELINE, *models]}
    tested = [np.flatnonzero(split * (labels >= 0)) for split in splits]
    for number, (split, test) in enumerate(zip(splits, tested), 1):
        kept = weights - split
        train = np.flatnonzero(kept)
        sizes = np.bincount(labels + 1, kept, len(target.states) + 1)[1:]
        prior = np.tile(sizes / sizes.sum(), (len(test), 1))
        parts[BASELINE].append(Predictions(prior, prior.argmax(axis=1)))
        amount = kept[train] if sample_weight is None else kish_scaled(kept[train])
        rows = X.iloc[train], y.iloc[train], None if amounts is None else amount
        for name, estimator in models.items():
            logging.getLogger("bnkit").info("Testing %s, fold %d of %d", name, number, len(splits))
            if np.count_nonzero(sizes) < 2:  # one class is all that any model could learn here
                parts[name].append(parts[BASELINE][-1])
                continue
            model = fitted(estimator, *rows, None if crashes is None else crashes[train])
            parts[name].append(_predictions(model, X.iloc[test], target))
    rows_tested = np.concatenate(tested)
    return Evaluation(
        X,
        target,
        rows_tested,
        labels[rows_tested],
        np.concatenate([split[test] for split, test in zip(splits, tested)]),
        np.repeat(np.arange(len(tested)), [len(test) for test in tested]),
        {name: Predictions(*map(np.concatenate, zip(*own))) for name, own in parts.items()},
        None if crashes is None else crashes[rows_tested],
    )


def _classes(y: "pd.Series[Any]") -> tuple[Variable, Ints]:
    name = "class" if y.name is None else str(y.name)
    rows = EncodingOptions().encode(Source.of(y.to_frame(name)).select(), name)
    rows.variables[0].require_classes()
    return rows.variables[0], next(iter(rows.chunks)).columns[0].astype(np.int64)


def _named(estimators: Any) -> dict[str, Any]:
    if isinstance(estimators, Mapping):
        return dict(estimators)
    listed = [estimators] if hasattr(estimators, "fit") else estimators
    return {" ".join(repr(estimator).split()).removesuffix("()"): estimator for estimator in listed}


def _predictions(model: Any, X: pd.DataFrame, target: Variable) -> Predictions:
    with holding_out():
        own = model.predict_proba(X) if hasattr(model, "predict_proba") else None
        chosen = model.decide(own) if hasattr(model, "decide") else model.predict(X)
    kinds, labels = pd.factorize(chosen)
    decisions = target.encode(list(labels))[kinds].astype(np.int64)
    probabilities = np.eye(len(target.states))[decisions]
    if own is not None:
        probabilities[:, target.encode(list(model.classes_))] = own
    return Predictions(probabilities, decisions)
