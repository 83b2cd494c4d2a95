"""From a file of baskets to its rules, beside pyfim: python -m benchmarks.baskets"""

import gzip
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import bnkit
from benchmarks.tables import data_folder
from benchmarks.timing import BNKIT, duration, process, timed

CONFIDENCE, TARGET = 0.5, 2


def simulate(path: Path, count: int = 1_000_000, products: int = 50_000) -> None:
    """Six products a basket by Zipf's law, and in half of them most of one of 2,000 bundles."""
    rng = np.random.default_rng(0)
    shares = 1 / (np.arange(products) + 10)
    bundles = rng.integers(products, size=(2000, 5))
    names = np.array([f"P{number:05}" for number in rng.permutation(products)], object)
    with path.open("w") as file:
        for _ in range(count // 10_000):
            sizes = 1 + rng.poisson(5, 10_000)
            loose = rng.choice(products, sizes.sum(), p=shares / shares.sum())
            bundled = bundles[rng.integers(len(bundles), size=10_000)]
            is_taken = (rng.random(bundled.shape) < 0.8) & (rng.random((10_000, 1)) < 0.5)
            for own, bundle, taken in zip(np.split(loose, sizes.cumsum()), bundled, is_taken):
                print(",".join(dict.fromkeys(names[np.append(own, bundle[taken])])), file=file)


def ours(path: Path, support: float) -> list[float]:
    rules = bnkit.mine_rules(
        bnkit.read_baskets(path), min_support=support, min_confidence=CONFIDENCE, min_lift=None
    )
    return [len(rules), rules.found.counts.sum()]


def pyfim(method: str, path: Path, separator: str | None, support: float) -> list[tuple]:
    import fim

    with path.open() as file:
        rows = [line.rstrip("\n").split(separator) for line in file]
    options = {"supp": 100 * support, "conf": 100 * CONFIDENCE, "zmin": 2, "mode": "o"}
    return getattr(fim, method)(rows, "r", report="a", **options)


def processor_time(call: Callable[[], object]) -> tuple[float, object]:
    """The least over a few runs, summed over threads, and the answer."""
    times = []

    def run() -> object:
        start, answer = time.process_time(), call()
        times.append(time.process_time() - start)
        return answer

    answer = timed(run).answer
    return min(times), answer


def main(folder: Path) -> None:
    for name in ("groceries.basket", "chess.dat"):
        packed = (data_folder() / f"fimi/{name}.gz").read_bytes()
        (folder / name).write_bytes(gzip.decompress(packed))
    simulate(folder / "simulated.txt")
    # First, since a child's peak memory starts from that of this process.
    command = [BNKIT, "rules", folder / "simulated.txt", "--baskets", "--out", folder / "rules.csv"]
    command += ["--min-support", 0.0001, "--min-confidence", CONFIDENCE]
    seconds, megabytes = min(process(*command) for _ in range(2))
    print(f"bnkit rules, simulated: {duration(seconds)} and {megabytes:.0f} MB\n")

    print("| baskets | support | rules | bnkit | pyfim | ratio |\n" + "| --- " * 6 + "|")
    for name, separator, support in (
        ("groceries.basket", ",", 0.001),
        ("groceries.basket", ",", 0.0003),
        ("chess.dat", None, 0.6),
        ("simulated.txt", ",", 0.0001),
    ):
        seconds, answer = processor_time(partial(ours, folder / name, support))
        rivals = []
        for method in ("eclat", "fpgrowth"):
            own, rules = processor_time(partial(pyfim, method, folder / name, separator, support))
            if answer != [len(rules), sum(count for _, _, count in rules)]:
                sys.exit(f"The rules of {name} differ from those of {method}.")
            rivals.append(own)
            del rules
        ratio = min(rivals) / seconds
        print(
            f"| {name} | {support} | {answer[0]:,} | {duration(seconds)} | {duration(min(rivals))} "
            f"| {ratio:.1f}x{', missed' * (ratio < TARGET)} |",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
