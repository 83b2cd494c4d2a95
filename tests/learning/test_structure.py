from itertools import permutations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score

import bnkit
from tests.oracles import network_with, random_tan, with_gaps

seeds = st.integers(0, 10_000)


def attribute_arcs(model):
    return {arc for arc in model.network_.edges if arc[0] != model.network_.variables[0]}


def statistics_of(table, target="y", **options):
    seen = []
    bnkit.BayesianNetworkClassifier(lambda s: seen.append(s) or {}, **options).fit(table, target)
    return seen[0]


def information(table, a, b):
    return sum(
        len(part) * mutual_info_score(part[a], part[b]) for _, part in table.groupby("y")
    ) / len(table)


@given(seeds, st.sampled_from([60, 700]))
def test_tan_is_the_maximum_spanning_tree(seed, rows):
    table = random_tan(seed, attributes=5, concentration=3).sample(rows, seed)
    weights = statistics_of(table).conditional_mutual_information()
    assert weights.loc["x0", "x3"] == pytest.approx(information(table, "x0", "x3"), abs=1e-9)
    model = bnkit.TAN(root="x2").fit(table, "y")
    assert nx.is_arborescence(nx.DiGraph(attribute_arcs(model)))
    assert model.network_.parents("x2") == ["y"]
    best = nx.maximum_spanning_tree(nx.from_pandas_adjacency(weights)).size("weight")
    assert sum(weights.loc[arc] for arc in attribute_arcs(model)) == pytest.approx(best)


def test_column_order_does_not_change_a_tied_tree():
    column = ["p", "q", "p", "p", "q", "q"]
    table = pd.DataFrame({"a": column, "b": column, "c": column, "y": [0, 0, 0, 1, 1, 1]})
    trees = {
        frozenset(attribute_arcs(bnkit.TAN().fit(table[[*order, "y"]], "y")))
        for order in permutations("abc")
    }
    assert trees == {frozenset([("a", "b"), ("a", "c")])}


@given(seeds, st.permutations(list(permutations(["x0", "x1", "x2", "x3"], 2))))
def test_a_constrained_tree_is_the_best_that_obeys(seed, arcs):
    table = random_tan(seed, concentration=3).sample(200, seed)
    required, forbidden, names = arcs[:1], arcs[1:4], list(table.columns[1:])
    weights = statistics_of(table).conditional_mutual_information()
    forests = [
        {(p, c) for p, c in zip(parents, names) if p}
        for parents in product([None, *names], repeat=4)
    ]
    allowed = [
        f
        for f in forests
        if f >= set(required)
        and not f & set(forbidden)
        and nx.is_directed_acyclic_graph(nx.DiGraph(f))
    ]
    found = attribute_arcs(bnkit.TAN(required=required, forbidden=forbidden).fit(table, "y"))
    assert found in allowed
    assert sum(weights.loc[arc] for arc in found) == pytest.approx(
        max(sum(weights.loc[arc] for arc in f) for f in allowed)
    )


@pytest.mark.parametrize("kind", [bnkit.NaiveBayes, bnkit.KDB, bnkit.AODE, bnkit.AutoClassifier])
def test_every_topology_obeys_the_analyst(kind):
    table = random_tan(0).sample(500, 0)
    model = kind(required=[("x3", "x0")], forbidden=[("x0", "x1"), ("x1", "x0")]).fit(table, "y")
    for term in model.predictor_.terms:
        assert ("x3", "x0") in term.network.edges
        assert not {("x0", "x1"), ("x1", "x0")} & set(term.network.edges)


def test_kdb_takes_the_k_most_telling_earlier_attributes():
    table = random_tan(1, attributes=6).sample(1000, 0)
    ranking = sorted(
        table.columns[1:], key=lambda name: -mutual_info_score(table[name], table["y"])
    )
    network = bnkit.KDB(k=2).fit(table, "y").network_
    for place, child in enumerate(ranking):
        best = sorted(ranking[:place], key=lambda parent: -information(table, parent, child))[:2]
        assert network.parents(child) == ["y", *best]


