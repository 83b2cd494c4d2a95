"""What every format declares, variables and tables, and the network that they make."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from math import prod
from typing import Any, NamedTuple, NoReturn

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.graph.model import Appearance
from bnkit.io.appearance import quotable
from bnkit.io.limits import MAX_CELLS, MAX_PARENTS, require_within
from bnkit.io.notes import Meaning, read_note
from bnkit.labels import Lookup
from bnkit.network.cpt import CPT
from bnkit.network.network import BayesianNetwork


class Node(NamedTuple):
    variable: Variable  # as the file spells it
    note: str | None
    line: int
    appearance: Appearance = Appearance()


class Family(NamedTuple):
    child: Variable
    parents: tuple[Variable, ...]

    @property
    def rows(self) -> int:
        return prod(len(parent.states) for parent in self.parents)

    @property
    def cells(self) -> int:
        return self.rows * len(self.child.states)


class Table(NamedTuple):
    """`values` is called once the size is known to be safe. In what it gives, the child runs
    fastest, and then the last parent."""

    child: str
    parents: Sequence[str]
    values: Callable[[Family], Any]
    line: int


class PlacedError(BnkitError):
    """An error that already names its line."""


def fail(message: str, line: int) -> NoReturn:
    raise PlacedError(_placed(message, line))


@contextmanager
def at_line(line: int) -> Iterator[None]:
    try:
        yield
    except PlacedError:
        raise
    except BnkitError as error:
        kind = PlacedError if type(error) is BnkitError else type(error)
        raise kind(_placed(str(error), line)) from error


def refuse_node(name: str, kind: str, line: int) -> NoReturn:
    fail(
        f"The node {name!r} is of the kind {kind!r}, and bnkit reads only discrete chance nodes "
        "with plain or noisy-max tables",
        line,
    )


def numbers(text: str, count: int, child: Variable) -> list[float]:
    words = text.replace(",", " ").split(None, count)
    if len(words) != count:
        found = len(words) if len(words) < count else "more"
        raise BnkitError(f"Expected {count:,} probabilities for {child.name!r}, but found {found}.")
    try:
        return list(map(float, words))
    except ValueError as error:
        word = str(error).partition(": ")[2][:40]
        raise BnkitError(
            f"The table of {child.name!r} holds {word}, which is not a number."
        ) from None


def assemble(nodes: Sequence[Node], tables: Sequence[Table]) -> BayesianNetwork:
    if not nodes:
        raise BnkitError("It declares no variables from line 1 to the end.")
    meanings = _meanings(nodes)
    cpts = {}
    for table, family in _families(nodes, tables):
        child, *parents = (meanings[v.name].variable for v in (family.child, *family.parents))
        with at_line(table.line):
            cpts[family.child.name] = CPT.checked(child, tuple(parents), table.values(family))
    order = sorted(meanings, key=lambda name: _rank(meanings[name]))
    shown = {}
    for node in nodes:
        name, (title, position) = meanings[node.variable.name].variable.name, node.appearance
        is_new = title and title != node.variable.name and quotable(title) != quotable(name)
        if is_new or position:
            shown[name] = Appearance(title if is_new else None, position)
    return BayesianNetwork.from_cpts((cpts[name] for name in order), appearance=shown)


def _meanings(nodes: Sequence[Node]) -> dict[str, Meaning]:
    meanings = {}
    for variable, note, line, _ in nodes:
        if variable.name in meanings:
            fail(f"{variable.name!r} is declared twice", line)
        with at_line(line):
            meanings[variable.name] = read_note(note, variable)
    return meanings


def _families(nodes: Sequence[Node], tables: Sequence[Table]) -> list[tuple[Table, Family]]:
    names = Lookup([node.variable.name for node in nodes])
    families, cells = {}, 0
    for table in tables:
        with at_line(table.line):
            require_within(MAX_PARENTS, len(table.parents), f"parents of {table.child!r}")
            child, *parents = (
                nodes[names.require(name, "variable")].variable
                for name in (table.child, *table.parents)
            )
            if child.name in families:
                raise BnkitError(f"{child.name!r} has two tables.")
            family = Family(child, tuple(parents))
            cells += family.cells
            require_within(MAX_CELLS, cells, f"cells in the tables up to that of {child.name!r}")
        families[child.name] = table, family
    for variable, _, line, _ in nodes:
        if variable.name not in families:
            fail(f"{variable.name!r} has no table; the file may be cut short", line)
    return list(families.values())


def _rank(meaning: Meaning) -> tuple[bool, int]:
    return meaning.position is None, meaning.position or 0


def _placed(message: str, line: int) -> str:
    return f"{message.rstrip('.?')} (line {line}){'?' if message.endswith('?') else '.'}"
