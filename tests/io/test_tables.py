import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnkit.io.csv_text import csv_text


def parsed(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+x", "-x", "@x", " =1", "\t1", "-1+1"])
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_formulas_stay_text_in_cells_and_headers(text, dtype):
    frame = pd.DataFrame({text: pd.Series([text], dtype=dtype)})
    assert parsed(csv_text(frame)) == [[f"'{text}"], [f"'{text}"]]


def test_numbers_and_gaps_are_written_plainly():
    frame = pd.DataFrame(
        {
            "a": [-1, 2],
            "b": [-0.25, np.nan],
            "c": pd.Categorical([-1, None]),
            "d": pd.Series([1, True], dtype=object),
            "e": ["-2.5", None],
        }
    )
    assert csv_text(frame) == "a,b,c,d,e\n-1,-0.25,-1,1,-2.5\n2,,,True,\n"
    assert csv_text(frame[:1], header=False) == "-1,-0.25,-1,1,-2.5\n"
    assert csv_text(frame[:0]) == "a,b,c,d,e\n"


def test_a_lone_gap_still_makes_a_row():
    assert parsed(csv_text(pd.DataFrame({"a": [np.nan]}))) == [["a"], [""]]


@given(st.lists(st.tuples(st.text('a雨",;\n '), st.floats(allow_nan=False)), min_size=1))
def test_cells_read_back_exactly(rows):
    text = csv_text(pd.DataFrame(rows), header=False)
    assert [(cell, float(number)) for cell, number in parsed(text)] == rows
