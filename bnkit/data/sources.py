"""The tables that a user's arguments stand for."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from bnkit.data.batches import Batches, InMemory
from bnkit.data.column import Column
from bnkit.data.table import Table, as_frame
from bnkit.labels import Lookup


class Source:
    """A user's table, in one piece or many."""

    def __init__(self, data: Any) -> None:
        frame = as_frame(data)
        self.frames: Batches[pd.DataFrame] = InMemory([frame])
        self.names = [str(name) for name in frame.columns.tolist()]
        self.length: int | None = len(frame)  # known only for a table in memory

    def column(self, typed: Any) -> str:
        """The name of the column that the user means."""
        return self.names[Lookup(self.names).require(typed, "column")]

    def tables(
        self,
        names: Collection[str] | None = None,
        weights: Any = None,
        leading: Mapping[str, Column] | None = None,
    ) -> Batches[Table]:
        """The named columns, or all, after any `leading` ones.

        `weights` holds a weight for each row, or is the name of the column that does.
        """
        present = self.names
        weight = self.column(weights) if isinstance(weights, str) else None
        wanted = set(present if names is None else names) - {weight}
        positions = [at for at, name in enumerate(present) if name in wanted]

        def prepare(frame: pd.DataFrame) -> Table:
            table = Table.of(frame if len(positions) == len(present) else frame.iloc[:, positions])
            table = replace(table, columns={**(leading or {}), **table.columns})
            return table.weighted(
                weights if weight is None else frame.iloc[:, present.index(weight)]
            )

        return self.frames.map(prepare)
