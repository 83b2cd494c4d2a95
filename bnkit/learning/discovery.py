"""A general network from data, graph and tables."""

from collections.abc import Collection
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from bnkit.data.dataset import Chunk, Dataset
from bnkit.data.encoding import Bins, EncodingOptions, Missing
from bnkit.errors import BnkitError
from bnkit.graph.dag import Edges, as_dag
from bnkit.learning.networks import training_rows
from bnkit.learning.parameters.em import EM, MAX_ITER, TOL
from bnkit.learning.parameters.smoothing import Smoothing
from bnkit.learning.structure.constraints import Constraints
from bnkit.learning.structure.incomplete import structural_em
from bnkit.learning.structure.order_search import order_search
from bnkit.learning.structure.pc import pc
from bnkit.learning.structure.scoring import FamilyScore, Score
from bnkit.learning.structure.space import SearchSpace
from bnkit.learning.structure.tabu import tabu_search
from bnkit.network.building import ends_of, parents_of
from bnkit.network.network import BayesianNetwork, plan_for

_SEARCHES = {"order": order_search, "tabu": tabu_search}
_LEVEL = 0.01


def learn_network(
    table: Any,
    *,
    method: str = "order",
    score: str | FamilyScore = "bic",
    penalty: float | None = None,
    prior_rows: float | None = None,
    significance: float | None = None,
    required: Edges = (),
    forbidden: Edges = (),
    max_parents: int | None = None,
    start: Any = None,
    effort: float = 1.0,
    seed: int = 0,
    alpha: float = 1.0,
    smoothing: str = "uniform",
    sample_weight: Any = None,
    bins: Bins = "quantile",
    categorical: Collection[str] = (),
    missing: Missing = "em",
    max_iter: int = MAX_ITER,
    tol: float = TOL,
) -> BayesianNetwork:
    """Learn a network's graph and its tables. Gaps mean structural EM.

    The result does not depend on the order of the columns or on the number of threads.

    Parameters
    ----------
    table : DataFrame, path, scanned table or Dask DataFrame
    method : {"order", "tabu", "pc"}
        Annealing over orders of the variables, hill climbing with a tabu list, or the PC algorithm.
    score : {"bic", "aic", "bdeu", "k2", "qnml", "loglik"} or function
        A function gets a child, its parents and their counts, in an array whose last axis is the
        child's. It returns the family's score, of which more is better.
    penalty : float, optional
        Nats for each free parameter, in place of the score's own.
    prior_rows : float, optional
        BDeu's equivalent sample size, by default 1.
    significance : float, optional
        Of PC's tests, by default 0.01.
    required, forbidden : list of (parent, child)
    max_parents : int, optional
        The most that any variable may have.
    start : DAG, list of arcs, networkx DiGraph or network, optional
        The search begins here, and ends on a graph that scores no lower.
    effort : float
        Scales the search's work, and not its time, so a result can be repeated.
    seed : int
        For the search's random moves.
    alpha, smoothing, bins, categorical, missing, max_iter, tol
        As for the classifiers.
    sample_weight : str or array, optional
        How many observations each row stands for.

    Returns
    -------
    BayesianNetwork

    Examples
    --------
    >>> import bnkit, pandas as pd
    >>> rows = [(ice, fog, ice or fog) for ice in (False, True) for fog in (False, True)]
    >>> table = pd.DataFrame(rows * 25, columns=["ice", "fog", "delay"])
    >>> bnkit.learn_network(table).edges
    [('ice', 'delay'), ('fog', 'delay')]
    """
    _check(method, significance, max_parents, start, effort, seed)
    required, forbidden = list(required), list(forbidden)
    first = as_dag(() if start is None else start)
    named = ends_of([*required, *forbidden, *first.edges])
    options = EncodingOptions(bins, categorical, missing, named, keep_unused=True)
    rows = training_rows(table, sample_weight, options)
    em, by_name = EM(rows, Smoothing(alpha, smoothing), max_iter, tol), _sorted_by_name(rows)
    names = [variable.name for variable in by_name.variables]
    constraints = Constraints.of(required, forbidden, names)
    scorer = Score.named(score, rows.weight, names, penalty=penalty, prior_rows=prior_rows)

    if method == "pc":
        edges = pc(by_name, constraints, significance or _LEVEL).edges
    else:
        edges = searched(
            by_name, scorer, constraints, method, max_parents, first.edges, effort, seed
        )

    columns = [variable.name for variable in rows.variables]
    place = {name: at for at, name in enumerate(columns)}
    parents = parents_of(sorted(edges, key=lambda arc: place[arc[0]]), columns)
    (estimate,), _ = em.run([plan_for(rows.variables, parents)])
    return estimate.network


def searched(
    rows: Dataset,
    score: Score,
    constraints: Constraints,
    method: str = "order",
    max_parents: int | None = None,
    start: Edges = (),
    effort: float = 1.0,
    seed: int = 0,
) -> list[tuple[str, str]]:
    """The arcs of the best graph that a search by score finds."""
    space, search = SearchSpace.of(rows, score, constraints, max_parents), _SEARCHES[method]
    if rows.has_gaps.any():
        search = partial(structural_em, search, rows)
    obeying = constraints.impose(parents_of(start, space.names))
    arcs = search(space, space.start(obeying), effort, seed)
    return [(space.names[parent], space.names[child]) for parent, child in np.argwhere(arcs)]


def _check(
    method: Any, significance: Any, max_parents: Any, start: Any, effort: Any, seed: Any
) -> None:
    if method not in (*_SEARCHES, "pc"):
        raise BnkitError(f"method must be 'order', 'tabu' or 'pc', not {method!r}.")
    if method == "pc" and max_parents is not None:
        raise BnkitError("The PC algorithm cannot limit the number of parents.")
    if method == "pc" and start is not None:
        raise BnkitError("The PC algorithm takes no start.")
    if significance is not None and method != "pc":
        raise BnkitError("significance applies only to the method 'pc'.")
    if significance is not None and not (
        isinstance(significance, Real) and 0 < float(significance) < 1
    ):
        raise BnkitError(f"significance must lie between 0 and 1, not {significance!r}.")
    if not (isinstance(effort, Real) and 0 < float(effort) < np.inf):
        raise BnkitError(f"effort must be a number above 0, not {effort!r}.")
    whole = {"seed": seed, "max_parents": 0 if max_parents is None else max_parents}
    for name, value in whole.items():
        if not isinstance(value, Integral) or value < 0:
            raise BnkitError(f"{name} must be a whole number, zero or more, not {value!r}.")


def _sorted_by_name(rows: Dataset) -> Dataset:
    """So that the order of the columns decides no tie and no random draw."""
    order = sorted(range(len(rows.variables)), key=lambda at: rows.variables[at].name)
    chunks = rows.chunks.map(
        lambda chunk: Chunk([chunk.columns[at] for at in order], chunk.weights)
    )
    return Dataset(tuple(rows.variables[at] for at in order), chunks)
