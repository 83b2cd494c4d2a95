"""Finding one's way in a large network, and asking it why."""

import numpy as np

import bnkit
from bnkit.drawing.lettering import bits
from tests.explorer.reader import BOTH_BROWSERS

PATIENT = {"jaundice": "present", "ascites": "present", "sex": "male"}
TYPED = [f"{name} = {state}" for name, state in PATIENT.items()]


@BOTH_BROWSERS
def test_what_moved_is_ranked_and_marked(visit, hepar2):
    explorer = visit(hepar2)
    explorer.search(*TYPED)
    before, after = hepar2.beliefs(), hepar2.beliefs(PATIENT)
    shifts = {name: abs(after[name] - before[name]).max() for name in after.keys() - PATIENT}
    moved = explorer.in_view("#moved b")
    assert moved == sorted(shifts, key=shifts.get, reverse=True)[:15]
    assert moved[:3] == ["PBC", "ama", "ESR"]
    fill = "(name) => getComputedStyle(document.querySelector(`[aria-label=${name}] > path`)).fill"
    assert len({explorer.page.evaluate(fill, name) for name in ("PBC", "ama", "age")}) == 3
    explorer.agrees_with(hepar2, PATIENT)


@BOTH_BROWSERS
def test_a_large_network_opens_on_a_neighbourhood_and_no_text_is_tiny(visit, hepar2):
    explorer = visit(hepar2)
    assert {"PBC"} < explorer.bars().keys() <= {"PBC", *hepar2.markov_blanket("PBC")}
    assert len(explorer.in_view(".variable")) == len(explorer.bars())
    assert explorer.smallest_text >= 10
    explorer.click(".variable > text", "bilirubin", times=2)
    explorer.choose("#scope", "Markov blanket")
    assert explorer.bars().keys() == {"bilirubin", *hepar2.markov_blanket("bilirubin")}
    explorer.choose("#scope", "Whole network")
    assert len(explorer.bars()) == 70
    assert "bilirubin" in explorer.all("#names span")
    for _ in range(5):
        assert explorer.smallest_text >= 10
        explorer.click("#zoom-in")
    explorer.search("fatigue")
    assert len(explorer.in_view("[aria-label=fatigue] .row")) == 2


def test_search_narrows_as_you_type(visit, hepar2):
    explorer = visit(hepar2)
    explorer.type("/hb")
    assert explorer.in_view("#found li")[:2] == ["hbsag", "hbeag"]
    explorer.type("sAG_")
    assert explorer.all("#found li") == [
        "hbsag_anti",
        "hbsag_anti = absent",
        "hbsag_anti = present",
    ]
    explorer.type("", "ArrowDown", "Enter")
    assert explorer.evidence == ["hbsag_anti = absent"]
    explorer.type("zzz")
    assert explorer.all("#found li") == ["Nothing matches."]


def test_a_target_ranks_the_findings_and_what_to_observe_next(visit, hepar2):
    explorer = visit(hepar2)
    explorer.search(*TYPED)
    explorer.click("#tab-target")
    explorer.choose("#aim", "Cirrhosis")
    now = hepar2.query("Cirrhosis", PATIENT)

    def impact(name):
        others = {other: state for other, state in PATIENT.items() if other != name}
        return abs(now - hepar2.query("Cirrhosis", others)).max()

    def information(name):
        joint = hepar2.query(["Cirrhosis", name], PATIENT).unstack().to_numpy()
        return (joint * np.log2(joint / np.outer(joint.sum(axis=1), joint.sum(axis=0)))).sum()

    assert explorer.all("#impacts b") == sorted(PATIENT, key=impact, reverse=True)
    worth = {name: information(name) for name in {*hepar2.variables} - {*PATIENT, "Cirrhosis"}}
    best = sorted(worth, key=worth.get, reverse=True)[:15]
    assert explorer.all("#worth li") == [name + bits(worth[name]) for name in best]


@BOTH_BROWSERS
def test_an_intervention_is_compared_with_a_pinned_observation(visit, causal):
    explorer = visit(causal)
    explorer.toggle("speed", "fast")
    explorer.click("#pin")
    explorer.click("#intervene")
    explorer.toggle("speed", "fast")
    assert explorer.evidence == ["do(speed = fast)"]
    assert explorer.bars()["harm"]["bad"][:2] == ["60.0%", "+22.1"]  # 0.4 * 0.3 + 0.6 * 0.8
    explorer.agrees_with(causal.do({"speed": "fast"}), {}, causal.beliefs({"speed": "fast"}))
    assert explorer.all(".arc.cut", "ariaLabel") == ["Arrow from age to speed"]
    assert "pinned: speed = fast" in explorer.all("#key span")
    explorer.click("#pin")
    explorer.click("#observe")
    explorer.toggle("harm", "bad")
    explorer.agrees_with(causal.do({"speed": "fast"}), {"harm": "bad"}, causal.beliefs())


def test_a_finding_that_only_an_intervention_allows_is_still_ranked(visit):
    tables = {"switch": {"off": 1, "on": 0}, "lamp": [[1, 0], [0, 1]], "moth": [[1, 0], [0.5, 0.5]]}
    explorer = visit(bnkit.make_network([("switch", "lamp"), ("lamp", "moth")], tables))
    explorer.click("#intervene")
    explorer.toggle("switch", "on")
    explorer.click("#observe")
    explorer.toggle("lamp", 1)
    explorer.click("#tab-target")
    explorer.choose("#aim", "moth")
    assert explorer.all("#impacts b") == ["lamp"]
    assert explorer.all("#problem", "hidden") == [True]
