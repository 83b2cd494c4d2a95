"""Fitting and mining simulated Parquet data sets of 20 columns, too large to read comfortably.

The arguments are the numbers of rows, in millions. At 50, pyarrow needs 10 GB of memory.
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


KINDS = {
    "Categorical": lambda column: column,
    "text": lambda column: column.astype("str"),
    "int64": lambda column: column.cat.codes.astype("int64"),
}


def write(scratch: Path, millions: range) -> None:
    from benchmarks.simulated import random_tan

    network = random_tan(19)
    for part in millions:
        table = network.sample(1_000_000, part)
        for kind, converted in KINDS.items():
            (scratch / kind).mkdir(exist_ok=True)
            table.apply(converted).to_parquet(scratch / kind / f"{part:04}.parquet", index=False)


def row(folder: Path) -> list[str]:
    """The best time of three runs for each job, and the most memory."""
    table = (folder, "--target", "y", "--out", folder.with_suffix(".json"))
    jobs = [
        (sys.executable, "-c", READ, folder),
        (BNKIT, "fit", *table, "--model", "tan"),
        (BNKIT, "rules", *table),
    ]
    runs = [list(zip(*(process(*job) for _ in range(3)))) for job in jobs]
    read, fit, rules = (f"{duration(min(s))}, {max(peaks):,.0f} MB" for s, peaks in runs)
    return [read, fit, f"{min(runs[1][0]) / min(runs[0][0]):.1f}x", rules]


def traffic() -> None:
    """What each pass of a TAN fit sends back for one partition."""
    import bnkit
    from benchmarks.simulated import random_tan
    from bnkit.data.partitions import Partitions

    sizes, summed = [], Partitions.sum

    def measuring(batches: Any, function: Any) -> Any:
        result = summed(batches, function)
        sizes.append(len(pickle.dumps(result)))
        return result

    with patch.object(Partitions, "sum", measuring):
        bnkit.TAN().fit(random_tan(19).sample(1_000_000, 0), "y")
    print(f"A TAN fit makes {len(sizes)} passes, whose results have {sizes} bytes")


def main(scratch: Path) -> None:
    print("| rows | columns | `read_table` | `fit --model tan` | fit / read | `rules` |")
    print("| --- " * 6 + "|")
    written = 0
    for millions in sorted(map(int, sys.argv[1:] or ["5", "25", "50"])):
        # In another process, since a child's peak memory starts from its parent's.
        writer = multiprocessing.Process(target=write, args=(scratch, range(written, millions)))
        writer.start()
        writer.join()
        written = millions
        for kind in KINDS:
            print(
                "|",
                " | ".join([f"{millions} million", kind, *row(scratch / kind)]),
                "|",
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
    traffic()
