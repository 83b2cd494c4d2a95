"""The additive model and the decision trees, against brute force and scikit-learn."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import bnkit
from bnkit.classifiers.inputs import Training
from bnkit.data.encoding import EncodingOptions
from bnkit.learning.discriminative import discriminative_terms
from bnkit.learning.parameters import conditional
from bnkit.learning.parameters.heldout import HeldOut
from bnkit.learning.parameters.lots import Lots
from tests.oracles import with_gaps


def corner(count, seed):
    """Simulated: the class is mostly whether four numbers are all high, or the kind is "c"."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.random((count, 5)).round(3), columns=list("pqrst"))
    is_high = (table[list("pqrs")] > 0.27).all(axis=1)
    kind = rng.choice(list("abc"), count, p=[0.45, 0.45, 0.1])
    return table.assign(kind=kind, y=(is_high | (kind == "c")) ^ (rng.random(count) < 0.02))


def fitted(table):
    training = Training.of(table, "y")
    variables = EncodingOptions(bins=16).learn(training.source, "y")
    rows = HeldOut(training.encode(variables)).rows
    (chunk,) = rows.chunks
    return discriminative_terms(rows, variables), chunk, rows.sizes


def test_trees_predict_as_a_recursive_walk_does_gaps_included():
    terms, chunk, sizes = fitted(with_gaps(corner(400, 0), 0.15, 0))
    trees = terms["decision trees"][0].trees
    codes = np.where(chunk.codes < sizes[:, None], chunk.codes, -1)[:, :40].astype(np.int16)

    def walk(node, above, row):
        shares = (trees.counts[node] + above) / (trees.counts[node] + above).sum()
        variable, low, high, child = trees.nodes[node]
        if not child:
            return shares
        if row[variable] >= 0:
            return walk(child if low <= row[variable] <= high else child + 1, shares, row)
        rows = trees.counts[child : child + 2].sum(axis=1) + 0.5
        return np.average([walk(child + side, shares, row) for side in (0, 1)], 0, rows)

    expected = [np.mean([walk(root, 1, row) for root in range(trees.roots)], 0) for row in codes.T]
    assert (codes < 0).any()
    assert len(trees.nodes) > 10 * trees.roots
    np.testing.assert_allclose(np.exp(trees.logs(codes)), expected)


def test_every_row_is_counted_by_two_thirds_of_the_trees_down_to_a_leaf():
    table = corner(500, 1)
    trees = fitted(table)[0]["decision trees"][0].trees
    expected = table["y"].value_counts().sort_index() * trees.roots * 2 / 3
    np.testing.assert_allclose(trees.counts[: trees.roots].sum(axis=0), expected)
    np.testing.assert_allclose(trees.counts[trees.nodes[:, 3] == 0].sum(axis=0), expected)


@pytest.mark.parametrize("name", ["additive model", "decision trees"])
def test_held_out_rows_learn_nothing_of_noise_even_from_their_duplicates(name):
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.integers(3, size=(300, 40))).add_prefix("x")
    terms, chunk, _ = fitted(pd.concat([noise.assign(y=rng.integers(2, size=300))] * 2))
    term, whole = terms[name]
    seen, unseen = term.log_joint(chunk.codes, {}), whole.held_out_logs(chunk)
    assert np.mean(seen.argmax(axis=1) == chunk.codes[0]) > 0.65
    assert np.mean(unseen.argmax(axis=1) == chunk.codes[0]) < 0.57


