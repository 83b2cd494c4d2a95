import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bnkit
from bnkit.rules import apriori
from tests.oracles import naive_rules, random_tan, with_gaps

options = st.fixed_dictionaries(
    {
        "min_support": st.sampled_from([0, 0.02, 0.05, 0.1]),
        "min_confidence": st.sampled_from([0, 0.25, 0.5, 0.75]),
        "min_lift": st.sampled_from([None, 1.0, 1.25]),
        "max_length": st.sampled_from([None, 1, 2, 3]),
    }
)


def counted(rules):
    frame = rules.to_frame()
    keys = zip(map(frozenset, frame["antecedent"]), frame["consequent"])
    found = dict(zip(keys, zip(frame["count"], frame["antecedent_count"])))
    assert len(found) == len(rules)
    return found


def gappy_table(seed, rows=100):
    return with_gaps(random_tan(seed, classes=3).sample(rows, seed), 0.1, seed)


@given(st.integers(0, 10_000), st.sampled_from(["y", None]), st.booleans(), options)
def test_rules_equal_naive_apriori_with_equal_counts(seed, target, is_weighted, options):
    table = gappy_table(seed)
    weights = np.random.default_rng(seed).integers(0, 5, len(table)) / 2 if is_weighted else None
    rules = bnkit.mine_rules(table, target, sample_weight=weights, **options)
    expected = naive_rules(table, target, weights=weights, **options)
    assert counted(rules) == expected
    # With gaps, a simpler rule may be the more confident and yet have too low a lift.
    simpler = naive_rules(table, target, weights=weights, **options | {"min_lift": None})

    def is_redundant(antecedent, consequent):
        count, cover = expected[antecedent, consequent]
        return any(
            a < antecedent and c == consequent and n * cover >= count * m
            for (a, c), (n, m) in simpler.items()
        )

    assert set(counted(rules.non_redundant())) == {
        rule for rule in expected if not is_redundant(*rule)
    }


def test_many_chunks_and_batches_give_the_same_rules(monkeypatch):
    monkeypatch.setattr(apriori, "_BATCH_COUNTS", 12)
    table = gappy_table(1, rows=70_000)
    support = {"s0": 0.001, "s1": 0.02, "s2": 0.005}
    rules = bnkit.mine_rules(table, "y", min_support=support)
    assert counted(rules) == naive_rules(table, "y", support, 0.01, 1.0, None)


def test_more_classes_than_bits_in_a_word():
    table = gappy_table(2, rows=2000).assign(y=np.arange(2000) % 70)
    assert counted(bnkit.mine_rules(table, "y", min_support=0.004)) == naive_rules(
        table, "y", 0.004, 0.01, 1.0, None
    )


@given(st.lists(st.sets(st.sampled_from("abcde"), min_size=1), min_size=1, max_size=20), options)
def test_baskets_are_tables_of_ticks(baskets, options):
    ticks = pd.DataFrame([dict.fromkeys(basket, True) for basket in baskets])
    assert counted(bnkit.mine_rules(baskets, **options)) == naive_rules(
        ticks, None, gaps=False, **options
    )


@pytest.mark.parametrize("options", [{}, {"min_support": 0.375, "min_confidence": 0.75}])
def test_thresholds_are_inclusive(crashes, options):
    frame = bnkit.mine_rules(crashes, "sev", **options).to_frame()
    assert frame.iloc[:, :6].to_numpy().tolist() == [
        [(("light", "dark"),), ("sev", "serious"), 3, 0.375, 0.75, 1.5],
        [(("light", "day"),), ("sev", "slight"), 3, 0.375, 0.75, 1.5],
    ]
    assert list(frame)[:6] == ["antecedent", "consequent", "count", "support", "confidence", "lift"]


def test_weighted_rows_give_the_rules_of_repeated_rows(crashes):
    weighted = crashes.value_counts().reset_index()
    assert bnkit.mine_rules(weighted, "sev", counts="count") == bnkit.mine_rules(crashes, "sev")


def test_no_rules_is_a_set_with_the_usual_columns(crashes):
    empty = bnkit.mine_rules(crashes, "sev", min_support=0.9)
    assert len(empty) == len(empty.significant().non_redundant().top()) == 0
    assert list(empty.to_frame()) == list(bnkit.mine_rules(crashes, "sev").to_frame())


def test_rows_with_no_target_are_left_out_of_every_count():
    table = pd.DataFrame({"wet": [1, 1, 1, 1], "serious": [1, 1, 0, None]})
    (rule,) = bnkit.mine_rules(table, "serious", min_support=0.01, min_lift=None).for_class(1)
    assert rule.confidence == rule.support == 2 / 3


