import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.stats import binom

import bnkit
from bnkit.data.column import Batch
from bnkit.data.dataset import encode_batch
from bnkit.errors import BnkitError, BnkitWarning, ImpossibleEvidenceError, LimitError
from bnkit.kernels.counting import count
from bnkit.kernels.layout import TableLayout
from bnkit.network.building import make_network
from bnkit.network.mixture import Mixture
from tests.oracles import (
    consistent,
    expected_joint,
    full_joint,
    marginal,
    network_with,
    random_network,
    with_gaps,
)

seeds = st.integers(0, 10_000)
shares = st.sampled_from([0, 0.2, 0.5, 0.9])


def scene(seed, share, rows=6):
    network = random_network(seed, zeros=0.2)
    return network, full_joint(network), with_gaps(network.sample(rows, seed), share, seed)


@given(seeds, shares)
def test_posteriors_and_log_likelihood_equal_enumeration(seed, share):
    network, joint, table = scene(seed, share)
    parts = [consistent(network, joint, row) for row in table.to_dict("records")]
    assert network.log_likelihood(table) == pytest.approx(
        sum(np.log(part.sum()) for part in parts), abs=1e-9
    )
    together = network.posteriors(table)
    for name in network.variables:
        expected = [marginal(network, part, [name]) / part.sum() for part in parts]
        np.testing.assert_allclose(together[name], expected, atol=1e-9)
        np.testing.assert_allclose(network.posteriors(table, [name])[name], expected, atol=1e-9)


@given(seeds, shares)
@example(75, 0.9)  # a family whose first gap has one state
@example(174, 0.9)
def test_expected_counts_of_any_family_equal_enumeration(seed, share):
    network, _, table = scene(seed, share)
    rng, size = np.random.default_rng(seed), len(network.variables)
    families = [tuple(rng.permutation(size)[: rng.integers(1, 5)]) for _ in range(8)]
    layout = TableLayout.of(families, network.plan.layout.sizes)
    codes = encode_batch(network.schema, Batch.of(table, table)).codes
    counts = count(codes, None, layout)
    counts += network.plan.expect_families(network.tables, codes, np.ones(len(table)), layout)
    expected = expected_joint(network, table)
    for family, found in zip(families, layout.tables(counts)):
        names = [network.variables[member] for member in family]
        np.testing.assert_allclose(found, marginal(network, expected, names), atol=1e-9)


@given(seeds, shares)
def test_joint_queries_with_soft_evidence_equal_enumeration(seed, share):
    network, joint, table = scene(seed, share, rows=1)
    first, last = network.variables[0], network.variables[-1]
    evidence = table.drop(columns=last).iloc[0].dropna().to_dict()
    likelihood = np.random.default_rng(seed).uniform(0.1, 3, joint.shape[-1])
    part = consistent(network, joint, evidence) * likelihood
    found = network.query(
        [last, first], evidence | {last: dict(zip(network.states(last), likelihood))}
    )
    np.testing.assert_allclose(
        found, marginal(network, part, [last, first]).ravel() / part.sum(), atol=1e-9
    )
    assert found.index.names == [last, first]


@given(seeds, shares)
def test_imputation_finds_the_best_joint_state(seed, share):
    network, joint, table = scene(seed, share)
    for row, filled in zip(table.to_dict("records"), network.impute(table).to_dict("records")):
        assert not pd.isna(list(filled.values())).any()
        best = consistent(network, joint, row).max()
        assert consistent(network, consistent(network, joint, row), filled).sum() == pytest.approx(
            best
        )


