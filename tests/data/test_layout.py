import gzip
import os
import random
import subprocess
import sys

import pytest
from pandas.testing import assert_frame_equal

from bnkit.data.readers import delimited
from bnkit.data.tables import read_table
from bnkit.errors import BnkitError, BnkitWarning

HEADER = "light,age,speed\n"
ROWS = "Dark,34,50.5\nDay,51,30.25\nDay,19,70\n"
CLEAN = HEADER + ROWS
LONG = HEADER + ROWS * 100


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 400)


def test_a_clean_file_has_states_integers_and_floats(read):
    table = read(CLEAN)
    assert table.to_dict("list") == {
        "light": ["Dark", "Day", "Day"],
        "age": [34, 51, 19],
        "speed": [50.5, 30.25, 70],
    }
    assert list(map(str, table.dtypes)) == ["category", "int64", "float64"]


SAME = {
    "windows line ends": lambda text: text.replace("\n", "\r\n"),
    "old mac line ends": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "sep line": lambda text: "sep=:\n" + text.replace(",", ":"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "utf-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "empty rows": lambda text: "\n" + text.replace("70\n", "70\n\n,,\n  \n"),
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "trailing separator in the header": lambda text: text.replace("\n", ",\n", 1),
    "trailing separators below the header": lambda text: text.replace("70\n", "70,\n"),
    "leading separators": lambda text: "," + text.replace("\n", "\n,"),
    "spaces before quotes": lambda text: text.replace(",34,", ', "34", '),
    "padded names": lambda text: text.replace("age", " age\xa0"),
}


@pytest.mark.parametrize("change", SAME.values(), ids=SAME)
@pytest.mark.parametrize("text", [CLEAN, LONG], ids=["short", "long"])
def test_ways_of_saving_give_the_same_table(read, text, change):
    assert_frame_equal(read(change(text)), read(text))


@pytest.mark.parametrize(
    "title",
    [
        "Crashes in 2024\n",
        "Crashes,,\n,,\n",
        "Crashes, by light\n\n",
        "Exported:,2024-05-01,\nBy:,Ann,\n",
        "Exported,2024-05-01\nBy,Ann\n",
        "# one, two, three, four\n",
    ],
)
def test_a_title_is_skipped_and_reported(read, title):
    with pytest.warns(BnkitWarning, match="Skipped what is above line"):
        assert_frame_equal(read(title + CLEAN), read(CLEAN))


def test_a_row_of_units_is_skipped_and_reported(read):
    with pytest.warns(BnkitWarning, match="units on line 2"):
        assert_frame_equal(read(HEADER + ",years,(km/h)\n" + ROWS), read(CLEAN))


@pytest.mark.parametrize(
    "footer",
    [
        "Total,104,150.75\n",
        "合计,104,\n",
        "\nSource: police, hospitals, insurers, courts\n",
        "Total,104,\n* provisional,,\nFigures may yet change\n",
        "(3 rows)\n",
    ],
)
@pytest.mark.parametrize("text", [CLEAN, LONG], ids=["short", "long"])
def test_totals_and_notes_are_skipped_and_reported(read, text, footer):
    with pytest.warns(BnkitWarning, match="totals or notes"):
        assert_frame_equal(read(text + footer), read(text))


@pytest.mark.parametrize(
    "text",
    [
        "damage,cost\ntotal,9\nminor,1\ntotal,8\n",
        "light,age\nDay,1\nDay,2\nDark,\n",
        "fuel,road\nShell,wet\nEsso,wet\nTotal,dry\n",
        "when,age\n2024-01-01T09:00,1\n2024-01-02T09:00,2\n2024-01-03T09:00,\n",
    ],
)
def test_a_last_row_of_data_is_kept(read, text):
    assert len(read(text)) == 3


def test_options_settle_the_header_and_the_footer(read):
    assert_frame_equal(read(f"a,b,c\n{CLEAN}x,y,z\n", header_row=2, footer_rows=1), read(CLEAN))
    assert read(CLEAN + "Total,104,1\n", footer_rows=0)["age"].tolist() == [34, 51, 19, 104]
    assert read(ROWS, header_row=0)["column 2"].tolist() == [34, 51, 19]


def test_a_header_that_looks_like_data_is_reported(read):
    with pytest.warns(BnkitWarning, match="looks like data"):
        read(ROWS)


def test_repeated_names_are_numbered(read):
    with pytest.warns(BnkitWarning, match="'a.2'"):
        assert read("a,a,a.1\n1,2,3\n").iloc[0].to_dict() == {"a": 1, "a.2": 2, "a.1": 3}


@pytest.mark.parametrize(
    ("header", "names"),
    [(",light", ["Unnamed: 0", "light"]), ("id,light,,,", ["id", "light", "Unnamed: 2"])],
)
def test_columns_without_names_are_kept_if_they_hold_data(read, header, names):
    extra = ",5,," if len(names) > 2 else ""
    assert list(read(f"{header}\n0,Day{extra}\n1,Dark{extra}\n")) == names


@pytest.mark.parametrize(
    "cells", [["Day", "Dark", "Total"], [3, 1, 2], ["Day", "Dark, lit", "Day", "Dusk; dim"]]
)
def test_one_column_is_a_table(read, cells):
    assert read("\n".join(map(str, ["x", *cells])))["x"].tolist() == cells


def test_quoted_line_breaks_may_straddle_blocks(read):
    table = read("note,size\n" + '"a\n""b"",\nc",1\n5" nail,2\n' * 300)
    assert table["note"].tolist() == ['a "b", c', '5" nail'] * 300


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n,,\n", "is empty"),
        (HEADER, "no rows of data"),
        (random.Random(0).randbytes(4000), "not text"),
        (gzip.compress(LONG.encode())[:-12], "damaged or unfinished"),
        (HEADER + "Day,1\n" + ROWS, "Line 2 of .* has 2 cells but its header has 3"),
        (LONG + "Day,1,2,3\n" + ROWS * 100, "Line 302 of .* has 4 cells"),
        (LONG + "Day,1", "Line 302 of .* has 2 cells"),
        ("a,b\n1,2,3\n4,5,6\n", "Line 2 of .* has 3 cells"),
        (LONG + 'Day,1,"2\n' + ROWS, "Line 302 of .* quote that is not closed"),
        (LONG + 'Day,1,"2', "Line 302 of .* quote that is not closed"),
        (HEADER + '"Day,1,2\n"Day,3,4\n' + ROWS, "Line 2 of .* quote that is not closed"),
    ],
    ids=lambda value: repr(value[-20:]),
)
def test_a_broken_file_is_refused_with_the_cause(read, content, message):
    with pytest.raises(BnkitError, match=message):
        read(content)


