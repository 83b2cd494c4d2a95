"""What a format cannot say about a variable, carried in a property that other tools ignore."""

import json
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, unquote

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, notify
from bnkit.io.migrations import VERSION, add_reading

KEY = "bnkit"


class Meaning(NamedTuple):
    variable: Variable
    position: int | None = None  # in the network, where the file had to use another order


def needs_note(meaning: Meaning, written: Variable) -> bool:
    return meaning != Meaning(written) or "reading" in meaning.variable.to_json()


def write_note(meaning: Meaning, written: Variable) -> str:
    """JSON, percent-encoded so that it holds no character that ends a property in any reader."""
    note = {"name": meaning.variable.name, **meaning.variable.to_json(), "as": _labels(written)}
    note["version"] = VERSION
    if meaning.position is not None:
        note["position"] = meaning.position
    return quote(json.dumps(note, separators=(",", ":")), safe=",:[]")


def read_note(text: str | None, written: Variable) -> Meaning:
    if text is None:  # version 1 wrote none where the format could hold the labels
        data = written.to_json()
        add_reading(written.name, data)
        return Meaning(Variable.from_json(written.name, data))
    try:
        note = json.loads(unquote(text))
        if "version" not in note:
            add_reading(note["name"], note)
        variable = Variable.from_json(str.__str__(note["name"]), note)
        position = int(note["position"]) if "position" in note else None
        is_current = note["as"] == _labels(written) and len(variable.states) == len(written.states)
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise BnkitError(f"The {KEY} property of {written.name!r} is damaged.") from error
    if is_current:
        return Meaning(variable, position)
    notify(
        f"{written.name!r} was edited after bnkit wrote it, so it keeps the labels it has now, "
        "without any cuts or codes for unknown."
    )
    return Meaning(written, position)


def find_note(properties: Iterable[str]) -> str | None:
    """The note among properties of the form `key = value`."""
    pairs = (text.partition("=") for text in properties)
    return next(
        (value.strip('" \t\r\n') for key, _, value in pairs if key.strip(' "') == KEY), None
    )


def _labels(variable: Variable) -> list[str]:
    return [variable.name, *map(str, variable.states)]
