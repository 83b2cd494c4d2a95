"""A table as a study wants it: its rows filtered, its states merged and its numbers cut.

Each change is noted in the column's Reading, so that a fitted model makes it in the next raw file.
"""

import operator
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from bnkit.audit.column_names import harm_order
from bnkit.audit.plan import Plan
from bnkit.data.column import Batch, Column
from bnkit.data.encoding import EncodingOptions
from bnkit.data.readers.options import ReadOptions
from bnkit.data.reading import Reading
from bnkit.data.source import Source
from bnkit.data.tables import as_frame
from bnkit.data.variable import BLANK, Variable
from bnkit.datasets import stats19_codes
from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Flags
from bnkit.labels import Label, Lookup, listing, one_or_many, plain

_BOUNDS = {"min": operator.ge, "max": operator.le}


def apply_study(table: Any, study: Any) -> pd.DataFrame:
    """The rows and columns of a study, for any function or estimator that takes a table.

    A model fitted on the result remembers the merged states and the bins, and reads raw rows.

    Parameters
    ----------
    table : a table, or a file's path
    study : path or dict
        A study file, or its keys.

    Returns
    -------
    DataFrame
        Without the columns that the study drops or sets aside.

    Examples
    --------
    >>> import bnkit
    >>> table = {"speed": [30, 60, 70], "severity": ["Slight", "Fatal", "Serious"]}
    >>> merged = {"severity": {"KSI": ["Fatal", "Serious"]}}
    >>> bnkit.apply_study(table, {"where": {"speed": {"min": 40}}, "recode": merged})
       speed severity
    0     60      KSI
    1     70      KSI
    """
    plan = Plan.of(study)
    source = shaped(opened(table, plan), plan)
    return studied_frame(source).drop(columns=left_out(source, plan))


def opened(table: Any, plan: Plan) -> Source:
    if isinstance(table, str | os.PathLike):
        return Source.of_file(table, ReadOptions(**plan.read))
    return Source.of(table)


def studied_frame(source: Source) -> pd.DataFrame:
    """A frame that a study leaves alone stays as it came."""
    frame = _frame_of(source)
    return (as_frame(source) if frame is None else frame).rename(columns=str)


def left_out(source: Source, plan: Plan) -> list[str]:
    """The columns to drop. One that was set aside may since have been given a part."""
    roles = [plan.target, plan.group, plan.weight, plan.counts, *plan.keep]
    needed = {source.column(name) for name in roles if name is not None}
    aside = [name for name in map(source.column, plan.set_aside) if name not in needed]
    return list(dict.fromkeys([*map(source.column, plan.drop), *aside]))


def shaped(source: Source, plan: Plan) -> Source:
    """Filters name states as they were, or as `recode` names them."""
    for name in [*plan.where, *plan.bins, *plan.set_aside]:
        if name in vars(plan) and name not in source.names:
            raise BnkitError(f"In a study, the line of {name} goes above the first [heading].")
        source.column(name)
    if not (plan.where or plan.recode or plan.bins or plan.at_least is not None):
        return source
    whole = replace(source, weight_column=None).select()
    readings = dict(whole.readings)
    recoded: dict[str, States] = {}
    for typed, merges in plan.recode.items():
        name = source.column(typed)
        recoded[name] = States.of(whole, name).merged(merges)
    tests = [_test(whole, source.column(name), own, recoded) for name, own in plan.where.items()]
    if plan.at_least is not None:
        name = source.column(plan.require_target())
        states = recoded.get(name) or States.of(whole, name)
        recoded[name] = states.split_at(plan.at_least, plan.order or _declared_order(source, name))
    readings |= {name: states.reading for name, states in recoded.items()}
    for typed, cuts in plan.bins.items():
        if (name := source.column(typed)) in recoded:
            raise BnkitError(f"{name!r} cannot be both recoded and binned.")
        readings[name] = replace(readings[name], cuts=tuple(map(float, cuts)))
    if plan.target is not None:
        name = source.column(plan.target)
        readings[name] = replace(readings[name], among=plan.selection)

    parts = whole.parts.map(partial(_shaped_batch, tests, recoded)).kept()
    lengths = list(parts.map(operator.attrgetter("length")))
    if not sum(lengths):
        raise BnkitError(f"No row meets all the study's conditions on {listing(plan.where)}.")
    return Source(
        parts,
        source.names,
        lengths,
        options=source.options,
        decided=readings,
        weight_column=source.weight_column,
    )


