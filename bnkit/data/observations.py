"""How many independent observations a table's rows are."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bnkit.data.column import Batch
from bnkit.data.source import Source
from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Floats


@dataclass(frozen=True)
class Observations:
    """Each field names a column, or holds a value for each row."""

    weights: Any = None  # a row is one observation that counts for more
    counts: Any = None  # a row stands for that many observations
    groups: Any = None  # the rows of a group are related

    def __post_init__(self) -> None:
        if self.weights is not None and self.counts is not None:
            raise BnkitError("Give the rows weights or counts, but not both.")

    @property
    def amounts(self) -> Any:
        """What each row adds to a sum."""
        return self.counts if self.weights is None else self.weights

    @property
    def are_clustered(self) -> bool:
        """Whether a sum overstates the evidence, since its parts are not independent."""
        return self.weights is not None or self.groups is not None


def kish_scaled(weights: Floats) -> Floats:
    """The weights scaled to sum to Kish's effective sample size."""
    return weights * float(weights.sum() / max(weights @ weights, 1e-300))


def kish_weighted(source: Source, column: str) -> Source:
    """A file whose weights are scaled so, for a learner that takes them as counts."""

    def sums(batch: Batch) -> Floats:
        weights = np.asarray(batch.weights)
        return np.array([weights.sum(), weights @ weights])

    total, squares = source.select([], column).parts.sum(sums)
    return replace(source, file=source.file or source, weight_scale=total / max(squares, 1e-300))