def test_a_rule_is_redundant_unless_it_beats_the_simpler_ones():
    table = pd.DataFrame(
        {
            "dark": [1, 1, 1, 1, 0, 0, 0, 0],
            "wet": 1,
            "lorry": [1, 1, 0, 0, 1, 1, 0, 0],
            "serious": [1, 1, 1, 0, 0, 0, 0, 1],
        }
    )
    kept = {
        rule.antecedent for rule in bnkit.mine_rules(table, "serious").for_class(1).non_redundant()
    }
    assert kept == {(("dark", 1),), (("dark", 1), ("lorry", 1))}


@pytest.mark.parametrize("min_lift", [1.0, None])
def test_an_explosion_stops_at_the_budget_with_advice(min_lift):
    with pytest.raises(bnkit.LimitError, match=r"budget.*max_length"):
        bnkit.mine_rules([range(40)], min_support=1, min_lift=min_lift)


def test_automatic_support_reaches_a_rare_class_and_says_what_it_chose():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(4, size=(20_000, 5)), columns=list("abcde"))
    table["sev"] = np.where(
        rng.random(20_000) < np.where(table["a"] == 0, 0.02, 0.002), "fatal", "slight"
    )
    assert len(bnkit.mine_rules(table, "sev", min_support=0.01).for_class("fatal")) == 0
    rules = bnkit.mine_rules(table, "sev")
    assert next(iter(rules.significant().top(1)))[:2] == ((("a", 0),), ("sev", "fatal"))
    chosen = rules.thresholds["min_support"]
    assert chosen["fatal"] in rules.threshold_curve["threshold"].to_numpy()
    assert rules == bnkit.mine_rules(table, "sev", min_support=chosen.to_dict())


def test_an_automatic_search_says_when_it_stops_short():
    table = pd.DataFrame(np.ones((50, 40), int)).add_prefix("x").assign(y=[0, 1] * 25)
    with pytest.warns(bnkit.BnkitWarning, match="at most 4 items"):
        assert bnkit.mine_rules(table, "y").thresholds["max_length"].tolist() == [4, 4]


def test_dimensions_are_mined_alone_and_together():
    table = gappy_table(3)
    found = bnkit.mine_dimensions(
        table, "y", {"road": ["x0", "x1"], "driver": ["x2"]}, min_support=0.02
    )
    for name, columns in {
        "road": ["x0", "x1"],
        "driver": ["x2"],
        "all": ["x0", "x1", "x2"],
    }.items():
        assert counted(found[name]) == naive_rules(
            table[["y", *columns]], "y", 0.02, 0.01, 1.0, None
        )


def test_a_dimension_ignores_the_bins_of_the_others():
    table = pd.DataFrame({"age": range(40), "speed": range(40), "y": [0] * 20 + [1] * 20})
    found = bnkit.mine_dimensions(
        table, "y", {"a": ["age"], "s": ["speed"]}, bins={"age": [20], "speed": [10]}
    )
    assert [rule.antecedent for rule in found["s"].for_class(0)] == [(("speed", "under 10"),)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "sevv"}, "did you mean 'sev'"),
        ({"min_support": 5}, "share from 0 to 1"),
        ({"min_support": {"fatal": 0.1}}, "no state 'fatal'"),
        ({"max_length": 0}, "max_length"),
        ({"sample_weight": [1, 2]}, "each of 8 rows"),
        ({"sample_weight": [-1] * 8}, "zero or more"),
    ],
)
def test_bad_arguments_are_named(crashes, options, message):
    with pytest.raises(bnkit.BnkitError, match=message):
        bnkit.mine_rules(crashes, **{"target": "sev"} | options)


@pytest.mark.parametrize(("support", "count"), [(0.001, 5668), (0.005, 120)])
def test_groceries_give_the_published_counts(data, support, count):
    with gzip.open(data / "fimi/groceries.basket.gz", "rt") as file:
        baskets = [line.rstrip("\n").split(",") for line in file]
    assert (
        len(bnkit.mine_rules(baskets, min_support=support, min_confidence=0.5, min_lift=None))
        == count
    )


def test_british_crashes_give_the_known_counts(gb):
    def by_class(**thresholds):
        rules = bnkit.mine_rules(gb, "accident_severity", **thresholds)
        return rules.thresholds["rules"][["Slight", "Serious", "Fatal"]].tolist()

    assert by_class(min_support=0.01) == [2088, 400, 5]
    support = {"Slight": 0.2, "Serious": 0.05, "Fatal": 0.001}
    confidence = {"Slight": 0.8, "Serious": 0.15, "Fatal": 0.01}
    assert by_class(min_support=support, min_confidence=confidence) == [36, 42, 342]
