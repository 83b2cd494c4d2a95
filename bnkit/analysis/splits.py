"""Ways to hold rows out. A split is the weight that each row gives to the test side."""

from typing import Any

import numpy as np
import pandas as pd

from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Floats, Ints

HOLDOUT = 0.3


def random_splits(
    labels: Ints, weights: Floats, groups: Ints | None, folds: int, holdout: float | None, seed: Any
) -> list[Floats]:
    """Stratified folds, or one holdout. A group stays whole; otherwise a weight that is a count is
    dealt out unit by unit. Rows of no known class are never tested."""
    if holdout is None and folds < 2:
        raise BnkitError(f"Cross-validation needs at least 2 folds, not {folds}.")
    rng, weights = np.random.default_rng(seed), weights * (labels >= 0)
    if groups is None and weights.max() > 1 and not (weights % 1).any():
        shares = [1 / folds] * folds if holdout is None else [holdout, 1 - holdout]
        dealt = rng.multinomial(weights.astype(np.int64), shares).T.astype(float)
        return list(dealt if holdout is None else dealt[:1])
    groups = np.arange(len(labels)) if groups is None else groups
    group_labels = np.full(groups.max() + 1, -1)
    np.maximum.at(group_labels, groups, labels)
    turns = np.lexsort((rng.random(len(group_labels)), group_labels)).argsort()[groups]
    if holdout is None:
        return [weights * (turns % folds == fold) for fold in range(folds)]
    return [weights * (np.floor((turns + 1) * holdout) > np.floor(turns * holdout))]


def time_split(
    times: "pd.Series[Any]", weights: Floats, groups: Ints | None, holdout: float | None, start: Any
) -> Floats:
    """Test from `start` on or, without it, on about the last `holdout` of the weight."""
    if times.dtype.kind not in "iufmM" and not getattr(times.dtype, "ordered", False):
        raise BnkitError("Times must be dates, numbers or an ordered Categorical, and not text.")
    if times.isna().any():
        raise BnkitError(
            f"{times.isna().sum():,} rows have no time, so they cannot be split by it."
        )
    if groups is not None:
        times = times.groupby(groups).transform("min")
    if start is None:
        totals = pd.Series(weights).groupby(times.array, observed=True).sum()
        later = totals[::-1].cumsum()[::-1] / totals.sum()
        start = (later.iloc[min(1, len(later) - 1) :] - (holdout or HOLDOUT)).abs().idxmin()
    return np.asarray(weights * (times >= start).to_numpy())
