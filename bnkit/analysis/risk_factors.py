"""One factor at a time: class shares by value, natural bins, and the sample size needed."""

import math
from dataclasses import replace
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from bnkit.audit.groups import group_of
from bnkit.data import binning
from bnkit.data.encoding import EncodingOptions, histogram_of
from bnkit.data.observations import Observations
from bnkit.data.source import Source
from bnkit.errors import BnkitError
from bnkit.kernels.itemsets import Found
from bnkit.rules.covers import Covers
from bnkit.rules.items import Transactions, read_transactions
from bnkit.rules.mining import rules_of, with_design_effects


def single_factors(
    table: Any,
    target: str,
    *,
    columns: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    group: Any = None,
    **options: Any,
) -> pd.DataFrame:
    """P(class | one value) for every value of every column, the highest first within each class.

    Parameters
    ----------
    table, target, columns, sample_weight, counts, group, **options
        As for `mine_rules`, whose `bins`, `categorical` and `missing` are the options.

    Returns
    -------
    DataFrame
        `rows` have the value, which is `share` of all rows, and `count` of them have the class.
        `low` and `high` are a 95% interval. `base_rate` is the class's share of the rows that have
        the column. `p_adjusted` tests the difference either way, allowing for all the values tried.
        `strength` ranks rules and charts: it is the low end of a 99.9% interval for the lift.
        With groups, `groups` and `antecedent_groups` say how many `count` and `rows` come from.

    Examples
    --------
    >>> import bnkit
    >>> table = {"light": ["dark"] * 4 + ["day"] * 4, "serious": [1, 1, 1, 0, 1, 0, 0, 0]}
    >>> bnkit.single_factors(table, "serious").query("`class` == 1")["probability"].tolist()
    [0.75, 0.25]
    """
    source = Source.of(table)
    observations = Observations(sample_weight, counts, group_of(source, target, group))
    data = read_transactions(source, target, columns, observations, EncodingOptions(**options))
    return factors_of(data, count_groups=observations.groups is not None and source.is_in_memory)


def factors_of(data: Transactions, count_groups: bool) -> pd.DataFrame:
    catalogue, classes = data.catalogue, len(data.class_totals)
    values = np.flatnonzero(catalogue.counts[classes:]) + classes
    items, labels = np.repeat(values, classes), np.tile(np.arange(classes), len(values))
    counts, covers = data.by_class[items, labels], catalogue.counts[items]
    found = Found(
        items[:, None].astype(np.int32), labels.astype(np.int32), counts, covers, counts * 0
    )
    measures = with_design_effects(rules_of(found, data, 0), data).measures
    opposite = replace(measures, count=covers - counts, base=measures.total - measures.base)
    p_values = 2 * np.minimum(measures.p_value, opposite.p_value)
    names = np.array(catalogue.items, object)
    low, high = measures.confidence_interval
    with np.errstate(invalid="ignore"):
        lift, strength = measures.lift, measures.sure_confidence / measures.base_rate
    frame = pd.DataFrame(
        {"factor": names[items, 0], "value": names[items, 1], "class": names[labels, 1]}
        | {"count": counts, "rows": covers, "share": covers / catalogue.total}
        | {"probability": measures.confidence, "low": low, "high": high, "lift": lift}
        | {"base_rate": measures.base_rate, "p_adjusted": np.minimum(len(items) * p_values, 1)}
        | {"strength": strength}
        | (Covers(data).groups(found) if count_groups else {})
    )
    return frame.iloc[np.lexsort((-measures.confidence, labels))].reset_index(drop=True)


def elbow_curve(values: Any, sample_weight: Any = None) -> pd.DataFrame:
    """Choose how many bins a column of numbers needs, by optimal one-dimensional k-means.

    Parameters
    ----------
    values : array of numbers
        Gaps are left out.
    sample_weight : array, optional
        A weight for each number.

    Returns
    -------
    DataFrame
        For each k, the `squared_error` and the `cuts`. `is_elbow` marks the k at the curve's bend,
        which `bins="kmeans"` takes.

    Examples
    --------
    >>> import bnkit
    >>> curve = bnkit.elbow_curve([18, 19, 22, 40, 43, 45, 70, 74])
    >>> curve.loc[curve["is_elbow"], "cuts"].to_dict()
    {3: (30.0, 60.0)}
    """
    histogram = histogram_of(Source.of({"values": values}).select(weights=sample_weight), "values")
    if histogram is None or not len(histogram.values):
        raise BnkitError("There are no numbers to cluster.")
    numbers = histogram.values.astype(float)
    splits = binning.kmeans_splits(numbers, histogram.weights)
    chosen = binning.kmeans_starts(numbers, histogram.weights, None)
    rows = [
        (error, binning.cuts_at(numbers, s, histogram.is_whole), s == chosen) for s, error in splits
    ]
    index = pd.RangeIndex(1, len(rows) + 1, name="k")
    return pd.DataFrame(rows, index, ["squared_error", "cuts", "is_elbow"])


def sample_size(sigma: float, margin: float, level: float = 0.95) -> int:
    """The rows needed to know a mean to within a margin: (z * sigma / margin) squared.

    Parameters
    ----------
    sigma : float
        The standard deviation of one row. For a share it is at most 0.5.
    margin : float
        Half the width of the confidence interval.
    level : float
        The confidence level, which gives the normal quantile z.

    Returns
    -------
    int
        Rounded up.

    Examples
    --------
    >>> import bnkit
    >>> bnkit.sample_size(sigma=0.5, margin=0.05)
    385
    """
    if not (sigma >= 0 and margin > 0 and 0 < level < 1):
        raise BnkitError(
            "sigma must be zero or more, margin above zero, and level between 0 and 1."
        )
    return math.ceil((NormalDist().inv_cdf((1 + level) / 2) * sigma / margin) ** 2)
