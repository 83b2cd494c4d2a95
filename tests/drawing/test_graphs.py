import networkx
import pytest

import bnkit
from bnkit import DAG
from tests.drawing.samples import SVG, arcs, groups

ARCS = [("light", "sev"), ("speed", "sev"), ("road", "speed")]


def headless(picture):
    found = groups(picture, "arc").items()
    return {picture.subjects[id] for id, group in found if group.find(f"{SVG}polygon") is None}


def test_a_graph_is_drawn_in_any_form():
    dag = DAG(ARCS, ["rain"])
    assert "rain" in dag._repr_svg_()
    for graph in (dag, ARCS, networkx.DiGraph(ARCS)):
        assert arcs(bnkit.draw(graph)).keys() == set(ARCS)
        assert not headless(bnkit.draw(graph))


def test_links_have_no_arrowhead(crashes):
    assert headless(bnkit.draw(DAG(ARCS).cpdag())) == {("road", "speed")}
    network = bnkit.fit_network(crashes, ARCS[:1])
    assert headless(bnkit.draw(network, equivalence=True)) == {("light", "sev")}
    assert not headless(bnkit.draw(network))


def test_equivalent_graphs_show_no_difference():
    picture = bnkit.draw_difference([("a", "b"), ("b", "c")], [("c", "b"), ("b", "a")])
    assert "In both: 2 arcs" in picture.source
    assert {line["stroke"] for line in arcs(picture).values()} == {"#a9b3be"}
    assert len(headless(picture)) == 2


@pytest.mark.parametrize("graph", [DAG(ARCS, ["rain"]), DAG(ARCS, ["rain"]).cpdag()])
def test_a_graph_is_saved_and_combined_with_rules(graph, crashes, tmp_path):
    bnkit.save(graph, tmp_path / "graph.json")
    assert bnkit.load(tmp_path / "graph.json") == graph
    rules = bnkit.mine_rules(crashes, "sev")
    bnkit.save(bnkit.combine(graph, rules), tmp_path / "both.json")
    both = bnkit.load(tmp_path / "both.json")
    assert {node.id: node.data for node in both.nodes}["light"]["states"] == ["dark", "day"]
    picture = bnkit.draw(both)
    assert set(ARCS) <= set(filter(lambda own: type(own) is tuple, picture.subjects.values()))
    assert "Graph and rules for sev" in picture.svg()
    assert "rain" in picture.svg()
    with pytest.raises(bnkit.BnkitError, match="fit_network"):
        bnkit.draw(graph, evidence={})
