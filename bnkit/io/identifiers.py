"""Spelling a network in the names that a format allows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bnkit.data.variable import Variable
from bnkit.graph.model import Appearance
from bnkit.io.notes import Meaning, needs_note, write_note
from bnkit.labels import Label
from bnkit.network.cpt import CPT
from bnkit.network.network import BayesianNetwork

Allows = Callable[[str], object]

_WORDS = {"<=": "le", ">=": "ge", "≤": "le", "≥": "ge", "<": "lt", ">": "gt"}
_WORDS |= {"+": "plus", "%": "pct", "-": "minus"}
_SIGN = re.compile(r"[<>]=?|[≤≥+%]|(?<!\w)-(?=\d)")


class Spelled(NamedTuple):
    """A CPT in a format's own names, with a note of whatever was lost."""

    cpt: CPT
    label: str  # its display name, or else its true one
    note: str | None
    appearance: Appearance

    def rows(self, separator: str = " ") -> list[str]:
        """The probabilities in full precision, with the last parent running fastest."""
        rows = self.cpt.values.reshape(-1, len(self.cpt.child.states)).tolist()
        return [separator.join(map(repr, row)) for row in rows]


def is_identifier(text: str) -> bool:
    return text.isascii() and text.isidentifier() and text[0] != "_"


def is_plain_state(text: str) -> bool:
    """Whether every reader takes it whole from between quotes. pgmpy splits a state at a space, a
    comma or a bracket, and bnlearn ends a list at a bracket and starts a comment at a %."""
    return bool(re.fullmatch(r"[\w.<>+-]+", text, re.ASCII))


def spell(
    network: BayesianNetwork, names: Allows, states: Allows, order: Sequence[int] | None = None
) -> list[Spelled]:
    """The CPTs, in `order` if the format demands one, with only the names and states it allows."""
    # Some readers take no notice of a variable name's letter case.
    identifiers = _distinct(network.variables, names, "v", str.lower)
    written = {
        variable.name: Variable(name, tuple(_distinct(variable.states, states, "s", str)))
        for variable, name in zip(network.schema, identifiers)
    }
    cpts, spelled = network.cpts, []
    is_reordered = order is not None and list(order) != sorted(order)
    for position in order or range(len(cpts)):
        cpt = cpts[position]
        child, *parents = (written[variable.name] for variable in (cpt.child, *cpt.parents))
        meaning = Meaning(cpt.child, position if is_reordered else None)
        note = write_note(meaning, child) if needs_note(meaning, child) else None
        shown = network.appearance.get(cpt.child.name, Appearance())
        table = CPT(child, tuple(parents), cpt.values)
        spelled.append(Spelled(table, shown.title or cpt.child.name, note, shown))
    return spelled


def _distinct(
    labels: Sequence[Label], allows: Allows, prefix: str, key: Callable[[str], str]
) -> list[str]:
    """Labels that are allowed stay as they are, and the others are numbered around them."""
    texts = [str(label) for label in labels]
    taken: set[str] = set()
    repeats: Counter[str] = Counter()
    for position in sorted(range(len(texts)), key=lambda position: not allows(texts[position])):
        stem = texts[position]
        if not allows(stem):
            stem = _readable(stem)
            # A reader may know its keywords by a name's ending, or anywhere in lower case.
            forms = stem, f"{prefix}_{stem}".rstrip("_"), f"{prefix}_{stem}_", stem.title()
            stem = next(filter(allows, forms), f"{prefix}_{stem.title()}")
        text = stem
        while key(text) in taken:
            repeats[stem] += 1
            text = f"{stem}_{repeats[stem] + 1}"
        taken.add(key(text))
        texts[position] = text
    return texts


def _readable(text: str) -> str:
    """`<30` becomes lt_30, `Vítimas` becomes Vitimas, and a letter of another script its code."""
    text = unicodedata.normalize("NFKD", _SIGN.sub(lambda sign: f" {_WORDS[sign[0]]} ", text))
    bare = "".join(character for character in text if not unicodedata.combining(character))
    return "_".join(
        "".join(letter if letter.isascii() else f"u{ord(letter):04X}" for letter in word)
        for word in re.findall(r"[^\W_]+", bare)
    )
