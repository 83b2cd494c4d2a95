"""Every measure of a rule, from its 2 x 2 table."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from bnkit.kernels.compiler import Floats
from bnkit.kernels.fisher import upper_tails
from bnkit.kernels.itemsets import Found
from bnkit.rules.items import Catalogue, Sides

_SURE = 0.999  # stricter than the intervals shown, since the top of many rules is lucky
_FEW_CASES = 2.5  # with fewer, Wilson's lower bound is too high


@dataclass(frozen=True, eq=False)
class Measures:
    count: Floats  # rows with the antecedent and the consequent
    cover: Floats  # rows with the antecedent
    base: Floats  # rows with the consequent, among those that the rule is compared with
    total: Floats | float  # the rows that it is compared with
    design_effect: Floats | float = 1.0  # rows that are worth one independent row
    all_rows: float | None = None  # if there are more, with gaps in the rule's columns

    @classmethod
    def of(cls, found: Found, catalogue: Catalogue, design_effect: Floats | float = 1.0) -> Self:
        base = catalogue.counts[found.consequents]
        return cls(found.counts, found.covers, base, catalogue.total, design_effect)

    @property
    def support(self) -> Floats:
        return self.count / (self.all_rows or self.total)

    @property
    def base_rate(self) -> Floats:
        return self.base / self.total

    @property
    def confidence(self) -> Floats:
        return self.count / self.cover

    @property
    def lift(self) -> Floats:
        return self.count * self.total / (self.cover * self.base)

    @cached_property
    def confidence_interval(self) -> tuple[Floats, Floats]:
        return wilson_interval(self.confidence, self.cover / self.design_effect)

    @cached_property
    def sure_confidence(self) -> Floats:
        """What the confidence is at least, allowing for luck among many rules."""
        return wilson_interval(self.confidence, self.cover / self.design_effect, _SURE)[0]

    @cached_property
    def p_value(self) -> Floats:
        """Fisher's one-sided test, on the counts divided by the design effect."""
        tails = np.empty(len(self.count))
        upper_tails(self.cells / self.design_effect, tails)
        return tails

    def columns(self) -> dict[str, Floats]:
        (low, high), rate = self.confidence_interval, self.base_rate
        a, b, c, d = self.cells
        with np.errstate(divide="ignore", invalid="ignore"):
            conviction, odds_ratio = (1 - rate) / (1 - self.confidence), a * d / (b * c)
        return {
            "count": self.count,
            "support": self.support,
            "confidence": self.confidence,
            "lift": self.lift,
            "antecedent_count": self.cover,
            "confidence_low": low,
            "confidence_high": high,
            "lift_low": low / rate,
            "lift_high": high / rate,
            "leverage": (self.count - self.cover * rate) / self.total,
            "conviction": conviction,
            "odds_ratio": odds_ratio,
            "p_value": self.p_value,
        }

    @property
    def cells(self) -> Floats:
        neither = self.total - self.cover - self.base + self.count
        return np.maximum([self.count, self.cover - self.count, self.base - self.count, neither], 0)


def wilson_interval(share: Floats, rows: Floats, level: float = 0.95) -> tuple[Floats, Floats]:
    """Wilson's score interval, with the exact Poisson lower bound for one or two cases."""
    pull = NormalDist().inv_cdf((1 + level) / 2) ** 2 / rows
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * np.maximum(share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    low, cases = np.clip(centre - half, 0, share), share * rows
    if (are_few := (cases > 0) & (cases < _FEW_CASES)).any():
        from scipy.special import gammaincinv

        exact = gammaincinv(cases[are_few], (1 - level) / 2) / rows[are_few]
        low[are_few] = np.minimum(low[are_few], exact)
    return low, np.clip(centre + half, share, 1)


def search_space(
    catalogue: Catalogue, sides: Sides, min_support: float, longest: int
) -> list[float]:
    """How many rules of 1, 2, ... `longest` items the search could have found, for any labels.

    That is far more than it counted, since what it passed over was judged on the same data.
    """
    is_common = catalogue.counts / catalogue.total >= min_support * (1 - 1e-9)
    left, right = (np.bincount(catalogue.column_of, is_common & side) for side in sides)
    if catalogue.has_target:
        right[0] = sides.right.sum()

    def extended(ways: Floats, choices: Any) -> Floats:
        """Entry j counts the ways to choose among the first j columns; now with one more item."""
        return np.append(0, np.cumsum(ways[:-1] * choices))

    antecedents = np.ones(len(left) + 1)
    rules, tries = extended(antecedents, right), []
    for _ in range(longest):
        antecedents = extended(antecedents, left)
        rules = extended(rules, left) + extended(antecedents, right)
        tries.append(float(rules[-1]))
    return tries
