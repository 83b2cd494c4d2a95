"""How much each arc matters, and how sure a posterior is."""

from typing import Any

import numpy as np
import pandas as pd

from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Floats
from bnkit.kernels.counting import count
from bnkit.network.evidence import Evidence
from bnkit.network.mixture import Model
from bnkit.network.network import BayesianNetwork
from bnkit.network.uncertainty import variances

_EXACT_PLAN = 2**24  # cells; a denser network's strengths come from samples
_SAMPLES = 20_000


def arc_strengths(model: Any) -> dict[tuple[str, str], float]:
    """How much each arc matters: I(child; parent | the other parents), under the model itself.

    It is exact, but for a very dense network, where it comes from 20,000 samples.

    Parameters
    ----------
    model : BayesianNetwork, Mixture or classifier
        A classifier answers by its `network_`.

    Returns
    -------
    dict
        Bits by (parent, child). In a mixture, the mean over the members that have the arc.

    Examples
    --------
    >>> import bnkit
    >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
    >>> network = bnkit.make_network([("rain", "wet")], tables)
    >>> round(bnkit.arc_strengths(network)["rain", "wet"], 2)
    0.24
    """
    found: dict[tuple[str, str], list[float]] = {}
    for network in getattr(model, "network_", model).members:
        joints = network.plan.layout.tables(_family_marginals(network))
        for cpt, joint in zip(network.cpts, joints):
            for axis, parent in enumerate(cpt.parents):
                without = joint.sum(axis=axis, keepdims=True)
                bits = _conditional_entropy(without) - _conditional_entropy(joint)
                found.setdefault((parent.name, cpt.child.name), []).append(max(0.0, bits))
    return {arc: sum(bits) / len(bits) for arc, bits in found.items()}


def _family_marginals(network: BayesianNetwork) -> Floats:
    engine = network.engine
    if network.plan.cells <= _EXACT_PLAN:
        return engine.family_posteriors(engine.no_evidence)
    codes, _ = engine.simulate(engine.no_evidence, _SAMPLES, np.random.default_rng(0))
    return count(codes, None, network.plan.layout) / _SAMPLES


def _conditional_entropy(joint: Floats) -> float:
    given = joint / np.maximum(joint.sum(axis=-1, keepdims=True), 1e-300)
    return float(-(joint * np.log2(np.where(joint > 0, given, 1))).sum())


def credible_interval(
    model: Any, variable: str, evidence: Evidence | None = None, level: float = 0.95
) -> pd.DataFrame:
    """The posterior of a variable, with a credible interval from the counts behind the tables.

    Each table row has a Dirichlet posterior. The delta method carries its variance to the query,
    and the interval is that of the Beta with this mean and variance. Where a hidden variable
    or gaps leave a family few complete rows, its variance comes from Fisher's information.

    Parameters
    ----------
    model : BayesianNetwork, Mixture or classifier
        Fitted to data. A classifier answers by its `network_`.
    variable : str
        What is asked about.
    evidence : mapping, optional
        What is known, as for `query`.
    level : float
        The probability that the interval holds.

    Returns
    -------
    DataFrame
        Each state's `probability`, and the interval's `low` and `high` ends.

    Examples
    --------
    >>> import bnkit
    >>> table = {"light": ["dark", "day"] * 40, "serious": [1, 0] * 30 + [0, 1] * 10}
    >>> network = bnkit.fit_network(table, [("light", "serious")])
    >>> bnkit.credible_interval(network, "serious", {"light": "dark"}).loc[1].round(2).to_dict()
    {'probability': 0.74, 'low': 0.6, 'high': 0.86}
    """
    from scipy.special import betaincinv

    if not 0 < level < 1:
        raise BnkitError(f"level must lie between 0 and 1, not {level}.")
    network: Model = getattr(model, "network_", model)
    posterior = network.query(variable, evidence)
    mean = posterior.to_numpy()
    # The members of a mixture share their rows, so their errors add and do not average out.
    errors = [np.sqrt(variances(member, variable, evidence)) for member in network.members]
    variance = np.average(errors, axis=0, weights=network.shares) ** 2
    is_sure = variance <= 1e-18
    mass = np.maximum(mean * (1 - mean) / np.where(is_sure, 1, variance) - 1, 1e-3)
    bounds: dict[str, Any] = {
        name: np.where(is_sure, mean, betaincinv(mean * mass, (1 - mean) * mass, quantile))
        for name, quantile in (("low", (1 - level) / 2), ("high", (1 + level) / 2))
    }
    return posterior.to_frame().assign(**bounds)
