"""Will a crash injure someone? Weighted naive Bayes. See docs/study-weighted.md."""

import argparse
from pathlib import Path

import pandas as pd

import bnkit

NETWORK = Path(__file__).parent.parent / "models/south_australia.json"
FACTORS = [
    "weather", "road_wet", "lighting", "crash_type", "speed_limit", "traffic_controls",
    "road_position_horizontal", "intersection", "drugs_alcohol", "pedestrian", "motor_cycle",
    "bicycle",
]  # fmt: skip


def prepared(records: pd.DataFrame) -> pd.DataFrame:
    """Injury or none, with yes or no in place of the counts of road users and the blanks."""
    injured = records["severity"] != "property_damage"
    return records[FACTORS].assign(
        **{name: records[name] != 0 for name in ("pedestrian", "motor_cycle", "bicycle")},
        drugs_alcohol=records["drugs_alcohol"] == "Y",
        outcome=injured.map({True: "injury", False: "none"}),
    )


def own_table(
    records: pd.DataFrame, target: str, injury: list[str], factors: list[str]
) -> pd.DataFrame:
    """Any table's factors, with these classes of its target as injury."""
    records = bnkit.apply_study(records, {"recode": {target: {"injury": injury}}})
    records = records.dropna(subset=target)
    outcome = (records[target] == "injury").map({True: "injury", False: "none"})
    return records[factors].assign(outcome=outcome)


def study(crashes: pd.DataFrame, out: Path) -> None:
    print("1. P(injury | one value), for every value of 30 crashes or more: the highest")
    factors = bnkit.single_factors(crashes, "outcome")
    risks = factors[(factors["class"] == "injury") & (factors["rows"] >= 30)]
    print(risks.drop(columns="class").head(8).round(3).to_string(index=False))
    bnkit.plot_factors(factors, "injury", out / "factors.svg")

    print("\n2. Of two dependent factors, keep one")
    screen = bnkit.Screen(min_association=None, max_dependence=0.6).fit(crashes, "outcome")
    for name, reason in screen.dropped_.items():
        print(f"Dropped {name}: {reason}")
    crashes = crashes[[*screen.kept_, "outcome"]]

    print("\n3. Weight each factor: two reconstructions of the published weights, and learned ones")
    models = {"plain": bnkit.NaiveBayes()}
    for weights in ("ratio", "odds", "learned"):
        models[weights] = bnkit.WeightedNaiveBayes(weights=weights)
    print(*models, sep=", ")

    print("\n4. Train on 70% and test on 30%")
    evaluation = bnkit.evaluate(models, crashes, "outcome", holdout=0.3)
    print(evaluation)
    bnkit.plot_scores(evaluation, out / "scores.svg")
    for name in models:
        wrong = evaluation.misclassified(name)
        wrong.to_csv(out / f"misclassified-{name}.csv", index_label="row")
        print(f"{name} misclassifies {len(wrong):,} of {len(evaluation.rows):,} crashes")

    print("\n5. Set every factor to its riskiest value, then to its safest")
    model = bnkit.WeightedNaiveBayes(weights="learned").fit(crashes, "outcome")
    print(bnkit.extreme_cases(model, "injury", method="factors").to_string())
    bnkit.plot_tornado(bnkit.influence(model), "injury", out / "tornado.svg")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", help="South Australia's crashes, or your own")
    parser.add_argument("--target", metavar="COLUMN", help="your table's severity")
    parser.add_argument("--injury", nargs="+", metavar="CLASS", help="its classes that count")
    parser.add_argument("--factors", nargs="+", metavar="COLUMN", help="the columns to study")
    parser.add_argument("--out", type=Path, default="injury_weights", help="folder for pictures")
    args = parser.parse_args()
    if args.table:
        records = bnkit.read_table(args.table)
    else:
        print(f"These rows are simulated from {NETWORK.name}. They are no real crashes.\n")
        records = bnkit.load(NETWORK).sample(16_000, seed=0)
    own = args.target, args.injury, args.factors
    if not (all(own) if any(own) else {"severity", *FACTORS} <= set(records)):
        parser.error("for a table of your own, give --target, --injury and --factors")
    for name in set(args.factors or ()) - set(records):
        parser.error(f"the table has no column {name}")
    args.out.mkdir(parents=True, exist_ok=True)
    study(own_table(records, *own) if args.target else prepared(records), args.out)
    print(f"\nThe pictures and the misclassified rows are in {args.out}.")


if __name__ == "__main__":
    main()
