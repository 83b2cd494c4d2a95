"""Telling the columns that name rows from those that describe them."""

import numpy as np
import pandas as pd

from bnkit.audit.column_names import ID, MAYBE_ID, TIME
from bnkit.audit.profiles import Counts, Profile
from bnkit.data.variable import MAX_STATES


def why_identifier(column: Profile, crashes: Counts | None, cases_per_row: float) -> str | None:
    """The reason to take a column for an id or free text, if there is one.

    `crashes` numbers each row's crash, where rows share one.
    """
    rows = int(column.sizes.sum())
    if crashes is not None and (column.is_text or column.is_whole):
        filled = column.codes >= 0
        pairs = len(pd.unique((crashes * len(column.values) + column.codes)[filled]))
        if is_named_as_id(column) and rows - pairs < 0.05 * (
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


def is_named_as_id(column: Profile) -> bool:
    return bool(ID.search(column.words) or MAYBE_ID.search(column.words))


def _is_unrepeated_text(column: Profile, variety: float) -> bool:
    distinct, named = len(column.values), is_named_as_id(column)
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
