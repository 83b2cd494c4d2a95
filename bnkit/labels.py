"""Matching the names and states that users type to the ones that exist."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

from bnkit.errors import BnkitError

Label = str | int | float | bool
AnyLabel = TypeVar("AnyLabel", bound=Label)

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)")
_IDLE_POINT = re.compile(r"(-?\d+)\.0+|(.*[^\W\d])\.")  # as in "12.0" and "Dry."
INVISIBLE = "\0\ufeff\u200b"
_TYPOGRAPHY = str.maketrans("‐‒–—−‘’“”", "-----''\"\"")  # as a word processor replaces them
_DIGITS = re.compile(r"(?<![.\d])0*(\d+)")


def spelling(text: str) -> str:
    """Text without its differences of spacing, letter case and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def state_key(text: str) -> str:
    """What the spellings of one state have in common."""
    key = spelling(text.strip(INVISIBLE)).translate(_TYPOGRAPHY)
    stem = _IDLE_POINT.fullmatch(key)
    return stem[1] or stem[2] if stem else key


def plain(value: Any) -> Label:
    """A value as a label that JSON holds exactly. 2.0 becomes 2."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytes):
        text = value.decode(errors="replace")
        return text if text.isprintable() and "\ufffd" not in text else value.hex()
    if getattr(value, "dtype", None) is not None and value.dtype.kind in "biuf":
        value = value.item()
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    return value if isinstance(value, int) else str(value)


def as_number(label: Label) -> float | None:
    """The number that a label is or spells, if any."""
    if not isinstance(label, str):
        return float(label)
    text = spelling(label)
    return float(text) if len(text) < 16 and _NUMBER.fullmatch(text) else None


def natural_order(labels: Iterable[AnyLabel]) -> list[AnyLabel]:
    """Numbers, and then text regardless of case and by its numbers' values: B9 before b10."""

    def key(label: Label) -> tuple[Any, ...]:
        if not isinstance(label, str):
            return 0, label
        return 1, _DIGITS.sub(lambda run: f"{len(run[1]):02}{run[1]}", label.casefold()), label

    return sorted(labels, key=key)


def one_or_many(typed: Any) -> list[Any]:
    """What a user gave as one label or as several."""
    return list(typed) if isinstance(typed, Iterable) and not isinstance(typed, str) else [typed]


def listing(labels: Iterable[object], most: int = 12) -> str:
    """The first few labels, for a message."""
    shown = [repr(label) for label in islice(labels, most + 1)]
    return ", ".join(shown[:most]) + (" and more" if len(shown) > most else "")


class Lookup:
    """Finds a label's position: as written, or else by a spelling that only one label has."""

    def __init__(self, labels: Sequence[Label]) -> None:
        self._labels = labels
        self._exact = {label: position for position, label in enumerate(labels)}

    def find(self, value: Any) -> int | None:
        position = self.find_exact(value)
        return self._loose.get(_loose_key(plain(value))) if position is None else position

    def find_exact(self, value: Any) -> int | None:
        label = plain(value)
        return self._exact[label] if label in self._exact else self._exact.get(str(label))

    def require(self, value: Any, what: str) -> int:
        """Like `find`, but a miss is an error that suggests the nearest `what`."""
        position = self.find(value)
        if position is not None:
            return position
        near = self.nearest(value)
        hint = f"there are {listing(self._labels)}." if near is None else f"did you mean {near!r}?"
        raise BnkitError(f"There is no {what} {plain(value)!r}; {hint}")

    def nearest(self, value: Any) -> Label | None:
        """The label that a mistyped value most likely means, if any comes close."""
        spelled = {spelling(str(label)): label for label in self._labels}
        near = difflib.get_close_matches(spelling(str(value)), spelled, n=1)
        return spelled[near[0]] if near else None

    @cached_property
    def _loose(self) -> dict[str | float, int | None]:
        positions: dict[str | float, int | None] = {}
        for position, label in enumerate(self._labels):
            key = _loose_key(label)
            positions[key] = None if key in positions else position
        return positions


def _loose_key(label: Label) -> str | float:
    text = str(label)
    number = as_number(text)
    return state_key(text) if number is None else number
