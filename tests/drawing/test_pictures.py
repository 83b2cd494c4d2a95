import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import graphviz
import pandas as pd
import pytest

import bnkit
from tests.drawing.samples import (
    SVG,
    arcs,
    boxes,
    chain,
    coins,
    groups,
    interacting,
    named,
    overlay,
    texts,
    words,
)

STARTS = {"svg": b"<?xml", "png": b"\x89PNG", "pdf": b"%PDF", "dot": b"digraph"}
YELLOW = "#fbf3b0"


@pytest.fixture
def network(crashes):
    return bnkit.fit_network(crashes, [("light", "sev")], alpha=0)


def marked(picture):
    """The states on a yellow ground."""
    rows = (row for box in groups(picture, "variable").values() for row in box.iter(f"{SVG}a"))
    return [words(row)[0] for row in rows if row[0].get("fill") == YELLOW]


def test_another_process_with_no_path_writes_the_same_bytes_in_silence(tmp_path):
    graph = overlay(interacting())
    bnkit.save(graph, tmp_path / "graph.json")
    script = f"""import bnkit
for suffix in {[*STARTS]}: bnkit.draw(bnkit.load("graph.json"), "other." + suffix)"""
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env={"PATH": ""}, capture_output=True
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, b"", b"")
    for suffix, start in STARTS.items():
        bnkit.draw(graph, tmp_path / f"own.{suffix}")
        content = (tmp_path / f"own.{suffix}").read_bytes()
        assert content.startswith(start)
        assert content == (tmp_path / f"other.{suffix}").read_bytes()


def test_the_digraph_pipes_renders_and_displays_with_no_dot(network, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    picture = bnkit.draw(network)
    assert isinstance(picture, graphviz.Digraph)
    assert picture.pipe().startswith(b"%PDF")
    assert ">light<" in picture.copy()._repr_mimebundle_()["image/svg+xml"]
    path = picture.render("net", directory=tmp_path, format="png", cleanup=True)
    assert [*tmp_path.iterdir()] == [Path(path)] == [tmp_path / "net.png"]
    picture.render(outfile=tmp_path / "net.svg")
    assert (tmp_path / "net.svg").read_bytes() == picture.pipe(format="svg")


def test_threads_draw_the_same_picture():
    graph = overlay(interacting())
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: bnkit.draw(graph).svg(), range(12)))) == 1


@pytest.mark.parametrize(
    ("name", "message"), [("net.gif", "must end in .svg"), ("absent/net.svg", "Cannot write")]
)
def test_a_bad_path_is_one_sentence_and_leaves_nothing(network, tmp_path, name, message):
    with pytest.raises(bnkit.BnkitError, match=message):
        bnkit.draw(network, tmp_path / name)
    assert not [*tmp_path.iterdir()]


def test_a_table_is_not_drawable(crashes):
    with pytest.raises(bnkit.BnkitError, match="not a DataFrame"):
        bnkit.draw(crashes)


def test_empty_evidence_shows_the_priors(network):
    picture = bnkit.draw(network, evidence={})
    assert boxes(picture)["sev"] == ["serious", "50.0%", "·", "slight", "50.0%", "·"]
    assert not marked(picture)
    assert not any(line.startswith("Evidence") for line in texts(picture))


def test_evidence_is_marked_and_moves_the_bars(network):
    picture = bnkit.draw(network, evidence={"Light": "Dark"})
    assert boxes(picture)["sev"] == ["serious", "75.0%", "+25.0", "slight", "25.0%", "−25.0"]
    assert marked(picture) == ["dark"]


@pytest.mark.parametrize(("finding", "states"), [(None, []), (["dark", "day"], ["dark", "day"])])
def test_a_gap_is_no_evidence_and_a_set_of_states_is(network, finding, states):
    assert marked(bnkit.draw(network, evidence={"light": finding})) == states


