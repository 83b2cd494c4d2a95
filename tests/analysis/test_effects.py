import numpy as np
import pandas as pd
import pytest

import bnkit

pytestmark = pytest.mark.filterwarnings("error::bnkit.BnkitWarning")


def confounded(seed=0):
    """Road and area drive both the light and the harm, and interact."""
    rng = np.random.default_rng(seed)
    states = {"road": ["a", "b", "c"], "area": ["town", "country"], "light": ["lit", "unlit"]}
    edges = [
        ("road", "light"),
        ("area", "light"),
        ("road", "harm"),
        ("area", "harm"),
        ("light", "harm"),
    ]
    cells = pd.MultiIndex.from_product(states.values(), names=list(states)).to_frame(index=False)
    danger = cells["road"].map({"a": 0, "b": 1, "c": 2}) + (cells["area"] == "country")
    unlit = 0.12 + 0.22 * danger
    cells["n"] = np.where(cells["light"] == "unlit", unlit, 1 - unlit)
    risk = 0.05 + 0.12 * danger + 0.1 * rng.random(len(cells))
    both = pd.concat(
        [
            cells.assign(harm="yes", n=cells["n"] * risk),
            cells.assign(harm="no", n=cells["n"] * (1 - risk)),
        ]
    )
    return bnkit.fit_network(both.drop(columns="n"), edges, sample_weight=both["n"] * 1e9)


def truth(network, state):
    return network.do({"light": state}).query("harm")["yes"]


def test_the_adjusted_risk_is_that_of_the_intervention_where_the_crude_one_is_not():
    network = confounded()
    rows = network.sample(60_000, seed=1)
    for options in ({"graph": network}, {"adjust": ["road", "area"]}, {}):
        risks = bnkit.effect(rows, "light", "harm", **options)
        assert sorted(risks.attrs["adjusted_for"]) == ["area", "road"]
        for state in ("lit", "unlit"):
            own = risks.loc[state, "yes"]
            assert own["adjusted"] == pytest.approx(truth(network, state), abs=0.008)
            assert abs(own["crude"] - truth(network, state)) > 0.04


@pytest.mark.parametrize("copies", [1, 3])
def test_intervals_cover_as_often_as_they_say(copies):
    network, covered = confounded(), []
    risk, difference = truth(network, "unlit"), truth(network, "unlit") - truth(network, "lit")
    for seed in range(200):
        rows = network.sample(1500, seed=seed)
        if copies > 1:
            sizes = np.random.default_rng(seed).integers(1, copies + 1, len(rows))
            rows = rows.assign(crash=range(len(rows))).iloc[np.repeat(range(len(rows)), sizes)]
        groups = "crash" if copies > 1 else None
        risks = bnkit.effect(rows, "light", "harm", graph=network, group=groups, reference="lit")
        own = risks.loc["unlit", "yes"]
        covered.append(
            [
                own["low"] <= risk <= own["high"],
                own["difference_low"] <= difference <= own["difference_high"],
                own["ratio_low"] <= risk / (risk - difference) <= own["ratio_high"],
            ]
        )
    print(np.mean(covered, axis=0))
    assert ((np.mean(covered, axis=0) >= 0.92) & (np.mean(covered, axis=0) <= 0.98)).all()


def test_with_too_many_strata_for_tables_the_networks_recover_it_too():
    network, rng = confounded(), np.random.default_rng(0)
    rows = network.sample(20_000, seed=2)
    rows = rows.assign(**{f"noise{at}": rng.integers(0, 5, len(rows)) for at in range(5)})
    risks = bnkit.effect(rows, "light", "harm", adjust=rows.columns.drop(["light", "harm"]))
    for state in ("lit", "unlit"):
        assert risks["adjusted"][state, "yes"] == pytest.approx(truth(network, state), abs=0.015)


def test_counts_give_what_their_rows_give():
    rows = confounded().sample(20_000, seed=3)
    counted = rows.value_counts().reset_index()
    risks = bnkit.effect(rows, "light", "harm", adjust=["road", "area"])
    again = bnkit.effect(counted, "light", "harm", adjust=["road", "area"], counts="count")
    columns = ["rows", "crude", "adjusted", "low", "high"]
    assert again[columns].to_numpy() == pytest.approx(risks[columns].to_numpy(), abs=0.002)


