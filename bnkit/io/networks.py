"""Networks and predictors as Graphs, and back."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.graph.model import Appearance, Edge, Graph, Node
from bnkit.kernels.compiler import Floats, Ints
from bnkit.network.cpt import CPT
from bnkit.network.density import MOMENTS, Density
from bnkit.network.mixture import Model
from bnkit.network.network import BayesianNetwork, SufficientStatistics
from bnkit.network.predictor import Predictor, Term
from bnkit.network.strength import arc_strengths
from bnkit.network.trees import ClassTrees


def distribution_graph(model: Model) -> Graph:
    is_even = len(set(model.shares)) == 1
    terms = [Term(m, share=1.0 if is_even else own) for m, own in zip(model.members, model.shares)]
    return _graph(terms, model, {}, "network")


def predictor_graph(predictor: Predictor, **details: Any) -> Graph:
    offsets = None if predictor.offsets is None else predictor.offsets.tolist()
    details = {"target": predictor.schema[0].name, "offsets": offsets, **details}
    return _graph(predictor.terms, predictor.network, details, "classifier")


def distribution_from(graph: Graph) -> Model:
    """The network of a model's graph, or of a combined graph."""
    return Predictor(_terms(graph)).network


def predictor_from(graph: Graph) -> Predictor:
    terms, offsets = _terms(graph), graph.data["model"]["offsets"]
    if any(0 in family[1:-1] for term in terms for family in term.network.plan.families):
        raise BnkitError("The class must be the first parent of each of its children.")
    classes = len(terms[0].network.schema[0].states)
    return Predictor(terms, None if offsets is None else _finite(offsets, classes, "offsets"))


def _graph(terms: Sequence[Term], shown: Model, details: dict[str, Any], holds: str) -> Graph:
    tables = zip(*(_tables(term, shown.schema) for term in terms))
    appearance = shown.members[0].appearance
    nodes = [
        Node(v.name, "variable", v.to_json() | _shown(appearance.get(v.name)) | {"tables": [*own]})
        for v, own in zip(shown.schema, tables)
    ]
    edges = [
        Edge(*arc, "dependency", {"strength": bits}) for arc, bits in arc_strengths(shown).items()
    ]
    members = list(map(_member, terms))
    model = {"variables": shown.variables, "members": members, **details}
    return Graph(tuple(nodes), tuple(edges), {"holds": holds, "model": model})


def _member(term: Term) -> dict[str, Any]:
    support = term.network.support
    member: dict[str, Any] = {"auxiliary": term.is_auxiliary, "rows": support and support.rows}
    member |= {} if term.share == 1 else {"share": term.share}
    member |= {} if term.trees is None else {"trees": term.trees.to_json()}
    return member | ({"observed": list(support.observed)} if support and support.observed else {})


def _shown(appearance: Appearance | None) -> dict[str, Any]:
    title, position = appearance or Appearance()
    return ({"title": title} if title else {}) | ({"position": [*position]} if position else {})


def appearance_in(graph: Graph) -> dict[str, Appearance]:
    def place(position: Any) -> tuple[float, float]:
        x, y = _finite(position, 2, "coordinates").tolist()
        return x, y

    return {
        name: Appearance(data.get("title"), place(at) if (at := data.get("position")) else None)
        for name, _, data in graph.nodes_of("variable")
        if data.get("title") or data.get("position")
    }


def _tables(term: Term, schema: Sequence[Variable]) -> list[dict[str, Any]]:
    network, tables = term.network, []
    for position, cpt in enumerate(network.cpts):
        cells = slice(*network.plan.layout.offsets[position : position + 2])
        table: dict[str, Any] = {"parents": [parent.name for parent in cpt.parents]}
        if cpt.child != schema[position]:  # this member bins it otherwise
            table["variable"] = cpt.child.to_json()
        table["probabilities"] = network.tables[cells].tolist()
        if network.support is not None:
            table["counts"] = network.support.counts[cells].tolist()
            table["pseudo_counts"] = _compact(network.support.pseudo_counts[cells])
        if term.exponents is not None:
            table["exponents"] = _compact(term.exponents[cells])
        if position in term.densities:
            table["density"] = term.densities[position].to_json()
        tables.append(table)
    return tables


def _compact(numbers: Floats) -> Any:
    """One number stands for a table full of it."""
    return (numbers if np.ptp(numbers) else numbers[0]).tolist()


