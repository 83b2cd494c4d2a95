"""Networks to and from pgmpy."""

from typing import TYPE_CHECKING, Any

import numpy as np

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.io.exporting import network_of
from bnkit.io.notes import KEY, Meaning, needs_note, read_note, write_note
from bnkit.labels import listing, plain
from bnkit.network.cpt import CPT
from bnkit.network.network import BayesianNetwork

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork


def to_pgmpy(thing: Any) -> "DiscreteBayesianNetwork":
    """Convert a network to pgmpy.

    Parameters
    ----------
    thing : network or fitted classifier
        A classifier with weights is refused; pass its `network_` for the unweighted one.
        What to convert.

    Returns
    -------
    pgmpy.models.DiscreteBayesianNetwork
        With the same names, states and tables.

    Examples
    --------
    >>> import bnkit
    >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
    >>> network = bnkit.make_network([("rain", "wet")], tables)
    >>> list(bnkit.to_pgmpy(network).edges())
    [('rain', 'wet')]
    """
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    network, model = network_of(thing), DiscreteBayesianNetwork()
    model.add_nodes_from(network.variables)
    model.add_edges_from(network.edges)
    for cpt in network.cpts:
        child = cpt.child
        cpd = TabularCPD(
            child.name,
            len(child.states),
            cpt.values.reshape(-1, len(child.states)).T.copy(),
            evidence=[parent.name for parent in cpt.parents],
            evidence_card=cpt.values.shape[:-1],
            state_names={member.name: list(member.states) for member in (child, *cpt.parents)},
        )
        model.add_cpds(cpd)
        if needs_note(Meaning(child), Variable(child.name, child.states)):
            model.nodes[child.name][KEY] = write_note(Meaning(child), child)
    return model


def from_pgmpy(model: Any) -> BayesianNetwork:
    """Convert a network from pgmpy.

    Parameters
    ----------
    model : pgmpy.models.DiscreteBayesianNetwork
        With a `TabularCPD` for every node.

    Returns
    -------
    BayesianNetwork
        With the same names, states and tables.

    Examples
    --------
    >>> import bnkit
    >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
    >>> network = bnkit.make_network([("rain", "wet")], tables)
    >>> bnkit.from_pgmpy(bnkit.to_pgmpy(network)) == network
    True
    """
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    if not isinstance(model, DiscreteBayesianNetwork):
        raise BnkitTypeError(
            f"Expected pgmpy's DiscreteBayesianNetwork, not a {type(model).__name__}."
        )
    cpds = {cpd.variable: cpd for cpd in model.get_cpds() if isinstance(cpd, TabularCPD)}
    for node in model:
        if node not in cpds:
            raise BnkitError(f"{node!r} has no TabularCPD; fit the model, or add one.")
        if set(cpds[node].variables[1:]) != set(model.predecessors(node)):
            raise BnkitError(f"The table of {node!r} and the graph give it different parents.")
    variables = {node: _variable(cpds[node], model.nodes[node].get(KEY)) for node in model}
    return BayesianNetwork.from_cpts(_cpt(cpds[node], cpds, variables) for node in model)


def _variable(cpd: Any, note: str | None) -> Variable:
    states = tuple(map(plain, cpd.state_names[cpd.variable]))
    return read_note(note, Variable(str(cpd.variable), states)).variable


def _cpt(cpd: Any, cpds: dict[Any, Any], variables: dict[Any, Variable]) -> CPT:
    """Each of pgmpy's tables lists its parents' states for itself, perhaps in another order."""
    values = np.moveaxis(np.asarray(cpd.values), 0, -1)
    child, *parents = cpd.variables
    for axis, parent in enumerate(parents):
        listed, own = cpd.state_names[parent], cpds[parent].state_names[parent]
        if set(listed) != set(own):
            raise BnkitError(
                f"The table of {child!r} gives {parent!r} the states {listing(listed)}, "
                f"but they are {listing(own)}."
            )
        positions = {state: position for position, state in enumerate(listed)}
        values = values.take([positions[state] for state in own], axis)
    return CPT.checked(variables[child], tuple(variables[parent] for parent in parents), values)
