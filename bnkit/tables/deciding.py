"""Deciding from a table's census what each of its columns is."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property

from bnkit.errors import BnkitError, notify
from bnkit.labels import Lookup, listing, natural_order
from bnkit.tables.census import KINDS, Census, ColumnCensus, Tally
from bnkit.tables.cleaning import Cleaner, States, Values
from bnkit.tables.header import UNNAMED
from bnkit.tables.options import ReadOptions, option
from bnkit.tables.parsing import PARSERS, day_numbers
from bnkit.tables.spellings import main_spellings, missing_codes, tidy

FEW_STATES = 12  # up to this many numbers can stand beside a word as states
FEW_STRAYS = 3
_DATE_NAME = re.compile(r"(?i:(?<![a-z])(date|datum|fecha)(?![a-z]))|Date|日期")


def decide(census: Census, options: ReadOptions) -> Cleaner:
    """The cleaner for every piece of a table, from their total census. Notices are given here."""
    if isinstance(options.missing, Mapping):
        names = Lookup(list(census.columns))
        for name in options.missing:
            names.require(name, "column")
    decisions = _Decisions(census, options)
    rules = {name: decisions.rule(name) for name in decisions.kinds}
    for notice in decisions.notices:
        notify(notice)
    return Cleaner(rules)


class _Decisions:
    def __init__(self, census: Census, options: ReadOptions) -> None:
        self._census, self._options = census, options
        self.notices = list(census.remarks.notices)
        self.kinds = {
            name: _kind(column, census.rows)
            for name, column in census.columns.items()
            if any(column[kind] for kind in KINDS) or not UNNAMED.fullmatch(name)
        }

    def rule(self, name: str) -> States | Values:
        column = self._census.columns[name]
        return (
            self._states(name, column) if self.kinds[name] == "word" else self._values(name, column)
        )

    def _states(self, name: str, column: ColumnCensus) -> States:
        counts = dict.fromkeys(column.declared, 0)
        for kind in KINDS:
            counts.update(column[kind].texts or {})
        labels, merged = main_spellings(counts)
        if merged:
            shown = "; ".join(" = ".join(map(repr, group[:4])) for group in merged[:3])
            more = f" and {len(merged) - 3:,} more" if len(merged) > 3 else ""
            self.notices.append(f"Merged spellings in {name!r}: {shown}{more}.")
        declared = dict.fromkeys(labels[text] for text in column.declared)
        others = natural_order(set(labels.values()).difference(declared))
        return States((*declared, *others), labels, missing_codes(self._options.missing, name))

    def _values(self, name: str, column: ColumnCensus) -> Values:
        kind = self.kinds[name]
        if strays := _strays(column, kind):
            self.notices.append(
                f"Took {strays.cells:,} cell{'s' * (strays.cells > 1)} among the {kind}s in "
                f"{name!r} as missing: {listing(sorted(strays.texts or [strays.example]), 5)}."
            )
        if kind == "number" and column.units:
            self.notices.append(f"Read {name!r} as numbers, without the unit {column.units[0]!r}.")
        codes = missing_codes(self._options.missing, name)
        complete = column[kind].cells == self._census.rows
        days = column["day number"]
        if days and days.cells == column[kind].cells and _DATE_NAME.search(name):
            self.notices.append(f"Read the numbers in {name!r}, such as {days.example}, as dates.")
            return Values("date", (day_numbers,), codes, complete, integers=False)
        reading = self._reading(name, kind, column) if column[f"{kind} ?"] else 0
        parsers = PARSERS[kind][::-1] if reading else PARSERS[kind]
        integers = kind == "number" and complete and not column[f"fraction {reading}"]
        return Values(kind, parsers, codes, complete, integers)

    def _reading(self, name: str, kind: str, column: ColumnCensus) -> int:
        """Which of two rival parsers is meant: as told, or as the column or its peers show."""
        decimal, dayfirst = self._options.decimal, self._options.dayfirst
        if kind == "number" and decimal is not None:
            return ".,".index(decimal)
        if kind == "date" and dayfirst is not None:
            return 0 if dayfirst else 1
        example = tidy(column[f"{kind} ?"].example)
        shown = _readings_shown([column], kind)
        if not shown:
            # By custom 01.02.2024 starts with the day, and 1.234 is small unless among semicolons.
            customary = "." in example[:5] and not (
                kind == "number" and self._census.remarks.semicolons
            )
            shown = self._shown_by_table[kind] | ({0} if customary else set())
        if len(shown) == 1:
            return shown.pop()
        doubt = (
            f"hold a decimal mark or a thousands mark; set {option('decimal')} to '.' or ','"
            if kind == "number"
            else f"have the day or the month first; say which with {option('dayfirst')}"
        )
        raise BnkitError(f"In the column {name!r}, {example!r} could {doubt}.")

    @cached_property
    def _shown_by_table(self) -> dict[str, set[int]]:
        columns = self._census.columns
        return {
            kind: _readings_shown((columns[n] for n in self.kinds if self.kinds[n] == kind), kind)
            for kind in PARSERS
        }


def _readings_shown(columns: Iterable[ColumnCensus], kind: str) -> set[int]:
    return {reading for column in columns for reading in (0, 1) if column[f"{kind} {reading}"]}


def _kind(column: ColumnCensus, rows: int) -> str:
    """Which of KINDS a column holds."""
    kind = max(PARSERS, key=lambda kind: column[kind].cells)
    if column.declared or (kind == "number" and _holds_codes(column, rows)):
        return "word"
    strays = _strays(column, kind)
    return kind if not strays or (kind != "truth" and _are_slips(strays, column[kind])) else "word"


def _holds_codes(column: ColumnCensus, rows: int) -> bool:
    """Whether reading a column as numbers would lose some of its meaning."""
    loses_digits = column["huge"] or (column["long"] and column["number"].cells < rows)
    coded = column["padded"] or column["code"] or loses_digits
    return bool(coded and not column["fraction 0"]) or len(column.units) > 1


def _strays(column: ColumnCensus, kind: str) -> Tally:
    return sum((column[other] for other in KINDS if other != kind), Tally())


def _are_slips(strays: Tally, values: Tally) -> bool:
    """Whether the odd cells among values are mistakes, and not states as in 2, 4, more."""
    if strays.cells > values.cells:
        return False
    few = strays.texts is not None and len(strays.texts) <= FEW_STRAYS
    if values.texts is not None and len(values.texts) <= FEW_STATES:
        return few and len(values.texts) >= 4 * strays.cells
    return few or 50 * strays.cells <= values.cells
