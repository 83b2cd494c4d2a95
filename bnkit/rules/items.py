"""Tables and baskets as rows of items."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any, Self

import numpy as np

from bnkit.data.batches import Batches, InMemory
from bnkit.data.rows import Block, Rows
from bnkit.data.schema import Schema, encode
from bnkit.data.sources import Source
from bnkit.data.table import row_weights
from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, BnkitTypeError, LimitError
from bnkit.kernels.compiler import Bits, Floats, Ints
from bnkit.kernels.layout import TableLayout
from bnkit.labels import Label, one_or_many, plain

MAX_BASKET_ITEMS = 32_767
_GROUP = "\0group"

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
    rows: Rows
    first_item: Ints
    by_class: Floats  # (items, classes) counts; with no target there is one class

    @property
    def class_totals(self) -> Floats:
        if self.catalogue.has_target:
            return self.catalogue.counts[: self.by_class.shape[1]]
        return np.array([self.catalogue.total])

    @classmethod
    def of_rows(cls, rows: Rows, has_target: bool) -> Self:
        given = (0,) if has_target else ()
        layout = TableLayout.of(
            [(column, *given) for column in range(len(rows.variables))], rows.sizes
        )
        by_class = rows.count(layout).reshape(rows.sizes.sum(), -1)
        total = float(by_class[: rows.sizes[0]].sum()) if has_target else rows.weight
        catalogue = Catalogue(rows.variables, by_class.sum(axis=1), total, has_target)
        return cls(catalogue, rows, rows.sizes.cumsum() - rows.sizes, by_class)

    @classmethod
    def of_baskets(cls, baskets: Iterable[Iterable[Any]], weights: Any) -> Self:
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
        weights = None if weights is None else row_weights(weights, len(contents))
        counts = np.bincount(items, None if weights is None else weights.repeat(lengths)).astype(
            float
        )
        rows = Rows((), InMemory([Block(list(slots.T.copy()), len(contents), weights)]))
        variables = tuple(Variable(name, (True,)) for name in names)
        catalogue = Catalogue(variables, counts, rows.weight, has_target=False)
        return cls(catalogue, rows, np.zeros(lengths.max(), np.int64), counts[:, None])


def read_transactions(
    source: Source,
    target: str | None,
    columns: Collection[str] | None,
    weights: Any,
    group: Any,
    schema: Schema,
) -> tuple[Transactions, Batches[tuple[Block, Bits]] | None]:
    """A table's items, and its rows with a hash of each one's group."""
    roles = {source.column(role) for role in (target, group) if isinstance(role, str | int)}
    chosen = source.names if columns is None else map(source.column, one_or_many(columns))
    causes = [name for name in chosen if name not in roles]
    if not causes:
        raise BnkitError("There is no column for the antecedents of rules.")
    target = None if target is None else source.column(target)
    leading = ({} if target is None else {target: target}) | (
        {} if group is None else {_GROUP: group}
    )
    with_ids = source.tables(causes, weights, leading)
    tables = with_ids if group is None else with_ids.map(lambda table: table.without(_GROUP))
    unused = set(source.names) - {target, *causes}
    variables = schema.ignoring(unused).learn(tables, target)
    if target is not None:
        variables[0].require_classes()
    if group is None:
        return Transactions.of_rows(encode(tables, variables), target is not None), None
    grouped = with_ids.map(lambda t: (t.encode(variables), t.columns[_GROUP].hashes())).kept()
    rows = Rows(variables, grouped.map(itemgetter(0)))
    return Transactions.of_rows(rows, target is not None), grouped
