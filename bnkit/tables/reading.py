"""Reading a table as it was saved."""

import pandas as pd

from bnkit.files import PathLike
from bnkit.tables.census import take_census
from bnkit.tables.deciding import decide
from bnkit.tables.options import Missing, ReadOptions
from bnkit.tables.pieces import raw_pieces
from bnkit.tables.raw import joined


def read_table(
    path: PathLike,
    *,
    missing: Missing = (),
    encoding: str | None = None,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    header_row: int | None = None,
    footer_rows: int | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Parquet or ARFF file, gzipped or not, or a folder of CSV or Parquet.

    What is skipped, merged or guessed is reported as a `BnkitWarning`. Where a file could mean
    two things, a `BnkitError` names the option that settles it.

    Parameters
    ----------
    missing : values, or {column: values}
        Codes that stand for a gap, such as -1.
    encoding : str, optional
        Such as "gbk" or "cp1252". Detected by default.
    sheet : str or int, optional
        A sheet's name, or its position from 0. By default, the largest.
    separator : str, optional
        The character between cells. By default, the likeliest of tab, ";", "," and "|".
    decimal : "." or ",", optional
        The decimal mark in numbers such as 1,234.
    dayfirst : bool, optional
        Whether 01/02/2024 is in February.
    header_row : int, optional
        The line of the column names, from 1, or 0 if there is none.
    footer_rows : int, optional
        How many rows at the end are not data.

    Returns
    -------
    DataFrame
        Text as Categoricals, numbers as int64 or float64, true and false as bool (a Categorical
        if there are gaps), dates as datetime64, and times of day as timedelta64 since midnight.
    """
    options = ReadOptions(
        missing, encoding, sheet, separator, decimal, dayfirst, header_row, footer_rows
    )
    whole = joined(list(raw_pieces(path, options)))
    clean = decide(take_census(whole, options), options)
    return clean(whole).copy()  # since Arrow's memory cannot be written
