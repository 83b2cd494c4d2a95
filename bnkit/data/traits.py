"""What can be seen in single values that bears on how their column is read."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bnkit.data import parsing
from bnkit.data.reading import CLOCK_DIGITS
from bnkit.data.spellings import plain_texts

_EXACT_IN_A_FLOAT = 2**53
_REMEMBERED_TEXTS = 256

Traits = Iterator[tuple[str, NDArray[np.bool_]]]  # each with the values that have it


def typed_traits(values: Any, kind: str) -> Traits:
    if values.dtype.kind == "m":
        yield from _span_traits(np.asarray(values.total_seconds()))
    elif kind == "duration":
        yield from _span_traits(np.asarray(pd.to_timedelta(values).total_seconds()))
    elif isinstance(values, pd.DatetimeIndex) and values.tz is not None:
        yield (
            f"zone {str(values.tz).replace('UTC+', '+').replace('UTC-', '-')}",
            np.asarray(values.notna()),
        )
    elif values.dtype.kind in "iu" and values.dtype.itemsize == 8:
        yield "long", np.abs(values.to_numpy()) >= _EXACT_IN_A_FLOAT


def text_traits(texts: pa.Array) -> list[tuple[str, NDArray[np.bool_], str]]:
    """Each trait that some of the texts have, with those texts' places and the least of them."""
    if len(texts) > _REMEMBERED_TEXTS:
        return _with_examples(texts)
    own = texts.to_pylist()
    order = sorted(range(len(own)), key=own.__getitem__)
    found, places = _remembered(tuple(own[at] for at in order)), np.argsort(order)
    return [(trait, has[places], example) for trait, has, example in found]


@lru_cache(maxsize=1024)
def _remembered(texts: tuple[str, ...]) -> list[tuple[str, NDArray[np.bool_], str]]:
    """Batch after batch of a large table brings the same few texts."""
    return _with_examples(pa.array(texts, pa.string()))


def _with_examples(texts: pa.Array) -> list[tuple[str, NDArray[np.bool_], str]]:
    traits = ((trait, has) for trait, has in _traits(texts) if has.any())
    return [(trait, has, pc.min(texts.filter(has)).as_py()) for trait, has in traits]


def _traits(texts: pa.Array) -> Traits:
    texts, unread = plain_texts(texts), np.ones(len(texts), bool)
    for kind, parsers in parsing.PARSERS.items():
        if not unread.any():
            break
        rest = texts.filter(unread)
        readings = [parse(rest) for parse in parsers]
        is_read = _true(pc.coalesce(*readings).is_valid())
        if is_read.any():
            for trait, has in _traits_of_kind(kind, rest, readings):
                spread = unread.copy()
                spread[unread] = has & is_read
                yield trait, spread
            unread[unread] = ~is_read
    yield "text", unread
    yield "written", ~unread
    words = pc.if_else(unread, texts, None)  # a code is a word such as 2A
    is_code = _true(parsing.matching(words, r"[0-9A-Za-z]*\d[0-9A-Za-z]*"))
    yield "code", is_code & ~_true(pc.match_substring_regex(words, "[a-z]{3}"))


def _traits_of_kind(kind: str, texts: pa.Array, readings: list[pa.Array]) -> Traits:
    yield kind, np.ones(len(texts), bool)
    if len(readings) == 2:
        first, second = (_true(reading.is_valid()) for reading in readings)
        yield f"{kind} 0", first & ~second
        yield f"{kind} 1", second & ~first
        yield f"{kind} ?", _true(pc.not_equal(*readings))
    if kind == "number":
        yield from _number_traits(texts, readings)
    elif kind == "duration":
        yield from _span_traits(np.asarray(readings[0].cast(pa.int64())) / 1e6)
    elif kind == "date":
        offsets, is_utc = parsing.utc_offsets(texts)
        yield "zone UTC", is_utc
        for offset in np.unique(offsets[~np.isnan(offsets) & ~is_utc]).astype(int).tolist():
            hours, minutes = divmod(abs(offset), 60)
            yield f"zone {'-' if offset < 0 else '+'}{hours:02}:{minutes:02}", offsets == offset


def _number_traits(texts: pa.Array, readings: list[pa.Array]) -> Traits:
    def among(suspects: NDArray[np.bool_], pattern: str) -> NDArray[np.bool_]:
        found = suspects.copy()
        found[suspects] = _true(parsing.matching(texts.filter(suspects), pattern))
        return found

    values, rivals = (np.asarray(pc.coalesce(*order)) for order in (readings, readings[::-1]))
    is_long = np.abs(values) >= _EXACT_IN_A_FLOAT
    is_long_whole = among(is_long, r"[+-]?\d+(\.0*)?")
    yield "long", is_long_whole
    yield "huge", is_long_whole & ~among(is_long_whole, parsing.INTEGER)
    for parser, numbers in enumerate([values, rivals]):
        yield f"fraction {parser}", (numbers != np.floor(numbers)) | (is_long & ~is_long_whole)
    for mark in ".,":
        yield f"mark {mark}", _true(pc.match_substring(texts, mark))
    yield "padded", among(_true(pc.starts_with(texts, "0")), r"0\d+")
    for unit, factor in CLOCK_DIGITS.items():
        seconds = parsing.clock_seconds(values.clip(-1, 1e6) * factor)
        yield unit, seconds >= 0
        yield f"{unit} after noon", seconds >= 12 * 3600
    could_be_days = ((values >= 2e4) & (values < 6e4)) | ((values >= 19e6) & (values < 21e6))
    yield "day number", among(could_be_days, parsing.DAY_NUMBER)
    is_adorned = _true(pc.not_equal(pc.ascii_trim(texts, "0123456789.,-"), ""))
    yield "bound", among(is_adorned, f".*(?:{parsing.BOUND}).*")
    units = parsing.units(texts)
    for unit in units.drop_null().unique():
        yield f"unit {unit}", _true(pc.equal(units, unit))


def _span_traits(seconds: NDArray[Any]) -> Traits:
    yield "outside a day", (seconds < 0) | (seconds > 86400)
    yield "hours long", np.abs(seconds) >= 6 * 3600
    yield "minutes long", np.abs(seconds) >= 5 * 60


def _true(mask: pa.Array) -> NDArray[np.bool_]:
    return np.asarray(mask.fill_null(False))
