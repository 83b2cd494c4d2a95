"""How well a family fits its counts, less what its parameters cost."""

import math
from dataclasses import dataclass

import numpy as np

from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Floats
from bnkit.kernels.layout import TableLayout
from bnkit.kernels.scores import family_likelihoods


@dataclass(frozen=True)
class Score:
    penalty: float = 0.0  # nats for each free parameter
    prior_rows: float = 0.0  # BDeu's equivalent sample size

    @classmethod
    def named(cls, name: str, rows: float) -> "Score":
        scores = {
            "loglik": cls(),
            "aic": cls(penalty=1.0),
            "bic": cls(penalty=math.log(max(rows, 1)) / 2),
            "bdeu": cls(prior_rows=1.0),
        }
        if not isinstance(name, str) or name.lower() not in scores:
            raise BnkitError(f"score must be 'loglik', 'aic', 'bic' or 'bdeu', not {name!r}.")
        return scores[name.lower()]

    def of(self, layout: TableLayout, counts: Floats) -> Floats:
        """The score of each family, in nats."""
        nats = np.empty(len(layout.starts) - 1)
        family_likelihoods(layout, counts, self.prior_rows, nats)
        return nats - self.penalty * layout.free_parameters()
