"""Rows with the same attributes: alike by chance, or copies, as after oversampling.

A copy must be held out with its original, or each would vouch for the other.
"""

from typing import NamedTuple

import numpy as np

from bnkit.data.dataset import Chunk, Dataset
from bnkit.learning.parameters.heldout import FOLD, with_fold
from bnkit.learning.parameters.lots import Lots, Sample

_MATTERS = 0.1  # the share of the rows that have a twin, below which copies do little harm
_DISCORD = 0.25  # copies differ in class less than this, relative to any two rows
_SPARSE = 10  # possible patterns for each that occurs; else twins are to be expected
_PATTERNS_A_STATE = 3  # so that a state is still seen when one of its patterns is held out
_FEWEST_PATTERNS = 50


class Twins(NamedTuple):
    are_varied: bool  # enough for a pattern of attributes to be judged by the others
    are_copies: bool
    worth: float  # of a row, if they are: Kish's effective number of rows, over their number


def twins_among(rows: Dataset) -> Twins:
    lots = Lots(rows.variables, np.arange(len(rows.variables)))
    return rows.from_sum(lambda chunk: lots.sample(chunk.where(chunk.codes[0] >= 0)), _twins_in)


def _twins_in(drawn: Sample) -> Twins:
    sample, lots = drawn.rows, drawn.lots
    patterns, kinds = np.unique(lots.patterns(sample), return_inverse=True)
    weights, total = sample.amounts, sample.amounts.sum() or 1
    alike = np.bincount(kinds, weights)[kinds]
    twinned = weights * np.clip(alike - 1, 0, 1)
    discord = (twinned * (alike - weights) / np.maximum(alike - 1, 1)).sum()
    chance = 1 - ((np.bincount(sample.codes[0], weights) / total) ** 2).sum()
    widest = max((len(v.states) for v in lots.variables[1:] if v.cuts is None), default=0)
    are_varied = len(patterns) >= max(_FEWEST_PATTERNS, _PATTERNS_A_STATE * widest)
    are_copies = (
        are_varied
        and twinned.sum() > _MATTERS * total
        and discord < _DISCORD * chance * twinned.sum()
        and np.log(lots.sizes[1:]).sum() > np.log(_SPARSE * len(patterns))
    )
    return Twins(are_varied, bool(are_copies), min(float(total / ((weights**2).sum() or 1)), 1))


def with_twins_as_folds(rows: Dataset) -> Dataset:
    lots = Lots(rows.variables, np.arange(len(rows.variables)))

    def dealt(chunk: Chunk) -> Chunk:
        return with_fold(chunk, lots.dealt(chunk).codes[-1])

    return Dataset((*rows.variables, FOLD), rows.chunks.map(dealt))
