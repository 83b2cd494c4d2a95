"""Parsers of plain texts. Each gives an array of values, with a null where a text is not one."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Parser = Callable[[pa.Array], pa.Array]

MOMENT, CLOCK = pa.timestamp("us"), pa.duration("us")

UNIT = (
    r"^[$€£¥]|^R\$| ?(?:[$€£¥%元岁]|°[CF]?|km/h|mph|[kcm]m|kg|cc|min|years?|yrs?)$| (?:[mgsht]|mi)$"
)
BOUND = r"^(?:[<>]=?|[≤≥]) ?|\+$"  # as in <5 and 20+
INTEGER = r"-?\d{1,18}|[1-8]\d{18}"  # fits in 64 bits
DAY_NUMBER = r"[2-5]\d{4}(?:\.\d+)?|(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"

_DAYS_BEFORE_1970 = 25569  # a spreadsheet counts from the end of 1899
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH_NAME = (
    "(?P<month>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
)
_DAY, _MONTH, _YEAR = r"(?P<day>\d\d?)", r"(?P<month>\d\d?)", r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_ZONE = r"(?: ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?))?"
_OFFSET = (
    r"(?i):\d\d[\d.: apm]*(?:(?P<utc>z|utc|gmt)|(?P<sign>[+-])(?P<hour>\d\d):?(?P<minute>\d\d)?)$"
)
_SECOND = r"(?P<second>\d+(?:\.\d+)?)"
_SPANS = [  # as pandas and Python write them, as a stopwatch does, and by ISO 8601
    rf"(?P<day>-?\d+) days?(?:,? \+?(?P<hour>\d\d?):(?P<minute>[0-5]\d):{_SECOND})?",
    rf"(?P<day>)(?P<hour>\d+):(?P<minute>[0-5]\d)(?::{_SECOND})?",
    rf"p(?:(?P<day>\d+)dt?|t)(?:(?P<hour>\d+)h)?(?:(?P<minute>\d+)m)?(?:{_SECOND}s)?",
]
_TIME = (
    r"(?P<hour>\d\d?)[:h时時](?P<minute>\d\d)分?(?::?(?P<second>\d\d(?:\.\d+)?)秒?)?"
    rf" ?(?:(?P<half>[ap])\.?m\.?)?{_ZONE}"
)
_VERSION = r"(?:\d\.\d+|\d+\.\d)\.\d\d"  # 1.2.10 is a code, though 01.02.10 is a date
_UNMISTAKABLE_DATES = [
    rf"(?P<year>\d{{4}})[-/.年]{_MONTH}[-/.月]{_DAY}日?",
    rf"{_DAY}(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH_NAME}[-/ ,]*{_YEAR}",
    rf"{_MONTH_NAME}[-/ ]{_DAY}(?:st|nd|rd|th)?[-/ ,]+{_YEAR}",
]


def matching(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(texts, f"^(?:{pattern})$")


def _replaced(texts: pa.Array, pattern: str, replacement: str) -> pa.Array:
    found = pc.match_substring_regex(texts, pattern).true_count  # much the quicker of the two
    return pc.replace_substring_regex(texts, pattern, replacement) if found else texts


def truths(texts: pa.Array) -> pa.Array:
    positions = pc.index_in(pc.ascii_lower(texts), pa.array(["false", "true"]))
    return positions.cast(pa.bool_())


def numbers(texts: pa.Array, decimal: str) -> pa.Array:
    """Most are just digits with a mark or a minus, which are told without a regular expression."""
    if not pc.ascii_is_decimal(texts).false_count:
        return texts.cast(pa.float64())
    unsigned = pc.if_else(pc.starts_with(texts, "-"), pc.utf8_slice_codeunits(texts, 1), texts)
    digits = pc.replace_substring(unsigned, decimal, "", max_replacements=1)
    others = pc.invert(pc.ascii_is_decimal(digits)).fill_null(False)
    if others.true_count:
        texts = pc.replace_with_mask(texts, others, _bare_numbers(texts.filter(others), decimal))
    return pc.replace_substring(texts, decimal, ".").cast(pa.float64())


def _bare_numbers(texts: pa.Array, decimal: str) -> pa.Array:
    """The numbers without their units and thousands marks."""
    point, group = re.escape(decimal), "," if decimal == "." else r"\."
    # 2024E17 is an id, so an exponent needs a sign, a decimal mark or a lone digit before it.
    exponent = rf"(?:\d[eE]|\d+{point}\d+[eE][+-]?|\d+[eE][+-])[012]?\d\d?"
    bare = rf"\d+(?:{point}\d*)?|{point}\d+|{exponent}"
    grouped = rf"[1-9]\d{{0,2}}(?:(?:{group}\d{{3}})+|(?:[ '’]\d{{3}})+)"
    amount = rf"(?:{bare}|{grouped}(?:{point}\d*)?)"
    fraction = rf"(?:\d+|{grouped}){point}\d+"  # (1) and 60- are labels, not negatives
    texts = _replaced(_replaced(texts, BOUND, ""), r"^-([$€£¥])", r"\1-")
    texts = pc.ascii_trim(_replaced(texts, UNIT, ""), " ")
    valid = matching(texts, rf"[+-]?{amount}|\({fraction}\)|{fraction}-")
    texts = _replaced(pc.if_else(valid, texts, None), rf"{group}|[ '’]|^\+", "")
    return _replaced(texts, r"^\((.*)\)$|^(.*)-$", r"-\1\2")


def day_numbers(texts: pa.Array) -> pa.Array:
    """Dates written as 20240131, or as a spreadsheet's count of days."""
    compact = dates(_replaced(texts, r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3"), dayfirst=True)
    days = numbers(pc.if_else(matching(texts, r"\d{5}(?:\.\d+)?"), texts, None), ".")
    seconds = pc.round(pc.multiply(pc.subtract(days, _DAYS_BEFORE_1970), 86400)).cast(pa.int64())
    return pc.coalesce(compact, seconds.cast(pa.timestamp("s")).cast(MOMENT))


def units(texts: pa.Array) -> pa.Array:
    """The unit of each number that has one."""
    adorned = pc.not_equal(pc.ascii_trim(texts, "0123456789.,-"), "")
    if not adorned.true_count:
        return pa.nulls(len(texts), pa.string())
    bare = _replaced(_replaced(pc.if_else(adorned, texts, None), BOUND, ""), "^-", "")
    return pc.ascii_trim(pc.struct_field(pc.extract_regex(bare, f"(?P<unit>{UNIT})"), 0), " ")


def clock_seconds(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    """The seconds since midnight of numbers such as 173005, and NaN for any others."""
    numbers = np.where(np.isfinite(numbers), numbers, -1)
    hour, minute, second = numbers // 10_000, numbers // 100 % 100, numbers % 100
    is_valid = (numbers >= 0) & (numbers % 1 == 0) & (hour < 24) & (minute < 60) & (second < 60)
    return np.where(is_valid, 3600 * hour + 60 * minute + second, np.nan)


def spans(texts: pa.Array) -> pa.Array:
    """Durations, and times of day as the time since midnight."""
    parsed = _extracted(texts, _TIME, _since_midnight, CLOCK)
    for pattern in _SPANS:
        if parsed.null_count:
            parsed = pc.coalesce(parsed, _extracted(texts, pattern, _span, CLOCK))
    return parsed


def utc_offsets(texts: pa.Array) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The minutes by which each date is ahead of UTC, if it says so, and whether it names UTC."""
    parts = pc.extract_regex(texts, _OFFSET)
    sign = np.where(np.asarray(pc.equal(parts.field("sign"), "-")), -1, 1)
    minutes = sign * (60 * _figures(parts, "hour") + _figures(parts, "minute"))
    is_utc = np.asarray(pc.not_equal(parts.field("utc"), ""))
    return np.where(np.asarray(parts.is_valid()), minutes, np.nan), is_utc


def dates(texts: pa.Array, dayfirst: bool) -> pa.Array:
    """Dates with or without a time. `dayfirst` says how to read the likes of 01/02/2024."""
    first, second = (_DAY, _MONTH) if dayfirst else (_MONTH, _DAY)
    parsed = pa.nulls(len(texts), MOMENT)
    texts = pc.if_else(matching(texts, _VERSION), "", texts)
    if not pc.match_substring_regex(texts, r"\d[-/.,年 A-Za-z].*\d").true_count:
        return parsed
    for form in [*_UNMISTAKABLE_DATES, rf"{first}(?:[-/]|\. ?){second}(?:[-/]|\. ?){_YEAR}"]:
        pattern = rf"{_WEEKDAY}{form}(?:(?:t|,? +|:){_TIME})?"
        parsed = pc.coalesce(parsed, _extracted(texts, pattern, _moments, MOMENT))
        if not parsed.null_count:
            break
    return parsed


def _extracted(
    texts: pa.Array, pattern: str, build: Callable[[pa.StructArray], pa.Array], kind: pa.DataType
) -> pa.Array:
    found = matching(texts, f"(?i){pattern}")
    if not found.true_count:
        return pa.nulls(len(texts), kind)
    parts = pc.extract_regex(pc.ascii_lower(texts.filter(found)), f"^{pattern}$")
    return build(parts).take(pa.array(np.asarray(found).cumsum() - 1, mask=~np.asarray(found)))


def _figures(parts: pa.StructArray, name: str) -> NDArray[np.float64]:
    return np.asarray(pc.utf8_lpad(parts.field(name), 1, "0").cast(pa.float64()))


def _since_midnight(parts: pa.StructArray) -> pa.Array:
    hour, minute, second = (_figures(parts, name) for name in ("hour", "minute", "second"))
    half = parts.field("half").to_numpy(zero_copy_only=False)
    hour = np.where((half != "") & (hour <= 12), hour % 12 + 12 * (half == "p"), hour)
    seconds = 3600 * hour + 60 * minute + second
    valid = (minute < 60) & (second < 61) & (seconds <= 86400)
    return pa.array(np.round(seconds * 1e6).astype(np.int64), CLOCK, mask=~valid)


def _span(parts: pa.StructArray) -> pa.Array:
    sizes = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}
    micros = np.round(sum(_figures(parts, name) * size for name, size in sizes.items()) * 1e6)
    fits = np.abs(micros) < 2**62
    return pa.array(np.where(fits, micros, 0).astype(np.int64), CLOCK, mask=~fits)


def _moments(parts: pa.StructArray) -> pa.Array:
    year = _figures(parts, "year")
    year = year + np.select([year < 69, year < 100], [2000, 1900])  # as POSIX reads 68 and 69
    named = pc.add(pc.index_in(parts.field("month"), pa.array(_MONTHS)), 1).cast(pa.string())
    month = np.asarray(pc.coalesce(named, parts.field("month")).cast(pa.int64()))
    calendar = pd.DataFrame({"year": year, "month": month, "day": _figures(parts, "day")})
    days = pa.array(pd.to_datetime(calendar, errors="coerce")).cast(MOMENT)
    return pc.add(days, _since_midnight(parts))


# Each kind of value, with its parser or with two rivals that may read one text in two ways.
PARSERS: dict[str, tuple[Parser, ...]] = {
    "number": (partial(numbers, decimal="."), partial(numbers, decimal=",")),
    "truth": (truths,),
    "duration": (spans,),
    "date": (partial(dates, dayfirst=True), partial(dates, dayfirst=False)),
}
