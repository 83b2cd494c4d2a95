import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

import bnkit

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real public tables and networks."""
    if not os.environ.get("BNKIT_DATA"):
        pytest.skip("BNKIT_DATA does not name the folder of real data")
    return Path(os.environ["BNKIT_DATA"])


@pytest.fixture
def crashes():
    """Eight crashes: three of four are serious in the dark, and one of four by day."""
    light = ["day"] * 4 + ["dark"] * 4
    sev = ["slight"] * 3 + ["serious", "slight"] + ["serious"] * 3
    return pd.DataFrame({"light": light, "sev": sev})


@pytest.fixture(scope="session")
def gb(data):
    """Great Britain's collisions of 2019, without the casualty count."""
    table = bnkit.read_table(data / "crashes/stats19_2019_gb_collisions_labelled.csv.gz")
    return table.drop(columns="number_of_casualties")
