"""The part of a learned network that bears on the class."""

from numbers import Integral

from bnkit.errors import BnkitError, LimitError
from bnkit.graph.dag import DAG
from bnkit.learning.discovery import searched
from bnkit.learning.structure.statistics import Statistics

MAX_ATTRIBUTES = 1000  # each move of the search looks at every pair of them


def markov_blanket(statistics: Statistics, max_parents: int) -> DAG:
    """The class, its Markov blanket and the arcs among them, in the best network by score."""
    if not isinstance(max_parents, Integral) or max_parents < 1:
        raise BnkitError(f"max_parents must be a whole number above 0, not {max_parents!r}.")
    if (count := len(statistics.attributes)) > MAX_ATTRIBUTES:
        raise LimitError(
            f"A Markov blanket is sought among up to {MAX_ATTRIBUTES:,} attributes, not {count:,}; "
            "choose some with `Screen` first."
        )
    target = statistics.variables[0]
    arcs = searched(statistics.rows, statistics.score, statistics.constraints, "tabu", max_parents)
    kept = {target, *DAG(arcs, [target]).markov_blanket(target)}
    return DAG([arc for arc in arcs if kept.issuperset(arc)], [target])
