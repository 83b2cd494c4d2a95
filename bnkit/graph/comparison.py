"""How far one graph is from another, in what data could tell apart."""

from typing import Any

import pandas as pd

from bnkit.graph.cpdag import CPDAG
from bnkit.graph.dag import as_dag


def compare_graphs(found: Any, true: Any) -> "pd.Series[float]":
    """Compare the equivalence classes of two graphs.

    Parameters
    ----------
    found, true : DAG, CPDAG, list of arcs, networkx DiGraph or network

    Returns
    -------
    Series
        `shd` is the structural Hamming distance between the CPDAGs (Tsamardinos, Brown and
        Aliferis, 2006): the pairs that are `missing`, `extra` or `misdirected`. `precision` and
        `recall` are those of the skeleton, and are 1 where there is no pair to get wrong.

    Examples
    --------
    >>> import bnkit
    >>> result = bnkit.compare_graphs([("b", "a")], [("a", "b"), ("b", "c")])
    >>> result[["shd", "precision", "recall"]].tolist()
    [1.0, 1.0, 0.5]
    """
    own, other = (
        {frozenset(pair): head for pair, head in as_cpdag(graph).heads.items()}
        for graph in (found, true)
    )
    shared = own.keys() & other.keys()
    errors = {
        "missing": len(other) - len(shared),
        "extra": len(own) - len(shared),
        "misdirected": sum(own[pair] != other[pair] for pair in shared),
    }
    precision, recall = (len(shared) / len(pairs) if pairs else 1.0 for pairs in (own, other))
    summary = {"shd": sum(errors.values()), "precision": precision, "recall": recall}
    return pd.Series(summary | errors, dtype=float)


def as_cpdag(graph: Any) -> CPDAG:
    return graph if isinstance(graph, CPDAG) else as_dag(graph).cpdag()
