"""Which columns to hold equal when the user names none."""

from collections.abc import Iterable

import numpy as np

from bnkit.analysis.cases import Coded
from bnkit.kernels.compiler import Floats, Ints

_COMMON_STATE, _DOMINANT_STATE = 0.05, 0.7  # of the rows
_PURE, _FEW_ROWS = 0.995, 10  # a value that has one state alone
_NEAR_COPY = 0.7  # of each other's entropy


def adjusters(rows: Coded, causes: Ints, candidates: Iterable[str]) -> tuple[list[str], list[str]]:
    """The columns that go with the outcome, first those that go with the cause too; and apart,
    those that only restate or subdivide the cause, and so would leave nothing to compare."""
    columns = {name: rows.codes[name] + 1 for name in candidates}

    def gain(column: Ints, other: Ints) -> float:  # by AIC
        counts = _crosstab(rows, column, other)
        return max(_information(counts) - float(np.prod(np.subtract(counts.shape, 1))), 0)

    def are_copies(first: Ints, second: Ints) -> bool:
        return all(
            explained(rows, *pair) > _NEAR_COPY for pair in ((first, second), (second, first))
        )

    ranks = {n: gain(own, rows.classes) * (1 + gain(own, causes)) for n, own in columns.items()}
    chosen: list[str] = []
    restating: list[str] = []
    for name in sorted(filter(ranks.__getitem__, ranks), key=lambda name: -ranks[name]):
        if _subdivides(_crosstab(rows, columns[name], causes)):
            restating.append(name)
        elif not any(are_copies(columns[name], columns[earlier]) for earlier in chosen):
            chosen.append(name)
    return chosen, restating


def explained(rows: Coded, column: Ints, other: Ints) -> float:
    """The share of the other's entropy that a column explains: Theil's U."""
    counts = _crosstab(rows, column, other)
    return _information(counts) / max(_information(np.diag(counts.sum(axis=0))), 1e-300)


def _subdivides(counts: Floats) -> bool:
    """Whether most rows of some common state have values that come with no other state."""
    sizes, totals = counts.sum(axis=1, keepdims=True), counts.sum(axis=0)
    alone = (counts * ((counts >= _PURE * sizes) & (sizes >= _FEW_ROWS))).sum(axis=0)
    shares = totals / totals.sum()  # a state of most rows is alone in many values by chance
    is_telling = (shares >= _COMMON_STATE) & (shares <= _DOMINANT_STATE)
    return bool((is_telling & (2 * alone > totals)).any() or alone.sum() > _PURE * totals.sum())


def _crosstab(rows: Coded, first: Ints, second: Ints) -> Floats:
    """Of the codes that occur."""
    counts = rows.crosstab(first, second)
    return np.asarray(counts[counts.any(axis=1)][:, counts.any(axis=0)], float)


def _information(counts: Floats) -> float:
    """Mutual information, summed over the rows."""
    due, seen = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum(), counts > 0
    return float((counts[seen] * np.log(counts[seen] / due[seen])).sum())
