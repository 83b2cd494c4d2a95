"""Itemsets, the items allowed on each side, sparse counting, and gaps with no target."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

import bnkit
from bnkit.rules import apriori, counting
from tests.oracles import naive_rules
from tests.rules.test_mining import counted, gappy_table, options

NAMES = list("abcdef")
some_names = st.none() | st.sets(st.sampled_from(NAMES))


def simulated(seed, rows=150):
    """A table of ticks, and its baskets."""
    rng = np.random.default_rng(seed)
    ticks = pd.DataFrame(rng.random((rows, 6)) < rng.uniform(0.1, 0.9, 6), columns=NAMES)
    ticks["f"] |= ticks["a"]
    return ticks, [list(ticks.columns[row]) for row in ticks.to_numpy()]


@given(st.integers(0, 999), st.booleans(), some_names, some_names, options)
def test_constrained_baskets_give_the_allowed_rules(seed, is_weighted, left, right, options):
    ticks, rows = simulated(seed)
    weights = np.random.default_rng(seed).integers(0, 5, len(rows)) / 2 if is_weighted else None
    rules = bnkit.mine_rules(rows, antecedents=left, consequents=right, counts=weights, **options)
    every = naive_rules(ticks.where(ticks), None, weights=weights, gaps=False, **options)
    assert counted(rules) == {
        (causes, effect): counts
        for (causes, effect), counts in every.items()
        if (left is None or dict(causes).keys() <= left) and (right is None or effect[0] in right)
    }


@pytest.mark.parametrize("target", ["y", None])
def test_a_table_is_constrained_by_columns_and_states(target):
    table = gappy_table(5, rows=300)
    allowed = {"antecedents": ["x0", "x1=s0", "x2", "x3"], "consequents": {"y": ["s0", "s2"]}}
    rules = bnkit.mine_rules(table, target, min_support=0.01, exclude=("x2", "s1"), **allowed)
    frame = bnkit.mine_rules(
        table, "y", min_support=0.01 * 300 / table["y"].count() if target is None else 0.01
    ).to_frame()
    is_allowed = frame["antecedent"].map(
        lambda own: dict(own).get("x1", "s0") == "s0" and ("x2", "s1") not in own
    )
    expected = frame[is_allowed & (frame["consequent"] != ("y", "s1"))]
    assert len(expected) > 10
    columns = ["count", "confidence", "lift", "p_value"]
    found = rules.to_frame().set_index(["antecedent", "consequent"])[columns]
    pd.testing.assert_frame_equal(
        found, expected.set_index(["antecedent", "consequent"])[columns], check_like=True
    )


def test_with_a_target_a_consequent_is_a_class(crashes):
    (rule,) = bnkit.mine_rules(crashes, "sev", consequents="serious")
    assert rule[:2] == ((("light", "dark"),), ("sev", "serious"))


def test_constraints_that_contradict_the_target_are_refused(crashes):
    with pytest.raises(bnkit.BnkitError, match="consequents are its classes"):
        bnkit.mine_rules(crashes, "sev", consequents="light")


def test_a_consequent_prunes_the_search():
    rows = [list(range(40))] * 5 + [["tea", "milk"]] * 5
    assert [rule.count for rule in bnkit.mine_rules(rows, consequents="tea")] == [5]


def test_the_correction_counts_only_the_allowed_rules():
    rules = bnkit.mine_rules(
        simulated(0)[1], min_support=0, antecedents=[*"abc"], consequents=[*"cd"]
    )
    assert rules.search["hypotheses"] == [2 + 3, 1 + 3, 1]


def test_small_batches_give_the_same_rules(monkeypatch):
    rows = simulated(1, rows=1000)[1]
    expected = bnkit.mine_rules(rows, min_support=0.01)
    monkeypatch.setattr(apriori, "_BATCH_COUNTS", 1)
    monkeypatch.setattr(counting, "_PAIRS_AT_ONCE", 1)
    assert bnkit.mine_rules(rows, min_support=0.01) == expected


def test_weighted_baskets_are_as_sure_as_a_weighted_table():
    (ticks, rows), weights = simulated(2), np.random.default_rng(0).random(150)
    present = dict.fromkeys(NAMES, True)
    table = bnkit.mine_rules(
        ticks, sample_weight=weights, min_support=0.05, antecedents=present, consequents=present
    )
    frames = [
        own.to_frame().set_index(["antecedent", "consequent"]).sort_index()
        for own in (bnkit.mine_rules(rows, sample_weight=weights, min_support=0.05), table)
    ]
    columns = ["design_effect", "p_adjusted", "confidence_low"]
    np.testing.assert_allclose(frames[0][columns], frames[1][columns])


def test_automatic_support_reaches_sparse_baskets():
    rng, shares = np.random.default_rng(0), 1 / np.arange(10, 5000)
    rows = rng.choice(len(shares), (20_000, 4), p=shares / shares.sum()).tolist()
    rules = bnkit.mine_rules(rows + [["tea", "milk"]] * 10).significant()
    assert sorted(rule.consequent[0] for rule in rules) == ["milk", "tea"]


@given(st.integers(0, 999), st.sampled_from([0, 0.1, 0.3, 1]), st.sampled_from([None, 1, 2]))
def test_itemsets_equal_their_definitions(seed, support, longest):
    rows = list(map(set, simulated(seed, rows=20)[1]))
    every = {frozenset(own) for size in range(6) for own in combinations(NAMES, size + 1)}
    counts = {own: sum(own <= row for row in rows) for own in every}
    counts = {own: count for own, count in counts.items() if count and count / 20 >= support}
    for kind, is_beaten in {
        "frequent": lambda own, other: False,
        "closed": lambda own, other: own < other and counts[own] == counts[other],
        "maximal": lambda own, other: own < other,
    }.items():
        found = bnkit.mine_itemsets(rows, kind, min_support=support, max_length=longest)
        assert itemsets(found) == {
            own: count
            for own, count in counts.items()
            if len(own) <= (longest or 6) and not any(is_beaten(own, other) for other in counts)
        }


def itemsets(frame):
    return {frozenset(dict(own)): count for own, count in zip(frame["itemset"], frame["count"])}


def test_a_table_has_itemsets_too(crashes):
    found = bnkit.mine_itemsets(crashes, "maximal", min_support=0.3, exclude=("light", "day"))
    assert found.to_numpy().tolist() == [
        [(("sev", "slight"),), 1, 4, 0.5],
        [(("light", "dark"), ("sev", "serious")), 2, 3, 0.375],
    ]


@pytest.mark.parametrize(
    ("name", "support", "left", "right"),
    [
        ("groceries.basket", 0.001, None, ["whole milk", "yogurt"]),
        ("groceries.basket", 0.001, ["butter", "curd", "yogurt", "pork"], None),
        ("chess.dat", 0.8, ["3", "5", "7", "29", "40", "58"], ["5", "52", "60"]),
        ("mushroom.dat", 0.3, None, ["1", "2"]),
    ],
)
def test_itemsets_and_constrained_rules_equal_pyfims(data, name, support, left, right):
    fim = pytest.importorskip("fim")
    bought = bnkit.read_baskets(data / f"fimi/{name}.gz")
    # An empty basket, since pyfim leaves out a set that every basket holds.
    rows = [*bought, []]
    for kind, target in {"frequent": "s", "closed": "c", "maximal": "m"}.items():
        expected = fim.eclat(rows, target, supp=100 * support)
        found = bnkit.mine_itemsets(rows, kind, min_support=support)
        assert itemsets(found) == {frozenset(own): count for own, count in expected}

    sides = {(True, True): "both", (True, False): "in", (False, True): "out", (False, False): "-"}
    appear = {
        item: sides[left is None or item in left, right is None or item in right]
        for item in bought.item_counts.index
    }
    expected = fim.fpgrowth(
        rows, "r", supp=100 * support, conf=30, zmin=2, report="ab", mode="o", appear=appear
    )
    allowed = {"antecedents": left, "consequents": right}
    rules = bnkit.mine_rules(
        rows, min_support=support, min_confidence=0.3, min_lift=None, **allowed
    )
    assert len(rules) > 20
    assert counted(rules) == {
        (frozenset((item, True) for item in body), (head, True)): (count, cover)
        for head, body, count, cover in expected
        if all(appear[item] != "out" for item in body)  # pyfim lets some such rules through
    }


def test_a_gap_in_the_consequent_does_not_count_against_a_rule():
    table = pd.DataFrame({"wet": [1, 1, 1, 1], "serious": [1, 1, 0, None]})
    (rule,) = bnkit.mine_rules(table, min_support=0.01, min_lift=None).for_class(("serious", 1))
    assert (rule.confidence, rule.lift) == (2 / 3, 1)


@pytest.mark.parametrize("target", ["y", None])
@pytest.mark.parametrize("longest", [1, 2])
def test_a_rule_is_tested_on_the_rows_that_have_its_columns(target, longest, tmp_path):
    table = gappy_table(7).assign(x3=[*"ab"] * 50)
    rules = bnkit.mine_rules(table, target, min_support=0.08, min_lift=None, max_length=longest)
    for rule in rules.to_frame().itertuples():
        rows = table.dropna(subset=[*dict(rule.antecedent), rule.consequent[0]])
        has_cause = np.all([rows[name] == state for name, state in rule.antecedent], axis=0)
        has_effect = rows[rule.consequent[0]] == rule.consequent[1]
        cells = [[sum(c & e) for e in (has_effect, ~has_effect)] for c in (has_cause, ~has_cause)]
        assert rule.lift == pytest.approx(has_effect[has_cause].mean() / has_effect.mean())
        assert rule.p_value == pytest.approx(fisher_exact(cells, alternative="greater").pvalue)
    bnkit.save(rules, tmp_path / "rules.json")
    assert bnkit.load(tmp_path / "rules.json") == rules


@pytest.mark.parametrize("is_weighted", [False, True])
def test_columns_that_are_blank_together_give_no_significant_rules(is_weighted):
    def has_rules(seed):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.integers(3, size=(2000, 5)), columns=list("abcde"), dtype=float)
        table.loc[rng.random(2000) < 0.4, ["a", "b", "c"]] = np.nan
        weights = rng.exponential(size=2000) if is_weighted else None
        return len(bnkit.mine_rules(table, sample_weight=weights).significant()) > 0

    assert sum(map(has_rules, range(40))) <= 2
