"""XDSL, the format of GeNIe and SMILE."""

import re
from collections import Counter
from functools import partial
from itertools import accumulate
from xml.etree.ElementTree import Element

import numpy as np

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, notify
from bnkit.graph.model import Appearance
from bnkit.io.declarations import Family, Node, Table, assemble, at_line, fail, numbers, refuse_node
from bnkit.io.identifiers import Spelled, is_identifier, spell
from bnkit.io.notes import KEY
from bnkit.io.xml_tree import add, is_xml_text, line_of, only_text, parse_xml, texts, xml_bytes
from bnkit.kernels.compiler import Floats
from bnkit.network.cpt import CPT
from bnkit.network.network import BayesianNetwork
from bnkit.network.noisy import highest_of

_LAST_REVERSED_AGRUM = (3, 3, 1)
_KEPT = f"{KEY}, with its source's layout"  # positions that bnkit made up are not read back
_WIDTH, _HEIGHT, _GAP = 120, 50, 40  # of the nodes on GeNIe's canvas


def read(content: bytes) -> BayesianNetwork:
    root = parse_xml(content, "smile")
    elements = root.findall("nodes/*")
    shown = _appearances(root)
    nodes, tables = [_node(element, shown) for element in elements], list(map(_table, elements))
    if any(len(table.parents) > 1 for table in tables) and _runs_first_parent_fastest(root):
        tables = [table._replace(parents=table.parents[::-1]) for table in tables]
    return assemble(nodes, tables)


def write(network: BayesianNetwork) -> bytes:
    spelled = spell(network, is_identifier, is_identifier, _parents_first(network))
    root = Element("smile", version="1.0", id="bnkit", numsamples="10000")
    nodes = add(root, "nodes")
    for own in spelled:
        cpt = add(nodes, "cpt", id=own.cpt.child.name)
        for state in own.cpt.child.states:
            add(cpt, "state", id=str(state))
        if own.cpt.parents:
            add(cpt, "parents", " ".join(parent.name for parent in own.cpt.parents))
        if own.note:
            add(cpt, "property", own.note, id=KEY)
        add(cpt, "probabilities", " ".join(own.rows()))
    places = [own.appearance.position for own in spelled if own.appearance.position]
    app, places = (_KEPT, places) if len(places) == len(spelled) else (KEY, _in_rows(spelled))
    _show(spelled, places, add(add(root, "extensions"), "genie", version="1.0", app=app, name=KEY))
    return xml_bytes(root)


def _node(element: Element, shown: dict[str, Appearance]) -> Node:
    name, line = element.get("id", ""), line_of(element)
    if element.tag not in ("cpt", "deterministic", "noisymax"):
        refuse_node(name, element.tag, line)
    if element.get("dynamic") == "plate":
        refuse_node(name, "temporal", line)
    states = tuple(state.get("id", "") for state in element.findall("state"))
    if not name or not all(states):
        fail(f"The node {name!r} and each of its states must have an id", line)
    notes = texts(element, f"property[@id='{KEY}']")
    with at_line(line):
        return Node(
            Variable(name, states), next(iter(notes), None), line, shown.get(name, Appearance())
        )


def _table(element: Element) -> Table:
    if element.tag == "cpt":
        values = partial(_probabilities, only_text(element, "probabilities"))
    elif element.tag == "noisymax":
        strengths = " ".join(texts(element, "strengths"))
        values = partial(_noisy_max, strengths, only_text(element, "parameters"))
    else:
        values = partial(_certainties, only_text(element, "resultingstates"))
    parents = " ".join(texts(element, "parents")).split()
    return Table(element.attrib["id"], parents, values, line_of(element))


def _probabilities(text: str, family: Family) -> Floats:
    return np.array(numbers(text, family.cells, family.child))


