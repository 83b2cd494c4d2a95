"""DSC, the format of Microsoft's MSBN, which bnlearn reads and writes too."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.graph.model import Appearance
from bnkit.io.appearance import position_in, quotable, written_position
from bnkit.io.declarations import Family, Node, Table, assemble, at_line, fail, numbers, refuse_node
from bnkit.io.grammar import parse
from bnkit.io.identifiers import Spelled, is_identifier, is_plain_state, spell
from bnkit.io.notes import KEY, find_note
from bnkit.io.rows import Rows, add_row, noisy_table, plain_table
from bnkit.kernels.compiler import Floats
from bnkit.network.network import BayesianNetwork

_COMMENT = r"\/\/[^\n]*+|\/\*[\s\S]*?(?:\*\/|\Z)"
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_TEXT = rf'{_STRING}|{_COMMENT}|[^;{{}}"\/]++|\/'
_BRACES = rf"\{{(?>{_TEXT}|;)*+\}}"

# A statement is one token. Blocks of other kinds, such as a troubleshooter's costs, are passed by.
_GRAMMAR = rf"""
start: _BANNER? (node | probability | _OTHER)*
node: "node" WORD "{{" (STATEMENT | NOTE)* "}}"
probability: "probability" FAMILY "{{" STATEMENT* "}}"

_BANNER.1: /(?:\w++\s++)??network\b[ \t]*+(?:{_STRING}|\w++)?/
_OTHER: /(?!(?:node|probability)\b)[\w \t]*+\s*+\{{(?>{_TEXT}|;|{_BRACES})*+\}}/
WORD: /[\w.-]+/
FAMILY: /\([^(){{}};]*+\)/
STATEMENT: /(?>{_TEXT}|{_BRACES})++;/
NOTE.3: /\/\/ {KEY} = [^\n]*+/
SPACE.2: /\s++|{_COMMENT}/
%ignore SPACE
"""
_KEYWORDS = {"network", "node", "probability", "type", "discrete", "default", "function", "name"}
_KEYWORDS |= {"position", "label", "category", "cost", "is", "level", "parent", "state"}
_TYPE = re.compile(r"discrete\s*\[\s*(\d{1,9})\s*\]\s*=?\s*(?:\{(.*)\})?\s*", re.DOTALL)
_ROW = re.compile(r"\s*(default|\([\d\s,]*\))?\s*[:=]?(.*)", re.DOTALL)


def read(text: str) -> BayesianNetwork:
    blocks = parse(_GRAMMAR, text).children
    nodes = [_node(*block.children) for block in blocks if block.data == "node"]
    tables = [_table(*block.children) for block in blocks if block.data == "probability"]
    return assemble(nodes, tables)


def write(network: BayesianNetwork) -> bytes:
    spelled = spell(network, _is_name, _is_state)
    lines = [
        line for block in (_declaration, _probability) for own in spelled for line in block(own)
    ]
    return "\n".join(['belief network "bnkit"', *lines, ""]).encode()


def _is_name(text: str) -> bool:
    return is_identifier(text) and text not in _KEYWORDS and _is_state(text)


def _is_state(text: str) -> bool:
    """bnlearn takes any line that holds "probability" for the start of a table."""
    return is_plain_state(text) and "probability" not in text


def _bare(statement: str) -> str:
    """Without its comments and its semicolon."""
    if "/" in statement:
        statement = re.sub(rf"({_STRING})|{_COMMENT}", lambda found: found[1] or " ", statement)
    return statement.removesuffix(";")


def _strings(text: str) -> list[str]:
    return [re.sub(r"\\(.)", r"\1", quoted[1:-1]) for quoted in re.findall(_STRING, text)]


def _node(name: Any, *statements: Any) -> Node:
    pairs = (re.match(r"(\w+)\s*[:=]?\s*(.*)", _bare(own), re.DOTALL) for own in statements)
    attributes = {pair[1]: pair[2] for pair in pairs if pair}
    if (kind := _TYPE.fullmatch(attributes.get("type", ""))) is None:
        refuse_node(str(name), attributes.get("type", "untyped").strip()[:30], name.line)
    states = _strings(kind[2] or "")
    if len(states) != int(kind[1]):
        fail(f"{str(name)!r} declares {kind[1]} states, but lists {len(states)}", name.line)
    note = find_note(own.removeprefix("//") for own in statements if own.type == "NOTE")
    title = "".join(_strings(attributes.get("name", "")))
    shown = Appearance(title, position_in(attributes.get("position", "")))
    with at_line(name.line):
        return Node(Variable(str(name), tuple(states)), note, name.line, shown)


def _table(heading: Any, *statements: Any) -> Table:
    child, *parents = re.findall(r"[\w.-]+", heading) or [""]
    return Table(child, parents, partial(_values, statements), heading.line)


def _values(statements: tuple[Any, ...], family: Family) -> Floats:
    rows: Rows = {}
    default, expand = None, plain_table
    for statement in statements:
        text = _bare(statement)
        if function := re.fullmatch(r"function\W*(\w*)\s*", text):
            if function[1] != "max":
                refuse_node(family.child.name, f"function {function[1]}", statement.line)
            expand = noisy_table
            continue
        head, listed = _ROW.findall(text)[0]
        with at_line(statement.line):
            values = numbers(listed, len(family.child.states), family.child)
            if head == "default":
                default = np.array(values)
            else:
                add_row(rows, _given(head, family), values, family)
    return expand(rows, default, family)


def _given(head: str, family: Family) -> tuple[int, ...]:
    codes = tuple(map(int, re.findall(r"\d{1,9}", head)))
    sizes = [len(parent.states) for parent in family.parents]
    if len(codes) != len(sizes) or any(code >= size for code, size in zip(codes, sizes)):
        raise BnkitError(
            f"The row {head[:80] or '()'} of {family.child.name!r} must number one state for each "
            "parent, from 0."
        )
    return codes


def _declaration(own: Spelled) -> Iterator[str]:
    child = own.cpt.child
    states = ", ".join(f'"{state}"' for state in child.states)
    yield f"node {child.name} {{"
    if own.label != child.name:
        yield f'  name : "{quotable(own.label)}";'
    yield f"  type : discrete [ {len(child.states)} ] = {{ {states} }};"
    if own.appearance.position:
        yield f"  position : {written_position(own.appearance.position)};"
    if own.note:
        yield f"  // {KEY} = {own.note}"
    yield "}"


def _probability(own: Spelled) -> Iterator[str]:
    parents = ", ".join(parent.name for parent in own.cpt.parents)
    yield f"probability ( {own.cpt.child.name}{parents and ' | '}{parents} ) {{"
    configurations = product(*(map(str, range(len(parent.states))) for parent in own.cpt.parents))
    for codes, row in zip(configurations, own.rows(", ")):
        yield f"  ({', '.join(codes)}) : {row};" if codes else f"  {row};"
    yield "}"
