"""What users say that they know, and the errors for when it cannot be so."""

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, BnkitTypeError, ImpossibleEvidenceError
from bnkit.inference.engine import Engine
from bnkit.kernels.compiler import Codes, Floats
from bnkit.labels import Lookup

# A finding is a state; a list or set of possible states; or a likelihood for each state.
Evidence = Mapping[str, Any]


def conditioned(
    engine: Engine, schema: Sequence[Variable], evidence: Evidence | None
) -> tuple[Engine, Codes]:
    """The evidence as one encoded row, and the engine that it is a row of."""
    codes, likelihoods = engine.no_evidence, {}
    for position, finding in findings_by_position(schema, evidence).items():
        if _is_soft(finding):
            likelihood = _likelihood_of(schema[position], finding)
            likelihoods[position] = likelihood / (likelihood.max() or 1)
        else:
            codes[position] = schema[position].code(finding)
    if not likelihoods:
        return engine, codes
    return engine.with_virtual_evidence(likelihoods), np.pad(codes, ((0, len(likelihoods)), (0, 0)))


def likelihood_scale(schema: Sequence[Variable], evidence: Evidence | None) -> float:
    """What `conditioned` divides the likelihoods by, so that none exceeds one."""
    findings = findings_by_position(schema, evidence).items()
    return float(
        prod(_likelihood_of(schema[at], own).max() for at, own in findings if _is_soft(own))
    )


def findings_by_position(schema: Sequence[Variable], evidence: Evidence | None) -> dict[int, Any]:
    """A finding for a column of dates is one for each of its parts."""
    if evidence is not None and not hasattr(evidence, "items"):
        raise BnkitTypeError("evidence must map variables to states, like {'light': 'dark'}.")
    names = evidence_names(schema)
    findings: dict[int, Any] = {}
    lookup, places = Lookup(list(names)), list(names.values())
    for typed, finding in ({} if evidence is None else evidence).items():
        positions = places[lookup.require(typed, "variable")]
        findings |= dict.fromkeys(positions, finding)
    return findings


def evidence_names(schema: Sequence[Variable]) -> dict[str, list[int]]:
    """What evidence may name, with the variables that it then speaks of."""
    dates: dict[str, list[int]] = {}
    for position, variable in enumerate(schema):
        if variable.reading and variable.reading.column:
            dates.setdefault(variable.reading.column, []).append(position)
    return dates | {variable.name: [position] for position, variable in enumerate(schema)}


def _is_soft(finding: Any) -> bool:
    return not isinstance(finding, str) and isinstance(finding, Iterable)


def _likelihood_of(variable: Variable, finding: Any) -> Floats:
    likelihood = np.zeros(len(variable.states))
    is_weighted = isinstance(finding, Mapping | pd.Series)
    for state, weight in finding.items() if is_weighted else ((state, 1) for state in finding):
        if variable.code(state) < 0 or not 0 <= weight < np.inf:
            raise BnkitError(f"The likelihood of {variable.name} = {state} cannot be {weight}.")
        likelihood[variable.code(state)] = weight
    return likelihood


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
