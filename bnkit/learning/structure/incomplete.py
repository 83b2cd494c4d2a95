"""Structural EM for a general network (Friedman, 1998), with the gaps filled by random draws.

A search scores far too many families to take exact expected counts for each. So it runs on rows
whose gaps are drawn from their exact posterior, and its graph is judged on the observed cells.
"""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from bnkit.data.dataset import Chunk, Dataset
from bnkit.inference.plan import EliminationPlan
from bnkit.kernels.compiler import Flags, Floats, Ints
from bnkit.kernels.layout import TableLayout
from bnkit.learning.parameters.em import EM
from bnkit.learning.parameters.smoothing import Smoothing
from bnkit.learning.structure.space import SearchSpace, families_of
from bnkit.network.network import BayesianNetwork
from bnkit.threads import in_parallel

Search = Callable[[SearchSpace, Flags, float, int], Flags]  # space, start, effort, seed

_ROUNDS, _PATIENCE = 12, 2  # at most, at an effort of 1; and without progress
_PROGRESS = 1e-3  # nats a row; rough fits of one graph differ by about as much
_ROUND_EFFORT = 0.25  # each search starts from the last one's graph
_MOST_BOOST = 4.0  # more would admit arcs by the noise of the draws
_COPIES = 10  # of each row, if every cell were a gap; their mean has less noise than one draw
_MOST_UNFOLDED = 100_000  # rows, where one that stands for many is drawn many times
_DRAWN_CELLS = 2**19  # filled at once


def structural_em(
    search: Search, rows: Dataset, space: SearchSpace, start: Flags, effort: float, seed: int
) -> Flags:
    """The graph with the best score on the observed cells.

    Gaps filled by a network hide the arcs that it lacks, which is how plain structural EM stalls.
    So each round searches first on counts that are boosted to make up for that, and then plainly.
    """
    em, rng = EM(rows, Smoothing()), np.random.default_rng(seed)
    missing = rows.sum(lambda chunk: (chunk.codes < 0).mean(axis=0) @ chunk.amounts) / rows.weight
    copies, boost = math.ceil(_COPIES * missing), 1 / max((1 - missing) ** 2, 1 / _MOST_BOOST)
    graph, estimate = start, em.rough(EliminationPlan(families_of(start), rows.sizes))
    best, best_score, idle = start, estimate.score(space.score.of), 0
    for number, factor in enumerate([boost, 1.0] * math.ceil(effort * _ROUNDS)):
        filled = _imputed(rows, estimate.network, copies, int(rng.integers(2**63)))
        seen = replace(space, count=partial(_scaled, filled, factor / copies), rows=filled.length)
        graph = search(seen, graph, _ROUND_EFFORT * effort, seed + number)
        plan = EliminationPlan(families_of(graph), rows.sizes)
        estimate = em.rough(plan, _scaled(filled, 1 / copies, plan.layout))
        score, idle = estimate.score(space.score.of), idle + 1
        logging.getLogger("bnkit").debug("Structural EM search %d: %.2f", number + 1, score)
        if score > best_score and (graph != best).any():
            idle = 0 if score > best_score + _PROGRESS * rows.weight else idle
            best, best_score = graph, score
        if idle >= 2 * _PATIENCE:
            break
    return best


def _scaled(rows: Dataset, factor: float, layout: TableLayout) -> Floats:
    return factor * rows.count(layout)


def _imputed(rows: Dataset, model: BayesianNetwork, copies: int, seed: int) -> Dataset:
    """So many copies of the rows, each with its own draws for the gaps."""
    share = min(1, _MOST_UNFOLDED / rows.weight)

    def repeats(chunk: Chunk) -> Ints:
        has_gaps = np.any([column < 0 for column in chunk.columns], axis=0)
        return copies * np.where(has_gaps, np.ceil(share * chunk.amounts), 1).astype(np.int64)

    def fill(chunk: Chunk, first: int) -> Chunk:
        times = repeats(chunk)
        starts = first + np.append(0, times.cumsum())

        def filled(part: slice) -> Chunk:
            own, each = chunk.take(part), times[part]
            uniforms = _uniforms(seed, int(starts[part.start]), each.sum(), len(own.columns))
            codes = model.plan.draw(model.tables, own.codes, each, uniforms)
            if own.weights is None:
                return Chunk(codes)
            return Chunk(codes, np.repeat(copies * own.weights / each, each))

        most = max(1, _DRAWN_CELLS * chunk.length // max(times.sum() * len(chunk.columns), 1))
        return Chunk.joined(list(in_parallel(filled, chunk.slices(most))))

    lengths = rows.chunks.map(lambda chunk: int(repeats(chunk).sum()))
    firsts = np.cumsum([0, *lengths])[:-1].tolist()
    return Dataset(rows.variables, rows.chunks.map(fill, firsts).kept())


def _uniforms(seed: int, first: int, rows: int, variables: int) -> Floats:
    """A row's luck depends on its place in the whole table, and so not on how that is split."""
    stream = np.random.PCG64(seed)
    stream.advance(first * variables)
    return np.random.Generator(stream).random((rows, variables)).T.copy()
