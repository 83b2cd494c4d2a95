"""A Graph as versioned node-link JSON, which networkx and D3 read too."""

import json
from typing import Any

from bnkit.errors import BnkitError
from bnkit.graph.model import Edge, Graph, Node
from bnkit.io.migrations import VERSION, migrate
from bnkit.labels import Label

FORMAT = "bnkit"

_NUMBER = int | float
_FIELDS: dict[str, dict[str, Any]] = {
    "variable": {"states": list, "title": str | None, "position": list | None},
    "item": {"variable": str, "state": Label, "count": _NUMBER, "rules": int | None},
    "rule": dict.fromkeys(
        ("count", "antecedent_count", "support", "confidence", "lift", "rank"), _NUMBER
    )
    | dict.fromkeys(("posterior", "gap", "missed"), _NUMBER | None),
    "dependency": {"strength": _NUMBER | None, "link": bool | None},
    "co-occurrence": {"rules": int},
    **{kind: {} for kind in ("antecedent", "consequent", "state-of")},
}
_ENDS = {
    "dependency": ("variable", "variable"),
    "antecedent": ("item", "rule"),
    "consequent": ("rule", "item"),
    "state-of": ("item", "variable"),
    "co-occurrence": ("item", "item"),
}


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
    if document.get("version") not in range(1, VERSION + 1):
        raise BnkitError(
            f"It has format version {document.get('version')!r}, and the latest is {VERSION}."
        )
    migrate(document)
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
        if not isinstance(node.id, str) or node.id in kinds or not _has_fields(node):
            raise BnkitError(f"The node {node.id!r} is repeated, or lacks what its kind needs.")
        kinds[node.id] = node.kind
    for edge in edges:
        ends = kinds.get(edge.source), kinds.get(edge.target)
        if ends != _ENDS.get(edge.kind) or not _has_fields(edge):
            raise BnkitError(
                f"The edge from {edge.source!r} to {edge.target!r} does not fit its kind."
            )
    ties = {(edge.kind, end) for edge in edges for end in edge[:2]}
    for node in nodes:
        if node.kind == "item" and kinds.get(node.data["variable"]) != "variable":
            raise BnkitError(f"The item {node.id!r} has no variable.")
        if node.kind == "rule" and not {("antecedent", node.id), ("consequent", node.id)} <= ties:
            raise BnkitError(f"The rule {node.id!r} lacks an antecedent or a consequent.")


def _has_fields(part: Node | Edge) -> bool:
    fields = _FIELDS.get(part.kind)
    return fields is not None and all(
        isinstance(part.data.get(name), kind) for name, kind in fields.items()
    )
