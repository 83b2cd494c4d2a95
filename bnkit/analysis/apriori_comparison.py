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
    """For each (support, confidence), the rules that each kind of search produces, how many of them
    are valid (conclude with a class), and the seconds that it took. Options go to `mine_rules`."""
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
