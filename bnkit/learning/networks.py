"""A general network's tables from data, for a given graph."""

from collections.abc import Collection, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from bnkit.data.dataset import Dataset, encode
from bnkit.data.encoding import Bins, EncodingOptions, Missing
from bnkit.data.matching import columns_for, settled
from bnkit.data.reading import DATE_PARTS
from bnkit.data.source import Source
from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.graph.dag import DAG, as_dag, is_list_of_arcs, name_of
from bnkit.inference.plan import EliminationPlan
from bnkit.labels import Lookup, one_or_many
from bnkit.learning.parameters.em import EM, MAX_ITER, TOL
from bnkit.learning.parameters.priors import EMFromPrior, bdeu_prior, expert_prior
from bnkit.learning.parameters.smoothing import Smoothing
from bnkit.network.building import parents_of
from bnkit.network.likelihood import examples_of, with_unseen
from bnkit.network.network import BayesianNetwork, plan_for
from bnkit.network.uncertainty import observed_shares


def fit_network(
    table: Any,
    graph: Any,
    *,
    alpha: float = 1.0,
    smoothing: str = "uniform",
    prior: BayesianNetwork | str | None = None,
    prior_rows: float = 10.0,
    hidden: Mapping[str, int | Collection[Any]] | None = None,
    seed: int = 0,
    sample_weight: Any = None,
    bins: Bins = "quantile",
    categorical: Collection[str] = (),
    missing: Missing = "em",
    max_iter: int = MAX_ITER,
    tol: float = TOL,
) -> BayesianNetwork:
    """The tables of a graph, from data. Gaps mean EM.

    Parameters
    ----------
    table : DataFrame or path
    graph : DAG, networkx DiGraph, network, or list of (parent, child) arcs
        The network has the graph's variables. With a list of arcs, it has all the table's columns.
    prior : network or "bdeu", optional
        In place of `alpha` and `smoothing`: an expert's network, which the data update, or the flat
        BDeu prior. The expert's variables keep their states, and need not have columns.
    prior_rows : float
        What the prior is worth. Each configuration of a variable's parents gets the share of these
        rows that the prior gives it.
    hidden : mapping, optional
        The states, or their number, of variables that have no column. EM then starts from uneven
        tables drawn with `seed`.
    seed : int
        The same seed gives the same starting tables.
    alpha, smoothing, sample_weight, bins, categorical, missing, max_iter, tol
        As for the classifiers.

    Returns
    -------
    BayesianNetwork

    Examples
    --------
    >>> import bnkit, pandas as pd
    >>> expert = bnkit.make_network([], {"tyres": {"good": 0.9, "worn": 0.1}})
    >>> table = pd.DataFrame({"tyres": ["good"] * 5 + ["worn"] * 5})
    >>> fitted = bnkit.fit_network(table, expert, prior=expert, prior_rows=10)
    >>> fitted.query("tyres").round(2).tolist()
    [0.7, 0.3]
    """
    dag, smoother = as_dag(graph), Smoothing(alpha, smoothing)
    _check_prior(prior, prior_rows, smoother)
    expert = prior if isinstance(prior, BayesianNetwork) else None
    options = EncodingOptions(bins, categorical, missing, dag.variables, keep_unused=True)
    only, known = variables_named(graph, dag), expert.schema if expert else ()
    rows = training_rows(table, sample_weight, options, hidden, only, known)
    plan = plan_over(rows.variables, dag)
    if expert is not None:
        smoother = expert_prior(expert, rows.variables, plan, prior_rows)
    elif prior is not None:
        smoother = bdeu_prior(plan, prior_rows)
    is_guided = expert and {*map(name_of, hidden or ())} <= {*expert.variables}
    em = (EMFromPrior if is_guided else EM)(rows, smoother, max_iter, tol, seed=seed)
    (estimate,), _ = em.run([plan])
    support = estimate.support._replace(observed=observed_shares(rows))
    appearance = {**getattr(expert, "appearance", {}), **getattr(graph, "appearance", {})}
    return BayesianNetwork(rows.variables, plan, estimate.network.tables, support, appearance)


