"""What a network believes before and after evidence, in the form that belief bars take."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bnkit.drawing.beliefs import Belief
from bnkit.io.graphs import distribution_of
from bnkit.network.evidence import Evidence, conditioned, findings_by_position


class Believer:
    def __init__(self, model: Any) -> None:
        self.network = distribution_of(model)
        self._priors = {name: prior.tolist() for name, prior in self.network.beliefs().items()}

    def given(self, evidence: Evidence) -> dict[str, Belief]:
        posteriors = self.network.beliefs(evidence)
        observed = self._observed(evidence)
        return {
            variable.name: Belief(
                variable.states,
                self._priors[variable.name],
                posteriors[variable.name].tolist(),
                set(np.flatnonzero(posteriors[variable.name]).tolist()) if at in observed else (),
            )
            for at, variable in enumerate(self.network.schema)
        }

    def _observed(self, evidence: Mapping[str, Any]) -> set[int]:
        """The variables with a finding. A gap is none."""
        schema = self.network.schema
        return {
            position
            for position, finding in findings_by_position(schema, evidence).items()
            if conditioned(self.network.engine, schema, {schema[position].name: finding})[1].max()
            >= 0
        }
