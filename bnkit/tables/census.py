"""A small summary of a raw piece. Summed over the pieces, it says what each column holds."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bnkit.kernels.codes import occurrences
from bnkit.labels import Label
from bnkit.tables.options import ReadOptions
from bnkit.tables.parsing import DAY_NUMBER, PARSERS, UNIT, matching
from bnkit.tables.raw import DECLARED, Remarks, codes_of, encoded, is_text, union
from bnkit.tables.spellings import is_gap, missing_codes, missing_numbers, plain_texts
from bnkit.threads import in_parallel

MOST_WORDS = 50_000  # distinct texts listed in a column
MOST_VALUES = 256  # distinct numbers, dates or times listed in a column
EXACT_IN_A_FLOAT = 2**53
KINDS = ("word", *PARSERS)

Value = TypeVar("Value")
_Traits = tuple[np.ndarray, list[tuple[str, np.ndarray]]]


@dataclass(frozen=True)
class Tally:
    """The cells of a column that share a trait."""

    cells: int = 0
    example: str = ""
    texts: Mapping[str, int] | None = field(default_factory=dict)  # None once there are too many
    most: int = 0

    def __bool__(self) -> bool:
        return self.cells > 0

    def __add__(self, other: "Tally") -> "Tally":
        texts = None
        if self.texts is not None and other.texts is not None:
            texts = _merged(self.texts, other.texts, int.__add__)
        most = max(self.most, other.most)
        example = min(filter(None, (self.example, other.example)), default="")
        listed = texts if texts is not None and len(texts) <= most else None
        return Tally(self.cells + other.cells, example, listed, most)


@dataclass(frozen=True)
class ColumnCensus:
    """A column's tallies by trait. Every cell but a gap is of one of the KINDS.

    Of a kind's two parsers, "number 0" counts what only the first reads, "number 1" what only
    the second reads, and "number ?" what they read differently. Numbers may be "padded"
    (01), "long" (past a float's digits), "huge" (past an integer's) or a "day number" (20240131),
    and have a "unit %" or, by each parser, a "fraction 0" or "fraction 1".
    Words may be "code" (2A).
    """

    tallies: Mapping[str, Tally] = field(default_factory=dict)
    declared: tuple[str, ...] = ()  # the states in order, where the file lists them

    def __getitem__(self, trait: str) -> Tally:
        return self.tallies.get(trait, Tally())

    def __add__(self, other: "ColumnCensus") -> "ColumnCensus":
        tallies = _merged(self.tallies, other.tallies, Tally.__add__)
        return ColumnCensus(tallies, union(self.declared, other.declared))

    @property
    def units(self) -> list[str]:
        return [trait.removeprefix("unit ") for trait in self.tallies if trait.startswith("unit ")]


@dataclass(frozen=True)
class Census:
    """Adds with `+`, and `Census()` is the census of no rows."""

    rows: int = 0
    columns: Mapping[str, ColumnCensus] = field(default_factory=dict)
    remarks: Remarks = field(default_factory=Remarks)

    def __add__(self, other: "Census") -> "Census":
        columns = _merged(self.columns, other.columns, ColumnCensus.__add__)
        return Census(self.rows + other.rows, columns, self.remarks + other.remarks)


def take_census(piece: pa.Table, options: ReadOptions) -> Census:
    def survey(named: tuple[pa.Field, pa.ChunkedArray]) -> ColumnCensus:
        heading, column = named
        codes = missing_codes(options.missing, heading.name)
        if is_text(column.type):
            return _survey_texts(encoded(column), codes, heading.metadata == DECLARED)
        return _survey_values(without_codes(column, codes))

    columns = in_parallel(survey, zip(piece.schema, piece.columns))
    return Census(len(piece), dict(zip(piece.column_names, columns)), Remarks.of(piece))


def kind_of(kind: pa.DataType) -> str:
    """The kind in PARSERS of a column that its file has already typed."""
    return {"bool": "truth", "timestamp[us]": "date", "duration[us]": "time"}.get(
        str(kind), "number"
    )


def without_codes(column: pa.ChunkedArray, codes: list[Label]) -> pa.ChunkedArray:
    """A typed column, with gaps for the numbers declared missing."""
    numbers = missing_numbers(codes)
    if not numbers or kind_of(column.type) != "number":
        return column
    coded = pc.is_in(column.cast(pa.float64(), safe=False), pa.array(numbers))
    return pc.if_else(coded, None, column)


def _merged(
    first: Mapping[str, Value], second: Mapping[str, Value], add: Callable[[Value, Value], Value]
) -> dict[str, Value]:
    merged = dict(first)
    for key, value in second.items():
        merged[key] = add(merged[key], value) if key in merged else value
    return merged


def _survey_values(column: pa.ChunkedArray) -> ColumnCensus:
    filled = len(column) - column.null_count
    if not filled:
        return ColumnCensus()
    counts = Counter({kind_of(column.type): filled})
    if pa.types.is_floating(column.type):
        counts["fraction 0"] = counts["fraction 1"] = filled
    elif pa.types.is_integer(column.type):
        for values in map(np.asarray, pc.drop_null(column).chunks):
            if len(values) and max(-int(values.min()), values.max()) >= EXACT_IN_A_FLOAT:
                counts["long"] += int((np.abs(values) >= EXACT_IN_A_FLOAT).sum())
    return ColumnCensus({trait: Tally(cells, texts=None) for trait, cells in counts.items()})


def _survey_texts(column: pa.DictionaryArray, codes: list[Label], declared: bool) -> ColumnCensus:
    texts = column.dictionary
    counts = occurrences(codes_of(column), len(texts))
    if len(texts) <= MOST_VALUES:
        order = np.asarray(pc.array_sort_indices(texts))
        known, traits = _remembered_traits(tuple(texts.take(order).to_pylist()), tuple(codes))
    else:
        order = np.arange(len(texts))
        known, traits = _known_traits(texts, codes)
    states = tuple(texts.take(np.sort(order[known])).to_pylist()) if declared else ()
    tallies = {}
    for trait, places in traits:
        if len(positions := order[places][counts[order[places]] > 0]):
            most = MOST_WORDS if trait == "word" else MOST_VALUES if trait in PARSERS else 0
            sharing, cells = texts.take(positions), counts[positions]
            listed = dict(zip(sharing.to_pylist(), cells.tolist())) if len(cells) <= most else None
            tallies[trait] = Tally(int(cells.sum()), pc.min(sharing).as_py(), listed, most)
    return ColumnCensus(tallies, states)


@lru_cache(maxsize=1024)
def _remembered_traits(texts: tuple[str, ...], codes: tuple[Label, ...]) -> _Traits:
    """Piece after piece of a large table brings the same few texts."""
    return _known_traits(pa.array(texts, pa.string()), codes)


def _known_traits(texts: pa.Array, codes: Sequence[Label]) -> _Traits:
    """The positions of the texts that are not gaps, and of those with each trait."""
    plain = plain_texts(texts)
    known = np.flatnonzero(~np.asarray(is_gap(plain, codes)) & np.asarray(texts.is_valid()))
    return known, [found for found in _traits(plain.take(known), known) if len(found[1])]


def _traits(plain: pa.Array, positions: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Each trait with the positions of the texts that have it."""
    for kind, parsers in PARSERS.items():
        if not len(plain):
            return
        readings = [parse(plain) for parse in parsers]
        read = [np.asarray(reading.is_valid()) for reading in readings]
        parsed = np.logical_or.reduce(read)
        if not parsed.any():
            continue
        yield kind, positions[parsed]
        if len(parsers) == 2:
            yield f"{kind} 0", positions[read[0] & ~read[1]]
            yield f"{kind} 1", positions[read[1] & ~read[0]]
            yield f"{kind} ?", positions[_true(pc.not_equal(*readings))]
        if kind == "number":
            for trait, has in _number_traits(plain, readings):
                yield trait, positions[parsed & has]
        plain, positions = plain.filter(~parsed), positions[~parsed]
    yield "word", positions
    lettered = _true(matching(plain, r"[0-9A-Za-z]*\d[0-9A-Za-z]*"))
    yield "code", positions[lettered & ~_true(pc.match_substring_regex(plain, "[a-z]{3}"))]


