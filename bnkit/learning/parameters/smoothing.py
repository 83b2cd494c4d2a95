"""Pseudo-counts for a table, and the probabilities that a row would get if it were left out."""

from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Floats
from bnkit.kernels.layout import TableLayout

_STRENGTHS = 2.0 ** np.arange(-1, 14)  # rows' worth of the coarser table that back-off tries


class Smoothed(NamedTuple):
    pseudo_counts: Floats
    own: Floats  # P(cell's state | its parents) without one of the cell's own rows
    other: Floats  # the same without a row that differs from the cell in its class alone


@dataclass(frozen=True)
class Smoothing:
    """The kind "uniform" adds `alpha` to every cell.

    "backoff" pulls each table toward the one without its last parent, and so on down to the
    child alone, which gets `alpha`. Each pull has the strength that best predicts left-out rows.
    """

    alpha: float = 1.0
    kind: str = "uniform"

    def __post_init__(self) -> None:
        if not isinstance(self.alpha, Real) or not 0 <= self.alpha < np.inf:
            raise BnkitError(f"alpha must be a number, zero or more, not {self.alpha!r}.")
        if self.kind not in ("uniform", "backoff"):
            raise BnkitError(f"smoothing must be 'uniform' or 'backoff', not {self.kind!r}.")

    def pseudo_counts(self, layout: TableLayout, counts: Floats) -> Floats:
        if self.kind == "uniform":
            return np.full(len(counts), float(self.alpha))
        return np.concatenate([self.for_table(table).ravel() for table in layout.tables(counts)])

    def for_table(self, counts: Floats) -> Floats:
        if self.kind == "uniform":
            return np.full(counts.shape, float(self.alpha))
        return self.left_out(counts).pseudo_counts

    def left_out(self, counts: Floats, of_class: bool = False) -> Smoothed:
        """The class is the first parent or, if `of_class`, the child."""
        totals = counts.sum(axis=-1, keepdims=True)
        less_one, totals_less_one = np.maximum(counts - 1, 0), totals - np.minimum(counts, 1)
        if self.kind == "uniform" or counts.ndim == 1:
            alpha = max(self.alpha, 1e-9)
            mass = alpha * counts.shape[-1]
            own = (less_one + alpha) / (totals_less_one + mass)
            other = own if counts.ndim == 1 else (counts + alpha) / (totals + mass)
            if of_class:
                other = (counts + alpha) / (np.maximum(totals - 1, 0) + mass)
            return Smoothed(np.full(counts.shape, float(self.alpha)), own, other)
        fewer = counts.sum(axis=-2)
        pseudo, own, other = (
            np.broadcast_to(t[..., None, :], counts.shape) for t in self.left_out(fewer, of_class)
        )
        mean = fewer[..., None, :] + pseudo
        mean = mean / np.maximum(mean.sum(axis=-1, keepdims=True), 1e-300)
        seen = counts > 0
        left_out = (less_one[seen] + _STRENGTHS[:, None] * own[seen]) / (
            totals_less_one[seen] + _STRENGTHS[:, None]
        )
        fits = np.log(left_out) @ counts[seen]
        strength = _STRENGTHS[np.flatnonzero(fits >= fits.max() - 1e-6)[-1]]
        return Smoothed(
            strength * mean,
            (less_one + strength * own) / (totals_less_one + strength),
            (counts + strength * other) / (np.maximum(totals - of_class, 0) + strength),
        )
