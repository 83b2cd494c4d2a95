"""Structure learning beside R bnlearn's tabu search and pyAgrum's MIIC, on simulated rows.

BNKIT_THREADS=1 python -m benchmarks.structure [peers | options] [network ...]
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import bnkit
from benchmarks.peers import as_pyagrum, codes_of
from benchmarks.timing import Timed
from bnkit.data.encoding import EncodingOptions
from bnkit.learning.networks import training_rows
from bnkit.learning.structure.constraints import Constraints
from bnkit.learning.structure.scoring import Score
from bnkit.learning.structure.space import TIE, SearchSpace
from bnkit.learning.structure.tabu import Climb

TUNED_ON = ("child", "alarm", "hailfinder", "hepar2", "andes")
UNSEEN = ("sachs", "insurance", "water", "win95pts", "mildew", "barley")
HARD = ("munin1", "pathfinder")  # run without MIIC, which is slow on pathfinder
ROWS, HELD_OUT = (1000, 10_000), 10_000
SLACK = 20  # nats below the summit nearest the true graph

Learner = Callable[[pd.DataFrame], Timed]


def true_network(name: str) -> bnkit.BayesianNetwork:
    """From the copy of bnlearn's repository that pgmpy ships, with plain state names."""
    network = bnkit.load(str(files("pgmpy") / f"utils/example_models/{name}.bif.gz"))
    tables = {cpt.child.name: cpt.values for cpt in network.cpts}
    states = {v.name: [f"s{at}" for at in range(len(v.states))] for v in network.schema}
    return bnkit.make_network(network.dag, tables, states)


def cpu_timed(call: Callable[[], Any]) -> Timed:
    start = time.process_time()
    answer = call()
    return Timed(time.process_time() - start, answer)


def ours(table: pd.DataFrame, **options: Any) -> Timed:
    return cpu_timed(lambda: bnkit.learn_network(table, **options).edges)


def averaged(table: pd.DataFrame) -> Timed:
    stability = partial(bnkit.arc_stability, bnkit.learn_network, table, resamples=20)
    return cpu_timed(lambda: bnkit.averaged_graph(stability()).edges)


def r_tabu(table: pd.DataFrame) -> Timed:
    with tempfile.TemporaryDirectory() as folder:
        codes_of(table).T.tofile(Path(folder, "codes.bin"))
        np.int32([len(table[name].cat.categories) for name in table]).tofile(f"{folder}/sizes.bin")
        subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), folder], check=True)
        answer = np.fromfile(Path(folder, "answer.bin"))
    return Timed(answer[0], edges_of(answer[1:].reshape(table.shape[1], -1), list(table)))


def miic(table: pd.DataFrame) -> Timed:
    import pyagrum as gum

    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := f"{folder}/table.csv", index=False)
        learner = gum.BNLearner(path, as_pyagrum(bnkit.fit_network(table, [])))
    gum.setNumberOfThreads(1)  # more would spin while they wait, at great cost in CPU time
    learner.setNumberOfThreads(1)
    learner.useMIIC()
    seconds, dag = cpu_timed(learner.learnDAG)
    return Timed(seconds, [tuple(map(learner.nameFromId, arc)) for arc in dag.arcs()])


def near_truth(table: pd.DataFrame, truth: bnkit.BayesianNetwork) -> list[tuple[str, str]]:
    """Hill climbing from the true graph."""
    rows = training_rows(table, None, EncodingOptions(keep_unused=True))
    space = SearchSpace.of(rows, Score.named("bic", len(table)), Constraints(), None)
    climb = Climb(space, space.start({name: truth.parents(name) for name in table}), 0)
    summit = climb.arcs.copy()
    while (climb.move() or 0) > TIE:
        summit = climb.arcs.copy()
    return edges_of(summit, space.names)


def edges_of(arcs: np.ndarray, names: list[str]) -> list[tuple[str, str]]:
    return [(names[parent], names[child]) for parent, child in np.argwhere(arcs)]


def measured(
    name: str, learners: dict[str, Learner], samples: int, sizes: Sequence[int]
) -> Iterator[dict[str, Any]]:
    truth = true_network(name)
    held_out = truth.sample(HELD_OUT, seed=1000)
    for rows in sizes:
        for seed in range(samples):
            order = np.random.default_rng(seed).permutation(truth.variables).tolist()
            table = truth.sample(rows, seed=seed)[order]
            summit = near_truth(table, truth)
            for label, learn in learners.items():
                seconds, edges = learn(table)
                try:
                    bic = bnkit.graph_score(table, edges) - bnkit.graph_score(table, summit)
                    fit = bnkit.fit_network(table, edges).log_likelihood(held_out)
                except bnkit.LimitError:  # a table of over 50 million cells
                    bic = fit = np.nan
                yield {
                    "network": name,
                    "rows": rows,
                    "seed": seed,
                    "learner": label,
                    "BIC": bic,
                    "SHD": bnkit.compare_graphs(edges, truth)["shd"],
                    "held out": (fit - truth.log_likelihood(held_out)) / HELD_OUT,
                    "seconds": seconds,
                }


def report(results: pd.DataFrame) -> None:
    measures = ["BIC", "SHD", "held out", "seconds"]
    means = results.pivot_table(measures, ["rows", "network"], "learner", sort=False)
    print(means.round(3).to_string())
    print("Sums over the networks:", means.groupby("rows").sum().round(3).T.to_string(), sep="\n")
    if "R tabu" in set(results["learner"]):
        each = results.pivot(index=["rows", "network", "seed"], columns="learner")
        bic, seconds = each["BIC"], each["seconds"]
        met = {
            "BIC at least tabu's": bic["bnkit"] >= bic["R tabu"] - 1e-3,
            f"BIC within {SLACK} of near truth": bic["bnkit"] >= -SLACK,
            "as quick as tabu, or a second": seconds["bnkit"] <= seconds["R tabu"].clip(lower=1),
        }
        print(
            "Samples:", pd.DataFrame(met).groupby(["rows", "network"]).sum().to_string(), sep="\n"
        )


PEERS: dict[str, Learner] = {"bnkit": ours, "R tabu": r_tabu, "MIIC": miic}
OPTIONS: dict[str, Learner] = {
    "bic": ours,
    "bdeu": partial(ours, score="bdeu"),
    "bdeu 10": partial(ours, score="bdeu", prior_rows=10),
    "qnml": partial(ours, score="qnml"),
    "k2": partial(ours, score="k2"),
    "tabu": partial(ours, method="tabu"),
    "pc": partial(ours, method="pc"),
    "averaged": averaged,
}


def main(job: str = "peers", *names: str) -> None:
    two = {label: PEERS[label] for label in ("bnkit", "R tabu")}
    jobs = {
        "peers": [(TUNED_ON, PEERS, 5, ROWS), (UNSEEN, PEERS, 2, ROWS), (HARD, two, 2, ROWS)],
        "options": [(TUNED_ON, OPTIONS, 2, ROWS[1:])],
    }
    ours(true_network("alarm").sample(1000, seed=0))  # loads the kernels
    for group, *plan in jobs[job][:1] if names else jobs[job]:
        report(pd.DataFrame(row for name in names or group for row in measured(name, *plan)))


if __name__ == "__main__":
    main(*sys.argv[1:])
