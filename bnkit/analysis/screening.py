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
    """Keeps the columns that go with the class. Put it in a Pipeline, so each fold screens anew.

    Association is Cramer's V with Bergsma's correction, without which a column of many states
    passes on noise. A column must exceed `min_association` with the class. Of two that exceed
    `max_dependence` with each other, the one nearer the class stays. At most `most` are kept.

    Fitted, it has `associations_`, `kept_`, and `dropped_` with the reason for each.
    """

    min_association: float | None = 0.1
    max_dependence: float | None = None
    most: int | None = None
    bins: Bins = "quantile"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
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