def test_a_path_with_no_table_is_refused(tmp_path):
    with pytest.raises(BnkitError, match="No such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(BnkitError, match="folder with no CSV"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    "options", [{"decimal": ";"}, {"separator": "::"}, {"encoding": "hex"}, {"header_row": 9}]
)
def test_an_unusable_option_is_refused(read, options):
    with pytest.raises(BnkitError):
        read(CLEAN, **options)


@pytest.mark.parametrize(
    ("encoding", "states"),
    [
        ("gbk", ["轻微事故", "死亡事故", "雨天路滑"]),
        ("big5", ["輕微事故", "死亡事故", "雨天路滑"]),
        ("cp1252", ["blessé léger", "tué", "hospitalisé"]),
    ],
)
def test_a_legacy_encoding_is_reported_unless_named(read, encoding, states):
    content = "\n".join(["x", *states * 5]).encode(encoding)
    with pytest.warns(BnkitWarning, match=r"encoding= \(--encoding\)"):
        assert read(content)["x"].tolist() == states * 5
    assert read(content, encoding=encoding)["x"].tolist() == states * 5


@pytest.mark.parametrize("state", ["≥30", "£5+", "ÅÄÖ", "雨"])
def test_utf8_is_never_taken_for_another_encoding(read, state):
    assert read(f"x\n{state}\n")["x"].tolist() == [state]


def test_bytes_that_do_not_decode_are_refused(read):
    with pytest.raises(BnkitError, match="--encoding"):
        read(LONG.encode() + b"tu\xe9,1,2\n", encoding="utf-8")


def test_text_is_read_alike_under_an_ascii_locale(tmp_path):
    (tmp_path / "t.csv").write_bytes("x\n雨\n".encode())
    code = "from bnkit.data.tables import read_table; assert read_table('t.csv').x[0] == '\\u96e8'"
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | locale, check=True)


@pytest.mark.parametrize("rows", [ROWS, ROWS * 100])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_files_joined_end_to_end_lose_their_later_headers(read, rows, mark):
    with pytest.warns(BnkitWarning, match="2 more copies of the header") as notices:
        table = read((mark + HEADER + rows) * 3)
    assert_frame_equal(table, read(HEADER + rows * 3))
    assert len(notices) == 1


@pytest.mark.filterwarnings("ignore:Took line 1")
def test_a_row_of_ticks_that_spell_the_header_is_data(read):
    assert len(read("Speed,Drink\nSpeed,\nSpeed,Drink\n,Drink\n")) == 3


def test_a_first_row_that_often_recurs_is_not_dropped(read):
    with pytest.warns(BnkitWarning, match="looks like data"):
        assert len(read("male,dry\n" + "female,wet\nmale,dry\n" * 20)) == 40
    assert len(read(CLEAN * 2, header_row=1)) == 7


@pytest.mark.parametrize("sums", [",208,301.5", ",,301.5", ",208,", "\n,208,\nSource: made up"])
def test_sums_without_a_label_are_not_data(read, sums):
    with pytest.warns(BnkitWarning, match="totals or notes"):
        assert_frame_equal(read(CLEAN + ROWS + sums), read(CLEAN + ROWS))


@pytest.mark.parametrize("last", [",103,150.75", ",104,60", ",104,", "Day,104,150.75"])
def test_a_last_row_that_is_not_just_sums_is_data(read, last):
    assert len(read(CLEAN + last)) == 4


def test_sums_are_told_below_many_rows(read, monkeypatch):
    monkeypatch.undo()
    with pytest.warns(BnkitWarning, match="line 302"):
        assert len(read(LONG + ",10400,15075")) == 300
