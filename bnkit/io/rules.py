"""Rules as Graphs, and back."""

from typing import Any

import numpy as np

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.graph.model import Edge, Graph, Node, item_node
from bnkit.kernels.itemsets import Found
from bnkit.rules.item_graphs import item_nodes
from bnkit.rules.items import Catalogue
from bnkit.rules.ruleset import RuleSet


def rules_graph(rules: RuleSet) -> Graph:
    """A node for each rule, between the items of its antecedent and its consequent."""
    ranks, rules = rules.ranks[rules.order], rules[:]
    found, catalogue, measures = rules.found, rules.catalogue, rules.measures
    used = np.unique(np.append(found.antecedents[found.antecedents >= 0], found.consequents))
    items, nodes, edges = item_nodes(catalogue, {item: {} for item in used.tolist()})
    columns = {
        "count": measures.count,
        "antecedent_count": measures.cover,
        "support": measures.support,
        "confidence": measures.confidence,
        "lift": measures.lift,
        "simpler_confidence": found.simpler,
        "rank": ranks,
        **rules.extra,
    }
    rows = zip(*(column.tolist() for column in columns.values()))
    for antecedent, consequent, row in zip(
        found.antecedents.tolist(), found.consequents.tolist(), rows
    ):
        causes = [items[item] for item in antecedent if item >= 0]
        rule = f"{' & '.join(causes)} -> {items[consequent]}"
        nodes.append(
            Node(rule, "rule", {name: None if v != v else v for name, v in zip(columns, row)})
        )
        edges += [Edge(cause, rule, "antecedent", {}) for cause in causes]
        edges.append(Edge(rule, items[consequent], "consequent", {}))
    description = {
        "target": catalogue.variables[0].name if catalogue.has_target else None,
        "rows": catalogue.total,
        "variables": {variable.name: variable.to_json() for variable in catalogue.variables},
        "item_counts": catalogue.counts.tolist(),
        "search": dict(rules.search),
        "extra": list(rules.extra),
    } | ({"rare_items": list(catalogue.rare)} if catalogue.rare else {})
    return Graph(tuple(nodes), tuple(edges), {"holds": "rules", "rules": description})


def rules_from(graph: Graph) -> RuleSet:
    saved = graph.data["rules"]
    variables = tuple(Variable.from_json(*entry) for entry in saved["variables"].items())
    counts = np.array(saved["item_counts"], float)
    has_target, rare = saved["target"] is not None, list(map(str, saved.get("rare_items", ())))
    catalogue = Catalogue(variables, counts, float(saved["rows"]), has_target, rare)
    numbers = {item_node(*item).id: number for number, item in enumerate(catalogue.items)}
    rules = {node.id: node.data for node in graph.nodes_of("rule")}
    causes: dict[str, list[int]] = {rule: [] for rule in rules}
    for edge in graph.edges_of("antecedent"):
        causes[edge.target].append(numbers[edge.source])
    effects = {edge.source: numbers[edge.target] for edge in graph.edges_of("consequent")}
    width = max(map(len, causes.values()), default=1)

    def column(name: str) -> Any:
        return np.array([np.nan if data[name] is None else data[name] for data in rules.values()])

    found = Found(
        np.array([own + [-1] * (width - len(own)) for own in causes.values()], np.int32).reshape(
            -1, width
        ),
        np.array([effects[rule] for rule in rules], np.int32),
        *(
            column(name).astype(float)
            for name in ("count", "antecedent_count", "simpler_confidence")
        ),
    )
    most = np.minimum(found.covers, counts[found.consequents]) * (1 + 1e-9)
    is_whole = len(counts) == len(numbers) and width <= len(saved["search"]["hypotheses"])
    if not (
        is_whole and all(causes.values()) and ((found.counts > 0) & (found.counts <= most)).all()
    ):
        raise BnkitError("The counts of its rules do not fit together.")
    extra = {name: column(name) for name in saved["extra"]}
    return RuleSet(catalogue, found, _checked_search(saved, variables), extra, is_ordered=True)


def _checked_search(saved: dict[str, Any], variables: tuple[Variable, ...]) -> dict[str, Any]:
    search, target = saved["search"], saved["target"]
    classes = [None] if target is None else list(variables[0].states)
    numbers = [
        *search["hypotheses"],
        *(
            own[key]
            for own in search["thresholds"]
            for key in ("rows", "min_support", "min_confidence")
        ),
    ]
    numbers += [point[key] for point in search["curve"] for key in ("threshold", "rules")]
    has_classes = [own["class"] for own in search["thresholds"]] == classes
    has_target = target in (None, variables[0].name)
    if not (has_classes and has_target and min(numbers) >= 0 and saved["rows"] > 0):
        raise BnkitError("Its record of the search is incomplete.")
    return dict(search)
