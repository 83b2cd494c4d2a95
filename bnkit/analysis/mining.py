"""`mine_rules`: from a table or baskets to a RuleSet."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from bnkit.audit.groups import group_of
from bnkit.data.encoding import Bins, EncodingOptions, Missing
from bnkit.data.observations import Observations
from bnkit.data.source import Source
from bnkit.errors import BnkitError
from bnkit.rules.apriori import MAX_RULES
from bnkit.rules.items import Transactions, read_transactions
from bnkit.rules.mining import search_rules
from bnkit.rules.ruleset import RuleSet
from bnkit.rules.thresholds import Threshold


def mine_rules(
    table: Any,
    target: str | None = None,
    *,
    min_support: Threshold = "auto",
    min_confidence: Threshold = 0.01,
    min_lift: float | None = 1.0,
    max_length: int | None = None,
    columns: Collection[str] | None = None,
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
    table : a table, a file or folder, a Dask DataFrame, or a list of baskets
    target : column or None
        Consequents are its classes, which prunes the search. With None, any one item may be.
    min_support, min_confidence : share, {class: share} or "auto"
        Inclusive. Support is the share of the rows with a known target that have the antecedent
        and the consequent. A missing cell matches no item.
    min_lift : float or None
        Lift must be above it. A rule is compared with the rows that have all its columns.
    max_length : int, optional
        Of the antecedent. If it is None and a target's support is "auto", the search stops with a
        notice where longer rules would be too many.
    columns : the columns that antecedents may use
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
    if isinstance(table, list | tuple):
        if not (target is columns is group is None):
            raise BnkitError("Baskets have no columns, so they take no target, columns or group.")
        data = Transactions.of_baskets(table, Observations(sample_weight, counts))
    else:
        source, options = Source.of(table), EncodingOptions(bins, categorical, missing)
        observations = Observations(sample_weight, counts, group_of(source, target, group))
        data = read_transactions(source, target, columns, observations, options)
    return search_rules(data, min_support, min_confidence, min_lift, max_length, max_rules)


def mine_dimensions(
    table: Any, target: str, dimensions: Mapping[str, Iterable[str]], **options: Any
) -> dict[str, RuleSet]:
    """The rules of each named group of columns alone, and under "all" those of all together."""
    source, groups = Source.of(table), {name: list(own) for name, own in dimensions.items()}
    groups.setdefault("all", [column for own in groups.values() for column in own])
    return {
        name: mine_rules(source, target, columns=own, **options) for name, own in groups.items()
    }
