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
    states = table.select_dtypes("category").drop(columns="y", errors="ignore")
    codes = states.apply(lambda column: column.cat.codes.astype(int)).where(states.notna())
    jitter = np.random.default_rng(0).normal(0, noise, codes.shape) if noise else 0
    return pd.concat([codes + jitter, table.drop(columns=states.columns)], axis=1)


def small(
    rows: int = 5000, columns: int = 15, states: int = 3, classes: int = 3, gaps: float = 0.05
) -> pd.DataFrame:
    return with_gaps(random_tan(columns, (states, states), classes).sample(rows, 0), gaps)


SHAPES: dict[str, Callable[[], pd.DataFrame]] = {
    "small": small,
    "10x rows": partial(small, rows=50_000),
    "10x columns": partial(small, columns=150),
    "10x states": partial(small, states=30),
    "10x classes": partial(small, classes=30),
    "10x gaps": partial(small, gaps=0.5),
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
    column = "count" if "count" in table else None
    weight, length = {"sample_weight": column}, 1 if table.shape[1] > 1000 else 3
    model = bnkit.TAN().fit(table, "y", **weight)
    network, last = model.network_, model.network_.variables[-1]
    evidence, dag = {last: network.states(last)[0]}, network.dag
    mine = partial(bnkit.mine_rules, table, "y", max_length=length, **weight)
    rules, measures = mine(), numbers(table, 0.5)
    dated = table.assign(year=2020 + np.arange(len(table)) * 4 // len(table))
    latent = [("z", name) for name in network.variables]
    smooth, kernel = bnkit.TAN(densities="gaussian"), bnkit.NaiveBayes(densities="kernel")
    auto, saved = bnkit.AutoClassifier(), folder / "model.json"
    kinds = (
        *(bnkit.NaiveBayes, bnkit.WeightedNaiveBayes, bnkit.TAN, bnkit.KDB, bnkit.AODE),
        *(bnkit.SelectiveNaiveBayes, bnkit.MarkovBlanketClassifier),
    )
    return {f"{kind.__name__}.fit": partial(kind().fit, table, "y", **weight) for kind in kinds} | {
        "TAN, predict": partial(model.predict_proba, table),
        "TAN, predict one row": partial(model.predict_proba, table.head(1)),
        "TAN, explain 1,000 rows": partial(model.explain, table.head(1000)),
        "Auto, fit": partial(auto.fit, table, "y", **weight),
        "Auto, predict": partial(auto.predict_proba, table),
        "Auto, explain 100 rows": partial(auto.explain, table.head(100)),
        "Auto, save": partial(bnkit.save, auto, saved),
        "Auto, load": partial(bnkit.load, saved),
        "Gaussian TAN, fit": partial(smooth.fit, measures, "y", **weight),
        "Gaussian TAN, predict": partial(smooth.predict_proba, measures),
        "kernel naive Bayes, fit": partial(kernel.fit, measures, "y", **weight),
        "evaluate": partial(bnkit.evaluate, {"TAN": bnkit.TAN()}, table, "y", **weight),
        "learn_network": partial(bnkit.learn_network, table, **weight),
        "learn_network, PC": partial(bnkit.learn_network, table, method="pc", **weight),
        "fit_network, hidden": partial(bnkit.fit_network, table, latent, hidden={"z": 3}, **weight),
        "arc_stability, 5 resamples": partial(
            bnkit.arc_stability, bnkit.TAN(), table, "y", resamples=5, **weight
        ),
        "check_graph": partial(bnkit.check_graph, table, dag, **weight),
        "graph_score": partial(bnkit.graph_score, table, dag, counts=column),
        "held_out_log_likelihood": partial(bnkit.held_out_log_likelihood, table, dag, **weight),
        "compare_graphs": partial(bnkit.compare_graphs, dag, dag.without_arc("y", last)),
        "do": lambda: network.do(evidence).query("y"),
        "sample under evidence": partial(network.sample, len(table), 0, evidence=evidence),
        "marginal MAP": partial(network.most_probable, evidence, ["x0", "x2"]),
        "sensitivity": partial(bnkit.sensitivity, network, "y", "c00", evidence),
        "credible_interval": partial(bnkit.credible_interval, model, "y", evidence),
        "impute": partial(network.impute, table),
        "mine_rules": mine,
        "significant, non_redundant": lambda: rules[:].significant().non_redundant(),
        "to_frame": lambda: rules[:].to_frame(),
        "draw": lambda: bnkit.draw(bnkit.combine(model, rules.top()), folder / "picture.svg"),
        "single_factors": partial(bnkit.single_factors, table, "y", **weight),
        "effect": partial(bnkit.effect, table, "x1", "y", weight=column),
        "compare_periods": partial(bnkit.compare_periods, dated, "y", "year", weight=column),
        "analyze, write_study": lambda: bnkit.write_study(
            bnkit.analyze(table, "y", weight=column), folder
        ),
    }


def measured(call: Callable[[], Any]) -> str:
    try:
        return duration(timed(call, patience=0.1, second_run_under=1).seconds)
    except bnkit.BnkitError as error:
        print(error, file=sys.stderr)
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