def class_order(source: Source, plan: Plan) -> list[Label]:
    """The target's classes from the least to the worst, or none if that is unknown."""
    if plan.at_least is not None:
        return plan.order
    name = source.column(plan.require_target())
    return States.of(source, name).ordered(plan.order or _declared_order(source, name))


def _declared_order(source: Source, name: str) -> list[Label]:
    frame = _frame_of(source)
    cells = None if frame is None else frame.iloc[:, source.names.index(name)]
    if cells is None or not getattr(cells.dtype, "ordered", False):
        return []
    return list(map(plain, cells.cat.remove_unused_categories().cat.categories))


def _frame_of(source: Source) -> pd.DataFrame | None:
    first = next(iter(source.parts), None) if source.is_in_memory else None
    return first if isinstance(first, pd.DataFrame) else None


@dataclass(frozen=True)
class States:
    """What each of a column's values is called: None for a gap."""

    variable: Variable
    names: dict[Label, Label | None]  # by the variable's state
    book: Reading  # a code book's gaps and labels, for codes that this table lacks too

    @classmethod
    def of(cls, source: Source, name: str) -> Self:
        (variable,) = EncodingOptions(categorical=[name], wanted=[name]).learn(
            source.select([name])
        )
        names: dict[Label, Label | None] = dict(zip(variable.states, variable.states))
        current, book = stats19_codes.current_name(name), variable.reader
        if (
            current in stats19_codes.code_book()
            and stats19_codes.roles(source.names)
            and not book.recode
        ):
            texts = pd.Series(map(str, variable.states), dtype="category")
            labels, book = stats19_codes.decode(current, texts)
            gaps = Lookup(book.gaps)
            names = {
                state: None if pd.isna(label) or gaps.find(state) is not None else label
                for state, label in zip(variable.states, labels)
            }
        return cls(variable, names, book)

    @property
    def states(self) -> list[Label]:
        return [name for name in dict.fromkeys(self.names.values()) if name is not None]

    @property
    def reading(self) -> Reading:
        pairs = [*self.book.recode, *((str(old), new) for old, new in self.names.items())]
        recode = {cell: state for cell, state in pairs if state is not None and cell != state}
        gaps = (*self.variable.unknown, *self.book.gaps)
        return Reading(gaps=tuple(dict.fromkeys(gaps)), recode=tuple(recode.items()))

    def chosen(self, typed: Any) -> list[Label]:
        """The variable's states that the user means, by their present names or earlier ones."""
        meanings: dict[Label, list[Label]] = {}
        for state, name in self.names.items():
            meanings.setdefault(BLANK if name is None else name, []).append(state)
        meanings |= {state: [state] for state in self.names if state not in meanings}
        for cell, label in stats19_codes.code_book().get(self._book_name, {}).items():
            at = Lookup(list(self.names)).find(cell)
            meanings.setdefault(label, [] if at is None else [list(self.names)[at]])
        lookup, what = Lookup(list(meanings)), f"state of {self.variable.name!r} called"
        found = (list(meanings.values())[lookup.require(own, what)] for own in one_or_many(typed))
        return [state for states in found for state in states]

    def merged(self, merges: Mapping[str, Any]) -> Self:
        new: dict[Label, Label] = {}
        for name, typed in merges.items():
            for state in self.chosen(typed):
                if new.setdefault(state, name) != name:
                    raise BnkitError(
                        f"In {self.variable.name!r}, {self.names[state] or state!r} cannot be "
                        f"both {new[state]!r} and {name!r}."
                    )
        names = {
            state: new.get(state, None if name is None else str(name))
            for state, name in self.names.items()
        }
        for state in names:
            # A model could not tell which of the two a raw cell means.
            if str(state) in merges and names[state] != str(state):
                raise BnkitError(
                    f"In {self.variable.name!r}, {state!r} names both an old state and another "
                    "new one; choose a new name."
                )
        renamed = {self.names[state]: name for state, name in new.items()}
        renamed |= {label: name for name, own in merges.items() for label in one_or_many(own)}
        labels = [(str(old), name) for old, name in renamed.items() if old is not None]
        codes = [(cell, renamed.get(label, label)) for cell, label in self.book.recode]
        return replace(self, names=names, book=replace(self.book, recode=(*codes, *labels)))

    def ordered(self, typed: Sequence[Label]) -> list[Label]:
        if not typed:
            return harm_order(self.states)
        order = [self.names[state] for state in self.chosen(typed)]
        if lacking := [state for state in self.states if state not in order]:
            raise BnkitError(f"The order of {self.variable.name!r} lacks {listing(lacking)}.")
        return [state for state in dict.fromkeys(order) if state is not None]

    def split_at(self, least: Label, typed_order: Sequence[Label]) -> Self:
        """As two classes: `least` or worse, and the rest."""
        name, order = self.variable.name, self.ordered(typed_order)
        if not order:
            raise BnkitError(
                f"Which of {listing(self.states)} is worse in {name!r} is not known. In a study, "
                "list them from the least to the worst, as order = [...]."
            )
        named = [self.names[state] for state in self.chosen(least)]
        if not named or named[0] not in order[1:]:
            raise BnkitError(f"at_least takes one of {listing(order[1:])}, not {least!r}.")
        place = order.index(named[0])
        lower = order[0] if place == 1 else f"below {order[place]}"
        upper = order[place] if order[place] == order[-1] else f"at least {order[place]}"
        return self.merged({str(lower): order[:place], str(upper): order[place:]})

    def column(self, batch: Batch) -> Column:
        states = self.states
        places = [-1 if name is None else states.index(name) for name in self.names.values()]
        codes = np.array([*places, -1], np.int16)[self.codes(batch)]
        return Column(pd.Index(states), codes, is_declared=True)

    def codes(self, batch: Batch) -> Any:
        return self.variable.encode_column(batch[self.variable.name]).clip(-1)

    @property
    def _book_name(self) -> str:
        return stats19_codes.current_name(self.variable.name) if self.book.recode else ""


