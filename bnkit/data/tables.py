"""Tables as typed DataFrames."""

import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data.column import Batch, Column
from bnkit.data.deciding import states_of
from bnkit.data.readers.options import Missing, ReadOptions
from bnkit.data.reading import Reading
from bnkit.data.source import ATTRS_KEY, Source, in_memory_frame, one_for_each_row
from bnkit.data.spellings import tidy
from bnkit.data.summary import ColumnSummary
from bnkit.errors import BnkitError
from bnkit.files import PathLike
from bnkit.kernels.compiler import Ints
from bnkit.labels import Label, natural_order, plain


def read_table(
    path: PathLike,
    *,
    missing: Missing = (),
    encoding: str | None = None,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    header_row: int | None = None,
    footer_rows: int | None = None,
    text: str | Collection[str] = (),
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Parquet or ARFF file, gzipped or not, or a folder of CSV or Parquet.

    What is skipped, merged or guessed is reported as a `BnkitWarning`. Where a file could mean
    two things, a `BnkitError` names the option that settles it.

    Parameters
    ----------
    path : str or path
        The file or folder.
    missing : values, or {column: values}
        Codes that stand for a gap, such as -1.
    encoding : str, optional
        Such as "gbk" or "cp1252". Detected by default.
    sheet : str or int, optional
        A sheet's name, or its position from 0. By default, the largest.
    separator : str, optional
        The character between cells. By default, the likeliest of tab, ";", "," and "|".
    decimal : "." or ",", optional
        The decimal mark in numbers such as 1,234.
    dayfirst : bool, optional
        Whether 01/02/2024 is in February.
    header_row : int, optional
        The line of the column names, from 1, or 0 if there is none.
    footer_rows : int, optional
        How many rows at the end are not data.
    text : columns
        Keep these as written: no cell becomes a number or, unless it is empty, a gap, and no
        spellings merge.

    Returns
    -------
    DataFrame
        Text as Categoricals, numbers as int64 or float64, true and false as bool (a Categorical
        if there are gaps), dates as datetime64, and times of day as timedelta64 since midnight.
        Its `attrs` say how the file was read, so a model fitted on it reads the next file alike.

    Examples
    --------
    >>> from pathlib import Path
    >>> import bnkit
    >>> _ = Path("roads.csv").write_text("road;km\\n1.1;12,5\\n1.10;3\\n")
    >>> bnkit.read_table("roads.csv", text=["road"])
       road    km
    0   1.1  12.5
    1  1.10   3.0
    """
    options = ReadOptions(
        missing, encoding, sheet, separator, decimal, dayfirst, header_row, footer_rows, text
    )
    source = Source.of_file(path, options)
    if not source.length:
        raise BnkitError(f"{path} has no rows of data below its header.")
    return as_frame(source)


def read_pieces(path: PathLike, **options: Any) -> Iterator[pd.DataFrame]:
    """Read a table that is too large for memory, a DataFrame at a time.

    Parameters
    ----------
    path : str or path
        A file or folder that `read_table` would read.
    **options
        Those of `read_table`.

    Yields
    ------
    DataFrame
        The rows of `read_table` in order. Every piece has the same types and, in a column of up
        to 50,000 different texts, the same categories.

    Examples
    --------
    >>> import bnkit
    >>> bnkit.write_table(bnkit.demo_table(500), "crashes.csv")
    >>> sum(len(piece) for piece in bnkit.read_pieces("crashes.csv"))
    500
    """
    source = Source.of_file(path, ReadOptions(**options))
    return iter(source.parts.map(Framer(source)))


def as_frame(data: Any) -> pd.DataFrame:
    """Any table, a file too, as a DataFrame in memory."""
    if not isinstance(data, Source | str | os.PathLike):
        return in_memory_frame(data)
    source = Source.of(data)
    return stacked(source.parts.map(Framer(source)))


def stacked(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """The pieces of a table as one, with the states that any of them has."""
    pieces = list(frames)
    whole = pd.concat(pieces, ignore_index=True)
    for name, column in pieces[0].items():
        if isinstance(column.dtype, pd.CategoricalDtype) and whole[name].dtype != column.dtype:
            whole[name] = pd.Categorical(whole[name], natural_order(whole[name].dropna().unique()))
    return whole


class Framer:
    """Turns any raw batch of one file into a DataFrame with the same columns."""

    def __init__(self, source: Source) -> None:
        self._readings, self._summaries = source.readings, source.summaries
        self._states = {
            name: states_of(self._summaries[name], reading)[0]
            for name, reading in self._readings.items()
            if reading.kind == "text"
        }
        self._weight_column = source.weight_column

    def __call__(self, batch: Batch) -> pd.DataFrame:
        def typed(name: str) -> Any:
            reading = self._readings[name]
            column = reading.read(batch[name])
            if reading.kind == "text":
                return _as_states(column, self._states[name], reading.verbatim)
            return _as_values(column, reading, self._summaries[name])

        columns = dict(zip(self._readings, batch.each(typed, self._readings)))
        frame = pd.DataFrame(columns, pd.RangeIndex(batch.length), copy=True)
        return remembering(frame, self._readings, self._weight_column)


def remembering(
    frame: pd.DataFrame, readings: Mapping[str, Reading], weight_column: str | None = None
) -> pd.DataFrame:
    """The frame, with a note of how its columns were read, for a model that is fitted on it."""
    usual = (Reading(), Reading("number"))
    notes = {name: own.to_json() for name, own in readings.items() if own not in usual}
    # As text, which pandas does not copy at every operation.
    frame.attrs[ATTRS_KEY] = json.dumps({"readings": notes, "weight": weight_column})
    return frame


def _as_states(column: Column, states: Mapping[Any, Any], verbatim: bool) -> Any:
    values, codes = column.coded()
    is_used = np.bincount(np.add(codes, 1, dtype=np.intp), minlength=len(values) + 1)[1:] > 0
    is_used &= values.notna()

    def state(label: Label) -> Any:
        return states.get(label, str(label) if verbatim else tidy(str(label)))

    labels = [
        state(plain(value)) if used else None for value, used in zip(values.tolist(), is_used)
    ]
    known = dict.fromkeys(states.values())
    unlisted: set[Any] = set(labels).difference(known, [None])
    categories = pd.Index(natural_order([*known, *unlisted]) if unlisted else list(known))
    lookup = np.append(categories.get_indexer(pd.Index(labels, dtype=object)), -1)
    return pd.Categorical.from_codes(lookup[codes], categories, validate=False)


def _as_values(column: Column, reading: Reading, summary: ColumnSummary) -> Any:
    cells, is_complete = column.cells(), summary[reading.kind].cells == summary.rows
    if reading.kind == "truth":
        return cells.astype(bool) if is_complete else pd.Categorical(cells, [False, True])
    if reading.kind != "number":
        return cells.astype("datetime64[us]" if reading.kind == "date" else "timedelta64[us]")
    has_fractions = (
        summary[f"fraction {int(reading.decimal == ',')}"]
        or {"floating", "decimal"} & summary.types
    )
    if is_complete and not has_fractions and not cells.hasnans:
        return cells.to_numpy(
            np.uint64 if cells.dtype == np.uint64 and summary["long"] else np.int64
        )
    return cells.to_numpy(np.float64, na_value=np.nan)


def take_roles(frame: pd.DataFrame, *roles: Any) -> tuple[pd.DataFrame, list[Any]]:
    """Each role as a Series, and the frame without the columns that they name."""
    source, named = Source.of(frame), []
    found: list[Any] = []
    for role in roles:
        if isinstance(role, str):
            named.append(frame.columns[source.names.index(source.column(role))])
            found.append(frame[named[-1]])
        else:
            found.append(None if role is None else one_for_each_row(role, len(frame)))
    return frame.drop(columns=named), found


def numbered_groups(ids: Any) -> Ints:
    """A number from 0 for each row's group. A row with no id is a group of its own."""
    numbers = pd.factorize(ids)[0]
    return np.asarray(np.where(numbers < 0, numbers.max() + (numbers < 0).cumsum(), numbers))
