"""Which columns to hold equal when the user names none."""

from collections.abc import Iterable

import numpy as np

from bnkit.analysis.cases import Coded
from bnkit.data.dataset import Chunk, Dataset
from bnkit.data.partitions import InMemory
from bnkit.data.variable import Variable
from bnkit.kernels.compiler import Floats, Ints
from bnkit.learning.structure.constraints import Constraints
from bnkit.learning.structure.scoring import Score
from bnkit.learning.structure.statistics import Statistics

_COMMON_STATE, _DOMINANT_STATE = 0.05, 0.7  # of the rows
_PURE, _FEW_ROWS = 0.995, 10  # a value that has one state alone
_NEAR_COPY = 0.7  # of each other's entropy


def restating(rows: Coded, causes: Ints, candidates: Iterable[str]) -> list[str]:
    """The columns that go with the outcome, but only restate or subdivide the cause, and so would
    leave nothing to compare."""
    columns = ((name, rows.codes[name] + 1) for name in candidates)
    return [
        name
        for name, column in columns
        if _subdivides(_crosstab(rows, column, causes)) and _gain(rows, column, rows.classes)
    ]


def adjusters(rows: Coded, causes: Ints, candidates: Iterable[str]) -> list[str]:
    """The other columns that go with the outcome, first those that go with the cause too. Of near
    copies, just the first."""
    ranks, entropies = {}, {}
    for name in candidates:
        column = rows.codes[name] + 1
        gain, counts = _gain(rows, column, rows.classes), _crosstab(rows, column, causes)
        if gain and not _subdivides(counts):
            ranks[name] = gain * (1 + _gain(rows, column, causes))
            entropies[name] = _information(np.diag(counts.sum(axis=1)))
    names = sorted(ranks, key=lambda name: -ranks[name])
    if not names:
        return []
    entropy = np.array([entropies[name] for name in names])
    are_copies = _shared(rows, names) > _NEAR_COPY * np.maximum.outer(entropy, entropy)
    chosen: list[int] = []
    for place, copies in enumerate(are_copies):
        if not copies[chosen].any():
            chosen.append(place)
    return [names[place] for place in chosen]


def explained(rows: Coded, column: Ints, other: Ints) -> float:
    """The share of the other's entropy that a column explains: Theil's U."""
    counts = _crosstab(rows, column, other)
    return _information(counts) / max(_information(np.diag(counts.sum(axis=0))), 1e-300)


def _shared(rows: Coded, names: list[str]) -> Floats:
    """The mutual information of each pair of columns, summed over the rows. A gap is a state."""
    columns = [rows.codes[name] + 1 for name in names]
    variables = (Variable(name, tuple(range(own.max() + 1))) for name, own in zip(names, columns))
    data = Dataset(tuple(variables), InMemory([Chunk(columns, rows.weights)]))
    pairs = Statistics(data, None, Score(), Constraints()).conditional_mutual_information()
    return np.asarray(pairs.loc[names, names] * data.weight)


def _gain(rows: Coded, column: Ints, other: Ints) -> float:
    """By AIC."""
    counts = _crosstab(rows, column, other)
    return max(_information(counts) - float(np.prod(np.subtract(counts.shape, 1))), 0)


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
