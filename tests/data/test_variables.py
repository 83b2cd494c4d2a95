from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bnkit
from bnkit.data.histogram import MAX_NUMBERS, Histogram
from bnkit.data.partitions import total


def variable_of(values, **options):
    return bnkit.fit_network(pd.DataFrame({"x": values}), [], **options).variable("x")


@pytest.mark.parametrize(
    ("values", "states"),
    [
        ([1, 2, None, 2], (1, 2)),
        (pd.array([1, 2, pd.NA], "Int64"), (1, 2)),
        (np.array([2, 2.0, 1, None], object), (1, 2)),
        (np.array([-128, 127], np.int8), (-128, 127)),
        ([2**60, 2**60 + 1], (2**60, 2**60 + 1)),
        ([True, False], (False, True)),
        (["10 years", "9 years", "None", None], ("9 years", "10 years", "None")),
        (["2A", 1, "01"], (1, "01", "2A")),
        (pd.Categorical(["low", "high"], ["low", "high"]), ("low", "high")),
        (["Y", None, None], ("Y", "(blank)")),
        ([1.0, None], (1, "(blank)")),
        (list(range(32)), tuple(range(32))),
        (list(range(35)), ("under 7", "7 to 13", "14 to 20", "21 to 27", "28 and over")),
        ([0.5, 1.5, np.inf], ("under 1", "1 and over")),
        (pd.to_timedelta(["07:30:00", "23:00:00"]), ("06:00 to 09:59", "20:00 to 23:59")),
    ],
)
def test_a_columns_states_are_what_users_expect(values, states):
    model = bnkit.NaiveBayes().fit(pd.DataFrame({"x": values}), np.arange(len(values)) % 2)
    assert repr(model.network_.variable("x").states) == repr(states)


def test_south_australias_drug_column_is_a_tick_box(data):
    table = bnkit.read_table(data / "crashes/south_australia_2016.csv.gz")
    model = bnkit.NaiveBayes().fit(table[["drugs_alcohol"]], table["severity"])
    assert model.network_.states("drugs_alcohol") == ["Y", "(blank)"]
    assert model.kinds_["drugs_alcohol"] == "tick-box"


def test_a_date_becomes_its_parts_that_vary():
    table = pd.DataFrame(
        {"date": pd.to_datetime(["2024-01-01", "2024-05-03", None]), "y": [0, 1, 1]}
    )
    network = bnkit.TAN().fit(table, "y").network_
    assert network.variables == ["y", "date month", "date weekday"]
    assert (network.states("date month"), network.states("date weekday")) == (
        ["Jan", "May"],
        ["Mon", "Fri"],
    )


def test_pythons_own_dates_and_times_are_split_too():
    moments = pd.Series(pd.to_datetime(["2024-01-01 07:00", "2024-05-03 23:00", None]))
    network = bnkit.fit_network(pd.DataFrame({"day": moments.dt.date, "at": moments.dt.time}), [])
    assert network.variables == ["day month", "day weekday", "at"]
    assert network.query("at").idxmax() == "06:00 to 09:59"


def test_columns_may_be_named_by_an_index():
    assert len(variable_of(range(40), categorical=pd.Index(["x"])).states) == 40


def test_spelling_matches_unless_the_model_has_both():
    assert variable_of(["dark", "day"]).code("DARK ") == 0
    both = variable_of(["Dark", "dark"])
    assert (both.code("Dark"), both.code("dark")) == (0, 1)
    with pytest.raises(bnkit.BnkitError, match="no state 'DARK'"):
        both.code("DARK")


def test_bins_are_never_empty_and_a_gap_stays_a_gap():
    speed = variable_of([60, 70, 70, 70, None], bins={"x": 3})
    assert speed.states == ("under 65", "65 and over")
    assert speed.code(None) == -1
    assert variable_of([60, 70, None], missing="state").states == (60, 70, "(blank)")


