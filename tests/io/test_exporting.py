from itertools import pairwise

import networkx
import numpy as np
import pytest

import bnkit
from bnkit import BnkitError, BnkitWarning, LimitError, Mixture
from tests.io.samples import ROAD
from tests.oracles import full_joint, marginal, network_with

SIZES = {"y": 2, "a": 3, "b": 2, "member": 4}


def aode(sizes):
    attributes = [name for name in sizes if name != "y"]
    return [{x: ["y"] if x == hub else ["y", hub] for x in attributes} for hub in attributes]


def mixture_of(structures, sizes):
    rng = np.random.default_rng(0)
    return Mixture([network_with(parents, sizes, rng) for parents in structures])


@pytest.mark.parametrize(
    "structures",
    [
        aode(SIZES),
        [{"a": ["y"], "b": ["a", "y"]}, {"b": ["y", "a"], "member": ["b"]}, {}],
        [{"a": ["y"], "b": ["a"], "member": ["b", "y"]}, {"y": ["a"]}, {}],
    ],
    ids=["AODE", "arcs that agree", "arcs that clash"],
)
def test_a_mixture_is_exported_exactly_through_a_selector(tmp_path, structures):
    mixture = mixture_of(structures, SIZES)
    with pytest.warns(BnkitWarning, match="one more variable, 'member_'"):
        bnkit.save(mixture, tmp_path / "mixture.bif")
    network = bnkit.load(tmp_path / "mixture.bif")
    expected = np.mean([full_joint(member) for member in mixture.members], axis=0)
    assert marginal(network, full_joint(network), list(SIZES)) == pytest.approx(expected)


def test_a_mixture_too_large_for_one_network_is_refused(tmp_path):
    names = [f"x{number}" for number in range(30)]
    chains = [{b: [a] for a, b in pairwise(order)} for order in (names, names[::-1])]
    with pytest.raises(LimitError, match="each of its `members`"):
        bnkit.save(mixture_of(chains, dict.fromkeys(names, 2)), tmp_path / "mixture.net")


def test_an_unweighted_classifier_predicts_the_same_once_exported(tmp_path, crashes):
    bnkit.save(bnkit.TAN(alpha=0).fit(crashes[["light"]], crashes["sev"]), tmp_path / "model.net")
    posterior = bnkit.load(tmp_path / "model.net").query("sev", {"light": "dark"})
    assert posterior["serious"] == pytest.approx(0.75)


def test_a_weighted_or_unfitted_classifier_is_refused_with_advice(tmp_path, crashes):
    classifier = bnkit.WeightedNaiveBayes()
    with pytest.raises(BnkitError, match="fit it first"):
        bnkit.save(classifier, tmp_path / "model.bif")
    with pytest.raises(BnkitError, match=r"has weights.*`network_`"):
        bnkit.save(classifier.fit(crashes[["light"]], crashes["sev"]), tmp_path / "model.bif")


def test_rules_are_refused_as_a_network_but_go_to_graphml(tmp_path, crashes):
    rules = bnkit.mine_rules(crashes, target="sev", min_support=0.01)
    with pytest.raises(BnkitError, match="RuleSet is not one probability distribution"):
        bnkit.save(rules, tmp_path / "rules.bif")
    bnkit.save(rules, tmp_path / "rules.graphml")
    nodes = networkx.read_graphml(tmp_path / "rules.graphml").nodes.values()
    assert [node["confidence"] for node in nodes if node["kind"] == "rule"] == [0.75, 0.75]


def test_a_refusal_leaves_the_earlier_file_whole(tmp_path):
    bnkit.save(ROAD, tmp_path / "road.xdsl")
    with pytest.raises(BnkitError, match=r"Graph is not one probability distribution.*\.graphml"):
        bnkit.save(bnkit.combine(ROAD), tmp_path / "road.xdsl")
    assert bnkit.load(tmp_path / "road.xdsl") == ROAD


def test_something_that_is_no_model_is_a_type_error(tmp_path):
    with pytest.raises(TypeError, match="not a dict"):
        bnkit.save({}, tmp_path / "model.bif")
