import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import bnkit
from tests.oracles import consistent, full_joint, marginal, random_tan, with_gaps

KINDS = [
    bnkit.NaiveBayes,
    bnkit.WeightedNaiveBayes,
    bnkit.TAN,
    bnkit.KDB,
    bnkit.AODE,
    bnkit.AutoClassifier,
]


def gappy(seed, rows=200, share=0.2, **shape):
    return with_gaps(random_tan(seed, **shape).sample(rows, seed), share, seed)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [*KINDS, bnkit.BayesianNetworkClassifier])
def test_scikit_learn_accepts_it(kind):
    results = check_estimator(kind(), on_fail=None)
    assert [each["check_name"] for each in results if each["status"] == "failed"] == []
    assert sum(each["status"] == "passed" for each in results) > 50


def test_it_works_in_a_pipeline_a_grid_search_and_a_pickle():
    table = random_tan(0).sample(500, 0)
    X, y = table.drop(columns="y"), table["y"]
    pipeline = make_pipeline(bnkit.Screen(min_association=None), bnkit.TAN())
    search = GridSearchCV(
        pipeline, {"tan__score": ["loglik", "bic"], "tan__alpha": [0.5, 1e6]}
    ).fit(X, y)
    best = pickle.loads(pickle.dumps(search.best_estimator_))
    assert best[-1].get_params()["score"] == search.best_params_["tan__score"]
    assert best[-1].alpha == 0.5
    assert best.score(X, y) == (search.predict(X) == y).mean()


def test_naive_bayes_equals_scikit_learns():
    codes = random_tan(1, classes=3).sample(2000, 0).apply(lambda column: column.cat.codes)
    X, y = codes.drop(columns="y").to_numpy(), codes["y"].to_numpy()
    peer = CategoricalNB(class_prior=(np.bincount(y) + 1) / (len(y) + 3)).fit(X, y)
    np.testing.assert_allclose(bnkit.NaiveBayes().fit(X, y).predict_proba(X), peer.predict_proba(X))


@given(st.integers(0, 1000), st.sampled_from([bnkit.NaiveBayes, bnkit.TAN, bnkit.KDB, bnkit.AODE]))
def test_predictions_with_gaps_equal_enumeration(seed, kind):
    table = gappy(seed, classes=3, concentration=5)
    model = kind(tol=1e-3).fit(table, "y")
    network, X = model.network_, table.drop(columns="y").head(8)
    joint = np.mean([full_joint(member) for member in network.members], axis=0)
    parts = [
        marginal(network, consistent(network, joint, row), ["y"]) for row in X.to_dict("records")
    ]
    np.testing.assert_allclose(
        model.predict_proba(X), parts / np.sum(parts, axis=1, keepdims=True), atol=1e-9
    )


def test_a_gap_or_an_unseen_state_is_summed_out(crashes):
    model = bnkit.TAN(alpha=0).fit(crashes[["light"]], crashes["sev"])
    with pytest.warns(bnkit.BnkitWarning, match="'light': 'dusk'") as notices:
        probabilities = model.predict_proba(pd.DataFrame({"light": ["dark", None, "dusk", "dusk"]}))
    assert probabilities[:, 0].tolist() == pytest.approx([0.75, 0.5, 0.5, 0.5])
    assert len(notices) == 1


def test_an_impossible_row_is_an_error_unless_smoothed():
    table = pd.DataFrame({"u": ["a", "b"], "v": ["p", "q"], "c": [0, 1]})
    row = pd.DataFrame({"u": ["a"], "v": ["q"]})
    with pytest.raises(bnkit.ImpossibleEvidenceError, match="row 0"):
        bnkit.NaiveBayes(alpha=0).fit(table, "c").predict_proba(row)
    assert bnkit.NaiveBayes().fit(table, "c").predict_proba(row).tolist() == [[0.5, 0.5]]


def test_columns_are_matched_by_name_and_values_by_spelling():
    table = pd.DataFrame(
        {"light": ["day", "dark"] * 4, "lanes": [1, 1, 2, 2] * 2, "sev": list("abbbaaab")}
    )
    model = bnkit.TAN().fit(table, "sev")
    typed = pd.DataFrame({"id": [7, 8], "LANES": ["1", "2.0"], " Light": ["Day ", "ＤＡＲＫ"]})
    np.testing.assert_array_equal(
        model.predict_proba(typed), model.predict_proba(table.iloc[[0, 3]])
    )
    with pytest.raises(bnkit.BnkitError, match=r"needs the column 'lanes'.*is it 'lane'"):
        model.predict(table.rename(columns={"lanes": "lane"}))


