"""Finding the rows that belong to one crash."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bnkit.audit.column_names import CRASH, ID, MAYBE_ID, PLACE, QUANTITY
from bnkit.audit.identifiers import is_named_as_id
from bnkit.audit.profiles import Counts, Profile, class_changes, misses
from bnkit.data.column import Batch, Column
from bnkit.data.source import Source
from bnkit.errors import notify

_MOST_ROWS_IN_A_CRASH = 10  # on average
_AGES = 100  # so few numbers that tell the class are likelier to be a quantity than ids
_PEEK, _SAMPLE_ROWS = (
    1000,
    100_000,
)  # of a piece: to find columns that may be ids, and to judge them


def group_of(source: Source, target: Any, group: Any) -> Any:
    """The groups that the user gave, or else the column that holds a crash's id, if one does."""
    if group is not None or target is None:
        return None if group is False else group
    target = source.column(target)
    varied = source.parts.sum(_varied_columns)
    candidates = [name for name in source.names if name in varied and name != target]
    if not candidates:
        return None
    selection = source.every_row.select([target, *candidates])

    def judge(batch: Batch) -> list[str | None]:
        rows = batch.take(np.arange(min(batch.length, _SAMPLE_ROWS)))
        cells = {
            name: pd.Series(column.cells(), name=name) for name, column in rows.columns.items()
        }
        outcome, *columns = (Profile.of(own.mask(own.isin([""]))) for own in cells.values())
        return (
            [find_crash_id(dict(zip(candidates, columns)), outcome.as_classes())]
            if rows.length
            else []
        )

    found = next(filter(None, selection.parts.sum(judge)), None)
    if found is not None:
        notify(f"Took the rows with one {found!r} as one crash; if that is wrong, set group=False.")
    return found


def find_shared_moments(table: pd.DataFrame, columns: Mapping[str, Profile]) -> list[str]:
    """The columns of date, time and place that tie rows together in a table with no crash id."""
    dates = [name for name in columns if table[name].dtype.kind == "M"][:1]
    times = [name for name in columns if table[name].dtype.kind == "m"][:1]
    if not dates or not (times or table[dates[0]].dt.minute.any()):
        return []
    moments = table.groupby(dates + times, dropna=True).ngroup().fillna(-1).to_numpy()
    order = np.argsort(moments, kind="stable")
    is_pair = (np.diff(moments[order]) == 0) & (moments[order[1:]] >= 0)
    first, second = order[:-1][is_pair], order[1:][is_pair]

    def is_place(column: Profile) -> bool:
        """Rows of one moment agree on it far more often than others do."""
        by_chance = ((column.sizes / len(table)) ** 2).sum()
        agreement = (
            (column.codes[first] == column.codes[second]) & (column.codes[first] >= 0)
        ).mean()
        is_named = PLACE.search(column.words) and agreement > 2 * by_chance
        return bool(is_named or agreement > max(0.8, 3 * by_chance))

    others = (name for name in columns if name not in dates + times and len(first))
    places = [name for name in others if is_place(columns[name])]
    key = dates + times + places
    crashes = table.groupby(key, dropna=False, observed=True).ngroups
    is_shared = 0.98 * len(table) > crashes >= len(table) / _MOST_ROWS_IN_A_CRASH
    return key if places and is_shared else []


def _varied_columns(part: Batch | pd.DataFrame) -> dict[str, bool]:
    """The columns whose first rows have values enough to be ids."""
    if isinstance(part, Batch):
        heads = {name: column.take(slice(_PEEK)) for name, column in part.columns.items()}
    else:
        wanted = [
            at for at, kind in enumerate(part.dtypes)
            if not isinstance(kind, pd.CategoricalDtype)
            or _MOST_ROWS_IN_A_CRASH * len(kind.categories) >= min(len(part), _PEEK)
        ]  # fmt: skip
        heads = {}
        for name, cells in part.iloc[:_PEEK, wanted].items():
            if pd.api.types.infer_dtype(cells) in ("string", "integer", "floating", "categorical"):
                heads[str(name)] = Column.of(cells)

    def is_varied(column: Column) -> bool:
        values, codes = column.coded()
        is_fractional = values.dtype.kind == "f" and (values.to_numpy() % 1).any()
        return (
            not is_fractional and _MOST_ROWS_IN_A_CRASH * len(np.unique(codes)) >= len(codes) >= 20
        )

    return {name: True for name, column in heads.items() if is_varied(column)}


def find_crash_id(columns: Mapping[str, Profile], classes: Counts) -> str | None:
    """The column that ties a few rows together, which share their class or are named as a crash."""
    found = [name for name, column in columns.items() if _ties_rows_together(column, classes)]
    return max(
        found,
        key=lambda name: (is_named_as_id(columns[name]), len(columns[name].values)),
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
    if CRASH.search(column.words) and is_named_as_id(column) and distinct >= 20:
        return True  # the casualties of one crash differ, but they are related all the same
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
    is_quantity = not column.is_text and (distinct <= _AGES or QUANTITY.search(column.words))
    return bool(distinct >= 20 and misses_by_chance >= 10 and shuffled and not is_quantity)
