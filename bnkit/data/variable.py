"""A named variable with labelled states, and how a column's values become its codes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnkit.errors import BnkitError, LimitError
from bnkit.labels import Label, Lookup, as_number, listing, plain

MAX_STATES = 10_000
BLANK = "(blank)"
GAP, UNSEEN = -1, -2


@dataclass(frozen=True)
class Variable:
    """A discrete variable.

    With `cuts` it is binned: state i holds the numbers from cuts[i - 1] up to, but not including,
    cuts[i]. With `blank`, a gap is an answer, and is the last state. Values in `unknown`, such as
    a code of -1, count as gaps.
    """

    name: str
    states: tuple[Label, ...]
    cuts: tuple[float, ...] | None = None
    blank: bool = False
    unknown: tuple[Label, ...] = ()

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
        return cls(name, tuple(states), cuts, bool(data.get("blank")), tuple(unknown))

    def to_json(self) -> dict[str, Any]:
        """Everything but the name, leaving out the defaults."""
        data: dict[str, Any] = {"states": list(self.states)}
        if self.cuts is not None:
            data["cuts"] = list(self.cuts)
        if self.unknown:
            data["unknown"] = list(self.unknown)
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
        new = [plain(label) for label in labels if self._find(label) == UNSEEN]
        known = len(self.states) - self.blank
        return replace(self, states=(*self.states[:known], *new, *self.states[known:]))

    def code(self, value: Any) -> int:
        """The code of one value that a user named. An unknown state is an error."""
        code = self._find(value)
        if code == UNSEEN:
            raise BnkitError(
                f"{self.name!r} has no state {plain(value)!r}; it has {listing(self.states)}."
            )
        return code

    def encode(self, values: Sequence[Any] | NDArray[Any]) -> NDArray[np.int16]:
        """The code of each value, with UNSEEN for one that matches no state."""
        if self.cuts is None or not isinstance(values, np.ndarray):
            return np.array([self._find(value) for value in values], np.int16)
        codes = np.searchsorted(self.cuts, values, side="right").astype(np.int16)
        codes[np.isnan(values)] = self.gap_code
        for label in self.unknown:
            codes[values == as_number(label)] = self.gap_code
        return codes

    def decode(self, codes: NDArray[Any]) -> "pd.Categorical[Any]":
        return pd.Categorical.from_codes(codes, dtype=self._dtype, validate=False)

    @cached_property
    def _dtype(self) -> pd.CategoricalDtype:
        return pd.CategoricalDtype(self.index.rename(None))

    @cached_property
    def _lookups(self) -> tuple[Lookup, Lookup]:
        return Lookup(self.states), Lookup(self.unknown)

    def _find(self, value: Any) -> int:
        states, unknown = self._lookups
        is_gap = not isinstance(value, str) and pd.isna(value) is True
        if is_gap or (self.unknown and unknown.find(value) is not None):
            return self.gap_code
        if self.cuts is not None and (number := as_number(plain(value))) is not None:
            return int(np.searchsorted(self.cuts, number, side="right"))
        code = states.find(value)
        return UNSEEN if code is None else code


def check_state_count(name: str, count: int) -> None:
    if count > MAX_STATES:
        raise LimitError(
            f"{name!r} has {count:,} states, and the limit is {MAX_STATES:,}; "
            "if it is an id or free text, leave it out."
        )
