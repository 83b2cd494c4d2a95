"""What a model says would happen: scenarios, extremes, and each variable's sway over the target.

All of these query a classifier's unweighted `network_`.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data.dataset import Chunk
from bnkit.data.matching import matched, read_rows, source_for
from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.io.graphs import distribution_of
from bnkit.kernels.compiler import Codes, Floats
from bnkit.labels import one_or_many, plain
from bnkit.network.evidence import Evidence, findings_by_position
from bnkit.network.mixture import Model
from bnkit.network.strength import credible_interval
from bnkit.rules.ruleset import describe

MIN_SHARE = 0.01  # a rarer value rests on too few rows to be called the riskiest or safest
_CASES, _UNLIKELY = 5000, 0.1  # combinations drawn, and the share of them too unlikely to be shown


def what_if(
    model: Any,
    scenarios: Mapping[str, Evidence] | Iterable[Evidence],
    target: str | None = None,
    level: float | None = None,
    table: Any = None,
) -> pd.DataFrame:
    """The target's posterior, a row for each scenario.

    Parameters
    ----------
    model : a classifier or a network
    scenarios : a list of evidence, or {name: evidence}
    target : str, optional
        A classifier's own by default.
    level : float, optional
        Adds credible intervals.
    table : a table or a file, optional
        Adds how many of its `rows` match each scenario, in all and by class.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> import bnkit
    >>> table = {"light": ["dark"] * 4 + ["day"] * 4, "sev": list("aaababbb")}
    >>> model = bnkit.NaiveBayes(alpha=0).fit(table, "sev")
    >>> bnkit.what_if(model, [{"light": "dark"}], table=table).iloc[0].to_dict()
    {'a': 0.75, 'b': 0.25, 'rows': 4.0, 'rows a': 3.0, 'rows b': 1.0}
    """
    network, target = _network_and_target(model, target)
    if not isinstance(scenarios, Mapping):
        scenarios = {describe(each.items()) or "no evidence": each for each in scenarios}
    rows: dict[str, Any] = {
        name: network.query(target, evidence)
        if level is None
        else credible_interval(network, target, evidence, level).stack()
        for name, evidence in scenarios.items()
    }
    result = pd.DataFrame(rows).T.rename_axis("scenario")
    if table is not None:
        counts = matching_counts(network, target, list(scenarios.values()), table)
        result["rows"] = counts.sum(axis=1)
        for label, own in zip(network.states(target), counts.T):
            result[f"rows {label}"] = own
    return result


def matching_counts(
    network: Model, target: str, scenarios: list[Evidence], table: Any, counts: Any = None
) -> Floats:
    """(scenarios, classes): the table's rows that agree with each scenario."""
    schema, position = network.schema, network.position(target)
    allowed = [
        {
            at: [schema[at].code(state) for state in one_or_many(finding)]
            for at, finding in findings_by_position(schema, scenario).items()
            if not isinstance(finding, Mapping | pd.Series) and not np.all(pd.isna(finding))
        }
        for scenario in scenarios
    ]

    def count(chunk: Chunk) -> Floats:
        labels, size = chunk.codes[position] + 1, len(schema[position].states) + 1
        fits = ([np.isin(chunk.codes[at], own) for at, own in each.items()] for each in allowed)
        return np.array(
            [np.bincount(labels, chunk.amounts * np.all(own, axis=0), size)[1:] for own in fits]
        )

    return read_rows(*matched(source_for(table, schema), schema, False, counts)).sum(count)


