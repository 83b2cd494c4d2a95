"""What makes a crash severe? Constrained Apriori on STATS19 records. See docs/study-rules.md."""

import argparse
import re
from pathlib import Path

import numpy as np
import pandas as pd

import bnkit

NETWORK = Path(__file__).parent.parent / "models/west_yorkshire.json"
TARGET = "collision_severity"
CRASH = "collision_index"  # a crash's vehicles share its severity, so the tests group by it
PUBLISHED_SUPPORT = {"Slight": 0.2, "Serious": 0.05, "Fatal": 0.01}
PUBLISHED_CONFIDENCE = {"Slight": 0.8, "Serious": 0.15, "Fatal": 0.01}


def study(
    rows: pd.DataFrame, target: str, dimensions: dict[str, list[str]], crash: str | None, out: Path
) -> None:
    factors = [name for names in dimensions.values() for name in names]
    print("1. Is the sample large enough?")
    needed = bnkit.sample_size(sigma=5.12, margin=0.2, level=0.95)
    crashes = rows[crash].nunique() if crash else len(rows)
    print(f"{needed:,} needed; there are {crashes:,} crashes and {len(rows):,} rows.")

    print("\n2. Cut the numbers by k-means, with k at the elbow")
    numbers = rows[factors].select_dtypes("number")
    for name in numbers.columns[numbers.nunique() > 2]:
        curve = bnkit.elbow_curve(rows[name])
        cuts = curve.loc[curve["is_elbow"].idxmax(), "cuts"]
        rows = rows.assign(**{name: banded(rows[name], cuts)})
        print(f"{name}:", ", ".join(rows[name].cat.categories))
        bnkit.plot_elbow(curve, out / f"elbow-{slug(name)}.svg")

    print("\n3. Mine rules from causes to one severity, with lift over 1")
    rules = bnkit.mine_rules(
        rows, target, columns=factors, min_support=0.05, min_confidence=0.15, group=crash
    )
    print(rules.thresholds.to_string())

    print("\n4. Compare with ordinary Apriori")
    thresholds = [(0.3, 0.7), (0.2, 0.5), (0.1, 0.3), (0.05, 0.15)]
    print(bnkit.compare_apriori(rows, target, thresholds, columns=factors).round(3))

    print("\n5. Give each severity its own thresholds: the published ones, then automatic ones")
    has_published = set(rows[target].dropna()) == set(PUBLISHED_SUPPORT)
    published = [(PUBLISHED_SUPPORT, PUBLISHED_CONFIDENCE)] if has_published else []
    for support, confidence in [*published, ("auto", "auto")]:
        limits = {"min_support": support, "min_confidence": confidence}
        rules = bnkit.mine_rules(rows, target, columns=factors, **limits, group=crash)
        trusted = rules.significant().non_redundant()
        print(rules.thresholds.assign(trusted=trusted.thresholds["rules"]).round(4).to_string())
    print("Trusted rules are significant and not redundant. The surest:")
    print(*trusted.top(3), sep="\n")
    bnkit.plot_rules(rules, out / "scatter.png")
    bnkit.plot_thresholds(rules, out / "thresholds.svg")

    print("\n6. Mine each dimension alone, then all together: trusted rules of those mined")
    mined = bnkit.mine_dimensions(rows, target, dimensions, **limits, group=crash)
    print(pd.DataFrame({name: tally(own) for name, own in mined.items()}).T)

    print("\n7. Draw a network of the items in each severity's best rules, trusted or not")
    best = rules.non_redundant().top(10)
    for severity, count in best.thresholds["rules"].items():
        print(f"{severity}: {count} rules")
        if count:
            bnkit.draw(best.item_network(severity), out / f"items-{slug(severity)}.svg")


def slug(label: object) -> str:
    return re.sub(r"\W+", "_", str(label).lower())


def banded(values: pd.Series, cuts: tuple[float, ...]) -> pd.Series:
    """Each number's band, named for the least and the greatest number in it."""
    bands = pd.cut(values, [-np.inf, *cuts, np.inf], right=False)
    names = [f"{own.min():g} to {own.max():g}" for _, own in values.groupby(bands, observed=True)]
    return bands.cat.rename_categories(names)


def tally(rules: bnkit.RuleSet) -> pd.Series:
    trusted = rules.significant().non_redundant().thresholds["rules"]
    return trusted.astype(str) + " of " + rules.thresholds["rules"].astype(str)


def simulated(rows: int = 20_000) -> pd.DataFrame:
    """One vehicle a crash. The network knows only bands of age, so draw an age within each."""
    vehicles = bnkit.load(NETWORK).sample(rows, seed=0)
    edges, band = np.array([17, 35, 55, 80]), vehicles["age_of_driver"].cat.codes
    return vehicles.assign(
        age_of_driver=np.random.default_rng(0).integers(edges[band], edges[band + 1]),
        speed_limit=vehicles["speed_limit"].astype(int),
        collision_index=range(rows),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "collisions", nargs="?", help="a STATS19 collisions file, or your own table"
    )
    parser.add_argument("vehicles", nargs="?", help="its vehicles file")
    parser.add_argument("--motorway", action="store_true", help="keep only motorways and A(M)")
    parser.add_argument("--target", metavar="COLUMN", help="your own table's severity")
    parser.add_argument(
        "--factors", nargs="+", action="append", metavar="COLUMN", help="once for each dimension"
    )
    parser.add_argument("--group", metavar="COLUMN", help="your own table's id of a crash")
    parser.add_argument("--out", type=Path, default="motorway_rules", help="folder for pictures")
    args = parser.parse_args()
    if bool(args.target) != bool(args.factors) or (args.motorway and not args.collisions):
        parser.error("give STATS19 files, or your own table with --target and --factors")
    if not args.collisions:
        print(f"These rows are simulated from {NETWORK.name}. They are no real crashes.\n")
        rows = simulated()
    elif args.target:
        rows = bnkit.read_table(args.collisions)
    else:
        rows = bnkit.read_stats19(args.collisions, args.vehicles, motorway=args.motorway)
    args.out.mkdir(parents=True, exist_ok=True)
    if args.target:
        dimensions = {f"dimension {at}": own for at, own in enumerate(args.factors, 1)}
        for name in {args.target, args.group or args.target}.union(*args.factors) - set(rows):
            parser.error(f"the table has no column {name}")
        study(rows, args.target, dimensions, args.group, args.out)
    else:  # a collisions file alone has no driver and no vehicle
        present = {k: [n for n in own if n in rows] for k, own in bnkit.STATS19_DIMENSIONS.items()}
        study(rows, TARGET, {k: own for k, own in present.items() if own}, CRASH, args.out)
    print(f"\nThe pictures are in {args.out}.")


if __name__ == "__main__":
    main()
