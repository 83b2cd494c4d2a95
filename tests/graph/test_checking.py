import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bnkit
from bnkit import DAG, BnkitError
from tests.oracles import network_with, random_network, with_gaps

PARENTS = {"b": "a", "c": "a", "d": "bc", "e": "d"}
NETWORK = network_with(PARENTS, dict(zip("abcde", [2, 3, 2, 3, 2])), np.random.default_rng(1), 3)
ROWS = NETWORK.sample(4000, seed=0)

BNLEARN = """
suppressMessages(library(bnlearn))
rows <- read.csv("rows.csv", stringsAsFactors = TRUE)
graphs <- lapply(readLines("graphs.txt"), model2network)
show <- function(values) cat("[", paste(values, collapse = ","), "]\\n")
for (graph in graphs) {
  arcs <- directed.arcs(cpdag(graph))
  show(sprintf('["%s","%s"]', arcs[, 1], arcs[, 2]))
  scores <- sapply(c("loglik", "aic", "bic"), function(type) score(graph, rows, type))
  show(sprintf("%.17g", c(shd(graph, graphs[[1]]), scores, score(graph, rows, "bde", iss = 1))))
}
for (test in list(ci.test("a", "e", data = rows, test = "mi"),
                  ci.test("a", "d", c("b", "c"), data = rows, test = "mi"),
                  ci.test("b", "c", "d", data = rows, test = "mi-adf")))
  show(sprintf("%.17g", c(test$statistic, test$parameter, test$p.value)))
"""


@pytest.mark.skipif(not shutil.which("Rscript"), reason="there is no Rscript on PATH")
def test_cpdags_distances_scores_and_tests_equal_bnlearns(tmp_path):
    rng, graphs = np.random.default_rng(0), [NETWORK.dag]
    for _ in range(40):
        order = rng.permutation(list("abcde")).tolist()
        arcs = [(p, c) for at, c in enumerate(order) for p in order[:at] if rng.random() < 0.5]
        graphs.append(DAG(arcs, ["a", "b", "c", "d", "e"]))
    families = (
        ("|".join(filter(None, [v, ":".join(g.parents(v))])) for v in "abcde") for g in graphs
    )
    (tmp_path / "graphs.txt").write_text("".join(f"[{']['.join(own)}]\n" for own in families))
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "peer.R").write_text(BNLEARN)
    output = subprocess.check_output(["Rscript", "peer.R"], cwd=tmp_path, text=True)
    theirs = map(json.loads, output.splitlines())
    for graph in graphs:
        assert graph.cpdag().arcs == sorted(map(tuple, next(theirs)))
        scores = [bnkit.graph_score(ROWS, graph, own) for own in ("loglik", "aic", "bic", "bdeu")]
        distance = bnkit.compare_graphs(graph, NETWORK)["shd"]
        assert [distance, *scores] == pytest.approx(next(theirs), abs=1e-8)
    for claim in (("a", "e"), ("a", "d", ["b", "c"]), ("b", "c", "d")):
        ours = bnkit.independence_test(ROWS, *claim)[["statistic", "dof", "p_value"]]
        assert ours.tolist() == pytest.approx(next(theirs), rel=1e-8)


def test_with_gaps_the_score_is_that_of_the_observed_cells():
    rows = with_gaps(ROWS, 0.3, seed=0)
    fitted = bnkit.fit_network(rows, NETWORK, alpha=0)
    expected = fitted.log_likelihood(rows) - fitted.free_parameters * np.log(len(rows)) / 2
    assert bnkit.graph_score(rows, NETWORK) == pytest.approx(expected, abs=0.01)
    assert bnkit.graph_score(rows, NETWORK, "bdeu") > bnkit.graph_score(rows, [], "bdeu")


def test_a_graph_gains_nothing_by_leaving_variables_out():
    assert bnkit.graph_score(ROWS, DAG([("a", "b")])) == bnkit.graph_score(ROWS, [("a", "b")])


def test_counts_are_rows_and_weights_are_not():
    plain, merged = bnkit.independence_test(ROWS, "a", "d", "b"), ROWS.value_counts().reset_index()
    assert bnkit.independence_test(merged, "a", "d", "b", counts="count").tolist() == pytest.approx(
        plain.tolist()
    )
    heavy = bnkit.independence_test(ROWS, "a", "d", "b", sample_weight=np.full(len(ROWS), 500))
    assert heavy.tolist() == pytest.approx(plain.tolist())
    with pytest.raises(BnkitError, match="not both"):
        bnkit.check_graph(merged, NETWORK, counts="count", sample_weight="count")


