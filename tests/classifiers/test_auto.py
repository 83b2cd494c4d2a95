"""What AutoClassifier does where the signal is weak, and where attributes act together."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

import bnkit
from tests.oracles import with_gaps


def parity(count, seed):
    """The class is the parity of three of ten coins, which no one or two of them tell."""
    coins = np.random.default_rng(seed).integers(2, size=(count, 10))
    return pd.DataFrame(coins, columns=list("abcdefghij")).assign(y=coins[:, 4:7].sum(axis=1) % 2)


def test_it_finds_three_attributes_that_act_only_together(tmp_path):
    model, new = bnkit.AutoClassifier().fit(parity(600, 0), "y"), parity(300, 1)
    assert log_loss(new["y"], model.predict_proba(new)) < 0.02
    assert {"e", "f", "g"} in map(set, model.weights_.query("attribute == 'y'")["parents"])
    np.testing.assert_allclose(
        model.predict_proba(new.assign(e=np.nan)).mean(axis=0), 0.5, atol=0.1
    )

    gappy = with_gaps(new, 0.2, 0)
    shares = model.predict_proba(gappy)
    steps = model.explain(gappy, of=1).sum(axis=1)
    np.testing.assert_allclose(steps, np.log(shares[:, 1] / shares[:, 0]), atol=1e-9)
    bnkit.save(model, tmp_path / "model.json")
    loaded = bnkit.load(tmp_path / "model.json")
    np.testing.assert_allclose(loaded.predict_proba(gappy), shares)
    assert loaded.partial_fit(parity(300, 2), "y").score(new, "y") == 1


def test_a_table_of_the_class_is_powered_after_its_gaps_are_summed_out():
    table = bnkit.demo_table(2000)[["speed_limit", "light_conditions", "collision_severity"]]
    dag = bnkit.DAG([(name, "collision_severity") for name in table.columns[:2]])
    plain, powered = (
        bnkit.BayesianNetworkClassifier(dag, weights=weights).fit(table, "collision_severity")
        for weights in (None, {"collision_severity": 2})
    )
    gappy = with_gaps(table[:50], 0.4, 0)
    squares = plain.predict_proba(gappy) ** 2
    np.testing.assert_allclose(powered.predict_proba(gappy), squares / squares.sum(1)[:, None])


@pytest.mark.filterwarnings("ignore::bnkit.BnkitWarning")
def test_many_weak_columns_do_not_make_it_worse_than_the_class_prior(data):
    parts = ("collisions", "vehicles")
    table = bnkit.read_stats19(
        *(data / f"crashes/stats19_2024_west_yorkshire_{part}.csv.gz" for part in parts)
    )
    outcomes = "collision_|severity|casualties|police|lsoa|authority|reference|itude|make_model"
    X = table.loc[:, table.notna().any() & ~table.columns.str.contains(outcomes)]
    model = bnkit.AutoClassifier(missing="em", structural_em=False, tol=1e-4)
    y = table["collision_severity"]
    scores = bnkit.evaluate({"Auto": model}, X, y, groups=table["collision_index"], folds=3).scores
    assert scores.loc["Auto", "log_loss"] < scores.loc["Class prior", "log_loss"]


@pytest.mark.parametrize("copies", [2, 5, 1000, "oversampled"])
def test_copies_of_a_row_do_not_vouch_for_it(copies):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2500, 8))).add_prefix("x")
    table["y"] = table["x0"] + table["x1"] + rng.logistic(size=2500) > 0
    old, new = table[:500], table[500:]
    if copies == "oversampled":
        model = bnkit.AutoClassifier().fit(old.sample(2000, replace=True, random_state=0), "y")
    else:
        model = bnkit.AutoClassifier().fit(old, "y", np.full(500, copies))
    assert log_loss(new["y"], model.predict_proba(new)) < 0.6  # 0.53 at best, and 0.69 by chance


@pytest.mark.parametrize("states", [1, 3, 200])
@pytest.mark.parametrize("is_exact", [False, True])
def test_one_column_gives_the_shares_of_its_states(states, is_exact):
    rng = np.random.default_rng(states)
    risks = rng.uniform(0.1, 0.9, states)
    risks = risks.round() if is_exact and states > 1 else risks
    risks[0] = 1 - risks[-1] if states > 1 else risks[0]
    codes = rng.integers(states, size=60_000)
    table = pd.DataFrame({"x": codes, "y": rng.random(60_000) < risks[codes]})
    model = bnkit.AutoClassifier(categorical=["x"]).fit(table, "y")
    found = model.predict_proba(pd.DataFrame({"x": range(states)}))[:, 1]
    assert np.abs(found - table.groupby("x")["y"].mean()).mean() < 0.01
