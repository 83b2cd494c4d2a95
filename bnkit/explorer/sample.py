"""The rows beside a model: how many match the evidence, and what they make of another graph."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnkit.data.dataset import Chunk, Dataset
from bnkit.data.matching import matched, read_rows, source_for
from bnkit.data.partitions import InMemory
from bnkit.data.variable import Variable
from bnkit.drawing.lettering import percent
from bnkit.errors import BnkitError
from bnkit.explorer.view import Json, Scenario
from bnkit.graph.dag import DAG
from bnkit.kernels.compiler import Floats
from bnkit.kernels.layout import Family, TableLayout
from bnkit.labels import listing
from bnkit.learning.parameters.em import EM
from bnkit.learning.parameters.smoothing import Smoothing
from bnkit.learning.structure.checking import graph_score
from bnkit.network.network import BayesianNetwork


class Matching(NamedTuple):
    """The rows that have every finding."""

    rows: float
    counts: Sequence[Floats]  # by variable and state

    def tally(self, at: int, code: int | None) -> Json:
        """A state's count among the rows in which its variable is known."""
        if code is None or not (known := float(self.counts[at].sum())):
            return {}
        count = float(self.counts[at][code])
        return {"count": count, "of": known, "observed": percent(count / known)}


class Sample:
    def __init__(self, table: Any, schema: Sequence[Variable], counts: Any) -> None:
        rows = read_rows(*matched(source_for(table, schema), schema, False, counts))
        if not rows.length:
            raise BnkitError("The data have no rows.")
        if unseen := [variable.name for variable, hidden in zip(schema, rows.is_hidden) if hidden]:
            raise BnkitError(f"The data lack some of the variables: {listing(unseen)}.")
        self.rows = rows.weight
        self._kinds = Chunk.joined(list(rows.chunks.map(Chunk.distinct))).distinct()
        self._dataset = Dataset(tuple(schema), InMemory([self._kinds]))
        self._singles = TableLayout.of([(at,) for at in range(len(schema))], self._dataset.sizes)
        self.score = lru_cache(maxsize=32)(self._score)

    def matching(self, scenario: Scenario) -> Matching | None:
        """None under an intervention, which rows that were merely observed cannot show."""
        if scenario.interventions:
            return None
        is_match = np.ones(self._kinds.length, bool)
        for at, code in scenario.findings:
            is_match &= self._kinds.columns[at] == code
        rows = self._kinds.where(is_match) if scenario.findings else self._kinds
        counts = self._singles.tables(rows.count(self._singles))
        return Matching(float(rows.amounts.sum()), list(counts))

    def by_configuration(self, family: Family) -> Floats:
        """The rows behind each row of a family's table."""
        layout = TableLayout.of([family], self._dataset.sizes)
        return np.asarray(layout.table(self._dataset.count(layout), 0).sum(axis=-1))

    def fitted(self, network: BayesianNetwork) -> BayesianNetwork:
        """The same graph and states, with tables as `fit_network` makes them by default."""
        (estimate,), _ = EM(self._dataset, Smoothing()).run([network.plan])
        return estimate.network

    def _score(self, dag: DAG) -> float:
        """BIC. The rows go as codes, so that they keep the model's own bins and states."""
        columns = {
            variable.name: pd.Categorical.from_codes(codes, pd.RangeIndex(len(variable.states)))
            for variable, codes in zip(self._dataset.variables, self._kinds.codes)
        }
        return graph_score(pd.DataFrame(columns), dag, counts=self._kinds.amounts)
