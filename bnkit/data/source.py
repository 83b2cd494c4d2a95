"""A user's table, whatever it came as: batches of raw columns, and how each column is read."""

import json
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import accumulate, pairwise, repeat
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from bnkit.data.column import Batch, Column, Origin
from bnkit.data.deciding import Decisions, recalled
from bnkit.data.partitions import InMemory, Partitions
from bnkit.data.readers.options import ReadOptions
from bnkit.data.reading import Reading
from bnkit.data.scanning import scan
from bnkit.data.summary import ColumnSummary
from bnkit.errors import BnkitError, BnkitTypeError, notify
from bnkit.kernels.compiler import Floats
from bnkit.labels import Label, Lookup

ATTRS_KEY = "bnkit"  # under which `read_table` notes in a frame how it read the file


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """A table in one piece or many. `scan_table` makes one of a file."""

    parts: Partitions[Any]  # Batches, or DataFrames whose columns are converted when selected
    names: list[str]
    lengths: list[int] | None = None  # of the parts; a Dask DataFrame does not know them
    is_named: bool = True  # the names are the user's own text, and not positions
    options: ReadOptions = field(default_factory=ReadOptions)
    remembered: Mapping[str, Reading] = field(default_factory=dict)  # from `read_table`
    decided: Mapping[str, Reading] = field(default_factory=dict)  # by a study
    weight_column: str | None = None  # where the file itself weighs its rows
    weight_scale: float = 1.0
    is_weighted: bool = False
    file: "Source | None" = None  # the whole file, if this is a selection from one
    with_blank_rows: "Source | None" = None  # which is there for a file alone
    more_gaps: Mapping[str, Iterable[Label]] = field(default_factory=dict)  # codes, by column

    @classmethod
    def of(cls, data: Any) -> "Source":
        if isinstance(data, Source):
            return data
        if isinstance(data, str | os.PathLike):
            return cls.of_file(data, ReadOptions())
        if hasattr(data, "to_delayed") and hasattr(data, "columns"):
            from bnkit.data.cluster import OnDask

            return cls(OnDask(data.to_delayed()), [str(label) for label in data.columns])
        frame = in_memory_frame(data)
        labels = frame.columns.tolist()
        names = [str(label) for label in labels]
        is_array = isinstance(data, list | tuple) or (
            hasattr(data, "__array__") and not hasattr(data, "columns")
        )
        notes = json.loads(frame.attrs.get(ATTRS_KEY, "{}"))
        return cls(
            InMemory([frame]),
            names,
            [len(frame)],
            names == labels and not is_array,
            remembered={n: Reading.from_json(own) for n, own in notes.get("readings", {}).items()},
            weight_column=notes.get("weight") if notes.get("weight") in names else None,
        )

    @classmethod
    def of_file(cls, path: Any, options: ReadOptions, on_dask: bool = False) -> "Source":
        batches, outline = scan(path, options, on_dask)
        whole = cls(batches, outline.names, outline.lengths, options=options)
        return replace(
            whole,
            parts=batches.map(Batch.without_blank_rows),
            lengths=outline.filled_lengths,
            weight_column=outline.weight_column,
            with_blank_rows=whole,
        )

    def __repr__(self) -> str:
        rows = "" if self.length is None else f"{self.length:,} rows and "
        return f"<Table of {rows}{len(self.names):,} columns>"

    @property
    def length(self) -> int | None:
        return None if self.lengths is None else sum(self.lengths)

    @property
    def is_in_memory(self) -> bool:
        return isinstance(self.parts, InMemory)

    @property
    def every_row(self) -> "Source":
        """With a file's rows of empty cells, which get predictions though they are no data."""
        return self.with_blank_rows or (
            replace(self, weight_column=None) if self.weight_column else self
        )

    def index(self) -> pd.Index:
        """The rows' labels: a frame's own, or else their positions."""
        own = list(self.parts.map(lambda part: getattr(part, "index", None)))
        return pd.RangeIndex(self.length or 0) if own[0] is None else own[0].append(own[1:])

    def column(self, typed: Any) -> str:
        """The name of the column that the user means."""
        return self.names[Lookup(self.names).require(typed, "column")]

    def select(
        self,
        names: Collection[str] | Mapping[str, str] | None = None,
        weights: Any = None,
        groups: Any = None,
        added: Mapping[str, Any] | None = None,
    ) -> "Source":
        """Batches of any `added` values and then the named columns, which a mapping renames.

        `weights` and `groups` each hold a value for every row, or name a column. Rows that weigh
        nothing are left out.
        """
        weights = self.weight_column if weights is None else weights
        roles = [None if role is None else self._role(role) for role in (weights, groups)]
        chosen = self.names if names is None else names
        renamed = dict(chosen) if isinstance(chosen, Mapping) else {name: name for name in chosen}
        if isinstance(roles[0], tuple):
            renamed.pop(roles[0][0], None)
        extra = {name: self._role(values) for name, values in (added or {}).items()}
        needed = [*renamed.values(), *(role[0] for role in roles if isinstance(role, tuple))]

        scale = self.weight_scale

        def selected(part: Any, rows: slice) -> Batch:
            batch = part if isinstance(part, Batch) else Batch.of(part, needed)

            def cells(role: Any) -> Any:
                if isinstance(role, tuple):
                    return role[1].read(batch[role[0]])
                return role if role is None or rows == slice(0, len(role)) else role.take(rows)

            columns = {name: cells(role) for name, role in extra.items()}
            columns |= {name: batch[own] for name, own in renamed.items()}
            weight, group = map(cells, roles)
            amounts = (
                batch.weights
                if weight is None
                else scale * row_weights(weight.cells(), batch.length)
            )
            ids = batch.groups if group is None else group.hashes()
            batch = Batch(columns, batch.length, amounts, ids)
            return batch if amounts is None or amounts.all() else batch.take(amounts.nonzero()[0])

        ends = None if self.lengths is None else pairwise(accumulate(self.lengths, initial=0))
        rows = repeat(slice(None)) if ends is None else [slice(*own) for own in ends]
        batches = self.parts.map(selected, rows)
        file = self.file or (self.with_blank_rows and self)
        return replace(
            self,
            parts=batches if file and self.lengths else batches.kept(),
            names=[*extra, *renamed],
            lengths=self.lengths if weights is None else None,
            weight_column=None,
            is_weighted=self.is_weighted or weights is not None,
            file=file,
            with_blank_rows=None,
        )

    def with_options(self, **changes: Any) -> Self:
        """A file with other options for its cells."""
        options = replace(self.options, **changes)
        whole = self.with_blank_rows and replace(self.with_blank_rows, options=options)
        return replace(self, options=options, with_blank_rows=whole)

    def without(self, names: Collection[str], more_gaps: Mapping[str, Iterable[Label]]) -> Self:
        """A file less these columns, and with further codes for gaps."""
        kept = [name for name in self.names if name not in names]
        return replace(self, names=kept, file=self, more_gaps=more_gaps)

    @cached_property
    def summaries(self) -> dict[str, ColumnSummary]:
        """Of the raw columns, with the gaps that the options declare."""
        known = {} if self.file is None else self.file.summaries
        new = {name: self.options.reading(name) for name in self.names if name not in known}
        found = self.parts.sum(partial(_summaries, new)) if new else {}
        return {name: found[name] if name in new else known[name] for name in self.names}

    @cached_property
    def readings(self) -> dict[str, Reading]:
        """How each column is read. A file's are decided together, and reported once."""
        known = self.decided if self.file is None else self.file.readings
        decisions, readings = Decisions(self.summaries, self.options), {}
        for name, summary in self.summaries.items():
            reading = known.get(name) or decisions.reading(name)
            reading = recalled(self.remembered.get(name), reading, summary)
            if name in self.more_gaps:
                reading = replace(reading, gaps=(*reading.gaps, *self.more_gaps[name]))
            readings[name] = reading
        for notice in decisions.notices:
            notify(notice)
        return readings

    def _role(self, values: Any) -> tuple[str, Reading] | Column:
        """A named column with its reading, or the values as a column of the right length."""
        if not isinstance(values, str):
            if self.lengths is None:
                raise BnkitError("For a Dask table, name the column of classes, weights or groups.")
            return Column.of(one_for_each_row(values, sum(self.lengths)))
        name = self.column(values)
        if self.with_blank_rows is None:
            return name, self.decided.get(name, Reading())
        summary = self.parts.sum(partial(_summaries, {name: self.options.reading(name)}))
        return name, Decisions(summary, self.options).reading(name)


