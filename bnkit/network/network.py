"""A discrete Bayesian network: a DAG with a CPT for each variable."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.graph.dag import DAG, name_of, require_acyclic
from bnkit.graph.model import Appearance
from bnkit.inference.engine import NetworkEngine
from bnkit.inference.plan import EliminationPlan
from bnkit.kernels.compiler import Floats
from bnkit.kernels.layout import Family
from bnkit.labels import one_or_many, plain
from bnkit.network.cpt import CPT, read_only, state_code
from bnkit.network.distribution import Distribution
from bnkit.network.evidence import findings_by_position
from bnkit.network.tables import cpt_from, states_in

_CERTAIN = 1e18  # rows' worth of belief in a table that an intervention sets


class SufficientStatistics(NamedTuple):
    """What fitted tables rest on."""

    counts: Floats  # of the rows that have no gap in each family
    pseudo_counts: Floats
    rows: float
    observed: tuple[float, ...] | None = None  # by variable: the share of rows, if any has a gap


class BayesianNetwork(Distribution):
    """A discrete Bayesian network: a DAG with a conditional probability table for each variable.

    Make one with `make_network`, `fit_network`, `learn_network`, `load` or `from_cpts`. Queries are
    exact, by variable elimination. A network never changes: an edit returns a new one.

    Attributes
    ----------
    variables : list of str
        The names.
    edges : list of (parent, child)
        The arcs.
    dag : DAG
        The graph without the tables.
    schema : tuple of Variable
        Each variable's states, and how its column is read.
    cpts : list of CPT
        The tables, in the order of `variables`.
    free_parameters : int
        How many of the tables' entries can vary on their own.

    Examples
    --------
    >>> import bnkit
    >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
    >>> network = bnkit.make_network([("rain", "wet")], tables)
    >>> network.query("wet").round(2).to_dict()
    {0: 0.77, 1: 0.23}
    """

    engine: NetworkEngine
    plan: EliminationPlan
    tables: Floats  # the CPTs end to end, as `plan.layout` says
    support: SufficientStatistics | None
    appearance: Mapping[str, Appearance]  # by variable, from another tool's file

    def __init__(
        self,
        schema: Sequence[Variable],
        plan: EliminationPlan,
        tables: Floats,
        support: SufficientStatistics | None = None,
        appearance: Mapping[str, Appearance] | None = None,
    ) -> None:
        tables, layout = np.array(tables, np.float64), plan.layout
        sizes = [len(variable.states) for variable in schema]
        if tables.shape != (layout.cells,) or sizes != layout.sizes.tolist():
            raise BnkitError("The tables do not fit the variables and their arcs.")
        if support is not None:
            counts, pseudo_counts = map(read_only, support[:2])
            support = support._replace(counts=counts, pseudo_counts=pseudo_counts)
        shown = appearance or {}
        vars(self).update(
            schema=tuple(schema),
            plan=plan,
            tables=read_only(tables),
            support=support,
            appearance=MappingProxyType({v.name: shown[v.name] for v in schema if v.name in shown}),
            engine=NetworkEngine(plan, tables),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        parts = self.schema, self.plan, self.tables, self.support, dict(self.appearance)
        return type(self), parts

    @classmethod
    def from_cpts(
        cls,
        cpts: Iterable[CPT],
        support: SufficientStatistics | None = None,
        appearance: Mapping[str, Appearance] | None = None,
    ) -> Self:
        """Build a network from its tables.

        Parameters
        ----------
        cpts : iterable of CPT
            One for each variable. Rounded rows are renormalised, and anything worse is an error.
        support : SufficientStatistics, optional
            The counts behind the tables, which `credible_interval` needs.
        appearance : mapping, optional
            Each variable's title and position in another tool's picture.

        Returns
        -------
        BayesianNetwork

        Examples
        --------
        >>> import bnkit
        >>> rain = bnkit.Variable("rain", ("no", "yes"))
        >>> bnkit.BayesianNetwork.from_cpts([bnkit.CPT(rain, (), [0.8, 0.2])]).states("rain")
        ['no', 'yes']
        """
        cpts = [c if c.is_checked else CPT.checked(c.child, c.parents, c.values) for c in cpts]
        schema = [cpt.child for cpt in cpts]
        plan = plan_for(schema, {cpt.child.name: [p.name for p in cpt.parents] for cpt in cpts})
        known = {variable.name: variable.states for variable in schema}
        for cpt in cpts:
            for parent in cpt.parents:
                if parent.states != known[parent.name]:
                    raise BnkitError(
                        f"The table of {cpt.child.name!r} gives {parent.name!r} other states."
                    )
        tables = np.concatenate([cpt.values.ravel() for cpt in cpts])
        return cls(schema, plan, tables, support, appearance)

    @cached_property
    def dag(self) -> DAG:
        """The graph without the tables."""
        return DAG(self.edges, self.variables)

    @property
    def members(self) -> tuple[Self]:
        """A network is a mixture of one."""
        return (self,)

    @property
    def shares(self) -> tuple[float]:
        return (1.0,)

    @property
    def cpts(self) -> list[CPT]:
        return [self._cpt(position) for position in range(len(self.schema))]

    @property
    def free_parameters(self) -> int:
        return int(self.plan.layout.free_parameters().sum())

    def cpt(self, name: str) -> pd.DataFrame:
        """A variable's conditional probability table.

        Parameters
        ----------
        name : str
            The variable.

        Returns
        -------
        DataFrame
            A row for each configuration of the parents, and a column for each state.

        Examples
        --------
        >>> import bnkit
        >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
        >>> network = bnkit.make_network([("rain", "wet")], tables)
        >>> network.cpt("wet").loc["yes"].tolist()
        [0.25, 0.75]
        """
        return self._cpt(self.position(name)).to_frame()

    def children(self, name: str) -> list[str]:
        """The variables with an arc from this one."""
        return self.dag.children(name)

    def markov_blanket(self, name: str) -> list[str]:
        """The parents, the children and the children's other parents."""
        return self.dag.markov_blanket(name)

    def d_separated(self, first: Any, second: Any, given: Any = ()) -> bool:
        """Whether the graph makes variables independent given others, by d-separation.

        Parameters
        ----------
        first, second, given : str or list of str
            As for `DAG.d_separated`.

        Returns
        -------
        bool

        Examples
        --------
        >>> import bnkit
        >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
        >>> network = bnkit.make_network([("rain", "wet")], tables)
        >>> network.d_separated("rain", "wet")
        False
        """
        return self.dag.d_separated(first, second, given)

    def with_cpt(self, name: str, table: Any) -> Self:
        """The network with another table for one variable, which keeps its parents and states.

        Parameters
        ----------
        name : str
            The variable.
        table : mapping, DataFrame, array, `noisy_or` or `noisy_max`
            As for `make_network`.

        Returns
        -------
        BayesianNetwork

        Examples
        --------
        >>> import bnkit
        >>> network = bnkit.make_network([], {"rain": {"no": 0.8, "yes": 0.2}})
        >>> network.with_cpt("rain", [0.5, 0.5]).probability({"rain": "yes"})
        0.5
        """
        old = self._cpt(self.position(name))
        return self._with([cpt_from(old.child, old.parents, table)])

    def with_arc(self, parent: str, child: str) -> Self:
        """The network with one more arc, which changes no belief until the child's table is set.

        Parameters
        ----------
        parent, child : str
            The parent becomes the last of the child's.

        Returns
        -------
        BayesianNetwork

        Examples
        --------
        >>> import bnkit
        >>> network = bnkit.make_network([], {"rain": [0.8, 0.2], "wet": [0.7, 0.3]})
        >>> network.with_arc("rain", "wet").cpt("wet").to_numpy().tolist()
        [[0.7, 0.3], [0.7, 0.3]]
        """
        new, old = self.variable(parent), self._cpt(self.position(child))
        if new in old.parents:
            return self
        values = np.repeat(old.values[..., None, :], len(new.states), axis=-2)
        return self._with([CPT(old.child, (*old.parents, new), values)])

    def without_arc(self, parent: str, child: str) -> Self:
        """The network without an arc. The child's table is averaged over the lost parent, so the
        child's distribution given its other parents stays as it was.

        Parameters
        ----------
        parent, child : str
            The arc's ends.

        Returns
        -------
        BayesianNetwork

        Examples
        --------
        >>> import bnkit
        >>> tables = {"rain": [0.5, 0.5], "wet": [[1, 0], [0.5, 0.5]]}
        >>> network = bnkit.make_network([("rain", "wet")], tables)
        >>> network.without_arc("rain", "wet").cpt("wet").to_numpy().tolist()
        [[0.75, 0.25]]
        """
        self.dag.without_arc(parent, child)  # refuses an arc that is not there
        return self._with([self._averaged(self.position(child), self.position(parent))])

    def with_variable(self, name: str, table: Any) -> Self:
        """The network with a new variable, which has no arcs yet.

        Parameters
        ----------
        name : str
            One that the network does not have yet.
        table : mapping or list
            {state: probability}, or just the states, which are then equally likely.

        Returns
        -------
        BayesianNetwork

        Examples
        --------
        >>> import bnkit
        >>> network = bnkit.make_network([], {"rain": {"no": 0.8, "yes": 0.2}})
        >>> network.with_variable("light", ["day", "dark"]).query("light").tolist()
        [0.5, 0.5]
        """
        self.dag.with_variable(name)  # refuses a name that is taken
        if not isinstance(table, Mapping | pd.Series | pd.DataFrame):
            states = Variable(name, tuple(map(plain, one_or_many(table)))).states
            table = dict.fromkeys(states, 1 / len(states))
        return self._with(
            [cpt_from(Variable(name_of(name), states_in(name, table, ())), (), table)]
        )

    def without_variable(self, name: str) -> Self:
        """The network without a variable, which is averaged out of each child's table.

        Parameters
        ----------
        name : str
            The variable to remove.

        Returns
        -------
        BayesianNetwork

        Examples
        --------
        >>> import bnkit
        >>> tables = {"rain": [0.5, 0.5], "wet": [[1, 0], [0.5, 0.5]]}
        >>> network = bnkit.make_network([("rain", "wet")], tables)
        >>> network.without_variable("rain").query("wet").tolist()
        [0.75, 0.25]
        """
        lost = self.position(name)
        cpts = [
            self._averaged(child, lost) if lost in family else self._cpt(child)
            for child, family in enumerate(self.plan.families)
            if child != lost
        ]
        return self.from_cpts(cpts, appearance=self.appearance)

    def do(self, interventions: Mapping[str, Any]) -> Self:
        """The network after an intervention, by Pearl's do-operator.

        Each variable that is set loses the arcs from its parents. The result is the effect of an
        action only if the arcs are causes, and no common cause is left out of the network.

        Parameters
        ----------
        interventions : mapping
            {variable: state}. A policy that leaves it to chance is {variable: {state: share}}.

        Returns
        -------
        BayesianNetwork

        Examples
        --------
        >>> import bnkit
        >>> tables = {"rain": [0.8, 0.2], "wet": [[1, 0], [0, 1]]}
        >>> network = bnkit.make_network([("rain", "wet")], tables)
        >>> network.do({"wet": 1}).query("rain").tolist()  # wetting the road makes no rain
        [0.8, 0.2]
        """
        if not isinstance(interventions, Mapping):
            raise BnkitTypeError("An intervention maps variables to states, like {'speed': 30}.")
        settings = findings_by_position(self.schema, interventions)
        cpts = []
        for position, setting in settings.items():
            variable = self.schema[position]
            if isinstance(setting, Mapping | pd.Series):
                cpts.append(cpt_from(variable, (), setting))
            else:
                is_set = np.arange(len(variable.states)) == state_code(variable, setting)
                cpts.append(CPT(variable, (), is_set.astype(float)))
        network = self._with(cpts)
        if self.support is None:
            return network
        # The other tables rest on the same rows as before, and one that is set rests on none.
        counts, pseudo_counts = np.zeros((2, len(network.tables)))
        was_kept, is_kept = (
            np.repeat([at not in settings for at in range(len(self.schema))], np.diff(own.offsets))
            for own in (self.plan.layout, network.plan.layout)
        )
        counts[is_kept], pseudo_counts[is_kept] = (own[was_kept] for own in self.support[:2])
        pseudo_counts[~is_kept] = _CERTAIN * network.tables[~is_kept]
        support = SufficientStatistics(counts, pseudo_counts, self.support.rows)
        return type(self)(self.schema, network.plan, network.tables, support, self.appearance)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, BayesianNetwork):
            return NotImplemented
        same_graph = self.schema == other.schema and self.plan.families == other.plan.families
        return same_graph and np.array_equal(self.tables, other.tables)

    def __hash__(self) -> int:
        return hash((self.schema, self.plan.families))

    def __repr__(self) -> str:
        return f"<BayesianNetwork of {len(self.schema)} variables and {len(self.edges)} arcs>"

    def _cpt(self, position: int) -> CPT:
        parents = tuple(self.schema[parent] for parent in self.plan.families[position][:-1])
        return CPT(self.schema[position], parents, self.plan.layout.table(self.tables, position))

    def _with(self, changed: Iterable[CPT]) -> Self:
        cpts = {cpt.child.name: cpt for cpt in (*self.cpts, *changed)}
        return self.from_cpts(cpts.values(), appearance=self.appearance)

    def _averaged(self, child: int, lost: int) -> CPT:
        """Each row is weighted by P(lost parent | the other parents), or by P(lost parent) where
        those cannot occur."""
        old, parents = self._cpt(child), self.plan.families[child][:-1]
        axis = parents.index(lost)
        joint = np.moveaxis(self.engine.joint(self.engine.no_evidence, parents)[1], axis, -1)
        marginal = joint.reshape(-1, joint.shape[-1]).sum(axis=0)
        weights = np.where(joint.any(axis=-1, keepdims=True), joint, marginal)
        values = (weights[..., None] * np.moveaxis(old.values, axis, -2)).sum(axis=-2)
        others = old.parents[:axis] + old.parents[axis + 1 :]
        return CPT(old.child, others, values / values.sum(axis=-1, keepdims=True))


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
                raise BnkitError(f"{child!r} has the parent {parent!r}, which is not a variable.")
        if len(set(named)) < len(named):
            raise BnkitError(f"{child!r} has the same parent twice.")
        families.append((*(positions[parent] for parent in named), position))
    require_acyclic(parents)
    return EliminationPlan(
        families, np.array([len(variable.states) for variable in schema], np.int64)
    )
