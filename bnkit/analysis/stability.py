"""Which arcs survive when the rows are drawn again."""

import logging
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from bnkit.data.source import row_weights
from bnkit.data.tables import as_frame, numbered_groups, take_roles
from bnkit.errors import BnkitError
from bnkit.io.graphs import distribution_of


def arc_stability(
    learner: Any, table: Any, target: str | None = None, *, resamples: int = 100,
    group: str | None = None, sample_weight: str | None = None, seed: int = 0,
) -> pd.DataFrame:  # fmt: skip
    """How often each arc comes back in bootstrap samples of the rows, or of whole groups.

    `learner` is a classifier, with `target`, or a function from a table to a network, such as
    `learn_network`. `stability` counts the arc in either direction, and `direction` is the share
    of those that ran from `parent` to `child`. `sample_weight` names a column of counts.
    """
    frame, rng = as_frame(table), np.random.default_rng(seed)
    if resamples < 1 or (hasattr(learner, "fit") and target is None):
        raise BnkitError("Stability needs at least one resample and, for a classifier, a target.")
    frame, (groups, counts) = take_roles(frame, group, sample_weight)
    units = np.arange(len(frame)) if groups is None else numbered_groups(groups)
    weights = None if counts is None else row_weights(counts, len(frame))

    seen: Counter[tuple[str, str]] = Counter()
    for number in range(resamples):
        logging.getLogger("bnkit").info("Resample %d of %d", number + 1, resamples)
        times = np.bincount(
            rng.integers(units.max() + 1, size=units.max() + 1), minlength=units.max() + 1
        )[units]
        if weights is None:
            sample, options = frame.iloc[np.repeat(np.arange(len(frame)), times)], {}
        else:
            drawn = (
                weights * times
                if groups is not None
                else rng.multinomial(round(weights.sum()), weights / weights.sum())
            )
            sample, options = frame, {"sample_weight": drawn}
        model = (
            clone(learner).fit(sample, target, **options)
            if hasattr(learner, "fit")
            else learner(sample, **options)
        )
        seen.update(distribution_of(model).edges)
    rows = []
    for parent, child in dict.fromkeys([*seen, *(arc[::-1] for arc in seen)]):
        either = seen[parent, child] + seen[child, parent]
        rows.append((parent, child, min(either / resamples, 1), seen[parent, child] / either))
    result = pd.DataFrame(rows, columns=["parent", "child", "stability", "direction"])
    return result.sort_values(["stability", "direction"], ascending=False, ignore_index=True)
