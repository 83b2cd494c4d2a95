"""Gaps, weights, many classes, many columns and hard networks, beside an earlier bnkit.

Each job runs in a process of its own, and gives its seconds, its peak memory and a figure by which
to compare the answers.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import bnkit
from benchmarks import peers
from benchmarks.simulated import random_tan, sized, with_gaps
from benchmarks.tables import data_folder
from benchmarks.timing import duration, timed, with_checkout

NETWORKS = ("andes", "hailfinder", "hepar2", "pathfinder", "pigs", "water", "munin1", "link")
PATIENCE, MEMORY = 120, 16 * 2**30  # seconds and bytes, for one job

Measure = tuple[float, str]


def fitting(kind: str, rows: int, columns: int, gaps: float = 0) -> Measure:
    table = with_gaps(random_tan(columns).sample(rows, 0), gaps)
    if kind == "learn_network":
        table = table.sample(frac=1, axis=1, random_state=0)  # their order gives the arcs away
        bnkit.learn_network(table.iloc[:500, :5])  # so that the kernels are loaded
        seconds, network = timed(lambda: bnkit.learn_network(table), second_run_under=3)
        parameters = sum(cpt.values.size - cpt.values[..., 0].size for cpt in network.cpts)
        return seconds, f"BIC {network.log_likelihood(table) - parameters * np.log(rows) / 2:,.0f}"
    model = getattr(bnkit, kind)().fit(table.iloc[:500, :5], "y")
    seconds, _ = timed(lambda: model.fit(table, "y"), second_run_under=3)
    return seconds, f"{model.history_[-1]:,.1f}"


def mining(weights: Callable[[int], Any] = lambda rows: None) -> Measure:
    table = sized("M")
    options = {"min_support": 0.01, "sample_weight": weights(len(table))}
    seconds, rules = timed(partial(bnkit.mine_rules, table, "y", **options))
    return seconds, f"{len(rules):,} rules"


def command(*arguments: object, is_first: bool = False) -> Measure:
    def run() -> None:
        with tempfile.TemporaryDirectory() as folder:
            settings = os.environ | ({"NUMBA_CACHE_DIR": folder} if is_first else {})
            line = [sys.executable, "-m", "bnkit", *map(str, arguments)]
            subprocess.run(line, cwd=folder, env=settings, check=True, capture_output=True)

    return timed(run).seconds, ""


def compiling() -> Measure:
    """What the first run of the demo takes beyond a later one."""
    (first, _), (later, _) = command("demo", is_first=True), command("demo")
    return first - later, f"of {duration(first)}"


def many_classes(classes: int) -> Measure:
    with tempfile.TemporaryDirectory() as folder:
        random_tan(5, classes=classes).sample(8000, 0).to_csv(f"{folder}/t.csv", index=False)
        return command("fit", f"{folder}/t.csv", "--target", "y", "--out", "model.json")


def beliefs(name: str, share: float, is_peer: bool = False) -> Measure:
    """For one case, with evidence on that share of the variables."""
    network = bnkit.load(next(data_folder().glob(f"networks/bnlearn/{name}.bif*")))
    case = network.sample(1, 0).sample(frac=share, axis=1, random_state=0)
    rest = [variable for variable in network.variables if variable not in case]
    if is_peer:
        seconds, (found,) = peers.pyagrum_posteriors(network, case, rest)
    else:
        seconds, answer = timed(partial(network.beliefs, case.iloc[0].to_dict()))
        found = np.concatenate([answer[variable] for variable in rest])
    return seconds, f"{found @ found:.5f}"


JOBS: dict[str, Callable[..., Measure]] = {
    **{f"TAN, {g:.0%} gaps": partial(fitting, "TAN", 50_000, 20, g) for g in (0, 0.2, 0.4, 0.6)},
    "AODE, 20% gaps": partial(fitting, "AODE", 50_000, 20, 0.2),
    "learn_network, 20% gaps": partial(fitting, "learn_network", 50_000, 20, 0.2),
    "learn_network, 1,000 columns": partial(fitting, "learn_network", 2000, 1000),
    "rules": mining,
    "rules, weights 1 to 5": partial(mining, lambda rows: np.arange(rows) % 5 + 1),
    "rules, weights 1 to 100": partial(mining, lambda rows: np.arange(rows) % 100 + 1),
    "rules, all weights distinct": partial(mining, np.random.default_rng(0).random),
    **{f"bnkit fit, {k} classes": partial(many_classes, k) for k in (40, 400)},
    **{f"Auto, {c} columns": partial(fitting, "AutoClassifier", 10_000, c) for c in (10, 100)},
    **{f"AODE, gaps, {c} columns": partial(fitting, "AODE", 5000, c, 0.2) for c in (10, 100)},
    "bnkit demo": partial(command, "demo"),
    "bnkit demo, what compiling adds": compiling,
    **{
        f"beliefs, {n}, {s:.0%} known": partial(beliefs, n, s)
        for n in NETWORKS
        for s in (0.02, 0.1)
    },
}


def run_alone(job: str, *arguments: Any) -> None:
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    seconds, figure = JOBS[job](*arguments)
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print(json.dumps([seconds, max(usage.ru_maxrss for usage in usages) / 2**10, figure]))


def measured(checkout: Path, *job: Any) -> tuple[float, str]:
    """With the bnkit of that checkout."""
    try:
        done = with_checkout(checkout, "shapes", f"run_alone(*{job!r})", PATIENCE)
    except subprocess.TimeoutExpired:
        return np.nan, f"over {PATIENCE} s"
    if done.returncode:
        return np.nan, "failed: " + done.stderr.strip().rpartition("\n")[-1][:80]
    seconds, megabytes, figure = json.loads(done.stdout)
    return seconds, f"{duration(seconds)}, {megabytes:,.0f} MB, {figure}".strip(", ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run only the jobs that match it")
    parser.add_argument("--earlier", type=Path, help="a checkout of the version to compare with")
    parser.add_argument("--no-peer", action="store_true", help="leave pyAgrum out")
    arguments, here = parser.parse_args(), Path(__file__).parents[1]
    for job in filter(re.compile(arguments.pattern).search, JOBS):
        seconds, text = measured(here, job)
        others = {"earlier": measured(arguments.earlier, job)} if arguments.earlier else {}
        if job.startswith("beliefs") and not arguments.no_peer:
            others["pyAgrum"] = measured(here, job, True)
        cells = [f"{who} {own} ({time / seconds:.1f}x)" for who, (time, own) in others.items()]
        print(" | ".join([job, text, *cells]), flush=True)


if __name__ == "__main__":
    main()
