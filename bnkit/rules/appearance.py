"""The items that may appear on each side of a rule, like `appearance` in R's arules."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Flags
from bnkit.labels import Lookup, one_or_many
from bnkit.rules.items import Catalogue, Sides


def sides_of(catalogue: Catalogue, antecedents: Any, consequents: Any, exclude: Any) -> Sides:
    """The arguments are those of `mine_rules`."""
    usual, target = catalogue.sides, catalogue.variables[0]
    if catalogue.has_target and consequents is not None:
        classes, labels = Lookup(target.states), one_or_many(consequents)
        if all(classes.find(label) is not None for label in labels):
            consequents = {target.name: labels}
    left = usual.left if antecedents is None else _named(catalogue, antecedents)
    right = usual.right if consequents is None else _named(catalogue, consequents)
    if (left & ~usual.left).any() or (right & ~usual.right).any():
        raise BnkitError(
            f"With the target {target.name!r}, the consequents are its classes and "
            "the antecedents are the other columns; leave the target out for other rules."
        )
    is_kept = ~_named(catalogue, [] if exclude is None else exclude)
    return Sides(left & is_kept, right & is_kept)


def _named(catalogue: Catalogue, typed: Any) -> Flags:
    """By item, whether the user named it or its column."""
    if isinstance(typed, Mapping):
        typed = [(name, state) for name, own in typed.items() for state in one_or_many(own)]
    elif isinstance(typed, tuple) and len(typed) == 2 and _is_state(catalogue, typed[1]):
        typed = [typed]
    flags = np.zeros(len(catalogue.counts), bool)
    for entry in one_or_many(typed):
        flags[catalogue.find(entry)] = True
    return flags


def _is_state(catalogue: Catalogue, label: Any) -> bool:
    """Whether a tuple that ends so is one (column, state) pair, and not a list of two."""
    if catalogue.holds_baskets:
        return label is True
    return not isinstance(label, tuple) and catalogue.lookup.find(label) is None
