"""Simulated crashes to try things on."""

from importlib.resources import files

import pandas as pd

from bnkit.io.json_format import graph_from_json
from bnkit.io.networks import distribution_from

DEMO_TARGET = "collision_severity"
DEMO_NOTE = (
    "These rows are simulated, from a network fitted to West Yorkshire's road collisions of 2024 "
    "(Department for Transport, Open Government Licence v3.0). They are no real crashes."
)


def demo_table(rows: int = 20_000, seed: int = 0) -> pd.DataFrame:
    """A table of simulated crashes to try things on.

    Each row is a vehicle, drawn from a network fitted to West Yorkshire's road collisions of 2024
    (Department for Transport, Open Government Licence v3.0).

    Parameters
    ----------
    rows : int
        How many to draw.
    seed : int
        The same seed gives the same rows.

    Returns
    -------
    DataFrame
        `collision_severity`, and 11 columns on the driver, vehicle, road and conditions, all as
        Categoricals.

    Examples
    --------
    >>> import bnkit
    >>> bnkit.demo_table(100).shape
    (100, 12)
    """
    saved = files("bnkit.datasets").joinpath("west_yorkshire.json").read_bytes()
    return distribution_from(graph_from_json(saved)).sample(rows, seed)
