"""Making a column say what it means: codes as states, and words for "unknown" as gaps.

Each change comes with the Reading that makes a fitted model do the same to the next raw file.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bnkit.audit.column_names import QUANTITY, SIGNED, UNRECORDED, words
from bnkit.audit.profiles import Profile
from bnkit.data.reading import Reading
from bnkit.datasets.stats19_codes import code_book, current_name, decode, gap_codes
from bnkit.kernels.compiler import Floats
from bnkit.labels import Label, natural_order, plain

OTHER = "(other)"
MANY_STATES, _MOST_STATES = 50, 150  # from the first up, rare states are pooled
_FEWEST_CASES = 20  # for a state of its own among many
_ROWS_PER_CODE = 10  # on average; with fewer, codes cannot be told from quantities
_ERRATIC = 1.0  # in the logarithm of a number's rows, against its neighbours'


class Recoded(NamedTuple):
    cells: pd.Series
    reading: Reading

    def without(self, codes: list[Label]) -> "Recoded":
        """With these values as gaps."""
        if not codes:
            return self
        cells = self.cells.mask(self.cells.isin(codes))
        if isinstance(cells.dtype, pd.CategoricalDtype):
            cells = cells.cat.remove_unused_categories()
        return Recoded(cells, replace(self.reading, gaps=(*self.reading.gaps, *codes)))

    def as_states(self) -> "Recoded":
        labels = self.cells.map(plain, na_action="ignore").astype(object)
        states = natural_order({plain(label) for label in labels.dropna().unique()})
        return self._replace(cells=labels.astype(pd.CategoricalDtype(states)))

    def pooled(self, cases: Floats) -> "Recoded":
        """With all but its commonest states as one."""
        sizes = pd.Series(cases, self.cells.index).groupby(self.cells, observed=True).sum()
        common = sizes[sizes >= _FEWEST_CASES].nlargest(_MOST_STATES).index
        if len(common) >= len(sizes) - 1:
            return self
        states = [*(state for state in sizes.index if state in common), OTHER]
        cells = self.cells.astype(object).where(self.cells.isin(common) | self.cells.isna(), OTHER)
        return Recoded(
            cells.astype(pd.CategoricalDtype(states)), replace(self.reading, other=OTHER)
        )


def decoded_stats19(name: str, column: Recoded) -> Recoded:
    """A column of a STATS19 table with its codes as labels, and its codes for unknown as gaps."""
    if column.reading.recode:  # it has its labels
        return column
    current = current_name(name)
    column = column.without(
        [code for code in gap_codes(current) if column.cells.isin([code]).any()]
    )
    if current not in code_book() or column.cells.isna().all():
        return column
    texts = column.cells.map(lambda cell: str(plain(cell)), na_action="ignore")
    return Recoded(*decode(current, texts.astype("category")))


def unrecorded_states(column: Profile) -> list[Label]:
    """Words such as "Unspecified", and -1 among codes that are otherwise positive."""
    if column.is_text:
        return [state for state in column.values if UNRECORDED.fullmatch(words(state))]
    is_coded = column.is_whole and column.numbers[0] == -1 and column.numbers[-1] > 1
    return [-1] if is_coded and not SIGNED.search(column.words) else []


def holds_codes(column: Profile) -> bool:
    """Whether whole numbers name things, as those of roads and districts do.

    A quantity's value has about as many rows as its neighbours, unless people round it.
    """
    if not (column.is_whole and column.is_measured) or QUANTITY.search(column.words):
        return False
    numbers, sizes = column.numbers, column.sizes
    if sizes.sum() < _ROWS_PER_CODE * len(numbers) or numbers[0] < 0 or numbers[-1] >= 2**53:
        return False
    step = np.gcd.reduce(np.diff(numbers).astype(np.int64))
    rows = pd.Series(sizes, numbers)
    beside = sum(rows.reindex(numbers + side, fill_value=0).to_numpy() for side in (-step, step))
    unevenness = np.average(np.abs(np.log((sizes + 1) / (beside / 2 + 1))), weights=np.sqrt(sizes))
    is_rounded = sizes[numbers // step % 5 == 0].sum() > sizes.sum() / 2
    return bool(unevenness > _ERRATIC and not is_rounded)
