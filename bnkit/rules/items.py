"""Tables and baskets as rows of items."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bnkit.data.dataset import Dataset
from bnkit.data.encoding import EncodingOptions
from bnkit.data.observations import Observations
from bnkit.data.source import Source, row_weights
from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Flags, Floats, Indices, Ints
from bnkit.kernels.layout import TableLayout
from bnkit.labels import Label, Lookup, one_or_many
from bnkit.rules.baskets import Baskets

Item = tuple[str, Label]


class BasketItem(tuple[str, bool]):
    """The pair (name, True), which prints as its name."""

    __slots__ = ()
    __next__ = None  # pandas spells out the parts of a tuple, unless it has this attribute

    def __repr__(self) -> str:
        return self[0]


class Sides(NamedTuple):
    """By item, whether it may be in an antecedent, and whether it may be a consequent."""

    left: Flags
    right: Flags


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Every (variable, state) item, numbered in order. With a target, its classes come first."""

    variables: tuple[Variable, ...]
    counts: Floats  # by item
    total: float  # N: the rows whose target is known
    has_target: bool
    rare: Sequence[str] = ()  # the items of baskets that are too rare for a rule have no number

    @cached_property
    def holds_baskets(self) -> bool:
        return all(len(own.states) == 1 and own.states[0] is True for own in self.variables)

    @cached_property
    def items(self) -> list[Item]:
        pairs = [(own.name, state) for own in self.variables for state in own.states]
        return [BasketItem((name, True)) for name, _ in pairs] if self.holds_baskets else pairs

    @cached_property
    def column_of(self) -> Ints:
        sizes = [len(variable.states) for variable in self.variables]
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def known(self) -> Floats:
        """By item, the rows that have no gap in its column."""
        if self.holds_baskets:
            return np.full(len(self.counts), self.total)
        return np.asarray(np.bincount(self.column_of, self.counts), float)[self.column_of]

    @cached_property
    def sides(self) -> Sides:
        """Where each item may appear, unless the user says otherwise."""
        is_class = (self.column_of == 0) & self.has_target
        return Sides(~is_class, is_class | (not self.has_target))

    @cached_property
    def lookup(self) -> Lookup:
        return Lookup([*(variable.name for variable in self.variables), *self.rare])

    def find(self, typed: Any) -> Ints:
        """The items that a name, a (column, state) pair or the text "column=state" stands for."""
        if isinstance(typed, str) and "=" in typed and self.lookup.find(typed) is None:
            typed = tuple(part.strip() for part in typed.split("=", 1))
        name, *state = typed if isinstance(typed, tuple) and len(typed) == 2 else [typed]
        column = self.lookup.require(name, "item" if self.holds_baskets else "column")
        own = np.arange(*np.searchsorted(self.column_of, [column, column + 1]))
        return own[[self.variables[column].code(*state)]] if state and len(own) else own

    def tuples(self, sets: Indices) -> NDArray[np.object_]:
        """Each row of item numbers as a tuple of items."""
        items = np.fromiter(self.items, object, len(self.items))
        return np.fromiter(zip(*items[sets.T].tolist()), object, len(sets))


class _Counted:
    """What a search needs to know of a table's rows, or of baskets."""

    catalogue: Catalogue
    by_class: Floats
    is_clustered: bool
    unit: float  # what a row weighs on average, if weights are not counts; else 1
    appearance: Sides | None

    @property
    def sides(self) -> Sides:
        return self.appearance or self.catalogue.sides

    @property
    def gappy_columns(self) -> list[int]:
        return []

    @property
    def class_totals(self) -> Floats:
        if self.catalogue.has_target:
            return self.catalogue.counts[: self.by_class.shape[1]]
        return np.array([self.catalogue.total])


