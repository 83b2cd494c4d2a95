import re
from dataclasses import replace
from itertools import combinations

import pandas as pd
import pytest

import bnkit
from bnkit.drawing.columns import settled
from bnkit.drawing.rendering import draw
from bnkit.io.graphs import graph_of
from tests.drawing.samples import (
    SVG,
    arcs,
    boxes,
    chain,
    groups,
    interacting,
    overlay,
    texts,
    words,
)


def cards(picture):
    return [words(group) for group in groups(picture, "rule").values()]


def points(path):
    return [tuple(map(float, xy)) for xy in re.findall(r"(-?[\d.]+),(-?[\d.]+)", path.get("d"))]


def extent(group):
    xs, ys = zip(*points(group.find(f"{SVG}path")))
    return min(xs), min(ys), max(xs), max(ys)


def test_a_card_gives_the_rule_with_its_confidence_count_and_lift(crashes):
    picture = draw(bnkit.mine_rules(crashes, "sev", min_support=0.01))
    assert sorted(cards(picture)) == [
        ["If light = dark", "then sev = serious in 75.0%", "3 of 4 rows · lift 1.50"],
        ["If light = day", "then sev = slight in 75.0%", "3 of 4 rows · lift 1.50"],
    ]
    assert "Showing 2 of 2 rules." in texts(picture)


@pytest.mark.parametrize("as_graph", [False, True])
def test_each_class_gets_its_top_rules_and_the_total_is_given(as_graph):
    rules = bnkit.mine_rules(chain(6), "x0", min_support=0.01)
    picture = draw(graph_of(rules) if as_graph else rules, rules=2)
    shown = {picture.subjects[id].id for id in groups(picture, "rule")}
    assert shown == {node.id for node in graph_of(rules.top(2)).nodes_of("rule")}
    assert f"Showing 4 of {len(rules)} rules: the top 2 for each outcome." in texts(picture)


def test_an_empty_rule_set_draws_alone_and_over_a_network(crashes):
    rules = bnkit.mine_rules(crashes, "sev", min_support=0.9)
    for thing in (rules, overlay(crashes, min_support=0.9)):
        assert "There are no rules to show." in texts(draw(thing))
    assert not groups(draw(rules.item_network()), "item")


def test_many_consequents_get_one_rule_each_unless_more_are_asked_for():
    baskets = [[f"a{n}", f"b{n}"] for n in range(20) for _ in range(3)]
    rules = bnkit.mine_rules(baskets, None, min_support=0.01)
    picture = draw(rules)
    assert len(cards(picture)) == 15
    assert "each of the 15 outcomes with the highest lift, of 40" in " ".join(texts(picture))
    assert all(re.fullmatch(r"If [ab]\d+", card[0]) for card in cards(picture))
    assert len(cards(draw(rules, rules=1))) == 40


def test_a_line_leaves_the_row_of_each_state_that_a_rule_names():
    picture = draw(overlay(interacting()))
    rows = {
        (words(box)[0], text.text): (extent(box)[2], float(text.get("y")) - 4)
        for box in groups(picture, "variable").values()
        for text in box.iter(f"{SVG}text")
    }
    for id in groups(picture, "rule"):
        starts = [points(tie.find(f"{SVG}path"))[0] for tie in groups(picture, f"of{id}").values()]
        for item in picture.subjects[id].antecedent:
            assert pytest.approx(rows[item.variable, item.state], abs=5) in starts


def test_rules_of_one_class_share_a_colour_that_no_other_class_has():
    picture = draw(overlay(interacting()))
    fills = {
        (picture.subjects[id].consequent.state, card.find(f"{SVG}path").get("fill"))
        for id, card in groups(picture, "rule").items()
    }
    assert len(fills) == len(dict(fills)) == len(set(dict(fills).values())) == 2


def test_a_missed_interaction_is_marked_with_the_figure_of_the_network():
    table = interacting()
    network = bnkit.NaiveBayes().fit(table, "sev").network_
    posterior = network.query("sev", {"light": "dark", "road": "wet"})["fatal"]
    [card] = [c for c in cards(draw(overlay(table))) if "then sev = fatal in 80.0%" in c]
    assert card[-1] == f"Missed by the network, which says {posterior:.1%}"


def test_the_widest_miss_is_shown_even_if_it_is_not_at_the_top():
    graph = overlay(chain(6), "x0")
    *_, narrow, wide = (n for n in graph.nodes_of("rule") if n.id.endswith("-> x0=0"))
    marks = {narrow.id: {"missed": True, "gap": 0.1}, wide.id: {"missed": True, "gap": -0.4}}
    calm = {"missed": False, "gap": None, "posterior": None}
    nodes = tuple(n._replace(data=n.data | calm | marks.get(n.id, {})) for n in graph.nodes)
    picture = draw(replace(graph, nodes=nodes), rules=1)
    shown = {picture.subjects[id].id for id in groups(picture, "rule")}
    assert (len(shown), wide.id in shown, narrow.id in shown) == (3, True, False)


def test_the_legend_speaks_of_misses_only_if_one_is_drawn(crashes):
    assert "network misses" in " ".join(texts(draw(overlay(interacting()))))
    assert "network misses" not in " ".join(texts(draw(overlay(crashes))))


@pytest.mark.parametrize("target", ["x0", None])
@pytest.mark.parametrize("learner", ["tan", "search"])
def test_an_overlay_keeps_the_arcs_and_no_boxes_overlap(learner, target):
    table = chain(12)
    model = bnkit.TAN().fit(table, "x0") if learner == "tan" else bnkit.learn_network(table)
    picture = draw(bnkit.combine(model, bnkit.mine_rules(table, target, max_length=2)))
    edges = getattr(model, "network_", model).edges
    assert set(arcs(picture)) == {arc for arc in edges if learner == "search" or arc[0] != "x0"}
    assert set(boxes(picture)) == set(table)
    for a, b in combinations(map(extent, groups(picture, "node").values()), 2):
        assert a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]


def test_boxes_that_wish_for_one_place_share_the_shift():
    assert settled([100, 0, 0], [10, 10, 30]) == [100, 10, -10]


def test_an_item_network_counts_the_rules_of_each_item():
    table = pd.DataFrame({"a": [*"yynn"], "b": [*"yynn"], "sev": ["bad", "bad", "ok", "ok"]})
    picture = draw(bnkit.mine_rules(table, "sev", min_support=0.01).item_network("bad"))
    items = sorted(map(words, groups(picture, "item").values()))
    assert items == [["a", "y", "in 2 rules"], ["b", "y", "in 2 rules"]]
    assert len(groups(picture, "edge")) == 1


def test_a_large_item_network_shows_its_top_and_says_so():
    rules = bnkit.mine_rules(chain(12), "x0", min_support=0.01, max_length=2)
    picture = draw(rules.item_network())
    assert len(groups(picture, "item")) == 16
    assert "Showing 16 of 22 conditions" in " ".join(texts(picture))


@pytest.mark.parametrize("count", [-1, 1.5, "all"])
def test_the_number_of_rules_must_be_a_count(crashes, count):
    with pytest.raises(bnkit.BnkitError, match="whole number"):
        draw(overlay(crashes), rules=count)
