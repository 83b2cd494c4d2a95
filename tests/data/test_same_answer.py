"""A row's answer is the same alone, in any batch, and in any form of its table."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bnkit

pytestmark = pytest.mark.filterwarnings("ignore:(Read|Took|Merged|Set aside) .*:bnkit.BnkitWarning")
ROWS = 150
START = pd.Timestamp("2024-01-01")


def spans(levels, unit):
    return pd.Series(pd.to_timedelta(levels + 1, unit=unit))


def moments(levels):
    return START + spans(levels * 79, "h")


# Each makes a column of levels from 0 to 99.
KINDS = {
    "whole": lambda n: n,
    "few whole": lambda n: pd.array(n % 5, "Int64"),
    "thousandths": lambda n: 1 + n / 1000 * 7,
    "single precision": lambda n: (n / 10).astype("float32"),
    "decimal": lambda n: [Decimal(int(each)) / 8 + Decimal("0.000") for each in n],
    "truth": lambda n: n > 40,
    "words": lambda n: np.array(["dry", "None", "wet, icy", "Darkness - no lighting"])[n // 25],
    "category": lambda n: pd.Categorical.from_codes(n // 34, ["low", "mid", "high"], ordered=True),
    "units": lambda n: [f"{each // 3} km" for each in n],
    "units and a word": lambda n: np.array(["30 mph", "60 mph", "national limit"])[n // 34],
    "numbers and a word": lambda n: np.where(n % 3, (n // 2).astype(str), "Unspecified"),
    "open-ended": lambda n: np.where(n < 80, (n // 4).astype(str), "20+"),
    "codes": lambda n: np.array(["01", "02", "2A", "93"])[n // 25],
    "decimal commas": lambda n: [f"{each // 9},{'5' if each % 2 else '125'}" for each in n],
    "interval": lambda n: pd.Series(pd.cut(n, [-1, 30, 60.5, 99])).astype("interval[float64]"),
    "period": lambda n: moments(n).dt.to_period("M"),
    "date": lambda n: moments(n).dt.date,
    "day first": lambda n: moments(n // 3 * 3).dt.strftime("%d/%m/%Y"),
    "month first": lambda n: moments(n // 3 * 3).dt.strftime("%m.%d.%Y"),
    "moment": moments,
    "zoned": lambda n: moments(n).dt.tz_localize("UTC").dt.tz_convert("Australia/Sydney"),
    "time": lambda n: (START + spans(n * 14, "min")).dt.time,
    "minutes": lambda n: spans(n, "min"),
    "hours": lambda n: spans(n, "h"),
}


def generated(seed):
    """Four kinds of column, of which every kind is the first for some seed."""
    rng, kinds = np.random.default_rng(seed), list(KINDS)
    table, risk = {}, 0
    chosen = dict.fromkeys([kinds[seed % len(kinds)], *rng.choice(kinds, 3)])
    if "thousandths" in chosen or "decimal" in chosen:  # or 1.125 could mean two things
        chosen.pop("decimal commas", None)
    for kind in chosen:
        levels = rng.integers(100, size=ROWS)
        table[str(kind)] = pd.Series(KINDS[kind](levels)).mask(rng.random(ROWS) < seed % 2 / 10)
        risk = risk + levels / 400
    return pd.DataFrame(table).assign(y=np.where(rng.random(ROWS) < risk, "bad", "good"))


def as_sheet(table, path):
    """A sheet has no zones and no single precision, and holds a time as a cell of its own kind."""
    table = table.copy()
    for name, column in table.items():
        if isinstance(column.dtype, pd.DatetimeTZDtype):
            table[name] = column.dt.tz_localize(None)
        elif column.dtype == "float32":
            table[name] = column.astype(str).astype(float)
    bnkit.write_table(table, path)


WRITERS = {
    "t.csv": lambda table, path: table.to_csv(path, index=False),
    "t.parquet": lambda table, path: table.to_parquet(path),
    "t.xlsx": as_sheet,
}


def in_form(table, form, folder):
    if form in WRITERS:
        WRITERS[form](table, folder / form)
        return folder / form
    if form == "polars":  # which has no intervals or periods
        labelled = {name: table[name].astype("str") for name in {"interval", "period"} & set(table)}
        return pl.from_pandas(table.assign(**labelled))
    return pa.table(table) if form == "arrow" else table


FORMS = ["pandas", "polars", "arrow", *WRITERS]


@pytest.mark.parametrize("seed", range(3 * len(KINDS)))
def test_a_row_has_one_answer(seed, tmp_path):
    table, trained_from = generated(seed), FORMS[(seed + seed // len(KINDS) * 2) % len(FORMS)]
    training = in_form(table, trained_from, tmp_path)
    model = bnkit.NaiveBayes().fit(training, "y")
    expected = model.predict_proba(training)
    assert len(expected) == ROWS > 1 < len(np.unique(expected[:, 0]))
    bnkit.save(model, tmp_path / "model.json")
    loaded, rng = bnkit.load(tmp_path / "model.json"), np.random.default_rng(seed)
    for form in FORMS:
        for rows in (np.arange(ROWS), rng.choice(ROWS, 7), rng.choice(ROWS, 1)):
            found = loaded.predict_proba(in_form(table.iloc[rows], form, tmp_path))
            np.testing.assert_allclose(found, expected[rows], atol=1e-12, err_msg=form)


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_a_model_of_a_read_table_reads_the_next_file_alike(seed, tmp_path):
    table = generated(seed)
    frame = bnkit.read_table(in_form(table, "t.csv", tmp_path))
    model = bnkit.NaiveBayes().fit(frame.drop(columns="y"), frame["y"])
    expected = model.predict_proba(frame)
    direct = bnkit.NaiveBayes().fit(tmp_path / "t.csv", "y")
    np.testing.assert_allclose(direct.predict_proba(frame), expected, atol=1e-12)
    for row in range(0, ROWS, 15):
        alone = in_form(table.iloc[[row]], "t.csv", tmp_path)
        np.testing.assert_allclose(model.predict_proba(alone)[0], expected[row], atol=1e-12)
        evidence = table.drop(columns="y").iloc[row].dropna().to_dict()
        assert model.network_.query("y", evidence)["bad"] == pytest.approx(expected[row, 0])
