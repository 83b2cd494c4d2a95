import csv

import pandas as pd
import pytest

from bnkit.data.tables import read_table
from bnkit.datasets.stats19 import STATS19_DIMENSIONS, read_stats19
from bnkit.datasets.stats19_codes import code_book, current_name
from bnkit.errors import BnkitError, BnkitWarning
from bnkit.io.csv_text import csv_text

COLLISIONS = "collision_index,collision_severity,first_road_class A,3,1 B,1,3 C,2,2"
VEHICLES = "collision_index,vehicle_reference,vehicle_type B,1,9 A,1,9 A,2,1 C,1,5"


@pytest.fixture
def saved(tmp_path):
    """Saves lines, given as a list or with spaces between them, as a file."""

    def save(lines, name="collisions.csv"):
        (tmp_path / name).write_text("\n".join(lines.split() if isinstance(lines, str) else lines))
        return tmp_path / name

    return save


@pytest.fixture
def join(saved):
    def read(collisions=COLLISIONS, vehicles=VEHICLES, **options):
        return read_stats19(saved(collisions), saved(vehicles, "vehicles.csv"), **options)

    return read


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column]


@pytest.mark.parametrize(
    ("former", "current"),
    [
        ("Accident_Index", "collision_index"),
        ("accident_reference", "collision_ref_no"),
        ("legacy_collision_severity", "collision_severity"),
        ("1st_Point_of_Impact", "first_point_of_impact"),
        ("2nd_Road_Class", "second_road_class"),
        ("Was_Vehicle_Left_Hand_Drive?", "vehicle_left_hand_drive"),
        ("Engine_Capacity_(CC)", "engine_capacity_cc"),
        ("Pedestrian_Crossing-Human_Control", "pedestrian_crossing_human_control_historic"),
    ],
)
def test_former_names_become_current(former, current):
    assert current_name(former) == current


def test_files_of_different_years_names_join(join):
    table = join(
        "Accident_Index,Accident_Severity A,3 B,1",
        "accident_index,Vehicle_Reference,Was_Vehicle_Left_Hand_Drive? B,1,2 A,1,1 A,2,-1",
    )
    assert {name: cells(table[name]) for name in table} == {
        "collision_index": ["A", "A", "B"],
        "collision_severity": ["Slight", "Slight", "Fatal"],
        "vehicle_reference": [1, 2, 1],
        "vehicle_left_hand_drive": ["No", None, "Yes"],
    }


def test_labels_that_occur_are_in_the_code_books_order(saved):
    table = read_stats19(saved("enhanced_severity_collision,day_of_week 3,7 7,2 1,1"))
    assert list(table.iloc[:, 0].cat.categories) == ["Fatal", "Less Serious", "Slight"]
    assert list(table["day_of_week"].cat.categories) == ["Sunday", "Monday", "Saturday"]


@pytest.mark.parametrize(
    ("name", "codes", "labels"),
    [
        ("sex_of_driver", "3 -1 2", [None, None, "Female"]),
        ("weather_conditions", "9 NULL 7", [None, None, "Fog or mist"]),
        ("junction_detail", "99 13.0", [None, "T or staggered junction"]),
        ("vehicle_type", "9 99 97", ["Car", None, "Motorcycle - unknown cc"]),
        ("skidding_and_overturning", "0 9", ["None", None]),
        ("speed_limit", "99 -1 30", [None, None, 30]),
        ("age_of_driver", "99 -1", [99, None]),
        ("generic_make_model", "-1 MINI", [None, "MINI"]),
        ("longitude", "-1 -1.5", [-1, -1.5]),
        ("date", "01/02/2024", [pd.Timestamp("2024-02-01")]),
    ],
)
def test_each_column_has_its_own_way_to_say_unknown(saved, name, codes, labels):
    lines = [f"police_force,{name}", *(f"1,{code}" for code in codes.split())]
    assert cells(read_stats19(saved(lines))[name]) == labels


def test_junctions_are_read_by_the_edition_of_their_codes(saved):
    old = read_stats19(saved("Junction_Detail 9 3 1"))["junction_detail"]
    new = read_stats19(saved("junction_detail 19 13 17"))["junction_detail"]
    assert list(old.cat.categories) == ["Roundabout", "T or staggered junction", "Other junction"]
    assert cells(new)[:2] == cells(old)[:2]


