"""STATS19's column names and codes, as they have been over the years."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data.reading import Reading
from bnkit.errors import notify
from bnkit.labels import Label, listing, spelling

_FORMER_NAMES = {
    "acc_index": "collision_index",
    "accident_index": "collision_index",
    "accident_year": "collision_year",
    "accident_reference": "collision_ref_no",
    "collision_reference": "collision_ref_no",
    "accident_severity": "collision_severity",
    "legacy_collision_severity": "collision_severity",
    "enhanced_collision_severity": "enhanced_severity_collision",
    "collision_adjusted_serious": "collision_adjusted_severity_serious",
    "collision_adjusted_slight": "collision_adjusted_severity_slight",
    "did_police_officer_attend_scene_of_collision": "did_police_officer_attend_scene_of_accident",
    "lsoa_of_collision_location": "lsoa_of_accident_location",
    "pedestrian_crossing_human_control": "pedestrian_crossing_human_control_historic",
    "pedestrian_crossing_physical_facilities": "pedestrian_crossing_physical_facilities_historic",
    "casualty_adjusted_serious": "casualty_adjusted_severity_serious",
    "casualty_adjusted_slight": "casualty_adjusted_severity_slight",
    "was_vehicle_left_hand_drive": "vehicle_left_hand_drive",
}

_SURELY_STATS19 = 5  # columns that the code book knows, of which other countries borrow many
_ITS_OWN = ("collision_index", "police_force", "first_road_class", "urban_or_rural_area")

# At the start of a label only: "Darkness - lighting unknown" still says that it was dark.
_UNKNOWN = re.compile("unknown|not known|undefined", re.IGNORECASE)


def current_name(name: str) -> str:
    """A column's name in the 2024 files: "1st_Point_of_Impact" is "first_point_of_impact"."""
    snake = "_".join(re.findall(r"[^\W_]+", spelling(name)))
    snake = re.sub("^x?1st_", "first_", re.sub("^x?2nd_", "second_", snake))
    return _FORMER_NAMES.get(snake, snake)


@cache
def _document() -> dict[str, Any]:
    return tomllib.loads(files("bnkit.datasets").joinpath("stats19_codes.toml").read_text("utf-8"))


@cache
def code_book() -> dict[str, dict[str, str]]:
    """Column -> code -> label."""
    return {name: codes for name, codes in _document().items() if name != "roles"}


def roles(columns: Iterable[str]) -> dict[str, str]:
    """For a STATS19 table, the roles that the code book gives its columns; for another, none.

    A column of the codes from before 2024 is "superseded" if the present ones stand beside it.
    """
    current = {name: current_name(name) for name in columns}
    names = set(current.values())
    if len(code_book().keys() & names) < _SURELY_STATS19 or names.isdisjoint(_ITS_OWN):
        return {}
    known = {name: role for role, own in _document()["roles"].items() for name in own}
    known |= {f"{name}_historic": "superseded" for name in current.values()}
    return {name: known.get(own, "factor") for name, own in current.items()}


def gap_codes(name: str) -> list[Label]:
    """What stands for "unknown" in a column, besides the codes that the code book labels so."""
    if name == "longitude":  # the line 1° west runs through England
        return []
    codes: list[Label] = [-1, "Data missing or out of range", "Unknown", "unknown (self reported)"]
    codes += ["(1)", "1-"]  # -1, as a spreadsheet's formats for negatives save it
    return [*codes, 99] if name == "speed_limit" else codes


def decode(name: str, column: pd.Series) -> tuple[pd.Series, Reading]:
    """Categorical codes or labels as labels in the code book's order, and gaps if unknown; and the
    reading that does the same to the next file."""
    keys = [spelling(text).removesuffix(".0") for text in column.cat.categories]
    book = _edition(name, set(keys))
    by_key = book | {spelling(label): label for label in book.values()}
    labels = [by_key.get(key, text) for key, text in zip(keys, column.cat.categories)]
    if strays := [label for label in labels if label not in by_key.values() and _is_code(label)]:
        notify(
            f"The STATS19 code book has no code {listing(strays)} for {name!r}; "
            f"left as written in {column.isin(strays).sum():,} of {len(column):,} rows."
        )
    known = {label for label in labels if not _UNKNOWN.match(label)}
    states = pd.Index(
        [label for label in dict.fromkeys([*book.values(), *labels]) if label in known]
    )
    positions = np.append(states.get_indexer(pd.Index(labels)), -1)
    decoded = pd.Series(
        pd.Categorical.from_codes(positions[column.cat.codes], states), column.index
    )
    unknown = [cell for entry in book.items() if _UNKNOWN.match(entry[1]) for cell in entry]
    recode = tuple(entry for entry in book.items() if not _UNKNOWN.match(entry[1]))
    return decoded, Reading(gaps=(*gap_codes(name), *unknown), recode=recode)


def _edition(name: str, keys: set[str]) -> dict[str, str]:
    """The codes of the edition that explains most of `keys`, then those of the other.

    Files from before 2024 hold the historic codes under the name that now has the new ones.
    """

    def explained(book: dict[str, str]) -> set[str]:
        return keys & {*book, *map(spelling, book.values())}

    editions = [code_book()[name], code_book().get(f"{name}_historic", {})]
    best, other = sorted(editions, key=lambda book: -len(explained(book)))
    if explained(other) - explained(best):
        notify(f"{name!r} mixes the codes from before and since 2024, whose categories differ.")
    return best | {code: label for code, label in other.items() if code not in best}


def _is_code(text: str) -> bool:
    """Whether text is a number or a letter, rather than someone's own label."""
    return sum(map(str.isalpha, text)) < 2
