"""Whatever table a user passes, as named columns with row weights."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnkit.data.column import Column
from bnkit.data.dates import as_temporal, date_parts, time_of_day
from bnkit.data.rows import Block
from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, BnkitTypeError, notify
from bnkit.kernels.compiler import Floats, Ints
from bnkit.labels import Lookup, listing
from bnkit.threads import in_parallel

_WORTH_THREADS = 20_000  # rows


@dataclass(frozen=True)
class Table:
    columns: dict[str, Column]
    length: int
    weights: Floats | None = None
    derived: frozenset[str] = frozenset()  # columns made from the parts of a date

    @classmethod
    def of(cls, frame: pd.DataFrame, names: Iterable[str] | None = None) -> Self:
        """The frame's columns, or those of `names` that it has, under the spelling in `names`."""
        series: dict[str, Any] = {}
        derived: set[str] = set()
        for label, column in frame.items():
            name = str(label)
            if name in series and name not in derived:
                raise BnkitError(f"Two columns are named {name!r}.")
            column = as_temporal(column) if column.dtype == object else column
            if column.dtype.kind == "M":
                parts = date_parts(name, column)
                derived |= parts.keys() - series.keys()
                series = series | parts | series
            else:
                series[name] = time_of_day(column) if column.dtype.kind == "m" else column
                derived.discard(name)
        if names is not None:
            series = _matched(names, series)
        is_slow = len(frame) > _WORTH_THREADS and not all(
            isinstance(column.dtype, pd.CategoricalDtype) for column in series.values()
        )
        columns = (in_parallel if is_slow else map)(Column.of, series.values())
        return cls(dict(zip(series, columns)), len(frame), derived=frozenset(derived))

    def weighted(self, weights: Any) -> Self:
        """The table with a weight for each row. Rows that weigh nothing are left out."""
        if weights is None:
            return self
        checked = row_weights(weights, self.length)
        table = type(self)(self.columns, self.length, checked, self.derived)
        return table if checked.all() else table.take(np.flatnonzero(checked))

    def without(self, name: str) -> Self:
        return replace(self, columns={n: column for n, column in self.columns.items() if n != name})

    def requiring(self, names: Sequence[str]) -> Self:
        """Just these columns, under these spellings. A missing one is an error."""
        columns = _matched(names, self.columns)
        require_columns(names, columns, self.columns)
        return replace(self, columns=columns)

    def take(self, rows: NDArray[Any]) -> Self:
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        weights = None if self.weights is None else self.weights[rows]
        return type(self)(columns, len(rows), weights, self.derived)

    def encode(self, variables: Sequence[Variable]) -> Block:
        """The rows as codes. A variable with no column is a gap throughout."""
        unseen = {}

        def codes(variable: Variable) -> NDArray[Any]:
            if variable.name not in self.columns:
                return np.broadcast_to(np.int16(-1), self.length)
            encoded, unseen[variable.name] = self.columns[variable.name].encode(variable)
            return encoded

        is_slow = self.length > _WORTH_THREADS and not all(
            column.declared for column in self.columns.values()
        )
        columns = list((in_parallel if is_slow else map)(codes, variables))
        if found := {v.name: listing(unseen[v.name], 5) for v in variables if unseen.get(v.name)}:
            where = "; ".join(f"{name!r}: {states}" for name, states in found.items())
            notify(f"States that the model has never seen count as missing ({where}).")
        return Block(columns, self.length, self.weights)


def _matched(names: Iterable[str], columns: Mapping[str, Any]) -> dict[str, Any]:
    """The column for each name that has one. One spelled exactly as a name matches no other."""
    present = list(columns)
    lookup = Lookup(present)
    found = {name: present[at] for name in names if (at := lookup.find(name)) is not None}
    return {name: columns[own] for name, own in found.items() if own == name or own not in found}


def require_columns(names: Iterable[str], found: Collection[str], present: Iterable[Any]) -> None:
    for name in names:
        if name not in found:
            near = Lookup([str(other) for other in present if other not in found]).nearest(name)
            hint = (
                f"; is it {near!r}?" if near else "; if it is unknown, add it as an empty column."
            )
            raise BnkitError(f"The model needs the column {name!r}, which the table lacks{hint}")


def as_frame(data: Any) -> pd.DataFrame:
    """A DataFrame from a pandas, Polars or Arrow table, a mapping of columns or a 2-D array."""
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "__arrow_c_stream__") and not isinstance(data, pd.Series):
        import pyarrow

        return pd.DataFrame(pyarrow.table(data).to_pandas(date_as_object=False))
    if hasattr(data, "toarray"):
        raise BnkitTypeError("A sparse matrix is not supported; pass a dense table.")
    if isinstance(data, Mapping):
        return pd.DataFrame(dict(data))
    cells = np.asarray(data, dtype=object if isinstance(data, list | tuple) else None)
    if cells.ndim != 2:
        raise BnkitError(
            f"Expected a table of rows and columns, not {cells.ndim}-dimensional data. "
            "Reshape your data, or pass a DataFrame."
        )
    return pd.DataFrame(cells, columns=[f"x{position}" for position in range(cells.shape[1])])


def row_weights(weights: Any, rows: int) -> Floats:
    try:
        checked = np.array(weights, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise BnkitError(f"Row weights must be numbers ({error}).") from error
    if checked.shape != (rows,):
        raise BnkitError(
            f"There are {rows:,} rows, but the weights have the shape {checked.shape}."
        )
    if not (valid := np.isfinite(checked) & (checked >= 0)).all():
        row = valid.argmin()
        raise BnkitError(f"Weights must be zero or more, but row {row + 1} has {checked[row]}.")
    return checked


def numbered_groups(ids: Any) -> Ints:
    """A number from 0 for each row's group. A row with no id is a group of its own."""
    numbers = pd.factorize(ids)[0]
    return np.asarray(np.where(numbers < 0, numbers.max() + (numbers < 0).cumsum(), numbers))
