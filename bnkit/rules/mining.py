"""From rows of items to a RuleSet."""

from dataclasses import replace

import numpy as np

from bnkit.errors import notify
from bnkit.kernels.itemsets import Found
from bnkit.rules.apriori import MAX_RULES, Apriori, Search, joined
from bnkit.rules.available import available_cases
from bnkit.rules.grouping import design_effects
from bnkit.rules.items import Itemized
from bnkit.rules.measures import search_space
from bnkit.rules.ruleset import RuleSet
from bnkit.rules.thresholds import AUTO_LEVEL, Threshold, by_class, settled

_ROUNDING = 1e-13


def search_rules(
    data: Itemized,
    min_support: Threshold = "auto",
    min_confidence: Threshold = 0.01,
    min_lift: float | None = 1.0,
    max_length: int | None = None,
    max_rules: int = MAX_RULES,
) -> RuleSet:
    """The arguments are those of `mine_rules`."""
    support = by_class(min_support, "auto", data, "min_support")
    confidence = by_class(min_confidence, 0.01, data, "min_confidence")
    # With gaps, a rule's lift is known only once the rows that have its columns are counted.
    lift = None if data.gappy_columns else min_lift
    search, curve, pilot = settled(Search(support, confidence, lift, max_length, max_rules), data)
    catalogue = data.catalogue
    if catalogue.has_target and max_length is None and np.isnan(support).all():
        search = replace(search, max_level=AUTO_LEVEL)
    apriori = Apriori(data, search)
    found = apriori.run()
    if apriori.stopped_at:
        notify(
            f"Rules have at most {apriori.stopped_at} items, since longer ones would be too many; "
            "set max_length or min_support to go further."
        )
    least_support = search.support.min()
    if pilot is not None:
        rare = _rare_but_sure(pilot, data, search)
        least_support = min(least_support, rare.counts.min(initial=np.inf) / catalogue.total)
        found = joined([found, rare])
    classes = catalogue.variables[0].states if catalogue.has_target else [None]
    limits = zip(
        classes, data.class_totals.tolist(), search.support.tolist(), search.confidence.tolist()
    )
    rules = rules_of(found, data, least_support)
    if lift is None and min_lift is not None:
        rules = rules.take(np.flatnonzero(rules.measures.lift > min_lift * (1 + _ROUNDING)))
    thresholds = [
        {"class": label, "rows": rows, "min_support": share, "min_confidence": sure}
        | {"max_length": apriori.stopped_at or (max_length and int(max_length))}
        for label, rows, share, sure in limits
    ]
    rules = replace(rules, search={"thresholds": thresholds, "curve": curve, **rules.search})
    return with_design_effects(rules, data)


def rules_of(found: Found, data: Itemized, least_support: float) -> RuleSet:
    """Found rules with what their tests need: the tries, and the rows to compare each with."""
    longest = found.antecedents.shape[1]
    record = {"hypotheses": search_space(data.catalogue, data.sides, least_support, longest)}
    available = available_cases(found, data)
    return RuleSet(data.catalogue, found, record | ({"available": available} if available else {}))


def with_design_effects(rules: RuleSet, data: Itemized) -> RuleSet:
    if not data.is_clustered:
        return rules
    return replace(rules, extra={"design_effect": design_effects(rules.found, data)})


def _rare_but_sure(pilot: Found, data: Itemized, search: Search) -> Found:
    """The pilot's rules that an automatic support would lose, though they beat chance and are
    surely better than any simpler rule."""
    total, labels = data.catalogue.total, pilot.consequents
    is_lost = pilot.counts / total < search.support[labels] * (1 - _ROUNDING)
    is_lost &= pilot.counts / pilot.covers >= np.maximum(search.confidence[labels], pilot.simpler)
    lost = Found._make(column[is_lost] for column in pilot)
    rules = rules_of(lost, data, lost.counts.min(initial=total) / total)
    rules = replace(rules, extra={"design_effect": np.full(len(rules), data.unit)})
    rules = rules.take(np.flatnonzero(rules.measures.sure_confidence > lost.simpler))
    return rules.significant().found
