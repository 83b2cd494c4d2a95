"""`mine_rules`: from a table or baskets to a RuleSet."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from bnkit.data.encoding import Bins, EncodingOptions, Missing
from bnkit.data.source import Source
from bnkit.errors import BnkitError, notify
from bnkit.rules.apriori import MAX_RULES, Apriori, Search
from bnkit.rules.grouping import design_effects
from bnkit.rules.items import Transactions, read_transactions
from bnkit.rules.measures import search_space
from bnkit.rules.ruleset import RuleSet
from bnkit.rules.thresholds import AUTO_LEVEL, Threshold, by_class, settled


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
        Lift must be above it.
    max_length : int, optional
        Of the antecedent. If it is None and a target's support is "auto", the search stops with a
        notice where longer rules would be too many.
    columns : the columns that antecedents may use
    sample_weight, group : a column, or a value for each row
        A weight is a count of rows. Tests and intervals take the rows of one group as related.
    bins, categorical, missing : as for the classifiers
    max_rules : int
        A search that passes this many rules or frequent itemsets, or ten times as many
        candidates, stops with an error.
    """
    if max_length is not None and (not isinstance(max_length, Integral) or max_length < 1):
        raise BnkitError(f"max_length must be a whole number above 0, not {max_length!r}.")
    if isinstance(table, list | tuple):
        if not (target is columns is group is None):
            raise BnkitError("Baskets have no columns, so they take no target, columns or group.")
        data = Transactions.of_baskets(table, sample_weight)
    else:
        options = EncodingOptions(bins, categorical, missing)
        data = read_transactions(Source.of(table), target, columns, sample_weight, group, options)
    support = by_class(min_support, "auto", data, "min_support")
    confidence = by_class(min_confidence, 0.01, data, "min_confidence")
    search, curve = settled(Search(support, confidence, min_lift, max_length, max_rules), data)
    if target is not None and max_length is None and np.isnan(support).all():
        search = replace(search, max_level=AUTO_LEVEL)
    apriori = Apriori(data, search)
    found, catalogue = apriori.run(), data.catalogue
    if apriori.stopped_at:
        notify(
            f"Rules have at most {apriori.stopped_at} items, since longer ones would be too many; "
            "set max_length or min_support to go further."
        )
    classes = catalogue.variables[0].states if catalogue.has_target else [None]
    limits = zip(
        classes, data.class_totals.tolist(), search.support.tolist(), search.confidence.tolist()
    )
    record = {
        "thresholds": [
            {"class": label, "rows": rows, "min_support": share, "min_confidence": sure}
            | {"max_length": apriori.stopped_at or (max_length and int(max_length))}
            for label, rows, share, sure in limits
        ],
        "curve": curve,
        "hypotheses": search_space(catalogue, search.support.min(), found.antecedents.shape[1]),
    }
    extra = {} if group is None else {"design_effect": design_effects(found, data)}
    return RuleSet(catalogue, found, record, extra)


def mine_dimensions(
    table: Any, target: str, dimensions: Mapping[str, Iterable[str]], **options: Any
) -> dict[str, RuleSet]:
    """The rules of each named group of columns alone, and under "all" those of all together."""
    source, groups = Source.of(table), {name: list(own) for name, own in dimensions.items()}
    groups.setdefault("all", [column for own in groups.values() for column in own])
    return {
        name: mine_rules(source, target, columns=own, **options) for name, own in groups.items()
    }
