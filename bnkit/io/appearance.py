"""Display names and positions, as other tools write them."""

import re
from collections.abc import Iterable, Mapping

from bnkit.graph.model import Appearance

_NUMBER = r"[-+]?\d{1,9}(?:\.\d*)?"
_POSITION = re.compile(rf"\(\s*({_NUMBER})[\s,]+({_NUMBER})\s*\)")
# What some reader takes for syntax even between quotes.
_SYNTAX = re.compile(r'["\\%{};=|]|/(?=[/*])')
_BALANCED = re.compile(r"(?:[^()]|\([^()]*+\))*+")
_KEYWORD = re.compile(r"node|potential|probability|variable|network|states|discrete|continuous")


def position_in(text: str) -> tuple[float, float] | None:
    """From `(12, 34)`, with or without the comma."""
    found = _POSITION.search(text)
    return (float(found[1]), float(found[2])) if found else None


def written_position(position: tuple[float, float], separator: str = ", ") -> str:
    return f"({round(position[0])}{separator}{round(position[1])})"


def from_properties(properties: Iterable[str]) -> Appearance:
    """From those of the form `key = value`, as in BIF and XMLBIF."""
    pairs = (text.strip('"').partition("=") for text in properties)
    values = {key.strip(): value.strip().strip('"') for key, _, value in pairs}
    return Appearance(values.get("label"), position_in(values.get("position", "")))


def as_properties(appearance: Appearance) -> list[str]:
    title, position = appearance
    label = [f'label = "{quotable(title)}"'] if title else []
    return label + ([f"position = {written_position(position)}"] if position else [])


def quotable(title: str) -> str:
    """A display name that can stand between quotes for every reader. Some search a whole block
    for the format's keywords, in lower case."""
    text = "".join(c if c.isprintable() else " " for c in _SYNTAX.sub(" ", title))
    if not _BALANCED.fullmatch(text):  # an open bracket crashes bnlearn
        text = re.sub("[()]", " ", text)
    return " ".join(_KEYWORD.sub(lambda word: word[0].title(), text).split())


def mirrored(shown: Mapping[str, Appearance]) -> dict[str, Appearance]:
    """Upside down, in the same range of heights. Hugin's grow upward."""
    heights = [own.position[1] for own in shown.values() if own.position]
    axis = min(heights, default=0) + max(heights, default=0)
    return {
        name: Appearance(title, position and (position[0], axis - position[1]))
        for name, (title, position) in shown.items()
    }
