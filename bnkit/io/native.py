"""Our own format: whatever was saved comes back as what it was."""

from typing import Any

from bnkit.errors import BnkitError
from bnkit.graph.json_format import graph_from_json, graph_to_json
from bnkit.graph.model import Graph, graph_of
from bnkit.network.storage import distribution_from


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
            from bnkit.classifiers.storage import classifier_from

            return classifier_from(graph)
        case "rules":
            from bnkit.rules.storage import rules_from

            return rules_from(graph)
    return graph
