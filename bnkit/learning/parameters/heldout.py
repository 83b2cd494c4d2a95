"""The log-probabilities that each training row would get from tables fitted without it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bnkit.data.dataset import Chunk, Dataset
from bnkit.data.known import KnownCounts
from bnkit.data.variable import Variable
from bnkit.kernels.compiler import Floats, Ints
from bnkit.kernels.entries import in_lanes, sum_entries
from bnkit.kernels.layout import Family, TableLayout
from bnkit.kernels.stacking import class_loss
from bnkit.learning.parameters.densities import Grid
from bnkit.learning.parameters.smoothing import Smoothing

FOLD = Variable("\0fold", tuple(range(10)))
_RUNS, _LONGEST_RUN = 200, 64  # of neighbouring rows, dealt to the folds in turn
_FEWEST_ROWS, _SURE = 200, 4  # to tell that neighbours are related, and by how many deviations
_KEPT_CELLS = 2**22  # of tables, for a search that asks for them again


class Factor(NamedTuple):
    family: Family  # in which the class is the first parent, or else the child
    smoothing: Smoothing | Grid  # a grid makes it a density, and needs folds

    @property
    def alone(self) -> "Factor":
        """Without the parents that are attributes."""
        return Factor(tuple(dict.fromkeys((0, self.family[-1]))), self.smoothing)

    @property
    def attributes(self) -> list[int]:
        return [member for member in self.family if member]


class HeldOut:
    """Leaves out one row at a time or, if the last variable is FOLD, one fold.

    Variable 0 is the class. Folds keep the rows of one crash from vouching for each other.
    `earlier` counts are of other rows, which are never left out. A judged row has that `worth`.
    """

    def __init__(self, rows: Dataset, earlier: KnownCounts | None = None, worth: float = 1) -> None:
        self._source, self._earlier = rows, earlier
        self._fold = (len(rows.variables) - 1,) if rows.variables[-1] == FOLD else ()
        self._tables: dict[Factor, Floats] = {}
        self._room, sizes = _KEPT_CELLS, rows.sizes
        self.rows = rows.transformed(lambda chunk: _distinct_labelled(chunk, sizes, worth))

    def factors(self, factors: Sequence[Factor]) -> tuple[TableLayout, Floats, Floats]:
        """A layout over `rows`, and its (cells, classes) log-probabilities under a row's own class
        and under the others.

        In `rows` a gap is one more state. A gap in the child gives 0, and one in a parent gives
        the child's probability given the class alone, or the class's own probability.
        """
        sizes, tables = self._source.sizes, self.tables(factors)
        padded = TableLayout.of([(*self._fold, *own.attributes) for own in factors], sizes + 1)
        own, other = np.concatenate([table.reshape(2, -1, sizes[0]) for table in tables], axis=1)
        return padded, own, other

    def tables(self, factors: Sequence[Factor]) -> list[Floats]:
        """For each factor, (own and other, any folds, *attributes, class), each worked out once."""
        sizes = self._source.sizes
        new = [factor for factor in dict.fromkeys(factors) if factor not in self._tables]
        needed = list(dict.fromkeys([*new, *(factor.alone for factor in new)]))
        layout = TableLayout.of([(*self._fold, *family) for family, _ in needed], sizes)
        counts = layout.tables(self._source.count(layout)) if needed else []
        logs = {factor: self._logs(table, factor) for factor, table in zip(needed, counts)}
        found = {factor: self._tables.get(factor) for factor in factors}
        for factor in new:
            folds, states = logs[factor].shape[1], sizes[factor.attributes] + 1
            padded = np.zeros((2, folds + len(self._fold), *states, sizes[0]))
            table, has_child = padded[:, :folds], factor.family[-1] != 0
            parents = tuple(range(2, 2 + len(states) - has_child))
            (table[..., :-1, :] if has_child else table)[:] = np.expand_dims(
                logs[factor.alone], parents
            )
            observed: Any = (..., *[slice(-1)] * len(states), slice(None))
            table[observed] = logs[factor]
            found[factor] = padded
            if padded.size <= self._room:
                self._tables[factor], self._room = padded, self._room - padded.size
        return [np.asarray(found[factor]) for factor in factors]

    def _logs(self, counts: Floats, factor: Factor) -> Floats:
        """(own and other or both at once, folds, *attributes, class)"""
        family, smoothing = factor
        earlier: Any = 0 if self._earlier is None else self._earlier.table(family)
        if self._fold:
            rests = np.maximum(counts.sum(axis=0) - counts, 0) + earlier
            if isinstance(smoothing, Grid):
                logs = np.array([[smoothing.logs(rest) for rest in rests]])
            else:
                rests += np.maximum([smoothing.for_table(rest) for rest in rests], 1e-9)
                logs = np.log(rests / rests.sum(axis=-1, keepdims=True))[None]
        else:
            assert isinstance(smoothing, Smoothing)
            logs = np.log(smoothing.left_out(counts + earlier, family[-1] == 0)[1:])[:, None]
        return np.asarray(np.moveaxis(logs, 2 + family.index(0), -1))


class ClassLoss:
    """The held-out log loss of candidate graphs. Nothing is read until one is asked for."""

    def __init__(self, held_out: Callable[[], HeldOut], smoothing: Smoothing) -> None:
        self._make, self._smoothing = held_out, smoothing

    @cached_property
    def _held_out(self) -> HeldOut:
        return self._make()

    def of(self, graphs: Sequence[Sequence[Family]]) -> list[float]:
        """In nats a row. A graph is given as those of its families that hold the class, and the
        families that all the graphs share are looked up once."""
        if not graphs:
            return []
        shared = set(graphs[0]).intersection(*graphs)
        self._held_out.tables(self._factors([family for own in graphs for family in own]))
        common, classes = self._scorer(sorted(shared)), self._held_out.rows.sizes[0]
        scorers = [self._scorer([f for f in own if f not in shared]) for own in graphs]

        def losses(chunk: Chunk) -> Floats:
            base, rest = common(chunk), (classes, chunk.codes[0], chunk.amounts)
            return np.array([class_loss(base, scorer(chunk), *rest) for scorer in scorers])

        rows = self._held_out.rows
        return list((rows.sum(losses) / (rows.weight or 1)).tolist())

    def _factors(self, families: Sequence[Family]) -> list[Factor]:
        return [Factor(family, self._smoothing) for family in families]

    def _scorer(self, families: Sequence[Family]) -> Callable[[Chunk], Floats]:
        """From rows to their scores, as `class_loss` takes them."""
        if not families:
            return lambda chunk: np.zeros((chunk.length, 2 * self._held_out.rows.sizes[0]))
        layout, own, other = self._held_out.factors(self._factors(families))
        entries = in_lanes(np.hstack([own, other]))
        return lambda chunk: sum_entries(chunk.codes, layout, entries)


def neighbours_are_related(rows: Dataset) -> bool:
    """Whether a row shares the class of the next one far more often than chance would have it."""
    classes = rows.sizes[0]

    def pairs(chunk: Chunk) -> Ints:
        differs = np.zeros(max(chunk.length - 1, 0), bool)  # a repeated row is only a weight
        for codes in chunk.columns:
            differs |= codes[1:] != codes[:-1]
        labels = chunk.columns[0].astype(np.int64)
        known = differs & (labels[1:] >= 0) & (labels[:-1] >= 0)
        return np.bincount((labels[1:] * classes + labels[:-1])[known], minlength=classes**2)

    table = rows.chunks.sum(pairs).reshape(classes, classes)
    total = table.sum()
    if total < _FEWEST_ROWS or rows.weight > 2 * rows.length:  # too few, or summed up already
        return False
    chance = table.sum(axis=0) @ table.sum(axis=1) / total**2
    excess = table.trace() - chance * total
    return bool(excess > _SURE * np.sqrt(total * chance * (1 - chance)))


def with_runs_as_folds(rows: Dataset) -> Dataset:
    lengths = list(rows.chunks.map(lambda chunk: chunk.length))
    run = int(np.clip(sum(lengths) // _RUNS, 2, _LONGEST_RUN))

    def dealt(chunk: Chunk, start: int) -> Chunk:
        return with_fold(chunk, np.arange(start, start + chunk.length) // run)

    starts = np.cumsum([0, *lengths]).tolist()
    return Dataset((*rows.variables, FOLD), rows.chunks.map(dealt, starts))


def with_groups_as_folds(rows: Dataset) -> Dataset:
    """Groups are dealt by their ids alone, so that no split of the rows changes their folds."""
    chunks = rows.chunks.map(lambda chunk: with_fold(chunk, chunk.groups))
    return Dataset((*rows.variables, FOLD), chunks)


def with_fold(chunk: Chunk, turns: Any) -> Chunk:
    return Chunk([*chunk.columns, (turns % len(FOLD.states)).astype(np.int8)], chunk.weights)


def _distinct_labelled(chunk: Chunk, sizes: Ints, worth: float) -> Chunk:
    """The rows of known class, each once with its total weight, and with a gap as a last state."""
    chunk = chunk.where(chunk.codes[0] >= 0).distinct()
    codes = np.where(chunk.codes < 0, sizes[:, None].astype(np.int16), chunk.codes)
    return Chunk(codes, worth * chunk.amounts)
