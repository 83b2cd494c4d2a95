"""The frequent, closed and maximal itemsets themselves."""

from numbers import Real
from typing import Literal, get_args

import numpy as np
import pandas as pd

from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Flags
from bnkit.kernels.itemsets import Level
from bnkit.rules.apriori import Apriori, Search
from bnkit.rules.items import Itemized

Kind = Literal["frequent", "closed", "maximal"]

_ROUNDING = 1e-12  # by which two sums of the same fractional weights may differ


def search_itemsets(
    data: Itemized, kind: Kind, min_support: float, max_length: int | None, max_itemsets: int
) -> pd.DataFrame:
    """The arguments are those of `mine_itemsets`."""
    if kind not in get_args(Kind):
        raise BnkitError(f"Itemsets are 'frequent', 'closed' or 'maximal', not {kind!r}.")
    if not (isinstance(min_support, Real) and 0 <= min_support <= 1):
        raise BnkitError(f"min_support must be a share from 0 to 1, not {min_support!r}.")
    search = Search(np.array([min_support], float), np.zeros(1), None, max_length, max_itemsets)
    # It takes the sets of one more item to tell which are closed or maximal.
    levels = Apriori(data, search).itemsets(max_length and max_length + (kind != "frequent"))
    sets, counts = [], []
    for level, above in zip(levels[:max_length], [*levels[1:], None]):
        is_kept = _are_of_kind(kind, level, above)
        sets.append(data.catalogue.tuples(level.items[is_kept]))
        counts.append(level.counts[is_kept, 0])
    count = np.concatenate(counts)
    order = np.argsort(-count, kind="stable")
    count = count[order]
    return pd.DataFrame(
        {
            "itemset": np.concatenate(sets)[order],
            "length": np.repeat(np.arange(len(sets)) + 1, list(map(len, sets)))[order],
            "count": count if (count % 1).any() else count.astype(np.int64),
            "support": count / data.catalogue.total,
        }
    )


def _are_of_kind(kind: Kind, level: Level, above: Level | None) -> Flags:
    """A closed set has no superset of the same count, and a maximal one has no frequent one."""
    is_kept = np.ones(len(level.items), bool)
    if above is not None and kind == "maximal":
        is_kept[above.subsets] = False
    elif above is not None and kind == "closed":
        is_equal = above.counts >= level.counts[above.subsets, 0] * (1 - _ROUNDING)
        is_kept[above.subsets[is_equal]] = False
    return is_kept
