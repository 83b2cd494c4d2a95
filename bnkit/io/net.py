"""Hugin's NET language, which SamIam, bnlearn and gRain use too."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, notify
from bnkit.graph.model import Appearance
from bnkit.io.appearance import mirrored, position_in, quotable, written_position
from bnkit.io.declarations import Family, Node, Table, assemble, at_line, numbers, refuse_node
from bnkit.io.grammar import parse
from bnkit.io.identifiers import Spelled, is_identifier, is_plain_state, spell
from bnkit.io.notes import KEY
from bnkit.kernels.compiler import Floats
from bnkit.labels import Label, listing, plain
from bnkit.network.network import BayesianNetwork

_COMMENT = r"(?:%|\/\/)[^\n]*+"
_STRING = r'"(?:[^"\\]|\\[\s\S])*+"'

# A value is one token, however deeply its brackets nest.
_GRAMMAR = rf"""
start: ("net" attributes)? _block* | "class" WORD "{{" (attribute | _block)* "}}"
_block: node | potential | instance
node: KIND WORD attributes
instance: INSTANCE WORD /:[^{{]*/ attributes
potential: "potential" "(" words ["|" words] ")" attributes
words: WORD*
attributes: "{{" attribute* "}}"
attribute: WORD VALUE

KIND.1: /((discrete|continuous)\s+)?(node|decision|utility|function)\b(?!\s*=)/
INSTANCE: "instance"
WORD: /[\w.-]+/
VALUE: /=(?>{_STRING}|{_COMMENT}|[^;"%\/{{}}]++|\/)*+;/
SPACE.2: /(?:[\s,]++|{_COMMENT})++/
%ignore SPACE
"""
_KEYWORDS = {"net", "class", "node", "decision", "utility", "function", "instance", "temporal"}
_KEYWORDS |= {"discrete", "continuous", "potential", "data", "experience"}
_ITEM = re.compile(rf'{_COMMENT}|({_STRING}|[^\s(),"%]+)')


def read(text: str) -> BayesianNetwork:
    blocks = [block for block in parse(_GRAMMAR, text).children if not isinstance(block, str)]
    for kind, name, *_ in (
        block.children for block in blocks if block.data in ("node", "instance")
    ):
        if kind.split() not in (["node"], ["discrete", "node"]):
            refuse_node(str(name), " ".join(kind.split()), name.line)
    scaled: list[str] = []
    nodes = [_node(*block.children[1:]) for block in blocks if block.data == "node"]
    shown = mirrored({node.variable.name: node.appearance for node in nodes})
    network = assemble(
        [node._replace(appearance=shown[node.variable.name]) for node in nodes],
        [_table(scaled, *block.children) for block in blocks if block.data == "potential"],
    )
    if scaled:
        notify(f"The tables of {listing(scaled)} hold counts, which were scaled as Hugin does.")
    return network


def write(network: BayesianNetwork) -> bytes:
    spelled = spell(network, _is_name, is_plain_state)
    shown = mirrored({own.cpt.child.name: own.appearance for own in spelled})
    spelled = [own._replace(appearance=shown[own.cpt.child.name]) for own in spelled]
    lines = ["net", "{", "}"]
    lines += (
        line for block in (_declaration, _potential) for own in spelled for line in block(own)
    )
    return "\n".join([*lines, ""]).encode()


def _attributes(block: Any) -> dict[str, str]:
    return {name: value[1:-1] for name, value in (pair.children for pair in block.children)}


def _items(value: str) -> list[str]:
    return [
        re.sub(r'\\(["\\])', r"\1", item[1:-1]) if item[0] == '"' else item
        for item in _ITEM.findall(value)
        if item
    ]


def _node(name: Any, block: Any) -> Node:
    attributes = _attributes(block)
    labels, values, subtype, note, title = (
        _items(attributes.get(key, ""))
        for key in ("states", "state_values", "subtype", KEY, "label")
    )
    with at_line(name.line):
        variable = _variable(str(name), labels, "".join(subtype), values)
    shown = Appearance("".join(title), position_in(attributes.get("position", "")))
    return Node(variable, "".join(note) or None, name.line, shown)


def _variable(name: str, labels: list[str], subtype: str, values: list[str]) -> Variable:
    """Hugin may leave the labels of a boolean, numbered or interval node empty."""
    try:
        points = [float(value) for value in values]
    except ValueError:
        raise BnkitError(f"The state_values of {name!r} must be numbers.") from None
    implied: dict[str, list[Label]] = {
        "boolean": ["false", "true"],
        "number": [plain(point) for point in points],
        "interval": [f"{low} - {high}" for low, high in pairwise(values)],
    }
    states = labels if any(labels) else implied.get(subtype, labels)
    is_binned = subtype == "interval" and all(low < high for low, high in pairwise(points))
    return Variable(name, tuple(states), tuple(points[1:-1]) if is_binned else None)


def _table(scaled: list[str], heads: Any, parents: Any, block: Any) -> Table:
    child, *others = heads.children or [None]
    line = child.line if child else 1
    if child is None or others:
        refuse_node(" ".join(heads.children), "joint potential", line)
    names = [str(parent) for parent in parents.children] if parents else []
    return Table(str(child), names, partial(_values, _attributes(block), scaled, line), line)


def _values(attributes: dict[str, str], scaled: list[str], line: int, family: Family) -> Floats:
    """Hugin scales each row to sum to one, and takes a table that is left out to be all ones."""
    child = family.child
    table = np.ones((family.rows, len(child.states)))
    if "data" in attributes:
        data = re.sub(_COMMENT, "", attributes["data"])
        if data.count("(") != data.count(")"):
            raise BnkitError(f"The brackets in the table of {child.name!r} do not match.")
        table.flat[:] = numbers(data.replace("(", " ").replace(")", " "), family.cells, child)
    elif attributes.keys() - {"model_nodes", "model_data", "samples_per_interval"}:
        raise BnkitError(f"The potential of {child.name!r} has no data.")
    if _items(attributes.get("model_data", "")) and (table == 1).all() and table.size > 1:
        refuse_node(child.name, "expression", line)
    with np.errstate(all="ignore"):
        sums = table.sum(axis=1)
        # A row of fractions that misses one is likelier a slip than a set of weights.
        are_counts = (sums > 1.5) & ((table > 1).any(axis=1) | (table % 1 == 0).all(axis=1))
        table[are_counts] /= sums[are_counts, None]
    if are_counts.any():
        scaled.append(child.name)
    return table


def _is_name(text: str) -> bool:
    """pgmpy takes any word that ends in "node" for the keyword."""
    return is_identifier(text) and text not in _KEYWORDS and not text.endswith("node")


def _declaration(own: Spelled) -> Iterator[str]:
    child = own.cpt.child
    states = " ".join(f'"{state}"' for state in child.states)
    yield from (f"node {child.name}", "{", f"  states = ( {states} );")
    yield f'  label = "{quotable(own.label)}";'
    if own.appearance.position:
        yield f"  position = {written_position(own.appearance.position, ' ')};"
    if own.note:
        yield f'  {KEY} = "{own.note}";'
    yield "}"


def _potential(own: Spelled) -> Iterator[str]:
    parents = " ".join(parent.name for parent in own.cpt.parents)
    lists = [f"({row})" for row in own.rows()]
    for parent in reversed(own.cpt.parents):
        size = len(parent.states)
        groups = (lists[start : start + size] for start in range(0, len(lists), size))
        lists = ["(" + "\n    ".join(group) + ")" for group in groups]
    yield f"potential ( {own.cpt.child.name}{parents and ' | '}{parents} )"
    yield from ("{", f"  data = {lists[0]};", "}")
