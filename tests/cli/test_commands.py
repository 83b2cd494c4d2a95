import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bnkit

OUTPUTS = ["graph.json", "graph.svg", "model.json", "report.html", "rules.csv", "summary.json"]
OUTPUTS = sorted([*OUTPUTS, "study.toml", "tables.xlsx"])


@pytest.fixture
def fitted(run, crashes):
    crashes.to_csv("crashes.csv", index=False)
    assert run("fit crashes.csv --target sev --model nb --alpha 0 --out model.json").code == 0


def test_the_demo_needs_no_file_and_says_that_it_is_simulated(run):
    outcome = run("demo --out here")
    assert sorted(path.name for path in Path("here").iterdir()) == OUTPUTS
    for text in (
        outcome.out,
        Path("here/report.html").read_text("utf-8"),
        Path("here/summary.json").read_text("utf-8"),
    ):
        assert "simulated" in text
    for words in (
        "Class prior",
        "Naive Bayes",
        "Weighted naive Bayes",
        "TAN",
        "Auto",
        "= Fatal (",
        "left out",
    ):
        assert words in outcome.out


@pytest.mark.usefixtures("fitted")
def test_predict_query_rules_draw_and_convert_agree_with_the_counts(run):
    Path("new.csv").write_text("id;LIGHT\n7;Dark\n8;\n9;dusk\n")
    predicted = run("predict model.json new.csv --keep id")
    assert predicted.table.iloc[0].to_dict() == {
        "id": 7,
        "predicted": "serious",
        "P(serious)": pytest.approx(0.75),
        "P(slight)": pytest.approx(0.25),
    }
    assert predicted.table["P(serious)"].tolist()[1:] == [0.5, 0.5]
    assert "'light': 'dusk'" in predicted.err
    assert run("convert model.json model.bif").code == 0
    for model in ("model.json", "model.bif"):
        assert run(f"query {model} sev light=dark").out.split() == [
            "serious",
            "0.750000",
            "slight",
            "0.250000",
        ]
    rules = run(
        "rules crashes.csv --target sev --min-support serious=0.3 --min-support slight=0.9"
    ).table
    assert rules.iloc[:, :6].to_numpy().tolist() == [
        ["light = dark", "sev = serious", 3, 0.375, 0.75, 1.5]
    ]
    run("rules crashes.csv --target sev --out rules.json")
    run("draw model.json rules.json --out both.svg")
    assert "lift 1.50" in Path("both.svg").read_text("utf-8")


def test_learn_saves_a_general_network(run, crashes):
    pd.concat([crashes] * 20).assign(id=range(160)).to_csv("crashes.csv", index=False)
    run("learn crashes.csv --drop id --out network.net")
    assert {frozenset(arc) for arc in bnkit.load("network.net").edges} == {
        frozenset(["light", "sev"])
    }


def test_a_users_topology_is_loaded_by_name_and_not_needed_again(run, crashes):
    crashes.assign(wet=list("aabbabab")).to_csv("crashes.csv", index=False)
    Path("my_shapes.py").write_text("def chain(statistics):\n    return {'wet': ['light']}\n")
    run("fit crashes.csv --target sev --model my_shapes:chain --out model.json")
    Path("my_shapes.py").unlink()
    assert bnkit.load("model.json").network_.parents("wet") == ["sev", "light"]


def test_codes_for_a_gap_are_stored_in_the_model(run):
    ages = np.tile(np.arange(17, 77), 5)
    table = pd.DataFrame(
        {
            "age": np.where(ages % 10, ages, -1),
            "sex": [1, 2, 3] * 100,
            "old": (ages > 50) ^ (ages % 7 == 0),
        }
    )
    table.to_csv("drivers.csv", index=False)
    assert (
        "-1 is taken to mean unknown"
        in run("fit drivers.csv --target old --model nb --missing sex=3 --out model.json").err
    )
    Path("new.csv").write_text("age,sex\n-1,3\n20,1\n")
    outcome = run("predict model.json new.csv")
    assert outcome.table["P(True)"][0] == pytest.approx((table["old"].sum() + 1) / 302)
    assert outcome.err == ""