def _number_traits(plain: pa.Array, readings: list[pa.Array]) -> Iterator[tuple[str, np.ndarray]]:
    values, rivals = (np.asarray(pc.coalesce(*order)) for order in (readings, readings[::-1]))
    long = np.abs(values) >= EXACT_IN_A_FLOAT
    digits = _matching_among(plain, long, r"[+-]?\d+(\.0*)?")
    for reading, numbers in enumerate([values, rivals]):
        yield f"fraction {reading}", (numbers != np.floor(numbers)) | (long & ~digits)
    yield "padded", _matching_among(plain, _true(pc.starts_with(plain, "0")), r"0\d+")
    could_be_days = ((values >= 2e4) & (values < 6e4)) | ((values >= 19e6) & (values < 21e6))
    yield "day number", _matching_among(plain, could_be_days, DAY_NUMBER)
    adorned = ~_true(pc.equal(pc.ascii_trim(plain, "0123456789.,-"), ""))
    if pc.match_substring_regex(plain.filter(adorned), UNIT).true_count:
        found = pc.struct_field(pc.extract_regex(plain, f"(?P<unit>{UNIT})"), "unit")
        units = pc.ascii_trim(found, " ")
        for unit in units.drop_null().unique():
            yield f"unit {unit}", _true(pc.equal(units, unit))
    yield "long", long & digits
    yield "huge", (np.abs(values) >= 2.0**63) & digits


def _matching_among(plain: pa.Array, suspects: np.ndarray, pattern: str) -> np.ndarray:
    found = suspects.copy()
    found[suspects] = _true(matching(plain.filter(suspects), pattern))
    return found


def _true(mask: pa.Array) -> np.ndarray:
    return np.asarray(mask.fill_null(False))
