"""Exponents on a classifier's factors, which make up for dependencies that its graph lacks."""

from collections.abc import Sequence

import numpy as np

from bnkit.data.dataset import Dataset
from bnkit.kernels.layout import TableLayout
from bnkit.network.network import BayesianNetwork
from bnkit.network.predictor import Predictor, Term


def ratio_weighted(
    networks: Sequence[BayesianNetwork], rows: Dataset, alpha: float, odds: bool
) -> Predictor:
    """Exponents 1 / R, or (1 - R) / R for `odds`: R is the class's share of a value's rows."""
    layout = TableLayout.of([(0, child) for child in range(1, len(rows.variables))], rows.sizes)
    by_attribute = []
    for counts in layout.tables(rows.count(layout) + alpha):
        inverse = np.divide(counts.sum(axis=0), counts, out=np.ones_like(counts), where=counts > 0)
        by_attribute.append(inverse - odds)
    terms = []
    for network in networks:
        exponents = np.ones(len(network.tables))
        for table, values in zip(network.plan.layout.tables(exponents)[1:], by_attribute):
            table[:] = np.expand_dims(values, tuple(range(1, table.ndim - 1)))
        terms.append(Term(network, exponents))
    return Predictor(tuple(terms))
