"""A fitted model reads cells as it did in training."""

from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import bnkit
from bnkit import BnkitError, BnkitWarning


@pytest.fixture(autouse=True)
def rng(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return np.random.default_rng(0)


def saved(table, name="new.csv", **options):
    pd.DataFrame(table).to_csv(name, index=False, **options)
    return name


def test_a_file_that_lacks_the_word_among_the_numbers(run):
    limit = ["30 mph"] * 20 + ["60 mph"] * 20 + ["national limit"] * 20
    severity = ["slight"] * 20 + ["serious"] * 17 + ["slight"] * 23
    saved({"limit": limit, "severity": severity}, "old.csv")
    run("fit old.csv --target severity --model nb --alpha 0 --out model.json")
    outcome = run("predict model.json", saved({"limit": ["60 mph", "30 mph"]}))
    assert (outcome.table["P(serious)"].tolist(), outcome.err) == ([pytest.approx(0.85), 0], "")


def test_a_state_that_a_file_would_take_for_a_gap(data):
    path = data / "crashes/addis_ababa_rta.csv.gz"
    table = pd.read_csv(path)
    model = bnkit.NaiveBayes().fit(table, "Accident_severity")
    assert "na" in model.network_.states("Casualty_class")
    assert_allclose(model.predict_proba(path), model.predict_proba(table))


def test_ages_among_which_a_word_is_common(rng):
    ages = np.where(rng.random(600) < 1 / 3, "Unspecified", rng.integers(17, 90, 600).astype(str))
    table = pd.DataFrame({"age": ages, "y": rng.integers(2, size=600)})
    with pytest.warns(BnkitWarning, match="'Unspecified'; text="):
        model = bnkit.NaiveBayes().fit(saved(table), "y")
    assert model.kinds_["age"] == "binned"
    assert_allclose(
        model.predict_proba(saved(table.head(20))), model.predict_proba(saved(table))[:20]
    )


@pytest.fixture
def month_first(run):
    days = [f"{month:02}.{day:02}.2024" for month in (1, 7) for day in range(1, 13)]
    saved({"day": days, "y": ["winter"] * 12 + ["summer"] * 12}, "old.csv")
    assert run("fit old.csv --target y --model nb --monthfirst --out model.json").code == 0
    return bnkit.load("model.json")


@pytest.mark.parametrize("others", [[], ["01.17.2025"]])
def test_the_order_of_a_date_is_remembered(month_first, run, others):
    outcome = run("predict model.json", saved({"day": ["01.07.2025", *others]}))
    assert outcome.table["predicted"][0] == "winter"
    assert month_first.network_.query("y", {"day": "01.07.2025"}).idxmax() == "winter"


def test_a_file_whose_dates_show_the_other_order_needs_the_option(month_first, run):
    new = saved({"day": ["01.07.2025", "17.01.2025"]})
    assert "differently from those in training" in run("predict model.json", new).err
    assert run("predict model.json --dayfirst", new).table["predicted"].tolist() == [
        "summer",
        "winter",
    ]


def test_a_date_that_training_did_not_settle_is_refused_unless_its_file_does():
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=60), "y": [1] * 31 + [2] * 29})
    model = bnkit.NaiveBayes().fit(table, "y")
    with pytest.raises(BnkitError, match="dayfirst"):
        model.predict(saved({"day": ["01/02/2024"]}))
    assert model.predict(saved({"day": ["01/02/2024", "31/01/2024"]})).tolist() == [2, 1]


def test_the_decimal_mark_and_the_unit_are_remembered():
    table = pd.DataFrame({"d": ["1,5 km", "1.200,5 km"] * 5, "y": ["near", "far"] * 5})
    with pytest.warns(BnkitWarning, match="without the unit"):
        model = bnkit.NaiveBayes().fit(saved(table, sep=";"), "y")
    assert model.predict(saved({"d": ["1.234"]})).tolist() == ["far"]
    pd.DataFrame({"d": [1.234]}).to_excel("new.xlsx", index=False)
    assert model.predict("new.xlsx").tolist() == ["near"]
    with pytest.warns(BnkitWarning, match="'900 m'"):
        assert_allclose(model.predict_proba(saved({"d": ["900 m"]})), [[0.5, 0.5]])


