import re
from itertools import pairwise

import numpy as np
import pytest

import bnkit
from bnkit.drawing.rendering import draw
from bnkit.drawing.sheet import MAX_NODES
from bnkit.graph.model import Graph, Node
from tests.drawing.samples import arcs, boxes, chain, coins, texts


def aspect(picture):
    width, height = re.search(r'viewBox="\S+ \S+ (\S+) (\S+)"', picture.svg()).groups()
    return float(width) / float(height)


def test_every_variable_and_arc_is_drawn_even_a_lone_one():
    picture = draw(bnkit.fit_network(coins(3), [("x0", "x1")]))
    assert list(boxes(picture)) == ["x0", "x1", "x2"]
    assert list(arcs(picture)) == [("x0", "x1")]


def test_a_stronger_arc_is_wider():
    network = bnkit.fit_network(chain(8), [("x0", "x1"), ("x0", "x3"), ("x0", "x7")])
    lines = arcs(draw(network))
    near, middle, far = (float(lines["x0", child]["stroke-width"]) for child in ("x1", "x3", "x7"))
    assert near == 5 > middle > far


def test_the_legend_explains_arrows_only_if_there_are_any():
    def explains(edges):
        return any("Arrow" in line for line in texts(draw(bnkit.fit_network(coins(2), edges))))

    assert explains([("x0", "x1")])
    assert not explains([])


def test_a_class_with_few_attributes_keeps_its_arcs():
    model = bnkit.TAN().fit(chain(4), "x0")
    assert set(arcs(draw(model))) == set(model.network_.edges)


@pytest.mark.parametrize("model", [bnkit.NaiveBayes(), bnkit.TAN(), bnkit.KDB()], ids=repr)
def test_forty_arcs_from_a_class_become_one_and_the_rest_stay(model):
    network = model.fit(chain(41), "x0").network_
    for picture in (draw(model), draw(network)):
        assert set(arcs(picture)) == {arc for arc in network.edges if arc[0] != "x0"}
        assert len(boxes(picture)) == 41
        assert "x0 is linked to every variable in the frame" in texts(picture)
        assert 0.4 < aspect(picture) < 2.5


def test_a_mixture_shows_its_strongest_links_once_each():
    picture = draw(bnkit.AODE().fit(chain(13), "x0"))
    links = {frozenset(arc) for arc in arcs(picture)}
    assert len(links) == len(arcs(picture)) == 15
    assert links >= {frozenset((f"x{n}", f"x{n + 1}")) for n in range(1, 12)}
    assert "15 of their 66 links" in " ".join(texts(picture))


def test_of_two_thousand_attributes_the_most_informative_are_drawn():
    table = coins(2001).assign(x1234=lambda table: table["x0"])
    picture = draw(bnkit.NaiveBayes().fit(table, "x0"))
    assert len(boxes(picture)) == 61
    assert "x1234" in boxes(picture)
    assert "Showing the 60 most informative of 2,000 attributes." in texts(picture)


def test_a_long_chain_is_folded_and_its_arrows_still_point_to_the_children():
    table = coins(60)
    picture = draw(bnkit.fit_network(table, list(pairwise(table))))
    assert 0.5 < aspect(picture) < 2.5
    names = {id: getattr(subject, "name", None) for id, subject in picture.subjects.items()}
    drawn = re.findall(r"(n\d+) -> (n\d+) \[(.*)\]", picture.source)
    pointing = {(b, a) if "dir=back" in look else (a, b) for a, b, look in drawn}
    assert {(names[a], names[b]) for a, b in pointing} == set(pairwise(table))


def test_a_network_of_a_thousand_variables_is_drawn_whole_and_the_same_each_time():
    parents = np.random.default_rng(0).integers(np.arange(1, 1041))
    edges = [(f"x{parent}", f"x{child}") for child, parent in enumerate(parents, 1)]
    picture = draw(bnkit.fit_network(coins(1041), edges))
    first = picture.svg()
    assert (first.count('class="node variable"'), first.count('class="edge arc"')) == (1041, 1040)
    assert picture.svg() == first


def test_too_many_nodes_are_refused():
    names = [f"x{n}" for n in range(MAX_NODES + 1)]
    nodes = tuple(Node(name, "variable", {"states": [0, 1], "tables": []}) for name in names)
    with pytest.raises(bnkit.LimitError, match="2,001 nodes, and the limit is 2,000"):
        draw(Graph(nodes, (), {"model": {"variables": names}}))


@pytest.mark.parametrize("name", ["alarm.bif", "hepar2.bif", "pathfinder.bif.gz", "pigs.bif"])
def test_published_networks_fit_a_page(data, name):
    network = bnkit.load(data / "networks/bnlearn" / name)
    picture = draw(network)
    assert set(boxes(picture)) == set(network.variables)
    assert 0.4 < aspect(picture) < 2.5


def test_a_notebook_shows_a_fitted_classifier_and_leaves_an_unfitted_one_alone(crashes):
    model = bnkit.TAN()
    assert model._repr_svg_() is None
    assert model.fit(crashes, "sev")._repr_svg_() == draw(model).svg()
