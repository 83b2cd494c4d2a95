"""Topologies that leave out the attributes which do not help to tell the class."""

import numpy as np

from bnkit.graph.dag import DAG
from bnkit.learning.structure.class_statistics import ClassStatistics


def selective_naive_bayes(statistics: ClassStatistics) -> DAG:
    """Forward selection (Langley and Sage, 1994), by held-out log loss in place of accuracy.

    An attribute must gain a nat over all the rows, as a parameter must under AIC.
    """
    names, everything = statistics.variables, statistics.class_families({})
    by_child = {names[family[-1]]: family for family in everything}
    chosen, left = [by_child[names[0]]], [by_child[name] for name in statistics.attributes]
    (loss,) = statistics.class_loss.of([chosen])
    while left:
        losses = statistics.class_loss.of([[*chosen, family] for family in left])
        best = int(np.argmin(np.round(losses, 12)))  # so that rounding decides no tie
        if (loss - losses[best]) * statistics.size < 1:
            break
        chosen, loss = [*chosen, left.pop(best)], losses[best]
    return DAG([(names[0], names[family[-1]]) for family in chosen[1:]], names[:1])
