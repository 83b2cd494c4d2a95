"""Arcs that the analyst requires or forbids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from bnkit.errors import BnkitError
from bnkit.network.building import Edges, arcs_among, parents_of

Arc = tuple[str, str]


@dataclass(frozen=True)
class Constraints:
    required: tuple[Arc, ...] = ()
    forbidden: tuple[Arc, ...] = ()

    @classmethod
    def of(
        cls, required: Edges, forbidden: Edges, names: list[str], target: str | None = None
    ) -> "Constraints":
        """Check the arcs as typed. A classifier's `target` is always a parent, never a child."""
        wanted, barred = arcs_among(required, names), arcs_among(forbidden, names)
        if wanted:
            parents_of(wanted, names)
        for parent, child in wanted:
            if (parent, child) in barred:
                raise BnkitError(f"The arc {parent} -> {child} is both required and forbidden.")
        if any(child == target for _, child in wanted) or any(p == target for p, _ in barred):
            raise BnkitError(
                f"In a classifier, {target!r} is a parent of every attribute and has no parents; "
                "`learn_network` has no such limit."
            )
        return cls(*(tuple(arc for arc in arcs if target not in arc) for arcs in (wanted, barred)))

    @cached_property
    def ruled_out(self) -> frozenset[Arc]:
        return frozenset([*self.forbidden, *((child, parent) for parent, child in self.required)])

    def impose(self, parents: Mapping[str, Sequence[str]]) -> Mapping[str, Sequence[str]]:
        """Add the required arcs, and drop those that are forbidden or would then close a cycle."""
        if not self.required and not self.forbidden:
            return parents
        import networkx

        dag = networkx.DiGraph(self.required)
        dag.add_nodes_from(parents)
        for child, own in parents.items():
            for parent in own:
                closes_cycle = networkx.has_path(dag, child, parent)
                if (parent, child) not in self.forbidden and not closes_cycle:
                    dag.add_edge(parent, child)
        return {child: list(dag.predecessors(child)) for child in parents}
