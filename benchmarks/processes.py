"""Whole processes: start-up, the first run, each command, and memory."""

import sys
import tempfile
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bnkit
from benchmarks.simulated import sized
from benchmarks.tables import data_folder
from benchmarks.timing import BNKIT, duration, process


def best(*command: object) -> float:
    return min(process(*command)[0] for _ in range(4))


def extra_megabytes(call: Callable[[], Any]) -> float:
    """The peak of what numpy and Python allocate, beyond the result."""
    call()
    tracemalloc.start()
    result = call()  # noqa: F841
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return (peak - kept) / 2**20


def main(folder: Path) -> None:
    gb, model = next(data_folder().glob("crashes/*gb*")), folder / "model.json"
    table = (gb, "--target", "accident_severity", "--drop", "number_of_casualties")
    analyze = (BNKIT, "analyze", *table, "--out", folder)
    commands = {
        "import pandas": (sys.executable, "-c", "import pandas"),
        "import bnkit": (sys.executable, "-c", "import bnkit"),
        "bnkit --help": (BNKIT, "--help"),
        "import pgmpy.models": (sys.executable, "-c", "import pgmpy.models"),
        "bnkit analyze, GB": analyze,
        "bnkit fit --model tan, GB": (BNKIT, "fit", *table, "--model", "tan", "--out", model),
        "bnkit predict, GB": (BNKIT, "predict", model, gb),
        "bnkit rules, GB": (BNKIT, "rules", *table),
        "bnkit query": (BNKIT, "query", model, "accident_severity", "speed_limit=60"),
        "bnkit draw": (BNKIT, "draw", model, "--out", folder / "model.svg"),
        "bnkit convert": (BNKIT, "convert", model, folder / "model.bif"),
        "bnkit demo": (BNKIT, "demo", "--out", folder / "demo"),
    }
    seconds = {name: best(*command) for name, command in commands.items()}
    for name, own in seconds.items():
        print(f"| {name} | {duration(own)} |")
    for name in ("bnkit analyze, GB", "bnkit demo"):
        with tempfile.TemporaryDirectory() as cache:
            first, _ = process(*commands[name], NUMBA_CACHE_DIR=cache)
        print(
            f"| {name}: what compiling adds to the first run | {duration(first - seconds[name])} |"
        )

    large = sized("L")
    for name, call in {
        "TAN.fit": lambda: bnkit.TAN().fit(large, "y"),
        "WeightedNaiveBayes.fit": lambda: bnkit.WeightedNaiveBayes().fit(large, "y"),
        "AutoClassifier.fit": lambda: bnkit.AutoClassifier().fit(large, "y"),
        "mine_rules, support 0.001, up to 3 items": lambda: bnkit.mine_rules(
            large, "y", min_support=0.001, max_length=3
        ),
    }.items():
        print(f"| {name}, L: memory beyond input and result | {extra_megabytes(call):.0f} MB |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
