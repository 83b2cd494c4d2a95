"""A table under audit: what is left of its columns, and what was done to them."""

from collections.abc import Callable, Collection, Mapping

import pandas as pd

from bnkit.audit.column_names import AFTERMATH, PERIOD
from bnkit.audit.giveaways import Outcome, why_giveaway
from bnkit.audit.profiles import Counts, Profile
from bnkit.audit.recoding import (
    MANY_STATES,
    OTHER,
    Recoded,
    decoded_stats19,
    holds_codes,
    unrecorded_states,
)
from bnkit.audit.recording import Recording, follows_from
from bnkit.audit.twins import find_twins
from bnkit.data.reading import Reading
from bnkit.data.tables import remembering
from bnkit.datasets import stats19_codes
from bnkit.kernels.compiler import Floats
from bnkit.labels import Label, listing, plain
from bnkit.threads import in_parallel

_MOSTLY = 2 / 3  # of a column's rows; with so many in rare values, it says little
_FOLLOWS = "it follows from the outcome or from how it was reported, and is no cause of it"
_WHY_BY_ROLE = {
    "identifier": "it only tells the rows of one crash apart, or is a reference number",
    "superseded": "it has the codes from before 2024, and the present ones stand beside it",
}


class Review:
    def __init__(
        self,
        table: pd.DataFrame,
        target: str,
        readings: Mapping[str, Reading],
        others: Collection[str | None],
        kept: Collection[str],
    ) -> None:
        """`others` are columns with another role, and `kept` those that the user asked for."""
        self.table, self.target, self.kept = table.copy(deep=False), target, kept
        names = [name for name in table.columns if name != target and name not in others]
        self.columns = dict(zip(names, in_parallel(Profile.of, (table[name] for name in names))))
        self.set_aside: dict[str, str] = {}
        self.notes: list[str] = []
        self.consequences: list[str] = []
        self.patterns: list[str] = []
        self.class_names: dict[Label, str] = {}
        self.mixes_periods = False
        self._readings = dict(readings)
        self.roles = stats19_codes.roles(map(str, table.columns))

    def usable(self) -> pd.DataFrame:
        return remembering(self.table.drop(columns=list(self.set_aside)), self._readings)

    def set_aside_if(
        self, why: Callable[[str, Profile], str | None], even_if_kept: bool = False
    ) -> list[str]:
        judged = {n: own for n, own in self.columns.items() if even_if_kept or n not in self.kept}
        reasons = {name: reason for name, own in judged.items() if (reason := why(name, own))}
        self.set_aside |= reasons
        for name in reasons:
            del self.columns[name]
        return list(reasons)

    def take_as_gaps(self, name: str, codes: list[Label]) -> None:
        self._change(name, lambda column: column.without(codes))

    def decode(self) -> None:
        """Give a STATS19 table its labels. The target keeps its codes, which predictions give."""
        if not self.roles:
            return
        coded = [name for name, own in self.columns.items() if own.is_whole]
        for name in list(self.columns):
            self._change(name, lambda column: decoded_stats19(str(column.cells.name), column))
        if any(self.columns[name].is_text for name in coded):
            self.notes.append("This is a STATS19 table, so its codes are shown as their labels.")
        book = stats19_codes.code_book().get(stats19_codes.current_name(self.target), {})
        classes = map(plain, self.table[self.target].dropna().unique())
        self.class_names = {
            code: f"{book[str(code)]} ({code})" for code in classes if str(code) in book
        }

    def for_findings(self, outcome: Outcome, crashes: Counts | None, cases: Floats) -> None:
        """Leave only what could be a finding."""
        self.set_aside_if(lambda name, _: _WHY_BY_ROLE.get(self.roles.get(name, "")))
        self.consequences = self.set_aside_if(
            lambda name, column: why_giveaway(column, outcome) or self._why_follows(name, outcome)
        )
        recording = Recording.of(self.table, self.columns, self.target, crashes)
        self._set_aside_periods(recording)
        self.tell_codes_from_quantities()
        self._take_unrecorded_as_gaps(recording, outcome)
        twins = find_twins(self.table, self.columns)
        self.set_aside_if(
            lambda name, _: twins.get(name) and f"it says the same as {twins[name]!r}"
        )
        self._pool_rare_states(cases)
        self._find_patterns(recording)

    def _set_aside_all(self, names: Collection[str], why: str) -> None:
        self.set_aside_if(lambda name, _: why if name in names else None)

    def _change(self, name: str, change: Callable[[Recoded], Recoded]) -> None:
        cells = self.table[name]
        before = Recoded(
            cells,
            self._readings.get(name, Reading("number" if cells.dtype.kind in "iuf" else "text")),
        )
        if (after := change(before)) is not before:
            self.table[name], self._readings[name] = after
            self.columns[name] = Profile.of(self.table[name])

    def _why_follows(self, name: str, outcome: Outcome) -> str | None:
        role = self.roles.get(name)
        if role == self.roles.get(self.target) == "outcome":
            return "it is another record of the harm done, which gives the answer away"
        is_named = role is None and AFTERMATH.search(self.columns[name].words)
        return _FOLLOWS if outcome.is_harm and (is_named or role == "reporting") else None

    def _set_aside_periods(self, recording: Recording) -> None:
        """If the classes were taken from different periods, the date only tells which is which."""
        for name, column in list(self.columns.items()):
            is_date = self.table[name].dtype.kind == "M"
            if name not in self.columns or not (is_date or PERIOD.search(column.words)):
                continue
            period = Profile.of(self.table[name].dt.floor("D")) if is_date else column
            if recording.splits_classes(period):
                why = "the classes cover different periods, so it only tells which is which"
                dated = [
                    n for n, own in self.columns.items() if n == name or follows_from(own, period)
                ]
                self._set_aside_all(dated, why)
                self.mixes_periods = True
                self.patterns.append(
                    f"The classes of {self.target} cover different periods of {name}, as if they "
                    "were put together from different files. Their shares are then no risks, and "
                    "whatever changes with the season can look like a finding."
                )

    def tell_codes_from_quantities(self) -> list[str]:
        coded = [
            name
            for name, column in self.columns.items()
            if (column.is_whole and self.roles.get(name) == "code") or holds_codes(column)
        ]
        for name in coded:
            self._change(name, Recoded.as_states)
        if coded:
            self.notes.append(
                f"The numbers in {listing(coded)} are taken as codes, not quantities."
            )
        return coded

    def _take_unrecorded_as_gaps(self, recording: Recording, outcome: Outcome) -> None:
        found: dict[Label, None] = {}
        for name, column in list(self.columns.items()):
            states = [] if name in self.kept else unrecorded_states(column)
            if outcome.is_harm and column.is_text and name not in self.kept:
                for state in recording.one_class_states(column):
                    if state not in states:
                        self.patterns.append(
                            f"{name} = {state} occurs with one class only, as if only that class's "
                            "form offered it. It is taken as not recorded."
                        )
                        states.append(state)
            if (
                states and len(column.values) > len(states) + 1
            ):  # or else it would become a tick box
                self.take_as_gaps(name, states)
                found |= dict.fromkeys(states)
        if found:
            self.notes.append(f"Values such as {listing(found, 5)} are taken as not recorded.")

    def _pool_rare_states(self, cases: Floats) -> None:
        many = [
            n for n, own in self.columns.items() if own.is_text and len(own.values) > MANY_STATES
        ]
        states = {name: len(self.columns[name].values) for name in many if name not in self.kept}
        for name in states:
            self._change(name, lambda column: column.pooled(cases))

        def why(name: str, column: Profile) -> str | None:
            if (
                name not in states
                or cases[self.table[name] == OTHER].sum() < _MOSTLY * cases[column.codes >= 0].sum()
            ):
                return None
            return f"most of its rows are spread over {states[name]:,} rare values"

        self.set_aside_if(why)
        if pooled := [
            name
            for name in states
            if name in self.columns and self._readings.get(name, Reading()).other
        ]:
            self.notes.append(f"The rare values of {listing(pooled)} are pooled as {OTHER}.")

    def _find_patterns(self, recording: Recording) -> None:
        found = (recording.of_gaps(n, own, self.class_names) for n, own in self.columns.items())
        patterns = {pattern.column: pattern for pattern in found if pattern}
        self.patterns += [pattern.sentence for pattern in patterns.values()]
        ticks = [
            n
            for n, own in patterns.items()
            if own.is_by_source and len(self.columns[n].values) == 1
        ]
        self._set_aside_all(ticks, "it only shows when, or by whom, a row was recorded")
