"""Making, editing and fitting networks."""

import copy
import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bnkit
from bnkit import CPT, DAG, BayesianNetwork, BnkitError, Variable
from tests.io.samples import ROAD, SUFFIXES
from tests.oracles import full_joint, marginal, random_network

seeds = st.integers(0, 10**6)


@given(seeds)
def test_a_new_parent_changes_no_belief(seed):
    network = random_network(seed, zeros=0.2)
    first, *_, last = network.dag.topological_order
    edited = network.with_arc(first, last)
    assert edited.dag == network.dag.with_arc(first, last)
    np.testing.assert_allclose(full_joint(edited), full_joint(network), atol=1e-15)


@given(seeds)
def test_a_lost_parent_is_averaged_out(seed):
    network = random_network(seed, zeros=0.3)
    for parent, child in network.edges[:2]:
        edited = network.without_arc(parent, child)
        family = [*edited.parents(child), child]
        assert edited.dag == network.dag.without_arc(parent, child)
        np.testing.assert_allclose(
            *(marginal(own, full_joint(own), family) for own in (edited, network)), atol=1e-12
        )
        fewer = network.without_variable(parent)
        assert fewer.dag == network.dag.without_variable(parent)
        assert fewer.cpt(child).equals(edited.cpt(child))


def test_a_table_may_take_any_form():
    frame = ROAD.cpt("crash")
    blank = ROAD.with_cpt("crash", np.full((6, 2), 0.5))
    shuffled = frame.swaplevel().iloc[::-1, ::-1]
    for table in (frame, shuffled, frame.to_numpy(), ROAD.cpts[2].values, frame.to_dict("index")):
        assert blank.with_cpt("crash", table) == ROAD
    arrays = {cpt.child.name: cpt.values for cpt in ROAD.cpts}
    assert bnkit.make_network(ROAD.dag, arrays, {v: ROAD.states(v) for v in arrays}) == ROAD
    assert ROAD.with_variable("age", ["young", "old"]).without_variable("age") == ROAD


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda: ROAD.with_arc("crash", "light"), "cycle"),
        (lambda: ROAD.without_arc("light", "road"), "no arc"),
        (lambda: ROAD.with_cpt("crash", np.full((3, 2, 2), 0.5)), "2 x 3 x 2"),
        (lambda: ROAD.with_cpt("crash", ROAD.cpt("crash")[1:]), "light = day, road = dry"),
        (lambda: ROAD.with_cpt("light", [0.5, 0.6]), "sum to 1"),
        (lambda: ROAD.with_cpt("light", {"dusk": 1}), "no state 'dusk'"),
        (lambda: ROAD.with_variable("road", [1, 2]), "already"),
        (lambda: ROAD.do({"light": None}), "no state None"),
        (lambda: ROAD.do({"light": "dusk"}), "no state 'dusk'"),
        (lambda: BayesianNetwork(ROAD.schema, ROAD.plan, ROAD.tables[1:]), "do not fit"),
    ],
)
def test_a_bad_edit_is_refused(edit, message):
    with pytest.raises(BnkitError, match=message):
        edit()


def test_a_table_of_the_wrong_size_is_refused():
    a, b = Variable("a", (0, 1)), Variable("b", (0, 1, 2))
    with pytest.raises(BnkitError, match="2 x 3"):
        BayesianNetwork.from_cpts([CPT(a, (), [0.5, 0.5]), CPT(b, (a,), np.ones(3) / 3)])


def test_a_network_cannot_be_changed():
    fitted = bnkit.fit_network(ROAD.sample(50, seed=0), ROAD)
    for network in (fitted, copy.deepcopy(fitted), pickle.loads(pickle.dumps(fitted))):
        for array in (network.cpts[0].values, network.tables, network.support.counts):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 1
        with pytest.raises(AttributeError, match="cannot be changed"):
            network.tables = None
    values = np.array([0.5, 0.5])
    network = bnkit.make_network([], {"a": values})
    values[0] = 0
    assert network.query("a").tolist() == [0.5, 0.5]


