import numpy as np
import pandas as pd
import pytest

import bnkit
from bnkit.errors import BnkitError, BnkitWarning

AGES = list(range(18, 60))


def test_gaps_are_missing_but_none_is_a_state(column):
    hazards = column("None", "", "NA", " n/a", "?", "#DIV/0!", "Dog")
    assert list(hazards.cat.categories) == ["Dog", "None"]
    assert hazards.isna().sum() == 5


def test_states_are_in_natural_order(column):
    assert list(column("b10", "B9", "a", "100+", "20-29").cat.categories) == [
        *("20-29", "100+", "a", "B9", "b10")
    ]


def test_spellings_merge_into_the_commonest_and_are_reported_once(column):
    with pytest.warns(BnkitWarning, match="'Dry' = ") as notices:
        road = column("dry ", "Dry", "Dry", "Ｄｒｙ", "Dry.", "tué", "tue\u0301", "12", "12.0")
    assert road.tolist() == ["Dry"] * 5 + ["tué"] * 2 + ["12"] * 2
    assert len(notices) == 1


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["12", "12.0", "+3", "1e3"], [12, 12, 3, 1000]),
        (["1,5", "1.234,25", "1,234"], [1.5, 1234.25, 1.234]),
        (["1,234", "1,234,567.5"], [1234, 1234567.5]),
        (["1\u202f234,5", "１２", "\u22123"], [1234.5, 12, -3]),
        (["(3.5)", "2.5-", ".5", "1.5E-02"], [-3.5, -2.5, 0.5, 0.015]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
    ],
)
def test_numbers_in_any_spelling(column, cells, expected):
    numbers = column(*cells)
    assert numbers.tolist() == expected
    assert numbers.dtype == np.array(expected).dtype


@pytest.mark.parametrize("cells", [["$1,200.5", "-$3"], ["1200.5 km", "-3km"], ["1200.5%", "-3"]])
def test_one_unit_is_taken_off_and_reported(column, cells):
    with pytest.warns(BnkitWarning, match="without the unit"):
        assert column(*cells).tolist() == [1200.5, -3]


@pytest.mark.parametrize(("cell", "separator"), [("1,234", ","), ("1,234", ";"), ("1.234", ";")])
def test_a_doubtful_mark_needs_the_decimal_option(column, cell, separator):
    with pytest.raises(BnkitError, match=r"'x', '1.234' .* decimal= \(--decimal\)"):
        column(cell, "7", separator=separator)
    for mark in ".,":
        expected = 1.234 if mark in cell else 1234
        assert column(cell, "7", separator=separator, decimal=mark)[0] == expected


def test_other_columns_settle_a_doubt(read):
    row = read("km;cost;from;to\n1,5;1.234;01/02/2024;13/02/2024\n").iloc[0]
    assert (row["cost"], row["from"]) == (1234, pd.Timestamp("2024-02-01"))


@pytest.mark.parametrize(
    "cells",
    [
        ["01", "02", "93"],
        [*map(str, AGES), "2A"],
        [*map(str, AGES), "2019E12"],
        ["2", "4", "more", "2", "4"],
        ["9007199254740993", "12345678901234567890123"],
        ["1.2.10", "1.3.11"],
        ["5 km", "300 m"],
        ["true", "false", "maybe"],
    ],
)
def test_codes_stay_as_written(column, cells):
    assert column(*cells).tolist() == cells


def test_long_ids_with_gaps_keep_their_digits(column):
    assert column("9007199254740993", "")[0] == "9007199254740993"


def test_a_stray_word_among_numbers_is_a_reported_gap(column):
    with pytest.warns(BnkitWarning, match="1 cell among the numbers in 'x' as missing: 'unknown'"):
        np.testing.assert_array_equal(column(*AGES, "unknown"), [*AGES, np.nan])


@pytest.mark.parametrize("missing", [[-1, "unknown"], ("-1", "Unknown"), {"X": [-1.0, "unknown"]}])
def test_declared_codes_are_gaps(column, missing):
    ages = column("-1", "-1.0", "UNKNOWN", "30", missing=missing)
    np.testing.assert_array_equal(ages, [np.nan, np.nan, np.nan, 30])


def test_codes_declared_for_one_column_leave_the_others(read):
    row = read("a,b\n-1,-1\n", missing={"a": -1}).iloc[0]
    np.testing.assert_array_equal(row, [np.nan, -1])
    with pytest.raises(BnkitError, match="did you mean 'age'"):
        read("age\n1\n", missing={"ages": -1})


