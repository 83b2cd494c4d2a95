"""Bringing what earlier releases saved up to the present format."""

from collections.abc import Collection
from typing import Any

from bnkit.data.reading import BANDS, DATE_PARTS
from bnkit.data.variable import BLANK

VERSION = 2


def migrate(document: dict[str, Any]) -> None:
    """Version 2 added each variable's `reading`."""
    if document["version"] > 1:
        return
    graph = document["graph"]
    columns = graph.get("model", {}).get("features", ())
    for node in document["nodes"]:
        if node["kind"] == "variable":
            others = (table["variable"] for table in node.get("tables", ()) if "variable" in table)
            for variable in (node, *others):
                add_reading(node["id"], variable, columns)
    for name, variable in graph.get("rules", {}).get("variables", {}).items():
        add_reading(name, variable, columns)


def add_reading(name: str, variable: dict[str, Any], columns: Collection[str] = ()) -> None:
    """Version 1 told the parts of a date, and times of day, only by their names and states."""
    states = set(variable["states"]) - {BLANK}
    for part, labels in DATE_PARTS.items():
        column = name.removesuffix(f" {part}")
        if column != name and name not in columns and states <= set(labels):
            variable["reading"] = {"kind": "date", "column": column, "part": part}
            return
    if states and states <= set(BANDS):
        variable["reading"] = {"kind": "time", "part": "time of day"}
