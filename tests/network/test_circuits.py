"""The two ways to many rows' expected counts, and the one pass to all pairs, by enumeration."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bnkit
from bnkit.inference import plan as planning
from bnkit.inference.circuit import compiled
from bnkit.kernels.counting import count
from bnkit.kernels.layout import TableLayout
from tests.oracles import expected_joint, marginal, random_network, with_gaps

seeds = st.integers(0, 10**6)


def encoded(network, table):
    return np.array([v.encode(table[v.name]) for v in network.schema], np.int16)


@given(seeds, st.sampled_from([-1, 0, 1]))
def test_a_circuit_gives_the_expected_counts_of_enumeration(seed, known):
    network = random_network(seed)
    complete = network.sample(70, seed)
    table = with_gaps(complete, 0.5, seed)
    if known >= 0:
        table.iloc[:, known] = complete.iloc[:, known]
    plan, codes, counts = network.plan, encoded(network, table), np.zeros(len(network.tables))
    circuit = compiled(plan.layout, plan.order, known, np.inf)
    chances = circuit.expect(network.tables.copy(), codes, np.full(70, 2.0), counts)
    np.testing.assert_allclose(np.log(chances), network.engine.infer(codes)[0], atol=1e-9)
    joint = expected_joint(network, table)
    for name, own in zip(network.variables, plan.layout.tables(counts)):
        expected = marginal(network, joint, [*network.parents(name), name])
        np.testing.assert_allclose(own, 2 * expected, atol=1e-9)


@pytest.mark.parametrize("rare", [0.01, 1e-120, 0.0])
def test_rows_too_unlikely_for_a_circuit_are_done_one_by_one(rare):
    tables = {"a": [0.5, 0.5]} | {child: [[1 - rare, rare], [1 - rare, rare]] for child in "bcd"}
    network = bnkit.make_network([("a", child) for child in "bcd"], tables)
    rng, plan = np.random.default_rng(0), network.plan
    codes, weights = rng.integers(-1, 2, (4, 3000)).astype(np.int16), rng.random(3000)
    assert plan._circuit_for(codes) is not None
    with np.errstate(divide="ignore"):
        nats, counts = plan.expect_in_all(network.tables, codes, weights)
    _, expected = plan.expect(network.tables, codes, weights)
    np.testing.assert_allclose(nats, network.engine.infer(codes)[0] @ weights)
    np.testing.assert_allclose(counts, expected + count(codes, weights, plan.layout), atol=1e-9)


@given(seeds, st.sampled_from([2**22, 150]))
def test_all_pairs_of_gaps_have_the_joint_posteriors_of_enumeration(seed, room):
    network = random_network(seed)
    table, names = with_gaps(network.sample(12, seed), 0.7, seed), network.variables
    pairs = list(combinations(range(len(names)), 2))
    families = [*pairs, *(pair[::-1] for pair in pairs), *combinations(range(len(names)), 3)]
    layout, codes = TableLayout.of(families, network.plan.layout.sizes), encoded(network, table)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(planning, "_PAIR_CELLS", room)
        counts = network.plan.expect_families(network.tables, codes, np.ones(12), layout)
    joint = expected_joint(network, table)
    for family, own in zip(families, layout.tables(counts + count(codes, None, layout))):
        expected = marginal(network, joint, [names[at] for at in family])
        np.testing.assert_allclose(own, expected, atol=1e-9)


@pytest.mark.parametrize("name", ["munin1", "link"])
def test_all_beliefs_of_the_hardest_networks_agree_with_single_queries(data, name):
    network = bnkit.load(data / f"networks/bnlearn/{name}.bif.gz")
    case = network.sample(1, 0).iloc[0][::40].to_dict()
    beliefs = network.beliefs(case)
    for variable in network.variables[7::50]:
        np.testing.assert_allclose(beliefs[variable], network.query(variable, case), atol=1e-9)
