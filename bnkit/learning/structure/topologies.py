"""Classifier topologies: functions from statistics to a graph.

In {child: parents} the class is a parent of every attribute, so it names only the other parents.
A DAG is the whole graph. `candidates` has the answers that hold several graphs.
"""

from collections.abc import Callable, Mapping, Sequence

from bnkit.errors import BnkitError, LimitError
from bnkit.labels import Lookup, one_or_many
from bnkit.learning.structure.chow_liu import best_forest
from bnkit.learning.structure.statistics import Statistics

MAX_AODE_ATTRIBUTES = 500  # its tables grow with the square of their number

Parents = Mapping[str, Sequence[str]]
Topology = Callable[[Statistics], Parents | Sequence[Parents]]


def naive_bayes(statistics: Statistics) -> Parents:
    """No arcs between attributes."""
    return {}


def tan(
    statistics: Statistics, root: str | Sequence[str] | None = None, max_cells: int | None = None
) -> Parents:
    """The best tree over the attributes or, where arcs have to pay their way, the best forest.

    Each tree hangs from the first `root` in it, or else from its most informative attribute.
    """
    names, lookup = statistics.attributes, Lookup(statistics.attributes)
    typed = [] if root is None else one_or_many(root)
    roots = [names[lookup.require(name, "attribute")] for name in typed]
    gains = statistics.arc_gains(max_cells)  # first, as its counts also hold the rest
    roots += statistics.mutual_information().index.tolist()
    return best_forest(gains, roots, statistics.constraints)


def kdb(statistics: Statistics, k: int = 2) -> Parents:
    """Attributes join in order of information, each below the k earlier ones that tell most."""
    if k < 0:
        raise BnkitError(f"k must be zero or more, not {k}.")
    gains, ranking = statistics.arc_gains(), statistics.mutual_information().index
    parents = {}
    for place, child in enumerate(ranking):
        earlier = gains[child][ranking[:place]]
        parents[child] = earlier[earlier > 0].nlargest(k).index.tolist()
    return parents


def aode(statistics: Statistics) -> list[Parents]:
    """A member for each attribute, in which it is a parent of all the others."""
    names = statistics.attributes
    if len(names) > MAX_AODE_ATTRIBUTES:
        raise LimitError(
            f"AODE takes up to {MAX_AODE_ATTRIBUTES} attributes, not {len(names):,}; "
            "choose some with `Screen` first."
        )
    return [{child: [parent] for child in names if child != parent} for parent in names]
