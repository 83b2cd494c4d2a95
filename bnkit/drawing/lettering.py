"""Fitting any text to a width, without knowing the reader's fonts."""

import re
import unicodedata

_MOST_LINES, _MOST_CHARACTERS = 5, 400
_WORDS = re.compile(r"[^ _/]*[ _/]+|[^ _/]+")
# XML forbids control characters, and the direction overrides would reorder their neighbours.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_EMS = {
    character: ems
    for characters, ems in [
        ("ijlI'.,:;| ", 0.32),
        ("frt()[]/\\!-", 0.41),
        ("csz_?", 0.54),
        ("w&+=<>#~^×", 0.84),
        ("mMW%@", 1.0),
    ]
    for character in characters
}


def printable(label: object) -> str:
    text = _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(label)[:_MOST_CHARACTERS])
    return text if text.strip() else repr(text)


def width_of(text: str, size: float) -> float:
    """In points, and enough for the widest of the usual sans-serif fonts."""
    return size * sum(map(_ems, text))


def wrapped(text: str, size: float, width: float, most: int = _MOST_LINES) -> list[str]:
    """Lines that break between words where they can. Text past the last becomes an ellipsis."""
    lines = [""]
    for word in _WORDS.findall(text):
        is_whole = most > 1 and width_of(word, size) <= width
        for piece in [word] if is_whole else word:
            if lines[-1] and width_of(lines[-1] + piece.rstrip(), size) > width:
                lines.append("")
            lines[-1] += piece
    if len(lines) > most:
        lines[most - 1 :] = [lines[most - 1][:-2] + "…"]
    return [line.rstrip() or " " for line in lines]


def percent(share: float) -> str:
    """Never rounds the merely unlikely to impossible."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 - 1e-12 else f"{share:.1%}"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def bits(strength: float) -> str:
    return f"{strength:.2g} bits" if strength >= 0.0001 else "under 0.0001 bits"


def _ems(character: str) -> float:
    if character.isascii() or character in _EMS:
        return _EMS.get(character, 0.76 if character.isupper() else 0.64)
    if unicodedata.combining(character):
        return 0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.3 if unicodedata.category(character) == "So" else 1.02  # emoji are wider
    return 0.7 if character.islower() else 1.0
