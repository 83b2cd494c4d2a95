"""Our own format: whatever was saved comes back as what it was."""

from dataclasses import replace
from typing import Any

from bnkit.errors import BnkitError
from bnkit.graph.dag import as_dag
from bnkit.graph.model import Graph
from bnkit.io.graphs import graph_of
from bnkit.io.json_format import graph_from_json, graph_to_json
from bnkit.io.networks import distribution_from
from bnkit.io.rules import rules_from


def write_native(thing: Any) -> bytes:
    return graph_to_json(graph_of(thing)).encode()


def read_native(content: bytes) -> Any:
    try:
        return _restore(graph_from_json(content))
    except BnkitError:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise BnkitError(f"It is damaged ({type(error).__name__}: {error}).") from error


def _restore(graph: Graph) -> Any:
    match graph.data["holds"]:
        case "network":
            return distribution_from(graph)
        case "classifier":
            from bnkit.io.classifiers import classifier_from

            return classifier_from(graph)
        case "rules":
            return rules_from(graph)
        case "dag":
            return as_dag(graph)
        case "cpdag":
            return as_dag(graph).cpdag()
        case "graph":
            return _checked_overlay(graph)
    raise BnkitError(f"It holds a {graph.data['holds']!r}, which this bnkit does not know.")


def _checked_overlay(graph: Graph) -> Graph:
    if "model" in graph.data:
        network = distribution_from(graph)
        if graph.data["model"].get("target") not in (None, network.variables[0]):
            raise BnkitError("Its target is not its first variable.")
    if "rules" in graph.data:
        rules_from(replace(graph, nodes=(), edges=()))
    return graph