def test_truths_are_bools(column):
    assert column("TRUE", "false").to_numpy().tolist() == [True, False]
    assert column("TRUE", "false").dtype == bool
    assert list(column("True", "").cat.categories) == [False, True]


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", "2024/1/31", "2024年1月31日", "31/01/2024", "1/31/24", "31.01.2024"),
        *("31 Jan 2024", "31-JAN-24", "31jan2024", "January 31st, 2024", "Wed, 31 Jan 2024"),
    ],
)
def test_dates_in_any_spelling(column, cell):
    assert column(cell, "").tolist() == [pd.Timestamp("2024-01-31"), pd.NaT]


@pytest.mark.parametrize(
    "cell", ["2024-01-31T17:05:00+08:00", "2024-01-31 17:05:00.000Z", "1/31/2024 5:05 PM"]
)
def test_a_date_keeps_its_local_time(column, cell):
    assert column(cell)[0] == pd.Timestamp("2024-01-31 17:05")


@pytest.mark.parametrize("cell", [20240131, 45322])
def test_numbers_are_dates_only_under_a_heading_that_says_so(column, cell):
    with pytest.warns(BnkitWarning, match="as dates"):
        assert column(cell, name="crash_date")[0] == pd.Timestamp("2024-01-31")
    assert column(cell, name="candidate")[0] == cell


def test_a_doubtful_date_needs_the_dayfirst_option(column):
    with pytest.raises(BnkitError, match=r"'01/02/2024' .* dayfirst= \(--dayfirst\)"):
        column("01/02/2024")
    assert column("01/02/2024", dayfirst=True)[0].month == 2
    assert column("01/02/2024", dayfirst=False)[0].month == 1
    assert column("01/02/2024", "01/13/2024")[0].month == 1
    assert column("01.02.2024")[0].month == 2


def test_an_impossible_date_is_a_reported_gap(column):
    with pytest.warns(BnkitWarning, match="'2023-02-30'"):
        dates = column(*(f"2023-02-{day}" for day in (25, 26, 27, 28, 30)))
    assert dates.isna().tolist() == [False] * 4 + [True]


def test_times_count_from_midnight(column):
    times = column("08:30", "8:30:30", "12:15 am", "12:15 PM", "17h45", "24:00")
    assert (times.dt.total_seconds() / 60).tolist() == [510, 510.5, 15, 735, 1065, 0]


def test_an_open_ended_count_keeps_its_meaning(column):
    counts = [*map(str, range(20))] * 4 + ["20+"] * 20
    assert column(*counts).tolist() == counts
    with pytest.warns(BnkitWarning, match="bounds such as '60\\+'"):
        assert column(*AGES, "60+").tolist() == [*AGES, 60]


@pytest.mark.parametrize("cells", [["1.1", "1.10"], ["AA", "Aa", "aa"], [*map(str, AGES), "none"]])
def test_a_loss_is_reported_with_the_option_that_stops_it(column, cells):
    with pytest.warns(BnkitWarning, match=r"text= \(--text\)"):
        assert column(*cells).nunique() < len(cells)
    assert column(*cells, "NA", text=["X"]).tolist() == [*cells, "NA"]
    with pytest.raises(BnkitError, match="did you mean 'row'"):
        column(*cells, text="rows")


@pytest.mark.parametrize("cell", ["26:30:00", "1 days 02:30:00", "1 day, 2:30:00", "P1DT2H30M"])
def test_durations_in_any_spelling(column, cell):
    assert column(cell)[0] == pd.Timedelta(hours=26.5)


def test_a_comma_in_dollars_marks_thousands(column):
    with pytest.warns(BnkitWarning, match="without the unit"):
        assert column("$1,096", "$5").tolist() == [1096, 5]


def test_a_word_processors_dashes_and_quotes_make_no_new_state(tmp_path):
    lines = ["light,n", *["Dark - lit,1", "Driver's side,2"] * 2, "Dark – lit,3", "Driver’s side,4"]
    (path := tmp_path / "typed.csv").write_text("\n".join(lines), encoding="utf-8")
    with pytest.warns(BnkitWarning, match="Dark - lit"):
        assert list(bnkit.read_table(path)["light"]) == ["Dark - lit", "Driver's side"] * 3
