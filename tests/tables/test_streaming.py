import pickle
import warnings
from itertools import pairwise

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from bnkit.errors import BnkitError, BnkitWarning
from bnkit.tables import census, delimited
from bnkit.tables.census import Census, take_census
from bnkit.tables.deciding import decide
from bnkit.tables.options import ReadOptions
from bnkit.tables.pieces import raw_pieces
from bnkit.tables.reading import read_table

OPTIONS = ReadOptions(missing=[-1], decimal=".", dayfirst=True)
CELLS = st.one_of(
    st.sampled_from(["", None, "Dry", "dry ", "2A", "01", "1,234", "1,5", "true", "08:30", "$5"]),
    st.sampled_from(["01/02/2024", "13/02/2024", "02/13/2024", "9007199254740993", "9" * 400]),
    st.integers(-2, 40).map(str),
    st.text("0123456789.,-/: eE()", max_size=8),
)


def total_census(pieces, options=OPTIONS):
    return sum((take_census(piece, options) for piece in pieces), Census())


def cut(cells, places):
    edges = [0, *sorted(places), len(cells)]
    return [pa.table({"x": pa.array(cells[a:b], pa.string())}) for a, b in pairwise(edges)]


@given(st.lists(CELLS, max_size=30), st.lists(st.integers(0, 30), max_size=4))
def test_the_census_does_not_depend_on_the_cutting(cells, places):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(census, "MOST_VALUES", 3)
        patch.setattr(census, "MOST_WORDS", 3)
        assert total_census(reversed(cut(cells, places))) == total_census(cut(cells, []))


@given(st.lists(CELLS, min_size=1, max_size=30), st.lists(st.integers(0, 30), max_size=4))
def test_pieces_clean_as_the_whole_does(cells, places):
    [whole] = cut(cells, [])
    with warnings.catch_warnings(action="ignore", category=BnkitWarning):
        clean = decide(total_census([whole]), OPTIONS)
    assert_frame_equal(pd.concat(map(clean, cut(cells, places)), ignore_index=True), clean(whole))


def test_the_census_of_many_numbers_is_small():
    piece = pa.table({"x": [f"{number}.5" for number in range(50_000)]})
    assert len(pickle.dumps(take_census(piece, OPTIONS))) < 1000


def test_a_streamed_file_gives_the_same_table_and_one_notice(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1000)
    path = tmp_path / "t.csv"
    rows = "".join(f"Day,{age},01/02/2024\n" for age in range(800))
    path.write_text(f"Crashes\nlight,age,day\n{rows}Dark,0.5,01/13/2024\n")
    options = ReadOptions()
    pieces = list(raw_pieces(path, options))
    with pytest.warns(BnkitWarning) as notices:
        clean = decide(pickle.loads(pickle.dumps(total_census(pieces, options))), options)
    streamed = pd.concat(map(pickle.loads(pickle.dumps(clean)), pieces), ignore_index=True)
    with pytest.warns(BnkitWarning):
        assert_frame_equal(streamed, read_table(path))
    assert len(pieces) > 5
    assert len(notices) == 1
    assert streamed["day"][0] == pd.Timestamp("2024-01-02")


def test_states_past_the_census_limit_are_still_read(column, monkeypatch):
    monkeypatch.setattr(census, "MOST_WORDS", 2)
    assert list(column("id-10", "id-9 ", "id-1").cat.categories) == ["id-1", "id-9", "id-10"]


def test_files_that_disagree_on_the_order_of_a_date_are_refused():
    pieces = cut(["13/01/2024", "01/02/2024", "01/13/2024"], [1])
    with pytest.raises(BnkitError, match="dayfirst"):
        decide(total_census(pieces), ReadOptions())
