import time

import numpy as np
import pandas as pd
import pytest

from bnkit.audit.audit import audit
from bnkit.data.tables import read_table
from bnkit.datasets.stats19 import read_stats19
from bnkit.errors import BnkitError

ROWS = 2000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def table(rng):
    """A target whose name and classes hint at nothing, and one ordinary column."""
    y = rng.choice(["a", "b", "c"], ROWS, p=[0.75, 0.23, 0.02])
    return pd.DataFrame({"y": y, "light": rng.choice(["day", "dark"], ROWS)})


def reason(table, column, name="x", target="y"):
    """Why the audit sets aside this one more column, or "" if it stays."""
    result = audit(table.rename(columns={"y": target}).assign(**{name: column}), target)
    assert (name in result.attributes) == (name in result.table) != (name in result.set_aside)
    return result.set_aside.get(name, "")


def with_vehicles(table, rng):
    """Each row as a crash of one to three vehicles."""
    rows = table.loc[table.index.repeat(rng.integers(1, 4, len(table)))]
    return rows.reset_index(names="crash").assign(crash=lambda t: t["crash"] + 5000)


def test_an_ordinary_table_is_left_as_it_is(crashes):
    result = audit(crashes, " SEV")
    pd.testing.assert_frame_equal(result.table, crashes)
    assert (result.target, result.attributes, result.group) == ("sev", ["light"], None)
    assert (result.set_aside, result.unknown_codes, result.notes) == ({}, {}, [])


def test_empty_and_constant_columns_go_but_a_tick_box_stays(table, rng):
    assert reason(table, np.nan) == "it is empty"
    assert reason(table, 2024) == "it is 2024 in every row"
    assert reason(table, pd.Categorical(["a"] * ROWS, ["a", "b"])) == "it is 'a' in every row"
    assert reason(table, rng.choice(["Y", None], ROWS)) == ""


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("x", lambda rng: [f"SA-{n}" for n in range(ROWS)]),
        ("x", lambda rng: np.arange(ROWS)),
        ("x", lambda rng: 70_000 + rng.choice(5 * ROWS, ROWS, replace=False)),
        ("x", lambda rng: 2024_000_000_000 + rng.integers(10**9, size=ROWS)),
        ("CaseID", lambda rng: rng.integers(10**7, size=ROWS)),
        ("road_no", lambda rng: rng.integers(300, size=ROWS)),
    ],
)
def test_ids_go(table, rng, name, make):
    assert "an id" in reason(table, make(rng), name)


def test_ids_go_from_a_tiny_table(crashes):
    result = audit(crashes.assign(id=range(8), plate=list("stuvwxyz"), age=range(30, 38)), "sev")
    assert result.attributes == ["light", "age"]


def test_free_text_goes(table):
    text = [f"V1 hit the kerb outside number {n}" if n % 3 else None for n in range(ROWS)]
    assert "free text" in reason(table, text)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("x", lambda rng: rng.normal(size=ROWS)),
        ("easting", lambda rng: rng.integers(100_000, 600_000, ROWS)),
        ("body_mass_index", lambda rng: rng.integers(15, 60, ROWS)),
        ("weather_id", lambda rng: rng.integers(8, size=ROWS)),
        ("x", lambda rng: pd.date_range("2020", periods=ROWS, freq="h")),
        ("x", lambda rng: pd.to_timedelta(rng.permutation(ROWS), unit="s")),
        ("timestamp", lambda rng: 1_700_000_000 + rng.integers(10**7, size=ROWS)),
        ("model", lambda rng: [f"M{n}" for n in rng.integers(80, size=ROWS)]),
        ("x", lambda rng: pd.array(rng.choice([True, False, None], ROWS), "boolean")),
        ("x", lambda rng: pd.array(rng.choice([*range(50), None], ROWS), "Int64")),
        ("x", lambda rng: rng.choice(np.array([1, "two", 2.5], object), ROWS)),
        ("x", lambda rng: rng.choice([1, 2, np.inf], ROWS)),
    ],
)
def test_measurements_times_and_repeated_labels_stay(table, rng, name, make):
    assert reason(table, make(rng), name) == ""


