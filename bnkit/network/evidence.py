"""What users say that they know, and the errors for when it cannot be so."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, ImpossibleEvidenceError
from bnkit.kernels.compiler import Floats

# A finding is a state; a list or set of possible states; or a likelihood for each state.
Evidence = Mapping[str, Any]


def is_soft(finding: Any) -> bool:
    return not isinstance(finding, str) and isinstance(finding, Iterable)


def likelihood_of(variable: Variable, finding: Any) -> Floats:
    likelihood = np.zeros(len(variable.states))
    is_weighted = isinstance(finding, Mapping | pd.Series)
    for state, weight in finding.items() if is_weighted else ((state, 1) for state in finding):
        if variable.code(state) < 0 or not 0 <= weight < np.inf:
            raise BnkitError(f"The likelihood of {variable.name} = {state} cannot be {weight}.")
        likelihood[variable.code(state)] = weight
    return likelihood / (likelihood.max() or 1)


def require_possible(log_probability: float, evidence: Evidence | None) -> None:
    if log_probability == -np.inf:
        findings = ", ".join(
            f"{name} = {finding}" for name, finding in dict(evidence or {}).items()
        )
        raise ImpossibleEvidenceError(f"The evidence is impossible in this model: {findings}.")


def require_possible_rows(logs: Floats, labels: "pd.Index[Any]") -> None:
    if not (possible := logs > -np.inf).all():
        raise ImpossibleEvidenceError(
            f"The evidence in row {labels[int(possible.argmin())]} is impossible in this model; "
            "fitting with alpha above 0 gives every row some probability."
        )
