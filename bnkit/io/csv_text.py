"""CSV that is safe to open in a spreadsheet."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = r"^(?:[\t\r]|\s*[-+=@＝＋－＠])"
_NUMBER = r"^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$|^-inf$"


def csv_text(frame: pd.DataFrame, header: bool = True, separator: str = ",") -> str:
    """The frame's columns as CSV. Text that a spreadsheet would run gets an apostrophe first."""
    columns = [_cells(column) for _, column in frame.items()]
    if header:
        names = _escaped([str(name) for name in frame.columns])
        columns = [pa.concat_arrays([names[i : i + 1], cells]) for i, cells in enumerate(columns)]
    if not columns:
        return ""
    if len(columns) == 1:  # an empty line would read as no row at all
        columns = [pc.if_else(pc.equal(columns[0], ""), _text('""'), columns[0])]
    lines = pc.binary_join_element_wise(*columns, _text(separator))
    everything = pa.LargeListArray.from_arrays([0, len(lines)], lines)
    return pc.binary_join(everything, _text("\n"))[0].as_py() + "\n" if len(lines) else ""


def _text(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.large_string())


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "m" and column.dropna().dt.days.eq(0).all():  # times of day
        column = (pd.Timestamp(0) + column).dt.time
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        cells = pa.array(column.to_numpy(), from_pandas=True).cast(pa.large_string())
    else:
        # As text first, or 1, 1.0 and True in one column would be taken for one value.
        values = column.map(str, na_action="ignore") if column.dtype == object else column
        positions, distinct = pd.factorize(values)
        texts = _escaped(distinct.astype(str).tolist())
        cells = texts.take(pa.array(positions, mask=positions < 0))
    return cells.fill_null("")


def _escaped(values: list[str]) -> pa.Array:
    texts = pa.array(values, pa.large_string())
    runs = pc.and_not(
        pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _NUMBER)
    )
    texts = pc.if_else(runs, pc.binary_join_element_wise(_text("'"), texts, _text("")), texts)
    doubled = pc.replace_substring(texts, '"', '""')
    quoted = pc.binary_join_element_wise(_text('"'), doubled, _text('"'), _text(""))
    # Semicolons and tabs too, since a spreadsheet may be set to split at them.
    return pc.if_else(pc.match_substring_regex(texts, '[",;\t\r\n]'), quoted, texts)
