"""The scored parent sets that an order search chooses from, grown where the search goes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bnkit.kernels.compiler import Flags, Floats, Indices, Ints
from bnkit.kernels.orders import Candidates
from bnkit.learning.structure.space import TIE, SearchSpace, batches, parent_sets

_SHORTLIST, _LONGLIST = 32, 256  # of a child's most promising parents
_SURVEYS = 2  # explorations that try every parent for those lists: alone, then beside others
_BEAM = 8  # extensions of a family that are kept
_NEAR_MISS = 15.0  # nats short; enough for two binary parents that help only with a third
_MISSES, _LOOKAHEAD = 2, 2  # near misses that `explore` follows, and for how many more parents
_BATCH_FAMILIES = 2**18
_LEAST_ROWS = 2000  # the bookkeeping for a family costs as much as counting this many rows
_ROWS_A_CELL = 4  # and so does each of its cells


class Families(NamedTuple):
    children: Indices
    parents: Indices
    scores: Floats
    bars: Floats  # the best score of a known subset, which a family must beat to be of use
    roots: Ints  # the family in the pool that each grew from

    def take(self, rows: Ints | Flags) -> "Families":
        return Families(*(field[rows] for field in self))  # type: ignore[arg-type]


class Pool:
    """Families with their scores. Each keeps its number as the pool grows."""

    def __init__(self, space: SearchSpace) -> None:
        self.space, self._count = space, len(space.sizes)
        self.children, self.parents = np.empty(0, np.int32), np.empty((0, 1), np.int32)
        self.scores = np.empty(0)
        self.is_grown, self.is_explored = np.empty((2, 0), bool)
        self._keys = np.empty(0, np.int64)
        self._hashes = np.random.default_rng(0).integers(2**63, size=(2, self._count + 1))
        self._hashes[:, -1] = 0  # the padding
        self._promise = np.full((self._count, self._count), -np.inf)  # each arc's best gain
        self._explorations = 0
        self.least = self.add_graph(space.required)

    def add_graph(self, arcs: Flags) -> Ints:
        """Returns the number of each variable's family."""
        children, parents = self.space.variables, parent_sets(arcs)
        self._add(children, parents, self.space.scores(children, parents))
        return self._find(children, parents)

    def add_all(self, most_parents: int, budget: float) -> bool:
        """Add every family that beats all its subsets, a parent at a time, while the rows to count
        stay within a budget. Returns whether none is left."""
        level, rows = self._families(self.least), max(self.space.rows, _LEAST_ROWS)
        for size in range(1, most_parents + 1):
            cells = self.space.cells(level.children, level.parents) * self.space.sizes.mean()
            budget -= (rows + _ROWS_A_CELL * cells).sum() * (self._count - size) / size
            if budget < 0:
                return False
            level = self._extended(level, self._count)
            self._add_useful(level)
        return not len(level.children)

    def grow(self, numbers: Ints) -> None:
        """Add the neighbours of these families: with a parent fewer, with a parent and the child
        changing places, and the best with one more from the shortlist."""
        numbers = numbers[~self.is_grown[numbers]]
        self.is_grown[numbers] = True
        self._add_useful(_best(self._extended(self._families(numbers), _SHORTLIST), _BEAM))
        children, parents = self.children[numbers], self.parents[numbers]
        row, slot = np.nonzero(parents < self._count)
        fewer, turned, at = parents[row], parents[row], (np.arange(len(row)), slot)
        fewer[at], turned[at] = self._count, children[row]
        children = np.append(children[row], parents[row, slot])
        parents = np.sort(np.vstack([fewer, turned]), axis=1)
        wanted = self.space.allows(children, parents) & self._are_new(children, parents)
        children, parents = children[wanted], parents[wanted]
        self._add(children, parents, self.space.scores(children, parents))

    def explore(self, numbers: Ints) -> bool:
        """Try these families with each parent of the longlist, and go on from the nearest misses,
        since some parents help only together. Returns whether any was new."""
        numbers = numbers[~self.is_explored[numbers]]
        self.is_explored[numbers] = True
        self._explorations += 1
        reach = self._count if self._explorations <= _SURVEYS else _LONGLIST
        for batch in batches(np.full(len(numbers), _MISSES * self._count), _BATCH_FAMILIES):
            level = self._extended(self._families(numbers[batch]), reach)
            self._add_useful(_best(level, _SHORTLIST))
            for _ in range(_LOOKAHEAD):
                misses = level.take(level.scores <= level.bars + TIE)
                level = self._extended(_best(misses, _MISSES), _LONGLIST)
                self._add_useful(_best(level, _BEAM))
        self.grow(numbers)
        return bool(len(numbers))

    def candidates(self) -> tuple[Candidates, Ints]:
        """The pool as the kernel takes it, and the number of each candidate's family."""
        count = self._count
        is_useful = self.scores > self.scores[self.least][self.children]
        # Each variable's last resort stands for an order that breaks a required arc.
        numbers = np.concatenate([np.flatnonzero(is_useful), self.least, self.least])
        children, parents, scores = (a[numbers] for a in (self.children, self.parents, self.scores))
        parents[-count:], scores[-count:] = count, -np.inf
        rank = np.lexsort((-scores, children))
        children, parents, scores = children[rank], parents[rank], scores[rank]
        holders, slots = np.nonzero(parents < count)
        members = parents[holders, slots]
        starts, holder_starts = (
            np.append(0, np.bincount(own, minlength=count).cumsum()) for own in (children, members)
        )
        holders = holders[members.argsort(kind="stable")]
        return Candidates(starts, children, parents, scores, holder_starts, holders), numbers[rank]

    def _families(self, numbers: Ints) -> Families:
        scores = self.scores[numbers]
        return Families(self.children[numbers], self.parents[numbers], scores, scores, numbers)

    def _extended(self, families: Families, reach: int) -> Families:
        """The distinct families that have one more parent, of each child's `reach` best."""
        extras = self._shortlists(families.children, reach)
        row, slot = np.nonzero((families.parents[:, :, None] != extras[:, None]).all(axis=1))
        extra, (children, parents, before, bars, roots) = extras[row, slot], families.take(row)
        parents = np.sort(np.column_stack([self._trimmed(parents), extra]), axis=1)
        kinds, keys = pd.factorize(self._key(children, parents))
        first = np.empty(len(keys), np.int64)
        first[kinds[::-1]] = np.arange(len(kinds))[::-1]
        highest = np.full(len(keys), -np.inf)
        np.maximum.at(highest, kinds, np.maximum(bars, before))
        children, parents = children[first], parents[first]
        is_open = self.space.allows(children, parents)
        is_open &= self.space.ceilings(children, parents) > highest
        known = self._find(children, parents)
        scores = np.where(known < 0, -np.inf, self.scores[known])
        new = is_open & (known < 0)
        scores[new] = self.space.scores(children[new], parents[new])
        np.maximum.at(self._promise, (children[kinds], extra), scores[kinds] - before)
        return Families(children, parents, scores, highest, roots[first]).take(is_open)

    def _shortlists(self, children: Indices, reach: int) -> Indices:
        if reach >= self._count:
            return np.tile(self.space.variables, (len(children), 1))
        distinct, which = np.unique(children, return_inverse=True)
        promise = np.maximum(self._promise[distinct], self._promise[:, distinct].T)
        promise[~self.space.optional[:, distinct].T] = -np.inf
        return np.argsort(-promise, axis=1, kind="stable")[:, :reach].astype(np.int32)[which]

    def _add_useful(self, families: Families) -> None:
        self._add(*families.take(families.scores > families.bars + TIE)[:3])

    def _add(self, children: Indices, parents: Indices, scores: Floats) -> None:
        new = self._are_new(children, parents)
        self._keys = np.append(self._keys, self._key(children[new], parents[new]))
        self.children = np.append(self.children, children[new])
        self.parents = self._stacked([self.parents, self._trimmed(parents[new])])
        self.scores = np.append(self.scores, scores[new])
        self.is_grown = np.append(self.is_grown, np.zeros(new.sum(), bool))
        self.is_explored = np.append(self.is_explored, np.zeros(new.sum(), bool))

    def _key(self, children: Indices, parents: Indices) -> Ints:
        """A 64-bit hash."""
        return np.asarray(self._hashes[0, children] + self._hashes[1][parents].sum(axis=1))

    def _find(self, children: Indices, parents: Indices) -> Ints:
        """The numbers of these families, or -1."""
        return pd.Index(self._keys).get_indexer(pd.Index(self._key(children, parents)))

    def _are_new(self, children: Indices, parents: Indices) -> Flags:
        keys = np.append(self._keys, self._key(children, parents))
        return ~pd.Index(keys).duplicated()[len(self._keys) :]

    def _trimmed(self, parents: Indices) -> Indices:
        return parents[:, : (parents < self._count).any(axis=0).sum()]

    def _stacked(self, parts: Sequence[Indices]) -> Indices:
        width = max(part.shape[1] for part in parts)
        rows = np.full((sum(map(len, parts)), width), self._count, np.int32)
        for part, end in zip(parts, np.cumsum([len(part) for part in parts])):
            rows[end - len(part) : end, : part.shape[1]] = part
        return rows


def _best(families: Families, most: int) -> Families:
    """The best few from each root, of those that beat their subsets or nearly do."""
    families = families.take(families.scores > families.bars - _NEAR_MISS)
    rank = np.lexsort((-families.scores, families.roots))
    roots = families.roots[rank]
    return families.take(rank[np.arange(len(rank)) - roots.searchsorted(roots) < most])
