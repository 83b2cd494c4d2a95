import gzip
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import bnkit
from bnkit.cli import main


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command):
    with pytest.raises(SystemExit) as stop:
        main(shlex.split(command))
    assert not stop.value.code


def coded(rows=900):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"light": rng.integers(1, 5, rows), "age": rng.integers(1, 90, rows)})
    table["when"] = pd.Timestamp("2022-01-01 12:00") + pd.to_timedelta(np.arange(rows), "D")
    table["road"] = rng.choice(["=1+1", "B", 'C "old"'], rows)
    worse = rng.random(rows) + 0.3 * (table["light"] > 2)
    return table.assign(harm=np.select([worse > 1.1, worse > 0.8], ["Fatal", "Serious"], "Slight"))


def test_a_written_study_gives_the_same_outputs():
    coded().assign(crash_id=np.arange(900) // 2).to_csv("t.csv", index=False, sep=";")
    run("analyze t.csv --target harm --at-least serious --missing age=1 --group crash_id --out a")
    run("analyze t.csv --study a/study.toml --out b")
    for path in Path("a").iterdir():
        assert path.read_bytes() == Path("b", path.name).read_bytes(), path.name
    Path("b/study.toml").write_text(edited := Path("b/study.toml").read_text() + "# mine\n")
    run("analyze t.csv --study b/study.toml --out b")
    assert Path("b/study.toml").read_text() == edited


def test_the_workbook_has_the_reports_tables_and_keeps_text_as_text():
    study = bnkit.analyze(coded(), "harm")
    bnkit.write_study(study, "out")
    book = CalamineWorkbook.from_path("out/tables.xlsx")
    assert {"Classes", "Rules", "Factors", "Adjusted", "Periods", "Models"} <= {*book.sheet_names}
    names, *rows = book.get_sheet_by_name("Factors").to_python()
    factors = pd.DataFrame(rows, columns=names)
    assert "=1+1" in set(factors["value"])
    assert factors["strength"].tolist() == pytest.approx(sorted(study.factors["strength"])[::-1])


@pytest.mark.parametrize("way", ["command", "library"])
def test_a_model_remembers_its_study_and_scores_raw_rows(way):
    table = coded()
    table.to_csv("t.csv", index=False)
    Path("s.toml").write_text(
        'target = "harm"\ndrop = ["when"]\n[where]\nroad = { not = ["b"] }\n'
        "[recode.light]\nDark = [3, 4]\n"
        '[recode.harm]\nKSI = ["Fatal", "Serious"]\n[bins]\nage = [17, 65]\n'
    )
    if way == "command":
        run("fit t.csv --study s.toml --model nb --out m.json")
    else:
        bnkit.save(bnkit.NaiveBayes().fit(bnkit.apply_study(table, "s.toml"), "harm"), "m.json")
    by_hand = table.drop(columns="when").assign(
        light=table["light"].map({1: "1", 2: "2", 3: "Dark", 4: "Dark"}),
        harm=table["harm"].replace(["Fatal", "Serious"], "KSI"),
    )
    kept = by_hand["road"] != "B"
    expected = bnkit.NaiveBayes(bins={"age": [17, 65]}).fit(by_hand[kept], "harm")
    table[kept].to_csv("next.csv", index=False)
    model = bnkit.load("m.json")
    for raw in ("next.csv", table[kept]):
        found = pd.DataFrame(model.predict_proba(raw), columns=model.classes_)[expected.classes_]
        assert found.to_numpy() == pytest.approx(expected.predict_proba(by_hand[kept]))


@pytest.mark.parametrize(
    ("where", "query"),
    [
        ({"age": {"min": 17, "max": 24}}, "17 <= age <= 24"),
        ({"when": {"max": "2022-01-10"}}, "when < '2022-01-11'"),
        ({"light": ["1", 2], "road": "b"}, "light <= 2 and road == 'B'"),
    ],
)
def test_a_filter_keeps_the_rows_that_it_names(where, query):
    table = coded()
    assert (
        bnkit.apply_study(table, {"where": where})["age"].tolist()
        == table.query(query)["age"].tolist()
    )


def test_at_least_merges_a_class_with_the_worse_ones():
    table = coded()
    merged = bnkit.apply_study(table, {"target": "harm", "at_least": "Serious"})["harm"]
    assert ((merged == "at least Serious") == (table["harm"] != "Slight")).all()
    study = {"target": "road", "at_least": "B", "order": ['C "old"', "B", "=1+1"]}
    assert (
        (bnkit.apply_study(table, study)["road"] == "at least B") == (table["road"] != 'C "old"')
    ).all()


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"traget": "harm"}, "did you mean 'target'"),
        ({"where": {"raod": ["B"]}}, "did you mean 'road'"),
        ({"where": {"harm": ["Fatl"]}}, "did you mean 'Fatal'"),
        ({"where": {"age": {"mni": 3}}}, "did you mean 'min'"),
        ({"where": {"age": {"min": 300}}}, "No row meets"),
        ({"recode": {"harm": {"KSI": ["Serous"]}}}, "did you mean 'Serious'"),
        ({"recode": {"harm": {"a": ["Fatal"], "b": ["Fatal"]}}}, "cannot be both"),
        ({"recode": {"light": {"1": [1, 2], "2": [3, 4]}}}, "choose a new name"),
        ({"recode": {"KSI": ["Fatal"]}}, "recode.column"),
        ({"bins": {"aeg": [17]}}, "did you mean 'age'"),
        ({"set_aside": {"at_least": "Serious"}}, "above the first"),
        ({"target": "road", "at_least": "B"}, "worse in 'road' is not known"),
        ({"target": "light", "at_least": 3}, "worse in 'light' is not known"),
    ],
)
def test_a_slip_in_a_study_is_named(study, message):
    with pytest.raises(bnkit.BnkitError, match=message):
        bnkit.apply_study(coded(), study)


