"""Sets of attributes that act on the class together, in a way that a model has missed."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations

import numpy as np

from bnkit.data.dataset import Chunk, Dataset
from bnkit.kernels.compiler import Floats
from bnkit.kernels.layout import Family, TableLayout
from bnkit.network.predictor import Predictor

_SEARCHED = 12  # of the most informative attributes, among which all pairs and triples are tried
_MOST_SETS = 12
_ROWS_A_CELL = 10  # on average; a table with fewer is mostly its prior
_SURE, _LIKELY = 3, 1  # deviations of misfit beyond chance: for the first set, and then for others


def missed_interactions(
    predictor: Predictor, rows: Dataset, ranking: Sequence[int], worth: float
) -> list[Family]:
    """The pairs and triples in whose cells the classes are farthest from those that the predictor
    expects, by Pearson's statistic. The rows are encoded as the predictor's inputs, and each
    has that `worth`."""
    sizes, searched = rows.sizes, [at for at in ranking if rows.sizes[at] > 1][:_SEARCHED]
    sets = [
        own
        for count in (2, 3)
        for own in combinations(searched, count)
        if sizes[list(own)].prod() * _ROWS_A_CELL <= worth * rows.weight
    ]
    if not sets:
        return []
    layout = TableLayout.of(sets, sizes)
    excess, variance = worth * rows.sum(partial(_residuals, predictor, layout))
    # One more row's variance keeps a cell from counting for much on the strength of one row.
    misfit, chance = (
        np.add.reduceat((own / (variance + 1)).sum(axis=0), layout.offsets[:-1])
        for own in (excess**2, variance)
    )
    deviations = ((misfit - chance) / np.sqrt(4 * chance + 1)).round(6)
    best = np.argsort(-deviations, kind="stable")[:_MOST_SETS]
    is_sure = deviations.max() > _SURE
    return [sets[at] for at in best if is_sure and deviations[at] > _LIKELY]


def _residuals(predictor: Predictor, layout: TableLayout, chunk: Chunk) -> Floats:
    """(2, classes, cells): the rows observed less those expected, and the variance of that."""
    chunk = chunk.where(chunk.codes[0] >= 0).distinct()
    labels = np.arange(layout.sizes[0])
    shares = np.empty((chunk.length, len(labels)))
    predictor.probabilities(chunk.codes, {}, labels, shares)
    by_row = (chunk.codes[0] == labels[:, None]) - shares.T, shares.T * (1 - shares.T)
    return np.array(
        [[Chunk(chunk.codes, own * chunk.amounts).count(layout) for own in kind] for kind in by_row]
    )
