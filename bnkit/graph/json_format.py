"""A Graph as versioned node-link JSON, which networkx and D3 read too."""

import json
from typing import Any, get_args

from bnkit.errors import BnkitError
from bnkit.graph.model import Edge, EdgeKind, Graph, Node, NodeKind

FORMAT, VERSION = "bnkit", 1


def graph_to_json(graph: Graph) -> str:
    """A line for each node and edge, so that files compare well."""
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    head = {"format": FORMAT, "version": VERSION, "directed": True, "multigraph": False}
    nodes = (encode({"id": node.id, "kind": node.kind, **node.data}) for node in graph.nodes)
    edges = (
        encode({"source": edge.source, "target": edge.target, "kind": edge.kind, **edge.data})
        for edge in graph.edges
    )
    lists = [",\n".join(lines) for lines in (nodes, edges)]
    return '{},\n"graph": {},\n"nodes": [\n{}\n],\n"edges": [\n{}\n]}}\n'.format(
        encode(head)[:-1], encode(graph.data), *lists
    )


def graph_from_json(text: str | bytes) -> Graph:
    try:
        document = json.loads(text, parse_constant=_refuse_constant)
    except RecursionError:
        raise BnkitError("Its JSON is nested too deeply.") from None
    except ValueError as error:
        raise BnkitError(f"It is not valid JSON ({error}).") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise BnkitError("It is JSON, but not a bnkit graph.")
    if document.get("version") != VERSION:
        raise BnkitError(
            f"It has format version {document.get('version')}, and this bnkit reads version {VERSION}."
        )
    nodes = tuple(Node(data.pop("id"), data.pop("kind"), data) for data in document["nodes"])
    edges = tuple(
        Edge(data.pop("source"), data.pop("target"), data.pop("kind"), data)
        for data in document["edges"]
    )
    _check(nodes, edges)
    return Graph(nodes, edges, dict(document["graph"]))


def _refuse_constant(name: str) -> Any:
    raise ValueError(f"{name} is not a number")


def _check(nodes: tuple[Node, ...], edges: tuple[Edge, ...]) -> None:
    kinds: dict[str, str] = {}
    for node in nodes:
        if not isinstance(node.id, str) or node.id in kinds or node.kind not in get_args(NodeKind):
            raise BnkitError(f"The node {node.id!r} is repeated, or of no known kind.")
        kinds[node.id] = node.kind
    ends: dict[EdgeKind, tuple[str, str]] = {
        "dependency": ("variable", "variable"),
        "antecedent": ("item", "rule"),
        "consequent": ("rule", "item"),
        "state-of": ("item", "variable"),
        "co-occurrence": ("item", "item"),
    }
    for edge in edges:
        if ends.get(edge.kind) != (kinds.get(edge.source), kinds.get(edge.target)):
            raise BnkitError(
                f"The edge from {edge.source!r} to {edge.target!r} does not fit its ends."
            )
