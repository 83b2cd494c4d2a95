"""How the files beside this one were made, from simulated rows. Run it with bnkit 0.1.0."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import bnkit

HERE = Path(__file__).parent


def simulated(rows=120):
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2024-01-01")
    table = pd.DataFrame(
        {
            "day": start + pd.to_timedelta(rng.integers(90 * 24, size=rows), unit="h"),
            "at": [f"{hour:02}:30" for hour in rng.integers(24, size=rows)],
            "age": np.where(rng.random(rows) < 0.1, -1, rng.integers(17, 90, rows)),
            "limit": rng.choice(["30 mph", "60 mph"], rows),
            "birth month": rng.choice(["Jan", "Feb"], rows),
            "wet": rng.random(rows) < 0.4,
            "drunk": rng.choice(["Y", ""], rows),
        }
    )
    risk = 0.1 + 0.4 * table["wet"] + 0.4 * (table["limit"] == "60 mph")
    return table.assign(severity=np.where(rng.random(rows) < risk, "serious", "slight"))


def main():
    simulated().to_csv(HERE / "crashes.csv", index=False)
    table = bnkit.read_table(HERE / "crashes.csv", missing={"age": [-1]})
    models = {
        "tan": bnkit.TAN(costs={"serious": 2}),
        "weighted": bnkit.WeightedNaiveBayes(),
        "aode": bnkit.AODE(bins=2),
        "auto": bnkit.AutoClassifier(),
        "own": bnkit.BayesianNetworkClassifier(lambda statistics: {"wet": ["limit"]}),
    }
    answers = {}
    for name, model in models.items():
        model.fit(table, "severity").treat_as_missing({"age": [-1]})
        bnkit.save(model, HERE / f"{name}.json.gz")
        answers[name] = model.predict_proba(HERE / "crashes.csv")[:12, 0].tolist()
    network, rules = models["tan"].network_, bnkit.mine_rules(table, "severity", max_length=1)
    for suffix in ("json", "bif", "xmlbif", "net", "xdsl"):
        bnkit.save(network, HERE / f"network.{suffix}.gz")
    others = {
        "mixture": models["aode"].network_,
        "rules": rules,
        "baskets": bnkit.mine_rules([["tea", "milk"], ["tea", "milk"], ["jam"]]),
        "items": rules.item_network("serious"),
        "overlay": bnkit.combine(models["tan"], rules),
    }
    for name, thing in others.items():
        bnkit.save(thing, HERE / f"{name}.json.gz")
    answers["network"] = network.log_likelihood(table)
    answers["mixture"] = others["mixture"].log_likelihood(table)
    answers["rules"] = list(map(str, rules))
    (HERE / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main()
