"""Tables and baskets as rows of items."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bnkit.data.dataset import Chunk, Dataset
from bnkit.data.encoding import EncodingOptions
from bnkit.data.observations import Observations
from bnkit.data.partitions import InMemory
from bnkit.data.source import Source, row_weights
from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, BnkitTypeError, LimitError
from bnkit.kernels.compiler import Floats, Ints
from bnkit.kernels.layout import TableLayout
from bnkit.labels import Label, one_or_many, plain

MAX_BASKET_ITEMS = 32_767

Item = tuple[str, Label]


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Every (variable, state) item, numbered in order. With a target, its classes come first."""

    variables: tuple[Variable, ...]
    counts: Floats  # by item
    total: float  # N: the rows whose target is known
    has_target: bool

    @cached_property
    def items(self) -> list[Item]:
        return [(variable.name, state) for variable in self.variables for state in variable.states]

    @cached_property
    def column_of(self) -> Ints:
        sizes = [len(variable.states) for variable in self.variables]
        return np.repeat(np.arange(len(sizes)), sizes)


@dataclass(frozen=True, eq=False)
class Transactions:
    """Code s in column j of the rows is item first_item[j] + s. A target is column 0."""

    catalogue: Catalogue
    rows: Dataset
    first_item: Ints
    by_class: Floats  # (items, classes) counts; with no target there is one class
    is_clustered: bool = False  # rows have groups, or weights that are not counts

    @cached_property
    def gappy_columns(self) -> list[int]:
        """Those besides the target that have gaps."""
        gappy = np.flatnonzero(self.rows.has_gaps).tolist() if self.catalogue.has_target else []
        return [column for column in gappy if column > 0]

    @property
    def class_totals(self) -> Floats:
        if self.catalogue.has_target:
            return self.catalogue.counts[: self.by_class.shape[1]]
        return np.array([self.catalogue.total])

    @classmethod
    def of_rows(cls, rows: Dataset, has_target: bool, is_clustered: bool) -> Self:
        given = (0,) if has_target else ()
        layout = TableLayout.of(
            [(column, *given) for column in range(len(rows.variables))], rows.sizes
        )
        by_class = rows.count(layout).reshape(rows.sizes.sum(), -1)
        total = float(by_class[: rows.sizes[0]].sum()) if has_target else rows.weight
        catalogue = Catalogue(rows.variables, by_class.sum(axis=1), total, has_target)
        return cls(catalogue, rows, rows.sizes.cumsum() - rows.sizes, by_class, is_clustered)

    @classmethod
    def of_baskets(cls, baskets: Iterable[Iterable[Any]], observations: Observations) -> Self:
        """Column j holds each basket's jth item. An item is a variable whose one state is True."""
        numbers: dict[Any, int] = {}
        contents = []
        for basket in baskets:
            if isinstance(basket, str) or not isinstance(basket, Iterable):
                raise BnkitTypeError(f"A basket is a list or set of items, not {basket!r}.")
            contents.append({numbers.setdefault(item, len(numbers)) for item in basket})
        labels = [str(plain(item)) for item in numbers]
        names, ranks = np.unique(np.array(labels, object), return_inverse=True)
        if not numbers:
            raise BnkitError("The baskets hold no items.")
        if len(names) < len(labels):
            raise BnkitError("Two different items are spelled alike, such as 1 and '1'.")
        if len(names) > MAX_BASKET_ITEMS:
            raise LimitError(
                f"The baskets hold {len(names):,} items, and the limit is {MAX_BASKET_ITEMS:,}."
            )
        lengths = np.array([len(basket) for basket in contents])
        items = ranks[np.fromiter((item for basket in contents for item in basket), np.intp)]
        slots = np.full((len(contents), lengths.max()), -1, np.int16)
        slots[np.arange(lengths.max()) < lengths[:, None]] = items
        amounts = observations.amounts
        weights = None if amounts is None else row_weights(amounts, len(contents))
        counts = np.bincount(items, None if weights is None else weights.repeat(lengths)).astype(
            float
        )
        rows = Dataset((), InMemory([Chunk(list(slots.T.copy()), weights)]))
        variables = tuple(Variable(name, (True,)) for name in names)
        catalogue = Catalogue(variables, counts, rows.weight, has_target=False)
        return cls(
            catalogue,
            rows,
            np.zeros(lengths.max(), np.int64),
            counts[:, None],
            observations.are_clustered,
        )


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
    return Transactions.of_rows(rows, target is not None, observations.are_clustered)