def test_too_many_states_go_even_if_kept(rng):
    rows = np.arange(120_000)
    table = pd.DataFrame({"y": rng.integers(2, size=len(rows)), "x": rows % 3})
    result = audit(table.assign(street=(rows % 10_001).astype(str)), "y", keep=["street"])
    assert result.set_aside == {"street": "it has 10,001 different values, and the limit is 10,000"}


def some(rng, rows):
    """A count above 0 in these rows alone."""
    return rows * rng.geometric(0.8, ROWS)


GIVEAWAYS = {
    "relabelled": lambda y, rng: y.map({"a": 3, "b": 2, "c": 1}),
    "finer": lambda y, rng: y + rng.choice(["1", "2"], ROWS),
    "coarser": lambda y, rng: y != "a",
    "with mistakes": lambda y, rng: y.mask(y.index < 3, "b"),
    "half recorded": lambda y, rng: y.map({"a": 3, "b": 2, "c": 1}).mask(y.index % 2 == 0, -1),
    "a cost": lambda y, rng: y.map({"a": 1, "b": 2, "c": 3}) + rng.random(ROWS),
    "a count of a rare class": lambda y, rng: some(rng, y == "c"),
    "a count that rules a class out": lambda y, rng: some(rng, (y != "a") & (y.index % 3 == 0)),
    "a state for a rare class": lambda y, rng: y.where(y == "c", rng.choice(["p", "q"], ROWS)),
    "filled for one class": lambda y, rng: pd.Series(rng.random(ROWS)).where(y == "c"),
}


@pytest.mark.parametrize("kind", GIVEAWAYS)
def test_the_data_alone_shows_what_gives_the_answer_away(table, rng, kind):
    assert "gives the answer away" in reason(table, GIVEAWAYS[kind](table["y"], rng))


def test_strong_predictors_stay(table, rng):
    y = table["y"]
    assert reason(table, y.mask(rng.random(ROWS) < 0.05, rng.permutation(y))) == ""
    assert reason(table, some(rng, (y != "a") & (y.index % 12 == 0)), "pedestrians") == ""


def test_a_perfect_predictor_stays_in_a_tiny_table_unless_named_as_the_target(crashes):
    result = audit(crashes.assign(wet=crashes["sev"] == "slight", sev_2=crashes["sev"]), "sev")
    assert result.attributes == ["light", "wet"]


@pytest.mark.parametrize("name", ["NumberOfCasualties", "injury_count", "Blessés", "受伤人数"])
def test_a_count_of_casualties_goes_by_name_if_the_target_is_harm(table, rng, name):
    count = rng.poisson(1, ROWS)
    assert "counts casualties" in reason(table, count, name, target="severity")
    assert reason(table, count, name, target="brakes") == ""


def test_a_name_alone_is_not_enough(table, rng):
    assert reason(table, rng.integers(90, size=ROWS), "age_of_injured", "severity") == ""
    assert reason(table, rng.integers(3, size=ROWS), "wind_severity", "severity") == ""
    assert reason(table, rng.poisson(1, ROWS), "previous_injuries", "severity") == ""


def test_a_loose_second_record_of_the_harm_goes_by_name_and_data(table, rng):
    loose = table["y"].where(rng.random(ROWS) < 0.5, "a")
    assert "another record" in reason(table, loose, "driver_injury", "severity")
    assert reason(table, loose, "seat_belt", "severity") == ""


def test_keep_and_drop_overrule_the_audit(table):
    result = audit(table.assign(copy=table["y"]), "y", keep="Copy", drop=["LIGHT"])
    assert result.attributes == ["copy"]
    assert result.set_aside == {"light": "it was dropped on request"}


@pytest.mark.parametrize("kind", [int, str])
def test_an_id_shared_by_rows_of_one_crash_is_the_group(table, rng, kind):
    rows = with_vehicles(
        table.assign(story=[f"a b c d {n}" for n in rng.integers(10**4, size=ROWS)]), rng
    )
    rows = rows.assign(vehicle_no=rows.groupby("crash").cumcount()).astype({"crash": kind})
    result = audit(rows, "y")
    assert (result.group, result.attributes) == ("crash", ["light"])
    assert list(result.table) == ["crash", "y", "light"]
    assert f"{len(rows):,} rows are taken as 2,000 groups" in result.notes[0]