def test_users_text_stays_text_in_the_terminal_and_in_a_spreadsheet(run):
    pd.DataFrame({"a=b": ["x=1", "y"] * 4, "y": ["=1+1", "\x1b[31mred"] * 4}).to_csv(
        "odd.csv", index=False
    )
    run("fit odd.csv --encoding utf-8 --target y --model nb --alpha 0 --out model.json")
    assert run("query model.json y a=b=x=1").out.split() == [
        "\\x1b[31mred",
        "0.000000",
        "=1+1",
        "1.000000",
    ]
    assert run("predict model.json odd.csv --encoding utf-8").table["predicted"][0] == "'=1+1"


@pytest.mark.usefixtures("fitted")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("analyze nowhere.csv --target sev --out new", "Cannot read nowhere.csv"),
        ("analyze crashes.csv --target sevv --out new", "did you mean 'sev'"),
        ("analyze crashes.csv --target sev --drop lihgt --out new", "did you mean 'light'"),
        ("analyze empty.csv --target sev --out new", "no rows"),
        ("analyze same.csv --target sev --out new", "two classes"),
        ("analyze crashes.csv --target sev --out crashes.csv", "Cannot make the folder"),
        ("fit same.csv --target sev --out new.json", "two classes"),
        ("fit crashes.csv --target sev --model forest --out new.json", "nb, wnb"),
        (
            "fit crashes.csv --target sev --model nowhere:shape --out new.json",
            "Cannot load the topology",
        ),
        ("fit crashes.csv --target sev --out new/model.json", "Cannot write"),
        ("rules crashes.csv --target sev --min-support lots --out new.csv", "not 'lots'"),
        ("predict broken.json crashes.csv --out new.csv", "Cannot load broken.json"),
        ("predict model.json other.csv --out new.csv", "needs the column 'light'"),
        ("query model.json sev light=night", "no state 'night'"),
        ("query model.json sev dark", "NAME=STATE"),
        ("draw model.json --out new.gif", "new.gif"),
        ("convert model.json new.docx", "Cannot tell the format"),
    ],
)
def test_bad_input_gives_one_sentence_and_writes_nothing(run, line, message):
    files = {
        "empty.csv": "light,sev\n",
        "same.csv": "light,sev\nday,a\ndark,a\n",
        "other.csv": "wind\nhigh\n",
    }
    for name, text in (files | {"broken.json": Path("model.json").read_text()[:300]}).items():
        Path(name).write_text(text)
    before = sorted(Path().iterdir())
    outcome = run(line)
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert message in outcome.err
    assert sorted(Path().iterdir()) == before


def test_stats19_gives_a_table_for_analyze(run, data):
    files = [
        data / f"crashes/stats19_2024_west_yorkshire_{part}.csv.gz"
        for part in ("collisions", "vehicles")
    ]
    table, motorways = (run(f"stats19 {flag}", *files).table for flag in ("", "--motorway"))
    assert table["collision_severity"].value_counts().to_dict() == {
        "Slight": 5274,
        "Serious": 2011,
        "Fatal": 70,
    }
    assert len(motorways) == table["first_road_class"].isin(["Motorway", "A(M)"]).sum() > 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on address space")
def test_a_limit_on_address_space_turns_off_arrows_reservation():
    code = """
import resource, bnkit.cli
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
try:
    bnkit.cli.main(["--help"])
except SystemExit:
    import pyarrow
    print(pyarrow.default_memory_pool().backend_name)
"""
    assert subprocess.check_output([sys.executable, "-c", code]).split()[-1] == b"system"


def test_rules_take_account_of_groups_in_a_table_read_in_pieces(run, monkeypatch):
    crashes = bnkit.demo_table(600).assign(crash_id=range(10_000, 10_600))
    pd.concat([crashes, crashes]).to_csv("vehicles.csv", index=False)
    line = "rules vehicles.csv --target collision_severity --max-length 1"
    whole = run(line).out
    assert re.search(r"Slight: \d+ rules at", run(line).err)
    monkeypatch.setattr("bnkit.data.scanning.IN_MEMORY_BYTES", 0)
    assert run(line).out == whole
    assert pd.read_csv(io.StringIO(whole))["design_effect"].eq(2).all()