def test_a_state_is_not_carried_to_rows_that_never_have_it():
    network = confounded()
    rows = network.sample(60_000, seed=4).query("not (road == 'a' and light == 'unlit')")
    with pytest.warns(bnkit.BnkitWarning, match="do not overlap.*'unlit'"):
        risks = bnkit.effect(rows, "light", "harm", adjust=["road", "area"], reference="lit")
    own = risks.loc["unlit", "yes"]
    assert np.isnan(own["adjusted"])
    assert own["overlap"] == pytest.approx((rows["road"] != "a").mean(), abs=0.01)
    expected = network.do({"light": "unlit"}).query("harm", {"road": ["b", "c"]})["yes"]
    assert own["risk"] == pytest.approx(expected, abs=0.01)


def test_with_nothing_to_hold_equal_the_adjusted_risk_is_the_crude_one():
    risks = bnkit.effect(confounded().sample(5000, seed=5), "light", "harm", adjust=[])
    assert risks["adjusted"].to_numpy() == pytest.approx(risks["crude"].to_numpy(), abs=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adjust": ["raod"]}, "did you mean 'road'"),
        ({"adjust": ["light"]}, "must all differ"),
        ({"adjust": [], "graph": []}, "not both"),
        ({"reference": "lt"}, "did you mean 'lit'"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(bnkit.BnkitError, match=message):
        bnkit.effect(confounded().sample(500, seed=0), "light", "harm", **options)


def with_no_effect(confounders, chance, risk, rng):
    draws = rng.random((2, len(confounders)))
    return confounders.assign(x=np.where(draws[0] < chance, "p", "q"), y=draws[1] < risk)


@pytest.mark.parametrize("kind", ["strong", "many", "more", "codes"])
def test_by_default_no_confounder_is_left_in(kind):
    rng = np.random.default_rng(0)
    columns, values = {"strong": (1, 2), "many": (12, 2), "more": (24, 2), "codes": (1, 40)}[kind]
    table = pd.DataFrame(rng.integers(0, values, (20_000, columns))).add_prefix("z")
    danger = (table % 2).mean(axis=1)
    risks = bnkit.effect(
        with_no_effect(table, 0.08 + 0.84 * danger, 0.05 + 0.5 * danger, rng),
        "x",
        "y",
        reference="q",
    )
    own = risks.loc["p", True]
    assert own["crude"] > 1.08 * risks["crude"]["q", True]
    assert own["ratio_low"] < 1 < own["ratio_high"]


def test_a_subdivision_of_the_cause_is_not_held_equal():
    rows = confounded().sample(5000, seed=0)
    rows["fault"] = np.where(
        rows["light"] == "lit", "none", np.where(rows.index % 2, "off", "absent")
    )
    rows.loc[::10, "fault"] = "none"
    with pytest.warns(bnkit.BnkitWarning, match="subdividing 'light': 'fault'"):
        assert "fault" not in bnkit.effect(rows, "light", "harm").attrs["adjusted_for"]


@pytest.mark.filterwarnings("ignore::bnkit.BnkitWarning")
def test_more_strata_than_a_variable_may_have_states():
    names = [*(f"z{at}" for at in range(7)), "cause", "harm"]
    cells = pd.MultiIndex.from_product([range(4)] * 7 + [range(2)] * 2, names=names).to_frame(False)
    counts = np.where(cells["harm"] == 1, 20 + 20 * cells["cause"], 80 - 20 * cells["cause"])
    found = bnkit.effect(cells.assign(n=counts), "cause", "harm", adjust=names[:7], counts="n")
    np.testing.assert_allclose(found["adjusted"].xs(1, level="harm"), [0.2, 0.4], atol=0.005)


def test_a_ratio_that_rests_on_a_few_heavy_rows_is_not_called_significant(data):
    """Nearly all the 30 mph roads are of kinds where 70 mph has a handful of crashes."""
    path = data / "crashes/stats19_2024_west_yorkshire_collisions.csv.gz"
    with pytest.warns(bnkit.BnkitWarning):
        risks = bnkit.effect(path, "speed_limit", "collision_severity", at_least="Serious")
    own = risks.loc[70, "at least Serious"]
    assert own["difference_low"] < 0 < own["difference_high"]
    assert own["ratio_low"] < 1 < own["ratio_high"]


def test_a_notice_points_at_the_users_own_line():
    rows = confounded().sample(2000, seed=0)
    rows.loc[::9, "light"] = None
    with pytest.warns(bnkit.BnkitWarning, match="Left out") as caught:
        bnkit.effect(rows, "light", "harm")
    assert caught[0].filename == __file__
