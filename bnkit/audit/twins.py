"""Columns that say the same thing twice, which would give every finding a twin."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bnkit.audit.profiles import Profile, misses
from bnkit.data.column import Column
from bnkit.data.reading import Reading

MOST_COLUMNS = 200  # that are compared pair by pair
_SLIPS, _EVIDENCE = 0.02, 20  # the share of rows that may disagree, of at least so many that could
_SAME_ORDER = 0.995  # Spearman's correlation of two measures of one thing


def find_twins(table: pd.DataFrame, columns: Mapping[str, Profile]) -> dict[str, str]:
    """For each column that adds nothing to another, that other."""
    if len(columns) > MOST_COLUMNS:
        return {}
    parts = {name: _parts(table[name], column) for name, column in columns.items()}
    kept: dict[str, Profile] = {}
    twins = {}
    for name in sorted(columns, key=lambda name: (-len(parts[name]), -columns[name].sizes.sum())):
        found = [
            next((other for other, own in kept.items() if _are_twins(part, own)), None)
            for part in parts[name].values()
        ]
        if found and all(found):
            twins[name] = str(found[0])
        else:
            kept |= parts[name]
    return twins


def _parts(cells: pd.Series, column: Profile) -> dict[str, Profile]:
    """The variables that a column becomes: a date its month, weekday and time of day."""
    name = str(cells.name)
    if cells.dtype.kind not in "mM":
        return {name: column}
    is_date = cells.dtype.kind == "M"
    readings = (
        Reading("date").parts(name) if is_date else {name: Reading("time", part="time of day")}
    )
    raw = Column.of(cells)
    measured = {part: own.measure(raw).cells() for part, own in readings.items()}
    profiles = {part: Profile.of(pd.Series(own, name=part)) for part, own in measured.items()}
    return {part: own for part, own in profiles.items() if len(own.values) > 1}


def _are_twins(column: Profile, other: Profile) -> bool:
    if column.is_measured != other.is_measured:
        return False
    if not column.is_measured and abs(len(column.values) - len(other.values)) > 1:
        return False
    both = (column.codes >= 0) & (other.codes >= 0)
    if both.sum() < max((1 - _SLIPS) * column.sizes.sum(), _EVIDENCE):
        return False
    if column.is_measured:  # codes are ranks among the distinct values
        first, second = column.codes[both], other.codes[both]
        return bool(
            first.std() * second.std() and abs(np.corrcoef(first, second)[0, 1]) > _SAME_ORDER
        )
    crosstab = column.crosstab(other.codes)[:-1]
    blind_misses = min(misses(own.sum(axis=0, keepdims=True)) for own in (crosstab, crosstab.T))
    slips = max(misses(crosstab), misses(crosstab.T))
    return blind_misses >= _EVIDENCE and slips <= _SLIPS * blind_misses