@given(seeds)
def test_a_mixture_answers_from_the_mean_of_its_joints(seed):
    rng, sizes = np.random.default_rng(seed), {"a": 2, "b": 3, "c": 2}
    graphs = [{"b": ["a"], "c": ["b"]}, {"a": ["b", "c"]}]
    mixture = Mixture([network_with(graph, sizes, rng) for graph in graphs])
    joint = np.mean([full_joint(member) for member in mixture.members], axis=0)[:, :, 1]
    evidence = {"c": "s1"}
    np.testing.assert_allclose(mixture.query("a", evidence), joint.sum(axis=1) / joint.sum())
    np.testing.assert_allclose(mixture.query(["a", "b"], evidence), joint.ravel() / joint.sum())
    assert mixture.log_likelihood(pd.DataFrame([evidence])) == pytest.approx(np.log(joint.sum()))
    a, b = np.unravel_index(joint.argmax(), joint.shape)
    assert mixture.most_probable(evidence) == {"a": f"s{a}", "b": f"s{b}", "c": "s1"}
    estimate = mixture.estimate("a", evidence, samples=5000)
    misses = estimate["probability"] - joint.sum(axis=1) / joint.sum()
    assert (misses.abs() < 5 * estimate["standard_error"]).all()


@pytest.mark.parametrize("seed", range(5))
def test_samples_follow_the_joint_and_their_seed(seed):
    network = random_network(seed, zeros=0.2)
    rows = network.sample(60_000, seed)
    counts = rows.groupby(network.variables, observed=False).size().to_numpy()
    low, high = binom.interval(1 - 1e-6, len(rows), full_joint(network).ravel())
    assert ((low <= counts) & (counts <= high)).all()
    pd.testing.assert_frame_equal(rows, network.sample(60_000, seed))


def test_the_standard_error_of_an_estimate_matches_its_scatter():
    network = network_with(
        {"b": ["a"], "c": ["a"]}, {"a": 3, "b": 3, "c": 3}, np.random.default_rng(1)
    )
    runs = [network.estimate("a", {"b": "s0", "c": "s2"}, samples=2000, seed=s) for s in range(200)]
    misses = np.array(
        [run["probability"] - network.query("a", {"b": "s0", "c": "s2"}) for run in runs]
    )
    np.testing.assert_allclose(
        np.sqrt((misses**2).mean(axis=0)), runs[0]["standard_error"], rtol=0.2
    )


def test_a_loop_is_summed_exactly():
    likely, unlikely = {0: 0.9, 1: 0.1}, {0: 0.1, 1: 0.9}
    network = make_network(
        [("c", "a"), ("c", "b"), ("a", "b")],
        {
            "c": {0: 0.5, 1: 0.5},
            "a": {0: likely, 1: unlikely},
            "b": {(0, 0): likely, (1, 1): likely, (0, 1): unlikely, (1, 0): unlikely},
        },
    )
    assert network.query("b")[0] == pytest.approx(0.82)


@pytest.mark.parametrize("high", [0.6, 0.999])
def test_two_thousand_findings_that_cancel_give_back_the_prior(high):
    names = [f"x{i}" for i in range(2000)]
    table = {"a": {1: high, 0: 1 - high}, "b": {1: 1 - high, 0: high}}
    network = make_network(
        [("c", x) for x in names], {"c": {"a": 0.3, "b": 0.7}} | dict.fromkeys(names, table)
    )
    evidence = {name: int(i < 1000) for i, name in enumerate(names)}
    assert network.query("c", evidence).tolist() == pytest.approx([0.3, 0.7], abs=1e-9)
    expected = 1000 * np.log(high * (1 - high))
    assert network.log_likelihood(pd.DataFrame([evidence])) == pytest.approx(expected)


def test_imputation_is_joint_and_not_one_variable_at_a_time():
    network = make_network(
        [("a", "b")], {"a": {0: 0.4, 1: 0.3, 2: 0.3}, "b": {0: {0: 1}, 1: {1: 1}, 2: {1: 1}}}
    )
    filled = network.impute(pd.DataFrame({"a": [None, 2], "b": [None, None], "id": ["p", "q"]}))
    assert filled.to_dict("list") == {"a": [0, 2], "b": [0, 1], "id": ["p", "q"]}


