"""Variable elimination written out as an arithmetic circuit (Darwiche, 2003).

A circuit does the same sums for every row, whatever its gaps, so the processor can take many rows
at once. That beats planning each row where the cliques are small and the gaps many.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np

from bnkit.kernels import circuits
from bnkit.kernels.compiler import Codes, Floats, Ints
from bnkit.kernels.counting import empty_bitsets
from bnkit.kernels.layout import Family, TableLayout
from bnkit.kernels.vectors import BLOCK


class _Factor(NamedTuple):
    """A table of numbered things: slots, or cells of a CPT."""

    scope: Family
    first: int
    strides: Sequence[int]


@dataclass(frozen=True)
class CompiledPlan:
    circuit: circuits.Circuit
    slots: int
    given: int  # the variable by which the rows are sorted into blocks, or -1

    def expect(self, tables: Floats, codes: Codes, weights: Floats, counts: Floats) -> Floats:
        """Each row's probability. For those where it is SAFE, add all the expected counts."""
        blocks = empty_bitsets(2 * self.slots, BLOCK).view(float).reshape(2, -1, BLOCK)
        (values, slopes), count = blocks, -self.circuit.steps.min()
        scratch = np.empty(count), np.empty(count), np.zeros(BLOCK, np.int16)
        work = circuits.Scratch(values, slopes, *scratch)
        states = np.zeros(len(weights), np.int16) if self.given < 0 else codes[self.given]
        runs = np.split(np.argsort(states, kind="stable"), np.bincount(states).cumsum())
        chances = np.empty(len(weights))
        for state, rows in enumerate(runs):
            if len(rows):
                arguments = (tables, state, codes, weights, rows, chances, counts)
                circuits.differentiate(self.circuit, work, *arguments)
        return chances


def compiled(layout: TableLayout, order: Ints, given: int, most: float) -> CompiledPlan | None:
    """The circuit for rows that observe `given`, or None if it would take over `most` steps."""
    sizes = np.where(np.arange(len(order)) == given, 1, layout.sizes)
    builder, rank = _Builder(sizes), dict(zip(order.tolist(), range(len(order))))
    cpts: dict[int, list[tuple[_Factor, int]]] = {variable: [] for variable in rank}
    for child, family in enumerate(layout.families()):
        strides = dict(zip(family, layout.strides[layout.starts[child] :].tolist()))
        scope = tuple(member for member in family if sizes[member] > 1)
        cpt = _Factor(scope, layout.offsets[child], [strides[member] for member in scope])
        cpts[min(scope or family, key=rank.__getitem__)].append((cpt, strides.get(given, 0)))
    messages = {v: [builder.slots((v,) if sizes[v] > 1 else ())] for v in range(len(order))}
    finished: list[_Factor] = []
    for variable in rank:
        operands = sorted(messages[variable], key=lambda factor: builder.cells(factor.scope))
        clique = _union(*operands, *(cpt for cpt, _ in cpts[variable]))
        most -= builder.cells(clique)
        if most < 0:
            return None
        message = builder.sum_out(variable, clique, builder.product(operands), cpts[variable])
        receiver = min(message.scope, key=rank.__getitem__, default=None)
        (finished if receiver is None else messages[receiver]).append(message)
    builder.product(finished)
    steps, entries = np.hstack(builder.steps).T, np.hstack(builder.entries).T
    circuit = circuits.Circuit(sizes, steps.astype(np.int32, "C"), entries.copy("C"))
    return CompiledPlan(circuit, builder.used_slots, given)


def _union(*factors: _Factor) -> Family:
    return tuple(dict.fromkeys(member for factor in factors for member in factor.scope))


class _Builder:
    def __init__(self, sizes: Ints) -> None:
        self._sizes: list[int] = sizes.tolist()
        self.used_slots = self._used_potentials = 0
        self.steps: list[Ints] = []
        self.entries: list[Ints] = []

    def cells(self, scope: Family) -> int:
        return prod(self._sizes[member] for member in scope)

    def slots(self, scope: Family) -> _Factor:
        first, self.used_slots = self.used_slots, self.used_slots + self.cells(scope)
        return _Factor(scope, first, [self.cells(scope[at + 1 :]) for at in range(len(scope))])

    def product(self, factors: Sequence[_Factor]) -> _Factor:
        result, *others = factors
        for other in others:
            left, result = result, self.slots(_union(result, other))
            self.steps.append(self._spread(result.scope, [result, left, other]))
        return result

    def sum_out(
        self, variable: int, clique: Family, product: _Factor, cpts: Sequence[tuple[_Factor, int]]
    ) -> _Factor:
        """The bucket's message. Each cell of its clique gets a potential from its CPTs."""
        message = self.slots(tuple(member for member in clique if member != variable))
        to, slots, *cells = self._spread(clique, [message, product, *(cpt for cpt, _ in cpts)])
        potentials = self._used_potentials + np.arange(len(to))
        self._used_potentials += len(to)
        self.steps.append(np.array([to, slots, ~potentials]))
        for own, (_, stride) in zip(cells, cpts):
            self.entries.append(np.array([potentials, own, np.full(len(own), stride)]))
        return message

    def _spread(self, scope: Family, factors: Sequence[_Factor]) -> Ints:
        """(factors, cells of the scope): each factor's number there."""
        states = np.indices([self._sizes[member] for member in scope])
        strides = [dict(zip(factor.scope, factor.strides)) for factor in factors]
        matrix = np.array([[own.get(member, 0) for member in scope] for own in strides], np.int64)
        offsets = matrix @ states.reshape(len(scope), self.cells(scope))
        return np.asarray(offsets + [[factor.first] for factor in factors])