def test_a_dropped_id_still_groups_and_a_given_group_wins(table, rng):
    rows = with_vehicles(table, rng).assign(day=lambda t: t["crash"] // 50)
    assert audit(rows, "y", drop=["crash"]).group == "crash"
    assert audit(rows, "y", group="DAY").group == "day"


def test_large_groups_do_not_make_ids_of_what_is_nested_in_them(table, rng):
    town = rng.integers(200, size=ROWS)
    result = audit(table.assign(town=town.astype(str), county=town // 20), "y", group="county")
    assert result.set_aside == {"town": "most of its rows are spread over 200 rare values"}


def test_a_few_repeated_rows_do_not_make_ids_of_codes(table, rng):
    table = table.assign(id=table.index, weather_id=rng.integers(5, size=ROWS))
    result = audit(pd.concat([table, table[:3]]), "y")
    assert (result.group, result.attributes) == ("id", ["light", "weather_id"])


def test_a_many_valued_column_is_not_a_group(table, rng):
    town = rng.integers(600, size=ROWS)
    assert audit(table.assign(town=town.astype(str)), "y").group is None
    assert audit(table.assign(y=town > 300, mass=town), "y").group is None


@pytest.mark.parametrize("codes", [[-1], [999], [-9, -1, 9999]])
def test_a_code_for_unknown_is_not_an_age(table, rng, codes):
    ages = rng.integers(100, size=ROWS)
    raw = table.assign(age=np.where(table.index < 30, np.resize(codes, ROWS), ages))
    result = audit(raw, "y")
    assert result.unknown_codes == {"age": codes}
    assert result.table["age"][:30].isna().all()
    assert result.table["age"][30:].tolist() == ages[30:].tolist()
    assert "'age'" in result.notes[0]
    assert "30 of 2,000 rows" in result.notes[0]
    assert raw["age"].notna().all()


def test_real_negatives_and_small_codes_are_untouched(table, rng):
    raw = table.assign(
        x=rng.integers(-10, 40, ROWS),
        temperature=rng.integers(-1, 40, ROWS),
        longitude=np.append(rng.uniform(-2.2, -1.1, ROWS - 1), -1),
        surface=rng.choice([-1, 0, 1], ROWS),
    )
    pd.testing.assert_frame_equal(audit(raw, "y").table, raw)


def test_a_weight_is_no_attribute_and_its_rows_are_not_ids():
    counts = pd.DataFrame({"make": list("abcdefghij"), "y": [0, 1] * 5, "count": range(50, 60)})
    result = audit(counts, "y", weight="Count")
    assert (result.attributes, result.weight) == (["make"], "count")
    assert list(result.table) == ["make", "y", "count"]
    assert "name it in counts=" in audit(counts, "y").notes[0]


def test_rows_without_a_target_stay(table):
    table = table.assign(copy=table["y"], y=table["y"].mask(table.index % 2 == 0))
    result = audit(table, "y")
    assert (len(result.table), result.attributes) == (ROWS, ["light"])


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.rename(columns={"sev": "sevv"}), {}, "no column 'sev'; did you mean 'sevv'"),
        (lambda t: t, {"drop": ["lihgt"]}, "did you mean 'light'"),
        (lambda t: t[:0], {}, "The table is empty"),
        (lambda t: t[:3], {}, "'sev' holds only 'slight'"),
        (lambda t: t.assign(sev=None), {}, "'sev' holds nothing"),
        (lambda t: t.assign(light="day"), {}, "No column is left.*'light': it is 'day' in every"),
        (lambda t: t[["sev"]], {}, "No column is left"),
        (lambda t: t[["sev", "light", "light"]], {}, "More than one column is named 'light'"),
        (lambda t: t, {"drop": ["sev"]}, "both the target and dropped"),
        (lambda t: t, {"group": "sev"}, "both the target and the group"),
        (lambda t: t, {"keep": ["light"], "drop": ["light"]}, "both kept and dropped"),
        (lambda t: t, {"weight": "light"}, "must be a number"),
    ],
)
def test_a_table_that_cannot_be_analysed_is_refused(crashes, change, options, message):
    with pytest.raises(BnkitError, match=message):
        audit(change(crashes), "sev", **options)


