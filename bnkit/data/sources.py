"""The tables that a user's arguments stand for."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data.batches import Batches, InMemory
from bnkit.data.column import Column
from bnkit.data.table import Table, as_frame
from bnkit.errors import BnkitError
from bnkit.labels import Lookup


@dataclass(frozen=True)
class Source:
    """A user's table, in one piece or many."""

    frames: Batches[pd.DataFrame]
    names: list[str]
    length: int | None = None  # a Dask DataFrame does not know its own
    is_named: bool = True  # the names are the user's own text, and not positions

    @classmethod
    def of(cls, data: Any) -> "Source":
        if isinstance(data, Source):
            return data
        if isinstance(data, str | os.PathLike):
            from bnkit.data.scanning import scan_table

            return scan_table(data)
        if hasattr(data, "to_delayed") and hasattr(data, "columns"):
            from bnkit.data.cluster import OnDask

            return cls(OnDask(data.to_delayed()), [str(label) for label in data.columns])
        frame = as_frame(data)
        labels = frame.columns.tolist()
        names = [str(label) for label in labels]
        is_array = isinstance(data, list | tuple) or (
            hasattr(data, "__array__") and not hasattr(data, "columns")
        )
        return cls(InMemory([frame]), names, len(frame), names == labels and not is_array)

    @property
    def is_in_memory(self) -> bool:
        return isinstance(self.frames, InMemory)

    def column(self, typed: Any) -> str:
        """The name of the column that the user means."""
        return self.names[self._position(typed)]

    def tables(
        self,
        names: Collection[str] | None = None,
        weights: Any = None,
        leading: Mapping[str, Any] | None = None,
    ) -> Batches[Table]:
        """The named columns, or all, after any `leading` ones.

        `weights` and each leading column hold a value for every row, or name a column that does.
        """
        extra = {name: self.values(values) for name, values in (leading or {}).items()}
        weight = None if weights is None else self.values(weights)
        wanted = set(self.names if names is None else names)
        if isinstance(weights, str):
            wanted.discard(self.column(weights))
        positions = [at for at, name in enumerate(self.names) if name in wanted]

        def prepare(frame: pd.DataFrame) -> Table:
            def series(values: Any) -> Any:
                return frame.iloc[:, values] if isinstance(values, int) else values

            table = Table.of(
                frame if len(positions) == frame.shape[1] else frame.iloc[:, positions]
            )
            first = {name: Column.of(series(values)) for name, values in extra.items()}
            return replace(table, columns=first | table.columns).weighted(series(weight))

        return self.frames.map(prepare).kept()

    def _position(self, typed: Any) -> int:
        return Lookup(self.names).require(typed, "column")

    def values(self, values: Any) -> "int | pd.Series[Any]":
        """The position of a named column, or the values as a column of the right length."""
        if isinstance(values, str):
            return self._position(values)
        if not self.is_in_memory:
            raise BnkitError(
                "For a table read in pieces, name the column of classes, weights or groups."
            )
        cells = (
            values if isinstance(values, pd.Series | pd.Categorical | list) else np.asarray(values)
        )
        if np.shape(cells) != (self.length,):
            raise BnkitError(
                f"Expected one value for each of {self.length:,} rows, "
                f"not the shape {np.shape(cells)}."
            )
        return cells if isinstance(cells, pd.Series) else pd.Series(cells, copy=False)


def take_roles(frame: pd.DataFrame, *roles: Any) -> tuple[pd.DataFrame, list[Any]]:
    """Each role as a Series, and the frame without the columns that they name."""
    source = Source.of(frame)
    found = [None if role is None else source.values(role) for role in roles]
    named = [role for role in found if isinstance(role, int)]
    series = [frame.iloc[:, role] if isinstance(role, int) else role for role in found]
    return frame.drop(columns=frame.columns[named]), series
