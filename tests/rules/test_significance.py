import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, fisher_exact

import bnkit
from tests.oracles import random_tan


@pytest.fixture(scope="module")
def table():
    return random_tan(4, attributes=3).sample(300, 0)


def test_measures_equal_their_definitions(table):
    for rule in (
        bnkit.mine_rules(table, "y", min_support=0.01, min_lift=None).to_frame().itertuples()
    ):
        has_cause = np.all([table[name] == state for name, state in rule.antecedent], axis=0)
        has_effect = table["y"] == rule.consequent[1]
        cells = [
            [(c & e).sum() for e in (has_effect, ~has_effect)] for c in (has_cause, ~has_cause)
        ]
        test = fisher_exact(cells, alternative="greater")
        interval = binomtest(rule.count, has_cause.sum()).proportion_ci(method="wilson")
        assert (rule.odds_ratio, rule.p_value) == pytest.approx(tuple(test), rel=1e-9)
        assert (rule.confidence_low, rule.confidence_high) == pytest.approx(tuple(interval))
        assert rule.lift_low == pytest.approx(interval.low / has_effect.mean())
        assert rule.leverage == pytest.approx(rule.support - has_cause.mean() * has_effect.mean())
        assert 1 / rule.conviction == pytest.approx((1 - rule.confidence) / (1 - has_effect.mean()))


@pytest.mark.parametrize("target", ["y", None])
def test_copies_of_a_row_in_one_group_add_no_certainty(table, target):
    copies = pd.concat([table.assign(crash=table.index)] * 3)
    once = bnkit.mine_rules(table, target, min_support=0.01).to_frame()
    thrice = bnkit.mine_rules(copies, target, min_support=0.01, group="crash").to_frame()
    columns = ["confidence_low", "confidence_high", "p_value", "p_adjusted"]
    np.testing.assert_allclose(thrice[columns], once[columns])


def test_the_design_effect_equals_its_definition(table):
    crash = pd.Series(np.random.default_rng(0).integers(120, size=len(table)))
    for rule in bnkit.mine_rules(table, "y", min_support=0.01, group=crash).to_frame().itertuples():
        has_cause = np.all([table[name] == state for name, state in rule.antecedent], axis=0)
        cells = crash.groupby([has_cause, table["y"] == rule.consequent[1]]).value_counts()
        squares, sums = ((cells**power).groupby(level=[0, 1]).sum() for power in (2, 1))
        of_odds = (squares / sums**2).sum() / (1 / sums).sum()
        assert rule.design_effect == pytest.approx(max(of_odds, *(squares / sums).loc[True]))


def test_the_correction_counts_every_rule_that_could_have_been_found():
    table = pd.DataFrame({"a": [0, 1] * 30, "b": [0, 1, 2] * 20, "y": [1, 0, 0, 0, 0, 0] * 10})
    frame = bnkit.mine_rules(table, "y", min_support=0.1).for_class(1).to_frame()
    factors = (frame["p_adjusted"] / frame["p_value"]).groupby(frame["antecedent"].map(len)).mean()
    assert factors.tolist() == pytest.approx([(2 + 3) * 2 * 2, (2 * 3) * 2 * 4])


def test_shuffled_british_severities_leave_no_rules(gb):
    table, rng = gb.iloc[::5], np.random.default_rng(0)

    def significant(severity):
        return len(
            bnkit.mine_rules(
                table.assign(accident_severity=severity), "accident_severity"
            ).significant()
        )

    assert significant(table["accident_severity"]) > 100
    assert (
        sum(significant(rng.permutation(table["accident_severity"])) > 0 for _ in range(100)) <= 5
    )


def test_severities_shuffled_between_french_crashes_leave_no_rules(data):
    table = bnkit.read_table(data / "crashes/france_baac_2019_motorway_drivers.csv.gz").drop(
        columns="grav"
    )
    crash, rng = pd.factorize(table["Num_Acc"])[0], np.random.default_rng(0)
    severities = table.groupby(crash)["grav_accident"].first().to_numpy()

    def has_rules(severity, **group):
        shuffled = table.assign(grav_accident=severity[crash])
        return (
            len(bnkit.mine_rules(shuffled, "grav_accident", max_length=2, **group).significant())
            > 0
        )

    shuffles = [rng.permutation(severities) for _ in range(100)]
    with pytest.warns(bnkit.BnkitWarning, match="one 'Num_Acc' as one crash"):
        assert has_rules(severities)
    assert sum(has_rules(shuffle, group="Num_Acc") for shuffle in shuffles) <= 5
    assert sum(has_rules(shuffle, group=False) for shuffle in shuffles[:20]) > 10


def test_grouped_rows_are_encoded_once(monkeypatch):
    calls, encode = [], bnkit.Variable.encode_column
    monkeypatch.setattr(bnkit.Variable, "encode_column", lambda *a: calls.append(1) or encode(*a))
    table = pd.DataFrame({"x": [1, 2, np.inf] * 4, "y": ["a", "b"] * 6, "crash": [*range(6)] * 2})
    bnkit.mine_rules(table, "y", group="crash")
    assert len(calls) == 2


@pytest.mark.parametrize("scale", [2.0**-12, 2.0**10])
@pytest.mark.parametrize("kind", ["class rules", "any rules", "baskets"])
def test_the_scale_of_sampling_weights_changes_no_rule(kind, scale):
    rng, table = np.random.default_rng(0), bnkit.demo_table(1500)
    weights = rng.lognormal(size=len(table)) * (np.arange(len(table)) % 7 > 0)
    data, target = table, "collision_severity" if kind == "class rules" else None
    if kind == "baskets":
        data = [[item, item + 1, other] for item, other in rng.integers(100, 250, (len(table), 2))]
    plain, scaled = (
        bnkit.mine_rules(data, target, sample_weight=own, max_length=2).to_frame()
        for own in (weights, weights * scale)
    )
    columns = ["antecedent", "consequent", "support", "p_adjusted"]
    assert len(plain) > 20
    pd.testing.assert_frame_equal(plain[columns], scaled[columns])
