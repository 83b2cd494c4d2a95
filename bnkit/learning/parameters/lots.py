"""Rows dealt into lots, for the parts of a model that cannot leave out one row at a time.

A row's lot follows from its fold or else from its attributes, so its group and its duplicates are
held out with it, and nothing depends on how the rows are ordered or split.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bnkit.data.dataset import Chunk
from bnkit.data.variable import Variable
from bnkit.kernels.compiler import Ints
from bnkit.learning.parameters.heldout import FOLD

LOTS = 100
_SAMPLE_ROWS, _SAMPLE_CELLS = 2**15, 2**21  # so a wide table or one of many classes gives fewer


@dataclass(frozen=True)
class Lots:
    """Where one term's variables are among the `inputs` of held-out rows."""

    inputs: tuple[Variable, ...]
    columns: Ints

    @cached_property
    def variables(self) -> list[Variable]:
        return [self.inputs[at] for at in self.columns]

    @cached_property
    def sizes(self) -> Ints:
        return np.array([len(variable.states) for variable in self.variables])

    @cached_property
    def attributes(self) -> Ints:
        """By name, so that the order of the columns changes nothing."""
        return 1 + np.argsort([variable.name for variable in self.variables[1:]])

    def patterns(self, dealt: Chunk) -> Ints:
        """A hash of each row's attributes."""
        return Chunk(dealt.codes[self.attributes]).hashes()

    def dealt(self, chunk: Chunk) -> Chunk:
        """The term's variables, with gaps as usual, and then each row's lot."""
        codes = chunk.codes[self.columns]
        codes[codes >= self.sizes[:, None]] = -1
        if self.inputs[-1] == FOLD:
            lots = chunk.codes[len(self.inputs) - 1]
        else:
            lots = (self.patterns(Chunk(codes)) >> 32) % LOTS  # the low bits are parities
        return Chunk(np.vstack([codes, lots.astype(np.int16)]), chunk.weights)

    def sample(self, chunk: Chunk) -> "Sample":
        return Sample.of(self.dealt(chunk), self)


@dataclass(frozen=True)
class Sample:
    """The distinct rows whose patterns are least. Samples add up to that of all their rows."""

    rows: Chunk
    lots: Lots

    @classmethod
    def of(cls, dealt: Chunk, lots: Lots) -> "Sample":
        rows, width = dealt.distinct(), len(lots.sizes) + 4 * lots.sizes[0]
        order = np.lexsort([*rows.codes[[0, -1]], lots.patterns(rows)])
        return cls(rows.take(order[: min(_SAMPLE_ROWS, _SAMPLE_CELLS // width)]), lots)

    def __add__(self, other: "Sample") -> "Sample":
        return self.of(Chunk.joined([self.rows, other.rows]), self.lots)


def ordered_states(variable: Variable) -> int:
    """How many of its first states are numbers or bins, in order."""
    states = variable.states[: len(variable.states) - variable.blank]
    is_numeric = all(isinstance(state, int | float) for state in states)
    is_ordered = variable.cuts is not None or (is_numeric and list(states) == sorted(states))
    return len(states) if is_ordered else 0
