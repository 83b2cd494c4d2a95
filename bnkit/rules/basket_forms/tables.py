"""Baskets as tables: long, of padded rows, or with a column for each item."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data.column import Batch, Column
from bnkit.data.reading import Reading
from bnkit.data.source import Source
from bnkit.data.spellings import GAP_WORDS, are_among, texts_of
from bnkit.errors import BnkitError, notify
from bnkit.kernels.compiler import Flags, Floats, Ints
from bnkit.labels import listing, one_or_many
from bnkit.rules.basket_forms import signs
from bnkit.rules.basket_forms.lines import cells_of, separator_of
from bnkit.rules.basket_forms.lists import PEEK, from_lists
from bnkit.rules.baskets import Baskets

_MOST_AMOUNTS = 20  # distinct ones, of an item that nearly every basket holds
_NEARLY_ALL = 0.9


def from_table(source: Source, basket: Any, item: Any, weight: str | None = None) -> Baskets:
    """The arguments are those of `baskets`. `weight` names a column of the rows' weights."""
    if basket is not None and item is None:
        raise BnkitError("With basket= (--basket), name the column of items with item= (--item).")
    keys = [] if basket is None else [_column(source, name) for name in one_or_many(basket)]
    names = None if item is None else [*keys, _column(source, item)]
    if names is not None and names[-1] in keys:
        raise BnkitError(f"{names[-1]!r} cannot be both the basket and the item.")
    parts = list(source.select(names, weight).parts)
    rows = Batch.joined(parts)
    weights = None if parts[0].weights is None else np.concatenate([p.weights for p in parts])
    if not rows.length or not rows.columns:
        raise BnkitError("The baskets hold no items.")
    columns = {
        name: _as_texts(own, source.options.reading(name), is_long=bool(keys))
        for name, own in rows.columns.items()
    }
    if names is not None and keys:
        if weights is not None:
            raise BnkitError("The rows of a long table are items, so they cannot weigh baskets.")
        return _from_long([columns[name] for name in keys], columns[names[-1]])
    return replace(_from_wide(columns, is_item_named=item is not None), weights=weights)


def from_sparse(matrix: Any, names: Iterable[Any]) -> Baskets:
    """A scipy matrix with a row for each basket."""
    rows = matrix.tocsr()
    codes = np.where(_are_positive(rows.data), rows.indices, -1)
    return Baskets.of(pd.Index(names, tupleize_cols=False), codes, np.diff(rows.indptr))


def from_sparse_columns(frame: pd.DataFrame) -> Baskets:
    columns: list[Any] = [column.array for _, column in frame.items()]
    holders = [own.sp_index.indices[_are_positive(own.sp_values)] for own in columns]
    return Baskets.of_holders(frame.columns, holders, len(frame))


def _are_positive(amounts: Any) -> Flags:
    if (amounts < 0).any():
        raise BnkitError("The table has negative numbers, which are neither ticks nor quantities.")
    return np.asarray(amounts > 0)


def _column(source: Source, typed: Any) -> str:
    """A table with no names of its own takes positions."""
    is_position = isinstance(typed, int) and not source.is_named and str(typed) not in source.names
    return source.column(f"x{typed}" if is_position else typed)


def _as_texts(column: Column, reading: Reading, is_long: bool) -> Column:
    """The column as codes of trimmed texts. In a long table's file, a word like NA is a gap."""
    values, codes = column.coded()
    texts = pd.Series(texts_of(values).to_pandas()).str.strip()
    is_gap = texts.isin(["", *map(str, reading.gaps)])
    if is_long and column.origin.spells_gaps and not reading.verbatim:
        is_gap |= are_among(values, GAP_WORDS)
    numbers, distinct = pd.factorize(texts.mask(is_gap))
    return Column(pd.Index(distinct), Column(values, codes).by_row(numbers, -1))


def _from_long(keys: list[Column], items: Column) -> Baskets:
    """The baskets come in the order of their ids, as from pandas' groupby."""
    ranks = np.array([_ranks(key) for key in keys])
    is_known = ranks.min(axis=0) >= 0
    if not is_known.all():
        notify(f"Left out the rows that name no basket: {np.count_nonzero(~is_known):,}.")
    rows = np.zeros(np.count_nonzero(is_known), np.int64)
    for own in ranks[:, is_known]:
        rows = pd.factorize(rows * (own.max(initial=0) + 1) + own, sort=True)[0]
    labels, codes = items.coded()
    return Baskets.of_pairs(labels, codes[is_known], rows, rows.max(initial=-1) + 1)


def _ranks(key: Column) -> Ints:
    ids, codes = key.coded()
    try:
        order = ids.astype(float).argsort(kind="stable")
    except ValueError:
        order = ids.argsort()
    return np.asarray(np.append(order.argsort(), -1)[codes])


def _from_wide(columns: dict[str, Column], is_item_named: bool) -> Baskets:
    (first, ids), *others = columns.items()
    if others and _is_id(first, ids, dict(others)):
        notify(f"Left out the column {first!r}, which holds no items.")
        columns = dict(others)
    (name, column), *others = columns.items()
    if is_item_named or not (others or signs.are_ticks(column.values)):
        return _from_texts(name, column, is_item_named)
    if signs.are_slots(list(columns)) and not all(
        signs.are_ticks(c.values) for c in columns.values()
    ):
        padded = _from_padded(list(columns.values()))
        if padded is not None:
            return padded
    holders = [np.flatnonzero(_is_held(*entry)) for entry in columns.items()]
    is_full = [len(own) == len(column) > 1 for own in holders]
    if all(is_full) or (any(is_full[1:]) and _rises(column)):
        raise BnkitError(
            f"Too few cells are blank or 0 for ticks or quantities; {signs.LONG_TABLE}."
        )
    return Baskets.of_holders(pd.Index(list(columns)), holders, len(column))


