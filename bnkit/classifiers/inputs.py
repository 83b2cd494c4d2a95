"""scikit-learn's X, y and friends, as tables whose first column is the class."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data.batches import Batches
from bnkit.data.column import Column
from bnkit.data.rows import Rows
from bnkit.data.schema import encode
from bnkit.data.sources import Source
from bnkit.data.table import Table
from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.learning.parameters.heldout import FOLD


@dataclass(frozen=True)
class Training:
    tables: Batches[Table]  # with the class first, and a FOLD column if there are groups
    target: str
    features: list[str]
    is_named: bool
    is_grouped: bool

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> "Training":
        """`y`, `sample_weight` and `groups` each hold a value for every row, or name a column."""
        if y is None:
            raise BnkitError("This classifier requires y to be passed, but the target y is None.")
        if hasattr(y, "to_delayed") and hasattr(X, "to_delayed"):  # a Dask Series
            X, y = X.assign(**{(name := _free_name(y, list(X.columns))): y}), name
        source = Source.of(X)
        roles = [source.column(r) for r in (y, sample_weight, groups) if isinstance(r, str)]
        features = [name for name in source.names if name not in roles]
        if not features:
            shape = (source.length or 0, 0)
            raise BnkitError(
                f"Found 0 feature(s) (shape={shape}) while a minimum of 1 is required."
            )
        target = source.column(y) if isinstance(y, str) else _free_name(y, source.names)
        extra = {target: y if isinstance(y, str) else _labels(y)}
        if groups is not None:
            extra[FOLD.name] = groups
        tables = source.tables(features, sample_weight, extra)
        if groups is not None:
            tables = tables.map(_with_folds)
        return cls(tables, target, features, source.is_named, groups is not None)

    def matched_to(self, schema: Sequence[Variable]) -> "Training":
        """The same rows, with their columns named as in a fitted model."""
        names, target = [variable.name for variable in schema], self.target

        def match(table: Table) -> Table:
            attributes = table.without(target).requiring(names[1:]).columns
            return replace(table, columns={names[0]: table.columns[target], **attributes})

        return replace(self, tables=self.tables.map(match), target=names[0])

    def encode(self, variables: Sequence[Variable]) -> Rows:
        """The rows, and their folds if there are groups."""
        return encode(self.tables, [*variables, *[FOLD] * self.is_grouped])

    def without_folds(self) -> Batches[Table]:
        return (
            self.tables.map(lambda table: table.without(FOLD.name))
            if self.is_grouped
            else self.tables
        )


def _free_name(y: Any, taken: list[str]) -> str:
    label = getattr(y, "name", None)
    name = "class" if label in (None, "") else str(label)
    while name in taken:
        name += "_"
    return name


def _labels(y: Any) -> Any:
    if isinstance(y, pd.Series | pd.Categorical):
        return y
    values = np.asarray(y, dtype=object if isinstance(y, list) else None)
    if values.ndim == 2 and values.shape[1] == 1:
        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=4)
        return values[:, 0]
    return values


def _with_folds(table: Table) -> Table:
    """Deal the groups into folds by their ids alone, so that no split of the rows changes them."""
    ids, codes = table.columns[FOLD.name].coded()
    texts = pd.Series(ids).astype(str).str.removesuffix(".0").to_numpy(object)
    folds = np.append(pd.util.hash_array(texts) % len(FOLD.states), 0).astype(np.int8)
    column = Column(list(FOLD.states), folds[codes], declared=True)
    return replace(table, columns=table.columns | {FOLD.name: column})
