from functools import cache
from itertools import combinations, pairwise, permutations, product
from math import lgamma, log

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bnkit
from bnkit.data.dataset import Dataset
from bnkit.kernels.layout import TableLayout
from bnkit.learning.structure import order_search
from bnkit.learning.structure.scoring import Score
from bnkit.threads import thread_count
from tests.oracles import network_with, with_gaps

seeds = st.integers(0, 10_000)


def random_table(seed, variables, rows=300, most_states=3, density=0.4):
    rng = np.random.default_rng(seed)
    names = [f"v{i}" for i in rng.permutation(variables)]
    parents = {
        v: [p for p in names[:i] if rng.random() < density][-3:] for i, v in enumerate(names)
    }
    sizes = {name: int(rng.integers(2, most_states + 1)) for name in names}
    return network_with(parents, sizes, rng, concentration=0.5).sample(rows, seed)


def family_scorer(table, score):
    codes = {name: table[name].cat.codes.to_numpy(int) for name in table}

    @cache
    def family(child, parents):
        shape = [len(table[name].cat.categories) for name in (*parents, child)]
        cells = np.ravel_multi_index([codes[name] for name in (*parents, child)], shape)
        counts = np.bincount(cells, minlength=np.prod(shape)).reshape(-1, shape[-1])
        seen, totals = counts[counts > 0].tolist(), [n for n in counts.sum(axis=1).tolist() if n]
        if score in ("bic", "aic"):
            cost = len(counts) * (shape[-1] - 1) * (log(len(table)) / 2 if score == "bic" else 1)
            return sum(n * log(n) for n in seen) - sum(n * log(n) for n in totals) - cost
        cell = 1 if score == "k2" else 1 / counts.size
        row = cell * shape[-1]
        return sum(lgamma(n + cell) - lgamma(cell) for n in seen) - sum(
            lgamma(n + row) - lgamma(row) for n in totals
        )

    return family


def optimum(table, score="bic", required=(), forbidden=(), max_parents=99):
    """The best score of any DAG, by dynamic programming: some variable has no children."""
    family = family_scorer(table, score)

    def less(names, name):
        return tuple(other for other in names if other != name)

    @cache
    def best_family(child, among):
        if any(c == child and parent not in among for parent, c in required):
            return -np.inf
        obeys = len(among) <= max_parents and all((p, child) not in forbidden for p in among)
        fewer = (best_family(child, less(among, name)) for name in among)
        return max([family(child, among) if obeys else -np.inf, *fewer])

    @cache
    def best(names):
        totals = (best(less(names, last)) + best_family(last, less(names, last)) for last in names)
        return max(totals, default=0)

    return best(tuple(table))


def score_of(network, table, score="bic"):
    family = family_scorer(table, score)
    return sum(family(name, tuple(network.parents(name))) for name in table)


@pytest.fixture(scope="module")
def wide():
    """Too many variables for the exact search."""
    return random_table(0, 25, rows=1500, density=0.1)


@pytest.fixture(scope="module")
def child(data):
    return bnkit.load(data / "networks/bnlearn/child.bif")


@settings(max_examples=25)
@given(seeds, st.integers(2, 10), st.sampled_from(["bic", "aic", "bdeu", "k2"]))
def test_a_few_variables_get_the_true_optimum(seed, variables, score):
    table = random_table(seed, variables)
    found = bnkit.learn_network(table, score=score)
    assert score_of(found, table, score) == pytest.approx(optimum(table, score), abs=1e-4)


