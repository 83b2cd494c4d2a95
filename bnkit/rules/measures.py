"""Every measure of a rule, from its 2 x 2 table."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Self

import numpy as np

from bnkit.kernels.compiler import Floats
from bnkit.kernels.fisher import upper_tails
from bnkit.kernels.itemsets import Found
from bnkit.rules.items import Catalogue


@dataclass(frozen=True, eq=False)
class Measures:
    count: Floats  # rows with the antecedent and the consequent
    cover: Floats  # rows with the antecedent
    base: Floats  # rows with the consequent
    total: float
    design_effect: Floats | float = 1.0  # rows that are worth one independent row

    @classmethod
    def of(cls, found: Found, catalogue: Catalogue, design_effect: Floats | float = 1.0) -> Self:
        base = catalogue.counts[found.consequents]
        return cls(found.counts, found.covers, base, catalogue.total, design_effect)

    @property
    def support(self) -> Floats:
        return self.count / self.total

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
    def p_value(self) -> Floats:
        """Fisher's one-sided test, on the counts divided by the design effect."""
        tails = np.empty(len(self.count))
        upper_tails(self.cells / self.design_effect, tails)
        return tails

    def columns(self) -> dict[str, Floats]:
        (low, high), rate = self.confidence_interval, self.base / self.total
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
            "leverage": self.support - self.cover / self.total * rate,
            "conviction": conviction,
            "odds_ratio": odds_ratio,
            "p_value": self.p_value,
        }

    @property
    def cells(self) -> Floats:
        neither = self.total - self.cover - self.base + self.count
        return np.maximum([self.count, self.cover - self.count, self.base - self.count, neither], 0)


def wilson_interval(share: Floats, rows: Floats, level: float = 0.95) -> tuple[Floats, Floats]:
    pull = NormalDist().inv_cdf((1 + level) / 2) ** 2 / rows
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * np.maximum(share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    return np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)


def search_space(catalogue: Catalogue, min_support: float, longest: int) -> list[float]:
    """How many rules of 1, 2, ... `longest` items the search could have found, for any labels.

    That is far more than it counted, since what it passed over was judged on the same data.
    """
    is_common = catalogue.counts / catalogue.total >= min_support * (1 - 1e-9)
    items = np.bincount(catalogue.column_of, is_common)[int(catalogue.has_target) :]
    itemsets = np.eye(1, longest + 2)[0]
    for count in items:
        itemsets[1:] += count * itemsets[:-1]
    if catalogue.has_target:
        return list((itemsets[1:-1] * len(catalogue.variables[0].states)).tolist())
    return list((itemsets * np.arange(longest + 2))[2:].tolist())
