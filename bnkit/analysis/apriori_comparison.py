"""What constraining the consequent saves over ordinary Apriori."""

import time
from collections.abc import Iterable
from typing import Any

import pandas as pd

from bnkit.analysis.mining import mine_rules
from bnkit.data.source import Source
from bnkit.data.tables import as_frame


def compare_apriori(
    table: Any, target: str, thresholds: Iterable[tuple[float, float]], **options: Any
) -> pd.DataFrame:
    """Measure what Apriori saves when only a class may be a rule's consequent.

    Parameters
    ----------
    table : DataFrame or path
        It is held in memory. Rows of unknown class are left out.
    target : str
        The column of classes.
    thresholds : iterable of (support, confidence)
        Both searches are run at each pair.
    **options
        Passed to `mine_rules`.

    Returns
    -------
    DataFrame
        By support, confidence and search ("ordinary" or "constrained"): the `rules` found, how many
        are `valid` because they conclude with a class, and the `seconds` of the quicker of two
        runs.

    Examples
    --------
    >>> import bnkit
    >>> table = {"light": ["dark", "day"] * 40, "serious": [1, 0] * 30 + [0, 1] * 10}
    >>> bnkit.compare_apriori(table, "serious", [(0.1, 0.5)])["rules"].tolist()
    [4, 2]
    """
    frame = as_frame(table).rename(columns=str)
    target = Source.of(frame).column(target)
    frame = frame[frame[target].notna()]
    options.setdefault("group", False)  # groups bear on tests alone, which are not compared
    options["categorical"] = [target, *options.get("categorical", ())]
    if options.get("columns") is not None:
        options["columns"] = [target, *options["columns"]]
    rows = {}
    for support, confidence in thresholds:
        for search, consequent in (("ordinary", None), ("constrained", target)):
            seconds = []
            for _ in range(2):  # the first run may compile
                start = time.perf_counter()
                rules = mine_rules(
                    frame, consequent, min_support=support, min_confidence=confidence, **options
                )
                seconds.append(time.perf_counter() - start)
            names = [name for name, _ in rules.catalogue.items]
            valid = (pd.Index(names) == target)[rules.found.consequents].sum()
            rows[support, confidence, search] = {
                "rules": len(rules),
                "valid": valid,
                "seconds": min(seconds),
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(
        ["support", "confidence", "search"]
    )