def influence(model: Any, target: str | None = None, min_share: float = MIN_SHARE) -> pd.DataFrame:
    """Rank the variables by how much each tells about the target, and how far it can move it.

    Parameters
    ----------
    model : network or fitted classifier
        A classifier answers by its unweighted `network_`.
    target : str, optional
        A classifier's own by default.
    min_share : float
        Rarer states are passed over for `low` and `high`.

    Returns
    -------
    DataFrame
        A row for each `variable` and `class`, the most informative variable first. `bits` is its
        mutual information with the target; for a fitted model, less what chance would give (Miller
        and Madow's correction). Knowing just that variable takes the class from `baseline` to
        between `low`, at `low_state`, and `high`, at `high_state`.

    Examples
    --------
    >>> import bnkit
    >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
    >>> network = bnkit.make_network([("rain", "wet")], tables)
    >>> bnkit.influence(network, "wet")[["variable", "class", "baseline", "low", "high"]]
      variable class  baseline   low  high
    0     rain     0      0.77  0.25  0.90
    1     rain     1      0.23  0.10  0.75
    """
    network, target = _network_and_target(model, target)
    classes, rows, support = network.states(target), [], network.members[0].support
    for name, joint in _joints(network, target).items():
        prior, shares = joint.sum(axis=1), joint.sum(axis=0)
        seen = joint > 0
        bits = max(0.0, (joint[seen] * np.log2(joint[seen] / np.outer(prior, shares)[seen])).sum())
        if support is not None:
            freedom = (np.count_nonzero(prior) - 1) * (np.count_nonzero(shares) - 1)
            bits = max(0.0, bits - freedom / (2 * np.log(2) * support.rows))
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
    model: Any,
    state: Any,
    target: str | None = None,
    min_share: float = MIN_SHARE,
    *,
    method: str = "likely",
) -> pd.DataFrame:
    """The worst and the best case for a class.

    Parameters
    ----------
    model : a classifier or a network
    state : the class
    target : str, optional
        A classifier's own by default.
    min_share : float
        Values that are rarer are passed over.
    method : "likely" or "factors"
        "likely" takes the highest and lowest risk among 5,000 cases drawn from the network, less
        the least likely tenth. "factors" puts each factor at the value that is riskiest, or safest,
        on its own; that combination may never occur, and need not be extreme.

    Returns
    -------
    DataFrame
        Each variable's value in the two cases, and then the class's probability in the network. For
        a weighted classifier, a last row gives that of `predict_proba`.

    Examples
    --------
    >>> import bnkit
    >>> table = {"light": ["dark"] * 4 + ["day"] * 4, "sev": list("aaababbb")}
    >>> bnkit.extreme_cases(bnkit.NaiveBayes().fit(table, "sev"), "a").loc["light"].tolist()
    ['dark', 'day']
    """
    if method not in ("likely", "factors"):
        raise BnkitError(f"method must be 'likely' or 'factors', not {method!r}.")
    network, target = _network_and_target(model, target)
    code = network.variable(target).code(state)
    label, swings = network.states(target)[code], influence(network, target, min_share)
    cases = swings[swings["class"] == label].set_index("variable")[["high_state", "low_state"]]
    cases = cases.set_axis(["worst", "best"], axis=1)
    if method == "likely":
        for case, codes in zip(cases, _likely_extremes(network, target, code, min_share)):
            states = [network.states(name)[codes[network.position(name)]] for name in cases.index]
            cases[case] = pd.Series(states, cases.index, object)
    result = cases.copy()
    result.loc[f"P({label}), network"] = [
        network.query(target, dict(zip(cases.index, cases[case]))).iloc[code] for case in cases
    ]
    if getattr(model, "weights", None) and target == network.variables[0]:
        rows = {
            name: [_value_in(network.variable(name), own) for own in cases.loc[name]]
            for name in cases.index
        }
        column = list(map(plain, model.classes_)).index(label)
        result.loc[f"P({label}), weighted"] = model.predict_proba(rows)[:, column]
    return result


def _likely_extremes(network: Model, target: str, code: int, min_share: float) -> Codes:
    """The cases of highest and lowest risk, a row each."""
    engine, position = network.engine, network.position(target)
    codes, _ = engine.simulate(engine.no_evidence, _CASES, np.random.default_rng(0))
    codes[position] = -1
    logs, posteriors = engine.infer(codes, np.array([position]))
    is_likely = logs >= np.quantile(logs, _UNLIKELY, method="lower")
    shares = [prior.to_numpy() for prior in network.beliefs().values()]
    is_common = np.all([own[c] >= min_share for own, c in zip(shares, codes) if c[0] >= 0], axis=0)
    chosen = np.flatnonzero(is_likely & is_common if (is_likely & is_common).any() else is_likely)
    risks = posteriors[chosen, code]
    return codes[:, chosen[[risks.argmax(), risks.argmin()]]].T


def _value_in(variable: Variable, state: Any) -> Any:
    """A number inside a bin, since a classifier may also bin the variable in other ways."""
    code = variable.code(state)
    if variable.blank and code == variable.gap_code:
        return None
    if not variable.cuts:
        return 0 if variable.cuts == () else state
    edges = [np.nextafter(variable.cuts[0], -np.inf), *variable.cuts, variable.cuts[-1]]
    return edges[0] if code == 0 else (edges[code] + edges[code + 1]) / 2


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