Test = Callable[[Batch], Flags]


def _test(source: Source, name: str, condition: Any, recoded: Mapping[str, States]) -> Test:
    """Which of a batch's rows have some states, have none of them, or lie between bounds."""
    keys = [*_BOUNDS, "not"]
    parts = {"is": condition}
    if isinstance(condition, Mapping):
        parts = {keys[Lookup(keys).require(k, "condition")]: own for k, own in condition.items()}
    bounds = {key: _bound(source, name, parts.pop(key)) for key in _BOUNDS if key in parts}
    reading, unknown, states = source.readings[name], _unknown(source, name), None
    if parts:
        states = recoded.get(name) or States.of(source, name)
        ((key, typed),) = parts.items()
        chosen = states.chosen(typed)
        is_met = np.array([*(state in chosen for state in states.names), False]) ^ (key == "not")

    def test(batch: Batch) -> Flags:
        met = np.ones(batch.length, bool) if states is None else is_met[states.codes(batch)]
        if not bounds:
            return np.asarray(met)
        cells = pd.Series(reading.read(batch[name]).cells())
        cells = cells.mask(cells.isin(unknown)) if unknown else cells
        if reading.kind == "date" and all(own == own.normalize() for own in bounds.values()):
            cells = cells.dt.normalize()  # the last day counts whole
        sides = [
            _BOUNDS[key](cells, own).to_numpy(bool, na_value=False) for key, own in bounds.items()
        ]
        crosses_midnight = (
            reading.kind == "time" and len(sides) > 1 and bounds["min"] > bounds["max"]
        )
        return np.asarray(met & (np.any if crosses_midnight else np.all)(sides, axis=0))

    return test


def _unknown(source: Source, name: str) -> list[Label]:
    """STATS19's -1 is no age under 16."""
    is_coded = source.readings[name].kind == "number" and stats19_codes.roles(source.names)
    return stats19_codes.gap_codes(stats19_codes.current_name(name)) if is_coded else []


def _bound(source: Source, name: str, typed: Any) -> Any:
    reading = source.readings[name]
    if reading.kind in ("text", "truth"):
        raise BnkitError(f"{name!r} holds states, so list those to keep, and not a min or max.")
    (bound,) = Reading(reading.kind).read(Column(pd.Index([str(typed)]))).values
    if pd.isna(bound):
        example = {"number": "17", "date": "2024-01-31"}.get(reading.kind, '"18:30"')
        raise BnkitError(f"A bound on {name!r} is written like {example}, not {typed!r}.")
    return bound


def _shaped_batch(tests: Iterable[Test], recoded: Mapping[str, States], batch: Batch) -> Batch:
    if flags := [test(batch) for test in tests]:
        batch = batch.take(np.flatnonzero(np.logical_and.reduce(flags)))
    merged = {name: states.column(batch) for name, states in recoded.items()}
    return replace(batch, columns=batch.columns | merged)
