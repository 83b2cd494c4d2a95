"""`bnkit analyze` on every real crash and inspection table, as whole processes."""

import tempfile
from pathlib import Path

from benchmarks.tables import data_folder
from benchmarks.timing import BNKIT, duration, process

WEST_YORKSHIRE = "crashes/stats19_2024_west_yorkshire_{}.csv.gz"
WALTHAM_FOREST = "crashes/waltham_forest_2014_2018/{}.csv.gz"
PARTS = ("collisions", "vehicles", "casualties")

# Each table's files, of which several are joined by `bnkit stats19`, and the options of `analyze`.
STUDIES = {
    "Great Britain": (["crashes/stats19_2019_gb_collisions_labelled.csv.gz"], "accident_severity"),
    "Brazil": (["crashes/brazil_prf_2020.csv.gz"], "classificacao_acidente"),
    "France": (["crashes/france_baac_2019_motorway_drivers.csv.gz"], "grav_accident"),
    "South Australia": (["crashes/south_australia_2016.csv.gz"], "severity"),
    "Addis Ababa": (["crashes/addis_ababa_rta.csv.gz"], "Accident_severity"),
    "Ireland, sample": (["inspections/ireland_nct_2016_brake_sample.csv.gz"], "brake_test"),
    "Ireland, counts": (
        ["inspections/ireland_nct_2016_brake_counts.csv.gz"],
        "brake_test --counts count",
    ),
    "West Yorkshire, raw codes": ([WEST_YORKSHIRE.format(PARTS[0])], "collision_severity"),
    "West Yorkshire, vehicles": (list(map(WEST_YORKSHIRE.format, PARTS[:2])), "collision_severity"),
    "West Yorkshire, casualties": (list(map(WEST_YORKSHIRE.format, PARTS)), "casualty_severity"),
    "Waltham Forest": ([WALTHAM_FOREST.format(PARTS[0])], "accident_severity"),
    "Waltham Forest, casualties": (list(map(WALTHAM_FOREST.format, PARTS)), "collision_severity"),
}


def main(scratch: Path) -> None:
    print("| table | `bnkit analyze` |", "| --- | --- |", sep="\n")
    for name, (files, options) in STUDIES.items():
        table, *others = (data_folder() / file for file in files)
        if others:
            process(BNKIT, "stats19", table, *others, "--out", table := scratch / "table.csv")
        command = (BNKIT, "analyze", table, "--out", scratch, "--target", *options.split())
        print(f"| {name} | {duration(min(process(*command)[0] for _ in range(2)))} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