def _noisy_max(strengths: str, parameters: str, family: Family) -> Floats:
    """The parameters are a row for each state of each parent, in the order of `strengths`, and then
    the leak. The child's states run from the highest."""
    child, sizes = family.child, [len(parent.states) for parent in family.parents]
    rows = np.reshape(
        numbers(parameters, (sum(sizes) + 1) * len(child.states), child), (sum(sizes) + 1, -1)
    )
    rows = np.array([CPT.checked(child, (), row).values[::-1] for row in rows])
    ranks, effects = strengths.split(), []
    for start, size in zip(accumulate(sizes, initial=0), sizes):
        codes = list(map(str, range(size)))
        own = ranks[start : start + size] if ranks else codes
        if sorted(own) != sorted(codes):
            raise BnkitError(f"The strengths of {child.name!r} must rank each parent's states.")
        effects.append(rows[start + np.argsort(list(map(int, own)))])
    return highest_of(effects, rows[-1])[..., ::-1]


def _appearances(root: Element) -> dict[str, Appearance]:
    shown = {}
    for genie in root.findall("extensions/genie"):
        for node in genie.iter("node"):
            corners = re.findall(r"-?\d{1,9}", " ".join(texts(node, "position")))
            position = None
            if len(corners) == 4 and genie.get("app") != KEY:
                left, top, right, bottom = map(int, corners)
                position = (left + right) / 2, (top + bottom) / 2
            shown[node.get("id", "")] = Appearance("".join(texts(node, "name")), position)
    return shown


def _certainties(text: str, family: Family) -> Floats:
    child, states = family.child, text.split(None, family.rows)
    if len(states) != family.rows:
        raise BnkitError(f"{child.name!r} must have {family.rows:,} resulting states.")
    table = np.zeros((family.rows, len(child.states)))
    table[range(family.rows), [child.code(state) for state in states]] = 1
    return table


def _runs_first_parent_fastest(root: Element) -> bool:
    """GeNIe runs the last parent fastest. aGrUM does the opposite, but signs its files."""
    writer = "".join(genie.get("app", "") for genie in root.findall("extensions/genie"))
    signed = re.match(r"aGrUM (\d{1,4})\.(\d{1,4})\.(\d{1,4})", writer)
    if signed is None:
        return False
    if tuple(map(int, signed.groups())) <= _LAST_REVERSED_AGRUM:
        return True
    notify(
        f"The file is from {signed[0]} and was read in GeNIe's order, though earlier versions of "
        "aGrUM list parents backwards; check a table that has two parents, or save it as BIF."
    )
    return False


def _parents_first(network: BayesianNetwork) -> list[int]:
    """SMILE needs a node's parents to come before it. An order that has this already is kept."""
    if all(max(family) == family[-1] for family in network.plan.families):
        return list(range(len(network.schema)))
    return list(network.plan.topological.tolist())


def _in_rows(spelled: list[Spelled]) -> list[tuple[float, float]]:
    """A place for each node, one row below its lowest parent."""
    rows: dict[str, int] = {}
    filled: Counter[int] = Counter()
    places = []
    for own in spelled:
        row = max((rows[parent.name] + 1 for parent in own.cpt.parents), default=0)
        places.append(((filled[row] + 0.5) * (_WIDTH + _GAP), (row + 0.5) * (_HEIGHT + _GAP)))
        rows[own.cpt.child.name] = row
        filled[row] += 1
    return places


def _show(spelled: list[Spelled], places: list[tuple[float, float]], genie: Element) -> None:
    for own, (x, y) in zip(spelled, places):
        name, left, top = own.cpt.child.name, round(x - _WIDTH / 2), round(y - _HEIGHT / 2)
        node = add(genie, "node", id=name)
        add(node, "name", own.label if is_xml_text(own.label) else name)
        add(node, "interior", color="e5f6f7")
        add(node, "outline", color="000080")
        add(node, "font", color="000000", name="Arial", size="8")
        add(node, "position", f"{left} {top} {left + _WIDTH} {top + _HEIGHT}")