@pytest.mark.parametrize("as_file", [False, True])
def test_the_time_zone_is_remembered(as_file):
    moments = pd.Series(pd.date_range("2024-01-01", periods=96, freq="h", tz="Asia/Shanghai"))
    table = pd.DataFrame({"at": moments, "y": moments.dt.hour < 6})
    model = bnkit.NaiveBayes().fit(saved(table) if as_file else table, "y")
    in_utc = table.assign(at=moments.dt.tz_convert("UTC"))
    for new in (in_utc, saved(in_utc), table.assign(at=moments.dt.tz_localize(None))):
        assert model.score(new, "y") == 1


@pytest.mark.parametrize(("unit", "first"), [("min", "under 21 min"), ("h", "under 21 h")])
@pytest.mark.parametrize("as_file", [False, True])
def test_durations_are_binned_as_quantities(unit, first, as_file):
    table = pd.DataFrame({"took": pd.to_timedelta(range(1, 100), unit=unit), "y": range(1, 100)})
    table["y"] = table["y"] > 40
    model = bnkit.NaiveBayes().fit(saved(table) if as_file else table, "y")
    assert model.network_.states("took")[0] == first
    assert model.predict(table.head(3)).tolist() == [False] * 3
    table.to_excel("new.xlsx", index=False)  # which writes days
    assert model.score("new.xlsx", "y") == model.score(table, "y") == 1


def test_a_blank_row_gets_an_answer(run, crashes):
    saved(crashes.assign(wet=[0, 1] * 4), "old.csv")
    run("fit old.csv --target sev --model nb --alpha 0 --out model.json")
    new = pd.DataFrame({"light": ["dark", None, "day"], "wet": [1, None, 1]})
    new.to_excel("new.xlsx", index=False)
    for path in (saved(new), "new.xlsx"):
        assert run("predict model.json", path).table["P(serious)"].tolist()[1::5] == [0.5]
    Path("new.csv").write_text("light,wet\ndark,1\n\nday,0\n,\n,\n")  # a spreadsheet's leftovers
    assert len(run("predict model.json new.csv").table) == 2
    run("fit old.csv --target sev --drop wet --out model.json")
    Path("new.csv").write_text("light\ndark\n\nday\n\n")
    assert len(run("predict model.json new.csv").table) == 3


def test_a_last_row_with_one_long_state_is_no_footnote():
    table = pd.DataFrame({"light": ["Day", "Dark with no lamps"] * 4, "wet": [0, 1] * 4})
    model = bnkit.NaiveBayes().fit(table, ["a", "b"] * 4)
    Path("new.csv").write_text("light,wet\nDay,0\nDark with no lamps,\n")
    assert model.predict("new.csv").tolist() == ["a", "b"]


def test_score_reads_the_classes_as_fit_does():
    table = pd.DataFrame({"x": list("aabb"), "y": ["low", "low", "high", "high"]})
    model = bnkit.NaiveBayes().fit(table, "y")
    assert model.score(table[["x"]], table["y"] + ".") == 1
    assert model.score(table[["x"]], ["low", None, "low", np.nan]) == 0.5
    assert model.score(table, "y") == model.score(saved(table), "y") == 1
    assert model.score(table[["x"]], ["low", "low", "new", "new"], [3, 3, 1, 1]) == 0.75


@pytest.mark.parametrize(
    "classes",
    [
        [True, False],
        [1.0, 2.0],
        [Decimal(1), Decimal(2)],
        list(pd.interval_range(0, 20, 2)),
        list(pd.period_range("2024-01", periods=2, freq="M")),
        list(pd.period_range("2024-01", periods=2, freq="W")),
        list(pd.to_timedelta([1, 7], "D")),
        [2**63 + 1, 2**63 + 2],
        list(pd.date_range("2024-01-01", periods=2)),
        list(pd.date_range("2024-01-01", periods=2).date),
    ],
    ids=repr,
)
@pytest.mark.parametrize("dtype", [None, "category"])
def test_classes_come_back_in_their_type(classes, dtype):
    X, y = pd.DataFrame({"x": list("ab") * 4}), pd.Series(classes * 4, dtype=dtype)
    bnkit.save(bnkit.NaiveBayes().fit(X, y), "model.json")
    model = bnkit.load("model.json")
    assert list(map(repr, model.predict(X).tolist())) == list(map(repr, classes * 4))
    assert model.score(X, y) == 1


