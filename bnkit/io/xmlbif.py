"""XMLBIF 0.3, as Weka, JavaBayes, pgmpy and pyAgrum write it."""

import re
from xml.etree.ElementTree import Element

from bnkit.data.variable import Variable
from bnkit.io.appearance import as_properties, from_properties
from bnkit.io.declarations import Node, Table, assemble, at_line, fail, numbers, refuse_node
from bnkit.io.identifiers import spell
from bnkit.io.notes import KEY, find_note
from bnkit.io.xml_tree import add, is_xml_text, line_of, only_text, parse_xml, texts, xml_bytes
from bnkit.network.network import BayesianNetwork

_QUOTED = re.compile(r"'((?:[^'\\]|\\.)++)'")


def read(content: bytes) -> BayesianNetwork:
    root = parse_xml(content, "bif")
    if (version := root.get("version", "0.3")) != "0.3":  # 0.2 orders its tables another way
        fail(f"It is XMLBIF {version}, and bnkit reads version 0.3", line_of(root))
    if len(networks := root.findall("network")) != 1:
        fail(f"It must hold one network, and holds {len(networks)}", line_of(root))
    return assemble(
        [_node(element) for element in networks[0].findall("variable")],
        [
            _table(element)
            for element in networks[0]
            if element.tag in ("definition", "probability")
        ],
    )


def write(network: BayesianNetwork) -> bytes:
    spelled = spell(network, _is_label, _is_label)
    root = Element("BIF", VERSION="0.3")
    body = add(root, "NETWORK")
    add(body, "NAME", "bnkit")
    for own in spelled:
        variable = add(body, "VARIABLE", TYPE="nature")
        add(variable, "NAME", own.cpt.child.name)
        for state in own.cpt.child.states:
            add(variable, "OUTCOME", str(state))
        for text in as_properties(own.appearance):
            add(variable, "PROPERTY", text)
        if own.note:
            add(variable, "PROPERTY", f"{KEY} = {own.note}")
    for own in spelled:
        definition = add(body, "DEFINITION")
        add(definition, "FOR", own.cpt.child.name)
        for parent in own.cpt.parents:
            add(definition, "GIVEN", parent.name)
        add(definition, "TABLE", " ".join(own.rows()))
    return xml_bytes(root)


def _node(element: Element) -> Node:
    name, line = only_text(element, "name"), line_of(element)
    if (kind := element.get("type", "nature").lower()) not in ("nature", "chance", "discrete"):
        refuse_node(name, kind, line)
    properties, states = texts(element, "property"), texts(element, "outcome")
    with at_line(line):
        variable = Variable(_unquoted(name), tuple(map(_unquoted, states)))
    return Node(variable, find_note(properties), line, from_properties(properties))


def _table(element: Element) -> Table:
    text = only_text(element, "table")
    return Table(
        _unquoted(only_text(element, "for")),
        list(map(_unquoted, texts(element, "given"))),
        lambda family: numbers(text, family.cells, family.child),
        line_of(element),
    )


def _unquoted(label: str) -> str:
    """Weka leaves a label in the quotes of ARFF, and the label of a bin in two pairs of them."""
    while quoted := _QUOTED.fullmatch(label):
        label = re.sub(r"\\(.)", r"\1", quoted[1])
    return label


def _is_label(text: str) -> bool:
    return is_xml_text(text) and _unquoted(text) == text