def test_a_folder_of_years_is_one_table_and_mixed_editions_are_reported(saved, tmp_path):
    saved("Accident_Index,Junction_Detail A,1 B,6", "2019.csv")
    saved("collision_index,junction_detail C,16", "2024.csv")
    with pytest.warns(BnkitWarning, match="'junction_detail' mixes the codes"):
        table = read_stats19(tmp_path)
    assert cells(table["collision_index"]) == ["A", "B", "C"]
    assert cells(table["junction_detail"]) == ["Roundabout", "Crossroads", "Crossroads"]


@pytest.mark.parametrize("ids", [["2019010E00123", "2019010E00124"], ["010219808", "2024131"]])
def test_ids_are_text(saved, ids):
    table = read_stats19(saved(["accident_index,accident_reference", *(f"{i},{i}" for i in ids)]))
    assert cells(table["collision_index"]) == cells(table["collision_ref_no"]) == ids


def test_a_code_that_is_not_in_the_book_stays_and_is_reported(saved):
    with pytest.warns(BnkitWarning, match="no code '42' for 'light_conditions'.* 2 of 3 rows"):
        table = read_stats19(saved("light_conditions 42 1 42"))
    assert cells(table["light_conditions"]) == ["42", "Daylight", "42"]


def test_labelled_files_are_read_too(saved):
    lines = ["Darkness,Not known,30", "DAYLIGHT,male,Data missing or out of range", "4,2,70"]
    table = read_stats19(saved(["Light_Conditions,Sex_of_Driver,Speed_limit", *lines]))
    assert cells(table["light_conditions"]) == ["Darkness", "Daylight", "Darkness - lights lit"]
    assert cells(table["sex_of_driver"]) == [None, "Male", "Female"]
    assert cells(table["speed_limit"]) == [30, None, 70]


def test_motorways_include_a_m_roads(join):
    table = join(motorway=True)
    assert cells(table["collision_index"]) == ["A", "A", "C"]
    assert list(table["collision_severity"].cat.categories) == ["Serious", "Slight"]


@pytest.mark.parametrize(
    ("more_collisions", "more_vehicles", "message"),
    [
        ("", " Z,1,9 ,1,9", r"vehicles with no collision in .*: 2 \('Z'\)"),
        (" Z,3,1", "", r"collisions with no vehicle in .*: 1 \('Z'\)"),
        (" A,3,1", "", r"collisions.csv that repeat an earlier row: 1 \('A'\)"),
        ("", " A,2,1", r"vehicles.csv that repeat an earlier row: 1 \('A'\)"),
    ],
)
def test_rows_that_are_left_out_are_reported(join, more_collisions, more_vehicles, message):
    with pytest.warns(BnkitWarning, match=message):
        table = join(COLLISIONS + more_collisions, VEHICLES + more_vehicles)
    pd.testing.assert_frame_equal(table, join())


def test_different_collisions_with_one_id_are_reported_and_never_joined(saved, join):
    with pytest.warns(BnkitWarning, match="id of an earlier row but other values"):
        assert len(read_stats19(saved(f"{COLLISIONS} A,1,1"))) == 4
    with pytest.warns(BnkitWarning), pytest.raises(BnkitError, match="share the id 'A'"):
        join(f"{COLLISIONS} A,1,1")


@pytest.mark.parametrize(
    ("collisions", "vehicles", "message"),
    [
        (VEHICLES, COLLISIONS, "give the collisions first"),
        (COLLISIONS, "collision_index,vehicle_type Z,9", "check the years"),
        (COLLISIONS, "vehicle_type,sex_of_driver 9,1", "no column 'collision_index' to join by"),
        ("make,model a,b", VEHICLES, "is not a STATS19 file"),
        ("collision_index,road_type A,1", "collision_index,vehicle_type A,9", "'first_road_class'"),
        ("collision_index,first_road_class A,3", "collision_index,vehicle_type A,9", "a motorway"),
    ],
)
def test_the_wrong_files_are_refused(join, collisions, vehicles, message):
    with pytest.raises(BnkitError, match=message):
        join(collisions, vehicles, motorway=True)


