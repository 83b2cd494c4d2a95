"""What version 0.1.0 saved still loads, and gives the answers that it gave."""

import json
from pathlib import Path

import pytest

import bnkit

FOLDER = Path(__file__).parent / "version1"
ANSWERS = json.loads((FOLDER / "answers.json").read_text())
CRASHES = FOLDER / "crashes.csv"
pytestmark = pytest.mark.filterwarnings("ignore:Read 'limit' as numbers")


@pytest.fixture
def table():
    return bnkit.read_table(CRASHES, missing={"age": [-1]})


@pytest.mark.parametrize("name", ["tan", "weighted", "aode", "auto", "own"])
def test_classifiers(name, table, tmp_path):
    bnkit.save(bnkit.load(FOLDER / f"{name}.json.gz"), tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text())["version"] == 2
    for model in map(bnkit.load, (FOLDER / f"{name}.json.gz", tmp_path / "again.json")):
        for rows in (CRASHES, table):
            assert model.predict_proba(rows)[:12, 0] == pytest.approx(ANSWERS[name], abs=1e-12)
    assert model.partial_fit(CRASHES, "severity").network_.members[0].support.rows == 240


@pytest.mark.parametrize("suffix", ["json", "bif", "xmlbif", "net", "xdsl"])
def test_networks(suffix, table):
    network = bnkit.load(FOLDER / f"network.{suffix}.gz")
    assert network == bnkit.load(FOLDER / "tan.json.gz").network_
    for rows in (CRASHES, table):
        assert network.log_likelihood(rows) == pytest.approx(ANSWERS["network"], abs=1e-9)


def test_mixtures_rules_and_graphs(table):
    def loaded(name):
        return bnkit.load(FOLDER / f"{name}.json.gz")

    assert loaded("mixture").log_likelihood(table) == pytest.approx(ANSWERS["mixture"], abs=1e-9)
    assert list(map(str, loaded("rules"))) == ANSWERS["rules"]
    assert loaded("baskets") == bnkit.mine_rules([["tea", "milk"], ["tea", "milk"], ["jam"]])
    assert loaded("items").edges == loaded("rules").item_network("serious").edges
    assert len(loaded("overlay").nodes_of("rule")) == len(ANSWERS["rules"])
    assert "limit" in bnkit.draw(loaded("overlay"), evidence={"wet": True}).source
