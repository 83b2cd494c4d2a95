"""A topology of your own, on simulated crashes: evaluate it, save it, load it and draw it.

The command line takes it too, from the folder above this one:

    bnkit fit crashes.csv --target severity --model examples.own_topology:hubs --out model.json
"""

import argparse
from pathlib import Path

import bnkit

TARGET = "collision_severity"


def hubs(statistics: bnkit.Statistics) -> dict[str, list[str]]:
    """The three attributes that tell most about the class are hubs. Each of the others hangs from
    the hub that it shares most with, if that raises its score."""
    ranking = statistics.mutual_information().index
    shared = statistics.conditional_mutual_information()
    parents = {}
    for child in ranking[3:]:
        hub = shared.loc[ranking[:3], child].idxmax()
        if statistics.family_score(child, [hub]) > statistics.family_score(child):
            parents[child] = [hub]
    return parents


def main() -> None:
    parser = argparse.ArgumentParser(description="Try a topology of your own.")
    parser.add_argument("--out", type=Path, default="own_topology", help="folder for the model")
    out = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)

    print("These rows are simulated. They are no real crashes.")
    crashes = bnkit.demo_table()
    model = bnkit.BayesianNetworkClassifier(hubs, score="aic")
    models = {"hubs": model, "naive Bayes": bnkit.NaiveBayes(), "TAN": bnkit.TAN()}
    print(bnkit.evaluate(models, crashes, TARGET))

    bnkit.save(model.fit(crashes, TARGET), out / "model.json")
    loaded = bnkit.load(out / "model.json")  # the file holds the network, so `hubs` is not needed
    bnkit.draw(loaded, out / "network.svg")
    print(f"The model and its picture are in {out}.")


if __name__ == "__main__":
    main()