@pytest.mark.parametrize("is_annealed", [False, True])
@settings(max_examples=15)
@given(seeds, st.permutations(list(permutations([f"v{i}" for i in range(6)], 2))))
def test_the_best_graph_that_obeys_is_found(is_annealed, seed, arcs):
    table = random_table(seed, 6)
    limits = {"required": arcs[:1], "forbidden": arcs[1:8], "max_parents": 2}
    with pytest.MonkeyPatch.context() as patch:
        if is_annealed:
            patch.setattr(order_search, "_EXACT_VARIABLES", 0)
        found = bnkit.learn_network(table, **limits)
    assert arcs[0] in found.edges
    assert not set(arcs[1:8]) & set(found.edges)
    assert score_of(found, table) == pytest.approx(optimum(table, **limits), abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_annealing_alone_reaches_the_optimum(seed, monkeypatch):
    table = random_table(seed, 12, rows=2000)
    exact = bnkit.learn_network(table)
    monkeypatch.setattr(order_search, "_EXACT_VARIABLES", 0)
    monkeypatch.setattr(order_search, "_ENUMERATED_ROWS", 0)
    assert score_of(bnkit.learn_network(table), table) == pytest.approx(score_of(exact, table))


@pytest.mark.parametrize(("columns", "members"), [(8, 5), (30, 3)])
def test_parents_that_help_only_together_are_found(columns, members):
    bits = np.random.default_rng(0).integers(2, size=(2000, columns))
    bits[:, 0] = bits[:, 1:members].sum(axis=1) % 2
    network = bnkit.learn_network(pd.DataFrame(bits).add_prefix("v"))
    family = {f"v{i}" for i in range(members)}
    assert any({name, *network.parents(name)} == family for name in family)


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("method", ["order", "tabu", "pc"])
def test_the_order_of_the_columns_changes_nothing(wide, method, gaps):
    table = with_gaps(wide.assign(twin=wide["v3"]), gaps, 0)
    first, second = (bnkit.learn_network(t, method=method) for t in (table, table.iloc[:, ::-1]))
    assert set(first.edges) == set(second.edges)
    assert second.variables == list(table)[::-1]


def test_threads_and_partitions_change_nothing(monkeypatch):
    import dask.dataframe

    table, found = with_gaps(random_table(1, 14, rows=9000, density=0.15), 0.1, 0), []
    for threads in "13":
        monkeypatch.setenv("BNKIT_THREADS", threads)
        thread_count.cache_clear()
        found.append(bnkit.learn_network(table, effort=0.2))
    thread_count.cache_clear()
    assert found[0] == found[1]
    parts = dask.dataframe.from_pandas(table, npartitions=3)
    assert bnkit.learn_network(parts, effort=0.2).edges == found[0].edges


@pytest.mark.parametrize("method", ["order", "pc"])
def test_the_rows_are_read_fewer_times_than_there_are_arcs(method, monkeypatch):
    table, passes, count = random_table(0, 120, rows=2000, density=0.02), [], Dataset.count
    monkeypatch.setattr(Dataset, "count", lambda *both: passes.append(1) or count(*both))
    network = bnkit.learn_network(table, method=method)
    assert 0 < len(passes) < len(network.edges)


@pytest.mark.parametrize("method", ["order", "tabu"])
def test_a_search_ends_no_lower_than_its_start(wide, method):
    start = bnkit.learn_network(wide, effort=2, seed=1)
    found = bnkit.learn_network(wide, method=method, start=start, effort=0.01)
    assert found.dag == start.dag
    arc = start.edges[0]
    turned = bnkit.learn_network(wide, method=method, start=start, required=[arc[::-1]])
    assert arc[::-1] in turned.edges


def test_a_users_score_sees_named_counts(wide):
    def k2(child, parents, counts):
        assert counts.shape == tuple(sizes[name] for name in (*parents, child))
        rows = counts.reshape(-1, counts.shape[-1]).tolist()
        return sum(
            lgamma(len(row)) - lgamma(sum(row) + len(row)) + sum(lgamma(n + 1) for n in row)
            for row in rows
        )

    table = wide.iloc[:, :6]
    sizes = {name: len(table[name].cat.categories) for name in table}
    assert bnkit.learn_network(table, score=k2) == bnkit.learn_network(table, score="k2")
    chain = list(pairwise(wide))

    def liking(child, parents, counts):
        return sum(1 if (parent, child) in chain else -1 for parent in parents)

    assert set(bnkit.learn_network(wide, score=liking).edges) == set(chain)


def test_a_scores_parameters_tell(wide):
    def arcs(**options):
        return bnkit.learn_network(wide.iloc[:, :10], **options).edges

    assert arcs(penalty=1) == arcs(score="aic")
    assert arcs(penalty=1e6) == []
    assert len(arcs(score="bdeu", prior_rows=500)) > len(arcs(score="bdeu"))
    assert len(arcs(method="pc", significance=0.5)) > len(arcs(method="pc"))


def test_qnml_is_close_to_its_definition():
    def log_nml(counts):
        def likelihood(own):
            return np.prod([(n / rows) ** n for n in own])

        every = (
            own for own in product(range(rows + 1), repeat=len(counts) - 1) if sum(own) <= rows
        )
        every = ((*own, rows - sum(own)) for own in every)
        ways = (
            np.exp(lgamma(rows + 1) - sum(lgamma(n + 1) for n in own)) * likelihood(own)
            for own in every
        )
        return log(likelihood(counts) / sum(ways))

    rows, layout = 30, TableLayout.of([(0, 1)], np.array([2, 2]))
    (found,) = Score.named("qnml", rows).of(layout, np.array([12.0, 3, 5, 10]))
    assert found == pytest.approx(log_nml([12, 3, 5, 10]) - log_nml([15, 15]), abs=0.05)


def test_a_tree_under_k2_is_the_best_though_directions_differ():
    table = random_table(3, 4, rows=60)
    family, names = family_scorer(table, "k2"), ["v1", "v2", "v3"]
    totals = []
    for parents in product([(), *combinations(names, 1)], repeat=3):
        try:
            bnkit.DAG([(own[0], name) for own, name in zip(parents, names) if own])
        except bnkit.BnkitError:
            continue
        totals.append(sum(family(name, ("v0", *own)) for own, name in zip(parents, names)))
    found = bnkit.TAN(score="k2").fit(table, "v0").network_
    assert score_of(found, table, "k2") - family("v0", ()) == pytest.approx(max(totals))


@pytest.mark.parametrize("method", ["order", "tabu", "pc"])
def test_the_smallest_tables(method):
    table = pd.DataFrame({"a": list("xyxy"), "same": list("zzzz")})
    for part in (table, table[["a"]], table.head(1), table.assign(empty=None)):
        assert bnkit.learn_network(part, method=method).edges == []
    assert bnkit.learn_network(table, method=method, required=[("same", "a")]).edges == [
        ("same", "a")
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "ges"}, "method must be"),
        ({"score": "bde"}, "score must be one of"),
        ({"score": lambda *_: np.nan}, "finite number"),
        ({"prior_rows": 5}, "applies only to the score 'bdeu'"),
        ({"penalty": -1}, "penalty must be"),
        ({"significance": 0.05}, "applies only to the method 'pc'"),
        ({"method": "pc", "significance": 5}, "between 0 and 1"),
        ({"method": "pc", "max_parents": 2}, "cannot limit"),
        ({"effort": 0}, "effort must be"),
        ({"seed": -1}, "seed must be"),
        ({"max_parents": 1.5}, "max_parents must be"),
        ({"start": [("v1", "wind")]}, "no variable 'wind'"),
        ({"start": [("v1", "v2"), ("v2", "v1")]}, "cycle"),
        ({"start": [("v1", "v2"), ("v0", "v2")], "max_parents": 1}, "In the start, 'v2'"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(bnkit.BnkitError, match=message):
        bnkit.learn_network(random_table(0, 3), **options)


@settings(max_examples=20)
@given(seeds, st.permutations(list(permutations([f"v{i}" for i in range(7)], 2))))
def test_pc_gives_a_dag_that_obeys_however_its_tests_conflict(seed, arcs):
    table = random_table(seed, 7, rows=80, density=0.7)
    found = bnkit.learn_network(
        table, method="pc", significance=0.4, required=arcs[:1], forbidden=arcs[1:9]
    )
    assert arcs[0] in found.edges
    assert not set(arcs[1:9]) & set(found.edges)


def test_pc_gives_a_dag_on_child(child):
    found = bnkit.learn_network(child.sample(2000, seed=5), method="pc")
    assert bnkit.compare_graphs(found, child)[["precision", "recall"]].min() > 0.8


def test_pc_leaves_out_what_no_table_could_hold():
    rng = np.random.default_rng(0)
    causes = pd.DataFrame(rng.integers(8, size=(5000, 8))).add_prefix("v")
    table = causes.assign(total=causes.sum(axis=1) // 8).astype("category")
    with pytest.warns(bnkit.BnkitWarning, match="3 weakest"):
        assert len(bnkit.learn_network(table, method="pc", significance=1e-4).parents("total")) == 5


def test_structural_em_does_not_stall_on_many_gaps(child):
    table = with_gaps(child.sample(2000, seed=0), 0.4, 0)
    assert bnkit.graph_score(table, bnkit.learn_network(table)) > bnkit.graph_score(table, child)


def test_a_row_that_stands_for_many_is_filled_many_times():
    sizes = dict.fromkeys("abcdz", 2)
    truth = network_with({"c": ["a", "b"], "d": ["c"]}, sizes, np.random.default_rng(1))
    counted = with_gaps(truth.sample(50_000, 0), 0.3, 0).astype(object).value_counts(dropna=False)
    found = bnkit.learn_network(counted.reset_index(), sample_weight="count")
    assert found.dag.cpdag() == truth.dag.cpdag()


def test_alarm_gets_past_the_summits_that_stop_tabu(data):
    alarm = bnkit.load(data / "networks/bnlearn/alarm.bif")
    table = alarm.sample(10_000, seed=0)
    found, near = bnkit.learn_network(table), bnkit.learn_network(table, method="tabu", start=alarm)
    assert bnkit.graph_score(table, found) > bnkit.graph_score(table, near) - 20
    assert bnkit.compare_graphs(found, alarm)["shd"] <= 8


def test_pc_refuses_more_variables_than_it_could_finish():
    table = pd.DataFrame(np.eye(501, dtype=int)).add_prefix("x")
    with pytest.raises(bnkit.LimitError, match="up to 500 variables, not 501"):
        bnkit.learn_network(table, method="pc")
