"""A factor's risks with other things held equal."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bnkit.analysis.adjusters import adjusters, explained, restating
from bnkit.analysis.cases import Cases, Coded
from bnkit.analysis.findings import raised_factors
from bnkit.analysis.standardising import Standardiser
from bnkit.audit.plan import Plan
from bnkit.audit.shaping import opened, shaped, studied_frame
from bnkit.data.encoding import EncodingOptions
from bnkit.data.source import Source
from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, LimitError, notify
from bnkit.graph.dag import as_dag
from bnkit.labels import Label, Lookup, listing, one_or_many

MAX_CAUSE_STATES = 50
LEADING = 6  # factors that a report adjusts
_MOST_ADJUSTERS = 12  # in a report, which names them beside each factor
_ADJUSTER_BINS = 10  # wide bins would leave some of a number's confounding in
_ROWS_PER_VALUE = 30  # with so many, each whole number is held equal, since it may be a code
_MOST_VALUES = 200
_MANY_GAPS, _GIVES_AWAY = 0.1, 0.5  # of the rows; of the outcome's entropy
_NEARLY_ALL = 0.98  # of the rows


def effect(
    table: Any,
    cause: str,
    outcome: str | None = None,
    *,
    adjust: Iterable[str] | None = None,
    graph: Any = None,
    group: Any = None,
    reference: Label | None = None,
    at_least: Label | None = None,
    weight: str | None = None,
    counts: str | None = None,
    study: Any = None,
) -> pd.DataFrame:
    """Each state's risk of each outcome, as counted and with other columns held equal.

    It is the effect of the cause only if those columns hold all that drives both it and the
    outcome, and nothing that the cause itself brings about.

    Parameters
    ----------
    table : a table, or a file's path
    cause, outcome : str
        Columns. The outcome defaults to the study's target.
    adjust : columns, optional
        Those to hold equal. By default, all that go with the outcome.
    graph : DAG, network or list of arcs, optional
        Hold equal a set of columns that blocks its back-door paths.
    group : a column, or a value for each row
        Rows of one group are related. By default, a crash's id is looked for.
    reference : state, optional
        What differences and ratios compare with. By default, the commonest state.
    at_least, weight, counts, study
        As for `analyze`.

    Returns
    -------
    DataFrame
        A row for each state of the cause and of the outcome. `rows` have the state, and `crude` is
        their share with the outcome. `adjusted`, between `low` and `high` (95%), is the share if
        every row had the state; it is NaN if over 2% of rows are of kinds that never have it.
        `overlap` is the share of rows like which both the state and the reference occur. On those
        alone `risk` and `reference_risk` are standardised, and give `difference` and `ratio`, each
        with a `_low` and a `_high`. `attrs` holds `adjusted_for` and `reference`.

    Examples
    --------
    >>> import bnkit
    >>> table = bnkit.demo_table(3000)  # simulated
    >>> risks = bnkit.effect(table, "light_conditions", "collision_severity", adjust="speed_limit")
    >>> risks.index.names, risks.attrs["reference"]
    (FrozenList(['light_conditions', 'collision_severity']), 'Daylight')
    """
    if adjust is not None and graph is not None:
        raise BnkitError("Give the columns to adjust for or a graph, but not both.")
    plan = Plan.of(study).overridden(
        target=outcome, at_least=at_least, weight=weight, counts=counts
    )
    source = shaped(opened(table, plan), plan)
    frame, cause = studied_frame(source), source.column(cause)
    outcome = source.column(plan.require_target())
    if graph is not None:
        adjust = _from_graph(graph, cause, outcome, source.names)
    elif adjust is None and plan.adjust is not None:
        adjust = [name for name in plan.adjust if source.column(name) != cause]
    named = None if adjust is None else list(dict.fromkeys(map(source.column, one_or_many(adjust))))
    if len({cause, outcome, *(named or ())}) < 2 + len(named or ()):
        raise BnkitError("The cause, the outcome and the columns to adjust for must all differ.")
    if group is not None and not isinstance(group, str):
        frame, group = frame.assign(**{"(group)": np.asarray(group)}), "(group)"

    cases = Cases.of(frame, plan.overridden(group=group, keep=[cause, *(named or ())]))
    rows = _coded(cases, cause, named)
    if unknown := rows.total(rows.codes[cause] < 0):
        notify(f"Left out {unknown:,.0f} of {rows.total(1):,.0f} rows, which have no {cause!r}.")
    rows = rows.take(rows.codes[cause] >= 0)
    held = [n for n in rows.variables if n not in (cause, outcome)]
    if named is None:
        if left := restating(rows, rows.codes[cause], held):
            notify(f"Not held equal, as restating or subdividing {cause!r}: {listing(left)}.")
        held = adjusters(rows, rows.codes[cause], held)
    _report_doubts(rows, held)
    return _risks(rows, cause, held, reference, plan.seed)


def leading_effects(
    rows: Coded,
    factors: pd.DataFrame,
    labels: Iterable[Any],
    adjust: Sequence[str] | None,
    seed: int,
) -> pd.DataFrame:
    """The strongest significant value of each leading column, against that column's other values.

    `factors` is the table of `single_factors`. The class is the first of `labels` that has any.
    """
    raised = raised_factors(factors)
    label = next((own for own in labels if (raised["class"] == own).any()), None)
    if label is None:
        return pd.DataFrame()
    own = raised[raised["class"] == label]
    records, outcome = [], rows.target.code(label)
    for name, value in own.drop_duplicates("factor")[["factor", "value"]].head(LEADING).to_numpy():
        known = rows.take(rows.codes[name] >= 0)
        has_value = (known.codes[name] == rows.variables[name].code(value)).astype(np.int64)
        column = rows.variables[name].column
        held = [n for n, v in list(rows.variables.items())[1:] if v.column != column]
        if adjust is None:
            left = restating(known, known.codes[name], held)
            held = adjusters(known, has_value, [n for n in held if n not in left])[:_MOST_ADJUSTERS]
        else:
            held = [n for n in held if rows.variables[n].column in adjust]
        standardiser = Standardiser.of(known, has_value, held, seed)
        cases = known.weights * (known.classes == outcome)
        sizes = np.bincount(has_value, known.weights)
        rest, crude = np.bincount(has_value, cases) / sizes
        records.append(
            {"factor": name, "value": value, "class": label, "rows": sizes[1]}
            | {"crude": crude, "reference_crude": rest}
            | {"crude_ratio": crude / rest if rest else np.nan}
            | _compared(standardiser, 1, 0, outcome)
            | {"adjusted_for": held}
        )
    return pd.DataFrame(records)


def _report_doubts(rows: Coded, held: list[str]) -> None:
    if gappy := [n for n in held if rows.total(rows.codes[n] < 0) > _MANY_GAPS * rows.total(1)]:
        notify(
            f"Over a tenth of the rows lack {listing(gappy)}, and in those it is not held equal."
        )
    for name in held:
        if explained(rows, rows.codes[name] + 1, rows.classes) > _GIVES_AWAY:
            notify(f"{name!r} nearly gives the outcome away, so holding it equal hides any effect.")


def _from_graph(graph: Any, cause: str, outcome: str, columns: list[str]) -> list[str]:
    dag, lookup = as_dag(graph), Lookup(columns)
    hidden = [name for name in dag.variables if lookup.find(name) is None]
    return sorted(dag.adjustment_set(cause, outcome, hidden))


def _coded(cases: Cases, cause: str, named: Sequence[str] | None) -> Coded:
    checked = cases.audit
    for name in [cause, *(named or ())]:
        is_constant = name != cause and cases.audit.set_aside.get(name, "").endswith("every row")
        if name not in checked.attributes and not is_constant:
            why = checked.set_aside.get(name, "it is the group or the weight")
            raise BnkitError(f"Cannot use {name!r}: {why}.")
    others = [n for n in checked.attributes if n != cause and (named is None or n in named)]
    source = Source.of(cases.features)

    def has_few_values(name: str) -> bool:
        cells = checked.table[name]
        is_whole = cells.dtype.kind in "iuf" and not (cells.dropna() % 1).any()
        return is_whole and cells.nunique() <= min(len(cells) / _ROWS_PER_VALUE, _MOST_VALUES)

    def variables(columns: list[str], bins: Any) -> tuple[Variable, ...]:
        codes = [name for name in columns if name != cause and has_few_values(name)]
        options = EncodingOptions(bins, codes, wanted=columns)
        selection = source.select([checked.target, *columns], cases.amounts)
        return options.learn(selection, checked.target)

    target, *parts = variables([cause], "quantile")
    target.require_classes()
    if [part.name for part in parts] != [cause]:
        raise BnkitError(f"{cause!r} holds dates; compare_periods compares earlier with later.")
    if len(parts[0].states) > MAX_CAUSE_STATES:
        raise LimitError(
            f"{cause!r} has {len(parts[0].states):,} states, and the limit is {MAX_CAUSE_STATES}; "
            "merge some with a study's recode."
        )
    return cases.coded([target, *parts, *(variables(others, _ADJUSTER_BINS)[1:] if others else ())])


def _risks(
    rows: Coded, cause: str, held: list[str], typed: Label | None, seed: int
) -> pd.DataFrame:
    used, causes = np.unique(rows.codes[cause], return_inverse=True)
    states = [rows.variables[cause].states[code] for code in used]
    if len(states) < 2:
        raise BnkitError(f"{cause!r} has only one state, so there is nothing to compare.")
    sizes = np.bincount(causes, rows.weights)
    reference = int(sizes.argmax()) if typed is None else Lookup(states).require(typed, "state")
    standardiser, records = Standardiser.of(rows, causes, held, seed), []
    reach = [standardiser.share(own) for own in standardiser.occurs.T]
    for state, occurs in enumerate(standardiser.occurs.T):
        for label in range(len(rows.target.states)):
            cases = rows.total((causes == state) & (rows.classes == label))
            risk = standardiser.risk(state, label, occurs & (reach[state] >= _NEARLY_ALL))
            low, high = standardiser.interval(risk)
            records.append(
                {"rows": sizes[state], "crude": cases / sizes[state], "adjusted": risk.value}
                | {"low": low, "high": high}
                | _compared(standardiser, state, reference, label)
            )
    if partial := [state for state, share in zip(states, reach) if share < _NEARLY_ALL]:
        notify(
            f"The states of {cause!r} do not overlap: some kinds of row never, or almost never, "
            f"have {listing(partial)}. So there is no adjusted risk over all rows for "
            f"{'them' if partial[1:] else 'it'}, and each is compared with {states[reference]!r} "
            "only where both occur. Fewer columns held equal would leave more to compare."
        )
    index = pd.MultiIndex.from_product(
        [states, rows.target.states], names=[cause, rows.target.name]
    )
    risks = pd.DataFrame(records, index)
    risks.attrs = {"adjusted_for": held, "reference": states[reference]}
    return risks


def _compared(found: Standardiser, state: int, reference: int, label: int) -> dict[str, float]:
    both = found.occurs[:, state] & found.occurs[:, reference]
    risk, base = (found.risk(own, label, both) for own in (state, reference))
    figures = {"overlap": found.share(both), "risk": risk.value, "reference_risk": base.value}
    return figures | found.contrast(risk, base)
