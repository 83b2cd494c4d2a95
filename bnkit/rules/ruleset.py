"""Rules, held column by column, since a million Python tuples cost more than mining them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnkit.graph.model import Drawable, Graph
from bnkit.kernels.compiler import Floats, Ints
from bnkit.kernels.itemsets import Found
from bnkit.rules.available import class_counts
from bnkit.rules.item_graphs import item_graph
from bnkit.rules.items import BasketItem, Catalogue, Item
from bnkit.rules.measures import Measures

_VARIED = 200  # the strongest rules of a consequent, among which `top` seeks variety


class Rule(NamedTuple):
    antecedent: tuple[Item, ...]
    consequent: Item
    count: float  # type: ignore[assignment]
    support: float
    confidence: float
    lift: float

    def __str__(self) -> str:
        return (
            f"{describe(self.antecedent)} -> {describe([self.consequent])} "
            f"({self.confidence:.1%}, lift {self.lift:.2f}, {self.count:,.0f} rows)"
        )


def describe(items: Any) -> str:
    return " & ".join(
        item[0] if isinstance(item, BasketItem) else f"{item[0]} = {item[1]}" for item in items
    )


@dataclass(frozen=True, eq=False, repr=False)
class RuleSet(Drawable):
    """Association rules with their measures, as `mine_rules` gives.

    Iterating gives each rule as a named tuple of `antecedent`, `consequent`, `count`, `support`,
    `confidence` and `lift`. Index the set with a mask or positions over the rows of `to_frame`.
    Every filter returns a new set.

    Attributes
    ----------
    thresholds : DataFrame
        By class: its rows, the thresholds that were given or chosen, and its rules here.
    threshold_curve : DataFrame
        How many short rules each threshold would give: the curve behind the automatic ones.

    Examples
    --------
    >>> import bnkit
    >>> table = {"light": ["dark", "day"] * 40, "serious": [1, 0] * 30 + [0, 1] * 10}
    >>> rules = bnkit.mine_rules(table, "serious")
    >>> len(rules)
    2
    >>> print(*rules[-1])
    light = dark -> serious = 1 (75.0%, lift 1.50, 30 rows)
    """

    catalogue: Catalogue
    found: Found
    search: Mapping[str, Any]  # the thresholds, their curve, and the hypotheses by length
    extra: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # further columns
    is_ordered: bool = False

    def __len__(self) -> int:
        return len(self.found.counts)

    def __getitem__(self, rows: Any) -> Self:
        return replace(self.take(np.atleast_1d(self.order[rows])), is_ordered=True)

    def __iter__(self) -> Iterator[Rule]:
        return map(Rule._make, self.to_frame()[list(Rule._fields)].itertuples(index=False))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuleSet) and self.to_frame().equals(other.to_frame())

    def __repr__(self) -> str:
        return "\n  ".join([f"<RuleSet of {len(self):,} rules>", *map(str, self.top(3)[:12])])

    @property
    def thresholds(self) -> pd.DataFrame:
        """By class: its rows, the thresholds that were given or chosen, and its rules here."""
        table = pd.DataFrame(self.search["thresholds"]).set_index("class")
        by_class = np.bincount(self.found.consequents, minlength=len(table))
        return table.assign(rules=by_class if self.catalogue.has_target else len(self))

    @property
    def threshold_curve(self) -> pd.DataFrame:
        """How many short rules each threshold would give: the curve behind the automatic ones."""
        return pd.DataFrame(
            self.search["curve"], columns=["class", "measure", "threshold", "rules"]
        )

    def significant(self, alpha: float = 0.05) -> Self:
        """Keep the rules that beat chance.

        Each has Fisher's one-sided exact test, with Bonferroni's correction for all the rules that
        the search could have found.

        Parameters
        ----------
        alpha : float
            The significance level: the most risk that any rule kept is a fluke.

        Returns
        -------
        RuleSet

        Examples
        --------
        >>> import bnkit
        >>> table = {"light": ["dark", "day"] * 40, "serious": [1, 0] * 30 + [0, 1] * 10}
        >>> rules = bnkit.mine_rules(table, "serious")
        >>> len(rules.significant()), len(rules.significant(1e-9))
        (2, 0)
        """
        return self.take(np.flatnonzero(self.adjusted(self.measures.p_value) <= alpha))

    def non_redundant(self, min_improvement: float = 0.0) -> Self:
        """Keep the rules that are more confident than every rule with only some of their items.

        Parameters
        ----------
        min_improvement : float
            Confidence must rise by more than this. Rules of one item always stay.

        Returns
        -------
        RuleSet

        Examples
        --------
        >>> import bnkit
        >>> table = {"a": list("xxyy") * 9, "b": list("xyxy") * 9, "y": [1, 1, 0, 0] * 9}
        >>> rules = bnkit.mine_rules(table, "y")
        >>> len(rules), len(rules.non_redundant())  # b adds nothing to a
        (6, 2)
        """
        gain = self.measures.confidence - self.found.simpler
        return self.take(np.flatnonzero((gain > min_improvement + 1e-13) | (self.lengths == 1)))

    def for_class(self, label: Any) -> Self:
        """Keep the rules that have one consequent.

        Parameters
        ----------
        label : class, item or (column, value)
            A class if the rules have a target, and otherwise a basket's item or a pair.

        Returns
        -------
        RuleSet

        Examples
        --------
        >>> import bnkit
        >>> table = {"light": ["dark", "day"] * 40, "serious": [1, 0] * 30 + [0, 1] * 10}
        >>> rules = bnkit.mine_rules(table, "serious")
        >>> print(*rules.for_class(1))
        light = dark -> serious = 1 (75.0%, lift 1.50, 30 rows)
        """
        catalogue = self.catalogue
        if catalogue.has_target:
            label = (catalogue.variables[0].name, label)
        own = catalogue.find(label if isinstance(label, tuple) else (label, True))
        return self.take(np.flatnonzero(np.isin(self.found.consequents, own)))

    def top(self, n: int = 5) -> Self:
        """Keep the best rules of each consequent, the rarest consequent first.

        Rules are ranked by the low end of their lift's interval. One waits its turn if it is not
        surely better than a simpler rule, or shares two items with a rule ahead of it.

        Parameters
        ----------
        n : int
            The most for each consequent.

        Returns
        -------
        RuleSet

        Examples
        --------
        >>> import bnkit
        >>> table = bnkit.demo_table(2000)  # simulated
        >>> len(bnkit.mine_rules(table, "collision_severity", max_length=2).top(2))
        6
        """
        rows = np.flatnonzero(self.ranks < n)
        rows = rows[
            np.lexsort(
                (self.ranks[rows], self.found.consequents[rows], self._consequent_counts[rows])
            )
        ]
        return replace(self.take(rows), is_ordered=True)

    def to_frame(self) -> pd.DataFrame:
        """The rules as a table.

        Unless they were put in another order, they come by consequent, the rarest first, and then
        by lift.

        Returns
        -------
        DataFrame
            `antecedent`, `consequent`, `count`, `antecedent_count` and `support`; `confidence` and
            `lift`, each with the `_low` and `_high` end of a 95% interval; `leverage`,
            `conviction`, `odds_ratio`, `p_value` and `p_adjusted`.

        Examples
        --------
        >>> import bnkit
        >>> table = {"light": ["dark", "day"] * 40, "serious": [1, 0] * 30 + [0, 1] * 10}
        >>> rules = bnkit.mine_rules(table, "serious")
        >>> rules.to_frame()[["count", "support", "confidence", "lift"]]
           count  support  confidence  lift
        0     30    0.375        0.75   1.5
        1     30    0.375        0.75   1.5
        """
        rules = self.take(self.order)
        items = np.fromiter(self.catalogue.items, object)
        antecedents = np.empty(len(rules), object)
        for length in np.unique(rules.lengths):
            rows = np.flatnonzero(rules.lengths == length)
            antecedents[rows] = self.catalogue.tuples(rules.found.antecedents[rows, :length])
        columns: dict[str, Any] = rules.measures.columns()
        for name in ("count", "antecedent_count"):
            if not (columns[name] % 1).any():
                columns[name] = columns[name].astype(np.int64)
        return pd.DataFrame(
            {"antecedent": antecedents, "consequent": items[rules.found.consequents]}
            | columns
            | {"p_adjusted": rules.adjusted(rules.measures.p_value), **rules.extra},
            copy=False,
        )

    def item_network(self, label: Any = None) -> Graph:
        """A graph of the antecedents' items, joined where they share a rule.

        Parameters
        ----------
        label : optional
            Just the rules of this consequent, as for `for_class`.

        Returns
        -------
        Graph
            To `draw`.

        Examples
        --------
        >>> import bnkit
        >>> table = {"light": ["dark", "day"] * 40, "serious": [1, 0] * 30 + [0, 1] * 10}
        >>> rules = bnkit.mine_rules(table, "serious")
        >>> [node.id for node in rules.item_network(1).nodes_of("item")]
        ["light='dark'"]
        """
        rules = self if label is None else self.for_class(label)
        return item_graph(rules.found, rules.catalogue)

    def take(self, rows: Ints) -> Self:
        """Rules by their position in `found`."""
        found = Found._make(column.take(rows, axis=0) for column in self.found)
        return replace(
            self, found=found, extra={n: column[rows] for n, column in self.extra.items()}
        )

    def adjusted(self, p_values: Floats) -> Floats:
        """Bonferroni's correction by layers: rules of k items share 1 / 2^k of the risk."""
        return np.asarray(
            np.minimum(
                p_values * np.take(self.search["hypotheses"], self.lengths - 1) * 2.0**self.lengths,
                1,
            )
        )

    @cached_property
    def measures(self) -> Measures:
        measures = Measures.of(self.found, self.catalogue, self.extra.get("design_effect", 1.0))
        if (counts := self.compared_counts) is None:
            return measures
        base = counts[np.arange(len(self)), self.found.consequents * self.catalogue.has_target]
        return replace(measures, base=base, total=counts.sum(axis=1), all_rows=self.catalogue.total)

    @cached_property
    def compared_counts(self) -> Floats | None:
        """(rules, classes): the rows that have each rule's columns, unless all rows have them.

        With no target, the classes are the consequent and the other states of its column.
        """
        available = self.search.get("available")
        return class_counts(self.found, self.catalogue, available) if available else None

    @property
    def _consequent_counts(self) -> Floats:
        return self.catalogue.counts[self.found.consequents]

    @cached_property
    def lengths(self) -> Ints:
        return np.asarray(np.count_nonzero(self.found.antecedents >= 0, axis=1))

    @cached_property
    def order(self) -> Ints:
        if self.is_ordered:
            return np.arange(len(self))
        return np.lexsort((-self.measures.lift, self.found.consequents, self._consequent_counts))

    @cached_property
    def ranks(self) -> Ints:
        """Each rule's place among those of its consequent, from 0.

        The strongest come first: by the low end of the lift's interval. A rule waits its turn if
        it is not surely better than a simpler one, or shares two items with one ahead of it.
        """
        measures = self.measures
        is_better = (measures.sure_confidence > self.found.simpler) | (
            "p_improvement" in self.extra
        )
        strength = measures.sure_confidence / measures.base_rate
        order = np.lexsort((self.lengths, -strength, ~is_better, self.found.consequents))
        ranks = np.empty(len(self), np.int64)
        for own in np.split(order, np.flatnonzero(np.diff(self.found.consequents[order])) + 1):
            waits = np.ones(len(own), bool)
            ahead: list[set[int]] = []
            for place, rule in enumerate(own[:_VARIED]):
                items = set(self.found.antecedents[rule].tolist()) - {-1}
                if is_better[rule] and all(len(items & other) < 2 for other in ahead):
                    waits[place] = False
                    ahead.append(items)
            ranks[own[np.argsort(waits, kind="stable")]] = np.arange(len(own))
        return ranks
