"""From labelled rows and a topology to a classifier's networks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bnkit.graph.dag import DAG
from bnkit.inference.plan import EliminationPlan
from bnkit.kernels.compiler import Floats
from bnkit.kernels.layout import TableLayout
from bnkit.learning.parameters.em import EM
from bnkit.learning.parameters.memory import Memory
from bnkit.learning.structure.candidates import Multinet, WeightedGraphs, members_of, parents_in
from bnkit.learning.structure.class_statistics import ClassStatistics
from bnkit.learning.structure.ensemble import small_clique_graph
from bnkit.learning.structure.statistics import Statistics
from bnkit.network.network import BayesianNetwork, plan_for
from bnkit.network.term import Term, class_shares


class Fit(NamedTuple):
    terms: tuple[Term, ...]
    history: list[float]
    memory: Memory  # the final counts, and what the topology last saw
    statistics: ClassStatistics


def fit_topology(em: EM, topology: Any, statistics: ClassStatistics, is_structural: bool) -> Fit:
    """With gaps, structural EM asks the topology again from expected counts until nothing better
    comes. A topology that is no function is its own answer."""
    answers: dict[Any, Any] = {}

    def ask() -> list[EliminationPlan]:
        answer = topology(statistics) if callable(topology) else topology
        plans = [plan_of(member, statistics) for member in members_of(answer, statistics)]
        answers[tuple(plan.families for plan in plans)] = answer
        return plans

    def propose(
        model: BayesianNetwork,
    ) -> tuple[Sequence[EliminationPlan], Callable[[EliminationPlan], Floats]]:
        nonlocal statistics
        statistics = statistics.under(model)
        return ask(), lambda plan: statistics.count(plan.layout)

    plans, richer = ask(), None
    may_change = is_structural and callable(topology) and em.rows.has_gaps.any()
    if may_change and len(plans) == 1 and len(plans[0].parents) > 1 and not statistics.hidden:
        richer = plan_of(small_clique_graph(statistics, 2), statistics)
    em = replace(em, penalty=statistics.score.penalty)
    estimates, history = em.run(plans, propose if may_change else None, richer)
    networks = [estimate.network for estimate in estimates]
    counted: list[tuple[TableLayout, Floats]] = [
        *statistics.counted,
        *((each.network.plan.layout, each.counts) for each in estimates),
    ]
    terms = _terms(answers[tuple(network.plan.families for network in networks)], networks)
    return Fit(terms, history, Memory(networks[0], counted), statistics)


def plan_of(graph: Any, statistics: Statistics) -> EliminationPlan:
    return plan_for(statistics.rows.variables, parents_in(graph, statistics))


def answer_of(terms: Sequence[Term]) -> DAG | Multinet | WeightedGraphs:
    """What a topology would answer, to get the graphs of these terms again."""
    graphs = [term.network.dag for term in terms]
    if len(graphs) == 1:
        return graphs[0]
    if is_multinet(terms):
        return Multinet(dict(zip(terms[0].network.schema[0].states, graphs)))
    return WeightedGraphs(graphs, [term.share for term in terms])


def is_multinet(terms: Sequence[Term]) -> bool:
    certain = np.eye(len(terms[0].network.schema[0].states))
    return len(terms) == len(certain) and all(
        (class_shares(term.network) == own).all() for term, own in zip(terms, certain)
    )


def _terms(answer: Any, networks: Sequence[BayesianNetwork]) -> tuple[Term, ...]:
    """A multinet is a mixture in which each member is sure of its own class."""
    if isinstance(answer, Multinet):
        return tuple(
            Term(_sure_of(network, label), share=float(class_shares(network)[label]))
            for label, network in enumerate(networks)
        )
    shares = answer.weights if isinstance(answer, WeightedGraphs) else [1.0] * len(networks)
    return tuple(Term(network, share=share) for network, share in zip(networks, shares))


def _sure_of(network: BayesianNetwork, label: int) -> BayesianNetwork:
    """It keeps no counts, since an interval from them would take the class for known."""
    tables = network.tables.copy()
    own = network.plan.layout.table(tables, 0)
    own[:] = np.arange(own.shape[-1]) == label
    return BayesianNetwork(network.schema, network.plan, tables)
