"""Classifiers of any graph, against enumeration and refitting."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

import bnkit
from bnkit import BayesianNetworkClassifier as Classifier
from tests.oracles import consistent, full_joint, marginal, network_with, random_tan, with_gaps

ARCS = [("x0", "y"), ("x1", "y"), ("y", "x2"), ("x3", "x2"), ("x0", "x3")]
KINDS = {
    "parents": {"topology": bnkit.DAG(ARCS)},
    "arcs": {"topology": ARCS},
    "left out": {"topology": lambda statistics: bnkit.DAG([("y", "x1")])},
    "hidden": {
        "topology": bnkit.DAG([("y", "z"), ("z", "x0"), ("z", "x1"), ("x2", "y"), ("z", "x3")]),
        "hidden": {"z": 3},
        "tol": 1e-4,
    },
    "weighted": {"topology": bnkit.WeightedGraphs([bnkit.DAG(ARCS), {"x1": "x0"}, {}], [3, 1, 0])},
    "multinet": {"topology": bnkit.Multinet({"s0": {"x1": "x0"}, "s2": {"x0": ["x1", "x2"]}})},
}


SELECTING = [bnkit.SelectiveNaiveBayes(), bnkit.MarkovBlanketClassifier()]


def rows(seed=0, count=300, share=0.2):
    return with_gaps(random_tan(seed, classes=3).sample(count, seed), share, seed)


def joint_of(model):
    return sum(share * full_joint(own) for own, share in zip(model.members, model.shares))


def enumerated(network, table, target="y"):
    joint, records = joint_of(network), table.drop(columns=target).to_dict("records")
    found = np.array([marginal(network, consistent(network, joint, r), [target]) for r in records])
    return found / found.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    "model",
    [
        *(Classifier(**own) for own in KINDS.values()),
        Classifier(ARCS, weights="learned"),
        Classifier([("x0", "y"), ("x1", "y"), ("x2", "x0")], weights="learned"),
        bnkit.TAN(densities="gaussian"),
        bnkit.AODE(),
        bnkit.AutoClassifier(),
    ],
)
def test_each_step_of_an_explanation_is_what_revealing_that_attribute_changes(model):
    table = rows()
    table["x3"] = table["x3"].cat.codes.replace(-1, np.nan) + np.linspace(0, 2, len(table))
    path = model.fit(table, "y").explain(table, of="s0", against="s1").cumsum(axis=1)
    for place, name in enumerate(path):
        logs = model.predict_log_proba(
            table.assign(**dict.fromkeys(path.columns[place + 1 :], None))
        )
        np.testing.assert_allclose(path[name], logs[:, 0] - logs[:, 1], atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_it_predicts_as_enumeration_does_and_so_when_saved(kind, tmp_path):
    table = rows()
    model = Classifier(**KINDS[kind], costs="balanced").fit(table, "y")
    expected = enumerated(model.network_, table)
    np.testing.assert_allclose(model.predict_proba(table), expected, atol=1e-12)
    steps = model.explain(table, of="s0", against="s1")
    np.testing.assert_allclose(
        steps.sum(axis=1), np.log(expected[:, 0] / expected[:, 1]), atol=1e-9
    )
    assert "z" not in steps

    bnkit.save(model, tmp_path / "model.json")
    loaded = bnkit.load(tmp_path / "model.json")
    np.testing.assert_allclose(loaded.predict_proba(table), expected, atol=1e-12)
    assert (loaded.predict(table) == model.predict(table)).all()
    assert loaded.score(table, "y") == model.score(table, "y")
    assert set(clone(loaded).fit(table, "y").network_.edges) == set(model.network_.edges)
    assert "x1" in bnkit.draw(loaded).svg()


@pytest.mark.parametrize("kind", ["parents", "left out", "weighted", "multinet"])
def test_learning_in_two_parts_equals_learning_at_once(kind):
    table = rows(share=0)
    whole = Classifier(**KINDS[kind]).fit(table, "y")
    parts = Classifier(**KINDS[kind]).fit(table[:150], "y").partial_fit(table[150:], "y")
    np.testing.assert_allclose(parts.predict_proba(table), whole.predict_proba(table))


def test_a_hidden_variable_is_learned_and_goes_on_learning_once_saved(tmp_path):
    names = [f"x{i}" for i in range(6)]
    parents = {"z": ["y"]} | {name: ["z"] for name in names}
    sizes = {"y": 2, "z": 3} | dict.fromkeys(names, 3)
    true = network_with(parents, sizes, np.random.default_rng(1), concentration=0.5)
    table = true.sample(4000, 0).drop(columns="z")
    model = Classifier(true, hidden={"z": 3}, tol=1e-6).fit(table[:3000], "y")
    best = Classifier.from_network(true, "y", hidden=["z"]).predict_proba(table)
    assert np.abs(model.predict_proba(table) - best).mean() < 0.02 < best[:, 0].std()
    bnkit.save(model, tmp_path / "model.json")
    further = bnkit.load(tmp_path / "model.json").partial_fit(table[3000:], "y")
    assert np.abs(further.predict_proba(table) - best).mean() < 0.02


@settings(max_examples=25)
@given(st.integers(0, 1000))
def test_any_variable_of_any_network_can_be_the_class(seed):
    rng, names = np.random.default_rng(seed), list("abcde")
    parents = {v: [p for p in names[:i] if rng.random() < 0.6] for i, v in enumerate(names)}
    network = network_with(parents, {v: int(rng.integers(2, 4)) for v in names}, rng, zeros=0.1)
    target, hidden = map(str, rng.choice(names, 2, replace=False))
    table = with_gaps(network.sample(20, seed), 0.3, seed).drop(columns=hidden)
    model = Classifier.from_network(network, target, hidden=[hidden])
    expected = enumerated(network, table, target)
    np.testing.assert_allclose(model.predict_proba(table), expected, atol=1e-12)


def test_a_fixed_graph_has_the_tables_of_fit_network_and_reads_no_other_column():
    table, dag = rows(share=0), bnkit.DAG([("x0", "y"), ("y", "x1")])
    model = Classifier(dag, missing={"x3": "state"}).fit(table, "y")
    assert model.network_.dag == dag
    expected = enumerated(bnkit.fit_network(table, dag), table)
    np.testing.assert_allclose(model.predict_proba(table[["x1", "x0"]]), expected)


@pytest.mark.parametrize("kind", ["weighted", "multinet"])
def test_an_uneven_mixture_answers_every_question_by_its_shares(kind, tmp_path):
    mixture = Classifier(**KINDS[kind]).fit(rows(), "y").network_
    given = consistent(mixture, joint_of(mixture), {"x2": "s1"})
    expected = marginal(mixture, given, ["y"]) / given.sum()
    assert mixture.probability({"x2": "s1"}) == pytest.approx(given.sum())
    drawn = mixture.sample(20_000, 0, evidence={"x2": "s1"})["y"].value_counts(normalize=True)
    np.testing.assert_allclose(drawn.sort_index(), expected, atol=0.015)
    drawn = mixture.sample(20_000, 0)["y"].value_counts(normalize=True)
    np.testing.assert_allclose(drawn.sort_index(), mixture.query("y"), atol=0.015)
    best = np.unravel_index(given.argmax(), given.shape)
    assert list(mixture.most_probable({"x2": "s1"}).values()) == [f"s{at}" for at in best]
    for name in ("mixture.json", "mixture.bif"):
        with pytest.warns(bnkit.BnkitWarning) if "bif" in name else np.errstate():
            bnkit.save(mixture, tmp_path / name)
        np.testing.assert_allclose(bnkit.load(tmp_path / name).query("y", {"x2": "s1"}), expected)


def test_a_multinet_is_a_network_fitted_to_each_class():
    table = rows(share=0)
    model, X = Classifier(**KINDS["multinet"]).fit(table, "y"), table.drop(columns="y")
    arcs = {"s0": [("x0", "x1")], "s1": [], "s2": [("x1", "x0"), ("x2", "x0")]}
    scores = []
    for label, own in arcs.items():
        network = bnkit.fit_network(X[table["y"] == label], own)
        likelihoods = [network.probability(row) for row in X[:20].to_dict("records")]
        scores.append(((table["y"] == label).sum() + 1) * np.array(likelihoods))
    np.testing.assert_allclose(model.predict_proba(X[:20]), (scores / np.sum(scores, axis=0)).T)


def held_out_loss(graph, table, **fitting):
    found = []
    Classifier(lambda own: found.append(own.held_out_loss(graph)) or {}).fit(table, "y", **fitting)
    return found[0]


def refitted_loss(graph, table, parts):
    total = 0
    for part in parts:
        network = bnkit.fit_network(table.drop(part), graph)
        shares = enumerated(network, table.loc[part])
        total -= np.log(shares[np.arange(len(part)), table["y"][part].cat.codes]).sum()
    return total / len(table)


@pytest.mark.parametrize("arcs", [ARCS, [("y", "x0"), ("y", "x1"), ("x0", "x1")], [("x0", "x1")]])
def test_the_held_out_loss_is_that_of_refitting_without_each_row(arcs):
    table, graph = rows(count=40, share=0), bnkit.DAG(arcs, ["y"])
    expected = refitted_loss(graph, table, [[row] for row in table.index])
    assert held_out_loss(graph, table) == pytest.approx(expected)
    counted = table.value_counts().reset_index()
    assert held_out_loss(graph, counted, sample_weight="count") == pytest.approx(expected)


def test_the_held_out_loss_keeps_a_group_together():
    table, graph = rows(count=60, share=0), bnkit.DAG(ARCS)
    halves = [table.index[:30], table.index[30:]]
    loss = held_out_loss(graph, table, groups=np.repeat([0, 1], 30))
    assert loss == pytest.approx(refitted_loss(graph, table, halves))


def test_exponents_come_from_a_function_and_are_saved_without_it(tmp_path):
    table = rows(share=0)
    model = bnkit.NaiveBayes(weights=lambda own: dict.fromkeys(own.attributes[1:], 0) | {"x0": 2})
    network = model.fit(table, "y").network_
    scores = (
        network.query("y").to_numpy() * network.cpt("x0").to_numpy().T[table["x0"].cat.codes] ** 2
    )
    expected = scores / scores.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.predict_proba(table), expected)
    bnkit.save(model, tmp_path / "model.json")
    refitted = bnkit.load(tmp_path / "model.json").fit(table, "y")
    np.testing.assert_allclose(refitted.predict_proba(table), expected)


def test_learned_weights_are_near_one_for_the_true_graph():
    parents = {"y": ["a", "b"], "c": ["y"], "b": ["a"]}
    true = network_with(parents, dict.fromkeys("abyc", 3), np.random.default_rng(0))
    table = true.sample(20_000, 0)
    model = Classifier(true, weights="learned").fit(table, "y")
    gappy = with_gaps(table[:200], 0.3, 0)
    np.testing.assert_allclose(model.predict_proba(gappy), enumerated(true, gappy), atol=0.04)


def test_selective_naive_bayes_drops_a_copy_and_noise():
    true = network_with({"a": ["y"], "b": ["y"]}, dict.fromkeys("yab", 3), np.random.default_rng(2))
    table = true.sample(3000, 0)
    table = table.assign(copy=table["a"], noise=np.random.default_rng(5).choice(list("pq"), 3000))
    assert bnkit.SelectiveNaiveBayes().fit(table, "y").network_.children("y") == ["a", "b"]


@pytest.mark.parametrize("share", [0, 0.1])
def test_the_markov_blanket_is_found(share):
    parents = {"parent": ["far"], "y": ["parent"], "child": ["y", "spouse"], "below": ["child"]}
    sizes = dict.fromkeys(["far", "parent", "y", "spouse", "child", "below", "noise"], 3)
    table = network_with(parents, sizes, np.random.default_rng(0)).sample(5000, 0)
    model = bnkit.MarkovBlanketClassifier(score="bic").fit(with_gaps(table, share, 0), "y")
    assert set(model.network_.markov_blanket("y")) == {"parent", "child", "spouse"}
    assert {end for arc in model.network_.edges for end in arc} == {
        "y",
        "parent",
        "child",
        "spouse",
    }


@pytest.mark.parametrize("kind", SELECTING, ids=repr)
def test_a_selection_predicts_as_enumeration_does_when_saved(kind, tmp_path):
    table = rows()
    model = clone(kind).fit(table, "y")
    bnkit.save(model, tmp_path / "model.json")
    loaded = bnkit.load(tmp_path / "model.json")
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
    np.testing.assert_allclose(loaded.predict_proba(table), enumerated(model.network_, table))
    assert loaded.partial_fit(rows(count=100), "y").network_.support.rows == 400


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", SELECTING, ids=repr)
def test_scikit_learn_accepts_it(model):
    results = check_estimator(model, on_fail=None)
    assert [each["check_name"] for each in results if each["status"] == "failed"] == []
    assert sum(each["status"] == "passed" for each in results) > 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"topology": bnkit.DAG([("x0", "x1")])}, "needs the class, 'y'"),
        ({"topology": bnkit.DAG([("y", "x9")])}, "x9"),
        ({"topology": 3}, "A topology is or returns"),
        ({"topology": bnkit.Multinet({"s7": {}})}, "s7"),
        ({"hidden": {"x0": 2}}, "is a column"),
        ({"hidden": ["z"]}, "maps names"),
        ({"hidden": {"z": 2}, "weights": "learned", "tol": 1}, "cannot be learned"),
        ({"weights": lambda own: {"x0": -1}}, "zero or more"),
        ({"weights": lambda own: 2}, "returns"),
        ({"weights": 2}, "weights must be"),
        ({"topology": lambda own: own.held_out_loss([{}, {}])}, "not of a mixture"),
        ({"topology": lambda own: bnkit.WeightedGraphs([{}, {}], [1])}, "needs a weight"),
    ],
)
def test_a_mistake_gets_a_clear_error(options, message):
    with pytest.raises(bnkit.BnkitError, match=message):
        Classifier(**options).fit(rows(), "y")


class Echo(ClassifierMixin, BaseEstimator):
    def __init__(self, column="word"):
        self.column = column

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return X[self.column].to_numpy()


def test_evaluate_gives_an_estimator_of_ones_own_the_columns_as_they_are():
    table = pd.DataFrame({"word": ["a", "b"] * 20, "y": ["a", "b"] * 20})
    models = {"own": Echo(), "search": GridSearchCV(Echo(), {"column": ["word"]}, cv=2)}
    scores = bnkit.evaluate(models, table, "y").scores
    assert scores.loc[list(models), "accuracy"].tolist() == [1, 1]


def test_a_blanket_is_refused_among_more_attributes_than_its_search_could_finish():
    with pytest.raises(bnkit.LimitError, match="up to 1,000 attributes, not 1,001"):
        bnkit.MarkovBlanketClassifier().fit(np.eye(4, 1001, dtype=int), [0, 1, 0, 1])
