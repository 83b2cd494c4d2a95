"""A study's choices, as an analyst writes them in study.toml."""

import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any, Self

from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.files import explained
from bnkit.labels import Label, Lookup, one_or_many


@dataclass(frozen=True)
class Plan:
    """The keys of a study file, which docs/studies.md describes."""

    target: str | None = None
    order: list[Label] = field(default_factory=list)
    at_least: Label | None = None
    group: str | None = None
    weight: str | None = None
    counts: str | None = None
    time: str | bool = True
    test_from: Any = None
    max_length: int = 3
    seed: int = 0
    keep: list[str] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)
    adjust: list[str] | None = None
    read: dict[str, Any] = field(default_factory=dict)
    where: dict[str, Any] = field(default_factory=dict)
    recode: dict[str, dict[str, Any]] = field(default_factory=dict)
    bins: dict[str, list[float]] = field(default_factory=dict)
    set_aside: dict[str, str] = field(default_factory=dict)
    path: Path | None = None  # of the file that it was read from

    @classmethod
    def of(cls, study: Any) -> Self:
        """From the path of a study file, a mapping of its keys, or None."""
        if study is None or isinstance(study, cls):
            return study or cls()
        if isinstance(study, str | os.PathLike):
            return cls(**_checked(_document(Path(study)), _FORMS), path=Path(study).resolve())
        if not isinstance(study, Mapping):
            raise BnkitTypeError(f"A study is a file or a dict, not a {type(study).__name__}.")
        return cls(**_checked(study, _FORMS))

    def overridden(self, **choices: Any) -> Self:
        """With a call's own arguments, which come before the file's."""
        kept, dropped = (one_or_many(choices.pop(key, None) or []) for key in ("keep", "drop"))
        given = {key: value for key, value in choices.items() if value is not None}
        if given.keys() & {"weight", "counts"}:
            given = {"weight": None, "counts": None} | given
        keep = [*kept, *(name for name in self.keep if name not in kept + dropped)]
        drop = [*dropped, *(name for name in self.drop if name not in kept + dropped)]
        return replace(self, **given, keep=keep, drop=drop)

    @property
    def selection(self) -> str:
        """The conditions on rows, in words."""
        words = {"is": "is", "not": "is not", "min": "is at least", "max": "is at most"}
        return " and ".join(
            f"{name} {words.get(key.lower())} {' or '.join(map(str, one_or_many(own)))}"
            for name, test in self.where.items()
            for key, own in (test if isinstance(test, Mapping) else {"is": test}).items()
        )

    def require_target(self) -> str:
        if self.target is None:
            raise BnkitError("Name the column to explain, with --target or a study's `target`.")
        return self.target


def _document(path: Path) -> dict[str, Any]:
    try:
        with explained("read", path):
            return tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise BnkitError(f"The study {path} must be saved as UTF-8 text.") from None
    except tomllib.TOMLDecodeError as error:
        raise BnkitError(
            f"Cannot read the study {path}: {error}. Text goes in straight quotes, "
            'as in target = "severity".'
        ) from error


Form = tuple[Callable[[Any], bool], str]  # a test of a key's value, and what passes it


def _checked(entries: Mapping[Any, Any], forms: Mapping[str, Form]) -> dict[str, Any]:
    keys = list(forms)
    found: dict[str, Any] = {}
    for typed, value in entries.items():
        key = keys[Lookup(keys).require(typed, "study key")]
        fits, form = forms[key]
        if not fits(value):
            raise BnkitError(f"In a study, {key} takes {form}, not {value!r}.")
        found[key] = one_or_many(value) if forms[key] in (_NAMES, _STATES) else value
    if "read" in found:
        found["read"] = _checked(found["read"], _READ_FORMS)
    return found


def _of_type(*types: Any) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, types)


def _one_or_list(fits: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: all(map(fits, value)) if isinstance(value, list | tuple) else fits(value)


def _table_of(fits: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, Mapping) and all(map(fits, value.values()))


def _is_whole_from(least: int) -> Callable[[Any], bool]:
    return lambda value: type(value) is int and value >= least


def _is_condition(value: Any) -> bool:
    if isinstance(value, Mapping):
        return bool(value) and all(
            _are_states(own) or isinstance(own, date) for own in value.values()
        )
    return _are_states(value)


def _are_cuts(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(map(_of_type(int, float), value)) and bool(value)


_are_states = _one_or_list(_of_type(str, int, float))
_NAME: Form = _of_type(str), "text in quotes"
_NAMES: Form = _one_or_list(_of_type(str)), "a list of columns"
_STATES: Form = _are_states, "a list of states"
_COUNT: Form = _is_whole_from(0), "a whole number"
_FORMS: dict[str, Form] = {
    **dict.fromkeys(("target", "group", "weight", "counts"), _NAME),
    **dict.fromkeys(("keep", "drop", "adjust"), _NAMES),
    "order": _STATES,
    "at_least": (_of_type(str, int), "a class"),
    "time": (_of_type(str, bool), "a column, or false"),
    "test_from": (_of_type(str, int, date), 'a date, a year or "auto"'),
    "max_length": (_is_whole_from(1), "a whole number from 1"),
    "seed": _COUNT,
    "read": (_of_type(Mapping), "the options of read_table"),
    "where": (_table_of(_is_condition), "for each column a list of states, or a min and a max"),
    "recode": (
        _table_of(_table_of(_are_states)),
        "for each column a table, as [recode.column], of new states and their old ones",
    ),
    "bins": (_table_of(_are_cuts), "for each column a list of numbers"),
    "set_aside": (_table_of(_of_type(str)), "for each column a reason"),
}
_READ_FORMS: dict[str, Form] = {
    **dict.fromkeys(("encoding", "separator", "decimal"), _NAME),
    **dict.fromkeys(("header_row", "footer_rows"), _COUNT),
    "missing": (
        lambda value: _are_states(value) or _table_of(_are_states)(value),
        "a list of codes, or one for each column",
    ),
    "sheet": (_of_type(str, int), "a name or a number"),
    "dayfirst": (_of_type(bool), "true or false"),
    "text": _NAMES,
}