@dataclass(frozen=True, eq=False)
class Transactions(_Counted):
    """Code s in column j of the rows is item first_item[j] + s. A target is column 0."""

    catalogue: Catalogue
    rows: Dataset
    first_item: Ints
    by_class: Floats  # (items, classes) counts; with no target there is one class
    is_clustered: bool = False  # rows have groups, or weights that are not counts
    unit: float = 1.0
    appearance: Sides | None = None

    @cached_property
    def gappy_columns(self) -> list[int]:
        """Those besides the target that have gaps."""
        gappy = np.flatnonzero(self.rows.has_gaps).tolist()
        return [column for column in gappy if column >= self.catalogue.has_target]

    @classmethod
    def of_rows(cls, rows: Dataset, has_target: bool, observations: Observations) -> Self:
        given = (0,) if has_target else ()
        layout = TableLayout.of(
            [(column, *given) for column in range(len(rows.variables))], rows.sizes
        )
        by_class = rows.count(layout).reshape(rows.sizes.sum(), -1)
        total = float(by_class[: rows.sizes[0]].sum()) if has_target else rows.weight
        catalogue = Catalogue(rows.variables, by_class.sum(axis=1), total, has_target)
        unit = 1.0 if observations.weights is None else rows.weight / rows.length
        first_item = rows.sizes.cumsum() - rows.sizes
        return cls(catalogue, rows, first_item, by_class, observations.are_clustered, unit)


@dataclass(frozen=True, eq=False)
class BasketItems(_Counted):
    """An item is a variable whose one state is True. What a basket lacks is absent, not a gap."""

    catalogue: Catalogue
    baskets: Baskets
    positions: Ints  # by item, where it is among the baskets' names
    weights: Floats | None
    holders: Ints  # by item, the number of baskets that hold it
    by_class: Floats
    is_clustered: bool
    unit: float
    appearance: Sides | None = None

    @classmethod
    def of(
        cls, baskets: Baskets, observations: Observations, fewest: Callable[[float, float], float]
    ) -> Self:
        """Items that weigh less than `fewest(total, unit)` keep only their names."""
        amounts = observations.amounts
        weights = baskets.weights if amounts is None else row_weights(amounts, len(baskets))
        holders = baskets.counts()
        counts = holders if weights is None else baskets.counts(weights)
        total = float(len(baskets) if weights is None else weights.sum())
        if not counts.any():
            raise BnkitError("Every basket that holds an item has the weight 0.")
        unit = 1.0
        if weights is not None and observations.weights is not None:
            unit = float(weights[weights > 0].mean())
        is_kept = counts >= min(fewest(total, unit) * (1 - 1e-9), counts.max())
        variables = tuple(Variable(own, (True,)) for own in baskets.names.filter(is_kept).tolist())
        rare = baskets.names.filter(~is_kept).tolist()
        catalogue = Catalogue(variables, counts[is_kept], total, False, rare)
        by_class, sizes = catalogue.counts[:, None], holders[is_kept].astype(np.int64)
        positions, is_clustered = np.flatnonzero(is_kept), observations.are_clustered
        return cls(catalogue, baskets, positions, weights, sizes, by_class, is_clustered, unit)


Itemized = Transactions | BasketItems


def read_transactions(
    source: Source,
    target: str | None,
    columns: Collection[str] | None,
    observations: Observations,
    options: EncodingOptions,
) -> Transactions:
    """A table's items. Columns that are named are used even if they look like ids."""
    weights, group = observations.amounts, observations.groups
    weights = source.weight_column if weights is None else weights
    group = source.column(group) if isinstance(group, int) else group
    target = None if target is None else source.column(target)
    roles = {target, *(source.column(role) for role in (group, weights) if isinstance(role, str))}
    chosen = None if columns is None else set(map(source.column, one_or_many(columns)))
    causes = [
        name for name in source.names if name not in roles and (chosen is None or name in chosen)
    ]
    if not causes:
        raise BnkitError("There is no column for the antecedents of rules.")
    names = causes if target is None else [target, *causes]
    options = replace(options.ignoring(set(source.names) - set(names)), wanted=chosen or ())
    rows = options.encode(source.select(names, weights, group), target)
    if target is not None:
        rows.variables[0].require_classes()
    return Transactions.of_rows(rows, target is not None, observations)
