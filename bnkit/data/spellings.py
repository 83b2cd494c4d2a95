"""Which texts are gaps, and which are one state spelled in several ways."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bnkit.labels import INVISIBLE, Label, plain, spelling, state_key

GAP_WORDS = frozenset({
    *("", "?", "na", "n/a", "nan", "null", "<na>"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"),
    *("#nv", "#wert!", "#valeur!", "#n/d"),
})  # fmt: skip
ESCAPED = "^'([-+=@])"  # as text that a spreadsheet would run is written


def tidy(text: str) -> str:
    """Text as it looks on a screen: no padding, single spaces, accents composed."""
    return " ".join(unicodedata.normalize("NFC", text).strip(INVISIBLE).split())


def texts_of(values: pd.Index) -> pa.Array:
    """Values of any type as the text that a file would hold."""
    if values.inferred_type != "string":
        values = values.map(lambda value: str(plain(value)), na_action="ignore").astype(object)
    texts = pa.array(values, from_pandas=True).cast(pa.string())
    return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts


def plain_texts(texts: pa.Array) -> pa.Array:
    """Texts without padding, full-width forms or typographic minus signs, ready for parsing."""
    if pc.all(pc.string_is_ascii(texts)).as_py() is False:
        texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "\u2212", "-")
    if pc.starts_with(texts, "'").true_count:
        texts = pc.replace_substring_regex(texts, ESCAPED, r"\1")
    return pc.utf8_trim(texts, " \t\r\n" + INVISIBLE).fill_null("")


def are_among(values: pd.Index, words: frozenset[str]) -> NDArray[np.bool_]:
    """Which values spell one of these words, in any letter case."""
    texts = pc.utf8_lower(plain_texts(texts_of(values)))
    return np.asarray(pc.is_in(texts, _as_array(words)))


@lru_cache(maxsize=256)
def _as_array(words: frozenset[str]) -> pa.Array:
    return pa.array(list(words), pa.string())


def code_numbers(codes: Iterable[Label]) -> list[float]:
    """The codes that are numbers, typed as such or not. A code like 01 is text."""
    texts = (str(code).strip() for code in codes)
    return [float(text) for text in texts if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", text)]


@lru_cache(maxsize=256)
def code_spellings(codes: tuple[Label, ...]) -> frozenset[str]:
    """How these codes may be written, in lower case. The code -1 also covers -1.0 and -1,00."""
    texts = [spelling(str(code)) for code in codes]
    for number in code_numbers(codes):
        written = [f"{number:.{places}f}" for places in range(10)]
        exact = [text for text in written if float(text) == number]
        texts += exact + [text.replace(".", ",") for text in exact if text[-4:-3] != "."]
    return frozenset(texts)


def main_spellings(counts: Mapping[str, int]) -> tuple[dict[str, str], list[list[str]]]:
    """For each text the commonest spelling of its state, and the groups that this merges."""
    groups: dict[str, list[str]] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], _is_unusual(text), text)):
        groups.setdefault(state_key(text), []).append(text)
    main = {text: tidy(group[0]) for group in groups.values() for text in group}
    return main, [group for group in groups.values() if len(set(map(str.lstrip, group))) > 1]


def _is_unusual(text: str) -> tuple[bool, bool]:
    return not unicodedata.is_normalized("NFKC", text), text.isupper()
