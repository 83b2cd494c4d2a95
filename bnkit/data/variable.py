"""A named variable with labelled states, and how a column's values become its codes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnkit.data.column import Column, as_list
from bnkit.data.deciding import Decisions
from bnkit.data.readers.options import ReadOptions
from bnkit.data.reading import Reading, implied_reading, kind_of, restorer
from bnkit.data.spellings import ESCAPED, GAP_WORDS, code_spellings
from bnkit.data.summary import ColumnSummary
from bnkit.errors import BnkitError, LimitError
from bnkit.labels import Label, Lookup, listing, plain, spelling

MAX_STATES = 10_000
BLANK = "(blank)"
GAP, UNSEEN, UNREADABLE = -1, -2, -3  # the last is no number or date, where those belong


@dataclass(frozen=True)
class Variable:
    """A discrete variable, which remembers how its column is read.

    Parameters
    ----------
    name : str
        As queries and tables spell it.
    states : tuple of labels
    cuts : tuple of float, optional
        It is then binned: state i holds the numbers from cuts[i - 1] up to, but not including,
        cuts[i].
    blank : bool
        A gap is an answer, and is the last state.
    unknown : tuple of labels
        Values that count as gaps, such as a code of -1.
    reading : Reading, optional
        What fitting learned of the column: its kind, decimal mark, unit, order of dates and time
        zone. By default, what the states imply. It takes no part in comparisons.

    Examples
    --------
    >>> import bnkit
    >>> age = bnkit.Variable("age", ("young", "old"), cuts=(65,), unknown=(-1,))
    >>> age.encode([30, "70", -1]).tolist()
    [0, 1, -1]
    """

    name: str
    states: tuple[Label, ...]
    cuts: tuple[float, ...] | None = None
    blank: bool = False
    unknown: tuple[Label, ...] = ()
    reading: Reading | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        check_state_count(self.name, len(self.states))
        if not self.states or len(set(self.states)) < len(self.states):
            raise BnkitError(f"{self.name!r} needs distinct states, not [{listing(self.states)}].")
        if self.cuts is not None and (
            len(self.cuts) + 1 + self.blank != len(self.states)
            or not all(low < high for low, high in pairwise((-np.inf, *self.cuts, np.inf)))
        ):
            raise BnkitError(
                f"The cuts of {self.name!r} must rise, and be one fewer than its bins."
            )

    @classmethod
    def from_json(cls, name: str, data: Mapping[str, Any]) -> Self:
        states, unknown = data["states"], data.get("unknown", [])
        if not all(isinstance(label, Label) for label in states + unknown):
            raise BnkitError(f"The states of {name!r} must be text, numbers or booleans.")
        cuts = tuple(map(float, data["cuts"])) if "cuts" in data else None
        reading = Reading.from_json(data["reading"]) if "reading" in data else None
        return cls(name, tuple(states), cuts, bool(data.get("blank")), tuple(unknown), reading)

    def to_json(self) -> dict[str, Any]:
        """Everything but the name, leaving out the defaults."""
        data: dict[str, Any] = {"states": list(self.states)}
        if self.cuts is not None:
            data["cuts"] = list(self.cuts)
        if self.unknown:
            data["unknown"] = list(self.unknown)
        if self.reading not in (None, self._implied_reading):
            data["reading"] = replace(self.reader, gaps=()).to_json()
        return data | ({"blank": True} if self.blank else {})

    @property
    def kind(self) -> str:
        if self.cuts is not None:
            return "binned"
        return "tick-box" if self.blank and len(self.states) == 2 else "states"

    @property
    def gap_code(self) -> int:
        return len(self.states) - 1 if self.blank else GAP

    @cached_property
    def reader(self) -> Reading:
        """The reading in full, with the codes for gaps."""
        return replace(self.reading or self._implied_reading, gaps=self.unknown)

    @property
    def column(self) -> str:
        """The column that it is read from."""
        return self.reader.column or self.name

    @property
    def values(self) -> list[Any]:
        """The states, in the type that they came in."""
        restore = restorer(self.reader.dtype or "")
        if restore is None or self.cuts is not None or self.reader.part:
            return list(self.states)
        return [state if state == BLANK else restore(state) for state in self.states]

    @cached_property
    def index(self) -> "pd.Index[Any]":
        mixed = len({type(state) for state in self.states}) > 1
        return pd.Index(self.states, dtype=object if mixed else None, name=self.name)

    def require_classes(self) -> None:
        """Refuse a variable that cannot be a target."""
        if any(isinstance(state, float) for state in self.states):
            raise BnkitError(
                f"Unknown label type: continuous. {self.name!r} holds {listing(self.states, 3)}; "
                "a target needs classes, so cut it into some first."
            )
        if self.states == (BLANK,):
            raise BnkitError(f"{self.name!r} is missing in every row; a target needs two classes.")
        if len(self.states) < 2:
            raise BnkitError(
                f"{self.name!r} has only one class, {self.states[0]!r}; a target needs two."
            )

    def with_states(self, labels: Iterable[Any]) -> Self:
        """The variable, with those of the labels that it lacks added."""
        unseen = (label for label in labels if self._find(label, frozenset()) == UNSEEN)
        new = dict.fromkeys(
            dict(self.reader.recode).get(str(label), plain(label)) for label in unseen
        )
        known = len(self.states) - self.blank
        return replace(self, states=(*self.states[:known], *new, *self.states[known:]))

    def read_as(self, reading: Reading) -> Self:
        """The variable with another reading, whose codes for gaps join its own."""
        unknown = tuple(dict.fromkeys([*self.unknown, *reading.gaps]))
        return replace(self, unknown=unknown, reading=replace(reading, gaps=()))

    def code(self, value: Any) -> int:
        """The code of one value that a user named. An unknown state is an error."""
        code = None if self.unknown else self._states.find_exact(value)
        if code is None:
            column, variable = _column_of([value]), self
            if self.reader.other:  # a slip in evidence is no rare state
                variable = self.read_as(replace(self.reader, other=None))
            if isinstance(value, str) and self.reader.kind in ("number", "date"):
                summaries = {self.name: ColumnSummary.of(column, parse=True)}
                reading = Decisions(summaries, ReadOptions()).settled(self.name, variable.reader)
                variable = self.read_as(reading)
            code = int(variable.encode_column(column, frozenset())[0])
        if code < GAP:
            raise BnkitError(
                f"{self.name!r} has no state {plain(value)!r}; it has {listing(self.states)}."
            )
        return code

    def encode(self, values: Sequence[Any] | NDArray[Any]) -> NDArray[np.int16]:
        """The code of each value: -1 for a gap, and -2 for one that matches no state."""
        return self.encode_column(_column_of(values)).clip(UNSEEN).astype(np.int16)

    def encode_column(self, column: Column, gap_words: frozenset[str] = GAP_WORDS) -> NDArray[Any]:
        """Each row's code, which depends on that row's cell and this variable alone."""
        if column.codes is None and self.cuts is None and self.reader.part is None:
            column = Column(*column.coded(), origin=column.origin)
        if column.codes is not None and self._has_states(column.values):
            return column.codes
        if self.reader.kind == "text":
            codes = self._label_codes(column.values, gap_words)
        else:
            codes = self._value_codes(column, gap_words)
        return column.by_row(codes, self.gap_code)

    def decode(self, codes: NDArray[Any]) -> "pd.Categorical[Any]":
        return pd.Categorical.from_codes(codes, dtype=self._dtype, validate=False)

    @cached_property
    def _dtype(self) -> pd.CategoricalDtype:
        return pd.CategoricalDtype(self.index.rename(None))

    @property
    def _implied_reading(self) -> Reading:
        return implied_reading(self.states[: len(self.states) - self.blank], self.cuts is not None)

    @cached_property
    def _states(self) -> Lookup:
        return Lookup(self.states)

    @cached_property
    def _recoded(self) -> Lookup:
        return Lookup([cell for cell, _ in self.reader.recode])

    def _has_states(self, values: pd.Index) -> bool:
        """Whether these values' positions are their codes already."""
        is_plain = not (self.blank or self.unknown) and len(values) <= len(self.states)
        return is_plain and tuple(as_list(values)) == self.states[: len(values)]

    def _find(self, value: Any, gap_words: frozenset[str]) -> int:
        """A state as written comes before a word for a gap, and that before other spellings."""
        if not isinstance(value, str) and pd.isna(value) is True:
            return self.gap_code
        if self.unknown and spelling(str(plain(value))) in code_spellings(self.unknown):
            return self.gap_code
        code = self._states.find_exact(value)
        if code is None and self.reader.recode and (at := self._recoded.find(value)) is not None:
            value = self.reader.recode[at][1]
            code = self._states.find_exact(value)
        if code is None and isinstance(value, bytes):  # as pandas spells them
            code = self._states.find_exact(str(value))
        if code is None and isinstance(value, str):
            if re.match(ESCAPED, value):
                return self._find(value[1:], gap_words)
            if self.reader.verbatim:
                return UNSEEN if value.strip() else self.gap_code
            if spelling(value) in gap_words:
                return self.gap_code
        code = self._states.find(value) if code is None else code
        if code is None and self.reader.other:
            code = self._states.find_exact(self.reader.other)
        return UNSEEN if code is None else code

    def _label_codes(self, values: pd.Index, gap_words: frozenset[str]) -> NDArray[np.int16]:
        codes = np.array([self._find(value, gap_words) for value in values.tolist()], np.int16)
        kind, is_unseen = kind_of(values), codes == UNSEEN
        if kind != "text" and self.reader.kind == "text" and is_unseen.any():
            spelled = self._states_as("duration" if kind == "time" else kind)
            cells = Reading("duration" if kind == "time" else kind).read(Column(values[is_unseen]))
            codes[is_unseen] = [spelled.get(value, UNSEEN) for value in cells.values.tolist()]
        return codes

    def _states_as(self, kind: str) -> dict[Any, int]:
        """The codes of the states that spell one value of this kind beyond doubt: 30 is 30 mph."""
        texts = Column(pd.Index([re.sub("[<>]", "?", str(state)) for state in self.states]))
        first = Reading(kind).read(texts).values
        second = Reading(kind, decimal=",", dayfirst=False).read(texts).values
        is_sure = first.notna() & ~first.duplicated(keep=False) & (first == second)
        return dict(zip(first[is_sure].tolist(), np.flatnonzero(is_sure).tolist()))

    def _value_codes(self, column: Column, gap_words: frozenset[str]) -> NDArray[np.int16]:
        measured = self.reader.measure_values(column)
        codes: NDArray[np.int16]
        if self.cuts is None:
            values, positions = measured.coded()
            codes = np.append(self._label_codes(values, gap_words), np.int16(GAP))[positions]
            is_unread = positions < 0
        else:
            numbers = measured.values.to_numpy()
            # In single precision, 0.7 is a little under the cut 0.7.
            cuts = np.array(self.cuts, numbers.dtype if numbers.dtype == np.float32 else float)
            codes = np.searchsorted(cuts, numbers, side="right").astype(np.int16)
            is_unread = np.isnan(numbers)
        if is_unread.any():  # gaps, and labels such as those of the bins
            values, positions = Column(column.values[is_unread]).coded()
            labels = self._label_codes(values, gap_words)
            labels[labels == UNSEEN] = UNREADABLE
            codes[is_unread] = np.append(labels, self.gap_code)[positions]
        return codes


def _column_of(values: Sequence[Any] | NDArray[Any]) -> Column:
    return Column(pd.Index(list(values), dtype=object, tupleize_cols=False).infer_objects())


def check_state_count(name: str, count: int) -> None:
    if count > MAX_STATES:
        raise LimitError(
            f"{name!r} has {count:,} states, and the limit is {MAX_STATES:,}; "
            "if it is an id or free text, leave it out."
        )
