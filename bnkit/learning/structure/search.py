"""General structure search: hill climbing with a tabu list."""

from collections.abc import Sequence

import numpy as np

from bnkit.kernels.compiler import Flags, Floats
from bnkit.kernels.moves import best_move
from bnkit.learning.structure.statistics import Statistics
from bnkit.learning.structure.topologies import Parents

_MAX_FAMILY_CELLS = 2**20
_PATIENCE = 100  # moves without a new best before the search stops


def hill_climb(statistics: Statistics, max_parents: int | None = None) -> Parents:
    """Add, remove or reverse the best arc, going on downhill for a while past each summit."""
    if statistics.model is None and statistics.rows.has_gaps.any():
        return {}  # available cases differ by family, so wait for expected counts
    search = _Search(statistics, max_parents)
    best, best_score, score, idle = search.arcs.copy(), 0.0, 0.0, 0
    patience = (
        _PATIENCE if statistics.model is None else _PATIENCE // 10
    )  # each round goes on anyway
    while idle < patience and (gain := search.move()) is not None:
        score, idle = score + gain, idle + 1
        if score > best_score + 1e-6:
            best, best_score, idle = search.arcs.copy(), score, 0
    names = statistics.variables
    return {name: [names[p] for p in np.flatnonzero(own)] for name, own in zip(names, best.T)}


class _Search:
    def __init__(self, statistics: Statistics, max_parents: int | None) -> None:
        self._statistics, self._sizes = statistics, statistics.rows.sizes
        count, constraints = len(self._sizes), statistics.constraints
        self._max_parents = count if max_parents is None else max_parents
        previous = statistics.model.edges if statistics.model else []
        self.arcs = self._matrix([*previous, *constraints.required])
        self._fixed = self._matrix([*constraints.required, *constraints.forbidden]) | np.eye(
            count, dtype=bool
        )
        self._known: dict[tuple[int, bytes], Floats] = {}
        self._gains = np.column_stack([self._column(child) for child in range(count)])
        self._keys = np.random.default_rng(0).integers(2**63, size=(count, count))
        self._visited = [int(np.bitwise_xor.reduce(self._keys[self.arcs]))]

    def move(self) -> float | None:
        """Make the best move that is not tabu, and return its gain."""
        tabu = np.array(self._visited[: -_PATIENCE - 1 : -1])
        scratch = np.empty(len(self.arcs) + 1, np.int64), np.empty(len(self.arcs), bool)
        parent, child, is_reversal, gain = best_move(
            self.arcs, self._gains, self._keys, tabu, *scratch
        )
        if parent < 0:
            return None
        key = self._visited[-1]
        for tail, head in [(parent, child), (child, parent)][: 1 + is_reversal]:
            self.arcs[tail, head] ^= True
            self._gains[:, head] = self._column(head)
            key ^= int(self._keys[tail, head])
        self._visited.append(key)
        return gain

    def _column(self, child: int) -> Floats:
        """What adding or removing each parent of `child` would gain."""
        has_parent = self.arcs[:, child]
        key = child, has_parent.tobytes()
        if key not in self._known:
            parents = np.flatnonzero(has_parent).tolist()
            cells = self._sizes[[*parents, child]].prod() * self._sizes
            may_add = (cells <= _MAX_FAMILY_CELLS) & (len(parents) < self._max_parents)
            drops = [parent for parent in parents if not self._fixed[parent, child]]
            adds = np.flatnonzero(may_add & ~has_parent & ~self._fixed[:, child]).tolist()
            fewer = [(*(other for other in parents if other != drop), child) for drop in drops]
            more = [(*parents, add, child) for add in adds]
            scores = self._statistics.scores([(*parents, child), *fewer, *more])
            self._known[key] = np.full(len(self._sizes), -np.inf)
            self._known[key][drops + adds] = scores[1:] - scores[0]
        return self._known[key]

    def _matrix(self, arcs: Sequence[tuple[str, str]]) -> Flags:
        place = {name: position for position, name in enumerate(self._statistics.variables)}
        matrix = np.zeros((len(place), len(place)), bool)
        for parent, child in arcs:
            matrix[place[parent], place[child]] = True
        return matrix
