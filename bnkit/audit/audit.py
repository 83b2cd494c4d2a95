"""Deciding which columns of a raw export an analysis may rest on."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnkit.audit.column_names import FREQUENCY
from bnkit.audit.giveaways import Outcome, why_giveaway
from bnkit.audit.groups import crash_numbers, find_crash_id
from bnkit.audit.identifiers import why_identifier, why_too_varied
from bnkit.audit.profiles import Profile
from bnkit.data.source import Source
from bnkit.errors import BnkitError
from bnkit.labels import Lookup, listing, one_or_many, plain
from bnkit.threads import in_parallel


@dataclass(frozen=True, eq=False)
class Audit:
    """A table made fit to analyse, and an account of what that took."""

    table: pd.DataFrame  # the target, the attributes, the group and the weight
    target: str
    attributes: list[str]
    group: str | None
    weight: str | None
    set_aside: dict[str, str]  # column -> reason
    unknown_codes: dict[str, list[float]]  # column -> the numbers that became gaps
    notes: list[str]
    kept_text: list[str]  # columns of text that were asked for, and that a learner might set aside


def audit(
    table: pd.DataFrame,
    target: str,
    *,
    keep: Iterable[str] = (),
    drop: Iterable[str] = (),
    group: str | None = None,
    weight: str | None = None,
    only_ids: bool = False,
) -> Audit:
    """Set aside ids, free text, columns that never vary and those that give `target` away.

    Columns in `keep` stay unless no model could use them, and those in `drop` go. `group` names
    the id that rows of one crash share, and is looked for if not given. `weight` names a column
    that says how many cases each row stands for. No row is removed, and `table` is not changed.
    With `only_ids`, just ids and free text are set aside, and a giveaway gets a note.
    """
    _check_shape(table)
    lookup = Lookup(list(table.columns))

    def real(name: str) -> str:
        return list(table.columns)[lookup.require(name, "column")]

    target = real(target)
    group = None if group is None else real(group)
    weight = Source.of(table).weight_column if weight is None else real(weight)
    kept, dropped = ({*map(real, one_or_many(n))} for n in (keep, drop))
    _check_roles(target, group, weight, kept, dropped)
    cases = _cases(table, weight)
    outcome = _outcome(table[target], cases > 0)

    notes = []
    columns, unknown = _profiles(table.drop(columns=list({target, group, weight} - {None})))
    if group is None:
        group = find_crash_id({n: c for n, c in columns.items() if n not in kept}, outcome.classes)
        if group is not None:
            notes.append(_group_note(group, columns.pop(group), target))
    crashes = None if group is None else crash_numbers(table[group])
    cases_per_row = max(cases.mean(), 1)

    def why_set_aside(name: str, column: Profile) -> str | None:
        if name in dropped:
            return "it was dropped on request"
        if reason := _why_uninformative(column):
            return None if only_ids else reason
        if name in kept:
            return why_too_varied(column)
        if reason := why_identifier(column, crashes, cases_per_row) or why_too_varied(column):
            return reason
        if (reason := why_giveaway(column, outcome)) and only_ids:
            notes.append(f"{name!r} is used, but {reason}; --drop leaves it out.")
        return None if only_ids else reason

    set_aside = {n: why for n, column in columns.items() if (why := why_set_aside(n, column))}
    attributes = [name for name in columns if name not in set_aside]
    if not attributes:
        reasons = "; ".join(f"{name!r}: {why}" for name, why in list(set_aside.items())[:5])
        raise BnkitError(f"No column is left to explain {target!r} ({reasons or 'it is alone'}).")

    usable = table.drop(columns=list(set_aside))
    unknown = {name: codes for name, codes in unknown.items() if name not in set_aside}
    for name, codes in unknown.items():
        usable[name] = _without(table[name], codes)
        notes.append(_unknown_note(table[name], codes))
    if weight is None:
        notes += [_weight_note(name) for name in attributes if _is_frequency(columns[name])]
    kept_text = [name for name in attributes if name in kept and columns[name].is_text]
    return Audit(usable, target, attributes, group, weight, set_aside, unknown, notes, kept_text)


def _check_shape(table: pd.DataFrame) -> None:
    if table.empty:
        raise BnkitError("The table is empty.")
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()].unique()
        raise BnkitError(f"More than one column is named {listing(repeated)}.")


def _check_roles(
    target: str, group: str | None, weight: str | None, kept: set[str], dropped: set[str]
) -> None:
    roles = {"the target": target, "the group": group, "the weight": weight}
    for role, other in combinations(roles, 2):
        if roles[role] is not None and roles[role] == roles[other]:
            raise BnkitError(f"{roles[role]!r} cannot be both {role} and {other}.")
    if target in dropped:
        raise BnkitError(f"{target!r} cannot be both the target and dropped.")
    if both := kept & dropped:
        raise BnkitError(f"{listing(sorted(both, key=str))} cannot be both kept and dropped.")


def _cases(table: pd.DataFrame, weight: str | None) -> NDArray[np.float64]:
    """How many cases each row stands for."""
    if weight is None:
        return np.ones(len(table))
    cases = pd.to_numeric(table[weight], errors="coerce").to_numpy(float, na_value=np.nan)
    if not (np.isfinite(cases) & (cases >= 0)).all():
        raise BnkitError(f"The weight {weight!r} must be a number, 0 or more, in every row.")
    return cases


def _outcome(target: pd.Series, counted: NDArray[np.bool_]) -> Outcome:
    profile = Profile.of(target.where(counted))
    if len(profile.values) == 1 and target[counted].isna().any():  # a tick box
        profile = Profile.of(target.notna().astype(float).where(counted))
    if len(profile.values) < 2:
        found = f"only {listing(map(plain, profile.values))}" if len(profile.values) else "nothing"
        raise BnkitError(f"The target {target.name!r} holds {found}; it needs two classes or more.")
    return Outcome.of(profile)


def _profiles(table: pd.DataFrame) -> tuple[dict[str, Profile], dict[str, list[float]]]:
    """Each column's profile without its codes for "unknown", and those codes."""
    columns = dict(zip(table.columns, in_parallel(Profile.of, (c for _, c in table.items()))))
    unknown = {name: codes for name, c in columns.items() if (codes := c.unknown_codes())}
    cleaned = {name: Profile.of(_without(table[name], codes)) for name, codes in unknown.items()}
    return columns | cleaned, unknown


def _without(column: pd.Series, codes: list[float]) -> pd.Series:
    return column.mask(column.isin(codes))


def _why_uninformative(column: Profile) -> str | None:
    if len(column.values) == 0:
        return "it is empty"
    if column.sizes[0] == len(column.codes):  # one value among blanks is a tick box, and stays
        return f"it is {plain(column.values[0])!r} in every row"
    return None


def _is_frequency(column: Profile) -> bool:
    return column.is_whole and FREQUENCY.search(column.words) is not None


def _group_note(name: str, column: Profile, target: str) -> str:
    return (
        f"Rows with the same {name!r} have the same {target!r}, so the {column.sizes.sum():,} rows"
        f" are taken as {len(column.values):,} groups, each kept together in testing."
    )


def _unknown_note(column: pd.Series, codes: list[float]) -> str:
    return (
        f"In {column.name!r}, {' or '.join(str(plain(code)) for code in codes)} is taken to mean"
        f" unknown and not as a quantity ({column.isin(codes).sum():,} of {len(column):,} rows)."
    )


def _weight_note(name: str) -> str:
    return f"If {name!r} says how many cases each row stands for, name it as the weight."
