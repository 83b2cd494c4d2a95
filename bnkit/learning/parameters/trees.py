"""Learning a table of the class as extremely randomised trees (Geurts, Ernst and Wehenkel, 2006).

Each tree learns from two thirds of the lots, so every row has trees that never saw it.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from bnkit.data.dataset import Chunk, Dataset
from bnkit.data.variable import Variable
from bnkit.kernels.compiler import Flags, Floats, Ints
from bnkit.kernels.trees import CHILD, HIGH, LOW, VARIABLE, Nursery, grow, places_for_a_block, tally
from bnkit.learning.parameters.lots import LOTS, Lots, Sample, ordered_states
from bnkit.learning.parameters.memory import places_of
from bnkit.network.trees import ClassTrees
from bnkit.threads import in_parallel

_TREES, _MOST_LEAVES = 60, 384
_MOST_COUNTS = 2**12  # in one tree's leaves, so that with many classes it has fewer
_LEAST_GAIN = 1.0  # nats, as AIC asks of a split
_TRIED_SHARE, _MOST_TRIED = 0.7, 32  # of the attributes, at each node


def grown(sample: Sample) -> ClassTrees:
    """Trees that have yet to be `counted`."""
    ordered = np.array(list(map(ordered_states, sample.lots.variables)))
    trees = list(in_parallel(partial(_tree, sample, ordered), range(_TREES)))
    first = _TREES  # the roots come first
    for tree in trees:
        tree[tree[:, CHILD] > 0, CHILD] += first - 1
        first += len(tree) - 1
    nodes = np.vstack([tree[:1] for tree in trees] + [tree[1:] for tree in trees])
    return ClassTrees(nodes, np.zeros((len(nodes), sample.lots.sizes[0])))


def counted(trees: ClassTrees, rows: Dataset, lots: Lots) -> ClassTrees:
    """The trees with these rows added to their counts."""

    def count(chunk: Chunk) -> Floats:
        dealt, counts = lots.dealt(chunk), np.zeros(trees.counts.shape)
        takes = _learners(dealt, trees)
        tally(dealt.codes, dealt.amounts, takes, trees.nodes, places_for_a_block(), counts)
        return counts

    return replace(trees, counts=trees.counts + rows.sum(count))


def out_of_bag(trees: ClassTrees, dealt: Chunk) -> Floats:
    """(rows, classes) log probabilities, each row's from the trees that did not learn from it."""
    return trees.logs(dealt.codes, ~_learners(dealt, trees))


def with_new_states(
    trees: ClassTrees, before: Sequence[Variable], after: Sequence[Variable]
) -> ClassTrees:
    nodes = trees.nodes.copy()
    for at, (old, new) in enumerate(zip(before, after)):
        tests = np.ix_(nodes[:, VARIABLE] == at, [LOW, HIGH])
        nodes[tests] = places_of(old, len(new.states))[nodes[tests]]
    added = len(after[0].states) - len(before[0].states)
    return ClassTrees(nodes, np.pad(trees.counts, [(0, 0), (0, added)]))


def _tree(sample: Sample, ordered: Ints, number: int) -> Ints:
    rows, sizes, attributes = sample.rows, sample.lots.sizes, sample.lots.attributes
    own = np.flatnonzero(_plots(_TREES)[number, rows.codes[-1]])
    most = 2 * min(max(_MOST_COUNTS // sizes[0], 8), _MOST_LEAVES, len(own) + 1) - 1
    tries = min(round(_TRIED_SHARE * len(attributes)), _MOST_TRIED)
    work = Nursery(
        *(sizes, ordered, attributes.copy(), tries, own),
        draws=np.random.default_rng(number).random((most, min(len(attributes), 2 * tries), 2)),
        spans=np.empty((most, 2), np.int64),
        gains=np.empty(most),
        counts=np.empty((sizes.max() + 2, sizes[0])),
    )
    nodes = np.zeros((most, 4), np.int64)
    nodes = nodes[: grow(rows.codes, rows.amounts, work, _LEAST_GAIN, nodes)]
    nodes[nodes[:, CHILD] == 0] = 0  # a leaf has no test
    return nodes


def _learners(dealt: Chunk, trees: ClassTrees) -> Flags:
    """(trees, rows)"""
    return np.asarray(_plots(trees.roots).take(dealt.codes[-1], axis=1))


@cache
def _plots(trees: int) -> Flags:
    """(trees, lots): each lot is kept from a third of the trees."""
    learns: Flags = np.arange(trees)[:, None].repeat(LOTS, axis=1) % 3 > 0
    return np.asarray(np.random.default_rng(0).permuted(learns, axis=0))