def test_the_additive_model_of_states_is_ridge_logistic_regression(monkeypatch):
    monkeypatch.setattr(conditional, "_TOL", 1e-12)
    names = ["light_conditions", "vehicle_type", "weather_conditions"]
    table = bnkit.demo_table(6000).rename(columns={"collision_severity": "y"})[[*names, "y"]]
    training = Training.of(table.dropna(), "y")
    variables = EncodingOptions().learn(training.source, "y")
    rows = HeldOut(training.encode(variables)).rows
    lots = Lots(rows.variables, np.arange(4))
    sample = rows.sum(lots.sample)
    _, (fit, *_) = conditional.conditional_naive_bayes(sample)

    codes, learns = sample.rows.codes, sample.rows.codes[-1] % 5 != 0
    design = np.hstack([np.eye(rows.sizes[at])[codes[at]] for at in (1, 2, 3)])
    peer = LogisticRegression(C=conditional._SPREAD**2, tol=1e-10, max_iter=5000)
    peer.fit(design[learns], codes[0, learns], sample.rows.weights[learns])
    logs = fit.log_joint(codes[:-1], {})
    shares = np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
    np.testing.assert_allclose(shares, peer.predict_proba(design), atol=1e-3)


def test_auto_finds_thresholds_that_act_together():
    model, new = bnkit.AutoClassifier().fit(corner(3000, 0), "y"), corner(2000, 1)
    assert log_loss(new["y"], model.predict_proba(new)) < 0.17  # the noise alone costs 0.10
    assert "decision trees" in model.choices_["networks"]


def test_auto_finds_a_small_difference_between_two_numbers_that_go_together():
    def rows(seed):
        common, own, chance = np.random.default_rng(seed).normal(size=(3, 1500))
        return pd.DataFrame({"a": common, "b": common + own / 4, "y": own > chance / 2})

    model, new = bnkit.AutoClassifier().fit(rows(0), "y"), rows(1)
    assert log_loss(new["y"], model.predict_proba(new)) < 0.37  # the truth gives 0.31


def test_auto_is_the_same_however_rows_and_columns_are_ordered_or_summed_up():
    table = with_gaps(corner(300, 2), 0.05, 0)
    counts = np.random.default_rng(0).integers(1, 4, len(table))
    repeated = table.loc[table.index.repeat(counts)].sample(frac=1, random_state=0).iloc[:, ::-1]
    weighted = bnkit.AutoClassifier().fit(table, "y", counts)
    plain = bnkit.AutoClassifier().fit(repeated, "y")
    assert weighted.choices_["held out"] == "with their copies"
    np.testing.assert_allclose(weighted.predict_proba(table), plain.predict_proba(table), atol=1e-5)


def test_further_rows_may_bring_new_states_and_classes():
    def rows(seed, is_later):
        table = corner(1500, seed).astype({"y": str})
        table.loc[table["t"] < 0.1, "kind"] = None
        if is_later:
            table.loc[table["t"] > 0.8, ["kind", "y"]] = "d", "Maybe"
        return table

    model, new = bnkit.AutoClassifier(missing="state").fit(rows(0, False), "y"), rows(2, True)
    assert model.partial_fit(rows(1, True), "y").score(new, "y") > 0.9
    assert np.mean(model.predict(new[new["kind"] == "d"]) == "Maybe") > 0.95


@pytest.mark.parametrize(
    ("place", "number"), [(0, 99), (0, -1), (2, 10**6), (3, 1), (3, 10**7), (3, 1e300), (7, 0)]
)
def test_a_file_with_damaged_trees_is_refused(tmp_path, place, number):
    path = tmp_path / "model.json"
    bnkit.save(bnkit.AutoClassifier().fit(corner(200, 0), "y"), path)
    saved = json.loads(path.read_text())
    saved["graph"]["model"]["members"][-1]["trees"]["nodes"][place] = number
    path.write_text(json.dumps(saved))
    with pytest.raises(bnkit.BnkitError, match="trees"):
        bnkit.load(path)


@pytest.mark.parametrize("model", [bnkit.AutoClassifier(), bnkit.WeightedNaiveBayes()])
def test_the_best_of_many_useless_columns_are_not_believed(model):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.integers(4, size=(2200, 600))).add_prefix("x"), rng.random(2200) < 0.3
    loss = log_loss(y[200:], model.fit(X[:200], y[:200]).predict_proba(X[200:]))
    assert loss < log_loss(y[200:], np.full(2000, y[:200].mean())) + 0.04