def test_raw_stats19_codes_go_by_their_labels(data):
    path = data / "crashes/stats19_2024_west_yorkshire_casualties.csv.gz"
    study = {"target": "casualty_severity", "at_least": "Serious"}
    rows = bnkit.apply_study(path, study | {"where": {"casualty_class": "Pedestrian"}})
    assert rows["casualty_severity"].value_counts().to_dict() == {
        "Slight": 668,
        "at least Serious": 317,
    }


def test_the_manuals_commands_run_from_the_raw_files(data, capsys):
    for part in ("collisions", "vehicles", "casualties"):
        packed = (data / f"crashes/stats19_2024_west_yorkshire_{part}.csv.gz").read_bytes()
        Path(f"{part}.csv").write_bytes(gzip.decompress(packed))
    page = (Path(__file__).parents[2] / "docs/studies.md").read_text()
    Path("study.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    for command in re.findall(r"^bnkit (.*)", page, re.MULTILINE):
        run(command)
    assert "casualty_severity = KSI (317 rows, 32.2%)" in capsys.readouterr().out
    assert bnkit.read_table("lighting.xlsx")["adjusted"].between(0, 1).any()
    assert Path("pedestrians/tables.xlsx").exists()


def test_query_counts_the_matching_rows(capsys):
    table = coded()
    table.to_csv("t.csv", index=False)
    run("fit t.csv --target harm --model nb --out m.json")
    run("query m.json harm light=4 --data t.csv")
    rows = table[table["light"] == 4]
    assert f"{(rows['harm'] == 'Fatal').sum()} of {len(rows)} matching" in capsys.readouterr().out


def test_predict_says_which_rows_a_model_is_for(capsys):
    coded().to_csv("t.csv", index=False)
    Path("s.toml").write_text('target = "harm"\n[where]\nage = { min = 17 }\n')
    run("analyze t.csv --study s.toml")
    run("predict out/model.json t.csv")
    assert "for rows where age is at least 17" in capsys.readouterr().err


def test_a_span_of_the_clock_may_cross_midnight():
    table = pd.DataFrame({"time": pd.to_timedelta(range(24), "h"), "hour": range(24)})
    night = bnkit.apply_study(table, {"where": {"time": {"min": "22:00", "max": "01:00"}}})
    assert night["hour"].tolist() == [0, 1, 22, 23]
