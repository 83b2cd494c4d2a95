"""Telling the columns that record the outcome from those that predict it.

No figure separates the two: a mushroom's smell is right 98.5% of the time, and giving milk marks
the mammals exactly. So the data alone condemns a column only for a pattern that is all but exact
over many rows. Anything less also needs a name that speaks of the outcome.
"""

from dataclasses import dataclass

import numpy as np

from bnkit.audit.column_names import CASUALTIES, PAST, SEVERITY, words
from bnkit.audit.profiles import Counts, Profile, class_changes, misses

_SLIPS = 0.02  # the share of rows that may break a pattern, since records hold mistakes
_ROWS_PER_CLASS = 50  # with fewer, an honest trait often marks a class exactly


@dataclass(frozen=True)
class Outcome:
    """The target, as far as it bears on what gives it away."""

    words: str
    classes: Counts  # (rows,), and -1 where the row is no evidence
    is_harm: bool  # whether its name or most of its classes speak of injury

    @classmethod
    def of(cls, target: Profile) -> "Outcome":
        harmful = np.mean([_speaks_of_harm(words(label)) for label in target.values[:20]])
        is_harm = _speaks_of_harm(target.words) or bool(harmful >= 0.5)
        return cls(target.words, target.as_classes(), is_harm)


def why_giveaway(column: Profile, outcome: Outcome) -> str | None:
    """The reason to think that a column gives the answer away, if there is one."""
    crosstab = column.crosstab(outcome.classes)
    filled = crosstab[:-1]
    # A second coding is often kept for some rows only, with -1 in the others.
    known = filled[column.numbers != -1] if column.numbers.size else filled
    known = known[known.any(axis=1)]
    if len(known) == 0:
        return None
    named_as_harm = outcome.is_harm and _speaks_of_harm(column.words)
    if named_as_harm and CASUALTIES.search(column.words) and _is_count(column):
        return "it counts casualties, which gives the answer away"
    named_as_outcome = f" {outcome.words} " in f" {column.words} "
    if _decides_class(known, column.is_measured, named_as_outcome):
        return "it is the outcome in another form, which gives the answer away"
    if crosstab.sum() >= _ROWS_PER_CLASS * max(crosstab.shape[1], 4):
        if _marks_classes(crosstab) or _marks_classes(_pooled(crosstab, len(filled))):
            return "it marks a class of the outcome exactly, which gives the answer away"
        if _is_tally(column) and _rules_out_class(filled[column.numbers >= 0]):
            return "any count above 0 rules a class out, which gives the answer away"
    if named_as_harm and _follows_class(crosstab, column.is_measured):
        return "it is another record of the harm done, which gives the answer away"
    return None


def _speaks_of_harm(name: str) -> bool:
    return bool(CASUALTIES.search(name) or SEVERITY.search(name)) and not PAST.search(name)


def _is_count(column: Profile) -> bool:
    """Whether the column holds whole numbers that are mostly small."""
    return column.is_whole and column.sizes[column.numbers <= 5].sum() > column.sizes.sum() / 2


def _is_tally(column: Profile) -> bool:
    """Whether the column counts rare things, with many more ones than twos, as codes do not."""
    if not _is_count(column) or column.numbers[0] < -1:
        return False
    zeros, ones, twos, more = (
        column.sizes[column.numbers.clip(max=3) == number].sum() for number in range(4)
    )
    return bool(zeros > 0 and ones > 2 * twos and ones > 2 * more and twos + more > 0)


def _decides_class(known: Counts, measured: bool, named_as_outcome: bool) -> bool:
    """Whether the value, or its range, tells the class of far more rows than it takes to learn."""
    blind_misses = misses(known.sum(axis=0, keepdims=True))
    classes = int(known.any(axis=0).sum())
    lessons = class_changes(known) + 1 if measured else len(known)
    slips = misses(known) + (max(lessons - classes, 0) if measured else 0)
    if named_as_outcome:
        return blind_misses >= (10 if measured else lessons) and slips <= _SLIPS * blind_misses
    if len(known) == classes and slips == 0:  # the classes under other labels
        return blind_misses >= (50 if classes == 2 else 25)
    # A small sample may miss an honest predictor's few errors, so three more are assumed.
    return blind_misses >= 5 * lessons and slips + 3 <= _SLIPS * blind_misses


def _marks_classes(crosstab: Counts) -> bool:
    """Whether a rare value, or every value, holds all the rows of some classes and no others."""
    crosstab = crosstab[crosstab.any(axis=1)]
    sizes, totals = crosstab.sum(axis=1), crosstab.sum(axis=0)
    slips = np.minimum(crosstab, totals - crosstab).sum(axis=1)
    evidence = np.minimum(sizes, totals.sum() - sizes)
    exact = (evidence >= 5) & (slips <= _SLIPS * evidence)
    return bool(exact.all() or exact[sizes <= totals.sum() / 10].any())


def _rules_out_class(counts: Counts) -> bool:
    """Whether a count above 0 is common in some classes and never found in another."""
    some, totals = counts[1:].sum(axis=0), counts.sum(axis=0)
    by_chance = totals * some.sum() / max(totals.sum(), 1)
    absent = some <= _SLIPS * by_chance
    # A rare cause, such as a pedestrian, may honestly never go without injury.
    return bool(by_chance[absent].sum() >= 5 and some.sum() >= 0.15 * totals[~absent].sum())


def _follows_class(crosstab: Counts, measured: bool) -> bool:
    """Whether chi-squared per row, less what chance gives, shows a strong association."""
    if measured:
        tenths = 10 * crosstab.sum(axis=1).cumsum() // crosstab.sum()
        crosstab = _pooled(crosstab, *np.flatnonzero(np.diff(tenths)) + 1)
    crosstab = crosstab[crosstab.any(axis=1)][:, crosstab.any(axis=0)]
    by_chance = np.outer(crosstab.sum(axis=1), crosstab.sum(axis=0)) / crosstab.sum()
    chi_squared = ((crosstab - by_chance) ** 2 / by_chance).sum()
    freedom = (crosstab.shape[0] - 1) * (crosstab.shape[1] - 1)
    return bool(chi_squared - freedom >= 0.15 * crosstab.sum())


def _pooled(crosstab: Counts, *starts: int) -> Counts:
    """The crosstab with its values summed in runs, a new run at each of `starts`."""
    return np.add.reduceat(crosstab, [0, *starts])
