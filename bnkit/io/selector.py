"""A mixture as one network, with a hidden root that selects the member."""

from collections.abc import Sequence
from itertools import count, product
from math import prod

import numpy as np

from bnkit.data.variable import MAX_STATES, Variable
from bnkit.errors import BnkitError, LimitError, notify
from bnkit.graph.dag import require_acyclic
from bnkit.io.limits import MAX_CELLS, MAX_PARENTS
from bnkit.kernels.compiler import Floats
from bnkit.network.cpt import CPT
from bnkit.network.mixture import Mixture
from bnkit.network.network import BayesianNetwork


def with_selector(mixture: Mixture) -> BayesianNetwork:
    """Summing the selector out gives back the mixture's joint distribution exactly."""
    names = (f"member{'_' * extra}" for extra in count())
    name = next(name for name in names if name not in mixture.variables)
    cpts = _on_all_arcs(mixture, name) or _on_selector_alone(mixture, name)
    if cpts is None:
        raise LimitError(
            f"As one network this mixture would pass {MAX_CELLS:,} cells or {MAX_STATES:,} states; "
            "save it as .json, or export each of its `members`."
        )
    notify(
        f"The mixture is exported with one more variable, {name!r}, which selects among its "
        f"{len(mixture.members)} networks; leave it unobserved."
    )
    return BayesianNetwork.from_cpts(cpts)


def _on_all_arcs(mixture: Mixture, name: str) -> list[CPT] | None:
    """Keep every member's arcs, if together they form no cycle."""
    parents = {child: mixture.parents(child) for child in mixture.variables}
    try:
        require_acyclic(parents)
    except BnkitError:
        return None
    members = mixture.members
    families = [[*map(mixture.variable, own), mixture.variable(v)] for v, own in parents.items()]
    cells = len(members) * sum(prod(_shape(family)) for family in families)
    if cells > MAX_CELLS or max(map(len, families)) > MAX_PARENTS:
        return None
    selector = Variable(name, tuple(f"m{number}" for number in range(len(members))))
    cpts = [CPT(selector, (), np.array(mixture.shares))]
    for family, own in zip(families, zip(*(member.cpts for member in members))):
        tables = np.stack([_spread(cpt, family) for cpt in own])
        cpts.append(CPT(family[-1], (selector, *family[:-1]), tables))
    return cpts


def _on_selector_alone(mixture: Mixture, name: str) -> list[CPT] | None:
    """Let the selector pick a member and the states of all its parents, which leaves the variables
    independent. For AODE, whose arcs run both ways, this is no larger than the mixture."""
    hubs = [
        list(dict.fromkeys(parent for cpt in member.cpts for parent in cpt.parents))
        for member in mixture.members
    ]
    choices = sum(prod(_shape(own)) for own in hubs)
    cells = choices * sum(_shape(mixture.schema))
    if choices > MAX_STATES or cells > MAX_CELLS or max(map(len, hubs)) > MAX_PARENTS:
        return None
    states = (
        "_".join(map(str, (f"m{number}", *codes)))
        for number, own in enumerate(hubs)
        for codes in product(*map(range, _shape(own)))
    )
    selector = Variable(name, tuple(states))
    priors, tables = zip(*map(_given_hubs, mixture.members, hubs))
    return [
        CPT(selector, (), np.concatenate(list(map(np.multiply, priors, mixture.shares)))),
        *(CPT(v, (selector,), np.concatenate(own)) for v, own in zip(mixture.schema, zip(*tables))),
    ]


def _given_hubs(member: BayesianNetwork, hubs: list[Variable]) -> tuple[Floats, list[Floats]]:
    """The probability of each joint state of the hubs, and each variable's table given it."""
    prior, tables = np.ones(_shape(hubs)), []
    for cpt in member.cpts:
        size = len(cpt.child.states)
        if cpt.child in hubs:
            prior = prior * _spread(cpt, hubs)
            states = np.indices(prior.shape)[hubs.index(cpt.child)]
            tables.append((states.reshape(-1, 1) == np.arange(size)).astype(float))
        else:
            tables.append(_spread(cpt, [*hubs, cpt.child]).reshape(-1, size))
    return prior.ravel(), tables


def _spread(cpt: CPT, variables: list[Variable]) -> Floats:
    """The table with an axis for each of `variables`, repeated along those that it ignores."""
    grid = np.indices(_shape(variables), sparse=True)
    cells = tuple(grid[variables.index(member)] for member in (*cpt.parents, cpt.child))
    return np.broadcast_to(cpt.values[cells], _shape(variables))


def _shape(variables: Sequence[Variable]) -> list[int]:
    return [len(variable.states) for variable in variables]
