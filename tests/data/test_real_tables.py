import pandas as pd
import pytest

from bnkit.data.tables import read_table
from bnkit.errors import BnkitWarning


def test_brazil_has_accents_and_decimal_commas(data):
    with pytest.warns(BnkitWarning, match="cp1252"):
        table = read_table(data / "crashes/brazil_prf_2020.csv.gz")
    assert len(table) == 63_576
    assert table["km"][5] == 32.1
    assert list(table["classificacao_acidente"].cat.categories) == [
        *("Com Vítimas Fatais", "Com Vítimas Feridas", "Sem Vítimas")
    ]


def test_none_is_a_state_in_britain(data):
    table = read_table(data / "crashes/stats19_2019_gb_collisions_labelled.csv.gz")
    assert len(table) == 109_577
    assert (table["carriageway_hazards"] == "None").sum() == 106_992


def test_west_yorkshire_has_ids_dates_and_times(data):
    first = read_table(data / "crashes/stats19_2024_west_yorkshire_collisions.csv.gz").iloc[0]
    assert first["collision_index"] == 2024131449060
    assert first["date"] + first["time"] == pd.Timestamp("2024-05-21 15:30")
