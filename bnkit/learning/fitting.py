"""From rows and a topology to fitted networks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from bnkit.errors import BnkitTypeError
from bnkit.inference.plan import EliminationPlan
from bnkit.kernels.compiler import Floats
from bnkit.kernels.layout import TableLayout
from bnkit.labels import one_or_many
from bnkit.learning.parameters.em import EM
from bnkit.learning.structure.constraints import Constraints
from bnkit.learning.structure.ensemble import small_clique_graph
from bnkit.learning.structure.scoring import Score
from bnkit.learning.structure.statistics import Statistics
from bnkit.learning.structure.topologies import Topology
from bnkit.network.building import parents_of
from bnkit.network.network import BayesianNetwork, plan_for


class Fit(NamedTuple):
    networks: list[BayesianNetwork]
    history: list[float]
    counted: list[tuple[TableLayout, Floats]]  # the final counts, and what the topology last saw


def fit_topology(
    em: EM, topology: Topology, target: str | None, score: Score, constraints: Constraints
) -> Fit:
    """With gaps, the topology is asked again from expected counts until nothing better comes."""
    statistics = Statistics(em.rows, target, score, constraints)

    def propose(
        model: BayesianNetwork,
    ) -> tuple[Sequence[EliminationPlan], Callable[[EliminationPlan], Floats]]:
        nonlocal statistics
        statistics = Statistics(em.rows, target, score, constraints, model)
        return _plans(topology, statistics), lambda plan: statistics.count(plan.layout)

    plans, richer = _plans(topology, statistics), None
    if (
        target is not None
        and len(plans) == 1
        and len(plans[0].parents) > 1
        and em.rows.has_gaps.any()
    ):
        richer = plan_of(small_clique_graph(statistics, 2), statistics)
    estimates, history = replace(em, penalty=score.penalty).run(plans, propose, richer)
    counted = statistics.counted + [(each.network.plan.layout, each.counts) for each in estimates]
    return Fit([estimate.network for estimate in estimates], history, counted)


def _plans(topology: Topology, statistics: Statistics) -> list[EliminationPlan]:
    if not callable(topology):
        raise BnkitTypeError(f"A topology is a function of the statistics, not {topology!r}.")
    answer: Any = topology(statistics)
    members = answer if isinstance(answer, list | tuple) and answer else [answer]
    if not all(isinstance(member, Mapping) for member in members):
        raise BnkitTypeError(
            f"A topology returns {{child: parents}} or a list of them, not {answer!r}."
        )
    return [plan_of(member, statistics) for member in members]


def plan_of(chosen: Mapping[str, Any], statistics: Statistics) -> EliminationPlan:
    target = statistics.target
    arcs = [] if target is None else [(target, child) for child in statistics.attributes]
    for child, own in chosen.items():
        statistics.position(child)  # refuses an unknown name, even with no parents
        arcs += [(parent, child) for parent in one_or_many(own or ())]
    parents = statistics.constraints.impose(parents_of(arcs, statistics.variables))
    class_first = {
        c: sorted(own, key=lambda parent: parent != target) for c, own in parents.items()
    }
    return plan_for(statistics.rows.variables, class_first)