def _terms(graph: Graph) -> tuple[Term, ...]:
    if "model" not in graph.data:
        is_dag = "structure" in graph.data
        held, advice = ("arcs", "; `fit_network` gives them tables") if is_dag else ("rules", "")
        raise BnkitError(f"This graph holds {held} but no network{advice}.")
    model, nodes = graph.data["model"], {node.id: node.data for node in graph.nodes}
    variables = {name: Variable.from_json(name, nodes[name]) for name in model["variables"]}
    shown = appearance_in(graph)
    return tuple(
        _term(member, variables, [nodes[name]["tables"][number] for name in variables], shown)
        for number, member in enumerate(model["members"])
    )


def _term(
    member: dict[str, Any],
    variables: dict[str, Variable],
    tables: list[dict[str, Any]],
    appearance: dict[str, Appearance],
) -> Term:
    variables = {
        name: Variable.from_json(name, table["variable"]) if "variable" in table else variable
        for (name, variable), table in zip(variables.items(), tables)
    }
    cpts = [
        CPT.checked(
            child, tuple(variables[name] for name in table["parents"]), table["probabilities"]
        )
        for child, table in zip(variables.values(), tables)
    ]

    def flat(key: str) -> Floats:
        parts = [_finite(table[key], cpt.values.size, key) for table, cpt in zip(tables, cpts)]
        if min(part.min() for part in parts) < 0:
            raise BnkitError(f"The {key} cannot be negative.")
        return np.concatenate(parts)

    support = None
    if member["rows"] is not None:
        support = SufficientStatistics(flat("counts"), flat("pseudo_counts"), float(member["rows"]))
        if "observed" in member:
            shares = _finite(member["observed"], len(cpts), "shares of observed rows")
            support = support._replace(observed=tuple(shares.tolist()))
    exponents = flat("exponents") if any("exponents" in table for table in tables) else None
    network = BayesianNetwork.from_cpts(cpts, support, appearance)
    (share,) = _finite(member.get("share", 1), 1, "share").tolist()
    if share < 0:
        raise BnkitError("A member's share cannot be negative.")
    densities = {
        position: _density(table["density"], cpt)
        for position, (table, cpt) in enumerate(zip(tables, cpts))
        if "density" in table
    }
    trees = _trees(member["trees"], network.plan.layout.sizes) if "trees" in member else None
    return Term(network, exponents, bool(member["auxiliary"]), share, densities, trees)


def _trees(saved: dict[str, Any], sizes: Ints) -> ClassTrees:
    """Checked in full, since the kernels trust them."""
    numbers = _finite(saved["nodes"], len(saved["nodes"]) // 4 * 4, "numbers for nodes")
    nodes = numbers.clip(-1, 2**31).astype(np.int64).reshape(-1, 4)
    counts = _finite(saved["counts"], len(nodes) * sizes[0], "counts").reshape(-1, sizes[0])
    trees, (variables, lows, highs, children) = ClassTrees(nodes, counts), nodes.T
    (splits,) = children.nonzero()
    if not (
        trees.roots > 0
        and min(nodes.min(), counts.min()) >= 0
        and np.array_equal(np.sort(children[splits]), np.arange(trees.roots, len(nodes), 2))
        and (children[splits] > splits).all()
        and variables.max() < len(sizes)
        and (np.maximum(lows, highs) < sizes[variables]).all()
    ):
        raise BnkitError("The nodes of a member's trees do not fit together.")
    return trees


def _density(saved: dict[str, Any], cpt: CPT) -> Density:
    origin, alpha = _finite([saved["origin"], saved["alpha"]], 2, "settings of a density").tolist()
    centres = _finite(saved["centres"], len(saved["centres"]), "centres")
    shape = (*cpt.values.shape[:-1], MOMENTS + len(centres))
    sums = _finite(saved["sums"], prod(shape), "sums").reshape(shape)
    if cpt.child.cuts is None or min(alpha, np.delete(sums, 1, axis=-1).min()) < 0:
        raise BnkitError(f"The density of {cpt.child.name!r} needs bins, and no negative weight.")
    return Density(origin, centres, sums, alpha)


def _finite(numbers: Any, size: int, what: str) -> Floats:
    array = np.array(numbers, np.float64)
    if array.shape not in ((), (size,)) or not np.isfinite(array).all():
        raise BnkitError(f"Expected {size} finite {what}.")
    return np.broadcast_to(array, size).copy()
