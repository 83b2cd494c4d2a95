import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import bnkit
from tests.oracles import random_tan, with_gaps


@pytest.fixture(scope="module")
def table():
    rows = with_gaps(random_tan(0, classes=3).sample(600, 0), 0.05, 0)
    return rows.assign(age=np.random.default_rng(0).normal(40, 9, 600))


@pytest.mark.parametrize("name", ["Class prior", "TAN", "CART", "kNN"])
def test_every_figure_equals_scikit_learns(table, name):
    models = {
        "TAN": bnkit.TAN(),
        "CART": DecisionTreeClassifier(min_samples_leaf=40),
        "kNN": KNeighborsClassifier(60),
    }
    weights = np.random.default_rng(0).integers(1, 4, 600)
    result = bnkit.evaluate(models, table, "y", holdout=0.4, sample_weight=weights)
    rows = result.held_out(name)
    truth, chosen, chances = (
        rows["true"].astype(str),
        rows["predicted"].astype(str),
        rows.filter(like="P(").to_numpy(),
    )
    weighted = {"sample_weight": rows["weight"]}
    own = (chances * pd.get_dummies(truth)).sum(axis=1)
    assert result.scores.loc[name].to_dict() == pytest.approx(
        {
            "log_loss": metrics.log_loss(truth, chances, **weighted),
            "accuracy": metrics.accuracy_score(truth, chosen, **weighted),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, chosen, **weighted),
            "auc": metrics.roc_auc_score(truth, chances, multi_class="ovr", **weighted),
            "brier": metrics.brier_score_loss(truth, chances, **weighted),
            "mean_deviation": np.average(1 - own, weights=rows["weight"]),
        },
        rel=1e-9,
    )
    np.testing.assert_allclose(
        result.confusion(name), metrics.confusion_matrix(truth, chosen, **weighted)
    )
    specificity = metrics.recall_score(truth != "s1", chosen != "s1", **weighted)
    assert result.by_class.loc[(name, "s1"), "specificity"] == pytest.approx(specificity)
    assert result.misclassified(name).index.equals(rows.index[truth != chosen])
    bands = result.calibration(name).loc["s1"]
    assert bands["observed"] @ bands["rows"] == pytest.approx(rows["weight"][truth == "s1"].sum())


def test_each_labelled_row_is_tested_once_by_a_model_that_never_saw_it(table):
    rows = bnkit.evaluate(bnkit.TAN(), table, "y").held_out("TAN")
    assert rows.index.equals(table.index[table["y"].notna()])
    assert np.ptp(pd.crosstab(rows["fold"], rows["true"]), axis=0).max() <= 1
    test = rows.index[rows["fold"] == 2]
    model = bnkit.TAN().fit(table.drop(test), "y")
    np.testing.assert_allclose(
        rows.loc[test].filter(like="P("), model.predict_proba(table.loc[test])
    )


def test_a_crash_stays_on_one_side(table):
    crash = np.arange(600) // 4
    rows = bnkit.evaluate(bnkit.NaiveBayes(), table, "y", groups=crash).held_out("NaiveBayes")
    assert rows["fold"].groupby(crash[rows.index]).nunique().max() == 1


def test_the_units_of_a_count_are_split_across_the_folds(crashes):
    counts = (crashes.value_counts() * 1000).reset_index()
    result = bnkit.evaluate(bnkit.TAN(), counts, "sev", counts="count")
    weights = result.held_out("TAN")["weight"].groupby(level=0)
    assert (weights.sum().tolist(), weights.size().tolist()) == (counts["count"].tolist(), [5] * 4)
    assert result.scores["accuracy"]["TAN"] == 0.75


@pytest.mark.parametrize(
    ("options", "first"), [({}, 420), ({"holdout": 0.5}, 300), ({"test_from": "2024-02-28"}, 580)]
)
def test_a_split_by_time_tests_on_the_later_rows(table, options, first):
    dated = table.assign(
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(600) // 10, "D")
    )
    rows = bnkit.evaluate(bnkit.TAN(), dated.iloc[::-1], "y", time="day", **options).held_out("TAN")
    assert sorted(rows.index) == list(table.iloc[first:].dropna(subset="y").index)


def test_screening_inside_the_folds_finds_nothing_in_noise():
    rng = np.random.default_rng(0)
    X, y = (
        pd.DataFrame(rng.integers(2, size=(100, 1000))).add_prefix("x"),
        rng.integers(2, size=100),
    )
    screen = bnkit.Screen(most=20)
    honest = bnkit.evaluate({"model": make_pipeline(screen, bnkit.NaiveBayes())}, X, y)
    leaky = bnkit.evaluate({"model": bnkit.NaiveBayes()}, screen.fit_transform(X, y), y)
    assert honest.scores["accuracy"]["model"] < 0.65 < 0.8 < leaky.scores["accuracy"]["model"]


def test_a_table_of_three_rows_can_be_analysed():
    study = bnkit.analyze(pd.DataFrame({"x": list("aab"), "y": list("pqp")}), "y")
    assert (len(study.rules), study.summary()["rows"]) == (0, 3)
