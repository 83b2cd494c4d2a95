"""From probabilities to a predicted class. Costs change the decision, never the probabilities."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Floats
from bnkit.labels import Label, Lookup


def cost_matrix(costs: Any, classes: list[Label], shares: Floats) -> Floats:
    """The cost of predicting the column's class when the row's is true. An error costs 1 unless
    `costs` says otherwise."""
    matrix = 1 - np.eye(len(classes))
    if costs is None:
        return matrix
    if isinstance(costs, str) and costs == "balanced":
        return matrix / np.maximum(shares, 1e-300)[:, None]
    if not isinstance(costs, Mapping | pd.DataFrame):
        raise BnkitError(
            "costs must be 'balanced', {class: cost of missing it} or "
            f"{{true class: {{predicted class: cost}}}}, not {costs!r}."
        )
    lookup = Lookup(classes)
    for truth, row in costs.iterrows() if isinstance(costs, pd.DataFrame) else costs.items():
        true = lookup.require(truth, "class")
        if isinstance(row, Mapping | pd.Series):
            for predicted, cost in row.items():
                matrix[true, lookup.require(predicted, "class")] = cost
        else:
            matrix[true] *= row
    if not np.isfinite(matrix).all():
        raise BnkitError(f"Costs must be finite numbers, not {costs!r}.")
    return matrix
