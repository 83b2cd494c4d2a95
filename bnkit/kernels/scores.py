"""Information and likelihood from the counts of many families at once."""

import math

import numpy as np

from bnkit.kernels.compiler import Floats, inlined, kernel
from bnkit.kernels.layout import TableLayout


@inlined
def n_log_n(count: float) -> float:
    return float(count * np.log(count)) if count > 0 else 0.0


@kernel
def shared_information(layout: TableLayout, counts: Floats, nats: Floats, totals: Floats) -> None:
    """For each family, its total count, and that times the mutual information of its last two
    members given the others."""
    for family in range(nats.size):
        last = layout.starts[family + 1] - 1
        rows, columns = layout.sizes[layout.members[last - 1]], layout.sizes[layout.members[last]]
        nats[family], totals[family] = 0.0, 0.0
        for start in range(layout.offsets[family], layout.offsets[family + 1], rows * columns):
            whole = 0.0
            for row in range(rows):
                margin = 0.0
                for cell in range(start + row * columns, start + (row + 1) * columns):
                    margin += counts[cell]
                    nats[family] += n_log_n(counts[cell])
                nats[family] -= n_log_n(margin)
                whole += margin
            for column in range(columns):
                margin = 0.0
                for cell in range(start + column, start + rows * columns, columns):
                    margin += counts[cell]
                nats[family] -= n_log_n(margin)
            nats[family] += n_log_n(whole)
            totals[family] += whole


@kernel
def family_likelihoods(layout: TableLayout, counts: Floats, priors: Floats, nats: Floats) -> None:
    """For each family, the child's log-likelihood given its parents: the maximum or, where its
    prior adds a count to each cell, the marginal."""
    for family in range(nats.size):
        states, prior = layout.sizes[layout.members[layout.starts[family + 1] - 1]], priors[family]
        empty_cell = math.lgamma(prior) if prior else 0.0
        empty_row = math.lgamma(prior * states) if prior else 0.0
        nats[family] = 0.0
        for start in range(layout.offsets[family], layout.offsets[family + 1], states):
            total = 0.0
            for count in counts[start : start + states]:
                total += count
                if prior == 0:
                    nats[family] += n_log_n(count)
                elif count > 0:
                    nats[family] += math.lgamma(count + prior) - empty_cell
            if prior == 0:
                nats[family] -= n_log_n(total)
            elif total > 0:
                nats[family] -= math.lgamma(total + prior * states) - empty_row
