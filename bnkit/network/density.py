"""The density of a number given its discrete parents, which stands in for the table of its bins."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bnkit.data.column import Batch
from bnkit.data.variable import Variable
from bnkit.kernels.compiler import Floats, Ints

MOMENTS = 3  # the weight, the sum and the sum of squares
_LEAST_VARIANCE = 1e-9  # as a share of the variance of all the rows, so that no density is a spike
_FARTHEST = 1e100  # deviations; the square of any more could overflow
_BLOCK_CELLS = 2**18  # kernels that are worked out at once


@dataclass(frozen=True, eq=False)
class Density:
    """A Gaussian or, given `centres`, a sum of Gaussian kernels (John and Langley, 1995).

    For each configuration of the parents, `sums` holds the MOMENTS of the numbers less `origin`,
    and then the weight nearest to each centre. Each configuration also gets `alpha` rows that are
    spread like all the rows together.
    """

    origin: float
    centres: Floats
    sums: Floats
    alpha: float

    def logs(self, numbers: Floats, configurations: Ints) -> Floats:
        """The log density of each row's number, under each of its (rows, any) configurations."""
        log_shares, means, deviations = self._kernels
        logs = np.empty(configurations.shape)
        block = max(1, _BLOCK_CELLS // (means.shape[1] * configurations.shape[1]))
        for first in range(0, len(numbers), block):
            rows = slice(first, first + block)
            own, shifted = configurations[rows], numbers[rows, None, None] - self.origin
            with np.errstate(over="ignore"):
                distances = np.minimum(np.abs(shifted - means[own]) / deviations[own], _FARTHEST)
            terms = log_shares[own] - distances**2 / 2
            top = terms.max(axis=-1, keepdims=True)
            logs[rows] = (top + np.log(np.exp(terms - top).sum(axis=-1, keepdims=True)))[..., 0]
        logs -= np.log(deviations[configurations, 0] * np.sqrt(2 * np.pi))
        return logs

    @cached_property
    def _kernels(self) -> tuple[Floats, Floats, Floats]:
        """By configuration: each kernel's log share and mean, and their one deviation."""
        sums = self.sums.reshape(-1, self.sums.shape[-1])
        pooled = sums.sum(axis=0) / max(sums[:, 0].sum(), 1e-300)
        sums = sums + np.where(sums[:, :1] > 0, self.alpha, 1) * pooled
        rows = np.maximum(sums[:, :1], 1e-300)
        means, least = sums[:, 1:2] / rows, _LEAST_VARIANCE * (pooled[2] - pooled[1] ** 2)
        deviations = np.sqrt(np.maximum(sums[:, 2:3] / rows - means**2, least if least > 0 else 1))
        if not len(self.centres):
            return np.zeros_like(means), means, deviations
        shares = sums[:, MOMENTS:] / rows
        bandwidths = 0.9 * deviations * np.maximum(rows, 1) ** -0.2  # Silverman's rule of thumb
        centres = np.broadcast_to(self.centres - self.origin, shares.shape)
        with np.errstate(divide="ignore"):
            return np.log(shares), centres, bandwidths

    def to_json(self) -> dict[str, Any]:
        arrays = {"centres": self.centres.tolist(), "sums": self.sums.ravel().tolist()}
        return {"origin": self.origin, "alpha": self.alpha, **arrays}


def numbers_in(batch: Batch, variables: Sequence[Variable]) -> dict[str, Floats]:
    """The numbers of binned variables, with NaN for a gap, an infinity or the label of a bin."""
    numbers = {}
    for variable in variables:
        column = batch[variable.name if variable.name in batch.columns else variable.column]
        values = variable.reader.measure(column).cells().to_numpy(float, na_value=np.nan)
        numbers[variable.name] = np.where(np.isfinite(values), values, np.nan)
    return numbers
