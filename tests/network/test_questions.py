"""Interventions, P(evidence), sampling under evidence, marginal MAP and sensitivity."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bnkit
from bnkit import BnkitError, BnkitWarning, ImpossibleEvidenceError, Mixture
from bnkit.inference import engine
from tests.oracles import consistent, full_joint, marginal, network_with, random_network, with_gaps

seeds = st.integers(0, 10**6)


def case(seed, share=0.3):
    """A network with zeros, and possible evidence."""
    network, rng = random_network(seed, zeros=0.2), np.random.default_rng(seed)
    row = network.sample(1, seed).iloc[0]
    return network, {name: state for name, state in row.items() if rng.random() < share}


def twin(network, seed):
    """The same variables under other arcs and tables."""
    sizes = {name: len(network.states(name)) for name in network.variables}
    parents = {name: network.children(name) for name in sizes}
    return network_with(parents, sizes, np.random.default_rng(seed))


@given(seeds)
def test_the_probability_of_evidence_equals_enumeration(seed):
    network, evidence = case(seed)
    joint = consistent(network, full_joint(network), evidence)
    assert network.probability(evidence) == pytest.approx(joint.sum(), abs=1e-12)
    name = network.variables[0]
    if name not in evidence:
        weighted = 0.3 * marginal(network, joint, [name])[0]
        assert network.probability(evidence | {name: {"s0": 0.3}}) == pytest.approx(weighted)


@given(seeds)
def test_an_intervention_is_the_truncated_product(seed):
    network, settings = case(seed)
    names, after = network.variables, network.do(settings)
    joint = np.ones([len(network.states(name)) for name in names])
    for cpt in network.cpts:
        if cpt.child.name not in settings:
            axes = [names.index(v.name) for v in (*cpt.parents, cpt.child)]
            joint = joint * cpt.values[tuple(np.indices(joint.shape)[axes])]
    joint = consistent(network, joint, settings)
    for name in names:
        np.testing.assert_allclose(after.query(name), marginal(network, joint, [name]), atol=1e-12)
    assert not any(after.parents(name) for name in settings)


@given(seeds, st.booleans())
def test_draws_under_evidence_follow_the_posterior(seed, is_mixture):
    network, evidence = case(seed)
    members = [network, twin(network, seed)] if is_mixture else [network]
    joint = consistent(network, sum(map(full_joint, members)), evidence)
    joint /= joint.sum()
    rows = (Mixture(members) if is_mixture else network).sample(20_000, seed, evidence=evidence)
    counts = np.zeros(joint.shape)
    np.add.at(counts, tuple(rows[name].cat.codes for name in rows), 1)
    assert not counts[joint == 0].any()
    assert (np.abs(counts - 20_000 * joint) <= 5 * np.sqrt(20_000 * joint) + 4).all()


@given(seeds)
def test_the_copies_of_many_rows_each_follow_their_own_posterior(seed):
    network, rng = random_network(seed, zeros=0.2), np.random.default_rng(seed)
    table, times = with_gaps(network.sample(4, seed), 0.6, seed), np.array([9000, 0, 1, 9000])
    codes = np.array([v.encode(table[v.name]) for v in network.schema], np.int16)
    copies = network.plan.draw(network.tables, codes, times, rng.random((len(codes), times.sum())))
    for row, own in zip(table.to_dict("records"), np.split(copies, times.cumsum(), axis=1)):
        joint = consistent(network, full_joint(network), row)
        due, counts = own.shape[1] * joint / joint.sum(), np.zeros(joint.shape)
        np.add.at(counts, tuple(own), 1)
        assert not counts[joint == 0].any()
        assert (np.abs(counts - due) <= 5 * np.sqrt(due) + 4).all()


@pytest.mark.parametrize("delays", [engine._DELAYS, ((4, 0),), ((0, 0),)])
@given(seed=seeds, is_mixture=st.booleans())
def test_marginal_map_equals_enumeration(delays, seed, is_mixture):
    network, evidence = case(seed, share=0.2)
    members = [network, twin(network, seed)] if is_mixture else [network]
    wanted = network.variables[::-2]
    joint = marginal(network, consistent(network, sum(map(full_joint, members)), evidence), wanted)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engine, "_DELAYS", delays)
        best = (Mixture(members) if is_mixture else network).most_probable(evidence, wanted)
    assert list(best) == wanted
    assert joint[tuple(int(state[1:]) for state in best.values())] >= joint.max() * (1 - 1e-9)


def test_marginal_map_of_more_variables_than_any_table_could_hold():
    names = [f"x{i}" for i in range(60)]
    sizes = dict.fromkeys(["y", *names], 2)
    network = network_with(dict.fromkeys(names, "y"), sizes, np.random.default_rng(0))
    best = network.most_probable(variables=names)
    # With two classes, the best lies on the path that flips the children in order of their odds.
    logs = np.log([network.cpt(name).to_numpy() for name in names])
    gains = logs[..., 1] - logs[..., 0]
    rivals = (gains @ [share, 1 - share] > 0 for share in np.linspace(0, 1, 500))
    rivals = {tuple(f"s{int(state)}" for state in rival) for rival in rivals}
    most = max(network.probability(dict(zip(names, rival))) for rival in rivals)
    assert network.probability(best) == pytest.approx(most, rel=1e-9, abs=0)


def moved(network, entry, probability):
    cpt = network.cpts[network.position(entry.variable)]
    values = cpt.values.copy()
    row = values[tuple(p.code(state) for p, state in zip(cpt.parents, entry.parents))]
    row[cpt.child.code(entry.state)] = 0
    row += 0 if row.any() else np.arange(len(row)) != cpt.child.code(entry.state)
    row *= (1 - probability) / row.sum()
    row[cpt.child.code(entry.state)] = probability
    return network.with_cpt(entry.variable, values)


@pytest.mark.parametrize("large_plan", [0, 2**22])
@pytest.mark.parametrize("seed", range(12))
def test_sensitivities_equal_finite_differences(seed, large_plan, monkeypatch):
    monkeypatch.setattr(engine, "_LARGE_PLAN", large_plan)
    network, evidence = case(seed)
    name = max(network.variables, key=lambda name: len(network.states(name)))
    if seed % 3 == 0:
        evidence.setdefault(
            network.variables[-1], {"s0": 1} | {network.states(network.variables[-1])[-1]: 0.4}
        )
    found = bnkit.sensitivity(network, name, "s0", evidence)
    assert len(found) == len(network.tables)
    posterior = network.query(name, evidence)["s0"]
    assert found.attrs["posterior"] == pytest.approx(posterior, abs=1e-12)
    for entry in found.sample(min(len(found), 15), random_state=0).itertuples():
        if len(network.states(entry.variable)) == 1:
            assert entry.derivative == 0
            continue
        p, step = entry.probability, 1e-6 if entry.probability < 0.5 else -1e-6
        near, further, halved, doubled = (
            moved(network, entry, own).query(name, evidence)["s0"]
            for own in (p + step, p + 2 * step, p / (2 - p), 2 * p / (1 + p))
        )
        difference = (4 * near - further - 3 * posterior) / (2 * step)
        assert entry.derivative == pytest.approx(difference, rel=1e-5, abs=1e-8)
        assert (entry.halved, entry.doubled) == pytest.approx((halved, doubled), abs=1e-9)


@pytest.mark.parametrize(
    "ask",
    [
        lambda network, evidence: network.sample(1, evidence=evidence),
        lambda network, evidence: network.most_probable(evidence, ["b"]),
        lambda network, evidence: bnkit.sensitivity(network, "b", 0, evidence),
    ],
)
def test_impossible_evidence_is_refused(ask):
    network = bnkit.make_network([], {"a": [1, 0], "b": [0.5, 0.5]})
    assert network.probability({"a": 1}) == 0
    with pytest.raises(ImpossibleEvidenceError):
        ask(network, {"a": 1})


@given(seeds)
def test_an_unseen_state_is_never_better_than_a_seen_one(seed):
    network = random_network(seed)
    row, strange = network.sample(1, seed).iloc[0].to_dict(), network.variables[:2]
    row |= dict.fromkeys(network.variables[2:3])
    seen = product(*map(network.states, strange))
    least = min(network.log_likelihood(row | dict(zip(strange, own))) for own in seen)
    table = pd.DataFrame([row | dict.fromkeys(strange, "novel")] * 10 + [row])
    with pytest.warns(BnkitWarning, match="least likely.*'novel'"):
        found = network.log_likelihood(table)
    assert found == pytest.approx(10 * least + network.log_likelihood(row))


def test_empty_questions_get_an_answer_or_a_clear_error():
    network = bnkit.make_network([], {"a": [0.25, 0.75]})
    assert network.log_likelihood({"a": 0}) == pytest.approx(np.log(0.25))
    assert (network.probability({}), network.do({})) == (1, network)
    assert network.most_probable(variables=[]) == {}
    with pytest.raises(BnkitError, match="needs a variable"):
        network.query([])
    with pytest.raises(BnkitError, match="'a' needs a table"):
        bnkit.make_network([("a", "b")], {})
    with pytest.raises(BnkitError, match="at least one variable"):
        bnkit.make_network([], {})
