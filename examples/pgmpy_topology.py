"""One of pgmpy's structure learners as a topology, on simulated crashes."""

import argparse
from pathlib import Path

from pgmpy.causal_discovery import ExpertKnowledge, HillClimbSearch

import bnkit

TARGET = "collision_severity"


def hill_climbing(statistics: bnkit.Statistics) -> dict[str, list[str]]:
    """pgmpy searches the arcs between attributes, with the class as a parent of each.

    Those arcs from the class also keep it free of parents, since one would close a cycle.
    """
    target, attributes = statistics.target, statistics.attributes
    search = HillClimbSearch(
        scoring_method="bic-d",
        expert_knowledge=ExpertKnowledge(required_edges=[(target, name) for name in attributes]),
        return_type="dag",
        show_progress=False,
    )
    dag = search.fit(statistics.table()).causal_graph_
    return {name: sorted(set(dag.predecessors(name)) - {target}) for name in attributes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default="pgmpy_topology", help="folder for the model")
    out = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)

    print("These rows are simulated. They are no real crashes.")
    crashes = bnkit.demo_table()
    model = bnkit.BayesianNetworkClassifier(hill_climbing)
    models = {"hill climbing": model, "naive Bayes": bnkit.NaiveBayes(), "TAN": bnkit.TAN()}
    print(bnkit.evaluate(models, crashes, TARGET, holdout=0.3))

    network = model.fit(crashes, TARGET).network_
    print(*(f"{a} -> {b}" for a, b in network.edges if a != TARGET), sep="\n")
    bnkit.save(model, out / "model.json")
    bnkit.draw(model, out / "network.svg")
    print(f"The model and its picture are in {out}.")


if __name__ == "__main__":
    main()
