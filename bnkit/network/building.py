"""Building a network by hand from a graph and its tables."""

from collections.abc import Mapping
from typing import Any

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.graph.dag import Edges as Edges
from bnkit.graph.dag import as_dag, name_of, pairs_of, require_acyclic
from bnkit.labels import Lookup, one_or_many, plain
from bnkit.network.network import BayesianNetwork
from bnkit.network.tables import cpt_from, states_in


def make_network(
    edges: Any, tables: Mapping[str, Any], states: Mapping[str, Any] | None = None
) -> BayesianNetwork:
    """A network from a graph and a table for each variable.

    Parameters
    ----------
    edges : DAG, list of (parent, child) arcs, networkx DiGraph or network
    tables : mapping
        A root's table is {state: probability}. A child's maps each state of its parent, or each
        tuple of its parents' states in the order of `edges`, to such a row. A state left out of a
        row has probability zero. A table may also be a DataFrame like the one that `cpt` returns,
        a `noisy_or` or `noisy_max`, or an array whose last axis is the child's.
    states : mapping, optional
        The states of the variables whose tables are arrays. By default 0, 1 and so on.

    Returns
    -------
    BayesianNetwork

    Examples
    --------
    >>> import bnkit
    >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "road": [[0.9, 0.1], [0.0, 1.0]]}
    >>> network = bnkit.make_network([("rain", "road")], tables, {"road": ["dry", "wet"]})
    >>> round(network.probability({"road": "wet"}), 2)
    0.28
    """
    if not isinstance(tables, Mapping):
        raise BnkitTypeError(f"tables must be {{variable: table}}, not a {type(tables).__name__}.")
    dag, names = as_dag(edges), list(map(name_of, tables))
    lookup = Lookup(names)
    for name in dag.variables:
        if lookup.find(name) is None and lookup.nearest(name) is None:
            raise BnkitError(f"The variable {name!r} needs a table.")
        lookup.require(name, "variable")
    parents = parents_of(dag.edges, names)
    declared = {
        names[lookup.require(name, "variable")]: tuple(map(plain, one_or_many(own)))
        for name, own in (states or {}).items()
    }
    variables = {
        name: Variable(name, declared.get(name) or states_in(name, table, parents[name]))
        for name, table in zip(names, tables.values())
    }
    return BayesianNetwork.from_cpts(
        cpt_from(variables[name], tuple(variables[parent] for parent in parents[name]), table)
        for name, table in zip(names, tables.values())
    )


def parents_of(edges: Edges, names: list[str]) -> dict[str, list[str]]:
    """{child: parents} for every name, from edges as the user typed them."""
    parents: dict[str, list[str]] = {name: [] for name in names}
    for parent, child in arcs_among(edges, names):
        parents[child].append(parent)
    require_acyclic(parents)
    return parents


def ends_of(edges: Edges) -> list[Any]:
    return [end for edge in edges for end in one_or_many(edge)]


def arcs_among(edges: Edges, names: list[str]) -> list[tuple[str, str]]:
    """The distinct edges, with their ends spelled as in `names`."""
    lookup = Lookup(names)
    arcs = (
        (names[lookup.require(parent, "variable")], names[lookup.require(child, "variable")])
        for parent, child in pairs_of(edges)
    )
    return list(dict.fromkeys(arcs))
