"""What a model says would happen: scenarios, extremes, and each variable's sway over the target.

All of these query a classifier's unweighted `network_`.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bnkit.errors import BnkitError
from bnkit.io.graphs import distribution_of
from bnkit.kernels.compiler import Floats
from bnkit.network.evidence import Evidence
from bnkit.network.mixture import Model
from bnkit.network.strength import credible_interval
from bnkit.rules.ruleset import describe

MIN_SHARE = 0.01  # a rarer value rests on too few rows to be called the riskiest or safest


def what_if(
    model: Any,
    scenarios: Mapping[str, Evidence] | Iterable[Evidence],
    target: str | None = None,
    level: float | None = None,
) -> pd.DataFrame:
    """The target's posterior, a row for each scenario. With `level`, credible intervals too."""
    network, target = _network_and_target(model, target)
    if not isinstance(scenarios, Mapping):
        scenarios = {describe(each.items()) or "no evidence": each for each in scenarios}
    rows: dict[str, Any] = {
        name: network.query(target, evidence)
        if level is None
        else credible_interval(network, target, evidence, level).stack()
        for name, evidence in scenarios.items()
    }
    return pd.DataFrame(rows).T.rename_axis("scenario")


def influence(model: Any, target: str | None = None, min_share: float = MIN_SHARE) -> pd.DataFrame:
    """For each variable, the bits that it carries about the target and the swing that it can cause.

    There is a row for each (variable, class), the most informative variable first. Knowing just
    that variable takes the class from `baseline` to between `low` and `high`.
    """
    network, target = _network_and_target(model, target)
    classes, rows = network.states(target), []
    for name, joint in _joints(network, target).items():
        prior, shares = joint.sum(axis=1), joint.sum(axis=0)
        seen = joint > 0
        bits = max(0.0, (joint[seen] * np.log2(joint[seen] / np.outer(prior, shares)[seen])).sum())
        common = np.flatnonzero((shares >= min(min_share, shares.max())) & (shares > 0))
        states = network.states(name)
        for label, baseline, risks in zip(classes, prior, joint[:, common] / shares[common]):
            safest, riskiest = states[common[risks.argmin()]], states[common[risks.argmax()]]
            rows.append((name, label, bits, baseline, risks.min(), risks.max(), safest, riskiest))
    columns = ["variable", "class", "bits", "baseline", "low", "high", "low_state", "high_state"]
    table = pd.DataFrame(rows, columns=columns, dtype=object).astype(
        dict.fromkeys(columns[2:6], float)
    )
    return table.sort_values("bits", ascending=False, kind="stable", ignore_index=True)


def extreme_cases(
    model: Any, state: Any, target: str | None = None, min_share: float = MIN_SHARE
) -> pd.DataFrame:
    """The worst and best case for a class: every factor at its riskiest value, then at its safest.

    The last row is the class's probability in the network. For a weighted classifier one more
    gives that of `predict_proba`. Such a combination of values may never occur.
    """
    network, target = _network_and_target(model, target)
    code = network.variable(target).code(state)
    label, swings = network.states(target)[code], influence(network, target, min_share)
    cases = swings[swings["class"] == label].set_index("variable")[["high_state", "low_state"]]
    cases = cases.set_axis(["worst", "best"], axis=1)
    result = cases.copy()
    result.loc[f"P({label}), network"] = [
        network.query(target, dict(zip(cases.index, cases[case]))).iloc[code] for case in cases
    ]
    if getattr(model, "weights", None) and target == network.variables[0]:
        result.loc[f"P({label}), weighted"] = model.predict_proba(cases.T)[
            :, list(model.classes_).index(label)
        ]
    return result


def _network_and_target(model: Any, target: str | None) -> tuple[Model, str]:
    network = distribution_of(model)
    if target is None and not hasattr(model, "classes_"):
        raise BnkitError("Name the target: only a classifier has one of its own.")
    return network, network.variables[0] if target is None else network.variable(target).name


def _joints(network: Model, target: str) -> dict[str, Floats]:
    """P(class, state) for every other variable."""
    prior = network.query(target)
    joints = {
        v.name: np.zeros((len(prior), len(v.states))) for v in network.schema if v.name != target
    }
    for code, (label, share) in enumerate(prior.items()):
        if share > 0:
            beliefs = network.beliefs({target: label})
            for name, joint in joints.items():
                joint[code] = share * beliefs[name].to_numpy()
    return joints
