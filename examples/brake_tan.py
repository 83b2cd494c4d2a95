"""Will a vehicle's brakes fail inspection? TAN learned with EM. See docs/study-tan.md."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import bnkit

NETWORK = Path(__file__).parent.parent / "models/ireland_brakes.json"
ATTRIBUTES = ["make", "model", "age_years"]
MEASUREMENTS = ["brake_test"]  # Ireland publishes one verdict, and not the readings behind it
HIDDEN = 0.2


def study(vehicles: pd.DataFrame, fails: pd.Series, dates: pd.Series | None, out: Path) -> None:
    print("1. A vehicle is poor if any one of its measurements fails")
    brakes = fails.map({True: "poor", False: "good"}).rename("brakes")
    print(f"{fails.sum():,} of {len(fails):,} are poor.")

    print("\n2. Keep the attributes whose association with the class exceeds 0.1")
    screen = bnkit.Screen(min_association=0.1).fit(vehicles, brakes)
    for name, strength in screen.associations_.items():
        print(f"{name}: {strength:.3f}, {'kept' if name in screen.kept_ else 'dropped'}")
    print("The steps below use them all, and step 6 tries the screened ones too.")

    print("\n3. TAN: the spanning tree of greatest conditional mutual information")
    tan = bnkit.TAN().fit(vehicles, brakes)
    print(arcs(tan))
    bnkit.draw(tan, out / "network.svg")

    print(f"\n4. Hide {HIDDEN:.0%} of the cells, and learn the tree and the tables by EM")
    gappy = vehicles.mask(np.random.default_rng(0).random(vehicles.shape) < HIDDEN)
    em = bnkit.TAN().fit(gappy, brakes)
    print(arcs(em))
    whole = gappy.dropna()
    shift = np.abs(em.predict_proba(whole) - tan.predict_proba(whole)).mean()
    print(f"{len(whole):,} rows are still whole. Their P(poor) moves by {shift:.3f} on average.")
    bnkit.plot_history(em, out / "em.svg")

    print("\n5. Train on the earlier 70% of the inspections, and test on the later 30%")
    if dates is None:
        print("There are no dates, so the split is at random. --time names a column of dates.")
    else:
        print(f"The split is by {dates.name}.")

    print("\n6. Compare with CART and k nearest neighbours")
    models = {
        "TAN": bnkit.TAN(),
        "TAN, screened": make_pipeline(bnkit.Screen(min_association=0.1), bnkit.TAN()),
        "TAN, backoff": bnkit.TAN(smoothing="backoff"),
        "TAN, weighted": bnkit.TAN(weights="learned"),
        "CART": DecisionTreeClassifier(criterion="gini", min_samples_leaf=50, random_state=0),
        "kNN": KNeighborsClassifier(n_neighbors=50, metric="euclidean"),
    }
    evaluation = bnkit.evaluate(models, vehicles, brakes, time=dates, holdout=0.3)
    poor = evaluation.by_class.xs("poor", level="class").filter(regex="sensitivity|specificity")
    print(evaluation.scores[["log_loss", "auc", "accuracy"]].join(poor).round(4).to_string())
    bnkit.plot_scores(evaluation, out / "scores.svg")


def arcs(model: bnkit.TAN) -> str:
    return ", ".join(f"{parent} -> {child}" for parent, child in model.network_.edges)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "table", nargs="?", help="inspections, a row for each; by default simulated"
    )
    parser.add_argument("--attributes", nargs="+", default=ATTRIBUTES, metavar="COLUMN")
    parser.add_argument("--measurements", nargs="+", default=MEASUREMENTS, metavar="COLUMN")
    parser.add_argument("--fail", nargs="+", default=["fail"], help="what marks a failed one")
    parser.add_argument("--time", metavar="COLUMN", help="the table's dates, if it has any")
    parser.add_argument("--out", type=Path, default="brake_tan", help="folder for pictures")
    args = parser.parse_args()
    if args.table:
        inspections = bnkit.read_table(args.table)
    else:
        print(f"These rows are simulated from {NETWORK.name}. They are no real inspections.\n")
        inspections = bnkit.load(NETWORK).sample(20_000, seed=0)
    for name in filter(None, [*args.attributes, *args.measurements, args.time]):
        if name not in inspections:
            parser.error(f"the table has no column {name}; name its columns with the options above")
    inspections = inspections.dropna(subset=args.measurements, how="all")
    fails = inspections[args.measurements].astype(str).isin(args.fail).any(axis=1)
    if fails.nunique() < 2:
        parser.error(f"no vehicle, or every one, has {args.fail}; name the right value with --fail")
    args.out.mkdir(parents=True, exist_ok=True)
    dates = inspections[args.time] if args.time else None
    study(inspections[args.attributes], fails, dates, args.out)
    print(f"\nThe pictures are in {args.out}.")


if __name__ == "__main__":
    main()
