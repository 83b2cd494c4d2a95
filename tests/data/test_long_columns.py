"""The short cuts that only long columns take give the plain answers."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bnkit
from bnkit.data import scanning
from bnkit.data.column import Column, Origin
from bnkit.data.dataset import Chunk
from bnkit.data.disk import OnDisk, Spool
from bnkit.data.partitions import Partitions
from bnkit.data.readers import parquet
from bnkit.inference.plan import EliminationPlan
from bnkit.kernels.codes import occurrences, recoded
from tests.oracles import random_tan, with_gaps

LONG = 200_000


@given(st.integers(1, 127), st.integers(0, 130), st.integers(0, 9))
def test_sweeps_agree_with_numpy(states, extra, seed):
    rng = np.random.default_rng(seed)
    states = states if seed % 2 else states % 17 + 1
    codes = rng.integers(-1, states, LONG + extra, np.int8)
    lookup = rng.integers(-2, 100 + 10 * seed, states + 1)
    assert occurrences(codes, states).tolist() == [(codes == s).sum() for s in range(states)]
    assert np.array_equal(recoded(codes, lookup), lookup[codes])


@pytest.mark.parametrize("kind", ["int64", "uint8", "uint32"])
@pytest.mark.parametrize("last", [-128, -129, 127, 128, 256, 2**40, -(2**63)])
def test_narrowing_loses_no_value(kind, last):
    column = pa.chunked_array([np.append(np.arange(LONG) % 3, last).astype(kind)])
    assert Column.of_arrow(column, Origin.TYPED_FILE).cells().tolist() == column.to_pylist()


@pytest.mark.parametrize("kind", ["int8", "uint8", "int64", "uint64"])
@pytest.mark.parametrize("values", [[0, 1], [3, 60], [-1, 9], [-70, -60], [-128, 127], [255]])
def test_small_integers_keep_their_values(kind, values):
    numbers = pd.Series(np.resize(values, 5000).astype(kind))
    distinct, codes = Column.of(numbers).coded()
    assert codes.min() >= 0
    assert distinct[codes].tolist() == numbers.tolist()


@pytest.mark.parametrize("kind", ["float32", "float64", "Float64"])
@pytest.mark.parametrize("last", [2, -3, 2.5, 258, 1e30, np.inf, np.nan])
def test_small_integers_among_gaps_keep_their_values(kind, last):
    numbers = pd.Series([*np.resize([1, np.nan, 4], 5000), last], dtype=kind)
    distinct, codes = Column.of(numbers).coded()
    expected = numbers.to_numpy(float, na_value=np.nan)
    np.testing.assert_array_equal(np.append(distinct, np.nan)[codes], expected)


def test_a_spool_gives_back_what_it_took_and_works_each_item_out_once():
    pieces = list(np.random.default_rng(0).integers(-1, 9, (6, 1001), np.int8))
    calls = []
    negated = (
        OnDisk(list(map(Spool().put, pieces))).map(lambda codes: calls.append(1) or -codes).kept()
    )
    for _ in range(2):
        assert np.array_equal(list(negated), np.negative(pieces))
    assert len(calls) == len(pieces)


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("kind", [bnkit.TAN, bnkit.KDB, bnkit.AODE])
def test_counts_recalled_from_earlier_ones_give_the_same_model(kind, gaps, monkeypatch):
    table = with_gaps(random_tan(3, attributes=5, classes=3).sample(2000, 0), gaps, 0)
    weights = np.random.default_rng(0).random(2000)
    expected = kind(tol=1e-3).fit(table, "y", weights).predict_proba(table)
    monkeypatch.setattr("bnkit.data.dataset._WORTH_RECALLING", 0)
    found = kind(tol=1e-3).fit(table, "y", weights).predict_proba(table)
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_a_long_tan_counts_its_rows_once(monkeypatch):
    passes, summed = [], Partitions.sum
    monkeypatch.setattr(Partitions, "sum", lambda *call: passes.append(1) or summed(*call))
    bnkit.TAN().fit(random_tan(3).sample(500_000, 0), "y")
    assert len(passes) == 3  # for the states, the gaps and the pairs


@pytest.mark.parametrize("group_rows", [70, 250, 5000])
@pytest.mark.parametrize("use_dictionary", [True, False])
def test_parquet_reads_alike_however_its_row_groups_fall(
    group_rows, use_dictionary, tmp_path, monkeypatch
):
    rows, rng = np.arange(1500), np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "text": pd.Series(rows // 3).map("word {}".format).mask(rows % 7 == 0),
            "few": rng.choice(["wet", "dry"], 1500),
            "growing": rows**3 * (-1) ** rows,
            "gappy": pd.array(np.where(rows % 5, rows, None), "Int64"),
            "a.b": rows % 4,
            "a": [{"b": 1}] * 1500,
        }
    )
    path = tmp_path / "table.parquet"
    table = pa.table(frame).append_column("few", pa.array(rows / 2))
    options = {"use_dictionary": use_dictionary, "dictionary_pagesize_limit": 64}
    pq.write_table(table, path, group_rows, write_batch_size=30, **options)
    monkeypatch.setattr(parquet, "_MOST_ROWS", 200)
    monkeypatch.setattr(scanning, "IN_MEMORY_BYTES", 0)
    with pytest.warns(bnkit.BnkitWarning):
        whole, pieces = bnkit.read_table(path), list(bnkit.read_pieces(path))
    expected = frame.drop(columns="a").astype({"gappy": float}).assign(last=rows / 2)
    for found in (whole, pd.concat(pieces, ignore_index=True)):
        plain = found.set_axis(expected.columns, axis=1).astype(expected.dtypes[:2])
        pd.testing.assert_frame_equal(plain, expected, check_dtype=found is whole)
    whole.iloc[0, 2:] = 0  # and it is the user's to change


def test_columns_of_nothing_can_be_spooled(tmp_path, monkeypatch):
    monkeypatch.setattr(scanning, "IN_MEMORY_BYTES", 0)
    nothing = pa.nulls(100, pa.string())
    pq.write_table(pa.table([nothing, nothing, ["a", "b"] * 50], list("sty")), tmp_path / "t.pq")
    assert bnkit.TAN().fit(tmp_path / "t.pq", "y").network_.query("y").tolist() == [0.5, 0.5]


def test_em_visits_each_kind_of_gappy_row_once_and_learns_the_same(monkeypatch):
    table = with_gaps(random_tan(5, attributes=3).sample(20_000, 0), 0.2, 0)
    weights = np.random.default_rng(0).random(20_000)
    visited, expect = [], EliminationPlan.expect
    monkeypatch.setattr(
        EliminationPlan, "expect", lambda *call: visited.append(len(call[3])) or expect(*call)
    )
    merged = bnkit.TAN().fit(table, "y", weights)
    assert set(visited) == {len(table[table.isna().any(axis=1)].drop_duplicates())}
    monkeypatch.setattr(Chunk, "for_inference", lambda block: block)
    plain = bnkit.TAN().fit(table, "y", weights)
    np.testing.assert_allclose(merged.history_, plain.history_, rtol=1e-12)
    np.testing.assert_allclose(merged.network_.tables, plain.network_.tables, atol=1e-12)