def training_rows(
    table: Any,
    weights: Any,
    options: EncodingOptions,
    hidden: Mapping[str, Any] | None = None,
    only: Sequence[str] | None = None,
    known: Sequence[Variable] = (),
) -> Dataset:
    """With `only`, just these variables, in this order, and the other columns go unread.

    The `known` variables are not learned. They keep their states, whether or not they have columns.
    """
    source, taken = Source.of(table), {variable.name for variable in known}
    unseen = [variable for variable in hidden_variables(hidden) if variable.name not in taken]
    columns = source.names
    if only is not None:
        if not only:
            raise BnkitError("The graph has no variables.")
        wanted = Lookup(list(map(name_of, only)))
        known = [variable for variable in known if wanted.find(variable.name) is not None]
        declared = Lookup([variable.name for variable in (*known, *unseen)])
        columns = columns_of([name for name in only if declared.find(name) is None], source.names)
    spelled = columns_for(known, source.names, required=False) if known else {}
    rest = [name for name in columns if name not in spelled.values()]
    selection = source.select(dict(zip(rest, rest)) | spelled, weights)
    variables = settled(selection, known) if known else []
    _require_known_states(selection, variables)
    if not known or set(selection.names) - spelled.keys():
        options = options.ignoring(set(source.names) - set(rest))
        variables += options.learn(source.select(rest, weights) if known else selection)
    variables += unseen
    if only is not None:
        names = Lookup([variable.name for variable in variables])
        chosen = dict.fromkeys(names.require(name, "variable") for name in only)
        variables = [variables[position] for position in chosen]
    return encode(selection, variables)


def hidden_variables(hidden: Mapping[str, Any] | None) -> list[Variable]:
    if not isinstance(hidden, Mapping | None):
        raise BnkitTypeError(f"hidden maps names to their states or a number, not {hidden!r}.")
    return [
        Variable(
            name_of(name), tuple(range(int(own)) if isinstance(own, Integral) else one_or_many(own))
        )
        for name, own in (hidden or {}).items()
    ]


def variables_named(graph: Any, dag: DAG) -> list[str] | None:
    """None for a list of arcs, which leaves the variables to the table."""
    return None if is_list_of_arcs(graph) else dag.variables


def plan_over(variables: Sequence[Variable], dag: DAG) -> EliminationPlan:
    """The plan of a graph as the user spelled it. Variables that it lacks have no arcs."""
    names = [variable.name for variable in variables]
    lookup = Lookup(names)
    for name in dag.variables:
        lookup.require(name, "variable")
    return plan_for(variables, parents_of(dag.edges, names))


def columns_of(variables: Sequence[str], names: Sequence[str]) -> list[str]:
    """The columns that hold these variables, which may be the parts of a date."""
    parts = {f"{name} {part}": name for name in names for part in DATE_PARTS}
    columns = parts | {name: name for name in names}
    known = list(columns)
    lookup = Lookup(known)
    return list(dict.fromkeys(columns[known[lookup.require(v, "variable")]] for v in variables))


def _check_prior(prior: Any, rows: Any, smoothing: Smoothing) -> None:
    if prior is None:
        return
    if not (isinstance(prior, BayesianNetwork) or (isinstance(prior, str) and prior == "bdeu")):
        raise BnkitError(f"prior must be a network or 'bdeu', not {prior!r}.")
    if not isinstance(rows, Real) or not 0 < float(rows) < np.inf:
        raise BnkitError(f"prior_rows must be a number above 0, not {rows!r}.")
    if smoothing != Smoothing():
        raise BnkitError("A prior takes the place of alpha and smoothing; give one or the other.")


def _require_known_states(source: Source, variables: Sequence[Variable]) -> None:
    if variables and (unseen := source.parts.sum(lambda batch: with_unseen(variables, batch)[1])):
        raise BnkitError(
            f"The table has states that the prior lacks ({examples_of(unseen)}); add them to the "
            "prior, or recode them."
        )
