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


def arc_strengths(model: Model) -> dict[tuple[str, str], float]:
    """For each arc, I(child; parent | the other parents) in bits, under the model itself.

    In a mixture it is the mean over the members that have the arc.
    """
    found: dict[tuple[str, str], list[float]] = {}
    for network in model.members:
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
    model: Model, variable: str, evidence: Evidence | None = None, level: float = 0.95
) -> pd.DataFrame:
    """The posterior of a variable, with a credible interval from the counts behind the tables.

    Each table row has a Dirichlet posterior. The delta method carries its variance to the query,
    and the interval is that of the Beta with this mean and variance. Where a hidden variable
    or gaps leave a family few complete rows, its variance comes from Fisher's information.
    """
    from scipy.special import betaincinv

    if not 0 < level < 1:
        raise BnkitError(f"level must lie between 0 and 1, not {level}.")
    posterior = model.query(variable, evidence)
    mean = posterior.to_numpy()
    # The members of a mixture share their rows, so their errors add and do not average out.
    variance = (
        np.mean([np.sqrt(variances(m, variable, evidence)) for m in model.members], axis=0) ** 2
    )
    is_sure = variance <= 1e-18
    mass = np.maximum(mean * (1 - mean) / np.where(is_sure, 1, variance) - 1, 1e-3)
    bounds: dict[str, Any] = {
        name: np.where(is_sure, mean, betaincinv(mean * mass, (1 - mean) * mass, quantile))
        for name, quantile in (("low", (1 - level) / 2), ("high", (1 + level) / 2))
    }
    return posterior.to_frame().assign(**bounds)