@pytest.fixture
def roads():
    return make_network(
        [("light", "sev")],
        {
            "light": {"day": 0.5, "dark": 0.5},
            "sev": {"day": {1: 1.0}, "dark": {1: 0.2, 2: 0.3, 3: 0.5}},
        },
    )


def test_an_unknown_state_or_name_is_named(roads):
    with pytest.raises(BnkitError, match=r"'light' has no state 'night'.*'day', 'dark'"):
        roads.query("sev", {"light": "night"})
    with pytest.raises(BnkitError, match="no variable 'lihgt'; did you mean 'light'"):
        roads.query("lihgt")
    with pytest.raises(BnkitError, match="no variable 'x0'"):
        roads.posteriors([["day"]])
    with pytest.warns(BnkitWarning, match="'light': 'dusk'"):
        assert roads.posteriors(pd.DataFrame({"light": ["dusk"]}))["light"].iloc[0].tolist() == [
            0.5,
            0.5,
        ]


def test_evidence_is_a_label_and_never_a_position(roads):
    with pytest.raises(BnkitError, match="no state 0"):
        roads.query("light", {"sev": 0})
    for three in (3, 3.0, "3", np.int8(3)):
        assert roads.query("light", {"sev": three})["dark"] == 1
    assert roads.query("SEV", {"Light": " Dark"})[3] == 0.5
    assert roads.query("light", {"sev": [2, 3]})["dark"] == 1


def test_impossible_evidence_is_an_error_and_never_nan(roads):
    impossible = {"light": "day", "sev": 3}
    for ask in (roads.beliefs, roads.most_probable, lambda e: roads.query("light", e)):
        with pytest.raises(ImpossibleEvidenceError, match="light = day, sev = 3"):
            ask(impossible)
    with pytest.raises(ImpossibleEvidenceError, match="row 0"):
        roads.posteriors(pd.DataFrame([impossible]))
    assert roads.log_likelihood(pd.DataFrame([impossible])) == -np.inf


def test_a_dense_network_is_refused_but_answers_what_pruning_or_sampling_can():
    side = range(30)
    parents = {
        f"{r},{c}": [f"{a},{b}" for a, b in ((r - 1, c), (r, c - 1)) if min(a, b) >= 0]
        for r in side
        for c in side
    }
    grid = network_with(parents, dict.fromkeys(parents, 3), np.random.default_rng(0))
    with pytest.raises(LimitError, match=r"8.0 GB.*3 GB.*estimate"):
        grid.query("29,29")
    exact, estimate = (
        grid.query("2,2", {"3,3": "s0"}),
        grid.estimate("2,2", {"3,3": "s0"}, samples=5000),
    )
    assert ((estimate["probability"] - exact).abs() < 4 * estimate["standard_error"]).all()


def test_d_separation_and_markov_blankets():
    parents = {"c": ["a", "b"], "d": ["c"]}
    network = network_with(parents, dict.fromkeys("abcdz", 2), np.random.default_rng(0))
    assert network.d_separated("a", "b")
    assert not network.d_separated("a", "b", given=["d"])
    assert network.d_separated(["a", "b"], "d", given="c")
    assert network.markov_blanket("a") == ["b", "c"]
    assert network.markov_blanket("z") == []


def test_imputing_keeps_the_order_of_categories():
    network = bnkit.fit_network(pd.DataFrame({"risk": ["low", "mid", "mid", "high"]}), [])
    for states, wanted in [
        (["low", "mid", "high"], ["low", "mid", "high"]),
        (["low", "high"], ["low", "high", "mid"]),
    ]:
        table = pd.DataFrame({"risk": pd.Categorical(["high", None], states, ordered=True)})
        filled = network.impute(table)["risk"]
        assert filled.tolist() == ["high", "mid"]
        assert filled.dtype == pd.CategoricalDtype(wanted, ordered=True)
