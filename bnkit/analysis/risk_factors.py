"""One factor at a time: class shares by value, natural bins, and the sample size needed."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data import binning
from bnkit.data.encoding import EncodingOptions, histogram_of
from bnkit.data.source import Source
from bnkit.errors import BnkitError
from bnkit.kernels.itemsets import Found
from bnkit.rules.grouping import design_effects
from bnkit.rules.items import read_transactions
from bnkit.rules.measures import Measures


def single_factors(
    table: Any,
    target: str,
    *,
    columns: Any = None,
    sample_weight: Any = None,
    group: Any = None,
    **schema: Any,
) -> pd.DataFrame:
    """P(class | one value) for every value of every column, the highest first within each class.

    `rows` have the value, which is `share` of all rows, and `count` of them have the class. `low`
    and `high` are a 95% interval. The options are those of `mine_rules`.
    """
    data = read_transactions(
        Source.of(table), target, columns, sample_weight, group, EncodingOptions(**schema)
    )
    catalogue, classes = data.catalogue, len(data.class_totals)
    values = np.flatnonzero(catalogue.counts[classes:]) + classes
    items, labels = np.repeat(values, classes), np.tile(np.arange(classes), len(values))
    counts, covers = data.by_class[items, labels], catalogue.counts[items]
    found = Found(
        items[:, None].astype(np.int32), labels.astype(np.int32), counts, covers, counts * 0
    )
    effects = 1.0 if group is None else design_effects(found, data)
    measures = Measures(counts, covers, catalogue.counts[labels], catalogue.total, effects)
    names = np.array(catalogue.items, object)
    low, high = measures.confidence_interval
    frame = pd.DataFrame(
        {"factor": names[items, 0], "value": names[items, 1], "class": names[labels, 1]}
        | {"count": counts, "rows": covers, "share": covers / catalogue.total}
        | {"probability": measures.confidence, "low": low, "high": high, "lift": measures.lift}
    )
    return frame.iloc[np.lexsort((-measures.confidence, labels))].reset_index(drop=True)


def elbow_curve(values: Any, sample_weight: Any = None) -> pd.DataFrame:
    """For each k, the squared error and cuts of optimal k-means, and which k is at the elbow."""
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
    """The rows needed to know a mean to within `margin`: (z * sigma / margin) squared."""
    if not (sigma >= 0 and margin > 0 and 0 < level < 1):
        raise BnkitError(
            "sigma must be zero or more, margin above zero, and level between 0 and 1."
        )
    return math.ceil((NormalDist().inv_cdf((1 + level) / 2) * sigma / margin) ** 2)
