"""Deciding from a table's summaries how each of its columns is read."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from bnkit.data.column import Origin
from bnkit.data.parsing import PARSERS
from bnkit.data.readers.options import ReadOptions, option
from bnkit.data.reading import CLOCK_DIGITS, Reading, is_zone, restorer
from bnkit.data.spellings import code_numbers, main_spellings, plain_texts, tidy
from bnkit.data.summary import MAX_WHOLE_STATES, ColumnSummary, Tally
from bnkit.errors import BnkitError
from bnkit.labels import Label, listing, natural_order, spelling

_FEW_STATES = 12  # up to this many numbers can stand beside a word as states
_FEW_STRAYS = 3  # different words among numbers
_CELLS_PER_SLIP = 50
_DATE_NAME = re.compile(r"(?i:(?<![a-z])(date|datum|fecha)(?![a-z]))|Date|日期")
_CLOCK_NAME = re.compile(r"(?i)time|hora|heure|hrmn|hhmm|zeit|时间")
_SURELY_CLOCK = 50  # different numbers that are all valid as hhmmss
_DURATION_NAME = re.compile(r"(?i)dur(ation|ee|ée|a[cç])|dauer|elapsed|delay|wait|length|时长")
_AS_WRITTEN = f"{option('text')} keeps the column as written"


class Decisions:
    """The readings of a table's columns, and the notices that a user should get of them."""

    def __init__(self, summaries: Mapping[str, ColumnSummary], options: ReadOptions) -> None:
        self._summaries, self._options = summaries, options
        self._kinds = {name: _kind(summary) for name, summary in summaries.items()}
        self.notices: list[str] = []

    def reading(self, name: str) -> Reading:
        summary, kind = self._summaries[name], self._kinds[name]
        reading = self._options.reading(name)
        if summary.origins == {Origin.FRAME} and len(summary.types) == 1:
            (dtype,) = summary.types
            reading = replace(reading, dtype=dtype) if restorer(dtype) else reading
        if not reading.verbatim and (unit := _clock_unit(name, summary)):
            self.notices.append(f"Read the numbers in {name!r} as times of day ({unit}).")
            return replace(reading, kind="time", unit=unit)
        if kind == "text" or reading.verbatim:
            self._report_merges(name, states_of(summary, reading)[1])
            return reading
        reading = replace(reading, kind=kind, gaps=reading.gaps + self._strays(name))
        if kind == "number":
            return self._of_numbers(name, reading)
        if kind == "date":
            zones = [zone for zone in summary.named("zone") if is_zone(zone)]
            return self.settled(name, replace(reading, zone=zones[0] if len(zones) == 1 else None))
        if kind == "duration" and not _are_times_of_day(name, summary):
            unit = "h" if summary["hours long"] else "min" if summary["minutes long"] else "s"
            return replace(reading, unit=unit)
        return reading if kind == "truth" else replace(reading, kind="time")

    def settled(self, name: str, reading: Reading) -> Reading:
        """The reading with its decimal mark or order of dates: as the options say, or else as it
        was in training, or else as this column or the table's others show."""
        kind, summary, options = reading.kind, self._summaries[name], self._options
        if kind == "number" and options.decimal is not None:
            return replace(reading, decimal=options.decimal, marks=".,")
        if kind == "date" and options.dayfirst is not None:
            return replace(reading, dayfirst=options.dayfirst)
        example, shown = tidy(summary[f"{kind} ?"].example), _parsers_shown([summary], kind)
        trained = _parser_in_training(reading, summary, example)
        if trained is not None:
            if not example or shown != {1 - trained}:
                return reading
            raise BnkitError(
                f"The {kind}s in {name!r} are written differently from those in training, so "
                f"{example!r} could {_doubt(kind)}."
            )
        if example and not shown:
            shown = self._shown_by_others(kind, summary, example)
        if example and len(shown) != 1:
            raise BnkitError(f"In the column {name!r}, {example!r} could {_doubt(kind)}.")
        if len(shown) != 1:
            return reading
        if kind == "date":
            return replace(reading, dayfirst=shown == {0})
        marks = "".join(sorted(summary.named("mark")))
        return replace(reading, decimal=".,"[shown.pop()], marks=marks)

    def _shown_by_others(self, kind: str, summary: ColumnSummary, example: str) -> set[int]:
        if {"$", "£", "¥"}.intersection(summary.named("unit")) and "," in example:
            return {0}
        peers = (own for name, own in self._summaries.items() if self._kinds[name] == kind)
        # By custom 01.02.2024 starts with the day, and 1.234 is small unless among semicolons.
        is_customary = "." in example[:6] and not (
            kind == "number" and Origin.SEMICOLONS in summary.origins
        )
        if is_customary and kind == "number" and Origin.SHEET in summary.origins:
            return {0}
        return _parsers_shown(peers, kind) | ({0} if is_customary else set())

    def _of_numbers(self, name: str, reading: Reading) -> Reading:
        summary = self._summaries[name]
        if not summary["written"]:
            return reading
        days = summary["day number"]
        if days.cells == summary["number"].cells and _DATE_NAME.search(name):
            self.notices.append(f"Read the numbers in {name!r}, such as {days.example}, as dates.")
            return replace(reading, kind="date")
        unit = next(iter(summary.named("unit")), None)
        if unit:
            self.notices.append(f"Read {name!r} as numbers, without the unit {unit!r}.")
        if bound := summary["bound"].example:
            self.notices.append(f"Read bounds such as {bound!r} in {name!r} as their numbers.")
        reading = self.settled(name, replace(reading, unit=unit))
        self._report_merges(name, _equal_fractions(summary["number"], reading))
        return reading

    def _strays(self, name: str) -> tuple[Label, ...]:
        """The words that stand for a gap among a column's values, if they are few."""
        kind = self._kinds[name]
        if not (strays := _strays(self._summaries[name], kind)):
            return ()
        words = sorted(strays.counts or [strays.example], key=str)
        self.notices.append(
            f"Took {strays.cells:,} cell{'s' * (strays.cells > 1)} among the "
            f"{'time' if kind == 'duration' else kind}s in {name!r} as missing: "
            f"{listing(words, 5)}; {_AS_WRITTEN}."
        )
        return tuple(words) if strays.distinct <= _FEW_STRAYS else ()

    def _report_merges(self, name: str, merged: list[list[str]]) -> None:
        if merged:
            shown = "; ".join(" = ".join(map(repr, group[:4])) for group in merged[:3])
            more = f" and {len(merged) - 3:,} more" if len(merged) > 3 else ""
            self.notices.append(f"Merged spellings in {name!r}: {shown}{more}; {_AS_WRITTEN}.")


