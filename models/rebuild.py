"""Fit the networks in this folder again, from the public tables in the folder given."""

import sys
from pathlib import Path

import bnkit

HERE = Path(__file__).parent


def west_yorkshire(data: Path) -> bnkit.BayesianNetwork:
    files = [
        data / f"crashes/stats19_2024_west_yorkshire_{part}.csv.gz"
        for part in ("collisions", "vehicles")
    ]
    factors = [name for names in bnkit.STATS19_DIMENSIONS.values() for name in names]
    table = bnkit.read_stats19(*files)[["collision_severity", *factors]]
    model = bnkit.TAN(score="aic", smoothing="backoff", bins={"age_of_driver": "kmeans"})
    return model.fit(table, "collision_severity").network_


def south_australia(data: Path) -> bnkit.BayesianNetwork:
    table = bnkit.read_table(data / "crashes/south_australia_2016.csv.gz")
    factors = [
        "weather", "road_wet", "lighting", "crash_type", "speed_limit", "traffic_controls",
        "road_position_horizontal", "intersection", "drugs_alcohol", "pedestrian",
        "motor_cycle", "bicycle",
    ]  # fmt: skip
    return (
        bnkit.TAN(score="aic", smoothing="backoff").fit(table[factors], table["severity"]).network_
    )


def ireland_brakes(data: Path) -> bnkit.BayesianNetwork:
    table = bnkit.read_table(data / "inspections/ireland_nct_2016_brake_counts.csv.gz")
    common = table.groupby("model", observed=True)["count"].sum().nlargest(40).index
    model = bnkit.TAN(root="model", smoothing="backoff", bins={"age_years": 8})
    return model.fit(
        table[table["model"].isin(common)], "brake_test", sample_weight="count"
    ).network_


if __name__ == "__main__":
    for build in (west_yorkshire, south_australia, ireland_brakes):
        bnkit.save(build(Path(sys.argv[1])), HERE / f"{build.__name__}.json")
    bnkit.save(
        bnkit.load(HERE / "west_yorkshire.json"), HERE.parent / "bnkit/datasets/west_yorkshire.json"
    )