def test_of_many_states_the_observed_one_and_the_rest_together_are_shown():
    network = bnkit.fit_network(pd.DataFrame({"make": [f"m{n}" for n in range(100)]}), [])
    picture = bnkit.draw(network, evidence={"make": "m77"})
    assert marked(picture) == ["m77"]
    assert boxes(picture)["make"][-3:] == ["93 others", "0.0%", "−93.0"]


def test_rules_that_the_evidence_meets_are_lit():
    picture = bnkit.draw(overlay(interacting()), evidence={"light": "dark"})
    lit = [words(g)[0] for g in groups(picture, "rule").values() if g[0].get("fill") == YELLOW]
    assert lit == ["If light = dark"]
    assert "unweighted network" in " ".join(texts(picture))


@pytest.mark.parametrize(
    ("evidence", "message"), [({"light": "night"}, "no state 'night'"), ("dark", "must map")]
)
def test_bad_evidence_is_named(network, evidence, message):
    with pytest.raises(bnkit.BnkitError, match=message):
        bnkit.draw(network, evidence=evidence)


def test_stability_is_written_on_each_arc_and_an_unstable_one_is_dashed():
    network = bnkit.fit_network(chain(4), [("x0", "x1"), ("x1", "x2"), ("x2", "x3")])
    found = pd.DataFrame({"parent": ["x0", "x2"], "child": ["x1", "x1"], "stability": [0.97, 0.3]})
    lines = arcs(bnkit.draw(network, stability=found)).values()
    shown = [(line["label"].strip(), "stroke-dasharray" in line) for line in lines]
    assert shown == [("97%", False), ("30%", True), ("0%", True)]
    with pytest.raises(bnkit.BnkitError, match="from 0 to 1"):
        bnkit.draw(network, stability=found.assign(stability=97))
    with pytest.raises(bnkit.BnkitError, match="columns parent, child, stability"):
        bnkit.draw(network, stability=found.drop(columns="child"))


def test_a_difference_tells_shared_reversed_and_lone_arcs_apart(tmp_path):
    first = bnkit.fit_network(coins(4), [("x0", "x1"), ("x1", "x2"), ("x2", "x3")])
    second = bnkit.fit_network(coins(5), [("x0", "x1"), ("x2", "x1"), ("x0", "x4")])
    picture = bnkit.draw_difference(first, second, tmp_path / "both.svg", names=("old", "new"))
    assert {arc: line["stroke"] for arc, line in arcs(picture).items()} == {
        ("x0", "x1"): "#1c2530",
        ("x1", "x2"): "#1c2530",
        ("x2", "x3"): "#0072b2",
        ("x0", "x4"): "#d55e00",
    }
    assert set(texts(picture)) >= {
        "Directed otherwise, and drawn as in old: 2 arcs",
        "Only in old: 1 arc",
        "Only in new: 1 arc",
        "Variables only in new: x4.",
    }
    assert (tmp_path / "both.svg").exists()
    assert "Only in" not in " ".join(texts(bnkit.draw_difference(first, first)))


def test_rules_have_no_difference(network, crashes):
    with pytest.raises(bnkit.BnkitError, match="between two networks"):
        bnkit.draw_difference(network, bnkit.mine_rules(crashes, "sev"))


@pytest.mark.parametrize("font", ["Arial", "DejaVu Sans"])
@pytest.mark.parametrize(
    "label", ["Not at junction or within 20 metres", "夜间无路灯照明且路面湿滑" * 3, "MWMW%" * 12]
)
def test_labels_fit_their_boxes_whatever_the_font(page, label, font):
    svg = bnkit.draw(overlay(named(label)), evidence={}).svg()
    page.set_content(f"<style>text {{ font-family: {font} }}</style>{svg}")
    spills = page.evaluate(
        """() => [...document.querySelectorAll(".node text")].filter((text) => {
            const inner = text.getBBox();
            const outer = text.closest(".node").querySelector("path").getBBox();
            return inner.x < outer.x || inner.x + inner.width > outer.x + outer.width;
        }).map((text) => text.textContent)"""
    )
    assert spills == []
