"""A DAG from arcs that may conflict and links that have no direction yet."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from bnkit.graph.cpdag import Arc
from bnkit.graph.dag import DAG
from bnkit.learning.structure.constraints import Constraints


def oriented(
    variables: Sequence[str],
    arcs: Iterable[Arc],
    links: Mapping[Arc, float],
    constraints: Constraints,
) -> DAG:
    """Take the `arcs` in turn, and let any that would close a cycle be a link. Then direct the
    links so as to make no new collider (Dor and Tarsi, 1992), or else as few as each step can.

    The constraints come before all arcs. Where either direction will do, a link's value is how
    much it leans the way it is written.
    """
    import networkx

    directed, skeleton = networkx.DiGraph(), networkx.Graph(list(links))
    for graph in (directed, skeleton):
        graph.add_nodes_from(variables)
    skeleton.remove_edges_from(
        arc for arc in constraints.forbidden if arc[::-1] in constraints.forbidden
    )
    leanings = defaultdict(float, links)
    only_way = [(b, a) for a, b in constraints.forbidden if skeleton.has_edge(a, b)]
    for parent, child in (*constraints.required, *sorted(only_way), *arcs):
        skeleton.add_edge(parent, child)
        if not networkx.has_path(directed, child, parent):
            directed.add_edge(parent, child)
        leanings[parent, child] = leanings[child, parent] = 0.0

    def cost_as_last(name: str) -> tuple[int, float]:
        around = set(skeleton[name])
        loose = around.difference(directed.predecessors(name))
        colliders = sum(len(around.difference(skeleton[other], [other])) for other in loose)
        outward = (leanings[name, other] - leanings[other, name] for other in loose)
        return colliders, max(outward, default=0)

    costs = {name: cost_as_last(name) for name in sorted(variables, reverse=True)}
    edges: list[Arc] = []
    while costs:
        last = min((name for name in costs if not directed.succ[name]), key=costs.__getitem__)
        parents = sorted(skeleton[last])
        edges += [(parent, last) for parent in parents]
        for graph in (directed, skeleton):
            graph.remove_node(last)
        del costs[last]
        costs |= {parent: cost_as_last(parent) for parent in parents}
    return DAG([arc for arc in edges if arc not in constraints.ruled_out], variables)
