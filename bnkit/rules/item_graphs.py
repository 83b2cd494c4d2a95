"""Items as nodes of the common format."""

from collections import Counter
from itertools import combinations
from typing import Any

import numpy as np

from bnkit.graph.model import Edge, Graph, Node, item_node
from bnkit.kernels.itemsets import Found
from bnkit.rules.items import Catalogue


def item_graph(found: Found, catalogue: Catalogue) -> Graph:
    """A node for each antecedent item and an edge for each pair, with their counts of rules."""
    antecedents = found.antecedents
    counts = np.bincount(antecedents[antecedents >= 0])
    items, nodes, edges = item_nodes(
        catalogue, {i: {"rules": n} for i, n in enumerate(counts.tolist()) if n}
    )
    pairs: Counter[tuple[int, int]] = Counter()
    for first, second in combinations(antecedents.T, 2):
        pairs.update(zip(first[second >= 0].tolist(), second[second >= 0].tolist()))
    edges += [
        Edge(items[a], items[b], "co-occurrence", {"rules": n})
        for (a, b), n in sorted(pairs.items())
    ]
    consequents = [list(catalogue.items[item]) for item in np.unique(found.consequents)]
    description = {"consequents": consequents, "rules": len(antecedents)}
    return Graph(tuple(nodes), tuple(edges), {"holds": "graph", "item_network": description})


def item_nodes(
    catalogue: Catalogue, used: dict[int, dict[str, Any]]
) -> tuple[dict[int, str], list[Node], list[Edge]]:
    """The ids of these items, and the nodes and edges that tie them to their variables."""
    items = {
        item: item_node(*catalogue.items[item], count=float(catalogue.counts[item]), **data)
        for item, data in used.items()
    }
    variables = [
        catalogue.variables[column] for column in np.unique(catalogue.column_of[list(used)])
    ]
    nodes = [Node(variable.name, "variable", variable.to_json()) for variable in variables]
    edges = [Edge(node.id, node.data["variable"], "state-of", {}) for node in items.values()]
    return {item: node.id for item, node in items.items()}, [*nodes, *items.values()], edges
