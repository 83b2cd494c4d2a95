"""Choosing factors by their association with the class and with each other."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from bnkit.classifiers.inputs import Training
from bnkit.data.dataset import Dataset
from bnkit.data.encoding import Bins, EncodingOptions
from bnkit.data.matching import columns_for
from bnkit.data.tables import as_frame
from bnkit.data.variable import Variable
from bnkit.kernels.compiler import Floats
from bnkit.kernels.layout import TableLayout


@dataclass(eq=False, repr=False)
class Screen(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer that keeps the columns that go with the class.

    Put it in a Pipeline, so that each fold screens anew. Association is Cramer's V with Bergsma's
    correction, without which a column of many states passes on noise.

    Parameters
    ----------
    min_association : float or None
        A column must exceed it with the class.
    max_dependence : float, optional
        Of two columns that exceed it with each other, the one nearer the class stays.
    most : int, optional
        The most columns to keep.
    bins : method, count or cuts
        How numbers are binned to measure association, as for the classifiers.

    Attributes
    ----------
    associations_ : Series
        Each column's association with the class, the highest first.
    kept_ : list of str
        The columns that stay, in the table's order.
    dropped_ : dict
        The reason for each of the others.

    Examples
    --------
    >>> import bnkit
    >>> table = {"light": list("aabb") * 10, "noise": list("abab") * 10, "y": [0, 0, 1, 1] * 10}
    >>> bnkit.Screen().fit(table, "y").dropped_
    {'noise': 'its association with the class is only 0.000'}
    """

    min_association: float | None = 0.1
    max_dependence: float | None = None
    most: int | None = None
    bins: Bins = "quantile"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose the columns.

        Parameters
        ----------
        X : a table
            The attributes.
        y, sample_weight : a column of `X`, or a value for each row
            The class, and how many observations each row stands for.

        Returns
        -------
        Screen
            Itself.

        Examples
        --------
        >>> import bnkit
        >>> table = {"light": ["dark", "day"] * 40, "serious": [1, 0] * 30 + [0, 1] * 10}
        >>> bnkit.Screen().fit(table, "serious").kept_
        ['light']
        """
        training = Training.of(X, y, sample_weight)
        rows = EncodingOptions(self.bins).encode(training.source, training.target)
        names = [variable.name for variable in rows.variables]
        strengths = _associations(rows, 0, list(range(1, len(names))))
        self.associations_ = pd.Series(strengths, names[1:]).sort_values(
            ascending=False, kind="stable"
        )
        kept: list[int] = []
        self.dropped_: dict[str, str] = {}
        for position in (np.argsort(-strengths, kind="stable") + 1).tolist():
            if reason := self._objection(rows, position, strengths[position - 1], kept):
                self.dropped_[names[position]] = reason
            else:
                kept.append(position)
        chosen = {rows.variables[position].column for position in kept}
        self.kept_ = [column for column in training.features if column in chosen]
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """Keep the chosen columns of a table.

        Parameters
        ----------
        X : a table
            It must have every column in `kept_`.

        Returns
        -------
        DataFrame
            Those columns, with their values as they were.

        Examples
        --------
        >>> import bnkit
        >>> table = {"light": ["dark", "day"] * 40, "serious": [1, 0] * 30 + [0, 1] * 10}
        >>> bnkit.Screen().fit(table, "serious").transform(table).shape
        (80, 1)
        """
        frame = as_frame(X).rename(columns=str)
        kept = [Variable(name, (True,)) for name in self.kept_]
        columns = columns_for(kept, list(frame.columns), required=True)
        return frame[list(columns.values())].set_axis(list(columns), axis=1)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return np.array(self.kept_, object)

    def _objection(
        self, rows: Dataset, position: int, strength: float, kept: list[int]
    ) -> str | None:
        if self.min_association is not None and strength <= self.min_association:
            return f"its association with the class is only {strength:.3f}"
        if self.most is not None and len(kept) >= self.most:
            return f"{self.most} columns go with the class more closely"
        if self.max_dependence is not None and kept:
            dependence = _associations(rows, position, kept)
            if dependence.max() > self.max_dependence:
                twin = rows.variables[kept[dependence.argmax()]].name
                return f"it depends on {twin} ({dependence.max():.2f})"
        return None


def _associations(rows: Dataset, variable: int, others: list[int]) -> Floats:
    layout = TableLayout.of([(variable, other) for other in others], rows.sizes)
    return np.array([cramers_v(table) for table in layout.tables(rows.count(layout))])


def cramers_v(counts: Floats) -> float:
    """Bias-corrected, from a two-way table."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    total, free = counts.sum(), np.array(counts.shape) - 1
    if total <= 1 or free.min() < 1:
        return 0.0
    phi_squared = (counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum() - 1
    room = (free - free**2 / (total - 1)).min()
    return (
        float(np.sqrt(max(phi_squared - free.prod() / (total - 1), 0) / room)) if room > 0 else 0.0
    )