@pytest.mark.parametrize("suffix", [".json", *SUFFIXES])
def test_integer_names_make_a_round_trip(tmp_path, suffix):
    network = bnkit.make_network([(0, 1)], {0: {0: 0.5, 1: 0.5}, 1: {0: {0: 1}, 1: {1: 1}}})
    bnkit.save(network, tmp_path / f"numbers{suffix}")
    assert bnkit.load(tmp_path / f"numbers{suffix}") == network
    assert network.query(1, {0: 1})[1] == 1


def test_two_spellings_of_a_state_are_refused_unless_a_row_has_both():
    tables = {"a": {0: 0.5, 1: 0.5}, "b": {0: {"yes": 0.5, "no": 0.5}, 1: {"Yes": 1, "no": 0}}}
    with pytest.raises(BnkitError, match="'yes' in one row and 'Yes' in another"):
        bnkit.make_network([("a", "b")], tables)
    assert bnkit.make_network([], {"gene": {"AA": 0.5, "aa": 0.5}}).states("gene") == ["AA", "aa"]


def test_noisy_max_is_the_highest_of_independent_draws():
    levels = ["none", "slight", "serious"]
    causes = {
        "light": {"dark": {"slight": 0.3, "serious": 0.1}},
        "road": {"wet": {"slight": 0.2}, "icy": {"none": 0.2, "slight": 0.3, "serious": 0.5}},
    }
    network = ROAD.with_variable("injury", levels[::-1])
    network = network.with_arc("road", "injury").with_arc("light", "injury")
    table = bnkit.noisy_max(causes, {"serious": 0.05}, states=levels)
    found = network.with_cpt("injury", table).cpt("injury")[levels]
    lights = {"day": [1, 0, 0], "dark": [0.6, 0.3, 0.1]}
    roads = {"dry": [1, 0, 0], "wet": [0.8, 0.2, 0], "icy": [0.2, 0.3, 0.5]}
    for road, light in product(roads, lights):
        expected = np.zeros(3)
        for i, j, k in product(range(3), repeat=3):
            expected[max(i, j, k)] += lights[light][i] * roads[road][j] * [0.95, 0, 0.05][k]
        np.testing.assert_allclose(found.loc[road, light], expected, atol=1e-15)


def test_noisy_or():
    table = bnkit.noisy_or({"light": {"dark": 0.5}, "road": {"icy": 0.8}}, leak=0.1)
    found = ROAD.with_cpt("crash", table).cpt("crash")["yes"]
    assert found.tolist() == pytest.approx([0.1, 0.1, 0.82, 0.55, 0.55, 0.91])
    for causes, message in [
        ({"light": 0.5}, "which state of 'light'"),
        ({"lihgt": {"dark": 0.5}}, "did you mean 'light'"),
        ({"light": {"dark": 1.5}}, "from 0 to 1"),
    ]:
        with pytest.raises(BnkitError, match=message):
            ROAD.with_cpt("crash", bnkit.noisy_or(causes))


def test_a_dag_names_the_columns_to_fit_and_a_list_of_arcs_takes_them_all():
    days = pd.date_range("2024-01-01", periods=100)
    rows = ROAD.sample(100, seed=0).assign(day=days, w=2)
    dag = DAG([("day weekday", "crash")], ["light"])
    fitted = bnkit.fit_network(rows, dag, sample_weight="w")
    assert (fitted.dag, fitted.variables, fitted.support.rows) == (dag, dag.variables, 200)
    assert "road" in bnkit.fit_network(rows, dag.edges).variables


def test_an_experts_rows_are_shared_out_as_the_expert_expects():
    rows = pd.DataFrame([("dark", "wet", "yes")] * 3, columns=["light", "road", "crash"])
    fitted = bnkit.fit_network(rows, ROAD, prior=ROAD, prior_rows=40)
    assert fitted.schema == ROAD.schema
    expected = ROAD.cpt("crash")["yes"].copy()
    expected["dark", "wet"] = (3 + 40 * 0.3 * 0.25 * 0.5) / (3 + 40 * 0.3 * 0.25)
    assert fitted.cpt("crash")["yes"].tolist() == pytest.approx(expected.tolist())
    turned = bnkit.fit_network(rows, DAG([("crash", "light")]), prior=ROAD, prior_rows=40)
    both, yes = (
        40 * ROAD.probability(e) for e in ({"crash": "yes", "light": "dark"}, {"crash": "yes"})
    )
    assert turned.cpt("light").loc["yes", "dark"] == pytest.approx((3 + both) / (3 + yes))
    wider = bnkit.fit_network(rows.assign(age=[1, 1, 2]), ROAD.edges, prior=ROAD, prior_rows=2)
    assert wider.query("age").tolist() == pytest.approx([0.6, 0.4])
    with pytest.raises(BnkitError, match=r"prior lacks.*'dusk'"):
        bnkit.fit_network(rows.assign(light="dusk"), ROAD, prior=ROAD)


