"""Networks to and from pomegranate, which knows variables and states only by position."""

from collections.abc import Mapping, Sequence
from typing import Any

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.io.exporting import network_of
from bnkit.labels import Label, plain
from bnkit.network.cpt import CPT
from bnkit.network.network import BayesianNetwork


def to_pomegranate(thing: Any) -> Any:
    """Convert a network to pomegranate. It needs the extra `bnkit[pomegranate]`.

    Parameters
    ----------
    thing : network or fitted classifier
        As for `to_pgmpy`.
        What to convert.

    Returns
    -------
    pomegranate.bayesian_network.BayesianNetwork
        Its column i is variable i, and its code j is that variable's state j. The labels stay in
        its attribute `bnkit_schema`, where `from_pomegranate` finds them.

    Examples
    --------
    >>> import bnkit
    >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
    >>> network = bnkit.make_network([("rain", "wet")], tables)
    >>> len(bnkit.to_pomegranate(network).distributions)
    2
    """
    library, network = _pomegranate(), network_of(thing)
    nodes = {
        cpt.child.name: library.ConditionalCategorical([cpt.values.copy()])
        if cpt.parents
        else library.Categorical([cpt.values.copy()])
        for cpt in network.cpts
    }
    # The order in which a child's edges are added says which axis belongs to which parent.
    edges = [(nodes[parent], nodes[child]) for parent, child in network.edges]
    model = library.BayesianNetwork(list(nodes.values()), edges)
    model.bnkit_schema = network.schema
    return model


def from_pomegranate(
    model: Any, states: Mapping[str, Sequence[Label]] | None = None
) -> BayesianNetwork:
    """Convert a network from pomegranate. It needs the extra `bnkit[pomegranate]`.

    Parameters
    ----------
    model : pomegranate.bayesian_network.BayesianNetwork
        With its tables.
    states : {name: states}, optional
        In the order of the model's columns. Without it, a model that did not come from
        `to_pomegranate` gets the variables x0, x1, ... with the states 0, 1, ...

    Returns
    -------
    BayesianNetwork

    Examples
    --------
    >>> import bnkit
    >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
    >>> network = bnkit.make_network([("rain", "wet")], tables)
    >>> bnkit.from_pomegranate(bnkit.to_pomegranate(network)).states("rain")
    ['no', 'yes']
    """
    if not isinstance(model, _pomegranate().BayesianNetwork):
        raise BnkitTypeError(
            f"Expected pomegranate's BayesianNetwork, not a {type(model).__name__}."
        )
    nodes = list(model.distributions)
    if not nodes or any(node.probs is None for node in nodes):
        raise BnkitError("This pomegranate network has no tables yet; fit it first.")
    tables = [node.probs[0].detach().cpu().double().numpy() for node in nodes]
    schema = _schema(model, states, [table.shape[-1] for table in tables])
    variables = dict(zip(nodes, schema))
    parents: dict[Any, tuple[Variable, ...]] = dict.fromkeys(nodes, ())
    for parent, child in model.edges:
        parents[child] += (variables[parent],)
    for node, table in zip(nodes, tables):
        if len(node.probs) > 1 or table.shape[:-1] != tuple(len(p.states) for p in parents[node]):
            raise BnkitError(f"The table of {variables[node].name!r} does not fit its edges.")
    return BayesianNetwork.from_cpts(
        CPT.checked(variables[node], parents[node], table) for node, table in zip(nodes, tables)
    )


def _schema(
    model: Any, states: Mapping[str, Sequence[Label]] | None, sizes: list[int]
) -> Sequence[Variable]:
    if states is not None:
        schema = [Variable(str(name), tuple(map(plain, own))) for name, own in states.items()]
    else:
        numbered = [Variable(f"x{column}", tuple(range(size))) for column, size in enumerate(sizes)]
        schema = getattr(model, "bnkit_schema", numbered)
    if (given := [len(variable.states) for variable in schema]) != sizes:
        raise BnkitError(f"The model's columns have {sizes} states, but the labels give {given}.")
    return schema


def _pomegranate() -> Any:
    """pomegranate's module for networks, which has the two kinds of table too."""
    try:
        import pomegranate.bayesian_network as library
    except ImportError as error:
        raise BnkitError(
            "This needs pomegranate, which brings PyTorch; "
            "install it with: pip install 'bnkit[pomegranate]'"
        ) from error
    return library
