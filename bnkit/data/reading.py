"""How a column's cells are read. It is decided once, in training, and kept by the Variable."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from decimal import Decimal
from typing import Any, Self
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bnkit.data import parsing
from bnkit.data.column import Column, Origin
from bnkit.data.spellings import (
    GAP_WORDS,
    are_among,
    code_numbers,
    code_spellings,
    plain_texts,
    texts_of,
)
from bnkit.errors import BnkitError
from bnkit.labels import Label, plain

KINDS = ("text", "number", "truth", "date", "time", "duration")
SECONDS = {"s": 1, "min": 60, "h": 3600}  # in each unit of a duration
CLOCK_DIGITS = {"hhmmss": 1, "hhmm": 100}  # units of a time of day, by what makes them the first
DAY = pd.Timedelta(days=1)
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
BANDS = ("00:00 to 05:59", "06:00 to 09:59", "10:00 to 15:59", "16:00 to 19:59", "20:00 to 23:59")
DATE_PARTS = {"month": MONTHS, "weekday": WEEKDAYS, "time of day": BANDS}
_BAND_ENDS = (6, 10, 16, 20)  # night, morning peak, daytime, evening peak, evening
_TRUTHS = {0: False, 1: True}
_OFFSET = re.compile(r"[+-]\d\d:\d\d")

# By the name that pandas infers for a type: its kind, and how a label becomes a value again.
_KIND_OF_TYPE = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal"), "number"),
    **dict.fromkeys(("datetime64", "datetime", "date"), "date"),
    **dict.fromkeys(("timedelta64", "timedelta"), "duration"),
    "time": "time",
    "boolean": "truth",
}
_RESTORERS: dict[str, Callable[[Any], Any]] = {
    "floating": float,
    "decimal": lambda label: Decimal(str(label)),
    "interval": lambda label: _interval(label),
    "datetime64": pd.Timestamp,
    "date": lambda label: pd.Timestamp(label).date(),
    "timedelta64": pd.Timedelta,
    "time": lambda label: (pd.Timestamp(0) + pd.Timedelta(label)).time(),
}


@dataclass(frozen=True)
class Reading:
    kind: str = "text"  # one of KINDS, where "time" is a time of day
    gaps: tuple[Label, ...] = ()  # codes for a gap, such as -1
    verbatim: bool = False  # text is kept as written: NA is a state, and no spellings merge
    decimal: str | None = None
    marks: str = ""  # those of "." and "," whose meaning the training cells showed
    unit: str | None = None
    dayfirst: bool | None = None
    zone: str | None = None  # whose clock counts: a name, or an offset such as +08:00
    column: str | None = None  # the date column that the variable is a part of
    part: str | None = None  # and which of DATE_PARTS
    recode: tuple[tuple[str, Label], ...] = ()  # cells, each with the state that it stands for
    other: str | None = None  # the state that rare and new ones are pooled in
    among: str = ""  # of a study's target: the rows that it kept, in words
    cuts: tuple[float, ...] = ()  # where a study cuts the numbers, until a Variable has them
    dtype: str | None = None  # the type in which states came; see `restorer`

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        recode = tuple((str(cell), plain(state)) for cell, state in data.get("recode", ()))
        lists = {name: tuple(data.get(name, ())) for name in ("gaps", "cuts")}
        reading = cls(**{**data, **lists, "recode": recode})
        texts = (
            reading.marks,
            reading.among,
            reading.unit or "",
            reading.column or "",
            reading.zone or "",
            reading.dtype or "",
        )
        if not (
            all(isinstance(text, str) for text in texts)
            and reading.kind in KINDS
            and reading.decimal in (None, ".", ",")
            and reading.part in (None, *DATE_PARTS)
            and (reading.dtype is None or restorer(reading.dtype))
            and (reading.kind != "duration" or reading.unit in (None, *SECONDS))
            and (not reading.zone or is_zone(reading.zone))
        ):
            raise BnkitError(
                f"The saved description of how to read a column is not valid: {dict(data)}."
            )
        return reading

    def to_json(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        own = ((field.name, getattr(self, field.name), field.default) for field in fields(self))
        return dict(
            json.loads(
                json.dumps({name: value for name, value, default in own if value != default})
            )
        )

    def parts(self, name: str) -> dict[str, Self]:
        """The variables that a column of dates becomes."""
        return {f"{name} {part}": replace(self, column=name, part=part) for part in DATE_PARTS}

    def read(self, column: Column) -> Column:
        """The column with values of this kind. A gap or an unreadable cell is a missing value."""
        if self.kind == "text":
            return self._without_gaps(column)
        key = replace(self, column=None, part=None)
        if key not in column.parsed:
            column.parsed[key] = self._values(self._without_gaps(column))
        return replace(column, values=column.parsed[key])

    def measure(self, column: Column) -> Column:
        """Like `read`, but a date is one of its parts, a time a band, and a duration a number."""
        measured = self.measure_values(column)
        if measured.codes is None:
            return replace(column, values=measured.values)
        return replace(measured, codes=column.by_row(measured.codes, -1))

    def measure_values(self, column: Column) -> Column:
        """A row for each of the column's values."""
        values: Any = self.read(column).values
        if self.kind == "duration" and self.unit:
            return Column(values.total_seconds() / SECONDS[self.unit])
        if self.part is None:
            return Column(values)
        if self.part == "time of day":
            hours = values.hour if self.kind == "date" else values.seconds // 3600
            codes = np.searchsorted(_BAND_ENDS, hours, side="right")
        else:
            codes = values.month - 1 if self.part == "month" else values.day_of_week
        codes = np.where(values.isna(), -1, codes).astype(np.int8)
        return Column(pd.Index(DATE_PARTS[self.part]), codes, is_declared=True)

    def _without_gaps(self, column: Column) -> Column:
        values, is_gap = column.values, None
        if kind_of(values) == "number" and not self.verbatim:
            is_gap = values.isin(code_numbers(self.gaps)) if self.gaps else None
        elif values.dtype.kind in "mM":
            return column if not self.verbatim else replace(column, values=_index(texts_of(values)))
        elif self.gaps or (column.origin is not Origin.FRAME and kind_of(values) == "text"):
            words = (
                GAP_WORDS if column.origin.spells_gaps and not self.verbatim else frozenset([""])
            )
            is_gap = are_among(values, words | code_spellings(self.gaps))
        if self.verbatim and values.inferred_type != "string":
            values = pd.Index(texts_of(values).to_pandas())
        if is_gap is not None and is_gap.any():
            values = values.where(~is_gap)
        return column if values is column.values else replace(column, values=values)

    def _values(self, column: Column) -> pd.Index:
        values = column.values
        match self.kind:
            case "number":
                numbers = self._numbers(values)
                return (
                    numbers.where(~numbers.isin(code_numbers(self.gaps))) if self.gaps else numbers
                )
            case "truth" if kind_of(values) == "number":
                return _index(pa.array([_TRUTHS.get(value) for value in values], pa.bool_()))
            case "truth":
                return (
                    values if values.dtype.kind == "b" else _index(parsing.truths(_plain(values)))
                )
            case "date":
                return self._dates(values)
            case _:
                return self._spans(values, column.origin)

    def _numbers(self, values: pd.Index) -> pd.Index:
        if values.dtype.kind in "iuf":
            return values
        if kind_of(values) in ("number", "truth"):
            return _index(pa.array(values.to_numpy(float)))
        if values.dtype.kind == "m":
            return _index(pa.array(pd.TimedeltaIndex(values).total_seconds() / SECONDS["h"]))
        texts = _plain(values)
        if len(texts) and parsing.matching(texts, parsing.INTEGER).false_count == 0:
            return _index(texts.cast(pa.int64()))  # exactly, however long
        numbers = _first_that_reads(texts, parsing.PARSERS["number"], self.decimal == ",")
        if numbers.null_count:
            signs = pc.index_in(pc.ascii_lower(texts), pa.array(["inf", "-inf"]))
            numbers = pc.coalesce(numbers, pa.array([np.inf, -np.inf]).take(signs))
        if self.unit is not None:  # 50 km/h is not 50 mph
            is_other = pc.not_equal(parsing.units(texts), self.unit).fill_null(False)
            numbers = pc.if_else(is_other, None, numbers)
        if values.inferred_type == "string":
            return _index(numbers)
        typed = [value if isinstance(value, float) else None for value in values.tolist()]
        return _index(pc.coalesce(pa.array(typed, pa.float64()), numbers))

    def _dates(self, values: pd.Index) -> pd.Index:
        if isinstance(values, pd.DatetimeIndex) and values.tz is None:
            return values
        if isinstance(values, pd.DatetimeIndex):
            clocks = values.tz_localize(None)
            offsets = np.asarray((clocks - values.tz_convert(None)).total_seconds() / 60)
            return self._in_zone(clocks, offsets, np.full(len(values), str(values.tz) == "UTC"))
        texts = _plain(values)
        moments = _first_that_reads(texts, parsing.PARSERS["date"], self.dayfirst is False)
        if moments.null_count:
            moments = pc.coalesce(moments, parsing.day_numbers(texts))
        clocks = pd.DatetimeIndex(_index(moments))
        return clocks if self.zone is None else self._in_zone(clocks, *parsing.utc_offsets(texts))

    def _in_zone(
        self, clocks: pd.DatetimeIndex, offsets: NDArray[Any], is_utc: NDArray[Any]
    ) -> pd.Index:
        """The clocks of other zones as that of training. A date with no zone is local already."""
        if self.zone is None:
            return clocks
        instants = (clocks - pd.to_timedelta(offsets, unit="min")).tz_localize("UTC")
        local = instants.tz_convert(self.zone).tz_localize(None)
        is_local = np.isnan(offsets)
        if _OFFSET.fullmatch(self.zone):  # an hour off a bare offset is daylight saving
            is_local |= (np.abs((local - clocks).total_seconds()) == 3600) & ~is_utc
        return clocks.where(is_local, local)

    def _spans(self, values: pd.Index, origin: Origin) -> pd.Index:
        if values.dtype.kind == "m":
            spans = pd.TimedeltaIndex(values)
        else:
            numbers = np.asarray(Reading("number", decimal=self.decimal)._numbers(values), float)
            # A bare number is a spreadsheet's days, or else in the variable's own unit.
            in_days = origin is Origin.SHEET or self.unit is None
            seconds = numbers * (86400 if in_days else SECONDS.get(self.unit or "", 1))
            if self.unit in CLOCK_DIGITS:
                seconds = parsing.clock_seconds(numbers * CLOCK_DIGITS[self.unit])
            seconds[~(np.abs(seconds) < (86400 if self.kind == "time" else 9e9))] = np.nan
            bare = pa.array(np.round(seconds * 1e3) * 1e3, from_pandas=True).cast(pa.int64())
            parsed = pc.coalesce(parsing.spans(_plain(values)), bare.cast(parsing.CLOCK))
            spans = pd.TimedeltaIndex(_index(parsed))
        if self.kind == "time":
            return spans.where((spans >= pd.Timedelta(0)) & (spans <= DAY)) % DAY
        return spans


