"""Writing states into a table's gaps, in the types that its columns have."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnkit.data.column import Batch, Column
from bnkit.data.matching import columns_for, matched
from bnkit.data.source import Source
from bnkit.data.variable import GAP, Variable
from bnkit.kernels.compiler import Codes


def filled_frame(source: Source, variables: Sequence[Variable], codes: Codes) -> pd.DataFrame:
    """The table with `codes` in its gaps. Other cells stay, and an absent variable is added."""
    spellings = columns_for(variables, source.names, required=False)
    selection, variables = matched(source, variables, required=False)
    batch, parts = Batch.joined(list(selection.parts)), list(source.parts)
    is_file = isinstance(parts[0], Batch)
    frame = _as_written(Batch.joined(parts)) if is_file else pd.concat(parts).copy()
    labels = dict(zip(map(str, frame.columns), frame.columns))
    for variable, filled in zip(variables, codes):
        if variable.name not in spellings:
            frame[variable.name] = pd.Categorical.from_codes(filled, pd.Index(variable.values))
            continue
        label, column = labels[spellings[variable.name]], batch[variable.name]
        seen = variable.encode_column(column)
        if is_file and variable.reader.kind != "text":
            frame[label] = _typed(variable, column, seen)
        if (seen == GAP).any():
            frame[label] = _with_states(frame[label], variable, seen, filled)
    return frame


def _as_written(batch: Batch) -> pd.DataFrame:
    frame = pd.DataFrame({name: column.cells() for name, column in batch.columns.items()})
    return frame.mask(frame.eq(""))


def _typed(variable: Variable, column: Column, seen: NDArray[Any]) -> pd.Index:
    """A file's cells as values, but for those that are none, such as the labels of bins."""
    values = variable.reader.read(column).cells()
    is_label = values.isna() & (seen != variable.gap_code)
    return values.astype(object).where(~is_label, column.cells()) if is_label.any() else values


def _with_states(
    cells: "pd.Series[Any]", variable: Variable, seen: NDArray[Any], filled: NDArray[Any]
) -> "pd.Series[Any]":
    values = np.fromiter(variable.values, object, len(variable.states))
    is_labelled = variable.cuts is None and variable.reader.part is None
    if is_labelled:  # a state is written as the column itself writes it
        states, firsts = np.unique(seen, return_index=True)
        values[states[states >= 0]] = cells.iloc[firsts[states >= 0]].to_numpy(object)
    merged = cells.astype(object).mask(seen == GAP, values[filled])
    kind = cells.dtype
    if isinstance(kind, pd.CategoricalDtype):
        categories = list(
            dict.fromkeys([*kind.categories, *values[np.unique(filled[seen == GAP])]])
        )
        kind = pd.CategoricalDtype(categories, kind.ordered)
    if is_labelled and cells.notna().any():
        with suppress(TypeError, ValueError):  # a state that the column's type cannot hold
            typed = merged.astype(kind)
            return typed if (typed.astype(object) == merged).all() else merged
    return merged.astype(kind) if is_labelled and kind == "category" else merged.infer_objects()
