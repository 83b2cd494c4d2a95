"""How a model's variables grow when it learns from further rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bnkit.data.deciding import Decisions, states_of
from bnkit.data.encoding import EncodingOptions, measured_summaries
from bnkit.data.source import Source
from bnkit.data.summary import MAX_WHOLE_STATES, ColumnSummary
from bnkit.data.variable import BLANK, Variable, check_state_count
from bnkit.errors import BnkitError
from bnkit.labels import Lookup, one_or_many


def extended(
    variables: Sequence[Variable], source: Source, options: EncodingOptions
) -> list[Variable]:
    """The variables, with any states that first appear in these rows.

    Rows that one fit would have taken otherwise are refused: numbers that should have been
    binned, or a part of a date that the model lacks. The first variable is the class.
    """
    variables = [_with_first_reading(v, source) if v.states == (BLANK,) else v for v in variables]
    readings = {variable.name: variable.reader for variable in variables if variable.cuts is None}
    lacking = {
        name: reading
        for variable in variables
        if variable.reader.column in source.names
        for name, reading in variable.reader.parts(variable.column).items()
        if name not in readings
    }
    every = readings | lacking
    summaries = source.parts.sum(partial(measured_summaries, every, every, ()))
    for name in lacking:
        if summaries[name].filled.distinct > 1:
            raise BnkitError(
                f"The model has no {name!r}, since that never varied in its first rows, and it "
                "varies in these; fit it again on all the rows."
            )
    as_states = Lookup([variables[0].name, *one_or_many(options.categorical)])
    missing = options.missing_for([variable.name for variable in variables])

    def grown(variable: Variable) -> Variable:
        summary = summaries[variable.name]
        variable = _grown(variable, summary, as_states.find(variable.name) is not None)
        is_answer = missing[variable.name] == "state" or len(variable.states) == 1  # a tick box
        if (
            is_answer
            and summary.has_gaps
            and not variable.blank
            and variable.name != variables[0].name
        ):
            return replace(variable, states=(*variable.states, BLANK), blank=True)
        return variable

    return [grown(variable) if variable.cuts is None else variable for variable in variables]


def _with_first_reading(variable: Variable, source: Source) -> Variable:
    """A column that was empty so far is read as its first cells show."""
    column = source.select([variable.name])
    summaries = replace(column, file=None).summaries
    reading = Decisions(summaries, source.options).reading(variable.name)
    if reading.kind in ("date", "time", "duration"):
        raise BnkitError(
            f"{variable.name!r} was empty in the model's first rows, and now holds "
            f"{reading.kind}s; fit it again on all the rows."
        )
    return variable.read_as(reading)


def _grown(variable: Variable, summary: ColumnSummary, takes_any: bool) -> Variable:
    check_state_count(variable.name, summary.filled.distinct)
    state_of, _ = states_of(summary, variable.reader)
    labels = summary.labels or {}
    grown = variable.with_states(
        dict.fromkeys(s for label, s in state_of.items() if label in labels)
    )
    numbers = grown.states[: len(grown.states) - grown.blank]
    is_measured = len(numbers) > MAX_WHOLE_STATES or float in map(type, numbers)
    is_free = takes_any or summary.declared or variable.reader.kind != "number"
    if is_measured and grown != variable and not is_free:
        raise BnkitError(
            f"{variable.name!r} had too few values in the model's first rows to be binned, and now "
            f"has {len(numbers):,}; give its cuts in bins= from the start, or name it in "
            "categorical=."
        )
    return grown
