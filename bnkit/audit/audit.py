"""Deciding which columns of a raw export an analysis may rest on."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnkit.audit.column_names import FREQUENCY
from bnkit.audit.giveaways import Outcome, why_giveaway
from bnkit.audit.groups import crash_numbers, find_crash_id, find_shared_moments
from bnkit.audit.identifiers import why_identifier, why_too_varied
from bnkit.audit.profiles import Profile
from bnkit.audit.review import Review
from bnkit.data.source import Source
from bnkit.errors import BnkitError
from bnkit.labels import Label, Lookup, listing, one_or_many, plain

SHARED_MOMENT = "date, time and place"  # the group of a table with no id of its own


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
    kept_text: list[str]  # to be taken as states: codes, and text that a learner might set aside
    consequences: list[str]  # those set aside that follow from the outcome or from its reporting
    patterns: list[str]  # of recording, as sentences
    class_names: dict[Label, str]  # what coded classes mean, where a code book says
    mixes_periods: bool  # whether the classes were taken from different periods


def audit(
    table: pd.DataFrame,
    target: str,
    *,
    keep: Iterable[str] = (),
    drop: Iterable[str] = (),
    group: str | None = None,
    weight: str | None = None,
    are_counts: bool = True,
    only_ids: bool = False,
) -> Audit:
    """Set aside the columns that would mislead, and make the others say what they mean.

    Columns in `keep` stay unless no model could use them, and those in `drop` go. `group` names
    the id that rows of one crash share, and is looked for if not given. `weight` names a column
    of counts, or else of weights. No row is removed, and `table` is not changed. With `only_ids`,
    just ids and free text are set aside, and a giveaway gets a note.
    """
    _check_shape(table)
    lookup, source = Lookup(list(table.columns)), Source.of(table)

    def real(name: str) -> str:
        return list(table.columns)[lookup.require(name, "column")]

    target = real(target)
    group = None if group is None else real(group)
    weight = source.weight_column if weight is None else real(weight)
    kept, dropped = ({*map(real, one_or_many(n))} for n in (keep, drop))
    _check_roles(target, group, weight, kept, dropped)
    cases = _cases(table, weight)
    cases = cases if are_counts else (cases > 0).astype(float)
    outcome = _outcome(table[target], cases > 0)

    review = Review(table, target, source.remembered, {group, weight}, kept)
    columns = review.columns
    if not only_ids:
        review.decode()
    unknown = {name: codes for name, own in columns.items() if (codes := own.unknown_codes())}
    notes = {name: _unknown_note(review.table[name], codes) for name, codes in unknown.items()}
    for name, codes in unknown.items():
        review.take_as_gaps(name, list(map(plain, codes)))
    if group is None:
        group = _found_group(review, outcome, may_add=not only_ids)
    if group is not None:
        review.notes.append(_group_note(review.table[group]))
    crashes = None if group is None else crash_numbers(review.table[group])
    cases_per_row = max(cases.mean(), 1)

    def why_unusable(name: str, column: Profile) -> str | None:
        if name in dropped:
            return "it was dropped on request"
        if reason := _why_uninformative(column):
            return None if only_ids else reason
        if name in kept or review.roles.get(name) == "code":
            return why_too_varied(column)
        return why_identifier(column, crashes, cases_per_row) or why_too_varied(column)

    review.set_aside_if(why_unusable, even_if_kept=True)
    coded = review.tell_codes_from_quantities() if only_ids else []
    if only_ids:
        review.notes += [
            f"{name!r} is used, but {reason}; --drop leaves it out."
            for name, column in columns.items()
            if name not in kept and (reason := why_giveaway(column, outcome))
        ]
    else:
        review.for_findings(outcome, crashes, cases)
        review.set_aside_if(lambda _, column: _why_uninformative(column))
    if not columns:
        reasons = "; ".join(f"{name!r}: {why}" for name, why in list(review.set_aside.items())[:5])
        raise BnkitError(f"No column is left to explain {target!r} ({reasons or 'it is alone'}).")

    review.notes += [note for name, note in notes.items() if name in columns]
    if weight is None:
        review.notes += [_weight_note(name) for name in columns if _is_frequency(columns[name])]
    return Audit(
        review.usable(),
        target,
        list(columns),
        group,
        weight,
        {name: review.set_aside[name] for name in table.columns if name in review.set_aside},
        {name: codes for name, codes in unknown.items() if name in columns},
        review.notes,
        [name for name in columns if name in coded or (name in kept and columns[name].is_text)],
        review.consequences,
        review.patterns,
        review.class_names,
        review.mixes_periods,
    )


def _found_group(review: Review, outcome: Outcome, may_add: bool) -> str | None:
    """A crash's id or, if one `may_add` it, a new column that numbers each date, time and place."""
    columns = {name: own for name, own in review.columns.items() if name not in review.kept}
    group, table = find_crash_id(columns, outcome.classes), review.table
    if group is not None:
        del review.columns[group]
    elif may_add and (key := find_shared_moments(table, columns)):
        group = SHARED_MOMENT
        table[group] = table.groupby(key, dropna=False, observed=True).ngroup()
        review.notes.append(f"The {group} of a row are its {listing(key, 5)}.")
    return group


def _group_note(ids: pd.Series) -> str:
    shared = ids.name if ids.name == SHARED_MOMENT else repr(ids.name)
    return (
        f"Rows with the same {shared} are one crash, so the {len(ids):,} rows are taken as "
        f"{ids.nunique():,} groups, each kept together in testing."
    )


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


def _why_uninformative(column: Profile) -> str | None:
    if len(column.values) == 0:
        return "it is empty"
    if column.sizes[0] == len(column.codes):  # one value among blanks is a tick box, and stays
        return f"it is {plain(column.values[0])!r} in every row"
    return None


def _is_frequency(column: Profile) -> bool:
    return column.is_whole and FREQUENCY.search(column.words) is not None


def _unknown_note(column: pd.Series, codes: list[float]) -> str:
    return (
        f"In {column.name!r}, {' or '.join(str(plain(code)) for code in codes)} is taken to mean"
        f" unknown and not as a quantity ({column.isin(codes).sum():,} of {len(column):,} rows)."
    )


def _weight_note(name: str) -> str:
    return f"If {name!r} says how many cases each row stands for, name it in counts= (--counts)."
