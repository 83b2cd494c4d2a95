"""How well a graph fits a table."""

import zlib
from collections.abc import Collection, Iterator
from functools import partial
from itertools import combinations
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data.dataset import Chunk
from bnkit.data.encoding import Bins, EncodingOptions, Missing
from bnkit.data.observations import Observations
from bnkit.errors import BnkitError
from bnkit.graph.dag import DAG, as_dag, name_of
from bnkit.inference.engine import Engine
from bnkit.labels import one_or_many
from bnkit.learning.networks import plan_over, training_rows, variables_named
from bnkit.learning.parameters.em import EM
from bnkit.learning.parameters.smoothing import Smoothing
from bnkit.learning.structure.independence import g_tests
from bnkit.learning.structure.scoring import Score


def graph_score(
    table: Any,
    graph: Any,
    score: str = "bic",
    *,
    counts: Any = None,
    bins: Bins = "quantile",
    categorical: Collection[str] = (),
    missing: Missing = "em",
) -> float:
    """The score of a graph on a table, in nats. Higher is better.

    A column that the graph lacks counts as a variable with no arcs, so any two graphs' scores on
    one table compare. With gaps, the likelihood is that of the observed cells, maximised by EM,
    and BDeu is the approximation of Cheeseman and Stutz (1996).

    Parameters
    ----------
    table : DataFrame or path
    graph : DAG, list of arcs, networkx DiGraph or network
    score : {"bic", "aic", "bdeu", "loglik"}
        BDeu's prior is worth one row.
    counts : column name or array, optional
        How many observations each row stands for.
    bins, categorical, missing
        As for `learn_network`, whose search maximises this score.

    Returns
    -------
    float

    Examples
    --------
    >>> import bnkit, pandas as pd
    >>> table = pd.DataFrame({"rain": ["no", "yes"] * 10, "road": ["dry", "wet"] * 10})
    >>> round(bnkit.graph_score(table, [("rain", "road")]) - bnkit.graph_score(table, []), 2)
    12.37
    """
    dag = as_dag(graph)
    options = EncodingOptions(bins, categorical, missing, dag.variables, keep_unused=True)
    rows = training_rows(table, counts, options)
    scorer, plan = Score.named(score, rows.weight), plan_over(rows.variables, dag)
    (estimate,), _ = EM(rows, Smoothing(0.0)).run([plan])
    return estimate.score(scorer.of)


def check_graph(
    table: Any,
    graph: Any,
    *,
    significance: float = 0.05,
    hidden: Any = (),
    sample_weight: Any = None,
    counts: Any = None,
    bins: Bins = "quantile",
    categorical: Collection[str] = (),
    missing: Missing = "em",
) -> pd.DataFrame:
    """Test the independences that a graph implies, one for each pair that it does not join.

    A variable is independent of any that is not its descendant, given its parents. Each such claim
    gets the G-test of `independence_test`, with Holm's (1979) correction for their number.

    Parameters
    ----------
    table : DataFrame or path
    graph : DAG, networkx DiGraph, network, or list of arcs
        A list of arcs is taken to be over all the table's columns.
    significance : float
        The chance that a true graph has any claim `violated`.
    hidden : str or list of str, optional
        The graph's variables that have no column. Only claims without them are tested.
    sample_weight, counts, bins, categorical, missing
        As for `independence_test`.

    Returns
    -------
    DataFrame
        A row for each claim that `first` and `second` are independent `given` others, with the
        columns of `independence_test`, `adjusted_p` and `violated`. The violated come first, by
        their `bits`. If nothing is hidden, `with_arc(first, second)` withdraws a claim.

    Examples
    --------
    >>> import bnkit, pandas as pd
    >>> table = pd.DataFrame({"rain": [0, 0, 1, 1] * 9, "dark": [0, 1] * 18})
    >>> checks = bnkit.check_graph(table.assign(wet=table["rain"]), [("dark", "wet")])
    >>> checks.loc[checks["violated"], ["first", "second"]].to_numpy().tolist()
    [['wet', 'rain']]
    """
    if not 0 < significance < 1:
        raise BnkitError(f"significance must lie between 0 and 1, not {significance}.")
    dag, unseen = as_dag(graph), dict.fromkeys(map(name_of, one_or_many(hidden)), 1)
    options = EncodingOptions(bins, categorical, missing, dag.variables)
    amounts = Observations(sample_weight, counts).amounts
    rows = training_rows(table, amounts, options, unseen, variables_named(graph, dag))
    names = [variable.name for variable in rows.variables]
    families = plan_over(rows.variables, dag).families
    dag = DAG([(names[parent], names[own[-1]]) for own in families for parent in own[:-1]], names)
    claims = list(_claims(dag, dict(zip(names, rows.sizes.tolist())), {*unseen}))
    position = {name: at for at, name in enumerate(names)}
    tested = [tuple(position[name] for name in (*given, *pair)) for *pair, given in claims]
    tests = g_tests(rows, tested, counts is not None)
    result = pd.DataFrame(claims, columns=["first", "second", "given"]).assign(**tests._asdict())
    result = result.sort_values("p_value", kind="stable").astype({"dof": int})
    result["adjusted_p"] = (result["p_value"] * np.arange(len(result), 0, -1)).cummax().clip(0, 1)
    result["violated"] = result["adjusted_p"] <= significance
    order = np.argsort(-(result["violated"] * (1 + result["bits"])).to_numpy(), kind="stable")
    return result.iloc[order].reset_index(drop=True)


