"""When each row happened, as one of a few periods."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from bnkit.audit.column_names import OTHER_MOMENT, YEAR, words
from bnkit.audit.plan import Plan
from bnkit.data.column import Column
from bnkit.data.reading import Reading
from bnkit.data.source import Source
from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Ints
from bnkit.labels import Lookup, listing, natural_order, plain

MAX_PERIODS = 200
_UNITS = (("Y", 700), ("M", 60), ("D", 0))  # each, from a span of so many days
_YEARS = (1900, 2100)
_SORTS_BY_TIME = re.compile(
    r"(FY ?)?\d{4}([-/ ]?[QHW]?\d+)?|(?i:wave|period|week|year) ?\d+"
)  # 2024 Q1


@dataclass(frozen=True, eq=False)
class Periods:
    column: str
    moments: "pd.Series[Any]"  # dates, numbers or ordered states
    codes: Ints  # each row's period, or -1
    names: list[str]

    @classmethod
    def find(cls, table: pd.DataFrame, plan: Plan) -> Self | None:
        """The study's column, or else the first of dates or years that spans two periods."""
        if isinstance(plan.time, str):
            found = cls.of(table[Source.of(table).column(plan.time)])
            if not 2 <= len(found.names) <= MAX_PERIODS:
                raise BnkitError(
                    f"{found.column!r} has {len(found.names):,} periods, and time needs from 2 to "
                    f"{MAX_PERIODS}. It takes dates, years or named periods."
                )
            return found
        names = [name for name in table if plan.time and _tells_when(table[name])]
        names.sort(key=lambda name: table[name].dtype.kind != "M")
        candidates = (cls.of(table[name]) for name in names)
        return next((own for own in candidates if 2 <= len(own.names) <= MAX_PERIODS), None)

    @classmethod
    def of(cls, cells: "pd.Series[Any]") -> Self:
        moments = periods = _in_order(cells)
        if moments.dtype.kind == "M":
            span = np.ptp(moments.quantile([0.001, 0.999]).to_numpy())  # a slip sets no scale
            unit = next(unit for unit, days in _UNITS if not span < np.timedelta64(days, "D"))
            periods = moments.dt.to_period(unit)
        codes, distinct = pd.factorize(periods, sort=True)
        return cls(
            str(cells.name), moments, codes.astype(np.int64), [str(plain(p)) for p in distinct]
        )

    def moment(self, typed: Any) -> Any:
        """What the user means by a date, a year or a period."""
        if isinstance(self.moments.dtype, pd.CategoricalDtype):
            states = list(self.moments.cat.categories)
            return states[Lookup(list(map(plain, states))).require(typed, "period")]
        try:
            if self.moments.dtype.kind == "M":
                return pd.to_datetime(str(typed), format="ISO8601")
            return float(typed)
        except (TypeError, ValueError):
            example = "2018 or 2018-07-01" if self.moments.dtype.kind == "M" else self.names[-1]
            raise BnkitError(
                f"A time in {self.column!r} is written like {example}, not {typed!r}."
            ) from None

    def split_at(self, typed: Any) -> Self:
        """As two periods."""
        is_later = (self.moments >= self.moment(typed)).to_numpy(bool, na_value=False)
        codes = np.where(self.codes < 0, -1, is_later)
        if not ((codes == 0).any() and is_later.any()):
            raise BnkitError(
                f"{self.column!r} runs from {self.names[0]} to {self.names[-1]}, so {typed} "
                "leaves no rows on one side."
            )
        return replace(self, codes=codes, names=[f"before {typed}", f"from {typed}"])


def _tells_when(cells: "pd.Series[Any]") -> bool:
    """A date of birth, or the year that a car was made, is no time of the event."""
    name = words(cells.name)
    if OTHER_MOMENT.search(name) or cells.notna().mean() < 0.5:
        return False
    if cells.dtype.kind in "iuf":
        return bool(YEAR.search(name) and cells.dropna().between(*_YEARS).all())
    return cells.dtype.kind == "M"


def _in_order(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    if cells.dtype.kind == "M":
        return pd.Series(cells.dt.tz_localize(None))
    if cells.dtype.kind in "iuf" or getattr(cells.dtype, "ordered", False):
        return cells
    column = Column.of(cells)
    dates = Reading("date").read(column).cells()
    others = Reading("date", dayfirst=False).read(column).cells()
    if np.count_nonzero(dates.notna()) == cells.notna().sum() and dates.equals(others):
        return pd.Series(dates, cells.index)
    labels = cells.astype(object).map(plain, na_action="ignore")
    states = natural_order(set(labels.dropna()))
    if not all(_SORTS_BY_TIME.fullmatch(str(state)) for state in states):
        raise BnkitError(
            f"The order in time of {listing(states, 4)} in {cells.name!r} is not clear. Give "
            "dates, years, periods that start with their year, or an ordered Categorical."
        )
    return labels.astype(pd.CategoricalDtype(states, ordered=True))
