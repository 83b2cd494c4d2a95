"""Telling the columns that name rows from those that describe them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bnkit.audit.column_names import ID, MAYBE_ID, TIME
from bnkit.audit.profiles import Counts, Profile, class_changes, misses
from bnkit.data.variable import MAX_STATES

_MOST_ROWS_IN_A_CRASH = 10  # on average


def why_identifier(column: Profile, crashes: Counts | None, cases_per_row: float) -> str | None:
    """The reason to take a column for an id or free text, if there is one.

    `crashes` numbers each row's crash, where rows share one.
    """
    rows = int(column.sizes.sum())
    if crashes is not None and (column.is_text or column.is_whole):
        filled = column.codes >= 0
        pairs = len(pd.unique((crashes * len(column.values) + column.codes)[filled]))
        if _is_named_as_id(column) and rows - pairs < 0.05 * (
            rows - len(pd.unique(crashes[filled]))
        ):
            return "it only tells the rows of one crash apart"
        rows = pairs  # what a crash repeats on each of its rows was written once
    variety = len(column.values) / (rows * cases_per_row)
    if column.is_text and _is_unrepeated_text(column, variety):
        if np.mean([len(str(value).split()) for value in column.values[:100]]) > 3:
            return "it is free text, which seldom repeats"
        return "it is an id or a name, which seldom repeats"
    if column.is_whole and _is_reference_number(column, variety):
        return "it is an id or a reference number, not a quantity"
    return None


def why_too_varied(column: Profile) -> str | None:
    if column.is_text and len(column.values) > MAX_STATES:
        return f"it has {len(column.values):,} different values, and the limit is {MAX_STATES:,}"
    return None


def find_crash_id(columns: Mapping[str, Profile], classes: Counts) -> str | None:
    """The column whose values tie a few rows together that always share their class."""
    found = [name for name, column in columns.items() if _ties_rows_together(column, classes)]
    return max(
        found,
        key=lambda name: (_is_named_as_id(columns[name]), len(columns[name].values)),
        default=None,
    )


def crash_numbers(group: pd.Series) -> Counts | None:
    """Each row's group as a number, if the groups are small enough to be crashes."""
    numbers, ids = pd.factorize(group, use_na_sentinel=False)
    return numbers if len(group) <= _MOST_ROWS_IN_A_CRASH * len(ids) else None


def _ties_rows_together(column: Profile, classes: Counts) -> bool:
    rows, distinct = column.sizes.sum(), len(column.values)
    if not (column.is_text or column.is_whole) or rows < 0.9 * len(classes):
        return False
    if not distinct < rows <= _MOST_ROWS_IN_A_CRASH * distinct:
        return False
    crosstab = column.crosstab(classes)[:-1]
    shares = crosstab.sum(axis=0) / max(crosstab.sum(), 1)
    repeats = crosstab.sum() - crosstab.any(axis=1).sum()
    misses_by_chance = repeats * (1 - shares.max())
    if misses(crosstab) > 0.02 * misses_by_chance:
        return False
    if ID.search(column.words) or (MAYBE_ID.search(column.words) and misses_by_chance >= 2):
        return distinct > len(shares)
    # A measurement that separates the classes agrees with itself too, but in long runs.
    shuffled = column.is_text or class_changes(crosstab) >= 10
    return bool(distinct >= 20 and misses_by_chance >= 10 and shuffled)


def _is_named_as_id(column: Profile) -> bool:
    return bool(ID.search(column.words) or MAYBE_ID.search(column.words))


def _is_unrepeated_text(column: Profile, variety: float) -> bool:
    distinct, named = len(column.values), _is_named_as_id(column)
    if distinct > 20:
        return variety > (0.25 if named else 0.5)
    return variety == 1 and distinct >= (3 if named else 8)


def _is_reference_number(column: Profile, variety: float) -> bool:
    numbers, distinct = column.numbers, len(column.values)
    if ID.search(column.words):
        return column.is_measured or variety == 1
    if TIME.search(column.words) or not np.isfinite(numbers).all():
        return False
    if numbers[0] >= 1e8 and numbers[-1] < 2 * numbers[0] and variety > 0.25:
        return True  # nine digits or more, of which the first hardly change
    if variety < 0.98:
        return False
    counts_rows = numbers[0] in (0, 1) and numbers[-1] - numbers[0] == distinct - 1
    # As at birthdays, so many measurements in so narrow a range would often coincide.
    repeats_by_chance = distinct**2 / (2 * (numbers[-1] - numbers[0] + 1))
    named = MAYBE_ID.search(column.words) is not None
    return bool(repeats_by_chance >= 40 or (distinct >= 20 and (counts_rows or named)))
