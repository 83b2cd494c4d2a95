"""Seconds for each public call on tables of many shapes, to find what is out of line."""

import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import bnkit
from benchmarks.simulated import random_tan, sized, with_gaps
from benchmarks.timing import duration, timed


def numbers(table: pd.DataFrame, noise: float = 0) -> pd.DataFrame:
    codes = table.drop(columns="y").apply(lambda column: column.cat.codes.astype(int))
    return (
        codes + np.random.default_rng(0).normal(0, noise, codes.shape) if noise else codes
    ).assign(y=table["y"])


SHAPES: dict[str, Callable[[], pd.DataFrame]] = {
    "M": lambda: sized("M"),
    "strings": lambda: sized("M").astype("str"),
    "objects": lambda: sized("M").astype(object),
    "integers": lambda: numbers(sized("M")),
    "floats": lambda: numbers(sized("M"), 0.5),
    "weighted": lambda: sized("M").assign(count=np.arange(100_000) % 5 + 1),
    "20% gaps": lambda: with_gaps(sized("M"), 0.2),
    "60% gaps": lambda: with_gaps(sized("M"), 0.6),
    "26 classes": lambda: random_tan(20, classes=26).sample(100_000, 0),
    "1,000 states": lambda: random_tan(5, states=(900, 1000)).sample(100_000, 0),
    "2,000 columns": lambda: random_tan(2000, states=(2, 3)).sample(2000, 0),
}


def calls(table: pd.DataFrame, folder: Path) -> dict[str, Callable[[], Any]]:
    weight = {"sample_weight": "count"} if "count" in table else {}
    model, length = bnkit.TAN().fit(table, "y", **weight), 1 if table.shape[1] > 100 else 3
    mine = partial(bnkit.mine_rules, table, "y", max_length=length, **weight)
    rules, row = mine(), table.head(1)
    bnkit.save(model, folder / "model.json")
    kinds = (
        bnkit.NaiveBayes,
        bnkit.WeightedNaiveBayes,
        bnkit.TAN,
        bnkit.KDB,
        bnkit.AODE,
        bnkit.SelectiveNaiveBayes,
        bnkit.MarkovBlanketClassifier,
        bnkit.AutoClassifier,
    )
    return {f"{kind.__name__}.fit": partial(kind().fit, table, "y", **weight) for kind in kinds} | {
        "predict_proba": partial(model.predict_proba, table),
        "predict_proba, one row": partial(model.predict_proba, row),
        "explain, 1,000 rows": partial(model.explain, table.head(1000)),
        "impute": partial(model.network_.impute, table),
        "learn_network": partial(bnkit.learn_network, table, **weight),
        "arc_stability, 5 resamples": partial(
            bnkit.arc_stability, bnkit.TAN(), table, "y", resamples=5, **weight
        ),
        "check_graph": partial(bnkit.check_graph, table, model.network_.dag, **weight),
        "effect": partial(bnkit.effect, table, "x1", "y", **weight),
        "single_factors": partial(bnkit.single_factors, table, "y", **weight),
        "mine_rules": mine,
        "significant, non_redundant": lambda: rules[:].significant().non_redundant(),
        "to_frame": lambda: rules[:].to_frame(),
        "save": partial(bnkit.save, model, folder / "copy.json"),
        "load": partial(bnkit.load, folder / "model.json"),
        "draw": lambda: bnkit.draw(bnkit.combine(model, rules.top()), folder / "picture.svg"),
        "analyze, write_study": lambda: bnkit.write_study(
            bnkit.analyze(table, "y", weight=weight.get("sample_weight")), folder
        ),
    }


def measured(call: Callable[[], Any]) -> str:
    try:
        return duration(timed(call, patience=0.1, second_run_under=1).seconds)
    except bnkit.LimitError:
        return "refused"


def main() -> None:
    warnings.simplefilter("ignore")
    results = {}
    for shape in sys.argv[1:] or SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            results[shape] = {
                name: measured(call) for name, call in calls(SHAPES[shape](), Path(folder)).items()
            }
        print(shape, results[shape], file=sys.stderr)
    print(pd.DataFrame(results).to_string())


if __name__ == "__main__":
    main()
