"""What a model keeps of its rows, so that it can learn from more without them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bnkit.data.dataset import Dataset
from bnkit.data.known import KnownCounts
from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Flags, Floats, Ints
from bnkit.kernels.layout import TableLayout
from bnkit.network.network import BayesianNetwork
from bnkit.network.predictor import Predictor


@dataclass(frozen=True)
class Memory:
    """The counts that were taken. For any other family, the network says what they'd have been."""

    network: BayesianNetwork
    counted: Sequence[tuple[TableLayout, Floats]]

    @classmethod
    def of_saved(cls, networks: Sequence[BayesianNetwork]) -> "Memory":
        return cls(networks[0], [(n.plan.layout, n.support.counts) for n in networks if n.support])

    @property
    def rows(self) -> float:
        if self.network.support is None:
            raise BnkitError("This model does not say how many rows it was fitted on.")
        return self.network.support.rows

    def joined(self, rows: Dataset) -> Dataset:
        """New rows, whose counts include the remembered ones."""
        return _RowsAndMemory(rows.variables, rows.chunks, self)

    def count(self, layout: TableLayout) -> Floats:
        """The old rows' counts, in a layout whose variables may have gained states since."""
        families, old_sizes = list(layout.families()), self.network.plan.layout.sizes
        known = {family: self._known.table(family) for family in families}
        unknown = [family for family, table in known.items() if table is None]
        implied = TableLayout.of(unknown, old_sizes)
        nothing = self.network.engine.no_evidence
        shares = np.empty(0)
        if unknown:
            shares = self.network.plan.expect_families(
                self.network.tables, nothing, np.ones(1), implied
            )
        old = known | dict(zip(unknown, implied.tables(shares * self.rows)))
        counts = np.zeros(layout.cells)
        for family, table in zip(families, layout.tables(counts)):
            places = (places_of(self.network.schema[at], layout.sizes[at]) for at in family)
            table[np.ix_(*places)] = old[family]
        return counts

    @cached_property
    def _known(self) -> KnownCounts:
        return KnownCounts(self.rows, self.counted)


def places_of(old: Variable, size: int) -> Ints:
    """Where a variable's old states are now. New states come after them, but before a blank."""
    places = np.arange(len(old.states))
    if old.blank:
        places[-1] = size - 1
    return places


def remembered(memories: Sequence[Memory], predictor: Predictor) -> KnownCounts:
    """Each memory's counts for the families of its term, by position in the predictor's inputs."""
    sizes = np.array([len(variable.states) for variable in predictor.inputs])
    counted = []
    for memory, term, columns in zip(memories, predictor.terms, predictor.columns):
        layout = term.network.plan.layout
        moved = layout._replace(sizes=sizes, members=columns[layout.members])
        counted.append((moved, memory.count(layout)))
    return KnownCounts(memories[0].rows, counted)


@dataclass(frozen=True)
class _RowsAndMemory(Dataset):
    memory: Memory

    @property
    def weight(self) -> float:
        return super().weight + self.memory.rows

    @cached_property
    def is_hidden(self) -> Flags:
        return np.zeros(len(self.variables), bool)

    def count(self, layout: TableLayout) -> Floats:
        return super().count(layout) + self.memory.count(layout)
