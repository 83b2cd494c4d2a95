"""Densities for numbers, from one pass over the rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bnkit.data.column import Batch
from bnkit.data.dataset import Chunk, encode_batch
from bnkit.data.encoding import histogram_of
from bnkit.data.source import Source
from bnkit.data.variable import Variable
from bnkit.inference.plan import EliminationPlan
from bnkit.kernels.compiler import Floats
from bnkit.kernels.layout import TableLayout
from bnkit.learning.parameters.memory import places_of
from bnkit.network.density import MOMENTS, Density, numbers_in
from bnkit.network.term import Term

KINDS = ("gaussian", "kernel")
_MOST_POINTS = 128  # a column with more distinct numbers is rounded to this many, for its kernels


@dataclass(frozen=True, eq=False)
class Grid:
    """Points that a column's numbers are rounded to, and the kind of its density."""

    variable: Variable  # whose states are the points
    points: Floats
    empty: Density  # of no rows

    @classmethod
    def of(cls, source: Source, variable: Variable, kind: str, alpha: float) -> "Grid":
        """Half the points are quantiles, for the bulk, and half evenly spaced, for the tails."""
        histogram = histogram_of(source, variable.name)
        is_empty = histogram is None or not len(histogram.values)
        points, origin = np.zeros(1), 0.0
        if histogram is not None and not is_empty:
            points, below = histogram.values.astype(float), histogram.weights.cumsum()
            origin = float(points[np.searchsorted(below, below[-1] / 2)])
            if len(points) > _MOST_POINTS:
                steps = np.linspace(0, 1, _MOST_POINTS // 2)
                even = np.searchsorted(points, points[0] + steps * np.ptp(points))
                chosen = np.union1d(np.searchsorted(below, steps * below[-1]), even)
                points = np.unique(points.take(chosen, mode="clip"))
        centres = points if kind == "kernel" else np.empty(0)
        empty = Density(origin, centres, np.zeros(MOMENTS + len(centres)), alpha)
        states = (*range(len(points)), *variable.states[-1:] * variable.blank)
        return cls(replace(variable, states=states, cuts=_midpoints(points)), points, empty)

    def logs(self, counts: Floats) -> Floats:
        """From the counts of (any parents, points), the log density at each point."""
        shifted, size = self.points - self.empty.origin, len(self.points)
        flat = counts.reshape(-1, counts.shape[-1])
        moments = flat[:, :size] @ shifted[:, None] ** np.arange(MOMENTS)
        sums = np.hstack([moments, flat[:, : len(self.empty.centres)]])
        every = np.tile(np.arange(len(flat)), (size, 1))
        logs = replace(self.empty, sums=sums).logs(self.points, every).T
        if self.variable.blank:
            blank = (flat[:, -1:] + 0.5) / (flat.sum(axis=1, keepdims=True) + 1)
            logs = np.hstack([logs + np.log1p(-blank), np.log(blank)])
        return logs.reshape(counts.shape)


def with_densities(term: Term, source: Source, empty: Mapping[int, Density]) -> Term:
    """The term with these densities fitted. A row with a gap in a parent is shared out by the
    network's posterior, given the row's bins."""
    if not empty:
        return term
    sums = source.parts.sum(partial(_sums, term, empty))
    return replace(term, densities={at: replace(own, sums=sums[at]) for at, own in empty.items()})


def with_earlier(term: Term, earlier: Term) -> Term:
    """The term with the sums of earlier rows added, which had the same graph."""
    densities, sizes = {}, term.network.plan.layout.sizes
    for at, density in term.densities.items():
        parents, sums = term.network.plan.families[at][:-1], density.sums.copy()
        places = [places_of(earlier.network.schema[parent], sizes[parent]) for parent in parents]
        sums[np.ix_(*places)] += earlier.densities[at].sums
        densities[at] = replace(density, sums=sums)
    return replace(term, densities=densities)


def _midpoints(points: Floats) -> tuple[float, ...]:
    """Each is above the point before it, even where the two are neighbouring floats."""
    return tuple(np.maximum(points[:-1] / 2 + points[1:] / 2, np.nextafter(points[:-1], np.inf)))


def _sums(term: Term, empty: Mapping[int, Density], batch: Batch) -> dict[int, Floats]:
    network = term.network
    chunk = encode_batch(network.schema, batch)
    numbers = numbers_in(batch, [network.schema[at] for at in empty])
    sums = {}
    for at, density in empty.items():
        variable, size = network.schema[at], max(len(density.centres), 1)
        codes, values = chunk.columns[at], numbers[variable.name]
        is_known = (codes >= 0) & (codes != variable.gap_code) & ~np.isnan(values)
        rows, values = chunk.where(is_known), values[is_known]
        nearest = np.searchsorted(_midpoints(density.centres), values, side="right")
        extended = np.vstack([rows.codes, nearest], dtype=np.int16)
        parents = network.plan.families[at][:-1]
        powers = (values - density.origin) ** np.arange(MOMENTS)[:, None]
        first, *others = (
            _expected(term, parents, size, Chunk(extended, rows.amounts * own)) for own in powers
        )
        moments = [own.sum(axis=-1, keepdims=True) for own in (first, *others)]
        sums[at] = np.concatenate([*moments, first[..., : len(density.centres)]], axis=-1)
    return sums


def _expected(term: Term, parents: Sequence[int], size: int, chunk: Chunk) -> Floats:
    """The weight in each cell of the parents and the chunk's last variable, which is no part of
    the network."""
    plan, last = term.network.plan, len(term.network.schema)
    layout = TableLayout.of([(*parents, last)], np.append(plan.layout.sizes, size))
    counts = chunk.count(layout)
    gappy = chunk.where(chunk.codes[list(parents)].min(axis=0, initial=0) < 0)
    if gappy.length:
        wider = EliminationPlan([*plan.families, (last,)], layout.sizes)
        tables = np.append(term.network.tables, np.full(size, 1 / size))
        counts += wider.expect_families(tables, gappy.codes, gappy.amounts, layout)
    return layout.table(counts, 0)
