"""Deciding, from the training rows, which variables a table's columns are."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data import binning
from bnkit.data.column import Batch, Column
from bnkit.data.dataset import Dataset, encode
from bnkit.data.deciding import states_of
from bnkit.data.histogram import Histogram
from bnkit.data.reading import Reading
from bnkit.data.source import Source
from bnkit.data.summary import ColumnSummary
from bnkit.data.variable import BLANK, Variable, check_state_count
from bnkit.errors import BnkitError, notify
from bnkit.kernels.layout import TableLayout
from bnkit.labels import Lookup, listing, one_or_many

# A method, a count, a (method, count) pair, or the cuts themselves.
BinChoice = str | int | tuple[str, int] | Sequence[float]
Bins = BinChoice | Mapping[str, BinChoice]
Missing = str | Mapping[str, str]

_FEW_NAMES, _MANY_NAMES = 8, 20  # different texts; see `_is_identifier`
_LONG_NUMBER = 100_000  # whole numbers from here up that never repeat are references


@dataclass(frozen=True)
class EncodingOptions:
    """The user's choices about columns."""

    bins: Bins = "quantile"
    categorical: Collection[str] = ()
    missing: Missing = "em"
    wanted: Collection[Any] = ()  # columns that the user named, which are never set aside
    keep_unused: bool = False  # a Categorical's categories are states even if no row has them
    may_grow: bool = False  # more rows may follow, so a date's month stays even if it is constant

    def ignoring(self, columns: Collection[str]) -> "EncodingOptions":
        """The same choices, less any about these columns."""

        def rest(choice: Any) -> Any:
            if not isinstance(choice, Mapping):
                return choice
            return {name: own for name, own in choice.items() if name not in columns}

        categorical = [name for name in one_or_many(self.categorical) if name not in columns]
        return replace(
            self, bins=rest(self.bins), categorical=categorical, missing=rest(self.missing)
        )

    def missing_for(self, names: list[str]) -> dict[str, Any]:
        return _by_column(self.missing, names, "em")

    def encode(self, source: Source, target: str | None = None) -> Dataset:
        """Learn the variables, and encode the rows with them."""
        return encode(source, self.learn(source, target))

    def learn(self, source: Source, target: str | None = None) -> tuple[Variable, ...]:
        """A variable for each column of a selection, or for each part of a date; none for an id."""
        as_states = {target, *_resolve(self.categorical, _names_of(source))}
        as_bins = _resolve(self.bins if isinstance(self.bins, Mapping) else (), _names_of(source))
        studied = {
            n: own.cuts for n, own in source.readings.items() if own.cuts and n not in as_bins
        }
        as_bins |= studied
        readings = variable_readings(source, as_states, as_bins)
        summaries = summarised(source, readings, as_states - as_bins.keys(), as_bins)
        if not any(summary.rows for summary in summaries.values()):
            raise BnkitError("The table has no rows, or every row's weight is zero.")
        bins = _by_column(self.bins, list(readings), "quantile") | studied
        missing = self.missing_for(list(readings))
        wanted = Lookup([str(name) for name in (*as_states, *self.wanted)])
        variables: dict[str, Variable] = {}
        identifiers = []
        for name in sorted(readings, key=lambda name: name != target):  # MDL needs the target
            reading, summary = readings[name], summaries[name]
            if missing[name] not in ("em", "state"):
                raise BnkitError(f"missing must be 'em' or 'state', not {missing[name]!r}.")
            blank = summary.has_gaps and missing[name] == "state" and name != target
            numbers = summary.numbers
            is_binned = name in as_bins or (
                name not in as_states and (summary.is_measured or reading.kind == "duration")
            )
            if is_binned and numbers is not None and len(numbers.values):
                own = Variable(name, ("any",), ()).read_as(replace(reading, dtype=None, cuts=()))
                cuts = _cuts(own, numbers, bins[name], source, variables.get(target or ""))
                unit = f" {reading.unit}" if reading.kind == "duration" else ""
                labels = binning.bin_labels(cuts, numbers.is_whole, unit) + (BLANK,) * blank
                variables[name] = replace(own, states=labels, cuts=cuts, blank=blank)
            elif _is_identifier(summary, source) and wanted.find(name) is None:
                identifiers.append(name)
            elif not self._is_idle_part(reading, summary):
                variables[name] = self._labelled(name, reading, summary, blank)
        _report_identifiers(identifiers, summaries, is_all=variables.keys() <= {target})
        return tuple(variables[name] for name in readings if name in variables)

    def _is_idle_part(self, reading: Reading, summary: ColumnSummary) -> bool:
        is_constant = reading.column is not None and summary.filled.distinct < 2
        is_awaited = self.may_grow and reading.part != "time of day" and summary.filled
        return is_constant and not is_awaited

    def _labelled(
        self, name: str, reading: Reading, summary: ColumnSummary, blank: bool
    ) -> Variable:
        if summary.labels is None:
            check_state_count(name, summary.filled.distinct)
            raise BnkitError(f"The column {name!r} mixes text with thousands of numbers.")
        state_of, _ = states_of(summary, reading)
        known = list(dict.fromkeys(state_of.values()))
        used = dict.fromkeys(state for label, state in state_of.items() if label in summary.labels)
        states = list(used) if used and (not self.keep_unused or reading.gaps) else known
        if summary["long"]:  # matched by their digits, which a float would round
            reading = replace(reading, kind="text")
        is_tick_box = len(used if reading.kind == "truth" else known) <= 1 and (
            summary.has_gaps or not known
        )
        if blank or is_tick_box:
            states = [*(state for state in states if state != BLANK), BLANK]
        return Variable(name, tuple(states), blank=blank or is_tick_box).read_as(reading)


