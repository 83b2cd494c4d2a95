"""scikit-learn's X, y and friends, as one table whose first column is the class."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data.dataset import Dataset, encode
from bnkit.data.matching import columns_for
from bnkit.data.source import Source
from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.learning.parameters.heldout import with_groups_as_folds


@dataclass(frozen=True)
class Training:
    source: Source  # with the class first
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
        weights = source.weight_column if sample_weight is None else sample_weight
        roles = [source.column(role) for role in (y, weights, groups) if isinstance(role, str)]
        features = [name for name in source.names if name not in roles]
        if not features:
            shape = (source.length or 0, 0)
            raise BnkitError(
                f"Found 0 feature(s) (shape={shape}) while a minimum of 1 is required."
            )
        if isinstance(y, str):
            target = source.column(y)
            selection = source.select([target, *features], weights, groups)
        else:
            target, labels = _free_name(y, source.names), _labels(y)
            if np.shape(labels) == (source.every_row.length,) != (source.length,):
                source = replace(source.every_row, file=source)
            selection = source.select(features, weights, groups, {target: labels})
        return cls(selection, target, features, source.is_named, groups is not None)

    def matched_to(self, schema: Sequence[Variable]) -> "Training":
        """The same rows, with their columns named as in a fitted model."""
        target = schema[0].name
        columns = {target: self.target} | columns_for(schema[1:], self.features, required=True)
        return replace(self, source=self.source.select(columns), target=target)

    def encode(self, variables: Sequence[Variable]) -> Dataset:
        """The rows, and their folds if there are groups."""
        rows = encode(self.source, variables)
        return with_groups_as_folds(rows) if self.is_grouped else rows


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
