"""The equivalence class of a DAG: what observations alone can tell of its arcs."""

from collections.abc import Iterable, Mapping, Sequence

from bnkit.graph.model import Drawable, Frozen

Arc = tuple[str, str]


class CPDAG(Drawable, Frozen):
    """A completed partially directed acyclic graph, as `DAG.cpdag` gives.

    Parameters
    ----------
    arcs : iterable of (parent, child)
        They run this way in every graph of the class.
    links : iterable of pairs
        They run one way in some of its graphs, and the other way in others.
    variables : iterable of str

    Examples
    --------
    >>> import bnkit
    >>> bnkit.DAG([("a", "b")]).cpdag() == bnkit.DAG([("b", "a")]).cpdag()
    True
    """

    _arcs: tuple[Arc, ...]
    _links: tuple[Arc, ...]
    _variables: tuple[str, ...]

    def __init__(self, arcs: Iterable[Arc], links: Iterable[Arc], variables: Iterable[str]) -> None:
        vars(self).update(_arcs=tuple(arcs), _links=tuple(links), _variables=tuple(variables))

    @property
    def variables(self) -> list[str]:
        return list(self._variables)

    @property
    def arcs(self) -> list[Arc]:
        return sorted(self._arcs)

    @property
    def links(self) -> list[Arc]:
        """Each once, with its ends in alphabetical order."""
        return sorted((min(link), max(link)) for link in self._links)

    @property
    def heads(self) -> dict[Arc, str | None]:
        """For each adjacent pair, the end that has the arrowhead, or None for a link.

        The pairs run as in one graph of the class.
        """
        return {arc: arc[1] for arc in self._arcs} | dict.fromkeys(self._links)

    def __eq__(self, other: object) -> bool:
        return self._identity == other._identity if isinstance(other, CPDAG) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        variables, arcs, links = map(len, self._identity)
        return f"<CPDAG of {variables} variables, {arcs} arcs and {links} links>"

    @property
    def _identity(self) -> tuple[frozenset[str], frozenset[Arc], frozenset[Arc]]:
        return frozenset(self._variables), frozenset(self._arcs), frozenset(self.links)


def compelled_arcs(parents: Mapping[str, Sequence[str]], order: Sequence[str]) -> set[Arc]:
    """Chickering's (1995) labelling, which settles the arcs into each variable in topological
    order, by those into its latest parent."""
    place = {name: at for at, name in enumerate(order)}
    compelled: dict[str, set[str]] = {}
    for child in order:
        own = compelled[child] = set(parents[child])
        if own:
            latest = max(own, key=place.__getitem__)
            if compelled[latest] <= own <= {latest, *parents[latest]}:
                compelled[child] = compelled[latest]
    return {(parent, child) for child, own in compelled.items() for parent in own}
