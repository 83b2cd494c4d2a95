"""Dates and times as a few useful states."""

from typing import Any

import numpy as np
import pandas as pd

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_BAND_ENDS = (6, 10, 16, 20)  # night, morning peak, daytime, evening peak, evening
_BANDS = ("00:00 to 05:59", "06:00 to 09:59", "10:00 to 15:59", "16:00 to 19:59", "20:00 to 23:59")


def as_temporal(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """A column of Python dates or times in pandas' own type for them. Any other stays as it is."""
    is_text = len(column) > 0 and isinstance(column.iloc[0], str)  # the usual case, told quickly
    match None if is_text else pd.api.types.infer_dtype(column.dropna()):
        case "date" | "datetime":
            return pd.to_datetime(column)
        case "time" | "timedelta":
            return pd.to_timedelta(column.map(str, na_action="ignore"))
    return column


def part_names(name: str) -> list[str]:
    return [f"{name} {part}" for part in ("month", "weekday", "time of day")]


def date_parts(name: str, column: "pd.Series[Any]") -> dict[str, Any]:
    month, weekday = (
        _states(column.dt.month - 1, _MONTHS, column),
        _states(column.dt.day_of_week, _WEEKDAYS, column),
    )
    return dict(zip(part_names(name), (month, weekday, _bands(column.dt.hour, column))))


def time_of_day(column: "pd.Series[Any]") -> Any:
    """Times since midnight as bands of the day. Longer durations become hours."""
    hours = column.dt.total_seconds() / 3600
    return _bands(hours, column) if hours.dropna().between(0, 24, "left").all() else hours


def _bands(hours: "pd.Series[Any]", column: "pd.Series[Any]") -> Any:
    return _states(np.searchsorted(_BAND_ENDS, hours.fillna(0), side="right"), _BANDS, column)


def _states(codes: Any, labels: tuple[str, ...], column: "pd.Series[Any]") -> Any:
    codes = np.where(column.isna(), -1, codes).astype(np.int8)
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(labels)))
