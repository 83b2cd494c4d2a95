"""Baskets as collections of items."""

import reprlib
from collections.abc import Iterable, Mapping, Set, Sized
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.rules.basket_forms import signs
from bnkit.rules.baskets import Baskets

PEEK = 100  # baskets, by which their form is judged


def from_lists(data: Iterable[Any]) -> Baskets:
    items: list[Any] = []
    ends = [0]
    for basket in data:
        items.extend(basket if isinstance(basket, list | tuple | set) else _items_in(basket))
        ends.append(len(items))
    try:
        codes, labels = pd.factorize(np.fromiter(items, object, len(items)))
    except TypeError as error:
        raise BnkitTypeError(f"An item must be a name or a number ({error}).") from error
    lengths = np.diff(ends)
    if items and (lengths == 2).all() and not isinstance(basket, Set):
        pairs = [[str(cell) for cell in items[at : at + 2]] for at in ends[:-1][:PEEK]]
        if signs.are_long(pairs) and not any(item[-1:].isdigit() for _, item in pairs):
            raise BnkitError(
                "These look like (basket, item) pairs; use baskets(pairs, basket=0, item=1). "
                "If each is a basket of two items, give them as sets."
            )
    names = pd.Index(labels, dtype=object, tupleize_cols=False)
    return unless_ticks(Baskets.of(names, codes, lengths, may_be_padded=True), lengths)


def from_arrow(lists: pa.ChunkedArray) -> Baskets:
    """An Arrow or Polars column of lists."""
    whole = lists.combine_chunks()
    items, lengths = whole.flatten().dictionary_encode(), whole.value_lengths().fill_null(0)
    labels, codes = pd.Index(items.dictionary.to_pandas()), items.indices.fill_null(-1)
    return unless_ticks(Baskets.of(labels, codes, lengths, may_be_padded=True), lengths)


def unless_ticks(baskets: Baskets, lengths: Any) -> Baskets:
    """Refuse the rows of a one-hot or quantity table, whose cells are no items."""
    written = np.asarray(lengths)
    if np.ptp(written) or written[0] < 2:
        return baskets
    names = baskets.names[:PEEK].tolist()
    repeats = (np.diff(baskets.contents.starts) < written).mean() > 0.5
    are_amounts = "0" in names and all(map(signs.NUMBER.fullmatch, names))
    are_flags = set(names) <= {"0", "1", "True", "False"}
    if (are_flags and (written[0] > 2 or len(written) > 2)) or (are_amounts and repeats):
        raise BnkitError(
            "These rows hold ticks or quantities, and not the names of items; "
            "give baskets() a table whose columns are named for the items."
        )
    return baskets


def _items_in(basket: Any) -> Iterable[Any]:
    """A gap is an empty basket, and a mapping gives each item's quantity."""
    if isinstance(basket, Mapping):
        amounts = {item: own for item, own in basket.items() if own is not None}
        if all(isinstance(own, Real | np.bool_) and not own < 0 for own in amounts.values()):
            return [item for item, own in amounts.items() if own > 0]
    elif isinstance(basket, Iterable) and not isinstance(basket, str | bytes | pd.DataFrame):
        return basket
    elif not isinstance(basket, Sized) and pd.isna(basket):
        return ()
    advice = "; split each text into its items, or use read_baskets" * isinstance(basket, str)
    raise BnkitTypeError(f"A basket is a list or set of items, not {reprlib.repr(basket)}{advice}.")
