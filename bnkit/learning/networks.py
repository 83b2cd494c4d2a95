"""A general network's tables from data, for a given graph."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from bnkit.data.dataset import Dataset, encode
from bnkit.data.encoding import Bins, EncodingOptions, Missing
from bnkit.data.reading import DATE_PARTS
from bnkit.data.source import Source
from bnkit.data.variable import Variable
from bnkit.graph.dag import DAG, as_dag, is_list_of_arcs, name_of
from bnkit.inference.plan import EliminationPlan
from bnkit.labels import Lookup
from bnkit.learning.parameters.em import EM, MAX_ITER, TOL
from bnkit.learning.parameters.smoothing import Smoothing
from bnkit.network.building import parents_of
from bnkit.network.network import BayesianNetwork, plan_for


def fit_network(
    table: Any,
    edges: Any,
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
    dag = as_dag(edges)
    options = EncodingOptions(bins, categorical, missing, dag.variables, keep_unused=True)
    only = None if is_list_of_arcs(edges) else dag.variables
    rows = training_rows(table, sample_weight, options, hidden, only)
    plan = plan_over(rows.variables, dag)
    (estimate,), _ = EM(rows, Smoothing(alpha, smoothing), max_iter, tol, seed=seed).run([plan])
    return estimate.network


def training_rows(
    table: Any,
    weights: Any,
    options: EncodingOptions,
    hidden: Mapping[str, Any] | None = None,
    only: Sequence[str] | None = None,
) -> Dataset:
    """With `only`, just these variables, in this order, and the other columns go unread."""
    source = Source.of(table)
    unseen = [
        Variable(name_of(name), tuple(range(states) if isinstance(states, int) else states))
        for name, states in (hidden or {}).items()
    ]
    if only is None:
        source = source.select(weights=weights)
        return encode(source, [*options.learn(source), *unseen])
    hidden_names = Lookup([variable.name for variable in unseen])
    columns = _columns_of([n for n in only if hidden_names.find(n) is None], source.names)
    options = options.ignoring(set(source.names) - columns.keys())
    source = source.select(columns, weights)
    variables = [*options.learn(source), *unseen]
    names = Lookup([variable.name for variable in variables])
    chosen = dict.fromkeys(names.require(name, "variable") for name in only)
    return encode(source, [variables[position] for position in chosen])


def plan_over(variables: Sequence[Variable], dag: DAG) -> EliminationPlan:
    """The plan of a graph as the user spelled it. Variables that it lacks have no arcs."""
    names = [variable.name for variable in variables]
    lookup = Lookup(names)
    for name in dag.variables:
        lookup.require(name, "variable")
    return plan_for(variables, parents_of(dag.edges, names))


def _columns_of(variables: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """The columns that hold these variables, which may be the parts of a date."""
    parts = {f"{name} {part}": name for name in names for part in DATE_PARTS}
    columns = parts | {name: name for name in names}
    known = list(columns)
    found = [columns[known[Lookup(known).require(name, "variable")]] for name in variables]
    return dict(zip(found, found))
