import numpy as np
import pandas as pd
import pytest

import bnkit
from bnkit.analysis.sentences import breaks


def years(seed, rise=0.0, dark_later=2.5, rows=12_000):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"year": rng.integers(2015, 2021, rows)})
    table["light"], table["road"] = rng.choice(["day", "dark"], rows), rng.choice(["a", "b"], rows)
    is_later = table["year"] >= 2018
    odds = (0.06 + rise * is_later) * np.where(table["road"] == "a", 2, 1)
    odds *= np.where(table["light"] == "dark", np.where(is_later, dark_later, 2.5), 1)
    return table.assign(harm=np.where(rng.random(rows) < odds / (1 + odds), "yes", "no"))


def verdicts(table, **options):
    changes = bnkit.compare_periods(table, "harm", **options)
    return changes[changes["class"] == "yes"].set_index("conditions")["verdict"], changes.attrs


def test_a_rise_is_dated_and_the_factors_that_rose_with_it_held():
    found, periods = verdicts(years(0, rise=0.04))
    assert periods == {"before": "2015 to 2017", "after": "2018 to 2020"}
    assert found[["", "light = dark", "road = a"]].tolist() == ["rose", "held", "held"]


def test_a_factor_that_fades_is_weaker():
    found, periods = verdicts(years(1, dark_later=1.2), time="year", split=2018)
    assert periods == {"before": "before 2018", "after": "from 2018"}
    assert found[["light = dark", "road = a"]].tolist() == ["weaker", "held"]


def test_rows_of_one_crash_make_no_break():
    found = []
    for seed in range(20):
        crashes = years(seed, rows=600).assign(crash=range(600))
        found.append(verdicts(crashes.iloc[np.repeat(range(600), 8)], group="crash")[0][""])
    assert found.count("held") >= 19


@pytest.mark.parametrize("spell", ["{}-06-15".format, "{} Q1".format, float])
def test_time_may_be_dates_or_named_periods(spell):
    table = years(0, rise=0.04)
    assert verdicts(table.assign(year=table["year"].map(spell)), time="year")[0][""] == "rose"


def test_periods_of_no_clear_order_are_refused():
    table = years(0, rows=300)
    with pytest.raises(bnkit.BnkitError, match="order in time"):
        bnkit.compare_periods(table, "harm", "light")
    with pytest.raises(bnkit.BnkitError, match="no rows on one side"):
        bnkit.compare_periods(table, "harm", "year", 1990)


def test_analyze_tests_on_the_later_rows():
    table = years(0, rows=3000)
    study = bnkit.analyze(table, "harm", test_from=2019)
    assert sorted(study.evaluation.rows) == np.flatnonzero(table["year"] >= 2019).tolist()


def test_waltham_forests_rise_is_found_and_none_once_its_years_are_shuffled(data):
    table = bnkit.read_stats19(data / "crashes/waltham_forest_2014_2018/collisions.csv.gz")
    table = table[["collision_severity", "date", "light_conditions", "number_of_vehicles"]]
    study = bnkit.analyze(table, "collision_severity")
    assert breaks(study)[0] == "Serious rose from 7.5% (2014 to 2016) to 12.3% (2017 to 2018)."
    shuffled = table.assign(date=np.random.default_rng(0).permutation(table["date"]))
    assert breaks(bnkit.analyze(shuffled, "collision_severity")) == []


def test_a_factor_that_reversed_is_reported_though_it_is_no_finding_overall():
    table = years(2)
    risk = np.where((table["road"] == "a") == (table["year"] < 2018), 0.3, 0.1)
    table["harm"] = np.where(np.random.default_rng(0).random(len(table)) < risk, "yes", "no")
    assert verdicts(table, split=2018)[0][["road = a", "road = b"]].tolist() == [
        "weaker",
        "stronger",
    ]


def test_a_table_too_wide_to_mine_whole_still_shows_what_changed():
    table, rng = years(0, rise=0.05, rows=3000), np.random.default_rng(0)
    noise = pd.DataFrame(rng.choice(list("pq"), (len(table), 400))).add_prefix("n")
    target = table.columns[-1]
    narrow, wide = (bnkit.compare_periods(own, target) for own in (table, table.join(noise)))
    classes = "kind == 'class'"
    pd.testing.assert_frame_equal(narrow.query(classes), wide.query(classes))