def scan_table(path: Any, *, on_dask: bool = False, **options: Any) -> Source:
    """Open a file or folder of any size, to pass wherever a table is wanted.

    Its text is parsed once, however often it is used. A fitted model reads its cells as it read
    those of training.

    Parameters
    ----------
    path : str or path
        A file or folder that `read_table` would read.
    on_dask : bool
        Have the workers of the present Dask client read it. They must see the same path.
    **options
        Those of `read_table`.

    Returns
    -------
    Source
        The table, in memory if it is small and otherwise in a temporary file.

    Examples
    --------
    >>> import bnkit
    >>> bnkit.write_table(bnkit.demo_table(500), "crashes.parquet")
    >>> bnkit.scan_table("crashes.parquet", missing=["Not known"])
    <Table of 500 rows and 12 columns>
    """
    return Source.of_file(path, ReadOptions(**options), on_dask)


def _summaries(declared: Mapping[str, Reading], batch: Batch) -> dict[str, ColumnSummary]:
    def summary(name: str) -> ColumnSummary:
        column, reading = batch[name], declared[name]
        parse = column.origin is not Origin.FRAME and not reading.verbatim
        return ColumnSummary.of(reading.read(column), parse=parse)

    return dict(zip(declared, batch.each(summary, declared)))


def in_memory_frame(data: Any) -> pd.DataFrame:
    """A DataFrame from a pandas, Polars or Arrow table, a mapping of columns or a 2-D array."""
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "__arrow_c_stream__") and not isinstance(data, pd.Series):
        return _arrow_frame(data)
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