def test_impute_keeps_each_columns_type_and_fills_codes_for_gaps():
    table = pd.DataFrame(
        {
            "lanes": pd.array([1, 2] * 5, "Int64"),
            "wet": pd.array([True, False] * 5, "boolean"),
            "band": pd.cut([1, 15] * 5, [0, 10, 20]),
            "road": pd.Series(["A", "B"] * 5, dtype="string"),
        }
    )
    network = bnkit.fit_network(table, [("road", name) for name in ("lanes", "wet", "band")])
    gappy = table.mask(np.eye(10, 4, dtype=bool))
    pd.testing.assert_frame_equal(network.impute(gappy), table)
    filled = network.impute(saved(gappy, na_rep="NA"))
    assert filled[["lanes", "wet", "road"]].to_dict("list") == table.drop(columns="band").to_dict(
        "list"
    )


@pytest.mark.parametrize("method", ["posteriors", "log_likelihood", "impute"])
@pytest.mark.parametrize("typed", ["x-ray", "xrya", "xrays"])
def test_a_misspelt_column_is_an_error(method, typed):
    table = pd.DataFrame({"xray": ["yes", "no"], "smoke": ["yes", "no"], "x1": [1, 2]})
    call = getattr(bnkit.fit_network(table, []), method)
    with pytest.raises(BnkitError, match="did you mean 'xray'"):
        call(table.rename(columns={"xray": typed}))
    call(table.rename(columns={"x1": "x10"}))


def test_codes_given_to_a_model_of_labels_are_decoded_or_refused(run, data):
    raw = data / "crashes/stats19_2024_west_yorkshire_collisions.csv.gz"
    run("stats19 --out table.csv", raw)
    run("fit table.csv --target collision_severity --model nb --out model.json")
    outcome = run("predict model.json --out p.csv", raw)
    assert (outcome.code, Path("p.csv").exists()) == (1, False)
    assert "codes where training had labels" in outcome.err
    assert run("predict model.json table.csv").code == 0
    table = bnkit.read_stats19(raw).filter(regex="_conditions|severity$|^date|^speed")
    model = bnkit.NaiveBayes().fit(table, "collision_severity")
    assert_allclose(model.predict_proba(raw), model.predict_proba(table))


def test_a_table_of_unseen_states_is_refused_but_not_in_cross_validation():
    table = pd.DataFrame({"town": np.repeat(list("abcde"), 10), "y": [0, 1] * 25})
    with pytest.raises(BnkitError, match="cannot read most cells"):
        bnkit.NaiveBayes().fit(table.head(10), "y").predict(table.tail(10))
    scores = bnkit.evaluate([bnkit.NaiveBayes()], table, "y", groups=table["town"]).scores
    assert scores["accuracy"].tolist() == [0.5, 0.5]


@pytest.fixture
def year(rng):
    days = pd.date_range("2024-01-01", periods=366).repeat(3)
    rain = np.where(days.month == 1, 0, rng.exponential(3, len(days)))
    return pd.DataFrame({"day": days, "rain": rain, "y": rng.random(len(days)) < days.month / 13})


@pytest.mark.parametrize("kind", [bnkit.NaiveBayes, bnkit.TAN])
def test_learning_month_by_month_equals_one_fit(year, kind):
    model = kind(bins={"rain": [1, 5]})
    for _, month in year.groupby(year["day"].dt.month):
        model.partial_fit(month, "y")
    whole = kind(bins={"rain": [1, 5]}).fit(year, "y")
    assert model.network_.states("day month") == whole.network_.states("day month")
    assert_allclose(model.predict_proba(year), whole.predict_proba(year))


def test_further_rows_that_one_fit_would_take_otherwise_are_refused(year):
    model = bnkit.NaiveBayes().partial_fit(year.head(93), "y")
    before = model.predict_proba(year.head(93))
    with pytest.raises(BnkitError, match=r"'rain' had too few values .* bins="):
        model.partial_fit(year, "y")
    timed = year.assign(rain=0, day=year["day"] + pd.to_timedelta(year.index % 24, unit="h"))
    with pytest.raises(BnkitError, match="no 'day time of day'"):
        model.partial_fit(timed, "y")
    assert_allclose(model.predict_proba(year.head(93)), before)


