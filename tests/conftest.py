import io
import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest
from hypothesis import settings

import bnkit
from bnkit.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real public tables and networks."""
    if not os.environ.get("BNKIT_DATA"):
        pytest.skip("BNKIT_DATA does not name the folder of real data")
    return Path(os.environ["BNKIT_DATA"])


@pytest.fixture
def crashes():
    """Eight crashes: three of four are serious in the dark, and one of four by day."""
    light = ["day"] * 4 + ["dark"] * 4
    sev = ["slight"] * 3 + ["serious", "slight"] + ["serious"] * 3
    return pd.DataFrame({"light": light, "sev": sev})


@pytest.fixture(scope="session")
def gb(data):
    """Great Britain's collisions of 2019, without the casualty count."""
    table = bnkit.read_table(data / "crashes/stats19_2019_gb_collisions_labelled.csv.gz")
    return table.drop(columns="number_of_casualties")


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def table(self):
        return pd.read_csv(io.StringIO(self.out))


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """Runs the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        with pytest.raises(SystemExit) as ending:
            main([*line.split(), *map(str, more)])
        out, err = capfd.readouterr()
        return Outcome(
            ending.value.code,
            out,
            "".join(
                e for e in err.splitlines(True) if "..." not in e[-4:] and "Compiling" not in e
            ),
        )

    return run


_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=_OFFLINE)


@pytest.fixture
def page(browser):
    """A page in headless Chromium. An error in its console fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        page = context.new_page()
        page.on("console", lambda entry: entry.type == "error" and errors.append(entry.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
    assert not errors
