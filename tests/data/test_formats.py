from datetime import date, time
from decimal import Decimal
from uuid import UUID

import dask.dataframe as dd
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

import bnkit
from bnkit.data.tables import read_table
from bnkit.errors import BnkitError, BnkitWarning

CSV = """day,time,dep,age,km,wet
2024-01-31,08:30,01,34,1.234,true
2024-02-01,17:45,2A,,7,false
"""
CELLS = [
    ["day", "time", "dep", "age", "km", "wet"],
    [date(2024, 1, 31), time(8, 30), "01", 34, 1.234, True],
    [date(2024, 2, 1), time(17, 45), "2A", None, 7, False],
]
ARFF = """% A comment
@RELATION crashes
@attribute 'road surface' {wet, 'dry, dusty', icy}
@attribute lanes {2,1}
@attribute age NUMERIC
@data
'dry, dusty', 1, 34 % another
wet,?,?
{0 icy, 2 19}
"""


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_sheet_reads_as_its_csv_does(read, tmp_path):
    assert_frame_equal(read_table(workbook(tmp_path / "t.xlsx", data=CELLS)), read(CSV))


def test_a_sheets_title_margin_and_totals_are_skipped(read, tmp_path):
    rows = [["Crashes"], [], *CELLS, ["Total", None, None, 34, 8.234]]
    path = workbook(tmp_path / "t.xlsx", data=[[None, *row] for row in rows])
    with pytest.warns(BnkitWarning, match="Skipped"):
        assert_frame_equal(read_table(path), read(CSV))


def test_a_sheet_is_picked_by_name_or_position(tmp_path):
    path = workbook(
        tmp_path / "t.xlsx", cover=[["Read me"]], first=[["a"], [1]], second=[["a"], [2]]
    )
    with pytest.warns(BnkitWarning, match="sheet 'first'"):
        assert read_table(path)["a"][0] == 1
    assert read_table(path, sheet="Second")["a"][0] == read_table(path, sheet=2)["a"][0] == 2
    with pytest.raises(BnkitError, match="did you mean 'second'"):
        read_table(path, sheet="secnd")


def test_parquet_reads_as_its_csv_does(read, tmp_path):
    pq.write_table(pa.table(list(map(list, zip(*CELLS[1:]))), CELLS[0]), tmp_path / "t.parquet")
    assert_frame_equal(read_table(tmp_path / "t.parquet"), read(CSV))


def test_a_folder_may_mix_csv_and_parquet(read, tmp_path):
    twice = read(CSV + CSV.partition("\n")[2])
    read(CSV).to_parquet(tmp_path / "more.parquet")
    assert_frame_equal(read_table(tmp_path), twice)


def test_parquet_keeps_order_digits_and_local_time(tmp_path):
    frame = pd.DataFrame(
        {
            "severity": pd.Categorical(["fatal", "slight"], ["slight", "serious", "fatal"]),
            "id": pd.array([2**53 + 1, None], "Int64"),
            "age": np.array([-1, 30], np.int8),
            "cost": [Decimal("1.234"), None],
            "when": pd.to_datetime(["2024-01-31 08:00+08:00"] * 2),
        },
        index=[7, 3],
    )
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=1)
    table = read_table(tmp_path / "t.parquet", missing=[-1])
    assert list(table) == list(frame)
    assert list(table["severity"].cat.categories) == ["slight", "serious", "fatal"]
    assert table.iloc[0].dropna().tolist() == [
        *("fatal", "9007199254740993", 1.234, pd.Timestamp("2024-01-31 08:00"))
    ]


def test_nested_parquet_columns_are_left_out_and_reported(tmp_path):
    pq.write_table(pa.table({"a": [1], "b": [[1, 2]]}), tmp_path / "t.parquet")
    with pytest.warns(BnkitWarning, match="lists or records: 'b'"):
        assert list(read_table(tmp_path / "t.parquet")) == ["a"]


