"""Fitting and mining a simulated Parquet data set of 20 columns, too large to read comfortably.

The arguments are the numbers of rows, in millions.
"""

import multiprocessing
import pickle
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.timing import BNKIT, duration, process

READ = "import sys, pyarrow.parquet as pq; pq.read_table(sys.argv[1])"


def write(folder: str, millions: range) -> None:
    from benchmarks.simulated import random_tan

    network = random_tan(19)
    for part in millions:
        network.sample(1_000_000, part).to_parquet(f"{folder}/{part:04}.parquet", index=False)


def traffic() -> None:
    """What each pass of a TAN fit sends back for one partition."""
    import bnkit
    from benchmarks.simulated import random_tan
    from bnkit.data.batches import Batches

    sizes, summed = [], Batches.sum

    def measuring(batches: Any, function: Any) -> Any:
        result = summed(batches, function)
        sizes.append(len(pickle.dumps(result)))
        return result

    with patch.object(Batches, "sum", measuring):
        bnkit.TAN().fit(random_tan(19).sample(1_000_000, 0), "y")
    print(f"A TAN fit makes {len(sizes)} passes, whose results have {sizes} bytes")


def main(folder: str) -> None:
    print("| rows | job | time | peak memory |\n| --- | --- | --- | --- |")
    written = 0
    for millions in sorted(map(int, sys.argv[1:] or ["5", "50"])):
        # In another process, since a child's peak memory starts from its parent's.
        writer = multiprocessing.Process(target=write, args=(folder, range(written, millions)))
        writer.start()
        writer.join()
        written, table = millions, (folder, "--target", "y", "--out", Path(folder, "result.json"))
        for name, command in {
            "bnkit fit --model tan": (BNKIT, "fit", *table, "--model", "tan"),
            "bnkit rules": (BNKIT, "rules", *table),
            "pyarrow's read_table": (sys.executable, "-c", READ, folder),
        }.items():
            seconds, megabytes = min(process(*command) for _ in range(2))
            Path(folder, "result.json").unlink(missing_ok=True)
            print(
                f"| {millions},000,000 | {name} | {duration(seconds)} | {megabytes:,.0f} MB |",
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
    traffic()