def test_classes_are_sorted_for_scikit_learn_while_states_keep_their_order(crashes):
    y = crashes["sev"].astype(pd.CategoricalDtype(["slight", "unused", "serious"]))
    model = bnkit.NaiveBayes(alpha=0).fit(crashes[["light"]], y)
    assert model.network_.states("sev") == ["slight", "serious"]
    assert model.classes_.tolist() == ["serious", "slight"]
    assert log_loss(y, model.predict_proba(crashes)) == pytest.approx(
        -np.log([0.75, 0.25]) @ [0.75, 0.25]
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_weight_is_a_count_of_rows(kind):
    table = gappy(2, rows=150)
    weights = np.random.default_rng(0).integers(0, 5, len(table))
    weighted = kind().fit(table, "y", sample_weight=weights)
    repeated = kind().fit(table.loc[table.index.repeat(weights)], "y")
    assert weighted.network_.edges == repeated.network_.edges
    np.testing.assert_allclose(
        weighted.predict_proba(table), repeated.predict_proba(table), atol=1e-7
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_classifier_comes_back_exactly(kind, tmp_path):
    table = gappy(3).assign(age=np.random.default_rng(0).normal(40, 9, 200))
    model = kind(alpha=0.5, costs={"s0": 3}, missing={"x0": "state"}).fit(table, "y")
    bnkit.save(model, tmp_path / "model.json")
    loaded = bnkit.load(tmp_path / "model.json")
    assert (type(loaded), loaded.get_params()) == (kind, model.get_params())
    assert (loaded.network_, loaded.history_) == (model.network_, model.history_)
    np.testing.assert_array_equal(loaded.predict_proba(table), model.predict_proba(table))
    np.testing.assert_array_equal(loaded.predict(table), model.predict(table))


@pytest.mark.parametrize(
    "costs",
    [
        {"fatal": 20},
        "balanced",
        {"fatal": {"slight": 20}},
        pd.DataFrame([[0, 20], [1, 0]], *[["fatal", "slight"]] * 2),
    ],
)
def test_costs_change_the_decision_and_never_the_probabilities(costs):
    table = pd.DataFrame({"x": ["a"] * 10 + ["b"] * 30, "sev": ["fatal"] + ["slight"] * 39})
    plain, costly = (bnkit.NaiveBayes(alpha=0, costs=c).fit(table, "sev") for c in (None, costs))
    assert (plain.predict(table)[0], costly.predict(table)[0]) == ("slight", "fatal")
    assert (
        plain.predict_proba(table)[0, 0] == costly.predict_proba(table)[0, 0] == pytest.approx(0.1)
    )


@pytest.mark.parametrize("kind", KINDS)
def test_contributions_add_up_to_the_log_odds(kind):
    table = gappy(4, classes=3).assign(age=np.random.default_rng(0).normal(40, 9, 200))
    model = kind().fit(table, "y")
    logs = model.predict_log_proba(table)
    top = logs.max(axis=1)
    np.testing.assert_allclose(
        model.explain(table).sum(axis=1), top - np.log1p(-np.exp(top)), atol=1e-9
    )
    pairwise = model.explain(table, of="s2", against="s0")
    np.testing.assert_allclose(pairwise.sum(axis=1), logs[:, 2] - logs[:, 0], atol=1e-9)
    if not model.network_.variable("x1").blank:
        assert (pairwise["x1"][table["x1"].isna()] == 0).all()


def test_many_rows_are_explained_as_a_few_are():
    table = with_gaps(random_tan(5).sample(9000, 0), 0.2, 0)
    model = bnkit.TAN().fit(table, "y")
    pd.testing.assert_frame_equal(model.explain(table)[::450], model.explain(table[::450]))


def test_intervals_and_strengths_take_a_classifier_for_its_network():
    model = bnkit.TAN().fit(random_tan(5).sample(300, 0), "y")
    assert bnkit.arc_strengths(model) == bnkit.arc_strengths(model.network_)
    assert bnkit.credible_interval(model, "y").equals(bnkit.credible_interval(model.network_, "y"))


def test_a_complete_rows_contribution_is_its_own_factor():
    table = random_tan(5).sample(300, 0)
    model, row = bnkit.TAN(root="x0").fit(table, "y"), table.iloc[0]
    (_, parent), cpt = model.network_.parents("x2"), model.network_.cpt("x2")
    odds = cpt.loc[("s1", row[parent]), row["x2"]] / cpt.loc[("s0", row[parent]), row["x2"]]
    assert model.explain(table, of="s1")["x2"][0] == pytest.approx(np.log(odds))


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({}, ["a"] * 8, "only one class"),
        ({}, ["a", "b"], "each of 8 rows"),
        ({}, "sevv", "did you mean 'sev'"),
        ({"alpha": -1}, "sev", "alpha"),
        ({"weights": "heavy"}, "sev", "'learned'"),
        ({"score": "bix"}, "sev", "'bic'"),
        ({"missing": "drop"}, "sev", "'state'"),
        ({"root": "lihgt"}, "sev", "did you mean 'light'"),
        ({"bins": {"light": 2}}, "sev", "not a number"),
        ({"costs": {"fatal": 2}}, "sev", "no class 'fatal'"),
    ],
)
def test_bad_arguments_are_named(crashes, options, y, message):
    with pytest.raises(bnkit.BnkitError, match=message):
        bnkit.TAN(**options).fit(crashes, y)


def test_british_fatal_shares_by_light(gb):
    network = bnkit.TAN(alpha=0).fit(gb, "accident_severity").network_
    for light, share in {"Darkness": 649 / 31_288, "Daylight": 949 / 78_289}.items():
        assert network.query("accident_severity", {"light_conditions": light})[
            "Fatal"
        ] == pytest.approx(share)


def test_parameters_given_as_arrays_are_saved(tmp_path):
    table = pd.DataFrame({"a": [1.5, 2.5, 3.5, 4.5], "b": list("pqpq"), "y": list("uuvv")})
    model = bnkit.TAN(required=np.array([["b", "a"]]), bins={"a": np.array([3, np.inf])})
    bnkit.save(model.fit(table, "y"), tmp_path / "model.json")
    loaded = bnkit.load(tmp_path / "model.json")
    assert (loaded.required, loaded.bins) == ([["b", "a"]], {"a": [3]})
