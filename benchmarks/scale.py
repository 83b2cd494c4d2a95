"""Fitting and mining a simulated Parquet data set of 20 columns, too large to read comfortably.

The arguments are the numbers of rows, in millions.
"""

import multiprocessing
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import BNKIT, duration, process

READ = "import sys, pyarrow.parquet as pq; pq.read_table(sys.argv[1])"


def write(folder: str, millions: range) -> None:
    from benchmarks.simulated import random_tan

    network = random_tan(19)
    for part in millions:
        network.sample(1_000_000, part).to_parquet(f"{folder}/{part:04}.parquet", index=False)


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