def held_out_log_likelihood(
    table: Any,
    graph: Any,
    *,
    folds: int = 5,
    seed: int = 0,
    alpha: float = 1.0,
    sample_weight: Any = None,
    counts: Any = None,
    bins: Bins = "quantile",
    categorical: Collection[str] = (),
    missing: Missing = "em",
) -> float:
    """How well a graph predicts rows that it was not fitted to, in nats a row. Higher is better.

    Each row is scored by the network fitted to the other folds. As in `graph_score`, every column
    counts, and one `seed` gives every graph the same folds.

    Parameters
    ----------
    table : DataFrame or path
    graph : DAG, list of arcs, networkx DiGraph or network
    folds, seed : int
        How many parts the rows are dealt into, and the seed that deals them.
    sample_weight, counts
        As for `independence_test`. The observations that a count stands for go to different folds.
    alpha, bins, categorical, missing
        As for `fit_network`.

    Returns
    -------
    float

    Examples
    --------
    >>> import bnkit, pandas as pd
    >>> table = pd.DataFrame({"rain": ["no", "yes"] * 500, "road": ["dry", "wet"] * 500})
    >>> round(bnkit.held_out_log_likelihood(table, [("rain", "road")]), 1)
    -0.7
    """
    if not isinstance(folds, int | np.integer) or folds < 2:
        raise BnkitError(f"folds must be a whole number, 2 or more, not {folds!r}.")
    dag = as_dag(graph)
    options = EncodingOptions(bins, categorical, missing, dag.variables)
    rows = training_rows(table, Observations(sample_weight, counts).amounts, options)
    plan, are_counts = plan_over(rows.variables, dag), counts is not None
    # Weights are scaled to Kish's effective sample size, which is what `alpha` is weighed against.
    scale = 1.0 if are_counts else rows.weight / rows.sum(lambda own: own.amounts @ own.amounts)

    def side(fold: int, is_held: bool, chunk: Chunk) -> Chunk:
        rng = np.random.default_rng([seed, zlib.crc32(chunk.codes.tobytes())])
        units = np.maximum(chunk.amounts.round(), 1) if are_counts else np.ones(chunk.length)
        held = rng.multinomial(units.astype(np.int64), [1 / folds] * folds)[:, fold] / units
        amounts = scale * chunk.amounts * (held if is_held else 1 - held)
        return Chunk(chunk.codes, amounts).where(amounts > 0)

    def nats(engine: Engine, chunk: Chunk) -> float:
        return float(engine.infer(chunk.codes)[0] @ chunk.amounts)

    total = 0.0
    for fold in range(folds):
        fitting, held = (rows.transformed(partial(side, fold, own)) for own in (False, True))
        (estimate,), _ = EM(fitting, Smoothing(alpha)).run([plan])
        total += held.sum(partial(nats, estimate.network.engine))
    return float(total / (scale * rows.weight))


def _claims(
    dag: DAG, sizes: dict[str, int], hidden: set[str]
) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    """Where either of a pair may be the child, it is the one whose parents split the rows least."""
    parents = {name: tuple(dag.parents(name)) for name in sizes}
    strata = {name: prod(sizes[parent] for parent in own) for name, own in parents.items()}
    below = {name: set(dag.descendants(name)) for name in sizes}
    for a, b in combinations([name for name in sizes if name not in hidden], 2):
        if a in parents[b] or b in parents[a]:
            continue
        is_turned = a in below[b] or (b not in below[a] and strata[a] < strata[b])
        first, second = (b, a) if is_turned else (a, b)
        if hidden.isdisjoint(parents[second]):
            yield first, second, parents[second]
        elif (given := dag.separator(first, second, hidden)) is not None:
            yield first, second, tuple(sorted(given))
