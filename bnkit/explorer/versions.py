"""The network as it stands after each edit. The one that was opened never changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bnkit.drawing.arcs import Arc, strengths_in
from bnkit.drawing.lettering import printable
from bnkit.errors import BnkitError, LimitError
from bnkit.explorer.sample import Sample
from bnkit.explorer.view import Edit
from bnkit.graph.model import Graph, overlay
from bnkit.io.graphs import graph_of
from bnkit.io.networks import appearance_in
from bnkit.kernels.compiler import Floats
from bnkit.network.mixture import Model
from bnkit.network.network import BayesianNetwork

_MOST_CELLS = 1_000_000  # in a table that gains a parent; more would stall the page
_ROUNDING = 0.001  # by which a typed row may miss 100%, as thirds do


class Step(NamedTuple):
    words: str
    gain: float | None  # in BIC, if there are data and the arcs changed


@dataclass(frozen=True)
class Version:
    network: Model
    graph: Graph
    steps: tuple[Step, ...] = ()

    @property
    def target(self) -> str | None:
        """A classifier's class."""
        target: str | None = self.graph.data["model"].get("target")
        return target

    @cached_property
    def titles(self) -> dict[str, str]:
        """What each variable is called in a picture: another tool's title, or else its name."""
        titles = {name: own.title for name, own in appearance_in(self.graph).items()}
        return {name: titles.get(name) or name for name in self.network.variables}

    @cached_property
    def strengths(self) -> dict[Arc, float]:
        return strengths_in(self.graph)

    @cached_property
    def links(self) -> dict[str, dict[str, float]]:
        """Each variable's neighbours, with the strength of the stronger arc between the two."""
        links: dict[str, dict[str, float]] = {name: {} for name in self.network.variables}
        for (parent, child), strength in sorted(self.strengths.items(), key=lambda arc: arc[1]):
            if parent in links and child in links:
                links[parent][child] = links[child][parent] = strength
        return links

    def after(self, edit: Edit, data: Sample | None) -> "Version":
        before = self.network
        if not isinstance(before, BayesianNetwork):
            raise BnkitError("A mixture has no one graph to edit; explore one of its `members`.")
        gain = None
        if edit.kind == "row":
            network, words = _with_row(before, edit)
        elif edit.kind == "refit":
            if data is None:
                raise BnkitError("There are no data to refit the tables to.")
            network = _with_tables(before, data.fitted(before), before.variables)
            words = "Refitted every table"
        else:
            network, words = _with_arcs(before, edit, data)
            gain = data.score(network.dag) - data.score(before.dag) if data else None
        return Version(network, self._graph_of(network), (*self.steps, Step(words, gain)))

    def _graph_of(self, network: BayesianNetwork) -> Graph:
        """With this one's class and rules' variables, and none of its arcs."""
        graph = graph_of(network)
        data = graph.data | {"model": graph.data["model"] | {"target": self.target}}
        rest = Graph(tuple(self.graph.nodes_of("variable")), (), self.graph.data)
        return overlay([replace(graph, data=data), rest])


def _with_arcs(
    before: BayesianNetwork, edit: Edit, data: Sample | None
) -> tuple[BayesianNetwork, str]:
    parent, child = before.variables[edit.parent], before.variables[edit.child]
    if edit.kind == "add":
        verb, network = "Added", _with_arc(before, parent, child)
    elif edit.kind == "remove":
        verb, network = "Removed", before.without_arc(parent, child)
    else:
        verb, network = "Reversed", _with_arc(before.without_arc(parent, child), child, parent)
        if data is None:
            network = network.with_cpt(parent, _conditional(before, network, parent))
    if data is not None:
        changed = [child, parent] if edit.kind == "reverse" else [child]
        network = _with_tables(network, data.fitted(network), changed)
    return network, f"{verb} {printable(parent)} → {printable(child)}"


def _with_arc(network: BayesianNetwork, parent: str, child: str) -> BayesianNetwork:
    cells = network.cpts[network.position(child)].values.size * len(network.states(parent))
    if cells > _MOST_CELLS:
        raise LimitError(
            f"The table of {child!r} would have {cells:,} cells, and the limit is {_MOST_CELLS:,}."
        )
    return network.with_arc(parent, child)


def _with_tables(
    network: BayesianNetwork, source: BayesianNetwork, names: Sequence[str]
) -> BayesianNetwork:
    """Some tables from another network of the same graph."""
    pairs = zip(network.cpts, source.cpts)
    cpts = [other if own.child.name in names else own for own, other in pairs]
    return BayesianNetwork.from_cpts(cpts, appearance=network.appearance)


def _conditional(before: BayesianNetwork, after: BayesianNetwork, name: str) -> Floats:
    """P(variable | its new parents) in the old network, by Bayes' rule, so that a reversed arc
    keeps its dependence. Parents that cannot occur together keep the row that they have."""
    at = after.position(name)
    _, joint = before.engine.joint(before.engine.no_evidence, after.plan.families[at])
    totals = joint.sum(axis=-1, keepdims=True)
    return np.asarray(np.divide(joint, totals, out=after.cpts[at].values.copy(), where=totals > 0))


def _with_row(network: BayesianNetwork, edit: Edit) -> tuple[BayesianNetwork, str]:
    """Some cells of one row are set, and the others share the rest in their old proportions."""
    cpt = network.cpts[edit.child]
    values = cpt.values.copy()
    codes = np.unravel_index(edit.row, values.shape[:-1])
    row, is_free = values[codes], np.ones(values.shape[-1], bool)
    for code, percent in edit.percents:
        row[code], is_free[code] = percent / 100, False
    rest = 1 - row[~is_free].sum()
    if row.min() < 0 or rest < -_ROUNDING or (rest > _ROUNDING and not is_free.any()):
        raise BnkitError(
            f"A row's cells must be zero or more and sum to 100%; these sum to {1 - rest:.1%}."
        )
    shares = row[is_free] if row[is_free].any() else np.ones(is_free.sum())
    row[is_free] = max(rest, 0) * shares / (shares.sum() or 1)
    given = ", ".join(f"{p.name} = {p.states[code]}" for p, code in zip(cpt.parents, codes))
    words = printable(f"Edited {cpt.child.name}{given and ' given '}{given}")
    return network.with_cpt(cpt.child.name, values), words