def kind_of(values: pd.Index) -> str:
    """Which of KINDS these values are by their type alone."""
    return _KIND_OF_TYPE.get(values.inferred_type, "text")


def type_of(values: pd.Index) -> str:
    return str(values.dtype) if isinstance(values, pd.PeriodIndex) else values.inferred_type


def restorer(dtype: str) -> Callable[[Any], Any] | None:
    """What gives a label the type that it came in, unless it has kept it."""
    if period := re.fullmatch(r"period\[(.+)\]", dtype):
        return lambda label: pd.Period(label.partition("/")[0], period[1])  # a week has two dates
    return _RESTORERS.get(dtype)


def implied_reading(states: Sequence[Label], is_binned: bool) -> Reading:
    """The reading of a variable that was written by hand or by another tool."""
    types = set(map(type, states))
    is_numeric = is_binned or types <= {int, float}
    return Reading("number" if is_numeric else "truth" if types == {bool} else "text")


def is_zone(name: str) -> bool:
    return name == "UTC" or bool(_OFFSET.fullmatch(name)) or name in available_timezones()


def _first_that_reads(
    texts: pa.Array, rivals: Sequence[parsing.Parser], prefers_second: bool
) -> pa.Array:
    first, second = rivals[::-1] if prefers_second else rivals
    values = first(texts)
    return pc.coalesce(values, second(texts)) if values.null_count else values


def _plain(values: pd.Index) -> pa.Array:
    return plain_texts(texts_of(values))


def _index(array: pa.Array) -> pd.Index:
    index: pd.Index = pd.Index(array.to_pandas())
    return index


def _interval(label: str) -> Any:
    """An interval of numbers. One of dates stays text."""
    match = re.fullmatch(r"([(\[])([-\d.einf+]+), ([-\d.einf+]+)([)\]])", label)
    if match is None:
        return label
    closed: Any = {"(]": "right", "[)": "left", "[]": "both", "()": "neither"}[match[1] + match[4]]
    left, right = pd.to_numeric([match[2], match[3]]).tolist()
    return pd.Interval(left, right, closed)
