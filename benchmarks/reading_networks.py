"""Reading network files: against pgmpy on real ones, and time against size on generated ones."""

import gzip
import logging
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from pgmpy.readwrite import BIFReader, NETReader, XDSLReader, XMLBIFReader

import bnkit
from benchmarks.tables import data_folder

REAL = ("asia", "alarm", "hepar2", "andes", "pigs", "water", "pathfinder")
READERS = {".bif": BIFReader, ".net": NETReader, ".xmlbif": XMLBIFReader, ".xdsl": XDSLReader}
NODES = (104, 260, 520, 1041)  # the largest network in the bnlearn repository has 1,041


def our_seconds(path: Path) -> float:
    return min(timeit.repeat(partial(bnkit.load, path), number=1, repeat=3))


def compare(path: Path) -> None:
    ours = our_seconds(path)
    theirs = timeit.timeit(lambda: READERS[path.suffix](str(path)).get_model(), number=1)
    megabytes = path.stat().st_size / 1e6
    print(f"{path.name:18}{megabytes:8.2f}{ours:10.4f}{theirs:10.4f}{theirs / ours:8.1f}x")


def generated(nodes: int) -> bnkit.BayesianNetwork:
    """Two to seven states for each variable, and up to three parents among the ten before it."""
    rng = np.random.default_rng(0)
    cpts: list[bnkit.CPT] = []
    for number in range(nodes):
        child = bnkit.Variable(f"v{number}", tuple(f"s{i}" for i in range(rng.integers(2, 8))))
        near = cpts[-10:]
        parents = tuple(near[i].child for i in rng.permutation(len(near))[: rng.integers(1, 4)])
        values = rng.dirichlet(np.ones(len(child.states)), [len(p.states) for p in parents])
        cpts.append(bnkit.CPT(child, parents, values))
    return bnkit.BayesianNetwork.from_cpts(cpts)


def against_pgmpy(folder: Path) -> None:
    print(f"{'file':18}{'MB':>8}{'bnkit s':>10}{'pgmpy s':>10}{'ratio':>9}")
    for name in REAL:
        source = next((data_folder() / "networks/bnlearn").glob(f"{name}.bif*"))
        with (gzip.open if source.suffix == ".gz" else open)(source, "rb") as file:
            (folder / f"{name}.bif").write_bytes(file.read())
        compare(folder / f"{name}.bif")
    for suffix in (".net", ".xmlbif", ".xdsl"):
        bnkit.save(bnkit.load(folder / "hepar2.bif"), folder / f"hepar2{suffix}")
        compare(folder / f"hepar2{suffix}")


def against_size(folder: Path) -> None:
    print(f"\n{'format':10}{'nodes':>6}{'MB':>8}{'s':>8}{'s/MB':>8}")
    for suffix in READERS:
        for nodes in NODES:
            path = folder / f"generated{suffix}"
            bnkit.save(generated(nodes), path)
            megabytes, seconds = path.stat().st_size / 1e6, our_seconds(path)
            print(f"{suffix:10}{nodes:6}{megabytes:8.2f}{seconds:8.3f}{seconds / megabytes:8.3f}")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        against_pgmpy(Path(scratch))
        against_size(Path(scratch))
