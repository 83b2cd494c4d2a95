"""The one format: typed nodes and edges, for networks, rules and their overlay."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Literal, NamedTuple

from bnkit.errors import BnkitError
from bnkit.labels import Label

NodeKind = Literal["variable", "item", "rule"]
EdgeKind = Literal["dependency", "antecedent", "consequent", "state-of", "co-occurrence"]


class Node(NamedTuple):
    id: str
    kind: NodeKind
    data: dict[str, Any]


class Edge(NamedTuple):
    source: str
    target: str
    kind: EdgeKind
    data: dict[str, Any]


class Appearance(NamedTuple):
    """How another tool showed a variable."""

    title: str | None = None
    position: tuple[float, float] | None = None  # of its centre; y grows downward


class Frozen:
    """Nothing of it can be set. Its constructor writes to `vars(self)`."""

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"A {type(self).__name__} cannot be changed; edits return a new one.")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)


class Drawable:
    """Something that has a Graph, and so a picture in notebooks."""

    def _repr_svg_(self) -> Any:
        from bnkit.drawing.rendering import draw

        try:
            return draw(self).svg()
        except BnkitError:  # not fitted yet, or too large: the notebook shows its text instead
            return None


@dataclass(frozen=True, repr=False)
class Graph(Drawable):
    """The one format in which networks, rules and their overlay are saved and drawn.

    `combine` and `RuleSet.item_network` give one.

    Parameters
    ----------
    nodes : tuple of Node
        Each has an `id`, a `kind` ("variable", "item" or "rule") and `data`.
    edges : tuple of Edge
        Each has a `source`, a `target`, a `kind` and `data`. A network's arcs are of the kind
        "dependency". Rules bring "antecedent", "consequent", "state-of" and "co-occurrence".
    data : dict
        Describes the model and the rules as wholes.

    Examples
    --------
    >>> import bnkit
    >>> graph = bnkit.combine(bnkit.DAG([("rain", "wet")]))
    >>> [node.id for node in graph.nodes_of("variable")]
    ['rain', 'wet']
    """

    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    data: dict[str, Any] = field(default_factory=dict)

    def nodes_of(self, kind: NodeKind) -> list[Node]:
        """The nodes of one kind."""
        return [node for node in self.nodes if node.kind == kind]

    def edges_of(self, kind: EdgeKind) -> list[Edge]:
        """The edges of one kind."""
        return [edge for edge in self.edges if edge.kind == kind]

    def __repr__(self) -> str:
        variables, items, rules = (
            len(self.nodes_of(kind)) for kind in ("variable", "item", "rule")
        )
        return f"<Graph of {variables} variables, {items} items and {rules} rules>"


def item_node(variable: str, state: Label, **data: Any) -> Node:
    """An item is a (variable, state) pair, which is what joins rules to a network."""
    return Node(f"{variable}={state!r}", "item", {"variable": variable, "state": state, **data})


def overlay(graphs: Iterable[Graph]) -> Graph:
    """Variables join by name. Where two graphs describe the same node or edge, a model comes
    before rules, rules before a graph without tables, and otherwise the first before the rest."""
    graphs = sorted(
        graphs, key=lambda own: 0 if "model" in own.data else 1 + ("structure" in own.data)
    )
    data: dict[str, Any] = {}
    for graph in graphs:
        data = graph.data | data
    if "structure" in data:
        listed = (graph.data.get("structure", {}).get("variables", ()) for graph in graphs)
        data["structure"] = {"variables": list(dict.fromkeys(chain.from_iterable(listed)))}
    nodes = _first_of_each((node.id, node) for graph in graphs for node in graph.nodes)
    edges = _first_of_each((edge[:3], edge) for graph in graphs for edge in graph.edges)
    return Graph(nodes, edges, data | {"holds": "graph"})


def _first_of_each(keyed: Iterable[tuple[Any, Any]]) -> tuple[Any, ...]:
    firsts: dict[Any, Any] = {}
    for key, value in keyed:
        firsts.setdefault(key, value)
    return tuple(firsts.values())
