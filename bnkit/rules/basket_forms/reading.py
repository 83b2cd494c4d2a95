"""`baskets` and `read_baskets`."""

import os
import reprlib
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bnkit.data.readers.options import Codes, ReadOptions
from bnkit.data.source import Source, in_memory_frame
from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.files import PathLike
from bnkit.labels import Lookup
from bnkit.rules.basket_forms import signs
from bnkit.rules.basket_forms.files import from_file
from bnkit.rules.basket_forms.lists import PEEK, from_arrow, from_lists
from bnkit.rules.basket_forms.tables import from_sparse, from_sparse_columns, from_table
from bnkit.rules.baskets import Baskets


def baskets(
    data: Any, *, basket: Any = None, item: Any = None, names: Sequence[Any] | None = None
) -> Baskets:
    """Baskets from any of the forms in which they are held. What is none of them is refused.

    Parameters
    ----------
    data : lists, a table, a sparse matrix or a file
        A list, Series, mapping or other iterable of baskets, each a collection of items or a
        mapping of items to quantities; a table of padded rows, whose columns are numbered; a
        one-hot, tick-box or quantity table, dense or sparse; or a long table.
    basket : a column or several, optional
        Of a long table: what the rows of one basket share. The baskets are sorted by it.
    item : column, optional
        Of a long table: each row's item. Without `basket`, each cell is a whole basket.
    names : list, optional
        The items of a matrix's columns. By default, their positions.

    Returns
    -------
    Baskets
        An item is its name as text, and counts once in a basket. Gaps are no items.

    Examples
    --------
    >>> import bnkit
    >>> sales = {"receipt": [1, 1, 2], "product": ["tea", "milk", "tea"]}
    >>> list(bnkit.baskets(sales, basket="receipt", item="product"))
    [['milk', 'tea'], ['tea']]
    >>> bnkit.baskets({"tea": [2, 1, 0], "milk": [1, 0, 0]})
    <3 baskets of 2 items: 'tea', 'milk'>
    """
    is_matrix = hasattr(data, "tocsr") or (isinstance(data, np.ndarray) and data.ndim == 2)
    if names is not None and not (is_matrix and data.shape[1:] == (len(names),)):
        raise BnkitError("names= takes one name for each column of a matrix.")
    has_columns = basket is not None or item is not None
    if isinstance(data, Baskets) and not has_columns:
        return data
    if isinstance(data, str | os.PathLike):
        return from_file(data, ReadOptions(), basket, item)
    if hasattr(data, "tocsr") and not has_columns:
        return from_sparse(data, range(data.shape[1]) if names is None else names)
    if is_matrix and not hasattr(data, "tocsr"):
        data = pd.DataFrame(data, columns=None if names is None else list(names))
    elif are_lists(data) and not has_columns:
        return _from_collection(data)
    elif are_lists(data):
        data = pd.DataFrame(data if isinstance(data, pd.Series) else list(data))
    elif not (_is_table(data) or isinstance(data, Mapping)):
        raise BnkitTypeError(f"Expected baskets or a table, not {reprlib.repr(data)}.")
    if isinstance(data, Source) or hasattr(data, "to_delayed"):
        return from_table(Source.of(data), basket, item)
    if isinstance(data, Mapping) and not all(map(_is_collection, data.values())):
        raise BnkitTypeError(f"Expected baskets or columns by name, not {reprlib.repr(data)}.")
    if isinstance(data, Mapping) and not has_columns and _holds_only_names(data):
        return from_lists(data.values())
    if hasattr(data, "to_arrow"):  # a Polars frame, whose lists pandas cannot take as they stream
        data = data.to_arrow()
    return _from_frame(in_memory_frame(data), basket, item)


def read_baskets(
    path: PathLike,
    *,
    basket: Any = None,
    item: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    missing: Codes = (),
    sheet: str | int | None = None,
) -> Baskets:
    """Read a file of one basket a line, gzipped or not, or a table in any form of `baskets`.

    Parameters
    ----------
    path : str or path
    basket, item : columns, optional
        Of a long table, as for `baskets`.
    separator : str, optional
        The character between items. By default a tab, ";", "|" or ",", or with none a space.
    header_row : int, optional
        The line of the header, from 1. With 0, every line is a basket and every cell an item.
    encoding, missing, sheet
        As for `read_table`.

    Returns
    -------
    Baskets
        Without the blank lines.

    Examples
    --------
    >>> from pathlib import Path
    >>> import bnkit
    >>> _ = Path("sales.txt").write_text("green tea,milk\\ngreen tea\\n")
    >>> list(bnkit.read_baskets("sales.txt"))
    [['green tea', 'milk'], ['green tea']]
    """
    if not isinstance(path, str | os.PathLike):
        raise BnkitTypeError(f"A file's path cannot be a {type(path).__name__}; use baskets().")
    options = ReadOptions(missing, encoding, sheet, separator, header_row=header_row)
    return from_file(path, options, basket, item)


def are_lists(data: Any) -> bool:
    """Whether it is a collection of baskets, if it is baskets at all, and so is no table."""
    if isinstance(data, Mapping):
        own = list(data.values())
        if not all(map(_is_collection, own)) or any(
            isinstance(o, pd.Series | Mapping) for o in own
        ):
            return False
        return any(isinstance(one, Set) for one in own) or len(set(map(len, own))) > 1
    return isinstance(data, Iterable) and not (
        isinstance(data, str | bytes) or _is_table(data) or getattr(data, "ndim", 1) != 1
    )


def _is_table(data: Any) -> bool:
    return isinstance(data, Source) or hasattr(type(data), "columns")


def _is_collection(cell: Any) -> bool:
    return hasattr(cell, "__len__") and not isinstance(cell, str | bytes)


def _holds_only_names(data: Mapping[Any, Any]) -> bool:
    """Whether a mapping with values of one length is baskets by their ids, and not columns."""
    ids = list(map(str, data))
    return signs.are_numbered(ids) and all(
        _is_collection(own)
        and len(set(map(str, own))) == len(own)
        and all(isinstance(cell, str) and not signs.are_ticks([cell]) for cell in own)
        for own in data.values()
    )


def _from_collection(data: Any) -> Baskets:
    if isinstance(data, Mapping):
        return from_lists(data.values())
    if isinstance(data, pa.Array) or (
        hasattr(data, "__arrow_c_stream__") and not isinstance(data, pd.Series)
    ):
        column = pa.chunked_array(data)
        is_lists = hasattr(column.type, "value_field")
        return from_arrow(column) if is_lists else from_lists(column.to_pylist())
    return from_lists(data)


def _from_frame(frame: pd.DataFrame, basket: Any, item: Any) -> Baskets:
    kinds = frame.dtypes.tolist()
    if item is basket is None and kinds and all(map(_is_sparse, kinds)):
        return from_sparse_columns(frame)
    lists = [
        at
        for at, kind in enumerate(kinds)
        if kind.kind == "O" and any(map(_is_collection, frame.iloc[:PEEK, at]))
    ]
    if item is not None and lists:
        named = Lookup(list(map(str, frame.columns))).require(item, "column")
        lists = [at for at in lists if at == named]
    if len(lists) == 1 and basket is None:
        return from_lists(frame.iloc[:, lists[0]])
    return from_table(Source.of(frame), basket, item)


def _is_sparse(kind: Any) -> bool:
    """Whether a column stores only the baskets that hold its item."""
    is_sparse = isinstance(kind, pd.SparseDtype) and kind.kind in "biuf"
    return is_sparse and not kind.fill_value > 0
