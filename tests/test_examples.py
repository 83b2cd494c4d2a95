import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bnkit

ROOT = Path(__file__).parent.parent
TARGET = "collision_severity"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs an example as a script in an empty folder, and gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / f"examples/{name}.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


def steps(printed):
    return [int(number) for number in re.findall(r"^(\d)\. ", printed, re.MULTILINE)]


def log_loss(printed, model):
    return float(re.search(rf"^{model} +(\d\.\d+)", printed, re.MULTILINE)[1])


def written(folder):
    return {path.name for path in Path(folder).iterdir() if path.stat().st_size}


def test_the_rules_study_runs_on_simulated_rows(run):
    printed = run("motorway_rules")
    assert printed.startswith("These rows are simulated")
    assert steps(printed) == [1, 2, 3, 4, 5, 6, 7]
    assert f"-> {TARGET} = Serious" in printed
    assert {"scatter.png", "thresholds.svg", "items-serious.svg"} <= written("motorway_rules")


def test_the_rules_study_runs_on_west_yorkshire(run, data):
    files = [
        data / f"crashes/stats19_2024_west_yorkshire_{part}.csv.gz"
        for part in ("collisions", "vehicles")
    ]
    printed = run("motorway_rules", *files, "--out", "a/b")
    assert "simulated" not in printed
    assert "2,518 needed; there are 4,060 crashes and 7,355 rows" in printed
    assert "speed_limit: 20 to 40, 50 to 70" in printed
    assert "items-serious.svg" in written("a/b")
    assert "441 rows" in run("motorway_rules", *files, "--motorway")


def test_the_rules_study_runs_on_a_collisions_file_alone(run, data):
    printed = run("motorway_rules", data / "crashes/stats19_2024_west_yorkshire_collisions.csv.gz")
    assert steps(printed) == [1, 2, 3, 4, 5, 6, 7]
    assert "4,060 crashes and 4,060 rows" in printed


@pytest.mark.parametrize(
    ("example", "options", "count"),
    [
        ("motorway_rules", "--target how --factors light limit --factors wet", 7),
        ("injury_weights", "--target how --injury bad/worse --factors light limit wet", 5),
        ("brake_tan", "--measurements how --fail bad/worse --attributes light limit wet", 6),
    ],
)
def test_a_study_runs_on_a_table_of_ones_own_when_told_its_columns(run, example, options, count):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"light": rng.choice(["day", "dark"], 2000)})
    table["limit"], table["wet"] = rng.choice([30, 50, 80, 100], 2000), rng.random(2000) < 0.3
    is_bad = rng.random(2000) < np.where(table["light"] == "dark", 0.5, 0.1)
    table.assign(how=np.where(is_bad, "bad/worse", "fine")).to_csv("own.csv", index=False)
    assert steps(run(example, "own.csv", *options.split())) == list(range(1, count + 1))
    with pytest.raises(SystemExit):
        run(example, "own.csv", *options.split(), "lihgt")


def test_the_weights_study_runs_on_simulated_rows(run):
    printed = run("injury_weights")
    assert printed.startswith("These rows are simulated")
    assert steps(printed) == [1, 2, 3, 4, 5]
    assert "P(injury), weighted" in printed
    assert {"factors.svg", "scores.svg", "tornado.svg"} <= written("injury_weights")
    wrong = pd.read_csv("injury_weights/misclassified-plain.csv")
    assert f"plain misclassifies {len(wrong):,} of" in printed
    assert (wrong["true"] != wrong["predicted"]).all()


def test_the_reconstructed_weights_lose_on_south_australia(run, data):
    printed = run("injury_weights", data / "crashes/south_australia_2016.csv.gz")
    assert "simulated" not in printed
    assert "Dropped road_wet: it depends on weather" in printed
    plain = log_loss(printed, "plain")
    assert log_loss(printed, "learned") < plain < log_loss(printed, "Class prior")
    assert min(log_loss(printed, "ratio"), log_loss(printed, "odds")) > 5 * plain


def test_the_brakes_study_runs_on_simulated_rows(run):
    printed = run("brake_tan")
    assert printed.startswith("These rows are simulated")
    assert steps(printed) == [1, 2, 3, 4, 5, 6]
    assert "the split is at random" in printed
    assert log_loss(printed, "TAN") < log_loss(printed, "Class prior")
    assert written("brake_tan") == {"network.svg", "em.svg", "scores.svg"}


def test_the_brakes_study_runs_on_the_irish_tests(run, data):
    printed = run("brake_tan", data / "inspections/ireland_nct_2016_brake_sample.csv.gz")
    assert "simulated" not in printed
    assert "make: 0.077, dropped" in printed
    assert log_loss(printed, "TAN, screened") < log_loss(printed, "Class prior")
    assert log_loss(printed, "Class prior") < log_loss(printed, "TAN")


def test_the_brakes_study_splits_by_time_given_dates(run):
    table = bnkit.load(ROOT / "models/ireland_brakes.json").sample(3000, seed=0)
    days = pd.to_timedelta(np.arange(len(table)) // 50, "D")
    table.assign(tested=pd.Timestamp("2016-01-01") + days).to_csv("dated.csv", index=False)
    assert "The split is by tested" in run("brake_tan", "dated.csv", "--time", "tested")


@pytest.mark.parametrize(
    ("example", "name"), [("own_topology", "hubs"), ("pgmpy_topology", "hill climbing")]
)
def test_a_topology_beats_naive_bayes_and_leaves_the_class_without_parents(run, example, name):
    printed = run(example)
    assert printed.startswith("These rows are simulated")
    assert log_loss(printed, name) < log_loss(printed, "naive Bayes")
    assert written(example) == {"model.json", "network.svg"}
    network = bnkit.load(f"{example}/model.json").network_
    assert network.parents(TARGET) == []
    assert len(network.edges) > len(network.children(TARGET)) == len(network.variables) - 1


def test_the_command_line_takes_the_example_topology(tmp_path):
    table, model = tmp_path / "crashes.csv", tmp_path / "model.json"
    bnkit.demo_table(2000).to_csv(table, index=False)
    options = ["--target", TARGET, "--model", "examples.own_topology:hubs", "--out", model]
    subprocess.run([sys.executable, "-m", "bnkit", "fit", table, *options], cwd=ROOT, check=True)
    network = bnkit.load(model).network_
    assert max(len(network.parents(name)) for name in network.variables) == 2
