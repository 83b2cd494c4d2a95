"""What a topology may answer: a graph, a weighted mixture of graphs, or a graph for each class."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.graph.dag import DAG, as_dag, is_list_of_arcs
from bnkit.labels import Lookup, listing, one_or_many
from bnkit.learning.structure.statistics import Statistics
from bnkit.network.building import parents_of


@dataclass(frozen=True, init=False)
class WeightedGraphs:
    """A topology's answer: a mixture whose members do not count equally.

    Parameters
    ----------
    graphs : iterable of graphs
        Each a `DAG` or {child: parents}.
    weights : iterable of float
        One for each graph, zero or more. They need not sum to one.

    Examples
    --------
    >>> import bnkit
    >>> graphs = bnkit.WeightedGraphs([{}, {"speed_limit": ["light_conditions"]}], [1, 3])
    >>> model = bnkit.BayesianNetworkClassifier(graphs)
    >>> model.fit(bnkit.demo_table(500), "collision_severity").network_.shares
    (0.25, 0.75)
    """

    graphs: tuple[Any, ...]
    weights: tuple[float, ...]

    def __init__(self, graphs: Iterable[Any], weights: Iterable[float]) -> None:
        graphs, typed = tuple(graphs), list(weights)
        amounts = np.array(typed)
        is_numeric = amounts.shape == (len(graphs),) and amounts.dtype.kind in "biuf"
        if not is_numeric or not (0 < amounts.sum() < np.inf and amounts.min() >= 0):
            raise BnkitError(
                f"Each of the {len(graphs)} graphs needs a weight of zero or more, and one of them "
                f"more than zero, not [{listing(typed)}]."
            )
        vars(self).update(graphs=graphs, weights=tuple(map(float, amounts)))


@dataclass(frozen=True)
class Multinet:
    """A topology's answer: a graph for each class (Geiger and Heckerman, 1996).

    Parameters
    ----------
    graphs : mapping
        {class: {child: parents}}. A class that is left out has no arcs between its attributes.

    Examples
    --------
    >>> import bnkit
    >>> graphs = bnkit.Multinet({"Fatal": {"speed_limit": ["light_conditions"]}})
    >>> model = bnkit.BayesianNetworkClassifier(graphs)
    >>> len(model.fit(bnkit.demo_table(500), "collision_severity").network_.members)
    3
    """

    graphs: Mapping[Any, Any]


def members_of(answer: Any, statistics: Statistics) -> list[Any]:
    """The graphs of an answer. Those of a multinet are in the order of the classes."""
    if isinstance(answer, WeightedGraphs):
        return list(answer.graphs)
    if isinstance(answer, Multinet):
        classes = statistics.rows.variables[0].states
        lookup = Lookup(classes)
        given = {lookup.require(label, "class"): own for label, own in answer.graphs.items()}
        return [given.get(label, {}) for label in range(len(classes))]
    is_several = isinstance(answer, list | tuple) and answer and all(map(_is_graph, answer))
    return list(answer) if is_several else [answer]


def parents_in(graph: Any, statistics: Statistics) -> dict[str, list[str]]:
    """{child: parents} for every variable, within the constraints, and with the class first."""
    target, names = statistics.variables[0], statistics.variables
    if isinstance(graph, Mapping):
        named, arcs = list(graph), [(target, child) for child in names[1:]]
        arcs += [(parent, c) for c, own in graph.items() for parent in one_or_many(own or ())]
    elif _is_graph(graph) or (is_list_of_arcs(graph) and len(graph := list(graph))):
        dag = as_dag(graph)
        named, arcs = dag.variables, dag.edges
        if Lookup(named).find(target) is None:
            raise BnkitError(
                f"A DAG is the whole graph, so it needs the class, {target!r}, as a variable."
            )
    else:
        raise BnkitTypeError(
            f"A topology is or returns {{child: parents}}, a DAG or a list of them, not {graph!r}."
        )
    for name in named:
        statistics.position(name)  # refuses an unknown name, even with no arcs
    parents = statistics.constraints.impose(parents_of(arcs, names))
    return {c: sorted(own, key=lambda parent: parent != target) for c, own in parents.items()}


def fixed_dag(topology: Any) -> DAG | None:
    """The topology as a DAG, if it is one whole graph."""
    if callable(topology) or isinstance(topology, Mapping):
        return None
    is_arcs = isinstance(topology, list | tuple) and topology and not any(map(_is_graph, topology))
    return as_dag(topology) if is_arcs or _is_graph(topology) else None


def _is_graph(thing: Any) -> bool:
    """Whether it is one, in any form but a list of arcs."""
    kinds = ("edges", "network_")
    return isinstance(thing, Mapping) or any(hasattr(thing, kind) for kind in kinds)
