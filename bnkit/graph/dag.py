"""A graph without tables: which variables depend directly on which."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.graph.cpdag import CPDAG, Arc, compelled_arcs
from bnkit.graph.model import Drawable, Frozen, Graph
from bnkit.labels import Lookup, listing, one_or_many, plain

Edges = Iterable[Arc]


class DAG(Drawable, Frozen):
    """A directed acyclic graph of named variables. It never changes: an edit returns a new one.

    Two are equal if they have the same variables and arcs, in whatever order.

    Parameters
    ----------
    edges : iterable of (parent, child)
        A child's parents keep this order, which is that of the axes of its table.
    variables : iterable of str, optional
        Any that have no arc. Those listed here come first.

    Attributes
    ----------
    variables, topological_order : list of str
        The names as given, and with each after its parents.
    edges : list of (parent, child)
        The arcs.

    Examples
    --------
    >>> import bnkit
    >>> dag = bnkit.DAG([("age", "speed"), ("speed", "severity")], variables=["light"])
    >>> dag.with_arc("light", "severity").parents("severity")
    ['speed', 'light']
    """

    _parents: dict[str, tuple[str, ...]]

    def __init__(self, edges: Edges = (), variables: Iterable[str] = ()) -> None:
        arcs = [(name_of(parent), name_of(child)) for parent, child in pairs_of(edges)]
        names = [*map(name_of, one_or_many(variables)), *(end for arc in arcs for end in arc)]
        parents: dict[str, list[str]] = {name: [] for name in names}
        for parent, child in dict.fromkeys(arcs):
            parents[child].append(parent)
        require_acyclic(parents)
        vars(self)["_parents"] = {name: tuple(own) for name, own in parents.items()}

    @property
    def variables(self) -> list[str]:
        return list(self._parents)

    @property
    def edges(self) -> list[Arc]:
        return [(parent, child) for child, own in self._parents.items() for parent in own]

    @property
    def topological_order(self) -> list[str]:
        """The variables, each after its parents."""
        return list(TopologicalSorter(self._parents).static_order())

    def name(self, typed: Any) -> str:
        """The variable's own spelling. An unknown one is an error."""
        if isinstance(typed, str) and typed in self._parents:
            return typed
        return self.variables[Lookup(self.variables).require(typed, "variable")]

    def parents(self, name: str) -> list[str]:
        """The variables with an arc into this one."""
        return list(self._parents[self.name(name)])

    def children(self, name: str) -> list[str]:
        """The variables with an arc from this one."""
        return list(self._children[self.name(name)])

    def ancestors(self, name: str) -> list[str]:
        """The variables from which a directed path leads to this one."""
        return self._reached(name, self._parents)

    def descendants(self, name: str) -> list[str]:
        """The variables to which a directed path leads from this one."""
        return self._reached(name, self._children)

    def markov_blanket(self, name: str) -> list[str]:
        """The parents, the children and the children's other parents."""
        name = self.name(name)
        families = [(child, *self._parents[child]) for child in (name, *self._children[name])]
        blanket = {member for family in families for member in family} - {name}
        return [other for other in self._parents if other in blanket]

    def d_separated(self, first: Any, second: Any, given: Any = ()) -> bool:
        """Whether the graph makes variables independent given others, by d-separation.

        Parameters
        ----------
        first, second : str or list of str
            The two sides.
        given : str or list of str, optional
            The observed variables. No variable may be in two of the three.

        Returns
        -------
        bool
            True if every path between the sides is blocked.

        Examples
        --------
        >>> import bnkit
        >>> dag = bnkit.DAG([("rain", "wet"), ("wet", "skid")])
        >>> dag.d_separated("rain", "skid"), dag.d_separated("rain", "skid", given="wet")
        (False, True)
        """
        import networkx

        groups = [self._names(names) for names in (first, second, given)]
        if sum(map(len, groups)) > len(set.union(*groups)):
            raise BnkitError("The three groups of variables in a d-separation must not overlap.")
        return bool(networkx.is_d_separator(self._digraph, *groups))

    def separator(self, first: str, second: str, hidden: Any = ()) -> set[str] | None:
        """A minimal set of variables that d-separates two others.

        Parameters
        ----------
        first, second : str
            The two to separate.
        hidden : str or list of str, optional
            Variables that the set may not have.

        Returns
        -------
        set of str or None
            None if no set will do.

        Examples
        --------
        >>> import bnkit
        >>> bnkit.DAG([("rain", "wet"), ("wet", "skid")]).separator("rain", "skid")
        {'wet'}
        """
        import networkx

        ends = self.name(first), self.name(second)
        usable = self._parents.keys() - {*ends, *self._names(hidden)}
        found: set[str] | None = networkx.find_minimal_d_separator(
            self._digraph, *ends, restricted=usable
        )
        return found

    def adjustment_set(self, cause: str, outcome: str, hidden: Any = ()) -> set[str]:
        """The variables to hold fixed so that a cause's association with an outcome is its effect.

        They meet Pearl's back-door criterion, and none of them can be spared.

        Parameters
        ----------
        cause, outcome : str
            The variable that would be set, and the one that it may change.
        hidden : str or list of str, optional
            Variables that were not recorded, and so cannot be held fixed.

        Returns
        -------
        set of str
            Empty if nothing confounds the two. If no set will do, that is an error.

        Examples
        --------
        >>> import bnkit
        >>> dag = bnkit.DAG([("age", "speed"), ("speed", "severity"), ("age", "severity")])
        >>> dag.adjustment_set("speed", "severity")
        {'age'}
        """
        cause, outcome, hidden = self.name(cause), self.name(outcome), self._names(hidden)
        if cause == outcome:
            raise BnkitError(f"{cause!r} cannot be both the cause and the outcome.")
        if outcome in self._parents[cause]:
            raise BnkitError(f"In this graph {outcome!r} causes {cause!r}, and not the reverse.")
        back_doors = DAG([arc for arc in self.edges if arc[0] != cause], self.variables)
        found = back_doors.separator(cause, outcome, [*self.descendants(cause), *hidden])
        if found is None:
            raise BnkitError(
                f"Without {listing(sorted(hidden))}, nothing blocks every back-door path from "
                f"{cause!r} to {outcome!r}."
            )
        return found

    def cpdag(self) -> CPDAG:
        """The equivalence class: what all the graphs that imply the same independences share.

        Returns
        -------
        CPDAG
            With the `arcs` whose direction is compelled, and the `links` that may run either way.

        Examples
        --------
        >>> import bnkit
        >>> found = bnkit.DAG([("a", "c"), ("b", "c"), ("b", "d")]).cpdag()
        >>> found.arcs, found.links
        ([('a', 'c'), ('b', 'c')], [('b', 'd')])
        """
        compelled = compelled_arcs(self._parents, self.topological_order)
        arcs = [arc for arc in self.edges if arc in compelled]
        return CPDAG(arcs, [arc for arc in self.edges if arc not in compelled], self.variables)

    def with_arc(self, parent: str, child: str) -> "DAG":
        """The graph with an arc between two of its variables. A cycle is an error."""
        return DAG([*self.edges, (self.name(parent), self.name(child))], self.variables)

    def without_arc(self, parent: str, child: str) -> "DAG":
        """The graph without one of its arcs."""
        arc = self.name(parent), self.name(child)
        if arc not in self.edges:
            hint = "; it runs the other way." if arc[::-1] in self.edges else "."
            raise BnkitError(f"There is no arc from {arc[0]!r} to {arc[1]!r}{hint}")
        return DAG([other for other in self.edges if other != arc], self.variables)

    def with_variable(self, name: str) -> "DAG":
        """The graph with a new variable, which has no arcs yet."""
        if name_of(name) in self._parents:
            raise BnkitError(f"There is a variable {name!r} already.")
        return DAG(self.edges, [*self.variables, name])

    def without_variable(self, name: str) -> "DAG":
        """The graph without a variable and its arcs."""
        name = self.name(name)
        others = [other for other in self._parents if other != name]
        return DAG([arc for arc in self.edges if name not in arc], others)

    def __eq__(self, other: object) -> bool:
        return self._identity == other._identity if isinstance(other, DAG) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        return f"<DAG of {len(self._parents)} variables and {len(self.edges)} arcs>"

    @property
    def _identity(self) -> tuple[frozenset[str], frozenset[Arc]]:
        return frozenset(self._parents), frozenset(self.edges)

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {name: [] for name in self._parents}
        for parent, child in self.edges:
            children[parent].append(child)
        return children

    @cached_property
    def _digraph(self) -> Any:
        import networkx

        return networkx.DiGraph(self._children)

    def _names(self, typed: Any) -> set[str]:
        return set(map(self.name, one_or_many(typed)))

    def _reached(self, name: str, steps: Mapping[str, Sequence[str]]) -> list[str]:
        found: set[str] = set()
        waiting = [self.name(name)]
        while waiting:
            new = set(steps[waiting.pop()]) - found
            found |= new
            waiting += new
        return [other for other in self._parents if other in found]


