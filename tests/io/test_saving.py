import gzip
import json
import subprocess
import sys

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bnkit
from bnkit import BnkitError, BnkitWarning, Variable
from tests.io.samples import AWKWARD, ROAD, SUFFIXES, awkward_network, network_over, typed

texts = st.sampled_from([label for label in AWKWARD if isinstance(label, str)]) | st.text(
    max_size=6
)
labels = texts | st.sampled_from(AWKWARD) | st.integers() | st.floats(allow_nan=False)


@st.composite
def networks(draw):
    names = draw(st.lists(texts, min_size=1, max_size=4, unique=True))
    variables = [
        Variable(name, tuple(draw(st.lists(labels, min_size=1, max_size=4, unique=True))))
        for name in names
    ]
    order = draw(st.permutations(range(len(names))))
    parents = [
        [parent for parent in order[: order.index(child)] if draw(st.booleans())]
        for child in range(len(names))
    ]
    return network_over(variables, parents)


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(network=networks())
def test_any_labels_come_back_exactly(tmp_path_factory, suffix, network):
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    bnkit.save(network, path)
    loaded = bnkit.load(path)
    assert (loaded, typed(loaded)) == (network, typed(network))


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".bifxml", ".xml", ".json", ".BIF", ".Xdsl"])
@pytest.mark.parametrize("compression", ["", ".gz", ".GZ"])
def test_cuts_blanks_and_order_come_back_under_every_suffix(tmp_path, suffix, compression):
    network, path = awkward_network(), tmp_path / f"v1.2{suffix}{compression}"
    bnkit.save(network, path)
    loaded = bnkit.load(path)
    assert (loaded, typed(loaded)) == (network, typed(network))
    assert path.read_bytes().startswith(b"\x1f\x8b") == bool(compression)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_plain_labels_need_no_note(tmp_path, suffix):
    bnkit.save(ROAD, tmp_path / f"road{suffix}")
    assert "%22" not in (tmp_path / f"road{suffix}").read_text()


def test_identifiers_stay_readable_and_plain_ones_are_never_renamed(tmp_path):
    states = ("<30", ">=30", "lt_30", "dark, unlit", "Vítimas", "雨", -1, 70, "(30, 55]")
    bnkit.save(network_over([Variable("speed limit", states)], [()]), tmp_path / "speed.bif")
    text = (tmp_path / "speed.bif").read_text()
    assert "variable speed_limit {" in text
    assert "{ lt_30_2, ge_30, lt_30, dark_unlit, Vitimas, u96E8, minus_1, 70, s_30_55 }" in text


def test_xdsl_declares_parents_before_their_children(tmp_path):
    bnkit.save(awkward_network(), tmp_path / "order.xdsl")
    text = (tmp_path / "order.xdsl").read_text("utf-8")
    assert text.index('id="Age"') < text.index('id="age_2"') < text.index('id="u96E8_lt_b_gt"')


def test_states_edited_in_another_tool_are_not_given_the_old_labels(tmp_path, read):
    bnkit.save(network_over([Variable("age", ("<30", ">30"))], [()]), tmp_path / "age.bif")
    edited = (tmp_path / "age.bif").read_text().replace("lt_30, gt_30", "gt_30, lt_30")
    with pytest.warns(BnkitWarning, match="'age' was edited"):
        assert read(".bif", edited).states("age") == ["gt_30", "lt_30"]


def test_graphml_holds_nested_data_as_json(tmp_path):
    network = awkward_network()
    bnkit.save(network, tmp_path / "graph.graphml.gz")
    graph = networkx.read_graphml(tmp_path / "graph.graphml.gz")
    assert (list(graph), set(graph.edges)) == (network.variables, set(network.edges))
    assert json.loads(graph.nodes["雨 <b>"]["states"]) == AWKWARD
    assert graph.nodes["Age"]["blank"] is True
    assert graph.edges["Age", "age"]["kind"] == "dependency"
    with pytest.raises(BnkitError, match="does not read it"):
        bnkit.load(tmp_path / "graph.graphml.gz")


def test_an_unknown_suffix_lists_the_known_ones(tmp_path):
    with pytest.raises(BnkitError, match=r"\.json, \.bif.*\.xdsl"):
        bnkit.save(ROAD, tmp_path / "road.gz")


@pytest.mark.parametrize("content", [b"plain", gzip.compress(b"network a { }" * 9, mtime=0)[:-9]])
def test_a_broken_gzip_file_is_named(read, content):
    with pytest.raises(BnkitError, match=r"network\.bif\.gz: It is not a whole gzip"):
        read(".bif.gz", content)


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises(BnkitError, match=r"Cannot read .*absent\.net"):
        bnkit.load(tmp_path / "absent.net")


def test_json_and_the_converters_import_no_parser_or_peer(tmp_path):
    bnkit.save(ROAD, tmp_path / "road.json")
    script = """import sys, bnkit
bnkit.load(sys.argv[1]), bnkit.to_pgmpy, bnkit.to_pomegranate
print(*{"lark", "bnkit.io.xml_tree", "pgmpy", "torch", "sklearn"} & set(sys.modules))"""
    command = [sys.executable, "-c", script, tmp_path / "road.json"]
    assert subprocess.check_output(command, text=True).split() == []
