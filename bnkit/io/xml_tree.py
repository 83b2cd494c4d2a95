"""XML as elements that know their line. Entities are refused, and nothing is ever fetched."""

from typing import NoReturn
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from bnkit.errors import BnkitError
from bnkit.io.declarations import at_line, fail
from bnkit.io.limits import MAX_NESTING, MAX_STATEMENTS, require_within

_LINE = " line"  # no attribute in a file can have this name


def parse_xml(content: bytes, root: str) -> Element:
    """The tree, with its tags and attribute names in lower case."""
    require_within(MAX_STATEMENTS, content.count(b"<"), "XML tags")
    parser, builder, depth = expat.ParserCreate(), ElementTree.TreeBuilder(), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        with at_line(parser.CurrentLineNumber):
            require_within(MAX_NESTING, depth, "levels of XML elements")
        lowered = {name.lower(): value for name, value in attributes.items()}
        builder.start(tag.lower(), lowered | {_LINE: str(parser.CurrentLineNumber)})

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag.lower())

    def refuse_entity(name: str, *_: object) -> NoReturn:
        fail(f"It uses the XML entity {name!r}, and bnkit expands none", parser.CurrentLineNumber)

    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(content, True)
    except BnkitError:
        raise
    except expat.ExpatError as error:
        reason = expat.ErrorString(error.code)
        fail(f"Its XML breaks at column {error.offset + 1}: {reason}", error.lineno)
    except (LookupError, ValueError) as error:
        fail(f"Its XML declares an encoding that cannot be read ({error}); save it as UTF-8", 1)
    tree = builder.close()
    if tree.tag != root:
        fail(f"Its XML starts with <{tree.tag}>, and this format with <{root}>", line_of(tree))
    return tree


def line_of(element: Element) -> int:
    return int(element.attrib[_LINE])


def texts(element: Element, tag: str) -> list[str]:
    return ["".join(child.itertext()).strip() for child in element.findall(tag)]


def only_text(element: Element, tag: str) -> str:
    found = texts(element, tag)
    if len(found) != 1:
        fail(f"A <{element.tag}> needs one <{tag}>, and this has {len(found)}", line_of(element))
    return found[0]


def is_xml_text(text: str) -> bool:
    """Whether every XML reader gives the text back as it is."""
    return text.isprintable() and text == " ".join(text.split()) != ""


def add(parent: Element, tag: str, text: str | None = None, **attributes: str) -> Element:
    element = ElementTree.SubElement(parent, tag, {**attributes})
    element.text = text
    return element


def xml_bytes(root: Element) -> bytes:
    ElementTree.indent(root)
    text = ElementTree.tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()
