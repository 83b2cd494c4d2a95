"""Whether each of a rule's conditions adds something: Webb's test of productive rules."""

import numpy as np

from bnkit.kernels.compiler import Floats
from bnkit.rules.available import count_with_columns
from bnkit.rules.items import Transactions
from bnkit.rules.measures import Measures
from bnkit.rules.ruleset import RuleSet


def improvement_p_values(rules: RuleSet, data: Transactions) -> Floats:
    """For each rule, Fisher's test of its least useful condition, among the rows that meet the
    others and have that condition's column. It is corrected like the rule's own test."""
    found, measures = rules.found, rules.measures
    effects = np.broadcast_to(measures.design_effect, len(rules))
    worst = np.zeros(len(rules))
    for slot in range(found.antecedents.shape[1]):
        own = np.flatnonzero(found.antecedents[:, slot] >= 0)
        others = np.delete(found.antecedents[own], slot, axis=1)
        columns = data.catalogue.column_of[found.antecedents[own, slot]][:, None]
        counts = count_with_columns(data, others, columns)
        base = counts[np.arange(len(own)), found.consequents[own]]
        within = Measures(
            found.counts[own], found.covers[own], base, counts.sum(axis=1), effects[own]
        )
        worst[own] = np.maximum(worst[own], within.p_value)
    return rules.adjusted(worst)
