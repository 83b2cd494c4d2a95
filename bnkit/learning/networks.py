"""A general network's tables from data, for a given graph."""

from collections.abc import Collection, Mapping
from typing import Any

from bnkit.data.dataset import Dataset, encode
from bnkit.data.encoding import Bins, EncodingOptions, Missing
from bnkit.data.source import Source
from bnkit.data.variable import Variable
from bnkit.learning.parameters.em import EM, MAX_ITER, TOL
from bnkit.learning.parameters.smoothing import Smoothing
from bnkit.network.building import Edges, ends_of, parents_of
from bnkit.network.network import BayesianNetwork, plan_for


def fit_network(
    table: Any,
    edges: Edges,
    *,
    alpha: float = 1.0,
    smoothing: str = "uniform",
    hidden: Mapping[str, int | Collection[Any]] | None = None,
    seed: int = 0,
    sample_weight: Any = None,
    bins: Bins = "quantile",
    categorical: Collection[str] = (),
    missing: Missing = "em",
    max_iter: int = MAX_ITER,
    tol: float = TOL,
) -> BayesianNetwork:
    """The network with these (parent, child) arcs over all the table's columns. Gaps mean EM.

    `hidden` gives the states, or their number, of variables that have no column; EM then starts
    from uneven tables drawn with `seed`. The other options are those of the classifiers.
    """
    edges = list(edges)
    options = EncodingOptions(bins, categorical, missing, ends_of(edges), keep_unused=True)
    rows = training_rows(table, sample_weight, options, hidden)
    plan = plan_for(rows.variables, parents_of(edges, [v.name for v in rows.variables]))
    (estimate,), _ = EM(rows, Smoothing(alpha, smoothing), max_iter, tol, seed=seed).run([plan])
    return estimate.network


def training_rows(
    table: Any, weights: Any, options: EncodingOptions, hidden: Mapping[str, Any] | None = None
) -> Dataset:
    source = Source.of(table).select(weights=weights)
    unseen = [
        Variable(name, tuple(range(states) if isinstance(states, int) else states))
        for name, states in (hidden or {}).items()
    ]
    return encode(source, [*options.learn(source), *unseen])