def states_of(
    summary: ColumnSummary, reading: Reading
) -> tuple[dict[Label, Label], list[list[str]]]:
    """The state of each listed label, in the states' order, and the spellings that are merged."""
    labels = summary.labels or {}
    if summary.declared and labels.keys() <= set(summary.declared):
        return dict(zip(summary.declared, summary.declared)), []
    states: dict[Label, Label] = dict(zip(labels, labels))
    merged: list[list[str]] = []
    if summary.origins - {Origin.FRAME} and reading.kind == "text" and not reading.verbatim:
        main, merged = main_spellings({str(label): count for label, count in labels.items()})
        states = {label: main[str(label)] for label in labels}
    ranks = {state: rank for rank, state in enumerate(natural_order(set(states.values())))}
    return dict(sorted(states.items(), key=lambda item: ranks[item[1]])), merged


def recalled(remembered: Reading | None, reading: Reading, summary: ColumnSummary) -> Reading:
    """How `read_table` read a frame's column, as far as that still fits what the column holds."""
    spans = {"time", "duration"}
    if remembered is None or not (
        remembered.kind == reading.kind
        or (summary.declared and (remembered.recode or remembered.other))
        or ({remembered.kind, reading.kind} <= spans and not summary["outside a day"])
    ):
        return reading
    held = {spelling(str(label)) for label in summary.labels or ()} if remembered.gaps else set()
    numbers = np.empty(0) if summary.numbers is None else summary.numbers.values
    gaps = tuple(
        code
        for code in remembered.gaps
        if spelling(str(code)) not in held and not np.isin(code_numbers([code]), numbers).any()
    )
    kind = reading.kind if summary.declared else remembered.kind
    return replace(remembered, kind=kind, gaps=gaps, dtype=reading.dtype)


