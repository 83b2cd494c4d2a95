"""Great Britain's road collision files, as the Department for Transport publishes them."""

from dataclasses import replace

import pandas as pd

from bnkit.data.readers.header import UNNAMED
from bnkit.data.readers.options import ReadOptions
from bnkit.data.reading import Reading
from bnkit.data.source import Source
from bnkit.data.spellings import GAP_WORDS, tidy
from bnkit.data.tables import as_frame, remembering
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
"""The columns that describe the driver, vehicle, road and environment, for `mine_dimensions`."""

_INDEX = "collision_index"
_IDS = (_INDEX, "collision_ref_no")
_VEHICLE = "vehicle_reference"
_MOTORWAYS = ("Motorway", "A(M)")


def read_stats19(
    collisions: PathLike,
    vehicles: PathLike | None = None,
    casualties: PathLike | None = None,
    *,
    motorway: bool = False,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read STATS19 files of any year, coded or labelled, as labels under the 2024 column names.

    Parameters
    ----------
    collisions, vehicles, casualties : path
        Each a file, or a folder of several years. The last two are told apart by their columns.
    motorway : bool
        Keep only the collisions on motorways and A(M) roads.
    decimal : "." or ",", optional
        As in `read_table`, for files that a spreadsheet has saved again.

    Returns
    -------
    DataFrame
        A row for each collision, vehicle or casualty, whichever is the finest given, with the
        columns of its vehicle and its collision. A model fitted on it reads the raw codes too.

    Examples
    --------
    >>> from pathlib import Path
    >>> import bnkit
    >>> _ = Path("collisions.csv").write_text("accident_index,accident_severity\\n2019A1,3\\n")
    >>> bnkit.read_stats19("collisions.csv")["collision_severity"].tolist()
    ['Slight']
    """
    readings: dict[str, Reading] = {}
    paths = [path for path in (collisions, vehicles, casualties) if path is not None]
    table, *parts = (_without_repeats(_read(path, decimal, readings), path) for path in paths)
    involved = sorted(zip(parts, paths[1:]), key=lambda part: _holds_casualties(part[0]))
    if len(involved) == 2:
        involved = [(_with_vehicles(*involved[1], *involved[0]), involved[1][1])]
    for part, path in involved:
        table = _join(table, part, collisions, path)
    if motorway:
        _require(table, "first_road_class", collisions, "tell the motorways by")
        table = table[table["first_road_class"].isin(_MOTORWAYS)]
        if table.empty:
            raise BnkitError(f"No collision in {collisions} was on a motorway.")
    labelled = table.select_dtypes("category")
    present = {name: labelled[name].cat.remove_unused_categories() for name in labelled.columns}
    return remembering(table.assign(**present).reset_index(drop=True), readings)


def _read(path: PathLike, decimal: str | None, readings: dict[str, Reading]) -> pd.DataFrame:
    """As `read_table` does, but with no guess at the type of an id or a code.

    A guess would read the id 2019010E00123 as a number, and a label among codes as a stray.
    How each column was read is added to `readings`.
    """
    source = Source.of_file(path, ReadOptions(rename=_current_names))
    texts = [name for name in source.names if name in code_book() or name in _IDS]
    if not texts:
        raise BnkitError(f"{path} is not a STATS19 file: it has {listing(source.names, 5)}.")
    missing = {name: [*gap_codes(name), *GAP_WORDS] for name in source.names}
    source = source.with_options(missing=missing, decimal=decimal, dayfirst=True, text=texts)
    table = as_frame(source)
    readings |= {n: replace(own, gaps=tuple(gap_codes(n))) for n, own in source.readings.items()}
    for name in texts:
        table[name] = table[name].map(tidy, na_action="ignore").astype("category")
        if name not in _IDS:
            table[name], readings[name] = decode(name, table[name])
    return table


def _current_names(written: list[str]) -> list[str]:
    names = list(written)
    for position, name in enumerate(written):
        if current_name(name) not in names and not UNNAMED.fullmatch(name):
            names[position] = current_name(name)
    return names


def _without_repeats(table: pd.DataFrame, path: PathLike) -> pd.DataFrame:
    """The table with each of its records once. Rows that disagree are reported, and stay."""
    key = [_INDEX, *[_VEHICLE] * _holds_vehicles(table)]
    key += ["casualty_reference"] * _holds_casualties(table)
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


def _holds_casualties(table: pd.DataFrame) -> bool:
    return not {"casualty_reference", "casualty_class", "casualty_severity"}.isdisjoint(table)


def _with_vehicles(
    casualties: pd.DataFrame, path: PathLike, vehicles: pd.DataFrame, other: PathLike
) -> pd.DataFrame:
    """Each casualty with the columns of the vehicle that carried or hit them."""
    if _holds_casualties(vehicles) or not _holds_casualties(casualties):
        raise BnkitError(f"Of {other} and {path}, one must hold vehicles and one casualties.")
    key = [_INDEX, _VEHICLE]
    for table, place in ((casualties, path), (vehicles, other)):
        for name in key:
            _require(table, name, place, "join by")
    if vehicles.duplicated(key).any():
        raise BnkitError(f"Different vehicles in {other} share a collision and a reference.")
    own = vehicles[[*key, *vehicles.columns.difference(casualties.columns, sort=False)]]
    joined = casualties.merge(own, "left", key, indicator=True)
    if (is_alone := joined.pop("_merge") == "left_only").any():
        notify(f"Some casualties have no vehicle in {other}: {_some(joined[is_alone])}.")
    return joined.astype({_INDEX: "category"})


def _join(
    collisions: pd.DataFrame, vehicles: pd.DataFrame, first: PathLike, second: PathLike
) -> pd.DataFrame:
    """`vehicles` may be casualties."""
    one, many = (
        ("casualty", "casualties") if _holds_casualties(vehicles) else ("vehicle", "vehicles")
    )
    _require(collisions, _INDEX, first, "join by")
    _require(vehicles, _INDEX, second, "join by")
    if _holds_vehicles(collisions):
        raise BnkitError(f"{first} holds vehicles or casualties; give the collisions first.")
    ids = collisions[_INDEX].dropna()
    if ids.duplicated().any():
        raise BnkitError(
            f"Different collisions in {first} share the id {ids[ids.duplicated()].iloc[0]!r}, so "
            f"their {many} cannot be told apart. A spreadsheet can round ids like this."
        )
    orphaned = ~vehicles[_INDEX].isin(ids)
    if orphaned.all():
        raise BnkitError(f"No {one} in {second} is in a collision of {first}; check the years.")
    if orphaned.any():
        notify(f"Left out {many} with no collision in {first}: {_some(vehicles[orphaned])}.")
    bare = ~collisions[_INDEX].isin(vehicles[_INDEX].dropna())
    if bare.any():
        notify(f"Left out collisions with no {one} in {second}: {_some(collisions[bare])}.")
    own = vehicles.columns.difference(collisions.columns, sort=False)
    vehicles = vehicles.loc[~orphaned, [_INDEX, *own]]
    vehicles[_INDEX] = vehicles[_INDEX].cat.set_categories(ids.cat.categories)
    return collisions.merge(vehicles, on=_INDEX)


def _require(table: pd.DataFrame, name: str, path: PathLike, purpose: str) -> None:
    if name not in table.columns:
        raise BnkitError(f"{path} has no column {name!r} to {purpose}.")


def _some(rows: pd.DataFrame) -> str:
    """How many rows there are, and the first few of their ids."""
    return f"{len(rows):,} ({listing(rows[_INDEX].dropna().unique(), 3) or 'with no id'})"
