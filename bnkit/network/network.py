"""A discrete Bayesian network: a DAG with a CPT for each variable."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.inference.engine import NetworkEngine
from bnkit.inference.plan import EliminationPlan
from bnkit.kernels.compiler import Floats
from bnkit.kernels.layout import Family
from bnkit.network.cpt import CPT
from bnkit.network.distribution import Distribution


class SufficientStatistics(NamedTuple):
    """What fitted tables rest on."""

    counts: Floats  # of the rows that have no gap in each family
    pseudo_counts: Floats
    rows: float


class BayesianNetwork(Distribution):
    """An immutable network. Make one with `fit_network`, `make_network`, `load` or `from_cpts`."""

    engine: NetworkEngine

    def __init__(
        self,
        schema: Sequence[Variable],
        plan: EliminationPlan,
        tables: Floats,
        support: SufficientStatistics | None = None,
    ) -> None:
        self.schema = tuple(schema)
        self.plan = plan
        self.tables = tables  # the CPTs end to end, as `plan.layout` says
        self.support = support
        self.engine = NetworkEngine(plan, tables)

    @classmethod
    def from_cpts(cls, cpts: Iterable[CPT], support: SufficientStatistics | None = None) -> Self:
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
        """A network is a mixture of one."""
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


def plan_for(schema: Sequence[Variable], parents: Mapping[str, Sequence[str]]) -> EliminationPlan:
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
    return EliminationPlan(
        families, np.array([len(variable.states) for variable in schema], np.int64)
    )


def require_acyclic(parents: Mapping[str, Sequence[str]]) -> None:
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        raise BnkitError(f"The arcs form a cycle: {' -> '.join(error.args[1])}.") from None
