"""Networks, classifiers and rules as the one Graph that is saved and drawn."""

from typing import TYPE_CHECKING, Any

from bnkit.errors import BnkitTypeError
from bnkit.graph.cpdag import CPDAG
from bnkit.graph.dag import DAG, as_dag
from bnkit.graph.model import Drawable, Graph
from bnkit.io.networks import distribution_from, distribution_graph
from bnkit.io.rules import rules_graph
from bnkit.io.structures import structure_graph
from bnkit.network.mixture import Model
from bnkit.rules.ruleset import RuleSet

if TYPE_CHECKING:
    import networkx


def graph_of(thing: Any) -> Graph:
    if isinstance(thing, Graph):
        return thing
    if isinstance(thing, Model):
        return distribution_graph(thing)
    if isinstance(thing, RuleSet):
        return rules_graph(thing)
    if isinstance(thing, DAG | CPDAG):
        return structure_graph(thing)
    if isinstance(thing, list) or hasattr(thing, "predecessors"):
        return structure_graph(as_dag(thing))
    require_drawable(thing)
    from bnkit.io.classifiers import classifier_graph  # only a classifier needs scikit-learn

    return classifier_graph(thing)


def require_drawable(thing: Any) -> None:
    if not isinstance(thing, Drawable):
        raise BnkitTypeError(
            f"Expected a network, a classifier, rules or a graph, not a {type(thing).__name__}."
        )


def distribution_of(model: Any) -> Model:
    """A network as it is, a classifier's `network_`, or the network in a Graph."""
    if isinstance(model, Model):
        return model
    network: Model | None = getattr(model, "network_", None)
    return distribution_from(graph_of(model)) if network is None else network


def to_networkx(thing: Any) -> "networkx.DiGraph":
    """Convert a graph, a model or rules to networkx.

    Parameters
    ----------
    thing : DAG, network, fitted classifier, RuleSet or Graph
        What to convert.

    Returns
    -------
    networkx.DiGraph
        Every node and edge has a `kind`, and a variable's id is its name.

    Examples
    --------
    >>> import bnkit
    >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
    >>> network = bnkit.make_network([("rain", "wet")], tables)
    >>> list(bnkit.to_networkx(network).edges(data="kind"))
    [('rain', 'wet', 'dependency')]
    """
    import networkx

    graph = graph_of(thing)
    result = networkx.DiGraph(**graph.data)
    result.add_nodes_from((node.id, {"kind": node.kind, **node.data}) for node in graph.nodes)
    result.add_edges_from((*edge[:2], {"kind": edge.kind, **edge.data}) for edge in graph.edges)
    return result
