"""From a table or baskets to rules and itemsets."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from bnkit.audit.groups import group_of
from bnkit.data.encoding import Bins, EncodingOptions, Missing
from bnkit.data.observations import Observations
from bnkit.data.source import Source
from bnkit.errors import BnkitError
from bnkit.rules.appearance import sides_of
from bnkit.rules.apriori import MAX_RULES
from bnkit.rules.basket_forms.files import require_table
from bnkit.rules.basket_forms.reading import are_lists, baskets
from bnkit.rules.items import BasketItems, Itemized, read_transactions
from bnkit.rules.itemsets import Kind, search_itemsets
from bnkit.rules.mining import search_rules
from bnkit.rules.ruleset import RuleSet
from bnkit.rules.thresholds import Threshold, least_count


def mine_rules(
    table: Any,
    target: str | None = None,
    *,
    min_support: Threshold = "auto",
    min_confidence: Threshold = 0.01,
    min_lift: float | None = 1.0,
    max_length: int | None = None,
    columns: Collection[str] | None = None,
    antecedents: Any = None,
    consequents: Any = None,
    exclude: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    group: Any = None,
    bins: Bins = "quantile",
    categorical: Collection[str] = (),
    missing: Missing = "em",
    max_rules: int = MAX_RULES,
) -> RuleSet:
    """Every association rule that meets the thresholds, exactly as Apriori finds them.

    Parameters
    ----------
    table : a table, a file or folder, a Dask DataFrame, or baskets
        Lists of items are baskets as they are. `baskets` makes them of a table or a file.
    target : column or None
        Consequents are its classes, which prunes the search. With None, any one item may be.
    min_support, min_confidence : share, {class: share} or "auto"
        Inclusive. Support is the share of the rows with a known target that have the antecedent
        and the consequent. A missing cell matches no item, and confidence leaves out the rows
        that lack the consequent's column.
    min_lift : float or None
        Lift must be above it. A rule is compared with the rows that have all its columns.
    max_length : int, optional
        Of the antecedent. If it is None and a target's support is "auto", the search stops with a
        notice where longer rules would be too many.
    columns : the columns that antecedents may use
    antecedents, consequents, exclude : items, optional
        The only items allowed on the left, the only ones allowed on the right, and those allowed
        on neither side. An item is a basket's item, a (column, state) pair, or a column for all
        its states; {column: states} names several.
    sample_weight, counts : a column, or a value for each row
        A weighted row is one observation that counts for more. With `counts`, a row stands for
        that many observations.
    group : a column, a value for each row, or False
        Tests and intervals take the rows of one group as related. By default, a column that holds
        a crash's id is looked for.
    bins, categorical, missing : as for the classifiers
    max_rules : int
        A search that passes this many rules or frequent itemsets, or ten times as many
        candidates, stops with an error.

    Returns
    -------
    RuleSet

    Examples
    --------
    >>> import bnkit
    >>> table = {"light": ["dark"] * 4 + ["day"] * 4, "serious": [1, 1, 1, 0, 1, 0, 0, 0]}
    >>> print(*bnkit.mine_rules(table, "serious").for_class(1))
    light = dark -> serious = 1 (75.0%, lift 1.50, 3 rows)
    """
    options = EncodingOptions(bins, categorical, missing)
    data = _itemized(
        table, target, columns, Observations(sample_weight, counts), group, options, min_support
    )
    data = replace(data, appearance=sides_of(data.catalogue, antecedents, consequents, exclude))
    return search_rules(data, min_support, min_confidence, min_lift, max_length, max_rules)


def mine_itemsets(
    table: Any,
    kind: Kind = "frequent",
    *,
    min_support: float = 0.1,
    max_length: int | None = None,
    items: Any = None,
    exclude: Any = None,
    columns: Collection[str] | None = None,
    sample_weight: Any = None,
    counts: Any = None,
    bins: Bins = "quantile",
    categorical: Collection[str] = (),
    missing: Missing = "em",
    max_itemsets: int = MAX_RULES,
) -> pd.DataFrame:
    """The sets of items that often occur together.

    Parameters
    ----------
    table : a table or baskets, as for `mine_rules`
    kind : "frequent", "closed" or "maximal"
        A closed set has no superset with the same count, and a maximal one no frequent superset.
    min_support : share of all rows, inclusive
    max_length : int, optional
        Longer sets are not listed, but still decide which are closed or maximal.
    items, exclude : items, optional
        The only items to use, and those to leave out, named as for `mine_rules`.
    columns, sample_weight, counts, bins, categorical, missing : as for `mine_rules`
    max_itemsets : int
        A search that passes this many frequent sets, of whatever kind, stops with an error.

    Returns
    -------
    DataFrame
        `itemset` (a tuple of items), `length`, `count` and `support`, the commonest first.

    Examples
    --------
    >>> import bnkit
    >>> bnkit.mine_itemsets([["tea", "milk"], ["tea", "milk"], ["tea"], ["jam"]], "closed")
           itemset  length  count  support
    0       (tea,)       1      3     0.75
    1  (milk, tea)       2      2     0.50
    2       (jam,)       1      1     0.25
    """
    options = EncodingOptions(bins, categorical, missing)
    data = _itemized(
        table, None, columns, Observations(sample_weight, counts), None, options, min_support
    )
    data = replace(data, appearance=sides_of(data.catalogue, items, items, exclude))
    return search_itemsets(data, kind, min_support, max_length, max_itemsets)


def _itemized(
    table: Any,
    target: str | None,
    columns: Collection[str] | None,
    observations: Observations,
    group: Any,
    options: EncodingOptions,
    min_support: Threshold,
) -> Itemized:
    if not (are_lists(table) or hasattr(table, "tocsr")):
        source = Source.of(table)
        if target is None:
            require_table(source)
        observations = replace(observations, groups=group_of(source, target, group))
        return read_transactions(source, target, columns, observations, options)
    if not (target is columns is None and (group is None or group is False)):
        raise BnkitError(
            "Baskets have no columns, so they take no target, columns or group; "
            "choose their items with antecedents= and consequents=."
        )
    if isinstance(table, list | tuple) and any(type(row) is dict for row in table[:1]):
        raise BnkitError(
            "A list of dicts may be a table's rows or baskets of quantities; "
            "pass it through pandas.DataFrame or bnkit.baskets."
        )
    if isinstance(table, Mapping) and all(isinstance(key, str) for key in table):
        raise BnkitError(
            "The columns differ in length; if they are baskets, pass them through bnkit.baskets."
        )
    return BasketItems.of(baskets(table), observations, partial(least_count, min_support))


def mine_dimensions(
    table: Any, target: str, dimensions: Mapping[str, Iterable[str]], **options: Any
) -> dict[str, RuleSet]:
    """Mine rules within each named set of columns, such as driver or road, and across them all.

    Parameters
    ----------
    table : a table or a file
        As for `mine_rules`.
    target : str
        The column whose classes are the consequents.
    dimensions : {name: columns}
        Such as `STATS19_DIMENSIONS`.
    **options
        Passed to `mine_rules`.

    Returns
    -------
    dict of RuleSet
        One for each name, and under "all" the rules of all those columns together.

    Examples
    --------
    >>> import bnkit
    >>> table = bnkit.demo_table(2000)  # simulated
    >>> dimensions = {"road": ["speed_limit"], "driver": ["age_of_driver", "sex_of_driver"]}
    >>> list(bnkit.mine_dimensions(table, "collision_severity", dimensions))
    ['road', 'driver', 'all']
    """
    source, groups = Source.of(table), {name: list(own) for name, own in dimensions.items()}
    groups.setdefault("all", [column for own in groups.values() for column in own])
    return {
        name: mine_rules(source, target, columns=own, **options) for name, own in groups.items()
    }