def _rises(column: Column) -> bool:
    """Whether its numbers never fall, as a long table's ids and unlike quantities."""
    values, codes = column.coded()
    steps = np.diff(np.append(_amounts(values), np.nan)[codes])
    return bool((steps >= 0).all() and np.count_nonzero(steps) > 1)


def _is_id(name: str, column: Column, others: dict[str, Column]) -> bool:
    """Whether the first column names the baskets or, before padded rows, counts their items."""
    values, codes = column.coded()
    if signs.are_slots([name, *others]):
        return len(values) == len(codes) > _MOST_AMOUNTS and signs.are_numbered(
            values[:PEEK].tolist()
        )
    are_numbers = bool(values.str.fullmatch(signs.NUMBER.pattern).all())
    if len(values) == len(codes) and not signs.are_ticks(values[:PEEK]):
        is_numbered = len(values) > 3 and signs.are_numbered(values[:PEEK].tolist())
        are_others_ticks = all(signs.are_ticks(own.values[:PEEK]) for own in others.values())
        if signs.is_named_as_id(name) or is_numbered or signs.are_slots(list(others)):
            return True
        return are_others_ticks and (not are_numbers or len(values) > _MOST_AMOUNTS)
    if not (are_numbers and signs.are_slots(list(others))):
        return False
    sizes = sum(own.coded()[1] >= 0 for own in others.values())
    return bool((np.append(_amounts(values), 0)[codes] == sizes).all())


def _from_texts(name: str, column: Column, is_named: bool) -> Baskets:
    """Each cell is a basket, such as "tea, milk"."""
    texts, place = column.cells().fillna("").tolist(), f"the column {name!r}"
    separator = separator_of(texts[:PEEK], place)
    if separator == " " and not is_named:
        raise BnkitError(f"The cells of {place} are not lists of items; {signs.LONG_TABLE}.")
    if all(text[:1] + text[-1:] in ("[]", "{}", "") for text in texts):  # lists, saved as text
        rows = cells_of((text[1:-1] for text in texts), ",", place)
        return from_lists([cell.strip().strip("'") for cell in row] for row in rows)
    return from_lists(cells_of(texts, separator, place))


def _from_padded(columns: list[Column]) -> Baskets | None:
    """Rows of items in numbered columns, or None if the cells are quantities."""
    labels, codes = Column.joined(columns).coded()
    grid = codes.reshape(len(columns), -1).T
    ordered = np.sort(grid[:PEEK], axis=1)
    is_item = np.append(~labels.str.lower().isin(signs.UNTICKED), False)
    repeats = ((np.diff(ordered) == 0) & is_item[ordered[:, 1:]]).any(axis=1)
    amounts = _amounts(labels)
    if not np.isnan(amounts).any():
        is_packed = (np.diff(is_item[grid].astype(np.int8)) <= 0).all()
        if not is_packed and (np.diff(ordered) == 0).any():
            return None
        if (amounts <= 0).any() or (amounts % 1).any() or not is_packed:
            raise BnkitError(
                "These numbers may be quantities or the items themselves; name the columns if they "
                "are quantities, and give lists of items if they are items."
            )
    if repeats.mean() > 0.5:
        raise BnkitError("Most rows hold a value twice, so this is a table and not baskets.")
    lengths = np.full(len(grid), len(columns))
    return Baskets.of(labels, grid.ravel(), lengths, may_be_padded=True)


def _is_held(name: str, column: Column) -> Flags:
    """By row, whether it has the column's item: by a tick, or a quantity above 0."""
    values, codes = column.coded()
    amounts = _amounts(values)
    is_used = np.bincount(codes[codes >= 0], minlength=len(values)) > 0
    words = values[np.isnan(amounts) & is_used]
    others = values[is_used & ~np.isnan(amounts)]
    if len(words) == 1 and {*others.str.lower()} <= GAP_WORDS | {"0"}:  # a tick-box's own word
        amounts = np.nan_to_num(amounts, nan=1)
    elif len(words) or (amounts[is_used] < 0).any():
        odd = words if len(words) else values[amounts < 0]
        raise BnkitError(
            f"The column {name!r} holds {listing(odd, 3)}, and not ticks or quantities. Leave it "
            f"out; or {signs.LONG_TABLE}; or for padded rows, read them with no header."
        )
    is_held: Flags = np.append(amounts > 0, False)[codes]
    is_varied = is_used.sum() > _MOST_AMOUNTS and is_held.mean() > _NEARLY_ALL
    if is_varied or (signs.is_named_as_id(name) and (amounts[is_used] > 1).any()):
        raise BnkitError(
            f"The column {name!r} holds ids or measurements. Leave it out; or {signs.LONG_TABLE}."
        )
    return is_held


def _amounts(texts: pd.Index) -> Floats:
    """The quantity that each text stands for, or NaN."""

    def amount(text: str) -> float:
        if signs.NUMBER.fullmatch(text):
            return float(text.replace(",", "."))
        return float(text in signs.TICKED) if text in signs.TICKS else np.nan

    return np.array([amount(text.lower()) for text in texts.tolist()], float)