def test_a_users_topology_gets_em_weights_and_saving(tmp_path):
    def hub(statistics):
        best = statistics.mutual_information().index[0]
        return {name: [best] for name in statistics.attributes if name != best}

    table = with_gaps(random_tan(2).sample(400, 0), 0.2, 0)
    model = bnkit.BayesianNetworkClassifier(hub, weights="learned").fit(table, "y")
    assert len({parent for parent, _ in attribute_arcs(model)}) == 1
    assert model.history_[-1] > model.history_[0]
    bnkit.save(model, tmp_path / "hub.json")
    loaded = bnkit.load(tmp_path / "hub.json")
    np.testing.assert_array_equal(loaded.predict_proba(table), model.predict_proba(table))
    assert loaded.fit(table.head(200), "y").network_.edges == model.network_.edges


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"x0": ["x1"], "x1": ["x0"]}, "cycle: x. -> x. -> x."),
        ({"y": ["x1"]}, "cycle"),
        ({"x0": ["wind"]}, "no variable 'wind'"),
        ({"wind": []}, "no variable 'wind'"),
        ([("x0", "x1")], "needs the class"),
        ("x0", "returns {child: parents}"),
    ],
)
def test_a_bad_topology_is_named(answer, message):
    with pytest.raises(bnkit.BnkitError, match=message):
        bnkit.BayesianNetworkClassifier(lambda _: answer).fit(random_tan(0).sample(50, 0), "y")


@pytest.mark.parametrize("score", ["bic", "aic", "bdeu"])
def test_family_scores_equal_pgmpys(score):
    from pgmpy.structure_score import AIC, BIC, BDeu

    table = random_tan(3, concentration=5).sample(600, 0)
    peer = {"bic": BIC(table), "aic": AIC(table), "bdeu": BDeu(table, equivalent_sample_size=1)}[
        score
    ]
    statistics = statistics_of(table, score=score)
    own, alone = peer.local_score("x1", ("y", "x2")), peer.local_score("x1", ("y",))
    assert statistics.family_score("x1", ["x2"]) == pytest.approx(own)
    assert statistics.arc_gains().loc["x2", "x1"] == pytest.approx(own - alone)


@pytest.fixture(scope="module")
def collider():
    parents = {"c": ["a", "b"], "d": ["c"]}
    return network_with(parents, dict.fromkeys("abcdz", 3), np.random.default_rng(1))


@pytest.mark.parametrize("gaps", [0, 0.25])
@pytest.mark.parametrize("options", [{}, {"score": "bdeu"}, {"method": "pc"}])
def test_a_general_search_finds_the_true_graph(collider, options, gaps):
    network = bnkit.learn_network(with_gaps(collider.sample(10_000, 0), gaps, 0), **options)
    assert set(network.edges) == set(collider.edges)
    assert network.variables == list("abcdz")


def test_a_general_search_obeys_its_limits(collider):
    options = {"required": [("z", "a")], "forbidden": [("c", "d")], "max_parents": 1}
    network = bnkit.learn_network(collider.sample(5000, 0), **options)
    assert ("z", "a") in network.edges
    assert ("c", "d") not in network.edges
    assert max(len(network.parents(name)) for name in network.variables) == 1


def test_stability_tells_real_arcs_from_forced_ones(collider):
    table = collider.sample(2000, 0)
    general = bnkit.arc_stability(bnkit.learn_network, table, resamples=20).set_index(
        ["parent", "child"]
    )
    assert set(general.index[general["stability"] > 0.9]) >= set(collider.edges)
    trees = bnkit.arc_stability(bnkit.TAN(), table, "c", resamples=20).set_index(
        ["parent", "child"]
    )["stability"]
    assert trees["a", "b"] == 1
    assert trees["z"].drop("c").max() < 0.9


def test_the_published_values_on_the_car_table(data):
    car = bnkit.read_table(data / "uci/car.csv")
    for alpha, expected in {1: -13307.59, 0.01: -13280.39}.items():
        model = bnkit.TAN(score="aic", alpha=alpha, root=["buying", "persons"]).fit(car, "class")
        assert model.network_.log_likelihood(car) == pytest.approx(expected, abs=0.005)
    assert attribute_arcs(model) == {
        ("buying", "maint"),
        ("persons", "safety"),
        ("safety", "lug_boot"),
    }
    assert model.network_.free_parameters == 131
    assert statistics_of(car, "class").conditional_mutual_information().loc[
        "maint", "buying"
    ] == pytest.approx(0.07199921)