def _kind(summary: ColumnSummary) -> str:
    if summary.origins <= {Origin.FRAME} or summary.declared:
        return summary.kinds[0] if len(summary.kinds) == 1 else "text"
    kind = max((*PARSERS, "time"), key=lambda kind: summary[kind].cells)
    if kind == "number" and _holds_codes(summary):
        return "text"
    strays = _strays(summary, kind)
    return kind if not strays or (kind != "truth" and _are_slips(strays, summary[kind])) else "text"


def _holds_codes(summary: ColumnSummary) -> bool:
    """Whether reading a column as numbers would lose some of its meaning."""
    numbers = summary["number"]
    loses_digits = summary["huge"] or (summary["long"] and numbers.cells < summary.rows)
    is_coded = summary["padded"] or summary["code"] or loses_digits
    is_scale = summary["bound"] and numbers.distinct <= MAX_WHOLE_STATES  # as in 0, 1, 2, 3+
    return (
        bool(is_scale or (is_coded and not summary["fraction 0"])) or len(summary.named("unit")) > 1
    )


def _strays(summary: ColumnSummary, kind: str) -> Tally:
    same = {"time", "duration"} if kind in ("time", "duration") else {kind}
    return sum((summary[other] for other in summary.kinds if other not in same), Tally())


def _are_slips(strays: Tally, values: Tally) -> bool:
    """Whether the odd cells among values are mistakes, and not states as in 2, 4, more."""
    if strays.cells > values.cells:
        return False
    are_few = strays.distinct <= _FEW_STRAYS
    if values.distinct <= _FEW_STATES:
        return are_few and values.distinct >= 4 * strays.cells
    return are_few or _CELLS_PER_SLIP * strays.cells <= values.cells


def _clock_unit(name: str, summary: ColumnSummary) -> str | None:
    """How a column writes times of day as bare digits, if it does."""
    is_named = _CLOCK_NAME.search(name) and not _DURATION_NAME.search(name)
    for unit in CLOCK_DIGITS:
        if summary[f"{unit} after noon"] and summary[unit].cells == summary.filled.cells:
            least = _FEW_STATES if is_named else _SURELY_CLOCK if unit == "hhmmss" else np.inf
            is_date = summary["day number"].cells == summary.filled.cells
            return unit if summary.filled.distinct > least and not is_date else None
    return None


def _are_times_of_day(name: str, summary: ColumnSummary) -> bool:
    """Times of day stay within one, and some of them come after six in the morning."""
    is_within = _CELLS_PER_SLIP * summary["outside a day"].cells <= summary["duration"].cells
    return is_within and bool(summary["hours long"]) and not _DURATION_NAME.search(name)


def _equal_fractions(numbers: Tally, reading: Reading) -> list[list[str]]:
    """Texts such as 1.1 and 1.10, which are one number but may be two codes."""
    texts = list(map(str, numbers.counts or ()))
    values = PARSERS["number"][reading.decimal == ","](plain_texts(pa.array(texts, pa.string())))
    spellings: dict[float, dict[str, None]] = {}
    for text, value in zip(texts, values.to_pylist()):
        if value is not None and value % 1:
            spellings.setdefault(value, {})[tidy(text)] = None
    return [sorted(own) for own in spellings.values() if len(own) > 1]


def _parsers_shown(summaries: Iterable[ColumnSummary], kind: str) -> set[int]:
    """Which of a kind's two parsers some cell needs."""
    return {parser for own in summaries for parser in (0, 1) if own[f"{kind} {parser}"]}


def _parser_in_training(reading: Reading, summary: ColumnSummary, example: str) -> int | None:
    """Training says nothing of a mark that it never saw, in a file of the other convention."""
    if reading.kind == "date":
        return None if reading.dayfirst is None else int(not reading.dayfirst)
    mark = "." if "." in example else ","
    other = Origin.SEMICOLONS if reading.decimal == "." else Origin.COMMAS
    is_typed = mark == "." and Origin.SHEET in summary.origins
    if (
        reading.decimal is None
        or is_typed
        or (mark not in reading.marks and other in summary.origins)
    ):
        return None
    return ".,".index(reading.decimal)


def _doubt(kind: str) -> str:
    if kind == "number":
        return f"hold a decimal mark or a thousands mark; set {option('decimal')} to '.' or ','"
    return f"have the day or the month first; say which with {option('dayfirst')}"
