"""A table of the class given many attributes, stored as trees."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bnkit.kernels.compiler import Codes, Flags, Floats, Ints
from bnkit.kernels.trees import CHILD, consult, places_for_a_block

_PARENT_ROWS = 1.0  # how many rows' worth of its parent's shares a node gets


@dataclass(frozen=True, eq=False)
class ClassTrees:
    """P(class | attributes) as the mean of several trees, each a CPT with local structure
    (Friedman and Goldszmidt, 1996). Each tree sums a gap out over its two branches.

    `nodes` are those of `kernels.trees`, with the roots first and every node before its children.
    """

    nodes: Ints
    counts: Floats  # (nodes, classes)

    @property
    def roots(self) -> int:
        return len(self.nodes) - 2 * int(np.count_nonzero(self.nodes[:, CHILD]))

    def logs(self, codes: Codes, takes: Flags | None = None) -> Floats:
        """(rows, classes) log probabilities, from all the trees or those that take each row."""
        takes = np.ones((self.roots, codes.shape[1]), bool) if takes is None else takes
        sums = np.zeros((codes.shape[1], self.counts.shape[1]))
        codes, (shares, flows) = np.ascontiguousarray(codes), self._smoothed
        stack = np.empty(len(flows), np.int64), np.empty(len(flows))
        consult(codes, takes, self.nodes, shares, flows, places_for_a_block(), *stack, sums)
        sums /= takes.sum(axis=0)[:, None]
        return np.log(np.maximum(sums, 1e-300))

    @cached_property
    def _smoothed(self) -> tuple[Floats, Floats]:
        """For each node, its class shares, and its share of its own and its sibling's rows."""
        rows, level = self.counts.sum(axis=1), np.arange(self.roots)
        shares = (self.counts + 1) / (rows[:, None] + self.counts.shape[1])
        flows = np.ones(len(rows))
        while len(level := level[self.nodes[level, CHILD] > 0]):
            pairs = self.nodes[level, CHILD] + np.arange(2)[:, None]
            smoothed = self.counts[pairs] + _PARENT_ROWS * shares[level]
            shares[pairs] = smoothed / smoothed.sum(axis=-1, keepdims=True)
            flows[pairs] = (rows[pairs] + 0.5) / (rows[pairs].sum(axis=0) + 1)
            level = pairs.ravel()
        return shares, flows

    def to_json(self) -> dict[str, Any]:
        is_whole = not (self.counts % 1).any()  # which are shorter as integers
        counts = self.counts.astype(np.int64) if is_whole else self.counts
        return {"nodes": self.nodes.ravel().tolist(), "counts": counts.ravel().tolist()}
