"""Topologies that leave out the attributes which do not help to tell the class."""

import numpy as np

from bnkit.graph.dag import DAG
from bnkit.learning.structure.class_statistics import ClassStatistics


def selective_naive_bayes(statistics: ClassStatistics) -> DAG:
    """Forward selection (Langley and Sage, 1994), by held-out log loss in place of accuracy.

    An attribute must gain a nat over all the rows, as a parameter must under AIC.
    """
    target, left = statistics.variables[0], list(statistics.attributes)
    graph = DAG([], [target])
    loss = statistics.held_out_loss(graph)
    while left:
        candidates = [DAG([*graph.edges, (target, name)]) for name in left]
        losses = statistics.held_out_losses(candidates)
        best = int(np.argmin(np.round(losses, 12)))  # so that rounding decides no tie
        if (loss - losses[best]) * statistics.size < 1:
            break
        graph, loss = candidates[best], losses[best]
        del left[best]
    return graph
