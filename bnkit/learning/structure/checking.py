"""How well a graph fits a table."""

from collections.abc import Collection
from typing import Any

import numpy as np

from bnkit.data.encoding import Bins, EncodingOptions, Missing
from bnkit.graph.dag import as_dag
from bnkit.learning.networks import plan_over, training_rows
from bnkit.learning.parameters.em import EM
from bnkit.learning.parameters.smoothing import Smoothing
from bnkit.learning.structure.scoring import Score


def graph_score(
    table: Any,
    graph: Any,
    score: str = "bic",
    *,
    sample_weight: Any = None,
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
    sample_weight, bins, categorical, missing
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
    rows = training_rows(table, sample_weight, options)
    scorer, plan = Score.named(score, rows.weight), plan_over(rows.variables, dag)
    (estimate,), _ = EM(rows, Smoothing(0.0)).run([plan])
    counts = estimate.counts
    completed = counts @ np.log(np.where(counts > 0, estimate.network.tables, 1))
    return float(scorer.of(plan.layout, counts).sum() + (estimate.objective - completed))
