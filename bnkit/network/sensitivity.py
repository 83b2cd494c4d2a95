"""How a posterior moves with each entry of each table."""

from itertools import chain, product
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from bnkit.errors import BnkitTypeError
from bnkit.inference.engine import NEARLY_ZERO, NetworkEngine
from bnkit.kernels.covariation import covary
from bnkit.network.cpt import state_code
from bnkit.network.evidence import Evidence, conditioned, require_possible
from bnkit.network.network import BayesianNetwork

_COLUMNS = pd.Index(
    ["variable", "parents", "state", "probability", "derivative", "halved", "doubled", "given"]
)
_labels: WeakKeyDictionary[NetworkEngine, Any] = WeakKeyDictionary()  # dearer than the numbers


def sensitivity(
    network: Any, variable: str, state: Any, evidence: Evidence | None = None
) -> pd.DataFrame:
    """How P(variable = state | evidence) depends on every entry of every table, exactly.

    As an entry moves, the rest of its row is rescaled in proportion. All the derivatives come from
    the backward pass of elimination (Darwiche, 2003), so they cost a few queries.

    Parameters
    ----------
    network : BayesianNetwork
        The one whose entries are varied.
    variable : str
        The variable that is asked about.
    state : label
        The state whose probability is followed.
    evidence : mapping, optional
        What is known, as for `query`.

    Returns
    -------
    DataFrame
        A row for each entry, in the order of the tables: its `variable`, the states of its
        `parents` (which `given` names), its `state` and its `probability`; the posterior's
        `derivative`; and the posterior if the entry's odds were `halved` or `doubled`.
        `attrs["posterior"]` is the posterior as it stands.

    Examples
    --------
    >>> import bnkit
    >>> tables = {"rain": [0.8, 0.2], "wet": [[0.9, 0.1], [0.3, 0.7]]}
    >>> network = bnkit.make_network([("rain", "wet")], tables)
    >>> bnkit.sensitivity(network, "wet", 1)["derivative"].round(2).tolist()
    [-0.6, 0.6, -0.8, 0.8, -0.2, 0.2]
    """
    if not isinstance(network, BayesianNetwork):
        raise BnkitTypeError(
            "Sensitivity is that of one network, such as a classifier's `network_`, not of a "
            f"{type(network).__name__}."
        )
    position, tables = network.position(variable), network.engine.tables
    target = network.schema[position]
    code = state_code(target, state)
    engine, codes = conditioned(network.engine, network.schema, evidence)
    if not tables.all() or engine is not network.engine:
        require_possible(engine.infer(codes)[0][0], evidence)
    posterior, *partials = engine.members[0].gradients(codes, position, code)
    derivative, of_evidence = np.empty((2, len(tables)))
    for slopes, out in zip(partials, (derivative, of_evidence)):
        covary(network.plan.layout, tables, NEARLY_ZERO, slopes, out)
    # A posterior is a ratio of two linear functions of an entry (Coupé and van der Gaag, 2002).
    spread = tables * (1 - tables)
    steps = -spread / (2 - tables), spread / (1 + tables)
    moved = [posterior + step * derivative / (1 + step * of_evidence) for step in steps]
    *labels, given = _labels_of(network)
    columns = [*labels, tables.copy(), derivative, *moved, given]
    result = pd.DataFrame(dict(enumerate(columns)), copy=False)
    result.columns = _COLUMNS
    result.attrs = {"variable": target.name, "state": target.states[code], "posterior": posterior}
    return result


def _labels_of(network: BayesianNetwork) -> list[Any]:
    """Each entry's variable, its parents' states, its state, and its parents' names."""
    if network.engine not in _labels:
        schema, layout = network.schema, network.plan.layout
        parents = [[schema[at] for at in family[:-1]] for family in network.plan.families]
        cells = np.diff(layout.offsets)
        rows = cells // layout.sizes
        configurations = chain.from_iterable(product(*(p.states for p in own)) for own in parents)
        states = chain.from_iterable(v.states * count for v, count in zip(schema, rows.tolist()))
        columns = [
            np.fromiter(network.variables, object).repeat(cells),
            np.fromiter(configurations, object).repeat(layout.sizes.repeat(rows)),
            np.fromiter(states, object),
            np.fromiter((tuple(p.name for p in own) for own in parents), object).repeat(cells),
        ]
        _labels[network.engine] = [
            pd.Index(own, dtype=object, tupleize_cols=False) for own in columns
        ]
    return list(_labels[network.engine])
