"""Building a network by hand from edges and labelled tables."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.labels import Label, Lookup, one_or_many, plain
from bnkit.network.cpt import CPT
from bnkit.network.network import BayesianNetwork, require_acyclic

Edges = Iterable[tuple[str, str]]
_Rows = dict[tuple[Any, ...], Mapping[Label, float]]


def make_network(edges: Edges, tables: Mapping[str, Any]) -> BayesianNetwork:
    """A network from (parent, child) pairs and a table for each variable.

    A root's table is {state: probability}. A child's maps each state of its parent, or each tuple
    of its parents' states in the order of `edges`, to such a row. A state left out of a row has
    probability zero. A DataFrame like the one that `cpt` returns will do too.
    """
    parents = parents_of(edges, list(tables))
    rows = {name: _rows(name, table, parents[name]) for name, table in tables.items()}
    variables = {
        name: Variable(name, tuple(dict.fromkeys(plain(s) for row in table.values() for s in row)))
        for name, table in rows.items()
    }
    return BayesianNetwork.from_cpts(
        _cpt(variables[name], tuple(variables[parent] for parent in parents[name]), rows[name])
        for name in tables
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
    lookup, arcs = Lookup(names), []
    for edge in edges:
        if isinstance(edge, str) or len(edge) != 2:
            raise BnkitError(f"An arc is a (parent, child) pair, not {edge!r}.")
        parent, child = edge
        arcs.append(
            (names[lookup.require(parent, "variable")], names[lookup.require(child, "variable")])
        )
    return list(dict.fromkeys(arcs))


def _rows(name: str, table: Any, parents: list[str]) -> _Rows:
    if isinstance(table, pd.DataFrame):
        if len(parents) > 1 and set(table.index.names) == set(parents):
            table = table.reorder_levels(parents)
        table = table.to_dict("index") if parents else table.iloc[0]
    if isinstance(table, pd.Series):
        table = table.to_dict()
    rows = table if parents else {(): table}
    if not isinstance(rows, Mapping) or not all(isinstance(row, Mapping) for row in rows.values()):
        raise BnkitError(f"Each row in the table of {name!r} must be {{state: probability}}.")
    return {given if isinstance(given, tuple) else (given,): row for given, row in rows.items()}


def _cpt(child: Variable, parents: tuple[Variable, ...], rows: _Rows) -> CPT:
    values = np.zeros([len(variable.states) for variable in (*parents, child)], object)
    for given, row in rows.items():
        if len(given) != len(parents):
            names = ", ".join(parent.name for parent in parents)
            raise BnkitError(
                f"The row {given} of {child.name!r} must name a state for each of {names}."
            )
        cell = tuple(parent.code(state) for parent, state in zip(parents, given))
        for state, probability in row.items():
            values[(*cell, child.states.index(plain(state)))] = probability
    return CPT.checked(child, parents, values)
