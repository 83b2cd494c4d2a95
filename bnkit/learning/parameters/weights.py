"""Exponents on a classifier's factors, which make up for dependencies that its graph lacks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data.dataset import Dataset
from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.kernels.compiler import Floats
from bnkit.kernels.layout import TableLayout
from bnkit.labels import Lookup
from bnkit.network.predictor import Predictor, Term


def ratio_weighted(plain: Sequence[Term], rows: Dataset, alpha: float, odds: bool) -> Predictor:
    """Exponents 1 / R, or (1 - R) / R for `odds`: R is the class's share of a value's rows."""
    layout = TableLayout.of([(0, child) for child in range(1, len(rows.variables))], rows.sizes)
    by_attribute = []
    for counts in layout.tables(rows.count(layout) + alpha):
        inverse = np.divide(counts.sum(axis=0), counts, out=np.ones_like(counts), where=counts > 0)
        by_attribute.append(inverse - odds)
    terms = []
    for term in plain:
        plan, exponents = term.network.plan, np.ones(len(term.network.tables))
        tables = plan.layout.tables(exponents)
        for family, table, values in zip(plan.families[1:], tables[1:], by_attribute):
            if family[0] == 0:
                table[:] = np.expand_dims(values, tuple(range(1, table.ndim - 1)))
        terms.append(replace(term, exponents=exponents))
    return Predictor(tuple(terms))


def exponents_by_position(given: Any, names: Sequence[str]) -> Floats:
    """A user's {variable: exponent}. A variable that is left out has the exponent 1."""
    if not isinstance(given, Mapping | pd.Series):
        raise BnkitTypeError(
            f"A function for weights returns {{attribute: exponent}}, not {given!r}."
        )
    exponents, lookup = np.ones(len(names)), Lookup(names)
    for name, exponent in given.items():
        if not isinstance(exponent, Real) or not 0 <= float(exponent) < np.inf:
            raise BnkitError(f"The exponent of {name!r} must be zero or more, not {exponent!r}.")
        exponents[lookup.require(name, "attribute")] = exponent
    return exponents