def test_a_configuration_that_the_expert_rules_out_keeps_its_row():
    expert = ROAD.with_cpt("light", [1, 0])
    fitted = bnkit.fit_network(expert.sample(20, seed=0), expert, prior=expert)
    np.testing.assert_allclose(fitted.cpt("crash").loc["dark"], ROAD.cpt("crash").loc["dark"])


def test_bdeu_spreads_its_rows_over_the_cells():
    rows = ROAD.sample(100, seed=0)
    fitted = bnkit.fit_network(rows, ROAD, prior="bdeu", prior_rows=6)
    assert fitted.cpt("crash").equals(bnkit.fit_network(rows, ROAD, alpha=0.5).cpt("crash"))
    assert fitted.cpt("road").equals(bnkit.fit_network(rows, ROAD, alpha=2).cpt("road"))


LATENT = bnkit.make_network(
    [("style", sign) for sign in "xyz"],
    {"style": {"calm": 0.7, "rash": 0.3}} | {sign: [[0.75, 0.25], [0.1, 0.9]] for sign in "xyz"},
)


@pytest.mark.parametrize("seed", range(4))
def test_a_hidden_variable_keeps_the_experts_meaning(seed):
    rows, expert = (
        LATENT.sample(3000, seed).drop(columns="style"),
        LATENT.with_cpt("style", [0.5, 0.5]),
    )
    fitted = bnkit.fit_network(rows, expert, prior=expert, seed=seed)
    assert fitted.query("style")["rash"] == pytest.approx(0.3, abs=0.05)


def test_intervals_under_a_hidden_variable_match_the_spread_of_refits(tmp_path):
    def fit(seed):
        return bnkit.fit_network(
            LATENT.sample(5000, seed).drop(columns="style"), LATENT, prior=LATENT
        )

    def width(network, *question):
        interval = bnkit.credible_interval(network, *question).iloc[1]
        return interval["high"] - interval["low"]

    bnkit.save(fit(0), tmp_path / "latent.json")
    fitted = bnkit.load(tmp_path / "latent.json")
    assert width(fitted, "x") == pytest.approx(3.92 * np.sqrt(0.445 * 0.555 / 5000), rel=0.05)
    spread = np.std([fit(seed).query("style").iloc[1] for seed in range(40)])
    assert width(fitted, "style") == pytest.approx(3.92 * spread, rel=0.3)
    rows = LATENT.sample(5000, 0).drop(columns="style")
    unguided = bnkit.fit_network(rows, LATENT, hidden={"style": 2})
    assert width(unguided, "x") == pytest.approx(width(fitted, "x"), rel=0.05)


def test_an_intervention_has_an_interval():
    fitted = bnkit.fit_network(ROAD.sample(2000, seed=0), ROAD)
    setting = {"light": "dark", "road": "wet"}
    pd.testing.assert_frame_equal(
        bnkit.credible_interval(fitted.do(setting), "crash"),
        bnkit.credible_interval(fitted, "crash", setting),
    )


def test_the_command_line_intervenes(run):
    bnkit.save(ROAD, "road.bif")
    assert run("query road.bif light crash=yes").out != run("query road.bif light").out
    assert run("query road.bif light --do crash=yes").out == run("query road.bif light").out
    assert "yes  0.600000" in run("query road.bif crash light=dark --do road=icy").out


def test_the_tornado_shows_each_row_of_a_table_once():
    chart = bnkit.plot_sensitivity(bnkit.sensitivity(ROAD, "crash", "yes", {"road": "wet"}))
    labels = [
        text.get_text() for text in chart.texts if text.get_text().startswith(("light", "giv"))
    ]
    assert labels == [
        "light = dark",
        "given light = day, road = wet",
        "given light = dark, road = wet",
    ]
