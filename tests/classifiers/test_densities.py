"""Densities for numbers, against scikit-learn, SciPy and enumeration."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.estimator_checks import check_estimator

import bnkit
from tests.oracles import with_gaps

KINDS = ["gaussian", "kernel"]
DAG = bnkit.DAG([("y", "a"), ("a", "b"), ("y", "u"), ("a", "u"), ("b", "v"), ("u", "v")])


def rows(count=300, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=count)
    a = (rng.random(count) < 0.3 + 0.4 * y).astype(int)
    b = (rng.random(count) < 0.2 + 0.5 * a).astype(int)
    u = rng.normal(y + 2 * a, 1 + y)
    return pd.DataFrame({"y": y, "a": a, "b": b, "u": u, "v": rng.normal(b + u / 2)})


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer])
def test_gaussian_naive_bayes_equals_scikit_learns(load):
    X, y = load(return_X_y=True)
    for weights in (None, np.random.default_rng(0).uniform(0.5, 3, len(y))):
        model = bnkit.NaiveBayes(densities="gaussian", alpha=0).fit(X, y, weights)
        peer = GaussianNB(var_smoothing=0).fit(X, y, weights)
        np.testing.assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-9, rtol=0)


def test_a_kernel_density_is_a_mean_of_gaussians_at_the_rows():
    table, points = rows(100)[["y", "u"]], np.linspace(-3, 6, 20)
    scores = []
    for _, own in table.groupby("y")["u"]:
        width = 0.9 * own.std(ddof=0) * len(own) ** -0.2
        scores.append(norm.pdf(points[:, None], own.to_numpy(), width).sum(axis=1))
    model = bnkit.NaiveBayes(densities="kernel", alpha=0).fit(table, "y")
    np.testing.assert_allclose(
        model.predict_proba({"u": points}).T, scores / np.sum(scores, axis=0)
    )


@pytest.mark.parametrize("exponents", [None, {"u": 0.5, "v": 2, "a": 0.3}])
def test_with_gaps_it_predicts_as_enumeration_does(exponents):
    table = rows()
    model = bnkit.BayesianNetworkClassifier(
        DAG, densities="gaussian", alpha=0, bins=2, weights=exponents
    )
    network = model.fit(table, "y").network_
    coded = pd.DataFrame({v.name: v.encode(table[v.name].to_numpy()) for v in network.schema})

    def factor(name, row, states):
        parents = network.parents(name)
        cell = network.cpts[network.position(name)].values[*(states[v] for v in (*parents, name))]
        if pd.isna(row.get(name)):
            return cell
        if name in "uv":
            own = table[name][np.all([coded[p].to_numpy() == states[p] for p in parents], axis=0)]
            cell = norm.pdf(row[name], own.mean(), own.std(ddof=0))
        return cell ** (exponents or {}).get(name, 1)

    new = with_gaps(rows(40, seed=1).drop(columns="y"), 0.35, 0)
    expected = np.zeros((len(new), 2))
    for scores, row in zip(expected, new.to_dict("records")):
        known = {v: network.variable(v).code(x) for v, x in row.items() if not pd.isna(x)}
        for states in (dict(zip(table, own)) for own in product((0, 1), repeat=5)):
            if known.items() <= states.items():
                scores[states["y"]] += np.prod([factor(name, row, states) for name in table])
    expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.predict_proba(new), expected, atol=1e-10)
    steps = model.explain(new, of=1).sum(axis=1)
    np.testing.assert_allclose(steps, np.log(expected[:, 1] / expected[:, 0]), atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("options", [{}, {"weights": "learned"}, {"missing": "state"}])
def test_it_is_saved_and_reads_files_in_pieces(kind, options, tmp_path):
    table = with_gaps(rows(), 0.1, 0)
    model = bnkit.TAN(densities=kind, **options).fit(table, "y")
    expected = model.predict_proba(table)
    bnkit.save(model, tmp_path / "model.json")
    np.testing.assert_allclose(bnkit.load(tmp_path / "model.json").predict_proba(table), expected)
    (folder := tmp_path / "rows").mkdir()
    table[:100].to_parquet(folder / "1.parquet", index=False)
    table[100:].to_parquet(folder / "2.parquet", index=False)
    from_files = bnkit.TAN(densities=kind, **options).fit(folder, "y")
    np.testing.assert_allclose(from_files.predict_proba(folder), expected, atol=1e-6)
    with pytest.raises(bnkit.BnkitError, match="predict differently"):
        bnkit.save(model, tmp_path / "model.bif")


def test_learning_in_two_parts_equals_learning_at_once():
    table = rows().sort_values("y")
    whole = bnkit.NaiveBayes(densities="gaussian").fit(table, "y")
    parts = bnkit.NaiveBayes(densities="gaussian").partial_fit(table[:100], "y", classes=[0, 1])
    parts.partial_fit(table[100:], "y")
    np.testing.assert_allclose(parts.predict_proba(table), whole.predict_proba(table))


@pytest.mark.parametrize("kind", KINDS)
def test_learned_weights_halve_a_number_that_comes_twice(kind):
    table = rows(4000)[["y", "u"]].assign(again=lambda own: own["u"] + 1)
    model = bnkit.WeightedNaiveBayes(densities=kind).fit(table, "y")
    np.testing.assert_allclose(model.weights_["exponent"], 0.5, atol=0.06)


def test_a_hidden_parent_makes_a_mixture_of_gaussians():
    rng = np.random.default_rng(0)
    y, side = rng.integers(2, size=(2, 1000))
    centres = {"u": side, "v": side ^ y}
    table = pd.DataFrame({"y": y} | {n: rng.normal(own, 0.2) for n, own in centres.items()})
    options = {"densities": "gaussian", "hidden": {"z": 2}, "tol": 1e-8, "bins": 2}
    model = bnkit.BayesianNetworkClassifier({"u": "z", "v": "z"}, **options).fit(table, "y")
    assert log_loss(y, model.predict_proba(table)) < 0.15


def test_a_column_is_named_for_a_density_though_it_has_few_values():
    table = rows()
    model = bnkit.NaiveBayes(densities={"a": "gaussian"}, bins=3).fit(table, "y")
    assert model.kinds_[["a", "b", "u"]].tolist() == ["density", "states", "binned"]
    assert len(model.network_.states("u")) == 3
    for densities, message in [("normal", "'gaussian' or"), ({"w": "kernel"}, "not a number")]:
        with pytest.raises(bnkit.BnkitError, match=message):
            bnkit.NaiveBayes(densities=densities).fit(table.assign(w=["p", "q"] * 150), "y")


@pytest.mark.parametrize("kind", KINDS)
def test_constants_infinities_and_far_numbers_give_probabilities(kind):
    table = rows().assign(same=0.5, split=lambda own: own["y"] + 0.5)
    table.loc[0, "u"] = np.inf
    model = bnkit.TAN(densities=kind).fit(table, "y")
    new = table[:4].assign(u=[1e300, -np.inf, np.nan, 1e9], same=7.5)
    np.testing.assert_allclose(model.predict_proba(new).sum(axis=1), 1)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", KINDS)
def test_scikit_learn_accepts_it(kind):
    results = check_estimator(bnkit.NaiveBayes(densities=kind), on_fail=None)
    assert [each["check_name"] for each in results if each["status"] == "failed"] == []
    assert sum(each["status"] == "passed" for each in results) > 50