def as_dag(graph: Any) -> DAG:
    """Any `graph` argument: a DAG, a list of arcs, a networkx DiGraph, a network or a fitted
    classifier."""
    graph = getattr(graph, "network_", graph)
    if isinstance(dag := getattr(graph, "dag", graph), DAG):
        return dag
    if isinstance(graph, Graph):
        arcs = [(edge.source, edge.target) for edge in graph.edges_of("dependency")]
        return DAG(arcs, [node.id for node in graph.nodes_of("variable")])
    if hasattr(graph, "predecessors"):
        return DAG(graph.edges(), graph.nodes())
    if is_list_of_arcs(graph):
        return DAG(graph)
    raise BnkitTypeError(
        "A graph is a DAG, a list of (parent, child) arcs, a networkx DiGraph or one network, "
        f"not a {type(graph).__name__}."
    )


def is_list_of_arcs(graph: Any) -> bool:
    """Unlike other graphs, a list of arcs does not say which variables there are besides."""
    is_other = isinstance(graph, str | Drawable) or hasattr(graph, "is_directed")
    return isinstance(graph, Iterable) and not is_other


def name_of(typed: Any) -> str:
    """Names are text, as those of a table's columns are."""
    return str(plain(typed))


def pairs_of(edges: Edges) -> list[tuple[Any, Any]]:
    if not is_list_of_arcs(edges):
        raise BnkitTypeError(f"Expected a list of (parent, child) arcs, not {edges!r}.")
    pairs = []
    for edge in edges:
        if len(ends := one_or_many(edge)) != 2 or isinstance(edge, set | frozenset):
            raise BnkitError(f"An arc is a (parent, child) pair, not {edge!r}.")
        pairs.append((ends[0], ends[1]))
    return pairs


def require_acyclic(parents: Mapping[str, Sequence[str]]) -> None:
    inner = {parent for own in parents.values() for parent in own}  # a leaf is on no cycle
    try:
        TopologicalSorter({name: own for name, own in parents.items() if name in inner}).prepare()
    except CycleError as error:
        raise BnkitError(f"The arcs form a cycle: {' -> '.join(error.args[1])}.") from None
