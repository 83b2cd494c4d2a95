"""Graphs without tables, DAGs and CPDAGs, as Graphs and back."""

from bnkit.errors import BnkitError
from bnkit.graph.cpdag import CPDAG, Arc
from bnkit.graph.dag import DAG, as_dag
from bnkit.graph.model import Edge, Graph, Node


def structure_graph(thing: DAG | CPDAG) -> Graph:
    """Its variables have no states yet, and its arcs no strength."""
    nodes = tuple(Node(name, "variable", {"states": []}) for name in thing.variables)
    if isinstance(thing, DAG):
        holds, edges = "dag", [Edge(*arc, "dependency", {}) for arc in thing.edges]
    else:
        holds, heads = "cpdag", thing.heads.items()
        edges = [Edge(*arc, "dependency", {} if head else {"link": True}) for arc, head in heads]
    data = {"holds": holds, "structure": {"variables": thing.variables}}
    return Graph(nodes, tuple(edges), data)


def class_of(graph: Graph) -> CPDAG:
    """The equivalence class of a Graph's arcs. A mixture has none, so its arcs stay as they are,
    and one that runs both ways is a link."""
    if not graph.data.keys() & {"model", "structure"}:
        raise BnkitError("Rules have no arcs; this is for a DAG, or between two networks.")
    members = graph.data.get("model", {}).get("members", [])
    if sum(not member["auxiliary"] for member in members) <= 1:
        return as_dag(graph).cpdag()
    arcs: dict[Arc, None] = dict.fromkeys(edge[:2] for edge in graph.edges_of("dependency"))
    links = [arc for arc in arcs if arc[::-1] in arcs and arc < arc[::-1]]
    variables = graph.data["model"]["variables"]
    return CPDAG([arc for arc in arcs if arc[::-1] not in arcs], links, variables)
