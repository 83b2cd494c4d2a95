"""Which texts are gaps, and which are one state spelled in several ways."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from bnkit.labels import Label, one_or_many, spelling
from bnkit.tables.options import Missing

GAPS = (
    *("", "?", "na", "n/a", "nan", "null", "<na>"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"),
    *("#nv", "#wert!", "#valeur!", "#n/d"),
)
_INVISIBLE = "\0\ufeff\u200b"
_IDLE_POINT = re.compile(r"(-?\d+)\.0+|(.*[^\W\d])\.")  # as in "12.0" and "Dry."


def tidy(text: str) -> str:
    """Text as it looks on a screen: no padding, single spaces, accents composed."""
    return " ".join(unicodedata.normalize("NFC", text).strip(_INVISIBLE).split())


def _state_key(text: str) -> str:
    """What the spellings of one state have in common."""
    key = spelling(text.strip(_INVISIBLE))
    stem = _IDLE_POINT.fullmatch(key)
    return stem[1] or stem[2] if stem else key


def plain_texts(texts: pa.Array) -> pa.Array:
    """Texts without padding, full-width forms or typographic minus signs, ready for parsing."""
    if pc.all(pc.string_is_ascii(texts)).as_py() is False:
        texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "\u2212", "-")
    return pc.utf8_trim(texts, " \t\r\n" + _INVISIBLE)


def missing_codes(missing: Missing, column: str) -> list[Label]:
    """The codes that the user declared missing in a column."""
    if not isinstance(missing, Mapping):
        return one_or_many(missing)
    named = (codes for name, codes in missing.items() if spelling(str(name)) == spelling(column))
    return [code for codes in named for code in one_or_many(codes)]


def missing_numbers(codes: Iterable[Label]) -> list[float]:
    """The codes that are numbers, typed as such or not. A code like 01 is text."""
    texts = (str(code).strip() for code in codes)
    return [float(text) for text in texts if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", text)]


def is_gap(plain: pa.Array, codes: Sequence[Label]) -> pa.Array:
    """Which plain texts are gaps. The code -1 also covers -1.0 and -1,00."""
    gaps = [*GAPS, *(spelling(str(code)) for code in codes)]
    for number in missing_numbers(codes):
        written = [f"{number:.{places}f}" for places in range(10)]
        exact = [text for text in written if float(text) == number]
        gaps += exact + [text.replace(".", ",") for text in exact if text[-4:-3] != "."]
    return pc.is_in(pc.utf8_lower(plain), pa.array(gaps, pa.string()))


def main_spellings(counts: Mapping[str, int]) -> tuple[dict[str, str], list[list[str]]]:
    """For each text the commonest spelling of its state, and the groups that this merges."""
    groups: dict[str, list[str]] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], _is_unusual(text), text)):
        groups.setdefault(_state_key(text), []).append(text)
    main = {text: tidy(group[0]) for group in groups.values() for text in group}
    return main, [group for group in groups.values() if len(set(map(str.lstrip, group))) > 1]


def _is_unusual(text: str) -> tuple[bool, bool]:
    return not unicodedata.is_normalized("NFKC", text), text.isupper()
