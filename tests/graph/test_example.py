import runpy
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def example(tmp_path, monkeypatch, capsys):
    def run(*files):
        monkeypatch.setattr(sys, "argv", ["example", *map(str, files), "--out", str(tmp_path)])
        runpy.run_path(str(ROOT / "examples/street_lighting.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_the_lighting_study_runs_on_simulated_rows(example, tmp_path):
    printed = example()
    assert printed.startswith("These rows are simulated")
    assert "This assumes that the arcs are causes" in printed
    assert len(list(tmp_path.glob("*.svg"))) == 3


def test_the_lighting_study_gives_the_figures_of_its_page(example, data):
    printed = example(data / "crashes/stats19_2024_west_yorkshire_collisions.csv.gz")
    page = (ROOT / "docs/modelling.md").read_text("utf-8")
    for figure in ("0 of 3", "-11,151", "-11,011", "32.1%", "32.0%", "36.2%", "36.0%", "45.3%"):
        assert figure in printed
        assert figure in page