def test_arff_keeps_its_declared_states(read):
    table = read(ARFF, "t.arff")
    assert list(table["road surface"].cat.categories) == ["wet", "dry, dusty", "icy"]
    assert table["road surface"].tolist() == ["dry, dusty", "wet", "icy"]
    assert table["lanes"].cat.codes.tolist() == [1, -1, 0]
    np.testing.assert_array_equal(table["age"], [34, np.nan, 19])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.arff", ARFF + "wet,1\n", "Line 10 of .* has 2 values for 3"),
        ("t.arff", CSV, "Line 1 of .* not an ARFF attribute"),
        ("t.parquet", CSV, "not a Parquet file"),
        ("t.xlsx", b"PK\x03\x04 and no more", "not a workbook"),
    ],
)
def test_a_damaged_file_is_refused(read, name, content, message):
    with pytest.raises(BnkitError, match=message):
        read(content, name)


def test_a_folder_is_its_files_with_columns_matched_by_name(read, tmp_path):
    folder = tmp_path / "parts"
    folder.mkdir()
    (folder / "1.csv").write_text("light,age\nDay,30\n")
    (folder / "2.CSV").write_text("AGE;road;light\n40;wet;Dark\n")
    (folder / "_SUCCESS").touch()
    assert_frame_equal(read_table(folder), read("light,age,road\nDay,30,\nDark,40,wet\n"))


def test_formats_with_gaps_of_their_own_keep_the_state_na(read, tmp_path):
    pq.write_table(pa.table({"region": ["NA", "EU", None]}), tmp_path / "t.parquet")
    arff = "@relation r\n@attribute region {NA, EU, eu}\n@data\nNA\nEU\n?\n"
    for table in (read_table(tmp_path / "t.parquet"), read(arff, "t.arff")):
        assert table["region"].dropna().tolist() == ["NA", "EU"]


def test_a_folder_that_dask_wrote_reads_as_dask_reads_it(tmp_path):
    frame = pd.DataFrame({"n": range(24), "year": [2023, 2024] * 12})
    dd.from_pandas(frame, npartitions=12).to_parquet(tmp_path / "parts")
    assert_frame_equal(read_table(tmp_path / "parts"), frame)


def test_partitions_become_columns(tmp_path):
    frame = pd.DataFrame(
        {"n": range(4), "year": [2023, 2023, 2024, 2024], "road": ["A/1", "B"] * 2}
    )
    frame.to_parquet(tmp_path, partition_cols=["year", "road"])
    assert read_table(tmp_path).to_dict("list") == frame.to_dict("list")


def test_parquet_may_hold_bytes_uuids_periods_and_intervals(tmp_path):
    frame = pd.DataFrame(
        {
            "bytes": [b"wet", b"\xff\x00"],
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            "band": pd.interval_range(0, 20, 2),
        }
    )
    ids = pa.array([UUID(int=1).bytes, None], pa.uuid())
    pq.write_table(pa.table(frame).append_column("id", ids), tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet")
    assert table.iloc[0].tolist() == ["wet", "2024-01", "(0, 10]", str(UUID(int=1))]
    assert table["bytes"][1] == "ff00"


def test_arff_dates_tabs_and_weights_are_read_as_weka_reads_them(read, tmp_path):
    head = '@relation r\n@attribute day date "MM.dd.yyyy"\n@attribute y {a, "b c"}\n@data\n'
    with pytest.warns(BnkitWarning, match="have weights"):
        table = read(head + '01.07.2025,a,{5}\n"02.07.2025"\t"b c"\n? a {0.5}\n', "t.arff")
    assert table["day"].dt.month.tolist()[:2] == [1, 2]
    assert table["weight"].tolist() == [5, 1, 0.5]
    with pytest.warns(BnkitWarning, match="have weights"):
        source = bnkit.scan_table(tmp_path / "t.arff")
    for rows in (table, source):
        network = bnkit.NaiveBayes(alpha=0).fit(rows, "y").network_
        assert network.cpt("y").iloc[0].tolist() == pytest.approx([5.5 / 6.5, 1 / 6.5])
        assert "weight" not in network.variables


def test_a_sheet_is_read_as_its_user_sees_it(tmp_path):
    rows = [["road", "n"], ["A1", 1], [None, 2], [None, 3], ["B2", 4], [None, 5]]
    book = openpyxl.load_workbook(workbook(tmp_path / "t.xlsx", data=rows, old=CELLS * 9))
    book["data"].merge_cells("A2:A4")
    book["old"].sheet_state = "hidden"
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx")["road"].dropna().tolist() == ["A1"] * 3 + ["B2"]
