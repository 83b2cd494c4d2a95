"""Priors worth so many rows: BDeu's, which is flat, and an expert's network (BDe).

Both are those of Heckerman, Geiger and Chickering (1995). A cell's pseudo-count is its share of
the prior's rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bnkit.data.variable import Variable
from bnkit.inference.plan import EliminationPlan
from bnkit.kernels.compiler import Floats
from bnkit.kernels.layout import TableLayout
from bnkit.learning.parameters.em import EM
from bnkit.learning.parameters.smoothing import Smoothing
from bnkit.network.cpt import CPT
from bnkit.network.network import BayesianNetwork

_TRACE = 1e-12  # of a row, so that a configuration that the expert rules out keeps the expert's row


@dataclass(frozen=True, eq=False, kw_only=True)
class Prior(Smoothing):
    """Pseudo-counts that were settled before any row was counted, for one plan."""

    cells: Floats

    def pseudo_counts(self, layout: TableLayout, counts: Floats) -> Floats:
        return self.cells


class EMFromPrior(EM):
    """Starts from the expert's tables, so a hidden variable's states keep their meanings."""

    def _start(self, plan: EliminationPlan, known: Floats) -> Floats:
        return known


def bdeu_prior(plan: EliminationPlan, rows: float) -> Prior:
    cells = np.diff(plan.layout.offsets)
    return Prior(cells=np.repeat(rows / cells, cells))


def expert_prior(
    expert: BayesianNetwork, variables: Sequence[Variable], plan: EliminationPlan, rows: float
) -> Prior:
    """The plan need not have the expert's arcs. A variable that the expert lacks is uniform."""
    known = set(expert.variables)
    new = [v for v in variables if v.name not in known]
    flat = (CPT(v, (), np.ones(len(v.states)) / len(v.states)) for v in new)
    expert = BayesianNetwork.from_cpts([*expert.cpts, *flat])
    engine, places = expert.engine, [expert.position(variable.name) for variable in variables]
    cells = []
    for family in plan.families:
        members = [places[member] for member in family]
        shares, own = (
            engine.joint(engine.no_evidence, members)[1],
            expert.plan.families[members[-1]],
        )
        if sorted(own) == sorted(members):
            table = expert.plan.layout.table(expert.tables, members[-1])
            is_ruled_out = ~shares.any(axis=-1, keepdims=True)
            shares += _TRACE * is_ruled_out * table.transpose([own.index(m) for m in members])
        cells.append(rows * shares.ravel())
    return Prior(cells=np.concatenate(cells))
