from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning

import bnkit
from bnkit.data.encoding import EncodingOptions
from bnkit.data.source import Source
from bnkit.learning.structure.constraints import Constraints
from bnkit.learning.structure.scoring import Score
from tests.oracles import expected_joint, marginal, random_network, random_tan, with_gaps

seeds = st.integers(0, 10_000)
unconverged = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@unconverged
@given(seeds, st.sampled_from([0, 1]))
def test_one_step_equals_enumeration(seed, alpha):
    truth = random_network(seed)
    table = truth.sample(25, seed)
    varied = [
        name for name in table if len(truth.states(name)) > 1
    ]  # the others would be tick boxes
    table[varied] = with_gaps(table[varied], 0.3, seed)
    before, after = (
        bnkit.fit_network(table, truth.edges, alpha=alpha, max_iter=n, tol=0) for n in (1, 2)
    )
    expected = expected_joint(before, table)
    for name in truth.variables:
        counts = marginal(before, expected, [*before.parents(name), name]) + alpha
        counts = counts.reshape(-1, counts.shape[-1])
        used = counts.sum(axis=1) > 0
        np.testing.assert_allclose(
            after.cpt(name)[used], counts[used] / counts[used].sum(axis=1, keepdims=True), atol=1e-9
        )


@given(seeds)
def test_a_topology_sees_exact_expected_counts_even_without_the_class(seed):
    truth = random_tan(seed)
    table = with_gaps(truth.sample(25, seed), 0.4, seed)
    rows = EncodingOptions(keep_unused=True).encode(Source.of(table).select())
    statistics = bnkit.Statistics(rows, "y", Score(), Constraints(), truth)
    for names in (["y", "x0", "x3"], ["x2", "x1"], ["y"]):
        expected = marginal(truth, expected_joint(truth, table), names)
        np.testing.assert_allclose(statistics.counts(*names), expected.ravel(), atol=1e-9)


@unconverged
@given(
    seeds,
    st.sampled_from([0, 1]),
    st.sampled_from(["loglik", "bic"]),
    st.sampled_from(["uniform", "backoff"]),
)
def test_the_penalised_likelihood_never_falls(seed, alpha, score, smoothing):
    table = with_gaps(random_tan(seed, attributes=5, concentration=3).sample(150, seed), 0.35, seed)
    model = bnkit.TAN(alpha=alpha, score=score, smoothing=smoothing, max_iter=40).fit(table, "y")
    assert all(later >= earlier - 1e-9 for earlier, later in pairwise(model.history_))
    if (alpha, score, smoothing) == (0, "loglik", "uniform"):
        assert model.history_[-1] == pytest.approx(model.network_.log_likelihood(table), abs=1e-9)


def test_em_recovers_a_tan_where_the_available_cases_mislead():
    def copy(strength):
        return {
            (y, p): {p: strength - 0.05 * y, 1 - p: 1 - strength + 0.05 * y}
            for y in (0, 1)
            for p in (0, 1)
        }

    truth = bnkit.make_network(
        [("y", "a"), ("y", "b"), ("y", "c"), ("a", "b"), ("b", "c")],
        {
            "y": {0: 0.5, 1: 0.5},
            "a": {0: {0: 0.6, 1: 0.4}, 1: {0: 0.4, 1: 0.6}},
            "b": copy(0.85),
            "c": copy(0.85),
        },
    )
    table = truth.sample(60_000, 0)
    # b is mostly missing where a and c agree, which depends only on what is observed.
    hidden = (table["a"] == table["c"]) & (np.random.default_rng(0).random(len(table)) < 0.9)
    table["b"] = table["b"].mask(hidden)

    def error(network):
        return (network.query(["y", "a", "b", "c"]) - truth.query(["y", "a", "b", "c"])).abs().max()

    seen = []
    bnkit.BayesianNetworkClassifier(lambda statistics: seen.append(statistics) or {}).fit(
        table, "y"
    )
    available = seen[0].conditional_mutual_information()
    assert available.loc["a", "c"] > available.loc["a", "b"]  # so their tree has a false arc
    assert error(bnkit.fit_network(table.dropna(), truth.edges)) > 0.05
    model = bnkit.TAN(root="a").fit(table, "y")
    assert set(model.network_.edges) == set(truth.edges)
    assert error(model.network_) < 0.005


def test_stopping_short_of_convergence_warns():
    table = with_gaps(random_tan(0).sample(300, 0), 0.4, 0)
    with pytest.warns(ConvergenceWarning, match="after 2 iterations"):
        assert len(bnkit.TAN(max_iter=2).fit(table, "y").history_) == 2


def test_no_row_is_dropped():
    table = pd.DataFrame({"c": list("yyyn"), "x": ["a", None, None, "b"]})
    assert bnkit.TAN(alpha=0).fit(table, "c").network_.query("c")["y"] == 0.75


def test_rows_without_a_class_still_count():
    table = pd.DataFrame({"c": ["y", "n", None, None], "x": list("abaa")})
    assert bnkit.TAN(alpha=0, tol=1e-13).fit(table, "c").network_.query("c")["y"] == pytest.approx(
        0.75
    )


def test_a_hidden_variable_finds_the_clusters_from_a_seeded_start():
    names, faithful = list("abcd"), {0: {0: 0.9, 1: 0.1}, 1: {0: 0.1, 1: 0.9}}
    edges = [("z", name) for name in names]
    table = bnkit.make_network(
        edges, {"z": {0: 0.3, 1: 0.7}} | dict.fromkeys(names, faithful)
    ).sample(5000, 0)[names]
    fits = [bnkit.fit_network(table, edges, hidden={"z": 2}, seed=seed) for seed in (*range(8), 0)]
    assert fits[0] == fits[-1] != fits[1]
    for network in fits:
        assert sorted(network.query("z")) == pytest.approx([0.3, 0.7], abs=0.02)
