import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest

import bnkit
from tests.drawing.samples import overlay, words
from tests.explorer.reader import BOTH_BROWSERS

DARK_AND_WET = {"light": "dark", "road": "wet"}


@pytest.fixture(scope="module")
def collisions(gb):
    rules = bnkit.mine_rules(gb, "accident_severity").significant().non_redundant()
    return bnkit.combine(bnkit.TAN().fit(gb, "accident_severity"), rules)


@pytest.mark.parametrize("place", ["#rule-list > button", "#canvas .rule"])
def test_clicking_a_rule_makes_it_the_evidence_and_lights_it(visit, graph, network, place):
    explorer = visit(graph)
    explorer.click("#drawsRules")
    explorer.click(place, "80.0%")
    explorer.agrees_with(network, DARK_AND_WET)
    posterior = network.query("sev", DARK_AND_WET)["fatal"]
    assert explorer.all("#rule-list .lit .posterior") == [f"{posterior:.1%}"] * 3
    assert "80.0%" in "".join(explorer.all("#canvas .rule.lit"))
    explorer.click("#onlyMet")
    assert sorted(explorer.all(".confidence")) == ["22.5%", "22.5%", "80.0%"]


def test_filters_narrow_the_list_and_the_drawing(visit, graph):
    explorer = visit(graph)
    explorer.click("#drawsRules")
    explorer.choose("#outcome", "fatal")
    assert explorer.all(".confidence") == ["80.0%", "22.5%", "22.5%"]
    explorer.choose("#length", "Up to 1")
    assert explorer.all(".confidence") == ["22.5%", "22.5%"]
    explorer.choose("#length", "Any")
    explorer.click("#lift")
    explorer.type("2")
    assert explorer.all(".confidence") == ["80.0%"]
    assert len(explorer.all("#canvas .rule")) == 1


def conditions_of(explorer, place):
    lines = explorer.all(f"#rule-list > :nth-child({place}) > div:not(.figures)")
    return lines, {line.split(" ", 1)[1] for line in lines}


@BOTH_BROWSERS
def test_the_rule_that_is_clicked_is_drawn_tied_to_its_variables(visit, collisions):
    explorer = visit(collisions)
    explorer.choose("#outcome", "Fatal")
    explorer.click("#lift")
    explorer.type("3")
    explorer.click("#drawsRules")
    lines, conditions = conditions_of(explorer, 5)
    explorer.click("#rule-list > button", nth=4)
    assert len(explorer.all(".rule")) == len(explorer.in_view(".rule")) == 1
    assert explorer.all(".rule text")[: len(lines)] == lines
    assert len(explorer.all(".tie")) == len(lines) + 1
    assert {*explorer.all(".row[aria-pressed=true] title")} == conditions
    assert len(explorer.in_view(".row[aria-pressed=true]")) == len(lines)
    explorer.click("#top-rules")
    assert len(explorer.all(".rule")) >= 3


@pytest.mark.parametrize("times", [1, 2], ids=["two clicks", "a double click"])
def test_a_rule_stays_under_the_pointer(visit, collisions, times):
    explorer = visit(collisions)
    explorer.click("#drawsRules")
    _, conditions = conditions_of(explorer, 4)
    place = explorer.aim("#rule-list > button", nth=3)
    for _ in range(2 // times):
        explorer.page.mouse.click(*place, click_count=times)
        explorer.settle()
    assert {*explorer.evidence} == conditions
    assert explorer.aim("#rule-list > [aria-pressed=true]") == place


def test_the_saved_picture_says_its_evidence_and_filters(visit, graph, network):
    explorer = visit(graph)
    explorer.toggle("light", "dark")
    explorer.click("#pin")
    explorer.toggle("road", "wet")
    explorer.choose("#outcome", "fatal")
    explorer.click("#lift")
    explorer.type("2")
    explorer.click("#drawsRules")
    texts = words(ET.parse(explorer.download("#save").path()).getroot())
    assert {
        "Given: light = dark, road = wet.",
        "Pinned: light = dark.",
        "Showing 1 of 8 rules. Filters, which leave 1: outcome sev = fatal; lift at least 2.",
        f"{network.query('sev', DARK_AND_WET)['fatal']:.1%}",
    } <= {*texts}
    assert "as pinned (grey)" in " ".join(texts)


def test_many_rules_have_pages_and_many_classes_leave_them_room(visit):
    classes = np.repeat(range(30), 20)
    table = pd.DataFrame({name: [f"{name} {n}" for n in classes] for name in ("a", "b", "c")})
    table["the severity of the collision"] = [f"class {n}" for n in classes]
    explorer = visit(overlay(table, "the severity of the collision", max_length=1))
    assert explorer.all(".pager span") == ["1–25 of 90 rules"]
    assert len(explorer.in_view("#rule-list > button")) >= 4
    seen = []
    for _ in range(4):
        seen += explorer.all("#rule-list > button")
        explorer.click(".pager button", "Next")
    assert len(seen) == len(set(seen)) == 90
    explorer.choose("#outcome", "class 7")
    assert explorer.all("#outcome", "value") == ["class 7"]
    assert explorer.all(".pager span") == ["3 rules"]
