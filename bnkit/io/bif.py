"""BIF, the Interchange Format for Bayesian Networks, as JavaBayes, bnlearn and pgmpy write it."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.io.appearance import as_properties, from_properties
from bnkit.io.declarations import (
    Family,
    Node,
    Table,
    assemble,
    at_line,
    fail,
    numbers,
    refuse_node,
)
from bnkit.io.grammar import parse
from bnkit.io.identifiers import Spelled, spell
from bnkit.io.notes import KEY, find_note
from bnkit.io.rows import Rows, add_row, noisy_table, plain_table
from bnkit.kernels.compiler import Floats
from bnkit.network.cpt import state_code
from bnkit.network.network import BayesianNetwork

_COMMENT = r"\/\/[^\n]*+|\/\*[\s\S]*?(?:\*\/|\Z)"
_PIECE = rf'(?>"[^"\n]*"|{_COMMENT}|[^;{{}}"\/)]++|[^;{{}}])'

# A whole row of a table is one token, since a token for each number would be many times slower.
# The format allows any text between blocks, and takes commas and bars for spaces.
# No possessive repeat holds a lookahead, which Python before 3.11.5 matches wrongly.
_GRAMMAR = rf"""
start: (network | variable | probability | _PROSE)*
network: "network" NAME? "{{" properties "}}"
variable: "variable" NAME "{{" properties "type" (discrete | OTHER_TYPE) ";" properties "}}"
discrete: "discrete" "[" COUNT "]" "{{" STATES "}}"
probability: "probability" FAMILY "{{" (PROPERTY | ENTRY)* "}}"
properties: PROPERTY*

NAME: /(?>"[^"\n]*"|(?!\/[\/*])[^;{{}}\n])+/
STATES: /{_PIECE}++/
FAMILY: /\({_PIECE}*?\)(?=\s*[{{\/])/
ENTRY: /(?:table|default|\({_PIECE}*?\))(?:[-+.\deE,\s]++|{_COMMENT})++;/
PROPERTY: /property\b(?>"[^"\n]*"|[^;])*+;/
OTHER_TYPE: /(?!discrete)[^;]+/
COUNT: /[0-9]{{1,9}}/
_PROSE: /(?:(?!\b(?:network|variable|probability)\b|\/[\/*])[\s\S])+/
SPACE.2: /(?:[\s,|]++|{_COMMENT})++/
%ignore SPACE
"""
_KEYWORDS = {"network", "variable", "probability", "property", "type", "discrete"}
_KEYWORDS |= {"table", "default"}
_WORD = re.compile(r'"([^"\n]*)"|([^\s,|"]+)')
_STRING_OR_COMMENT = re.compile(rf'("[^"\n]*")|{_COMMENT}')


def read(text: str) -> BayesianNetwork:
    blocks = parse(_GRAMMAR, text).children
    nodes = [_node(*block.children) for block in blocks if block.data == "variable"]
    names = {node.variable.name for node in nodes}
    tables = [_table(names, *block.children) for block in blocks if block.data == "probability"]
    return assemble(nodes, tables)


def write(network: BayesianNetwork) -> bytes:
    spelled = spell(
        network,
        lambda text: _is_word(text) and "-" not in text,  # at which bnlearn ends a name
        lambda text: _is_word(text) or re.fullmatch("[0-9]+", text),
    )
    lines = ["network bnkit {", "}"]
    lines += (line for block in (_variable, _probability) for own in spelled for line in block(own))
    return "\n".join([*lines, ""]).encode()


def _node(title: Any, before: Any, kind: Any, after: Any) -> Node:
    name = title.strip().strip('"')
    if isinstance(kind, str):
        refuse_node(name, kind.strip()[:30], title.line)
    count, listed = kind.children
    states = _names(_without_comments(listed), lambda names: len(names) == int(count))
    if len(states) != int(count):
        fail(f"{name!r} declares {count} states, but lists {len(states)}", count.line)
    properties = list(map(_property, before.children + after.children))
    with at_line(title.line):
        variable = Variable(name, tuple(states))
    return Node(variable, find_note(properties), title.line, from_properties(properties))


def _table(declared: set[str], heading: Any, *statements: Any) -> Table:
    listed = _without_comments(heading)[1:-1].replace("|", ",")
    child, *parents = _names(listed, declared.issuperset) or [""]
    entries, expand = [], plain_table
    for statement in statements:
        if statement.type == "ENTRY":
            entries.append(statement)
        elif function := re.match(r"function\W+(\w+)", _property(statement)):
            if function[1] != "max":
                refuse_node(child, f"function {function[1]}", heading.line)
            expand = noisy_table
    return Table(child, parents, partial(_values, entries, expand), heading.line)


def _values(entries: list[Any], expand: Callable[..., Floats], family: Family) -> Floats:
    """Labelled rows come first, then a whole `table`, then the `default` row."""
    child, width = family.child, len(family.child.states)
    rows: Rows = {}
    rest: dict[str, Floats] = {}
    for entry in entries:
        head, text = _halves(entry)
        try:
            values = numbers(text, family.cells if head == "table" else width, child)
            if head in ("table", "default"):
                rest[head] = np.reshape(values, (width, -1)).T  # here the child runs slowest
            else:
                add_row(rows, _given(head, family), values, family)
        except BnkitError as error:
            fail(str(error), entry.line)
    if "table" in rest:
        return plain_table(rows, rest["table"], family)
    return expand(rows, rest.get("default"), family)


def _halves(entry: str) -> tuple[str, str]:
    """The keyword or the bracketed states that start an entry, and the numbers that follow."""
    text = _without_comments(entry)
    end = text.rfind(")") + 1 or len("table" if text[0] == "t" else "default")
    return text[:end], text[end:-1]


def _given(given: str, family: Family) -> tuple[int, ...]:
    states = _names(given[1:-1], lambda names: len(names) == len(family.parents))
    if len(states) != len(family.parents):
        raise BnkitError(
            f"The row {given[:80]} of {family.child.name!r} must name one state for each parent."
        )
    return tuple(map(state_code, family.parents, states))


def _names(text: str, fits: Callable[[list[str]], bool]) -> list[str]:
    """Some writers put spaces inside bare names, and others put no commas between them."""
    names = [name.strip() for name in text.split(",")]
    if fits(names) and all(names) and '"' not in text:
        return names
    return [quoted or bare for quoted, bare in _WORD.findall(text)]


def _without_comments(text: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or " ", text) if "/" in text else text


def _property(statement: str) -> str:
    return statement.removeprefix("property").removesuffix(";").strip()


def _is_word(text: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_][\w-]*", text, re.ASCII)) and text not in _KEYWORDS


def _variable(own: Spelled) -> Iterator[str]:
    states = own.cpt.child.states
    yield f"variable {own.cpt.child.name} {{"
    yield f"  type discrete [ {len(states)} ] {{ {', '.join(map(str, states))} }};"
    yield from (f"  property {text};" for text in as_properties(own.appearance))
    if own.note:
        yield f'  property {KEY} = "{own.note}";'
    yield "}"


def _probability(own: Spelled) -> Iterator[str]:
    parents = ", ".join(parent.name for parent in own.cpt.parents)
    yield f"probability ( {own.cpt.child.name}{parents and ' | '}{parents} ) {{"
    configurations = product(*(map(str, parent.states) for parent in own.cpt.parents))
    for states, row in zip(configurations, own.rows(", ")):
        yield f"  ({', '.join(states)}) {row};" if states else f"  table {row};"
    yield "}"
