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
    """Vehicles in crashes, simulated from a network fitted to West Yorkshire's records of 2024."""
    saved = files("bnkit.datasets").joinpath("west_yorkshire.json").read_bytes()
    return distribution_from(graph_from_json(saved)).sample(rows, seed)
