"""Hill climbing over graphs, with a tabu list."""

import math

import numpy as np

from bnkit.kernels.compiler import Flags, Floats
from bnkit.kernels.moves import best_move
from bnkit.learning.structure.space import TIE, SearchSpace

_PATIENCE = 100  # moves without a new best before the search stops, at an effort of 1
_MEMORY = 100  # the last graphs, which may not be visited again


def tabu_search(space: SearchSpace, start: Flags, effort: float, seed: int) -> Flags:
    """Add, remove or reverse the best arc, going on downhill for a while past each summit."""
    climb = Climb(space, start, seed)
    best, best_score, score, idle = start, 0.0, 0.0, 0
    while idle < math.ceil(effort * _PATIENCE) and (gain := climb.move()) is not None:
        score, idle = score + gain, idle + 1
        if score > best_score + TIE:
            best, best_score, idle = climb.arcs.copy(), score, 0
    return best


class Climb:
    def __init__(self, space: SearchSpace, start: Flags, seed: int) -> None:
        self._space, self.arcs = space, start.copy()
        self._known: dict[tuple[int, bytes], Floats] = {}
        self._gains = np.column_stack([self._column(child) for child in range(len(start))])
        self._tops = np.full(len(start), np.inf)
        self._keys = np.random.default_rng(seed).integers(2**63, size=start.shape)
        self._visited = [int(np.bitwise_xor.reduce(self._keys[self.arcs]))]

    def move(self) -> float | None:
        """Make the best move that is not tabu, and return its gain."""
        tabu = np.array(self._visited[: -_MEMORY - 1 : -1])
        scratch = np.empty(len(self.arcs) + 1, np.int64), np.empty(len(self.arcs), bool)
        parent, child, is_reversal, gain = best_move(
            self.arcs, self._gains, self._tops, self._keys, tabu, *scratch
        )
        if parent < 0:
            return None
        key = self._visited[-1]
        for tail, head in [(parent, child), (child, parent)][: 1 + is_reversal]:
            self.arcs[tail, head] ^= True
            self._gains[:, head] = self._column(head)
            self._tops = np.fmax(self._tops, self._gains[:, head])
            self._tops[self.arcs[:, head]] = self._tops[head] = np.inf  # their reversals changed
            key ^= int(self._keys[tail, head])
        self._visited.append(key)
        return gain

    def _column(self, child: int) -> Floats:
        """What adding or removing each parent of `child` would gain."""
        key = child, self.arcs[:, child].tobytes()
        if key not in self._known:
            space, count = self._space, len(self.arcs)
            own, changed = np.flatnonzero(self.arcs[:, child]), np.arange(count + 1)[:, None]
            kept = np.where(own == changed, count, own)  # the last row changes nothing
            added = np.where((own == changed).any(axis=1, keepdims=True), count, changed)
            parents = np.sort(np.hstack([kept, added])).astype(np.int32)
            children, scores = np.full(count + 1, child, np.int32), np.full(count + 1, -np.inf)
            allowed = space.allows(children, parents)
            scores[allowed] = space.scores(children[allowed], parents[allowed])
            self._known[key] = scores[:-1] - scores[-1]
        return self._known[key]