def _arrow_frame(data: Any) -> pd.DataFrame:
    def converted(column: pa.ChunkedArray) -> Any:
        kind = column.type
        if pa.types.is_integer(kind) and column.null_count:  # floats would round long ones
            return Column.of_arrow(column, Origin.FRAME).cells()
        if pa.types.is_dictionary(kind):  # whose states may be intervals
            cells = Column.of_arrow(column, Origin.FRAME)
            return pd.Categorical.from_codes(cells.coded()[1], cells.values, kind.ordered)
        return column.to_pandas(date_as_object=False)

    try:
        table = pa.table(data)
        saved = (table.schema.pandas_metadata or {}).get("index_columns", ())
        table = table.drop_columns([name for name in saved if name in table.column_names])
        frame = pd.DataFrame(dict(enumerate(map(converted, table.columns))))
    except pa.ArrowException as error:
        raise BnkitTypeError(f"The table has a type that bnkit cannot read: {error}.") from error
    return frame.set_axis(table.column_names, axis=1)


def one_for_each_row(values: Any, rows: int) -> "pd.Series[Any]":
    cells = values if isinstance(values, pd.Series | pd.Categorical | list) else np.asarray(values)
    if np.shape(cells) != (rows,):
        raise BnkitError(
            f"Expected one value for each of {rows:,} rows, not the shape {np.shape(cells)}."
        )
    return cells if isinstance(cells, pd.Series) else pd.Series(cells, copy=False)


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