@pytest.mark.parametrize("kind", [bnkit.TAN, bnkit.AutoClassifier])
def test_codes_for_gaps_outlast_further_rows(kind):
    table = pd.DataFrame({"sex": [1, 2, -1, 9] * 5, "y": [0, 1] * 10})
    model = kind().fit(bnkit.scan_table(saved(table), missing=[-1, 9]), "y")
    model.treat_as_missing({"sex": [7]}).partial_fit(table.replace(9, 7), "y")
    assert model.network_.states("sex") == [1, 2]


def test_a_code_for_a_gap_is_forgotten_once_the_frame_holds_it_as_a_value():
    table = bnkit.read_table(saved({"x": [0, 1, -1, 0], "y": list("abab")}), missing=[-1])
    assert bnkit.fit_network(table, []).variable("x").unknown == (-1,)
    assert bnkit.fit_network(table.assign(x=table["x"] - 1), []).states("x") == [-1, 0]


@pytest.mark.parametrize(
    "cells",
    [
        ["-ve", "+ve"],
        [True, None],
        [1.5, np.inf, 2.5, 2.5],
        pd.array([2**53, 2**53 + 1, None, None], "Int64"),
        pd.to_timedelta([200, 900], "ms"),
        pd.to_timedelta([-20, 20], "min"),
        pd.Categorical(pd.to_timedelta([1, 30], "h")),
        pd.cut([1, 5], [0, 2, 6]),
    ],
    ids=lambda cells: repr(cells[0]),
)
def test_what_bnkit_writes_its_models_read_back(cells):
    table = pd.concat([pd.DataFrame({"x": cells})] * 20, ignore_index=True)
    table["y"] = np.resize(["a", "b"], len(table))
    model = bnkit.NaiveBayes().fit(table, "y")
    expected = model.predict_proba(table)
    assert expected[0, 0] > 0.9
    assert_allclose(model.predict_proba(pa.table(table)), expected)
    for name in ("t.csv", "t.parquet", "t.xlsx"):
        bnkit.write_table(table, name)
        assert_allclose(model.predict_proba(name), expected, err_msg=name)


def test_a_box_that_the_first_rows_all_ticked():
    table = pd.DataFrame({"x": [True] * 20 + [True, None] * 20, "y": ["a", "b"] * 30})
    whole = bnkit.NaiveBayes().fit(bnkit.read_table(saved(table)), "y")
    model = bnkit.NaiveBayes().fit(table.head(20), "y").partial_fit(table.tail(40), "y")
    assert whole.kinds_["x"] == "tick-box"
    assert_allclose(model.predict_proba(table), whole.predict_proba(table))


def test_columns_named_by_numbers_are_matched_by_name():
    table = pd.DataFrame({2019: list("ab") * 4, 2020: list("aabb") * 2})
    model = bnkit.NaiveBayes().fit(table, table[2019])
    assert model.predict(table[[2020, 2019]]).tolist() == list("ab") * 4


def test_an_unseen_number_stays_a_number_when_a_file_is_imputed():
    network = bnkit.fit_network({"x": [30, 60] * 5, "y": ["a", "b"] * 5}, [("x", "y")])
    Path("new.csv").write_text("x,y\n30,a\n,b\n50,a\n")
    with pytest.warns(BnkitWarning, match="never seen"):
        assert network.impute("new.csv")["x"].tolist() == [30, 60, 50]


def test_an_unseen_number_gets_advice_that_works():
    table = pd.DataFrame({"speed": [30, 60] * 10, "road": ["A", "B"] * 10, "harm": [0, 1] * 10})
    new = pd.DataFrame({"speed": [70], "road": ["C"]})
    with pytest.warns(BnkitWarning, match="any number in 'speed', fit with bins="):
        assert bnkit.NaiveBayes().fit(table, "harm").predict_proba(new)[0, 1] == pytest.approx(0.5)
    binned = bnkit.NaiveBayes(bins={"speed": 2}).fit(table, "harm")
    with pytest.warns(BnkitWarning, match=r"\('road': 'C'\)\.$"):
        assert binned.predict_proba(new)[0, 1] > 0.9
