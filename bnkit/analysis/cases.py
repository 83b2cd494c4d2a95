"""An audited table as the analyses take it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnkit.analysis.screening import Screen
from bnkit.audit.audit import Audit, audit
from bnkit.audit.plan import Plan
from bnkit.data.column import Column
from bnkit.data.encoding import EncodingOptions
from bnkit.data.observations import Observations, kish_scaled
from bnkit.data.source import Source
from bnkit.data.tables import numbered_groups
from bnkit.data.variable import Variable
from bnkit.kernels.compiler import Floats, Ints
from bnkit.rules.items import Transactions, read_transactions

MAX_ATTRIBUTES = 60  # a wider table is screened down to this many


@dataclass(frozen=True)
class Cases:
    audit: Audit
    are_counts: bool

    @classmethod
    def of(cls, table: pd.DataFrame, plan: Plan) -> Self:
        checked = audit(
            table,
            plan.require_target(),
            keep=plan.keep,
            drop=plan.drop,
            group=plan.group,
            weight=Observations(plan.weight, plan.counts).amounts,
            are_counts=plan.weight is None,
        )
        return cls(checked, plan.weight is None)

    @property
    def features(self) -> pd.DataFrame:
        """With the target."""
        return self.audit.table[[self.audit.target, *self.audit.attributes]]

    @property
    def groups(self) -> Any:
        return None if self.audit.group is None else self.audit.table[self.audit.group]

    @property
    def amounts(self) -> Floats | None:
        """Weights are scaled to the evidence that they hold."""
        if self.audit.weight is None:
            return None
        amounts = pd.to_numeric(self.audit.table[self.audit.weight]).to_numpy(float)
        return amounts if self.are_counts else kish_scaled(amounts)

    @property
    def amounts_for_counting(self) -> tuple[Floats | None, Floats | None]:
        """As (weights, counts). Weights average 1, so that their sums read as rows."""
        if self.amounts is None or self.are_counts:
            return None, self.amounts
        return self.amounts / self.amounts[self.amounts > 0].mean(), None

    def screened(self) -> Self:
        """With just the columns that go most closely with the target, if there are many."""
        checked = self.audit
        if len(checked.attributes) <= MAX_ATTRIBUTES:
            return self
        screen = Screen(min_association=None, most=MAX_ATTRIBUTES)
        kept = screen.fit(self.features, checked.target, self.amounts).kept_
        why = f"{MAX_ATTRIBUTES} other columns go more closely with {checked.target}"
        set_aside = checked.set_aside | {n: why for n in checked.attributes if n not in kept}
        kept_text = [name for name in checked.kept_text if name in kept]
        fewer = replace(checked, attributes=kept, set_aside=set_aside, kept_text=kept_text)
        return replace(self, audit=fewer)

    def fitted(self, model: Any) -> Any:
        groups = self.groups
        if groups is None and not self.are_counts:  # a weighted row is held out whole
            groups = np.arange(len(self.audit.table))
        return model.fit(self.features, self.audit.target, self.amounts, groups)

    def transactions(self, options: EncodingOptions) -> Transactions:
        observations = Observations(*self.amounts_for_counting, self.groups)
        source, checked = Source.of(self.features), self.audit
        return read_transactions(source, checked.target, checked.attributes, observations, options)

    def coded(self, variables: Iterable[Variable]) -> "Coded":
        """The rows of a known class. The target is the first variable."""
        table, by_name = self.audit.table, {own.name: own for own in variables}
        codes = {
            name: own.encode_column(Column.of(table[own.column])).astype(np.int16).clip(-1)
            for name, own in by_name.items()
        }
        amounts = next((own for own in self.amounts_for_counting if own is not None), None)
        groups = None if self.groups is None else numbered_groups(self.groups)
        rows = np.arange(len(table))
        if groups is None and not self.are_counts:
            groups = rows
        weights = np.ones(len(table)) if amounts is None else amounts
        whole = Coded(by_name, codes, weights, groups, rows)
        return whole.take((whole.classes >= 0) & (weights > 0))


@dataclass(frozen=True)
class Coded:
    """Rows as codes, where -1 is a gap. With no groups, a weight is a count of independent rows."""

    variables: dict[str, Variable]
    codes: dict[str, NDArray[Any]]  # 16 bits each
    weights: Floats
    groups: Ints | None
    rows: Ints  # their positions in the table

    @cached_property
    def target(self) -> Variable:
        return next(iter(self.variables.values()))

    @cached_property
    def classes(self) -> Ints:
        return self.codes[self.target.name].astype(np.int64)

    def take(self, rows: Any) -> Self:
        return replace(
            self,
            codes={name: own[rows] for name, own in self.codes.items()},
            weights=self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            rows=self.rows[rows],
        )

    def crosstab(self, first: Ints, second: Ints) -> Floats:
        """The weight of each pair of codes from 0."""
        shape = int(first.max()) + 1, int(second.max()) + 1
        places = first.astype(np.int64) * shape[1] + second
        cells = np.bincount(places, self.weights, shape[0] * shape[1])
        return np.asarray(cells.reshape(shape), float)

    def total(self, values: Any) -> float:
        """Weighted. A dot product would start BLAS's threads, which cost more than the sum."""
        return float((self.weights * values).sum())

    def variance(self, influence: Floats) -> float:
        """Of the weighted sum of each row's influence, whose mean is 0: the sandwich estimate."""
        if self.groups is None:
            return self.total(influence**2)
        sums = np.bincount(self.groups, self.weights * influence)
        return float(np.square(sums).sum())
