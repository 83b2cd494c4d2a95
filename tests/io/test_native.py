import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import bnkit
from tests.oracles import random_tan, with_gaps

AWKWARD = ["(30, 55]", "<30", ">30", "dark, unlit", 'a"b', "雨", "time=07:00", 30, "30", 70]


@pytest.fixture(scope="module")
def things():
    table = with_gaps(random_tan(0).sample(300, 0), 0.1, 0).assign(
        odd=AWKWARD * 30, age=np.arange(300) / 7
    )
    model, rules = (
        bnkit.TAN(weights="learned").fit(table, "y"),
        bnkit.mine_rules(table, "y", max_length=2, group=table.index // 2),
    )
    return {
        "model": model,
        "network": model.network_,
        "mixture": bnkit.AODE().fit(table, "y").network_,
        "rules": rules,
        "compared": bnkit.compare_rules(rules, model),
        "no rules": bnkit.mine_rules(table, "y", min_support=0.9),
        "baskets": bnkit.mine_rules([["tea", "milk"], ["tea", "milk"], ["jam"]]),
        "items": rules.item_network("s0"),
        "graph": bnkit.combine(model, rules),
    }


@pytest.mark.parametrize(
    "name", ["network", "mixture", "rules", "compared", "no rules", "baskets", "items", "graph"]
)
def test_what_was_saved_comes_back_exactly(things, name, tmp_path):
    bnkit.save(things[name], tmp_path / "first.json")
    loaded = bnkit.load(tmp_path / "first.json")
    assert loaded == things[name]
    bnkit.save(loaded, tmp_path / "second.json")
    assert (tmp_path / "first.json").read_bytes() == (tmp_path / "second.json").read_bytes()


def test_awkward_states_keep_their_types(things, tmp_path):
    bnkit.save(things["network"], tmp_path / "network.json")
    assert sorted(map(repr, bnkit.load(tmp_path / "network.json").states("odd"))) == sorted(
        map(repr, AWKWARD)
    )


def test_a_lone_variable_survives(tmp_path):
    network = bnkit.fit_network(pd.DataFrame({"a": [0, 1], "b": [0, 1], "z": [0, 1]}), [("a", "b")])
    bnkit.save(network, tmp_path / "network.json")
    graph = bnkit.to_networkx(bnkit.load(tmp_path / "network.json"))
    assert (list(graph), list(graph.edges)) == (["a", "b", "z"], [("a", "b")])


def test_the_file_is_node_link_json_in_which_items_join_rules_to_variables(crashes, tmp_path):
    overlay = bnkit.combine(
        bnkit.mine_rules(crashes, "sev").for_class("serious"), bnkit.TAN().fit(crashes, "sev")
    )
    bnkit.save(overlay, tmp_path / "graph.json")
    graph = nx.node_link_graph(json.loads((tmp_path / "graph.json").read_bytes()), edges="edges")
    assert nx.utils.graphs_equal(graph, bnkit.to_networkx(overlay))
    rule = "light='dark' -> sev='serious'"
    assert set(graph.edges(data="kind")) == {
        ("sev", "light", "dependency"),
        ("light='dark'", "light", "state-of"),
        ("sev='serious'", "sev", "state-of"),
        ("light='dark'", rule, "antecedent"),
        (rule, "sev='serious'", "consequent"),
    }


def test_an_item_network_counts_the_rules_of_each_item_and_pair(things):
    antecedents = [
        {f"{name}={state!r}" for name, state in rule.antecedent}
        for rule in things["rules"].for_class("s0")
    ]
    for node in things["items"].nodes_of("item"):
        assert node.data["rules"] == sum(node.id in items for items in antecedents)
    pairs = {
        frozenset(edge[:2]): edge.data["rules"]
        for edge in things["items"].edges_of("co-occurrence")
    }
    assert pairs == {frozenset(items): 1 for items in antecedents if len(items) == 2}


def mutated(document, rng):
    """The document with one value, at any depth, removed or replaced."""
    copy = holder = json.loads(json.dumps(document))
    while True:
        key = (
            list(holder)[rng.integers(len(holder))]
            if isinstance(holder, dict)
            else int(rng.integers(len(holder)))
        )
        if not (isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.85):
            break
        holder = holder[key]
    junk = [None, -1, 7, "x", [], {}, [[1]], True]
    if (choice := rng.integers(len(junk) + 2)) < len(junk):
        holder[key] = junk[choice]
    else:
        del holder[key]
    return copy


@pytest.mark.filterwarnings("ignore::bnkit.BnkitWarning")
@pytest.mark.parametrize("name", ["model", "rules", "graph"])
def test_a_damaged_file_is_refused_or_still_works(crashes, name, tmp_path):
    table = crashes.assign(age=np.arange(8) / 3)
    model, rules = (
        bnkit.TAN(weights="learned").fit(table, "sev"),
        bnkit.mine_rules(table, "sev", max_length=1),
    )
    path, rng, refused = tmp_path / "file.json", np.random.default_rng(0), 0
    bnkit.save({"model": model, "rules": rules, "graph": bnkit.combine(model, rules)}[name], path)
    document = json.loads(path.read_bytes())
    for _ in range(300):
        path.write_text(json.dumps(mutated(document, rng)))
        try:
            loaded = bnkit.load(path)
            assert "digraph" in bnkit.draw(loaded).source
            if hasattr(loaded, "predict_proba"):
                np.testing.assert_allclose(loaded.predict_proba(table).sum(axis=1), 1)
            if isinstance(loaded, bnkit.RuleSet):
                assert len(loaded.to_frame()) == loaded.thresholds["rules"].sum()
        except bnkit.BnkitError:
            refused += 1
    assert refused > 150


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "not a bnkit graph"),
        ("[" * 100_000, "nested too deeply"),
        ('{"format": "bnkit", "version": 3}', "version 3"),
    ],
    ids=range(4),
)
def test_a_file_that_is_no_model_is_named(content, message, tmp_path):
    (tmp_path / "model.json").write_text(content)
    with pytest.raises(bnkit.BnkitError, match=rf"model\.json.*{message}"):
        bnkit.load(tmp_path / "model.json")
