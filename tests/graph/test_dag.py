import pickle
from itertools import combinations, product

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bnkit
from bnkit import DAG, BnkitError
from bnkit.graph.dag import as_dag
from tests.oracles import full_joint, marginal, random_network

seeds = st.integers(0, 10**6)
ARCS = [("age", "speed"), ("speed", "severity"), ("age", "severity")]


def colliders(dag):
    pairs = set(map(frozenset, dag.edges))
    return {
        (frozenset(pair), child)
        for child in dag.variables
        for pair in combinations(dag.parents(child), 2)
        if frozenset(pair) not in pairs
    }


@given(seeds)
def test_the_cpdag_is_what_every_equivalent_graph_shares(seed):
    dag = random_network(seed).dag
    dag = DAG(dag.edges[:9], dag.variables)
    shared = set(dag.edges)
    for arcs in product(*((arc, arc[::-1]) for arc in dag.edges)):
        if networkx.is_directed_acyclic_graph(networkx.DiGraph(arcs)):
            other = DAG(arcs, dag.variables)
            is_equivalent = colliders(other) == colliders(dag)
            assert (other.cpdag() == dag.cpdag()) == is_equivalent
            shared &= set(arcs) if is_equivalent else shared
    assert set(dag.cpdag().arcs) == shared
    assert dag.cpdag().links == sorted(tuple(sorted(arc)) for arc in set(dag.edges) - shared)


@given(seeds)
def test_adjusting_for_the_adjustment_set_gives_the_intervention(seed):
    network = random_network(seed)
    cause, outcome = network.variables[:2]
    if outcome in network.parents(cause):
        with pytest.raises(BnkitError, match="not the reverse"):
            network.dag.adjustment_set(cause, outcome)
        return
    held = sorted(network.dag.adjustment_set(cause, outcome))
    joint = marginal(network, full_joint(network), [cause, outcome, *held])
    joint = joint.reshape(*joint.shape[:2], -1)
    adjusted = joint[0] / joint[0].sum(axis=0) @ joint.sum(axis=(0, 1))
    np.testing.assert_allclose(network.do({cause: "s0"}).query(outcome), adjusted, atol=1e-9)


def test_an_adjustment_set_avoids_hidden_variables():
    dag = DAG([("u", "z"), ("z", "x"), ("u", "y"), ("x", "y")])
    assert dag.adjustment_set("x", "y", hidden="u") == {"z"}
    with pytest.raises(BnkitError, match="nothing blocks"):
        dag.adjustment_set("x", "y", hidden=["u", "z"])


def test_edits_return_new_graphs():
    dag = DAG(ARCS, variables=["light"])
    assert dag.with_arc("light", "severity").without_arc("light", "severity") == dag
    assert dag.with_variable("rain").without_variable("rain") == dag
    assert dag.without_variable("age") == DAG([("speed", "severity")], ["light"])
    dag.edges.clear()
    assert {dag: 1}[pickle.loads(pickle.dumps(DAG(ARCS[::-1], "light")))] == 1
    assert (dag.ancestors("severity"), dag.descendants("speed")) == (["age", "speed"], ["severity"])
    with pytest.raises(AttributeError):
        dag.edges = []


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda dag: dag.with_arc("severity", "age"), "cycle"),
        (lambda dag: dag.with_arc("age", "age"), "cycle"),
        (lambda dag: dag.with_arc("sped", "age"), "did you mean 'speed'"),
        (lambda dag: dag.without_arc("speed", "age"), "runs the other way"),
        (lambda dag: dag.with_variable("age"), "already"),
        (lambda dag: DAG(["ab"]), "pair"),
        (lambda dag: as_dag(dag.cpdag()), "not a CPDAG"),
        (lambda dag: as_dag(networkx.Graph(ARCS)), "not a Graph"),
    ],
)
def test_a_bad_edit_is_refused(edit, message):
    with pytest.raises(BnkitError, match=message):
        edit(DAG(ARCS))


def test_every_kind_of_graph_is_one_dag():
    network = random_network(3)
    digraph = networkx.DiGraph(network.edges)
    digraph.add_nodes_from(network.variables)
    assert as_dag(network) == as_dag(digraph) == as_dag(network.dag) == network.dag
    assert as_dag(iter(ARCS)) == as_dag(np.array(ARCS)) == DAG(ARCS)
    assert as_dag(digraph.edges).edges == DAG(digraph.edges).edges


def test_graphs_are_compared_by_their_classes():
    chain, collider = [("a", "b"), ("b", "c")], [("a", "b"), ("c", "b")]
    assert bnkit.compare_graphs(chain, [("b", "a"), ("b", "c")])["shd"] == 0
    found = bnkit.compare_graphs([*chain, ("c", "d")], DAG(collider).cpdag())
    assert found.tolist() == pytest.approx([3, 2 / 3, 1, 0, 1, 2])
