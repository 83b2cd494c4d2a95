import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta, binomtest

import bnkit
from tests.oracles import random_tan


@pytest.fixture
def model(crashes):
    return bnkit.NaiveBayes(alpha=0).fit(
        pd.concat([crashes.assign(coin=side) for side in "ht"]), "sev"
    )


def test_single_factors_are_counted_shares_with_intervals(crashes):
    table = bnkit.single_factors(crashes.assign(road=list("aaabbbbb")), "sev").set_index(
        ["class", "factor", "value"]
    )
    dark = table.loc["serious", "light", "dark"]
    assert dark[["count", "rows", "share", "probability", "lift"]].tolist() == [
        3,
        4,
        0.5,
        0.75,
        1.5,
    ]
    assert (dark["low"], dark["high"]) == pytest.approx(
        tuple(binomtest(3, 4).proportion_ci(method="wilson"))
    )
    assert table.xs("serious")["probability"].tolist() == [0.8, 0.75, 0.25, 0]


def test_influence_gives_each_variables_bits_and_swing(model):
    table = bnkit.influence(model).set_index(["class", "variable"]).xs("serious")
    by_chance = 1 / (2 * 16 * np.log(2))  # one degree of freedom, and 16 rows
    assert table["bits"].tolist() == pytest.approx([0.1887 - by_chance, 0], abs=5e-5)
    assert table.loc["light", "low":].tolist() == [0.25, 0.75, "day", "dark"]
    assert bnkit.arc_strengths(model.network_)["sev", "light"] == pytest.approx(
        table["bits"]["light"] + by_chance
    )


def test_scenarios_and_extremes(model):
    table = bnkit.what_if(model, [{}, {"light": "dark"}])
    assert table["serious"].to_dict() == {"no evidence": 0.5, "light = dark": 0.75}
    cases = bnkit.extreme_cases(model, "serious")
    assert cases.loc["light"].tolist() == ["dark", "day"]
    assert cases.loc["P(serious), network"].tolist() == pytest.approx([0.75, 0.25])


@pytest.mark.parametrize("scale", [1, 1000])
def test_two_of_three_looks_less_sure_than_thousands(scale):
    table = pd.DataFrame({"light": ["dark", "dark", "day"], "serious": [True, False, False]})
    network = bnkit.fit_network(
        table, [("light", "serious")], sample_weight=np.array([2, 1, 5]) * scale
    )
    found = bnkit.credible_interval(network, "serious", {"light": "dark"}).loc[True]
    assert (found["low"], found["high"]) == pytest.approx(
        beta(2 * scale + 1, scale + 1).interval(0.95)
    )


def test_credible_intervals_cover_the_truth_as_often_as_they_say():
    truth, evidence, hits = random_tan(0, concentration=3), {"x1": "s0", "x3": "s1"}, 0
    for seed in range(200):
        network = bnkit.fit_network(truth.sample(400, seed), truth.edges)
        interval = bnkit.credible_interval(network, "y", evidence, level=0.8).iloc[0]
        hits += interval["low"] < truth.query("y", evidence).iloc[0] < interval["high"]
    assert 145 <= hits <= 175


def test_the_papers_sample_size():
    assert bnkit.sample_size(sigma=5.12, margin=0.2) == 2518


def test_screening_drops_noise_with_many_states_and_the_weaker_twin():
    rng = np.random.default_rng(0)
    rain = rng.random(3000) < 0.4
    wet = rain ^ (rng.random(3000) < 0.1)
    X = pd.DataFrame({"rain": rain, "wet": wet, "model": rng.integers(100, size=3000).astype(str)})
    screen = bnkit.Screen(max_dependence=0.5).fit(X, rng.random(3000) < np.where(wet, 0.6, 0.2))
    assert list(screen.transform(X)) == ["wet"]
    assert screen.dropped_["rain"].startswith("it depends on wet")
    assert screen.associations_["model"] < 0.1


def test_a_gap_marks_the_interaction_that_a_network_misses():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(2, size=(8000, 3)), columns=list("abc"))
    table["y"] = rng.random(8000) < np.where(table["a"] ^ table["b"], 0.8, 0.2)
    rules = bnkit.mine_rules(table, "y", min_support=0.01, max_length=2).significant()
    naive, tree = bnkit.NaiveBayes().fit(table, "y"), bnkit.TAN().fit(table, "y")
    frame = bnkit.compare_rules(rules, naive).to_frame()
    assert {tuple(dict(antecedent)) for antecedent in frame["antecedent"][frame["missed"]]} == {
        ("a", "b")
    }
    assert frame["gap"].abs().is_monotonic_decreasing
    for rule in frame.itertuples():
        assert rule.posterior == pytest.approx(
            naive.network_.query("y", dict(rule.antecedent)).loc[rule.consequent[1]]
        )
    assert not bnkit.compare_rules(rules, tree).to_frame()["missed"].any()
    assert sum(node.data["missed"] for node in bnkit.combine(naive, rules).nodes_of("rule")) == 4


def test_a_rule_on_other_bins_gets_no_posterior():
    table = pd.DataFrame({"age": np.arange(100), "y": np.arange(100) > 50})
    rules = bnkit.mine_rules(table, "y", bins=2)
    assert (
        bnkit.compare_rules(rules, bnkit.TAN(bins=3).fit(table, "y"))
        .to_frame()["posterior"]
        .isna()
        .all()
    )


def test_the_constraint_loses_no_valid_rule():
    table = bnkit.compare_apriori(random_tan(0).sample(500, 0), "y", [(0.05, 0.3)]).loc[0.05, 0.3]
    assert (
        table["rules"]["ordinary"] > table["valid"]["ordinary"] == table["rules"]["constrained"] > 0
    )
