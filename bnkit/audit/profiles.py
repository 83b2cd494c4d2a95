"""A column's summary beside its rows, so that the audit can set it against the outcome."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnkit.audit.column_names import SIGNED, words
from bnkit.data.column import Column
from bnkit.data.summary import ColumnSummary
from bnkit.kernels.codes import occurrences

Counts = NDArray[np.intp]

_MOST_CLASSES = 50
_CODES_FOR_UNKNOWN = (-99999, -9999, -999, -99, -9, -1, 99, 999, 9999, 99999, 999999)


@dataclass(frozen=True)
class Profile:
    words: str  # of the column's name
    summary: ColumnSummary
    values: pd.Index  # distinct, and in order unless they are states
    codes: Counts  # (rows,) positions in `values`, and -1 for a gap

    @classmethod
    def of(cls, column: pd.Series) -> Profile:
        codes, values = pd.factorize(column, sort=column.dtype.kind in "iufmM")
        summary = ColumnSummary.of(Column(pd.Index(values), codes, column.dtype == "category"))
        return cls(words(column.name), summary, values, codes)

    @cached_property
    def sizes(self) -> Counts:
        """The number of rows that hold each value."""
        return occurrences(self.codes, len(self.values))

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        """The values if they are numbers, and otherwise none."""
        return np.asarray(self.values if self.values.dtype.kind in "iuf" else [], dtype=float)

    @property
    def is_whole(self) -> bool:
        return self.numbers.size > 0 and bool(
            self.summary.numbers and self.summary.numbers.is_whole
        )

    @property
    def is_text(self) -> bool:
        return self.summary.kinds == ["text"] or bool(self.summary.declared)

    @property
    def is_measured(self) -> bool:
        """Whether a model takes ranges of the values, rather than each as a state."""
        is_temporal = {"date", "time", "duration"} & set(self.summary.kinds)
        return self.summary.is_measured or bool(is_temporal and not self.is_text)

    def crosstab(self, classes: Counts) -> Counts:
        """Rows by (value, class), with the gaps as a last value. Class -1 is not counted."""
        height, width = len(self.values) + 1, classes.max() + 2
        cells = np.bincount(self.codes * width + (classes + width + 1), minlength=height * width)
        return np.roll(cells.reshape(height, width)[:, 1:], -1, axis=0)

    def as_classes(self) -> Counts:
        """Each row's value ranked by frequency, the rarest pooled to keep crosstabs small."""
        ranks = np.argsort(np.argsort(-self.sizes, kind="stable"))
        return np.append(np.minimum(ranks, _MOST_CLASSES), -1)[self.codes]

    def unknown_codes(self) -> list[float]:
        """The numbers in a measured column that stand for "unknown", such as an age of -1."""
        if not (self.numbers.size and self.is_measured):
            return []
        suspect = np.isin(self.numbers, _CODES_FOR_UNKNOWN)
        rest = self.numbers[~suspect & np.isfinite(self.numbers)]
        if rest.size < 2:
            return []
        low, high = rest[0], rest[-1]
        never_negative = low >= 0 and not SIGNED.search(self.words)
        spread = max(high - low, 0 if never_negative else 50)  # -1 is not far from 20 to 25 °C
        floor = 0 if never_negative else low - spread
        return [
            code for code in self.numbers[suspect].tolist() if not floor <= code <= high + spread
        ]


def class_changes(crosstab: Counts) -> int:
    """How often the commonest class changes from one value to the next."""
    return int(np.count_nonzero(np.diff(crosstab[crosstab.any(axis=1)].argmax(axis=1))))


def misses(crosstab: Counts) -> int:
    """The rows that are not of their value's commonest class."""
    return int(crosstab.sum() - crosstab.max(axis=1, initial=0).sum())
