"""Any Graph as GraphML, for Gephi, yEd and Cytoscape."""

import io
import json
import re
from typing import Any

import networkx

from bnkit.graph.model import Edge, Graph, Node
from bnkit.io.graphs import graph_of, to_networkx

_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def write(thing: Any) -> bytes:
    graph = graph_of(thing)
    nodes = (Node(_escaped(id), kind, _flat(data)) for id, kind, data in graph.nodes)
    edges = (
        Edge(_escaped(source), _escaped(target), kind, _flat(data))
        for source, target, kind, data in graph.edges
    )
    flat, content = Graph(tuple(nodes), tuple(edges), _flat(graph.data)), io.BytesIO()
    networkx.write_graphml_xml(to_networkx(flat), content)
    return content.getvalue()


def _flat(data: dict[str, Any]) -> dict[str, Any]:
    """GraphML holds only text, numbers and booleans, so nested data becomes JSON text."""
    return {key: _scalar(value) for key, value in data.items() if value is not None}


def _scalar(value: Any) -> Any:
    if isinstance(value, int | float):
        return value
    return _escaped(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _escaped(text: str) -> str:
    """The characters that XML cannot hold, written as JSON would."""
    return _NOT_XML.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