def histogram_of(source: Source, name: str) -> Histogram | None:
    """A column's numbers, as they would be binned."""
    reading = _as_quantity(name, source.readings[name], source.summaries[name])
    return summarised(source, {name: reading}, (), [name])[name].numbers


def summarised(
    source: Source,
    readings: Mapping[str, Reading],
    as_states: Collection[str | None],
    as_bins: Collection[str] = (),
) -> dict[str, ColumnSummary]:
    """By variable, the summary of its values. That of the raw cells serves if they are the same."""

    def serves(name: str, reading: Reading) -> bool:
        raw = source.summaries.get(name)
        if raw is None or source.is_weighted or reading.gaps or raw.kinds != [reading.kind]:
            return False
        if reading.kind != "number":
            return reading.kind == "text" or (reading.kind == "truth" and not raw["written"])
        has_form = raw.numbers if name in as_bins else name not in as_states or raw.labels
        return bool(has_form) and not raw["written"]

    stale = {name: own for name, own in readings.items() if not serves(name, own)}
    found = (
        source.parts.sum(partial(measured_summaries, stale, as_states, as_bins)) if stale else {}
    )
    return {name: found[name] if name in stale else source.summaries[name] for name in readings}


def measured_summaries(
    readings: Mapping[str, Reading],
    as_states: Collection[str | None],
    as_bins: Collection[str],
    batch: Batch,
) -> dict[str, ColumnSummary]:
    def summary(name: str) -> ColumnSummary:
        reading = readings[name]
        column = reading.measure(batch[name if name in batch.columns else reading.column or name])
        if name in as_bins:
            column = replace(column, is_declared=False)
        listed = name in as_states or reading.kind == "text"
        return ColumnSummary.of(column, batch.weights, listed=listed)

    return dict(zip(readings, batch.each(summary, readings)))


def _names_of(source: Source) -> list[str]:
    """The columns, and the variables that dates become."""
    dates = (own.parts(name) for name, own in source.readings.items() if own.kind == "date")
    return list(dict.fromkeys([*source.names, *(name for parts in dates for name in parts)]))


def variable_readings(
    source: Source, as_states: Collection[str | None] = (), as_bins: Collection[str] = ()
) -> dict[str, Reading]:
    """The variables that the columns would be, and how each is read."""
    readings: dict[str, Reading] = {}
    for name, reading in source.readings.items():
        if name in as_bins:
            readings[name] = _as_quantity(name, reading, source.summaries[name])
        elif name in as_states or source.summaries[name].declared:
            readings[name] = replace(reading, unit=None) if reading.kind == "duration" else reading
        elif reading.kind == "date":
            parts = replace(reading, dtype=None).parts(name)
            readings |= {part: own for part, own in parts.items() if part not in source.names}
        elif reading.kind == "time":
            readings[name] = replace(reading, part="time of day", dtype=None)
        else:
            readings[name] = reading
    return readings