@pytest.mark.parametrize("choice", [2, ("kmeans", 2), "kmeans", "mdl", [40]])
def test_cuts_are_learned_once_and_stored(choice):
    table = pd.DataFrame({"age": [20, 22, 60, 62] * 5, "y": ["low", "low", "high", "high"] * 5})
    model = bnkit.NaiveBayes(bins={"age": choice}).fit(table, "y")
    assert model.predict(pd.DataFrame({"age": [21, 23, 99]})).tolist() == ["low", "low", "high"]
    assert model.network_.states("age") == ["under 40", "40 and over"]
    assert model.network_.query("y", {"age": "39.9"}).equals(
        model.network_.query("y", {"age": "under 40"})
    )


@given(st.lists(st.integers(0, 60), min_size=1, max_size=12), st.integers(1, 4))
def test_k_means_is_optimal(numbers, k):
    values = np.array(numbers) / 4

    def error(cuts):
        return (
            (
                pd.Series(values).groupby(np.searchsorted(cuts, values, "right")).transform("mean")
                - values
            )
            .pow(2)
            .sum()
        )

    inner = np.unique(values)[1:]
    best = min(map(error, combinations(inner, min(k - 1, len(inner)))))
    assert error(variable_of(values, bins={"x": ("kmeans", k)}).cuts) == pytest.approx(best)


def test_the_elbow_finds_three_clumps_and_mdl_only_the_cut_that_matters():
    rng = np.random.default_rng(0)
    ages = np.concatenate([rng.normal(centre, 2, 3000) for centre in (20, 45, 70)])
    curve = bnkit.elbow_curve(ages)
    assert curve.index[curve["is_elbow"]].tolist() == [3]
    y = rng.random(9000) < np.where(ages > 44, 0.8, 0.2)
    network = (
        bnkit.NaiveBayes(bins="mdl")
        .fit(pd.DataFrame({"age": ages, "noise": rng.random(9000)}), y)
        .network_
    )
    assert network.variable("age").cuts == pytest.approx([44], abs=0.1)
    assert network.states("noise") == ["any"]


@given(st.integers(0, 100), st.integers(2, 9), st.sampled_from([0, 53.7, -1e9]))
def test_a_tally_of_many_numbers_does_not_depend_on_the_pieces(seed, pieces, centre):
    values = np.random.default_rng(seed).normal(centre, 0.1, 15_000)
    whole, *parts = (
        Histogram.of(v, None) for v in [values, *np.array_split(np.sort(values), pieces)]
    )
    assert MAX_NUMBERS / 2 < len(whole.values) <= MAX_NUMBERS
    np.testing.assert_array_equal(total(parts).values, whole.values)
    np.testing.assert_array_equal(total(parts).weights, whole.weights)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table, lambda table: table.to_dict("list")])
def test_other_tables_are_taken_as_they_are(crashes, convert):
    table = crashes.assign(lanes=[1, 2, None, 2] * 2, road=pd.Categorical(list("aabbabab")))
    model = bnkit.TAN().fit(convert(table), "sev")
    assert model.network_ == bnkit.TAN().fit(table, "sev").network_
    np.testing.assert_array_equal(model.predict_proba(convert(table)), model.predict_proba(table))
    assert bnkit.mine_rules(convert(table), "sev") == bnkit.mine_rules(table, "sev")


def test_input_past_a_limit_is_refused_with_advice():
    ids = pd.DataFrame({"id": np.arange(100_000).astype(str), "y": np.arange(100_000) % 2})
    with pytest.raises(bnkit.LimitError, match=r"'id' has 100,000 states.*leave it out"):
        bnkit.TAN().fit(ids, "y")
    wide = pd.DataFrame({name: np.arange(9000).astype(str) for name in "abc"})
    with pytest.raises(bnkit.LimitError, match="cells"):
        bnkit.fit_network(wide, [("a", "c"), ("b", "c")])


def test_states_have_one_order_in_a_file_and_in_memory(tmp_path):
    table = pd.DataFrame({"road": ["b10", "C1", "B9", "a2"], "y": ["no", "Yes"] * 2})
    table.to_csv(tmp_path / "roads.csv", index=False)
    for source in (table, tmp_path / "roads.csv"):
        network = bnkit.NaiveBayes().fit(source, "y").network_
        assert list(network.states("road")) == ["a2", "B9", "b10", "C1"]
