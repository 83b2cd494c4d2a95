"""Great Britain's road collision files, as the Department for Transport publishes them."""

import json

import pandas as pd

from bnkit.data.readers.header import UNNAMED
from bnkit.data.readers.options import ReadOptions
from bnkit.data.source import ATTRS_KEY, Source
from bnkit.data.spellings import GAP_WORDS, tidy
from bnkit.data.tables import as_frame
from bnkit.datasets.stats19_codes import code_book, current_name, decode, gap_codes
from bnkit.errors import BnkitError, notify
from bnkit.files import PathLike
from bnkit.labels import listing

STATS19_DIMENSIONS: dict[str, tuple[str, ...]] = {
    "driver": ("sex_of_driver", "age_of_driver", "vehicle_left_hand_drive"),
    "vehicle": ("vehicle_type", "skidding_and_overturning", "first_point_of_impact"),
    "road": ("speed_limit", "road_surface_conditions", "junction_detail"),
    "environment": ("light_conditions", "weather_conditions"),
}

_INDEX = "collision_index"
_IDS = (_INDEX, "collision_ref_no")
_MOTORWAYS = ("Motorway", "A(M)")


def read_stats19(
    collisions: PathLike,
    vehicles: PathLike | None = None,
    *,
    motorway: bool = False,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read STATS19 files of any year, coded or labelled, as labels under the 2024 column names.

    There is a row for each collision or, given `vehicles`, for each vehicle with its collision's
    columns. `motorway` keeps only the collisions on motorways and A(M) roads. `decimal` is as in
    `read_table`, for files that a spreadsheet has saved again.
    """
    table = _without_repeats(_read(collisions, decimal), collisions)
    if vehicles is not None:
        involved = _without_repeats(_read(vehicles, decimal), vehicles)
        table = _join(table, involved, collisions, vehicles)
    if motorway:
        _require(table, "first_road_class", collisions, "tell the motorways by")
        table = table[table["first_road_class"].isin(_MOTORWAYS)]
        if table.empty:
            raise BnkitError(f"No collision in {collisions} was on a motorway.")
    labelled = table.select_dtypes("category")
    present = {name: labelled[name].cat.remove_unused_categories() for name in labelled.columns}
    return table.assign(**present).reset_index(drop=True)


def _read(path: PathLike, decimal: str | None) -> pd.DataFrame:
    """As `read_table` does, but with no guess at the type of an id or a code.

    A guess would read the id 2019010E00123 as a number, and a label among codes as a stray.
    """
    source = Source.of_file(path, ReadOptions(rename=_current_names))
    texts = [name for name in source.names if name in code_book() or name in _IDS]
    if not texts:
        raise BnkitError(f"{path} is no STATS19 file: it has {listing(source.names, 5)}.")
    missing = {name: [*gap_codes(name), *GAP_WORDS] for name in source.names}
    table = as_frame(
        source.with_options(missing=missing, decimal=decimal, dayfirst=True, text=texts)
    )
    table.attrs[ATTRS_KEY] = json.dumps({"readings": {"date": {"kind": "date", "dayfirst": True}}})
    for name in texts:
        column = table[name].map(tidy, na_action="ignore").astype("category")
        table[name] = column if name in _IDS else decode(name, column)
    return table


def _current_names(written: list[str]) -> list[str]:
    names = list(written)
    for position, name in enumerate(written):
        if current_name(name) not in names and not UNNAMED.fullmatch(name):
            names[position] = current_name(name)
    return names


def _without_repeats(table: pd.DataFrame, path: PathLike) -> pd.DataFrame:
    """The table with each collision or vehicle once. Rows that disagree are reported, and stay."""
    key = [_INDEX, "vehicle_reference"] if _holds_vehicles(table) else [_INDEX]
    if not set(key) <= set(table.columns):
        return table
    shared = table[table.duplicated(key, keep=False) & table[_INDEX].notna()]
    copies = shared.duplicated()
    if copies.any():
        notify(f"Left out rows of {path} that repeat an earlier row: {_some(shared[copies])}.")
    clashes = shared[~copies].duplicated(key)
    if clashes.any():
        rows = _some(shared[~copies][clashes])
        notify(f"Some rows of {path} have the id of an earlier row but other values: {rows}.")
    return table.drop(shared.index[copies])


def _holds_vehicles(table: pd.DataFrame) -> bool:
    return not {
        "vehicle_reference",
        *STATS19_DIMENSIONS["driver"],
        *STATS19_DIMENSIONS["vehicle"],
    }.isdisjoint(table)


def _join(
    collisions: pd.DataFrame, vehicles: pd.DataFrame, first: PathLike, second: PathLike
) -> pd.DataFrame:
    _require(collisions, _INDEX, first, "join by")
    _require(vehicles, _INDEX, second, "join by")
    if _holds_vehicles(collisions):
        raise BnkitError(f"{first} holds vehicles; give the collisions first, then the vehicles.")
    ids = collisions[_INDEX].dropna()
    if ids.duplicated().any():
        raise BnkitError(
            f"Different collisions in {first} share the id {ids[ids.duplicated()].iloc[0]!r}, so "
            "their vehicles cannot be told apart. A spreadsheet can round ids like this."
        )
    orphaned = ~vehicles[_INDEX].isin(ids)
    if orphaned.all():
        raise BnkitError(f"No vehicle in {second} is in a collision of {first}; check the years.")
    if orphaned.any():
        notify(f"Left out vehicles with no collision in {first}: {_some(vehicles[orphaned])}.")
    bare = ~collisions[_INDEX].isin(vehicles[_INDEX].dropna())
    if bare.any():
        notify(f"Left out collisions with no vehicle in {second}: {_some(collisions[bare])}.")
    own = vehicles.columns.difference(collisions.columns, sort=False)
    vehicles = vehicles.loc[~orphaned, [_INDEX, *own]]
    vehicles[_INDEX] = vehicles[_INDEX].cat.set_categories(ids.cat.categories)
    joined = collisions.merge(vehicles, on=_INDEX)
    joined.attrs = collisions.attrs
    return joined


def _require(table: pd.DataFrame, name: str, path: PathLike, purpose: str) -> None:
    if name not in table.columns:
        raise BnkitError(f"{path} has no column {name!r} to {purpose}.")


def _some(rows: pd.DataFrame) -> str:
    """How many rows there are, and the first few of their ids."""
    return f"{len(rows):,} ({listing(rows[_INDEX].dropna().unique(), 3) or 'with no id'})"
