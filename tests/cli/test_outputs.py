import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import bnkit

IDS = ["001aB", "001Ab", "1.10", "+4412", "NA", "1.1", " x", "7"]
READERS = {
    "p.csv": pd.read_csv,
    "p.csv.gz": pd.read_csv,
    "p.tsv": lambda path, **options: pd.read_csv(path, sep="\t", **options),
    "p.XLSX": lambda path, **options: pd.read_excel(path, engine="openpyxl", **options),
    "p.parquet": lambda path, **_: pd.read_parquet(path),
}


@pytest.fixture
def fitted(run, crashes):
    crashes.assign(id=IDS).to_csv("crashes.csv", index=False)
    assert run("fit crashes.csv --target sev --drop id --model nb --out model.json").code == 0


@pytest.mark.usefixtures("fitted")
@pytest.mark.parametrize("name", READERS)
def test_an_output_has_the_format_of_its_suffix_and_ids_as_written(run, name):
    assert run(f"predict model.json crashes.csv --keep id --out {name}").err == ""
    table = READERS[name](name, dtype={"id": str}, keep_default_na=False)
    assert table["id"].tolist() == IDS
    assert table["P(serious)"].tolist() == pytest.approx([1 / 3] * 4 + [2 / 3] * 4)
    run(f"rules crashes.csv --target sev --drop id --out {name}")
    assert "light = dark" in READERS[name](name)["antecedent"].tolist()


@pytest.mark.usefixtures("fitted")
def test_kept_columns_of_parquet_keep_their_types(run, crashes):
    kept = {
        "long": pd.array([2**60 + 1, None] * 4, "Int64"),
        "at": pd.date_range("2024-01-01", periods=8, tz="Asia/Tokyo"),
    }
    crashes.assign(**kept).to_parquet("new.parquet", row_group_size=3)
    run("predict model.json new.parquet --keep long --keep at --out p.parquet")
    found = pd.read_parquet("p.parquet", dtype_backend="numpy_nullable")
    pd.testing.assert_frame_equal(found[list(kept)], pd.DataFrame(kept))
    assert "1152921504606846977," in run("predict model.json new.parquet --keep long").out


def test_a_formula_stays_text_in_a_workbook(tmp_path):
    import openpyxl

    bnkit.write_table(pd.DataFrame({"=a": ["=1+1", "https://example.org"]}), tmp_path / "t.xlsx")
    cells = [cell for (cell,) in openpyxl.load_workbook(tmp_path / "t.xlsx").active]
    assert [(cell.data_type, cell.hyperlink) for cell in cells] == [("s", None)] * 3


@pytest.mark.usefixtures("fitted")
@pytest.mark.parametrize(
    "line",
    [
        "predict model.json crashes.csv --out crashes.csv",
        "predict model.json crashes.csv --out model.json",
        "predict model.json crashes.csv --out link.csv",
        "predict model.json parts --out parts/rules.csv",
        "rules crashes.csv --target sev --out ./crashes.csv",
        "stats19 crashes.csv --out crashes.csv",
        "fit crashes.csv --target sev --out crashes.csv",
        "learn crashes.csv --out crashes.csv",
        "convert model.json model.json --unweighted",
        "analyze parts/rules.csv --target sev --out parts",
    ],
)
def test_an_output_never_replaces_an_input(run, line):
    Path("link.csv").symlink_to("crashes.csv")
    Path("parts").mkdir()
    shutil.copy("crashes.csv", "parts/rules.csv")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert "since it is an input" in run(line).err
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


@pytest.mark.usefixtures("fitted")
@pytest.mark.parametrize("name", ["p.xls", "p.json", "p.csv.zip", "p.xlsx.gz"])
def test_a_format_that_cannot_be_written_is_refused(run, name):
    assert "Cannot write a table as" in run(f"predict model.json crashes.csv --out {name}").err
    assert not Path(name).exists()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and modes")
def test_termination_leaves_no_draft_and_a_draft_is_never_more_open(tmp_path):
    target = tmp_path / "private.csv"
    target.touch(0o600)
    code = """
import sys, time, bnkit, pandas
def pieces():
    yield pandas.DataFrame({"name": ["someone"]})
    print(flush=True)
    time.sleep(100)
bnkit.write_table(pieces(), sys.argv[1])
"""
    with subprocess.Popen([sys.executable, "-c", code, target], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600] * 2
        process.terminate()
    assert (process.returncode, list(tmp_path.iterdir())) == (-signal.SIGTERM, [target])
