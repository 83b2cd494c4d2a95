"""How well a family fits its counts, less what its parameters cost."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Floats, Ints
from bnkit.kernels.layout import TableLayout
from bnkit.kernels.scores import family_likelihoods
from bnkit.labels import listing

# Of a child, its parents, and their counts with an axis for each parent and then the child.
FamilyScore = Callable[[str, tuple[str, ...], Floats], float]


@dataclass(frozen=True)
class Score:
    """A score that adds up over families. With no fields set, it is the log-likelihood."""

    penalty: float = 0.0  # nats for each free parameter
    prior_rows: float = 0.0  # BDeu's equivalent sample size
    prior_count: float = 0.0  # in each cell, for K2
    regret_rows: float = 0.0  # qNML subtracts the regret on this many rows
    own: FamilyScore | None = None
    names: Sequence[str] = ()  # of the variables, for `own`

    @classmethod
    def named(
        cls, name: Any, rows: float, names: Sequence[str] = (), **parameters: float | None
    ) -> "Score":
        """A usual score, with any `penalty` or `prior_rows`; or, given `names`, a function."""
        scores = {
            "loglik": cls(),
            "aic": cls(penalty=1.0),
            "bic": cls(penalty=math.log(max(rows, 1)) / 2),
            "bdeu": cls(prior_rows=1.0),
            "k2": cls(prior_count=1.0),
            "qnml": cls(regret_rows=rows),
        }
        if callable(name) and names:
            score = cls(own=name, names=names)
        elif isinstance(name, str) and name.lower() in scores:
            score = scores[name.lower()]
        else:
            raise BnkitError(f"score must be one of {listing(list(scores))}, not {name!r}.")
        given: dict[str, Any] = {k: value for k, value in parameters.items() if value is not None}
        for parameter, value in given.items():
            if not isinstance(value, Real) or not 0 < float(value) < np.inf:
                raise BnkitError(f"{parameter} must be a number above 0, not {value!r}.")
        if "prior_rows" in given and not score.prior_rows:
            raise BnkitError("prior_rows applies only to the score 'bdeu'.")
        return replace(score, **given)

    @property
    def is_penalised_likelihood(self) -> bool:
        return self == Score(self.penalty)

    def of(self, layout: TableLayout, counts: Floats) -> Floats:
        """The score of each family, in nats."""
        cells = np.diff(layout.offsets).astype(float)
        nats = np.empty(len(cells))
        if self.own is None:
            family_likelihoods(layout, counts, self.prior_rows / cells + self.prior_count, nats)
        else:
            for at, family in enumerate(layout.families()):
                *parents, child = (self.names[member] for member in family)
                nats[at] = _checked(
                    self.own(child, tuple(parents), layout.table(counts, at)), child
                )
        return nats - self._costs(cells, layout.sizes[layout.members[layout.starts[1:] - 1]])

    def ceilings(self, cells: Floats, states: Ints) -> Floats:
        """What families of these sizes cannot score above, since no likelihood exceeds one."""
        return np.full(len(cells), np.inf) if self.own else -self._costs(cells, states)

    def _costs(self, cells: Floats, states: Ints) -> Floats:
        costs = self.penalty * (cells - cells / states)
        if self.regret_rows:
            costs += _regret(cells, self.regret_rows) - _regret(cells / states, self.regret_rows)
        return costs


def _regret(cells: Floats, rows: float) -> Floats:
    """Of a multinomial, as Szpankowski and Weinberger (2012) approximate it."""
    ratio = cells / rows
    c = (1 + np.sqrt(1 + 4 / ratio)) / 2
    regret = rows * (np.log(ratio) + (ratio + 2) * np.log(c) - 1 / c) - np.log(c + 2 / ratio) / 2
    return np.where(cells > 1, regret, 0.0)


def _checked(nats: Any, child: str) -> float:
    if not isinstance(nats, Real) or not math.isfinite(nats):
        raise BnkitError(f"A score must be a finite number, but one for {child!r} is {nats!r}.")
    return float(nats)
