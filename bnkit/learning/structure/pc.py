"""The PC algorithm, run by pgmpy on an independence test of our own."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd

from bnkit.errors import BnkitError
from bnkit.kernels.layout import TableLayout
from bnkit.kernels.scores import shared_information
from bnkit.learning.structure.statistics import Statistics
from bnkit.learning.structure.topologies import Parents


def pc(statistics: Statistics, max_parents: int | None = None) -> Parents:
    """A DAG from G-tests at the 1% level. Each test uses the rows that have all its variables."""
    if max_parents is not None:
        raise BnkitError("The PC algorithm cannot limit the number of parents.")
    if statistics.model is not None:  # expected counts are no sample to test on
        return {name: statistics.model.parents(name) for name in statistics.variables}
    from pgmpy.causal_discovery import PC
    from scipy.special import chdtrc

    @cache
    def p_value(family: tuple[int, ...]) -> float:
        layout = TableLayout.of([family], statistics.rows.sizes)
        counts, nats, rows = statistics.rows.count(layout), np.empty(1), np.empty(1)
        shared_information(layout, counts, nats, rows)
        table = layout.table(counts, 0)
        free = [
            np.maximum(np.count_nonzero(table.sum(axis=axis), axis=-1) - 1, 0) for axis in (-1, -2)
        ]
        freedom = (free[0] * free[1]).sum()
        return float(chdtrc(freedom, max(2 * nats[0], 0))) if freedom else 1.0

    def is_independent(
        first: int, second: int, given: Iterable[int], significance_level: float
    ) -> bool:
        return p_value((*sorted(given), *sorted((first, second)))) >= significance_level

    # Positions, unlike names, hash the same in every process, so the result is repeatable.
    names = statistics.variables
    search = PC("stable", is_independent, "dag", n_jobs=1, show_progress=False)
    dag = search.fit(pd.DataFrame(np.zeros((2, len(names))))).causal_graph_
    return {
        name: [names[parent] for parent in sorted(dag.predecessors(at))]
        for at, name in enumerate(names)
    }