def _as_quantity(name: str, reading: Reading, summary: ColumnSummary) -> Reading:
    if reading.kind in ("number", "duration"):
        return reading
    if reading.kind == "time":
        return replace(reading, kind="duration", unit="h")
    labels = Column(pd.Index(list(summary.labels or ["a date"] * (reading.kind == "date"))))
    numeric = replace(reading, kind="number", verbatim=False)
    for label in labels.values[numeric.read(labels).values.isna()]:
        raise BnkitError(f"Cannot bin {name!r}: {label!r} is not a number.")
    return numeric


def _is_identifier(summary: ColumnSummary, source: Source) -> bool:
    """Whether a column's states would name its rows, so that a saved model would give them away."""
    distinct, cells = summary.filled.distinct, summary.filled.cells
    if summary.numbers is not None:
        values = summary.numbers.values
        distinct = len(values) * bool((np.abs(values) >= _LONG_NUMBER).all())
    if distinct < _FEW_NAMES or 2 * distinct <= cells or len(source.names) == 1:
        return False
    if distinct == cells and distinct > _MANY_NAMES:
        return True
    if source.is_weighted:  # a row may stand for many
        weight = source.parts.sum(lambda batch: batch.weights.sum())
        cells *= max(1, weight / summary.rows)
    return 2 * distinct > cells if distinct > _MANY_NAMES else distinct == cells


def _report_identifiers(
    names: list[str], summaries: Mapping[str, ColumnSummary], is_all: bool
) -> None:
    if not names:
        return
    advice = "the values seldom repeat, as with ids or names. To use one, name it in categorical="
    if is_all:
        check_state_count(names[0], summaries[names[0]].filled.distinct)
        raise BnkitError(f"No column is left but {listing(names)}, in which {advice}.")
    notify(f"Set aside {listing(names)}, in which {advice} (--keep).")


def _resolve(typed: Collection[Any], names: list[str]) -> dict[str, Any]:
    """Each column that the user named, and how they typed it."""
    if not len(typed):
        return {}
    lookup = Lookup(names)
    return {names[lookup.require(name, "column")]: name for name in one_or_many(typed)}


def _by_column(choice: Any, names: list[str], default: str) -> dict[str, Any]:
    if not isinstance(choice, Mapping):
        return dict.fromkeys(names, choice)
    chosen = {name: choice[typed] for name, typed in _resolve(choice, names).items()}
    return dict.fromkeys(names, default) | chosen


def _cuts(
    variable: Variable, numbers: Histogram, choice: Any, source: Source, target: Variable | None
) -> tuple[float, ...]:
    values = numbers.values.astype(float)
    if isinstance(choice, str | Integral):
        choice = (choice, None) if isinstance(choice, str) else ("quantile", choice)
    match choice:
        case (str(), Integral() as count) if int(count) < 1:
            raise BnkitError(f"{variable.name!r} needs at least one bin, not {count}.")
        case ("quantile", None | Integral() as count):
            starts = binning.quantile_starts(numbers.weights, int(count or binning.QUANTILE_BINS))
        case ("kmeans", None | Integral() as count):
            starts = binning.kmeans_starts(values, numbers.weights, int(count or 0))
        case ("mdl", None) if target is not None:
            fine = replace(
                variable, states=tuple(range(len(values))), cuts=tuple(values[1:].tolist())
            )
            rows = encode(source, [fine, target])
            layout = TableLayout.of([(0, 1)], rows.sizes)
            starts = binning.mdl_starts(layout.table(rows.count(layout), 0))
        case _ if np.ndim(choice) == 1 and np.asarray(choice).dtype.kind in "iuf":
            return tuple(sorted({float(cut) for cut in choice if np.isfinite(cut)}))
        case _:
            raise BnkitError(
                f"Cannot bin {variable.name!r} by {choice!r}; give 'quantile', 'kmeans', "
                "'mdl' (which needs a target), a number of bins or a list of cuts."
            )
    return binning.cuts_at(values, starts, numbers.is_whole)
