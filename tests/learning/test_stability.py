import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bnkit
from tests.oracles import network_with, random_network

COLUMNS = ["parent", "child", "stability", "direction"]


@pytest.fixture(scope="module")
def truth():
    parents = {"c": ["a", "b"], "d": ["c"], "y": ["x"]}
    return network_with(parents, dict.fromkeys("abcdxyz", 3), np.random.default_rng(1))


def by_arc(stability):
    return stability.set_index(["parent", "child"])


def test_two_dependent_columns_have_no_direction(truth):
    table = truth.sample(1000, 0)
    pairs = table[["c", "d"]], table[["d", "c"]]
    for pair in pairs:
        found = bnkit.arc_stability(bnkit.learn_network, pair, resamples=5)
        assert found.to_numpy().tolist() == [["c", "d", 1, 0.5], ["d", "c", 1, 0.5]]
    one, other = (bnkit.fit_network(pair, [tuple(pair)]) for pair in pairs)
    assert bnkit.draw_difference(one, other).source == bnkit.draw_difference(one, one).source


def test_the_averaged_graph_is_the_true_one(truth):
    found = bnkit.arc_stability(bnkit.learn_network, truth.sample(5000, 0), resamples=15)
    assert by_arc(found)["direction"][[("c", "d"), ("d", "c"), ("x", "y")]].tolist() == [1, 0, 0.5]
    assert bnkit.averaged_graph(found).cpdag() == truth.dag.cpdag()


@given(st.integers(0, 10_000))
def test_the_average_of_one_graph_is_in_its_class(seed):
    dag = random_network(seed).dag
    found = bnkit.arc_stability(lambda _: dag, pd.DataFrame({"a": [1]}), resamples=2)
    assert bnkit.averaged_graph(found).cpdag() == dag.cpdag()


def test_averaging_breaks_a_cycle_at_its_weakest_arc_and_obeys_limits():
    rows = [("a", "b", 1, 1), ("b", "c", 0.9, 1), ("c", "a", 0.6, 1), ("d", "a", 0.5, 0.6)]
    stability = pd.DataFrame(rows, columns=COLUMNS)

    def arcs(*threshold, **limits):
        return {"".join(arc) for arc in bnkit.averaged_graph(stability, *threshold, **limits).edges}

    assert arcs() == {"ab", "bc", "ac"}
    assert arcs(0.5) == {"ab", "bc", "ac", "da"}
    assert arcs(0.9) == arcs(max_parents=1) == {"ab", "bc"}
    assert arcs(0.9, required=[("d", "c")], forbidden=[("a", "b")]) == {"ba", "bc", "dc"}
    assert arcs(0.9, forbidden=[("a", "b"), ("b", "a")]) == {"bc"}
    for bad in (stability.drop(columns="direction"), stability.assign(stability=90), [1]):
        with pytest.raises(bnkit.BnkitError, match="stability"):
            bnkit.averaged_graph(bad)
    with pytest.raises(bnkit.BnkitError, match="threshold"):
        bnkit.averaged_graph(stability, 50)


def test_a_mixtures_members_share_a_vote(truth):
    found = bnkit.arc_stability(bnkit.AODE(), truth.sample(200, 0), "c", resamples=2)
    assert set(found["stability"]) == {1}
    assert set(found["direction"]) == {0.5}


def test_counts_are_observations_and_weights_are_not():
    table = pd.DataFrame({"a": list("xxyy"), "b": list("pqpq"), "n": [600, 400, 400, 600]})
    counted = bnkit.arc_stability(bnkit.learn_network, table, counts="n", resamples=10)
    assert counted["stability"].tolist() == [1, 1]
    many = pd.concat([table] * 10)
    weighted = bnkit.arc_stability(bnkit.learn_network, many, sample_weight="n", resamples=20)
    assert not (weighted["stability"] > 0.5).any()
    scaled = bnkit.arc_stability(
        bnkit.learn_network, many.assign(n=many["n"] / 1024), sample_weight="n", resamples=20
    )
    pd.testing.assert_frame_equal(scaled, weighted)
    with pytest.raises(bnkit.BnkitError, match="not both"):
        bnkit.arc_stability(bnkit.learn_network, table, sample_weight="n", counts="n")


def test_the_command_averages_and_draws(truth, run, tmp_path):
    table = truth.sample(4000, 0)
    table.assign(crash=np.arange(4000) // 2).to_csv("t.csv", index=False)
    line = "learn t.csv --out n.json --resamples 5 --group crash --stability s.csv --picture p.dot"
    assert run(line).code == 0
    assert bnkit.load("n.json").dag.cpdag() == truth.dag.cpdag()
    assert by_arc(pd.read_csv("s.csv")).loc["x", "y"].tolist() == [1, 0.5]
    assert (tmp_path / "p.dot").read_text().count("dir=none") == 1
    line = "learn t.csv --out m.json --drop crash --start n.json --require z->a --forbid x->y"
    for more in ("", "--resamples 2", "--method tabu --score bdeu --prior-rows 5"):
        assert run(f"{line} {more}").code == 0
        assert {("z", "a"), ("y", "x")} <= set(bnkit.load("m.json").edges)


def test_the_command_tells_counts_from_weights(run):
    table = pd.DataFrame({"a": list("xxyy"), "b": list("pqpq"), "n": [600, 400, 400, 600]})
    pd.concat([table] * 10).to_csv("t.csv", index=False)
    for more in ("", "--method pc", "--resamples 15"):
        assert "2 variables and 1 arc" in run(f"learn t.csv --out n.json --counts n {more}").err
        assert "2 variables and 0 arcs" in run(f"learn t.csv --out n.json --weight n {more}").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--require light", "parent->child"),
        ("--threshold 0.8", "need --resamples"),
        ("--picture p.gif", "Cannot draw"),
        ("--resamples 2 --stability t.csv", "t.csv"),
        ("--picture n.json", "different files"),
    ],
)
def test_the_command_refuses_before_it_works(crashes, run, tmp_path, options, message):
    crashes.to_csv("t.csv", index=False)
    outcome = run(f"learn t.csv --out n.json {options}")
    assert outcome.code == 1
    assert message in outcome.err
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]