@pytest.fixture(scope="module")
def west_yorkshire(data):
    stem = data / "crashes" / "stats19_2024_west_yorkshire"
    return read_stats19(f"{stem}_collisions.csv.gz", f"{stem}_vehicles.csv.gz")


def test_west_yorkshire_has_its_counted_totals(west_yorkshire):
    severities = west_yorkshire["collision_severity"].value_counts().to_dict()
    assert len(west_yorkshire) == 7355
    assert severities == {"Slight": 5274, "Serious": 2011, "Fatal": 70}
    assert west_yorkshire["age_of_driver"].isna().sum() == 1475
    assert (west_yorkshire["vehicle_type"] == "Car").sum() == 5678
    assert {name for names in STATS19_DIMENSIONS.values() for name in names} <= set(west_yorkshire)


def test_a_written_table_reads_back_the_same(west_yorkshire, tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(csv_text(west_yorkshire))
    pd.testing.assert_frame_equal(read_stats19(path), west_yorkshire)
    plain = read_table(path)
    for name in {*code_book(), "date", "time"}.intersection(west_yorkshire):
        assert cells(plain[name]) == cells(west_yorkshire[name]), name


def test_the_labelled_national_file_keeps_its_own_labels(data):
    table = read_stats19(data / "crashes" / "stats19_2019_gb_collisions_labelled.csv.gz")
    assert len(table) == 109_577
    assert list(table["light_conditions"].cat.categories) == ["Daylight", "Darkness"]
    assert (table["carriageway_hazards"] == "None").sum() == 106_992
    assert table[["speed_limit", "junction_detail"]].isna().sum().tolist() == [52, 768]


def published(path, heading):
    """A lookup file as {column or sheet: {code: label}}."""
    books = {}
    with path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["code"].isdigit():
                label = " ".join(row["label"].split())
                books.setdefault(current_name(row[heading]), {})[row["code"]] = label
    return books


def test_the_code_book_agrees_with_the_published_lookups(data):
    books = published(data / "crashes" / "stats19_lookup_2024.csv", "variable")
    former = published(data / "crashes" / "stats19_lookup_2019.csv", "sheet")
    books["junction_detail"]["19"] = "Other junction"
    books["casualty_home_area_type"] = books["driver_home_area_type"] = former["home_area_type"]
    assert code_book() == {name: books[name] for name in code_book()}
    for name in ("junction_detail", "carriageway_hazards", "vehicle_manoeuvre"):
        assert former[name].items() <= code_book()[f"{name}_historic"].items()


def test_a_spreadsheets_decimal_commas_are_not_thousands(saved):
    path = saved("collision_index;longitude A;-1,78346 B;-1,835")
    assert read_stats19(path)["longitude"].tolist() == [-1.78346, -1.835]


def test_a_doubtful_decimal_mark_is_asked_for(saved):
    path = saved("collision_index;engine_capacity_cc A;1.248 B;999")
    with pytest.raises(BnkitError, match="decimal"):
        read_stats19(path)
    assert read_stats19(path, decimal=",")["engine_capacity_cc"].tolist() == [1248, 999]


@pytest.mark.parametrize("minus_one", ["(1)", "1-"])
def test_minus_one_is_a_gap_however_a_spreadsheet_wrote_it(saved, minus_one):
    lines = f"collision_index,sex_of_driver,age_of_driver A,1,30 B,{minus_one},{minus_one}"
    table = read_stats19(saved(lines))
    assert (cells(table["sex_of_driver"]), cells(table["age_of_driver"])) == (
        ["Male", None],
        [30, None],
    )


def test_casualties_are_decoded_and_joined_in_either_place(data):
    collisions, vehicles, casualties = (
        data / f"crashes/stats19_2024_west_yorkshire_{part}.csv.gz"
        for part in ("collisions", "vehicles", "casualties")
    )
    table = read_stats19(collisions, vehicles, casualties)
    assert len(table) == 5240
    assert set(table["casualty_class"]) == {"Driver or rider", "Passenger", "Pedestrian"}
    assert set(table["casualty_type"][table["vehicle_type"] == "Pedal cycle"]) == {
        "Cyclist",
        "Pedestrian",
    }
    pd.testing.assert_frame_equal(read_stats19(collisions, casualties, vehicles), table)
    alone = read_stats19(collisions, casualties)
    pd.testing.assert_frame_equal(alone, table[alone.columns])
