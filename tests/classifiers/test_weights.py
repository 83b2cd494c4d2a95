import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import log_loss

import bnkit
from bnkit.data.encoding import EncodingOptions
from bnkit.data.source import Source
from bnkit.learning.parameters.heldout import Factor, HeldOut
from bnkit.learning.parameters.smoothing import Smoothing
from tests.oracles import random_tan, with_gaps


@pytest.mark.parametrize(("weights", "less"), [("ratio", 0), ("odds", 1)])
def test_the_published_weights_follow_their_formula(crashes, weights, less):
    model = bnkit.WeightedNaiveBayes(weights=weights).fit(crashes, "sev")
    shares = np.array([3 + 1, 1 + 1]) / (4 + 2)  # R and P(dark | class) are the same here
    scores = 0.5 * shares ** (1 / shares - less)
    rows = pd.DataFrame({"light": ["dark", None]})
    np.testing.assert_allclose(model.predict_proba(rows), [scores / scores.sum(), [0.5, 0.5]])
    assert model.network_ == bnkit.NaiveBayes().fit(crashes, "sev").network_


@pytest.mark.parametrize("weights", ["ratio", "learned"])
def test_an_exponent_applies_only_where_its_attribute_is_observed(weights):
    table = with_gaps(random_tan(0).sample(400, 0), 0.3, 0)
    model = bnkit.TAN(weights=weights).fit(table, "y")
    predictor = model.predictor_
    for row, found in zip(table.head(20).to_dict("records"), model.predict_proba(table)):
        scores = np.zeros(2) if predictor.offsets is None else predictor.offsets.copy()
        for term in predictor.terms:
            layout, operands = term.network.plan.layout, []
            for cpt, family, power in zip(
                term.network.cpts, term.network.plan.families, layout.tables(term.exponents)
            ):
                is_seen = np.array([state == row[cpt.child.name] for state in cpt.child.states])
                factor = cpt.values**power * is_seen if is_seen.any() else cpt.values
                operands += [factor if cpt.parents else cpt.values**power, family]
            scores += np.log(np.einsum(*operands, [0]))
        np.testing.assert_allclose(found, softmax(scores), atol=1e-9)


def test_held_out_probabilities_equal_fitting_without_the_row():
    table = random_tan(1, attributes=2).sample(40, 0)
    rows = EncodingOptions().encode(Source.of(table).select())
    _, own, other = HeldOut(rows).factors([Factor((0, 1, 2), Smoothing())])
    for index, row in table.head(10).iterrows():
        cpt = bnkit.fit_network(table.drop(index), [("y", "x1"), ("x0", "x1")]).cpt("x1")
        y, parent, child = (int(state[1]) for state in row)
        cell = parent * (rows.sizes[2] + 1) + child
        found = np.where(np.arange(2) == y, own[cell], other[cell])
        np.testing.assert_allclose(np.exp(found), cpt.xs(row["x0"], level="x0")[row["x1"]])


def test_learned_weights_stop_copies_from_counting_twice():
    truth = random_tan(2, attributes=1, concentration=2)
    table = truth.sample(20_000, 0)
    copies = table.assign(**dict.fromkeys("abcd", table["x0"]))
    model = bnkit.WeightedNaiveBayes().fit(copies, "y")
    assert model.weights_["exponent"].tolist() == pytest.approx([0.2] * 5, abs=0.01)
    np.testing.assert_allclose(
        model.predict_proba(copies), truth.posteriors(table[["x0"]])["y"], atol=0.02
    )


def test_learned_weights_ignore_a_column_that_only_memorises():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"model": rng.integers(1000, size=3000).astype(str), "y": rng.integers(2, size=3000)}
    )
    assert bnkit.WeightedNaiveBayes().fit(table, "y").weights_["exponent"][0] < 0.15


def vehicles_in_crashes(seed, crashes=600):
    """Three rows for each crash, whose columns and class are pure noise."""
    rng = np.random.default_rng(seed)
    table = (
        pd.DataFrame(rng.integers(12, size=(crashes, 6)))
        .add_prefix("x")
        .assign(y=rng.integers(2, size=crashes))
    )
    return table.loc[table.index.repeat(3)].assign(vehicle=[1, 2, 3] * crashes)


def test_rows_of_one_crash_do_not_vouch_for_each_other():
    table, new = vehicles_in_crashes(0), vehicles_in_crashes(1)

    def loss(model, **options):
        return log_loss(new["y"], model.fit(table, "y", **options).predict_proba(new)) / np.log(2)

    auto = bnkit.AutoClassifier()
    harm = loss(bnkit.TAN(weights="learned")) - 1
    assert harm > 0.2
    assert loss(bnkit.TAN(weights="learned"), groups=table.index) - 1 < harm / 5
    assert loss(auto) - 1 < harm / 5
    assert "neighbouring rows" in auto.choices_["held out"]


def test_auto_finds_interactions_fine_cuts_and_telling_gaps():
    def rows(seed):
        rng = np.random.default_rng(seed)
        a, b, c = rng.integers(2, size=(3, 4000))
        age, is_odd = rng.uniform(0, 100, 4000), rng.random(4000) < 0.1
        y = np.where(is_odd | (age > 87.5), 1, a ^ b)
        gaps = {
            "telling": np.where(is_odd, np.nan, c),
            "random": np.where(rng.random(4000) < 0.1, np.nan, c),
        }
        return pd.DataFrame({"a": a, "b": b, "age": age, **gaps, "y": y})

    model, new = bnkit.AutoClassifier().fit(rows(0), "y"), rows(1)
    assert model.score(new, new["y"]) > 0.98 > bnkit.TAN().fit(rows(0), "y").score(new, new["y"])
    assert model.choices_["gaps"] == "an answer of their own in telling; summed out in random"
    assert len(model.network_.states("age")) == 5


def test_backoff_beats_a_flat_alpha_on_a_sparse_table():
    def rows(seed):
        rng = np.random.default_rng(seed)
        model = rng.integers(150, size=1500)
        return pd.DataFrame(
            {
                "make": (model // 5).astype(str),
                "model": model.astype(str),
                "y": rng.random(1500) < 0.1,
            }
        )

    flat, backoff = (
        bnkit.TAN(smoothing=kind).fit(rows(0), "y").network_ for kind in ("uniform", "backoff")
    )
    skewed = bnkit.fit_network(rows(0), [("make", "y"), ("model", "y")], smoothing="backoff")
    assert skewed.cpt("y")[True].between(0.02, 0.3).all()
    assert backoff.log_likelihood(rows(1)) > flat.log_likelihood(rows(1))


def test_weights_are_refused_for_too_many_classes():
    table = pd.DataFrame({"x": np.arange(3003) % 3, "y": np.arange(3003) % 1001})
    with pytest.raises(bnkit.LimitError, match="1,000 classes, not 1,001"):
        bnkit.WeightedNaiveBayes().fit(table, "y")
