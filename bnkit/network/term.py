"""One network's part in a classifier's predictions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from bnkit.kernels.compiler import Codes, Floats, Ints
from bnkit.kernels.entries import in_lanes, sum_entries
from bnkit.kernels.layout import TableLayout
from bnkit.kernels.trees import VARIABLE
from bnkit.network.density import Density
from bnkit.network.network import BayesianNetwork, plan_for
from bnkit.network.trees import ClassTrees

Numbers = Mapping[str, Floats]  # by variable, for those that have densities

_BLOCK_CELLS = 2**20  # of soft evidence, worked out at once


@dataclass(frozen=True, eq=False)
class Term:
    """A network whose variable 0 is the class, with an exponent for each cell of its tables. The
    class is the first parent of each of its children.

    An exponent applies only where its attribute is observed. Elsewhere the plain CPT is summed
    out, since summing a powered table would turn a gap into evidence. Likewise a density takes the
    place of its variable's CPT only where the number is known.
    """

    network: BayesianNetwork
    exponents: Floats | None = None
    is_auxiliary: bool = False  # it takes part in predictions, but not in queries
    share: float = 1.0  # its weight in a mixture, relative to the others'
    densities: Mapping[int, Density] = field(default_factory=dict)  # by position
    trees: ClassTrees | None = None  # for the class's CPT, in a network that has no arcs

    @property
    def factor_exponents(self) -> Floats:
        """The mean exponent of each CPT."""
        offsets = self.network.plan.layout.offsets
        exponents = np.ones(offsets[-1]) if self.exponents is None else self.exponents
        return np.add.reduceat(exponents, offsets[:-1]) / np.diff(offsets)

    @property
    def with_class(self) -> Ints:
        """The variables whose families hold the class."""
        return np.flatnonzero([0 in family for family in self.network.plan.families])

    def powered(self, factor_exponents: Floats) -> Self:
        cells = np.diff(self.network.plan.layout.offsets)
        return replace(self, exponents=np.repeat(factor_exponents, cells))

    def log_joint(self, codes: Codes, numbers: Numbers) -> Floats:
        """(rows, classes): log P(class, observed attributes), with the exponents applied.

        If the class has no children, its table is powered after the gaps are summed out, so that a
        gap among its parents is no evidence either.
        """
        if self.exponents is not None and self._is_silent:
            return np.zeros((codes.shape[1], self._classes))
        if self.trees is not None:
            return self.trees.logs(codes) * float(self.factor_exponents[0])
        if self.exponents is None or 0 in self.network.plan.parents:
            return self._log_joint(codes, numbers)
        plain, exponent = self._unpowered_class
        scores = plain._log_joint(codes, numbers)
        return np.multiply(scores, exponent, out=scores, where=scores > -np.inf)

    def log_joints(self, codes: Codes, numbers: Numbers, order: Sequence[int]) -> Iterator[Floats]:
        """`log_joint` with no attribute known, and then as each is revealed.

        An attribute just adds its own factor, if its parents are known and nothing below it is.
        """
        families, revealed = self.network.plan.families, np.full_like(codes, -1)
        layout, entries = self._by_class
        above: set[int] = set()  # the ancestors of the class and of what is revealed
        yield (scores := self.log_joint(revealed, numbers))
        for last, at in pairwise([0, *order]):
            new = set(families[last][:-1])
            while new := new - above:
                above |= new
                new = {parent for member in new for parent in families[member][:-1]}
            revealed[at], scores = codes[at], scores.copy()
            is_due = (codes[at] >= 0) & (at not in self._idle)
            if self._is_by_factor and at not in above and at not in self.densities:
                factor = sum_entries(revealed, layout.part(at, at + 1), entries)
                scores += factor[:, : self._classes]
                is_due &= revealed[[m for m in families[at] if m]].min(axis=0) < 0
            if is_due.any():
                own_numbers = {name: values[is_due] for name, values in numbers.items()}
                scores[is_due] = self.log_joint(revealed.compress(is_due, axis=1), own_numbers)
            yield scores

    @cached_property
    def _is_by_factor(self) -> bool:
        """Whether each factor has its own exponent, and not the class's table one for all."""
        if self.exponents is None:
            return self.trees is None
        return 0 in self.network.plan.parents and not self._is_silent

    @cached_property
    def _idle(self) -> set[int]:
        """The attributes that the table of the class, or a silent term, takes no notice of."""
        plan = self.network.plan
        if self._is_by_factor:
            return set()
        if self._is_silent:
            return set(range(len(plan.families)))
        alone = {family[0] for family in plan.families if len(family) == 1} - plan.parents
        return alone - set(() if self.trees is None else self.trees.nodes[:, VARIABLE].tolist())

    @cached_property
    def _is_silent(self) -> bool:
        return not self.factor_exponents.any() and bool(self.network.tables.all())

    @cached_property
    def _unpowered_class(self) -> "tuple[Term, float]":
        exponents = self.factor_exponents
        return self.powered(np.append(1.0, exponents[1:])), exponents[0]

    def _log_joint(self, codes: Codes, numbers: Numbers) -> Floats:
        layout, entries = self._by_class
        measured = {at: self._measured(at, codes, numbers) for at in self.densities}
        unmeasured = [np.where(np.isnan(own), codes[at], -1) for at, own in measured.items()]
        looked_up = np.vstack([codes, *unmeasured], dtype=np.int16) if measured else codes
        scores = sum_entries(looked_up, layout, entries)[:, : self._classes]
        is_soft = np.zeros(codes.shape[1], bool)
        for at, own in measured.items():
            parents = [member for member in self.network.plan.families[at][:-1] if member]
            is_complete, is_known = codes[parents].min(axis=0, initial=0) >= 0, ~np.isnan(own)
            rows = np.flatnonzero(is_known & is_complete)
            chosen = self._configurations(at, codes[:, rows])
            scores[rows] += self._log_density(at, own[rows], codes[at, rows], chosen)
            is_soft |= is_known & ~is_complete
        if not len(self._parents) or codes[self._parents].min(initial=0) >= 0:
            return scores  # a gap in a leaf sums to one
        rows = np.flatnonzero((codes[self._parents].min(axis=0) < 0) & ~is_soft)
        gappy = codes.take(rows, axis=1)
        for label in range(self._classes):
            gappy[0] = label
            scores[rows, label] += self.network.plan.marginals(self._both_tables, gappy)[0]
        soft, block = np.flatnonzero(is_soft), max(1, _BLOCK_CELLS // len(self.network.tables))
        for first in range(0, len(soft), block):
            rows = soft[first : first + block]
            own_numbers = {at: own[rows] for at, own in measured.items()}
            scores[rows] += self._with_soft_evidence(codes[:, rows], own_numbers)
        return scores

    def _with_soft_evidence(self, codes: Codes, measured: Mapping[int, Floats]) -> Floats:
        """The part of `log_joint` from families with gaps, where some are those of densities.

        A density is then a likelihood for each configuration of its parents, which the engine
        finds in the cells of the number's bin. Each class's likelihoods are scaled to at most one.
        """
        plan, count = self.network.plan, codes.shape[1]
        tables, scores = np.tile(self._both_tables, (count, 1)), np.zeros((count, self._classes))
        for at, numbers in measured.items():
            family, bins = plan.families[at], plan.layout.sizes[at]
            parents = [member for member in family[:-1] if member]
            rows = np.flatnonzero(~np.isnan(numbers) & (codes[parents].min(axis=0, initial=0) < 0))
            if not len(rows):
                continue
            start, end = plan.layout.offsets[at : at + 2] + plan.layout.cells  # the powered table
            cells = np.arange(start, end, bins)
            every = np.tile(np.arange(len(cells)), (len(rows), 1))
            logs = self._log_density(at, numbers[rows], codes[at, rows], every)
            states = np.indices([plan.layout.sizes[member] for member in family[:-1]]).reshape(
                -1, len(cells)
            )
            for member, own in zip(family, states):
                known = codes[member, rows, None]
                logs[(known >= 0) & (known != own) & (member != 0)] = -np.inf
            logs = logs.reshape(len(rows), self._classes if family[0] == 0 else 1, -1)
            top = np.maximum(logs.max(axis=-1, keepdims=True), np.finfo(float).min)
            likelihoods = np.exp(logs - top).reshape(len(rows), -1)
            tables[rows[:, None], cells + codes[at, rows, None]] = likelihoods
            scores[rows] += top[..., 0]
        by_class = np.repeat(codes.T[..., None], self._classes, axis=2)
        by_class[:, 0] = np.arange(self._classes)
        return scores + [plan.marginals(*own)[0] for own in zip(tables, by_class)]

    def _measured(self, at: int, codes: Codes, numbers: Numbers) -> Floats:
        variable = self.network.schema[at]
        is_known = (codes[at] >= 0) & (codes[at] != variable.gap_code)
        return np.where(is_known, numbers[variable.name], np.nan)

    def _configurations(self, at: int, codes: Codes) -> Ints:
        """(rows, classes or 1): the row of a variable's table that each row's parents select."""
        chosen = np.zeros((codes.shape[1], 1), np.int64)
        for member in self.network.plan.families[at][:-1]:
            states = codes[member, :, None] if member else np.arange(self._classes)
            chosen = chosen * self.network.plan.layout.sizes[member] + states
        return chosen

    def _log_density(self, at: int, numbers: Floats, bins: Codes, configurations: Ints) -> Floats:
        layout = self.network.plan.layout
        logs = self.densities[at].logs(numbers, configurations)
        starts = layout.offsets[at] + configurations * layout.sizes[at]
        if self.network.schema[at].blank:  # the density shares out what the blank leaves
            logs += np.log(
                np.maximum(1 - self.network.tables[starts + layout.sizes[at] - 1], 1e-300)
            )
        return logs if self.exponents is None else logs * self.exponents[starts + bins[:, None]]

    @property
    def _classes(self) -> int:
        return len(self.network.schema[0].states)

    @cached_property
    def _log_tables(self) -> Floats:
        with np.errstate(divide="ignore"):
            logs = np.log(self.network.tables)
        if self.exponents is not None:
            np.multiply(logs, self.exponents, out=logs, where=logs > -np.inf)
        return logs

    @cached_property
    def _both_tables(self) -> Floats:
        return np.concatenate([self.network.tables, np.exp(self._log_tables)])

    @cached_property
    def _parents(self) -> Ints:
        return np.array(sorted(self.network.plan.parents - {0}), np.int64)

    @cached_property
    def _by_class(self) -> tuple[TableLayout, Floats]:
        """The families without the class, whose entries hold a lane for each class. The child of a
        density is a further variable, which is a gap where its number is known."""
        plan, tables, families = self.network.plan, [], []
        further = {at: len(plan.families) + number for number, at in enumerate(self.densities)}
        for family, logs in zip(plan.families, plan.layout.tables(self._log_tables)):
            lanes = np.moveaxis(logs, family.index(0), -1) if 0 in family else logs[..., None]
            lanes = lanes.reshape(-1, lanes.shape[-1])
            tables.append(np.broadcast_to(lanes, (len(lanes), self._classes)))
            members = (*family[:-1], further.get(family[-1], family[-1]))
            families.append(tuple(member for member in members if member))
        sizes = np.append(plan.layout.sizes, plan.layout.sizes[list(further)])
        return TableLayout.of(families, sizes), in_lanes(np.concatenate(tables))


def with_class_first(network: BayesianNetwork, target: int) -> BayesianNetwork:
    """The same distribution, with this variable first of all, and first in any family's parents."""
    families, layout = network.plan.families, network.plan.layout
    order = sorted(range(len(families)), key=lambda at: at != target)
    parents = {at: sorted(families[at][:-1], key=lambda parent: parent != target) for at in order}

    def moved(flat: Floats) -> Floats:
        tables = (
            layout.table(flat, at).transpose([*map(families[at].index, parents[at]), -1])
            for at in order
        )
        return np.concatenate([table.ravel() for table in tables])

    schema, names = [network.schema[at] for at in order], network.variables
    plan = plan_for(schema, {names[at]: [names[parent] for parent in parents[at]] for at in order})
    if (support := network.support) is not None:
        support = support._replace(
            counts=moved(support.counts),
            pseudo_counts=moved(support.pseudo_counts),
            observed=support.observed and tuple(support.observed[at] for at in order),
        )
    return BayesianNetwork(schema, plan, moved(network.tables), support, network.appearance)


def class_shares(network: BayesianNetwork) -> Floats:
    """The distribution of variable 0."""
    if len(network.plan.families[0]) == 1:
        return network.cpts[0].values
    return np.asarray(network.engine.infer(network.engine.no_evidence, np.zeros(1, np.int64))[1][0])
