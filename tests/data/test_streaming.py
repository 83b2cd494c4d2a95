import pickle
import warnings
from itertools import pairwise

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import bnkit
from bnkit.data import scanning, summary
from bnkit.data.column import Batch, Column, Origin
from bnkit.data.partitions import InMemory
from bnkit.data.readers import delimited
from bnkit.data.readers.options import ReadOptions
from bnkit.data.source import Source
from bnkit.data.tables import as_frame
from bnkit.errors import BnkitError, BnkitWarning

OPTIONS = ReadOptions(missing=[-1], decimal=".", dayfirst=True)
CELLS = st.one_of(
    st.sampled_from(["", None, "Dry", "dry ", "2A", "01", "1,234", "1,5", "true", "08:30", "$5"]),
    st.sampled_from(["01/02/2024", "13/02/2024", "02/13/2024", "9007199254740993", "9" * 400]),
    st.integers(-2, 40).map(str),
    st.text("0123456789.,-/: eE()", max_size=8),
)


def cut(cells, places, options=OPTIONS):
    """A file's one column, in batches."""
    edges = [0, *sorted(min(place, len(cells)) for place in places), len(cells)]
    arrays = [pa.array(cells[a:b], pa.string()) for a, b in pairwise(edges)]
    batches = [Batch({"x": Column.of_arrow(own, Origin.COMMAS)}, len(own)) for own in arrays]
    return Source(InMemory(batches), ["x"], list(map(len, arrays)), options=options)


@given(st.lists(CELLS, max_size=30), st.lists(st.integers(0, 30), max_size=4))
def test_the_summary_does_not_depend_on_the_cutting(cells, places):
    def tallies(places):
        own = cut(cells, places).summaries["x"].tallies
        return {trait: (tally.cells, tally.example, tally.counts) for trait, tally in own.items()}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(summary, "MAX_LISTED", 3)
        assert tallies(places) == tallies([])


@given(st.lists(CELLS, min_size=1, max_size=30), st.lists(st.integers(0, 30), max_size=4))
def test_pieces_are_read_as_the_whole_is(cells, places):
    with warnings.catch_warnings(action="ignore", category=BnkitWarning):
        assert_frame_equal(as_frame(cut(cells, places)), as_frame(cut(cells, [])))


def test_the_summary_of_many_numbers_is_small():
    cells = [f"{number}.5" for number in range(60_000)]
    assert len(pickle.dumps(cut(cells, []).summaries)) < 1000


def test_a_streamed_file_gives_the_same_table_and_one_notice(tmp_path, monkeypatch):
    path = tmp_path / "t.csv"
    rows = "".join(f"Day,{age},01/02/2024\n" for age in range(800))
    path.write_text(f"Crashes\nlight,age,day\n{rows}Dark,0.5,01/13/2024\n")
    with pytest.warns(BnkitWarning):
        whole = bnkit.read_table(path)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1000)
    monkeypatch.setattr(scanning, "IN_MEMORY_BYTES", 0)
    with pytest.warns(BnkitWarning) as notices:
        pieces = list(bnkit.read_pieces(path))
    assert_frame_equal(pd.concat(pieces, ignore_index=True), whole)
    assert len(pieces) > 5
    assert len(notices) == 1
    assert whole["day"][0] == pd.Timestamp("2024-01-02")


def test_states_past_the_limit_of_a_summary_are_still_read(column, monkeypatch):
    monkeypatch.setattr(summary, "MAX_LISTED", 2)
    assert list(column("id-10", "id-9 ", "id-1").cat.categories) == ["id-1", "id-9", "id-10"]


def test_files_that_disagree_on_the_order_of_a_date_are_refused():
    with pytest.raises(BnkitError, match="dayfirst"):
        as_frame(cut(["13/01/2024", "01/02/2024", "01/13/2024"], [1], ReadOptions()))
