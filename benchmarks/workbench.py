"""The modeller's calls on real networks, in CPU time, and against pgmpy.

python -m benchmarks.workbench
"""

import logging
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import bnkit
from benchmarks.tables import data_folder
from benchmarks.timing import duration

NETWORKS = ("alarm", "hepar2", "andes", "pigs")
FINDINGS, EXPLAINED, DRAWS, ROWS = 5, 12, 10_000, 5_000


def cpu(call: Callable[[], Any], patience: float = 0.3) -> float:
    """The mean of as many runs as fit in `patience` seconds, after one that is not counted."""
    call()
    runs, start = 0, time.process_time()
    while (spent := time.process_time() - start) < patience or not runs:
        call()
        runs += 1
    return spent / runs


def question(network: bnkit.BayesianNetwork) -> tuple[dict[str, Any], list[str]]:
    """Findings on leaves, and other variables to ask about."""
    rng, row = np.random.default_rng(0), network.sample(1, seed=0).iloc[0]
    leaves = [name for name in network.variables if not network.children(name)]
    inner = [name for name in network.variables if network.children(name)]
    evidence = {name: row[name] for name in rng.permutation(leaves)[:FINDINGS].tolist()}
    return evidence, rng.permutation(inner)[:EXPLAINED].tolist()


def ours(name: str, network: bnkit.BayesianNetwork) -> None:
    (evidence, asked), rows = question(network), network.sample(ROWS, seed=1)
    state = network.states(asked[0])[0]
    seconds = [
        cpu(lambda: network.query(asked[0], evidence)),
        cpu(lambda: bnkit.sensitivity(network, asked[0], state, evidence)),
        cpu(lambda: network.most_probable(evidence, asked)),
        cpu(lambda: network.sample(DRAWS, 0, evidence)),
        cpu(lambda: bnkit.graph_score(rows, network)),
        cpu(lambda: bnkit.check_graph(rows, network)),
    ]
    print(f"| {name} | {' | '.join(map(duration, seconds))} | {seconds[1] / seconds[0]:.1f} |")


def against_pgmpy(network: bnkit.BayesianNetwork) -> None:
    from pgmpy.inference import VariableElimination
    from pgmpy.sampling import BayesianModelSampling

    model, (evidence, asked) = bnkit.to_pgmpy(network), question(network)
    engine, sampler, quiet = VariableElimination(model), BayesianModelSampling(model), False
    best = engine.map_query(asked, evidence, show_progress=quiet)
    assert np.isclose(
        *(
            network.probability(own | evidence)
            for own in (best, network.most_probable(evidence, asked))
        ),
        atol=0,
    )
    pairs = {
        "marginal MAP": (
            lambda: network.most_probable(evidence, asked),
            lambda: engine.map_query(asked, evidence, show_progress=quiet),
        ),
        "draws under evidence": (
            lambda: network.sample(DRAWS, 0, evidence),
            lambda: sampler.rejection_sample(list(evidence.items()), DRAWS, show_progress=quiet),
        ),
    }
    for task, calls in pairs.items():
        own, theirs = map(cpu, calls)
        print(f"{task}: {duration(own)}, pgmpy {duration(theirs)}, {theirs / own:.0f}x")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    print("| network | query | sensitivity | marginal MAP | draws | score | check | in queries |")
    networks = {own: bnkit.load(data_folder() / f"networks/bnlearn/{own}.bif") for own in NETWORKS}
    for own, loaded in networks.items():
        ours(own, loaded)
    print("\nOn alarm:")
    against_pgmpy(networks["alarm"])
