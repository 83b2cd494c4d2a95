"""Patterns that come from how a table was recorded, and not from what happened on the road."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnkit.audit.column_names import AGENCY, PERIOD
from bnkit.audit.profiles import Counts, Profile, misses
from bnkit.labels import Label, plain

_SURE = 5  # standard deviations
_EXPECTED = 20  # rows that chance would give, where none at all is then a pattern
_ODDS_RATIO = 1.5  # of a gap in one class against the others, from which it is worth telling


class Pattern(NamedTuple):
    column: str
    sentence: str
    is_by_source: bool  # whole periods or agencies lack the column


@dataclass(frozen=True)
class Recording:
    """Judged on `rows`, which has one row of each crash."""

    target: Profile
    rows: NDArray[np.bool_]
    sources: Mapping[str, Profile]  # the periods and agencies

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        columns: Mapping[str, Profile],
        target: str,
        crashes: Counts | None,
    ) -> "Recording":
        sources = {}
        for name, column in columns.items():
            if table[name].dtype.kind == "M":
                months = table[name].dt.tz_localize(None).dt.to_period("M").rename(name)
                sources[name] = Profile.of(months)
            elif not column.is_measured and (
                PERIOD.search(column.words) or AGENCY.search(column.words)
            ):
                sources[name] = column
        rows = table[target].notna().to_numpy()
        if crashes is not None:
            rows = rows & ~pd.Series(crashes).duplicated().to_numpy()
        return cls(Profile.of(table[target]), rows, sources)

    def of_gaps(self, name: str, column: Profile, names: Mapping[Label, str]) -> Pattern | None:
        """What a column's gaps go with, if anything. `names` says what classes are called."""
        is_gap = column.codes < 0
        if min(is_gap.sum(), (~is_gap).sum()) < _EXPECTED:
            return None
        start = f"{name} is not recorded in {is_gap.sum():,} rows"
        for other, source in self.sources.items():
            if other != name and (lacking := self._lacking(is_gap, source)):
                where = ", ".join(map(str, lacking[:3]))
                where += f" or {len(lacking) - 3} others" if lacking[3:] else ""
                return Pattern(name, f"{start}, and never where {other} is {where}.", True)
        if len(column.values) == 1:  # a tick box, whose blanks are answers
            changes = np.count_nonzero(np.diff(is_gap))
            is_sorted_by_class = np.count_nonzero(np.diff(self.target.codes)) <= len(
                self.target.values
            )
            is_block = changes == 1 and not is_sorted_by_class
            return Pattern(name, f"{start}, which all come together.", True) if is_block else None
        counts = self.target.crosstab(np.where(self.rows, is_gap, -1))[:-1]
        if counts.shape[1] < 2 or not counts.sum(axis=0).all():
            return None
        shares, pooled = counts / counts.sum(axis=0), counts.sum(axis=1) / counts.sum()
        errors = np.sqrt(pooled * (1 - pooled) * (1 / counts.sum(axis=0)).sum())
        scores = (shares[:, 1] - shares[:, 0]) / np.maximum(errors, 1e-300)
        at = int(scores.argmax())
        has, lacks = shares[at]
        if scores[at] < _SURE or lacks * (1 - has) < _ODDS_RATIO * has * (1 - lacks):
            return None
        label, is_of_class = plain(self.target.values[at]), self.target.codes == at
        is_known = self.target.codes >= 0
        lacks, has = (is_of_class[is_known & own].mean() for own in (is_gap, ~is_gap))
        ending = f"{lacks:.0%} were {names.get(label, label)}, against {has:.0%} of the rest"
        sentence = f"{start}. Of those, {ending}."
        return Pattern(name, sentence, False)

    def one_class_states(self, column: Profile) -> list[Label]:
        """States that only the least harmful kind of form offers: they hold one class alone."""
        counts = column.crosstab(np.where(self.rows, self.target.codes, -1))[:-1]
        shares = counts.sum(axis=0) / max(counts.sum(), 1)
        expected_others = counts.sum(axis=1) * (1 - shares[counts.argmax(axis=1)])
        is_pure = (counts.max(axis=1) == counts.sum(axis=1)) & (expected_others >= _EXPECTED)
        return [] if is_pure.all() else list(map(plain, column.values[is_pure]))

    def splits_classes(self, period: Profile) -> bool:
        """Whether some class is absent from far more of the days or years than chance allows."""
        counts = period.crosstab(np.where(self.rows, self.target.codes, -1))[:-1]
        sizes = counts.sum(axis=1)
        for own in counts.T[counts.sum(axis=0) >= _EXPECTED]:
            chances = (1 - own.sum() / sizes.sum()) ** sizes
            excess = sizes[own == 0].sum() - sizes @ chances
            spread = np.sqrt(sizes**2 @ (chances * (1 - chances)))
            if excess > max(0.25 * (sizes.sum() - own.sum()), _SURE * spread):
                return True
        return False

    def _lacking(self, is_gap: NDArray[np.bool_], source: Profile) -> list[object]:
        """The sources that never record a column, if they account for a good part of its gaps."""
        counts = source.crosstab(np.where(self.rows, is_gap, -1))[:-1]
        if counts.shape[1] < 2:
            return []
        is_lacking = (counts[:, 0] == 0) & (counts[:, 1] > 0)
        rate = counts[:, 0].sum() / max(counts.sum(), 1)
        is_lacking &= rate * counts[:, 1] >= _EXPECTED / 4
        gaps = counts[is_lacking, 1].sum()
        is_pattern = rate * gaps >= _EXPECTED and gaps >= 0.1 * counts[:, 1].sum()
        return sorted(source.values[is_lacking], key=str) if is_pattern else []


def follows_from(column: Profile, period: Profile) -> bool:
    """Whether the day all but fixes a column, as it does the weekday and the month."""
    crosstab = period.crosstab(column.codes)[:-1]
    blind_misses = misses(crosstab.sum(axis=0, keepdims=True))
    return not column.is_measured and misses(crosstab) <= 0.02 * blind_misses > 0