def test_wide_tables_and_long_ids_take_seconds(rng):
    wide = pd.DataFrame(rng.integers(3, size=(500, 2001))).add_prefix("x")
    long = pd.DataFrame(rng.integers(3, size=(100_000, 2)), columns=["x0", "x1"])
    start = time.process_time()
    assert len(audit(wide, "x0").attributes) == 2000
    assert audit(long.assign(case=long.index.astype(str)), "x0").attributes == ["x1"]
    assert time.process_time() - start < 10


WEST_YORKSHIRE = """collision_ref_no number_of_casualties
    did_police_officer_attend_scene_of_accident
    longitude latitude day_of_week local_authority_highway local_authority_highway_current
    lsoa_of_accident_location
    enhanced_severity_collision collision_adjusted_severity_serious
    collision_adjusted_severity_slight"""

REAL = {
    "stats19_2024_west_yorkshire_collisions": (
        "collision_severity",
        None,
        f"collision_index {WEST_YORKSHIRE}",
    ),
    "stats19_2019_gb_collisions_labelled": ("accident_severity", None, "number_of_casualties"),
    "france_baac_2019_motorway_drivers": ("grav_accident", "Num_Acc", "grav num_veh"),
    "south_australia_2016": (
        "severity",
        None,
        "crash_id casualties fatalities minor_injuries serious_injuries midblock",
    ),
    "brazil_prf_2020": (
        "classificacao_acidente",
        None,
        "id mortos feridos feridos_leves feridos_graves ilesos ignorados dia_semana",
    ),
    "addis_ababa_rta": ("Accident_severity", None, "Number_of_casualties"),
}


def varying_but_set_aside(table, result):
    return {name for name in result.set_aside if table[name].nunique(dropna=False) > 1}


@pytest.mark.filterwarnings("ignore::bnkit.errors.BnkitWarning")
class TestRealTables:
    @pytest.mark.parametrize("name", REAL)
    def test_a_crash_table_loses_its_ids_giveaways_and_twins_and_no_more(self, data, name):
        target, group, expected = REAL[name]
        encoding = "latin-1" if name.startswith("brazil") else None
        table = read_table(data / "crashes" / f"{name}.csv.gz", encoding=encoding)
        result = audit(table, target)
        assert varying_but_set_aside(table, result) == set(expected.split())
        assert result.group == group

    def test_joined_stats19_is_grouped_by_collision(self, data):
        stem = data / "crashes" / "stats19_2024_west_yorkshire"
        table = read_stats19(f"{stem}_collisions.csv.gz", f"{stem}_vehicles.csv.gz")
        result = audit(table, "collision_severity")
        assert varying_but_set_aside(table, result) == {
            "vehicle_reference",
            "lsoa_of_driver",
            *WEST_YORKSHIRE.split(),
        }
        assert result.group == "collision_index"

    def test_south_australias_giveaways_need_no_names(self, data):
        table = read_table(data / "crashes" / "south_australia_2016.csv.gz")
        alias = {name: f"x{position}" for position, name in enumerate(table)}
        result = audit(table.rename(columns=alias), alias["severity"])
        expected = REAL["south_australia_2016"][2].split()
        assert set(result.set_aside) == {alias[name] for name in expected}

    @pytest.mark.parametrize(("name", "weight"), [("sample", None), ("counts", "count")])
    def test_the_irish_inspections_keep_every_column(self, data, name, weight):
        table = read_table(data / "inspections" / f"ireland_nct_2016_brake_{name}.csv.gz")
        result = audit(table, "brake_test", weight=weight)
        assert (result.attributes, result.group) == (["make", "model", "age_years"], None)

    def test_no_uci_table_loses_a_predictor(self, data):
        paths = sorted((data / "uci").iterdir())
        assert len(paths) >= 15
        for path in paths:
            table = read_table(path)
            result = audit(table, "class")
            lost = {
                n
                for n in varying_but_set_aside(table, result)
                if "the same as" not in result.set_aside[n]
            }
            assert (lost, result.group) == (set(), None), path.name
