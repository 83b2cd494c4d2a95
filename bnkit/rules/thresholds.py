"""Support and confidence for each class: as given, or where the count of rules levels off."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from bnkit.data.binning import elbow
from bnkit.errors import BnkitError, LimitError
from bnkit.kernels.compiler import Floats
from bnkit.kernels.itemsets import Found
from bnkit.rules.apriori import Apriori, Search, joined
from bnkit.rules.items import BasketItems, Itemized
from bnkit.rules.measures import Measures, search_space

Threshold = float | str | Mapping[Any, float | str]
Curve = list[dict[str, Any]]

AUTO_LEVEL = 500_000  # candidates of one length, beyond which an automatic search goes no deeper
_LOWEST_SHARE, _FEWEST_ROWS = 0.01, 5  # of its class, that an automatic support asks for
_FEWEST_RULES = 30  # short ones; so few need no thinning
_CURVE_LENGTH, _PILOT_LENGTH, _STEPS = 2, 3, 21
_MANY_RULES = 1000  # short ones at the lowest share; baskets with fewer may be too sparse for it
_FALL, _RISK = 3, 0.05  # the factor between the supports tried for those, and their test's level
_PILOT_LEVEL = 1_000_000  # candidates


def by_class(threshold: Threshold, default: float | str, data: Itemized, name: str) -> Floats:
    """A number for each class, or NaN for "auto". A class that a mapping omits gets the default."""
    values: list[Any] = [threshold] * len(data.class_totals)
    if isinstance(threshold, Mapping) and data.catalogue.has_target:
        values = [default] * len(values)
        for label, value in threshold.items():
            values[data.catalogue.variables[0].code(label)] = value
    for value in values:
        if value != "auto" and not (isinstance(value, Real) and 0 <= float(value) <= 1):
            raise BnkitError(
                f"{name} must be a share from 0 to 1, 'auto', or with a target a mapping of "
                f"classes to those, not {value!r}."
            )
    return np.array([np.nan if value == "auto" else value for value in values], float)


def settled(search: Search, data: Itemized) -> tuple[Search, Curve, Found | None]:
    """Fill in the automatic thresholds, from a pilot search for short rules.

    Each is at the elbow of the count of a class's rules against the threshold. Support is tried on
    a logarithmic scale of the class's own rows, so a rare class is treated like a common one.
    With a target, the pilot's rules are returned too.
    """
    support, confidence = search.support.copy(), search.confidence.copy()
    if not np.isnan([support, confidence]).any():
        return search, [], None
    sizes, total = data.class_totals, data.catalogue.total
    lowest = np.maximum(_LOWEST_SHARE * sizes, _fewest_rows(sizes, data.unit))
    pilot = replace(
        search,
        support=np.where(np.isnan(support), lowest / total, support),
        confidence=np.nan_to_num(confidence),
        max_length=min(search.max_length or _PILOT_LENGTH, _PILOT_LENGTH),
        max_level=_PILOT_LEVEL if data.catalogue.has_target else AUTO_LEVEL,
    )
    if not data.catalogue.has_target:
        pilot = replace(pilot, max_length=min(pilot.max_length or 1, _CURVE_LENGTH))
    found = Apriori(data, pilot).run()
    is_lowered = False
    if isinstance(data, BasketItems) and np.isnan(support[0]) and len(found.counts) < _MANY_RULES:
        floor = _sparse_floor(pilot, data, lowest[0])
        if is_lowered := floor < lowest[0]:
            lowest[0] = floor
            found = Apriori(data, replace(pilot, support=lowest / total)).run()
    lengths = np.count_nonzero(found.antecedents >= 0, axis=1)
    rates = data.catalogue.counts[found.consequents] / data.catalogue.known[found.consequents]
    is_plotted = lengths <= _CURVE_LENGTH
    if data.gappy_columns:  # the search could not judge their lift
        is_plotted &= found.counts > rates * found.covers
    curve: Curve = []

    def knee(label: int, measure: str, values: Floats, ladder: Floats) -> float:
        rules = len(values) - np.searchsorted(np.sort(values), ladder)
        state = data.catalogue.items[label][1] if data.catalogue.has_target else None
        curve.extend(
            {"class": state, "measure": measure, "threshold": step, "rules": count}
            for step, count in zip(ladder.tolist(), rules.tolist())
        )
        return float(ladder[elbow(rules[rules >= min(rules[0], _FEWEST_RULES)].astype(float))])

    for label in np.flatnonzero(sizes).tolist():
        own = is_plotted & (found.consequents == label) if data.catalogue.has_target else is_plotted
        counts, covers = found.counts[own], found.covers[own]
        if np.isnan(support[label]):
            ladder = np.geomspace(lowest[label], sizes[label], _STEPS) / total
            bend = knee(label, "support", counts / total, ladder)
            support[label] = ladder[0] if is_lowered else bend
        if np.isnan(confidence[label]):
            shares = (counts / covers)[counts / total >= support[label]]
            ladder = np.linspace(shares.min(initial=1), shares.max(initial=0), _STEPS)
            confidence[label] = knee(label, "confidence", shares, ladder) if len(shares) else 0
    chosen = replace(search, support=np.nan_to_num(support), confidence=np.nan_to_num(confidence))
    if not data.catalogue.has_target:
        return chosen, curve, None
    floors = np.minimum(_FEWEST_ROWS * data.unit, lowest)
    fewest = np.where(np.isnan(search.support), floors / total, support)
    singles = Apriori(data, replace(pilot, support=fewest, max_length=1)).run()
    longer = Found._make(column[lengths > 1] for column in found)
    return chosen, curve, joined([singles, longer])


def _sparse_floor(pilot: Search, data: BasketItems, usual: float) -> float:
    """Among thousands of products, what is bought together may lie far under the usual support.

    This is the highest count that leaves enough significant rules of one item, or the most of them.
    """
    catalogue, count, significant = data.catalogue, usual, {usual: 0}
    fewest = _fewest_rows(catalogue.total, data.unit)
    with suppress(LimitError):
        while max(significant.values()) < _FEWEST_RULES and count >= fewest:
            share = count / catalogue.total
            found = Apriori(data, replace(pilot, support=np.array([share]), max_length=1)).run()
            (tries,) = search_space(catalogue, data.sides, share, 1)
            p_values = Measures.of(found, catalogue, data.unit).p_value
            significant[count] = int(np.count_nonzero(2 * tries * p_values <= _RISK))
            count /= _FALL
    return max(significant, key=significant.__getitem__)


def least_count(min_support: Threshold, rows: float, unit: float) -> float:
    """With no target, the count below which an item can be in no rule."""
    if isinstance(min_support, Real):
        return float(min_support) * rows
    return float(_fewest_rows(rows, unit))


def _fewest_rows(rows: Any, unit: float) -> Any:
    return np.minimum(_FEWEST_ROWS * unit, rows / 10)