def test_a_test_uses_the_rows_that_have_its_variables():
    rows, weights = with_gaps(ROWS, 0.3, seed=0), np.random.default_rng(0).exponential(size=4000)
    whole = rows[["a", "b"]].notna().all(axis=1).to_numpy()
    own = weights[whole] * weights[whole].sum() / (weights[whole] ** 2).sum()
    table = pd.crosstab(rows["a"][whole], rows["b"][whole], own, aggfunc="sum")
    expected = stats.chi2_contingency(table, lambda_="log-likelihood")
    found = bnkit.independence_test(rows, "a", "b", sample_weight=weights)
    assert found[["statistic", "rows"]].tolist() == pytest.approx([expected.statistic, own.sum()])


def test_thin_cells_raise_no_false_alarms():
    rng = np.random.default_rng(0)
    tables = (pd.DataFrame(rng.integers([8, 8, 10], size=(1000, 3))) for _ in range(60))
    tests = pd.DataFrame([bnkit.independence_test(table, 0, 1, 2) for table in tables])
    assert (stats.chi2.sf(tests["statistic"], tests["dof"]) < 0.05).mean() > 0.5
    assert (tests["p_value"] < 0.05).mean() <= 0.1
    assert 0.35 < tests["p_value"].mean() < 0.65


@pytest.mark.parametrize("seed", range(10))
def test_every_claim_is_a_d_separation_and_every_gap_has_one(seed):
    network = random_network(seed)
    checks, size = bnkit.check_graph(network.sample(200, seed), network), len(network.variables)
    assert len(checks) == size * (size - 1) // 2 - len(network.edges)
    for claim in checks.itertuples():
        assert network.d_separated(claim.first, claim.second, claim.given)
        assert network.dag.with_arc(claim.first, claim.second) != network.dag


def test_a_true_graph_passes_and_a_missing_arc_leads():
    runs = [bnkit.check_graph(NETWORK.sample(1000, seed), NETWORK) for seed in range(300)]
    false_alarms = sum(checks["violated"].any() for checks in runs)
    assert false_alarms <= stats.binom.ppf(0.95, len(runs), 0.05)
    p_values = runs[0]["p_value"].to_numpy()
    holm = np.maximum.accumulate(np.minimum(p_values * np.arange(len(p_values), 0, -1), 1))
    assert runs[0]["adjusted_p"].tolist() == pytest.approx(holm)
    wrong = NETWORK.dag.without_arc("b", "d")
    checks = bnkit.check_graph(ROWS, wrong)
    assert ({checks["first"][0], checks["second"][0]}, checks["violated"][0]) == ({"b", "d"}, True)
    picture = bnkit.draw(wrong, checks=checks)
    assert (checks["first"][0], checks["second"][0]) in picture.subjects.values()
    assert "Missing" in picture.svg()
    assert "contradict none" in bnkit.draw(NETWORK, checks=runs[0][~runs[0]["violated"]]).svg()


def test_claims_avoid_hidden_variables():
    checks = bnkit.check_graph(ROWS.drop(columns="a"), NETWORK, hidden="a")
    assert {frozenset(pair) for pair in zip(checks["first"], checks["second"])} == {
        frozenset("be"),
        frozenset("ce"),
    }


def test_held_out_rows_punish_too_few_arcs_and_too_many():
    rows = NETWORK.sample(600, seed=2)
    full = [(p, c) for p in "abcde" for c in "abcde" if p < c]
    true, empty, dense = (bnkit.held_out_log_likelihood(rows, g) for g in (NETWORK, [], full))
    assert max(empty, dense) < true < bnkit.graph_score(rows, NETWORK, "loglik") / 600
    assert bnkit.held_out_log_likelihood(rows, NETWORK, sample_weight=[9] * 600) == pytest.approx(
        true
    )
    merged = rows.value_counts().reset_index()
    counted = bnkit.held_out_log_likelihood(merged, NETWORK, counts="count")
    assert counted == pytest.approx(true, abs=0.03)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bnkit.independence_test(ROWS, "a", "a"), "must differ"),
        (lambda: bnkit.independence_test(ROWS, "a", "b", "a"), "must differ"),
        (lambda: bnkit.check_graph(ROWS, DAG([], ["z"])), "no variable 'z'"),
        (lambda: bnkit.graph_score(ROWS, DAG([], ["z"])), "no variable 'z'"),
        (lambda: bnkit.held_out_log_likelihood(ROWS, [], folds=1), "2 or more"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(BnkitError, match=message):
        call()


def test_a_score_of_counts_is_that_of_the_rows_repeated():
    doubled = ROWS.loc[ROWS.index.repeat(2)]
    counted = bnkit.graph_score(ROWS, NETWORK, counts=[2] * len(ROWS))
    assert counted == pytest.approx(bnkit.graph_score(doubled, NETWORK))
