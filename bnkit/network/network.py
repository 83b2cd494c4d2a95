"""A discrete Bayesian network: a DAG with a CPT for each variable."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.inference.plan import Plan
from bnkit.kernels.compiler import Codes, Floats, Ints
from bnkit.kernels.counting import count
from bnkit.kernels.entries import in_lanes, sum_entries
from bnkit.kernels.families import Families, Family
from bnkit.network.cpt import CPT
from bnkit.network.distribution import Distribution

_LARGE_PLAN = 2**22  # cells; beyond this it pays to plan afresh for the variables at hand


class Support(NamedTuple):
    """What fitted tables rest on."""

    counts: Floats  # of the rows that have no gap in each family
    pseudo_counts: Floats
    rows: float


class BayesianNetwork(Distribution):
    """An immutable network. Make one with `fit_network`, `make_network`, `load` or `from_cpts`."""

    def __init__(
        self, schema: Sequence[Variable], plan: Plan, tables: Floats, support: Support | None = None
    ) -> None:
        self.schema = tuple(schema)
        self.plan = plan
        self.tables = tables  # the CPTs end to end, as `plan.layout` says
        self.support = support

    @classmethod
    def from_cpts(cls, cpts: Iterable[CPT], support: Support | None = None) -> Self:
        cpts = list(cpts)
        schema = [cpt.child for cpt in cpts]
        plan = plan_for(schema, {cpt.child.name: [p.name for p in cpt.parents] for cpt in cpts})
        known = {variable.name: variable.states for variable in schema}
        for cpt in cpts:
            for parent in cpt.parents:
                if parent.states != known[parent.name]:
                    raise BnkitError(
                        f"The table of {cpt.child.name!r} gives {parent.name!r} other states."
                    )
        return cls(schema, plan, np.concatenate([cpt.values.ravel() for cpt in cpts]), support)

    @property
    def members(self) -> tuple[Self]:
        return (self,)

    @property
    def cpts(self) -> list[CPT]:
        return [self._cpt(position) for position in range(len(self.schema))]

    @property
    def free_parameters(self) -> int:
        return int(self.plan.layout.free_parameters().sum())

    def cpt(self, name: str) -> pd.DataFrame:
        """A row for each configuration of the parents, and a column for each state."""
        return self._cpt(self.position(name)).to_frame()

    def children(self, name: str) -> list[str]:
        parent = self.position(name)
        return [
            v.name for v, family in zip(self.schema, self.plan.families) if parent in family[:-1]
        ]

    def markov_blanket(self, name: str) -> list[str]:
        """The parents, the children and the children's other parents."""
        position = self.position(name)
        blanket = {v for family in self.plan.families if position in family for v in family}
        return [self.schema[member].name for member in sorted(blanket - {position})]

    def d_separated(self, first: Any, second: Any, given: Any = ()) -> bool:
        """Whether the graph makes two variables, or lists of them, independent given others."""
        import networkx

        groups = [set(self._positions(names).tolist()) for names in (first, second, given)]
        if sum(map(len, groups)) > len(set.union(*groups)):
            raise BnkitError("The three groups of variables in a d-separation must not overlap.")
        dag = networkx.DiGraph({family[-1]: family[:-1] for family in self.plan.families}).reverse()
        return bool(networkx.is_d_separator(dag, *groups))

    def infer(self, codes: Codes, wanted: Ints) -> tuple[Floats, Floats]:
        logs = sum_entries(codes, self.plan.layout, self._log_entries)[:, 0]
        if not len(wanted) and codes.min(initial=0) >= 0:
            return logs, np.empty((len(logs), 0))
        network = self
        if self.plan.cells > _LARGE_PLAN and codes.size:
            network, codes, wanted = self._relevant(codes, wanted)
        gap_logs, marginals = network.plan.marginals(network.tables, codes, wanted)
        return logs + gap_logs, marginals

    def joint(self, codes: Codes, wanted: Sequence[int]) -> tuple[float, Floats]:
        (log_probability,), _ = self.infer(codes, self._positions([]))
        network, codes, members = self._relevant(codes, np.array(wanted, np.int64))
        layout = Families.of([tuple(members)], network.plan.layout.sizes)
        expected = network.plan.expect_families(network.tables, codes, np.ones(1), layout)
        return log_probability, layout.table(count(codes, None, layout) + expected, 0)

    def family_posteriors(self, codes: Codes) -> Floats:
        """P(cell | row) for every cell of every CPT, summed over the rows."""
        _, expected = self.plan.expect(self.tables, codes, np.ones(codes.shape[1]))
        return expected + count(codes, None, self.plan.layout)

    def complete(self, codes: Codes) -> Codes:
        return self.plan.complete(self.tables, codes)

    def simulate(self, fixed: Codes, rows: int, rng: np.random.Generator) -> tuple[Codes, Floats]:
        codes = self.plan.sample(self._cumulative, fixed, rows, rng)
        logs = np.zeros(rows)
        for position in np.flatnonzero(fixed >= 0).tolist():
            log_table = self.plan.layout.table(self._log_entries[1:, 0], position)
            logs += log_table[tuple(codes[list(self.plan.families[position])])]
        return codes, logs

    def with_readings(self, likelihoods: Mapping[int, Floats]) -> Self:
        readings = [(parent, len(self.schema) + extra) for extra, parent in enumerate(likelihoods)]
        sizes = np.append(self.plan.layout.sizes, [2] * len(readings))
        tables = [np.column_stack([chance, 1 - chance]).ravel() for chance in likelihoods.values()]
        return type(self)(
            [*self.schema, *(Variable(f"reading {child}", (0, 1)) for _, child in readings)],
            Plan([*self.plan.families, *readings], sizes),
            np.concatenate([self.tables, *tables]),
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, BayesianNetwork):
            return NotImplemented
        same_graph = self.schema == other.schema and self.plan.families == other.plan.families
        return same_graph and np.array_equal(self.tables, other.tables)

    def __repr__(self) -> str:
        return f"<BayesianNetwork of {len(self.schema)} variables and {len(self.edges)} arcs>"

    def _cpt(self, position: int) -> CPT:
        parents = tuple(self.schema[parent] for parent in self.plan.families[position][:-1])
        return CPT(self.schema[position], parents, self.plan.layout.table(self.tables, position))

    @cached_property
    def _log_entries(self) -> Floats:
        with np.errstate(divide="ignore"):
            return in_lanes(np.log(self.tables)[:, None])

    @cached_property
    def _cumulative(self) -> Floats:
        sums = [table.cumsum(axis=-1) for table in self.plan.layout.tables(self.tables)]
        return np.concatenate([(table / table[..., -1:]).ravel() for table in sums])

    def _relevant(self, codes: Codes, wanted: Ints) -> tuple["BayesianNetwork", Codes, Ints]:
        """The same question put to just the ancestors of what is observed or wanted."""
        needed = codes.max(axis=1) >= 0
        needed[wanted if len(wanted) else self.plan.topological[0]] = True
        for child in self.plan.topological[::-1]:
            needed[list(self.plan.families[child])] |= needed[child]
        kept, place = np.flatnonzero(needed), needed.cumsum() - 1
        families = [tuple(place[list(self.plan.families[child])].tolist()) for child in kept]
        observed = set(np.flatnonzero((codes[kept] >= 0).all(axis=1)).tolist())
        plan = Plan(families, self.plan.layout.sizes[kept], observed)
        tables = self.tables[np.repeat(needed, np.diff(self.plan.layout.offsets))]
        return (
            BayesianNetwork([self.schema[v] for v in kept], plan, tables),
            codes[kept],
            place[wanted],
        )


def plan_for(schema: Sequence[Variable], parents: Mapping[str, Sequence[str]]) -> Plan:
    """Check that {child: parents} is a DAG over the schema, and compile it."""
    if not schema:
        raise BnkitError("A network needs at least one variable.")
    positions: dict[str, int] = {}
    for position, variable in enumerate(schema):
        if positions.setdefault(variable.name, position) != position:
            raise BnkitError(f"Two variables are named {variable.name!r}.")
    families: list[Family] = []
    for child, position in positions.items():
        named = parents.get(child, ())
        for parent in named:
            if parent not in positions:
                raise BnkitError(f"{child!r} has the parent {parent!r}, which is no variable.")
        if len(set(named)) < len(named):
            raise BnkitError(f"{child!r} has the same parent twice.")
        families.append((*(positions[parent] for parent in named), position))
    require_acyclic(parents)
    return Plan(families, np.array([len(variable.states) for variable in schema], np.int64))


def require_acyclic(parents: Mapping[str, Sequence[str]]) -> None:
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        raise BnkitError(f"The arcs form a cycle: {' -> '.join(error.args[1])}.") from None
