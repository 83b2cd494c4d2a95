"""Writing a table in the format that its file's suffix names."""

import gzip
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from bnkit.data.source import in_memory_frame
from bnkit.errors import BnkitError, LimitError
from bnkit.files import PathLike, replacing
from bnkit.io.csv_text import csv_text
from bnkit.io.workbooks import MAX_SHEET_COLUMNS, MAX_SHEET_ROWS, Sheet, workbook
from bnkit.threads import in_parallel

Writer = Callable[[Iterable[pd.DataFrame], Path], None]


def write_table(table: Any, path: PathLike) -> None:
    """Write a table's columns as CSV, TSV, Parquet or Excel, as the file's suffix says.

    Text that a spreadsheet would run as a formula stays text: in CSV and TSV it gets an apostrophe
    first. If writing fails, an earlier file stays whole.

    Parameters
    ----------
    table : a pandas, Polars, Arrow or Dask table, or an iterable of tables with the same columns
    path : str or path
        Ends in .csv, .tsv or .txt, with or without .gz, or in .parquet or .xlsx.

    Examples
    --------
    >>> from pathlib import Path
    >>> import pandas as pd
    >>> import bnkit
    >>> bnkit.write_table(pd.DataFrame({"state": ["=1+1"], "lift": [-0.5]}), "lifts.csv")
    >>> Path("lifts.csv").read_text()
    "state,lift\\n'=1+1,-0.5\\n"
    """
    write = writer_for(path)
    if hasattr(table, "to_delayed"):
        table = (part.compute() for part in table.to_delayed())
    is_one = isinstance(table, Mapping) or hasattr(table, "shape")
    with replacing(path) as draft:
        write(map(in_memory_frame, [table] if is_one else table), draft)


def writer_for(path: PathLike) -> Writer:
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix in (".csv", ".tsv", ".txt", ""):
        return partial(_write_text, "\t" if suffix == ".tsv" else ",", name.endswith(".gz"))
    if name.endswith((".parquet", ".pq")):
        return _write_parquet
    if name.endswith(".xlsx"):
        return _write_workbook
    raise BnkitError(
        f"Cannot write a table as {path}; end its name in .csv, .tsv, .csv.gz, .parquet or .xlsx."
    )


def csv_parts(frames: Iterable[pd.DataFrame], separator: str = ",") -> Iterator[str]:
    return in_parallel(lambda own: csv_text(own[1], not own[0], separator), zip(count(), frames))


def _write_text(
    separator: str, is_gzipped: bool, frames: Iterable[pd.DataFrame], path: Path
) -> None:
    with path.open("wb") as file:
        parts = map(str.encode, csv_parts(frames, separator))
        if is_gzipped:
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as zipped:
                zipped.writelines(parts)
        else:
            file.writelines(parts)


def _write_parquet(frames: Iterable[pd.DataFrame], path: Path) -> None:
    from pyarrow.parquet import ParquetWriter

    tables = map(_as_arrow, frames)
    first = next(tables, pa.table({}))
    with ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            try:
                writer.write_table(table.cast(first.schema))
            except (pa.ArrowException, ValueError) as error:
                raise BnkitError(f"The table's pieces differ in their types: {error}.") from error


def _as_arrow(frame: pd.DataFrame) -> pa.Table:
    def array(column: "pd.Series[Any]") -> pa.Array:
        if isinstance(column.dtype, pd.CategoricalDtype):
            states, codes = pd.Series(column.cat.categories), column.cat.codes.to_numpy("int32")
            positions = pa.array(codes, mask=codes < 0)  # with room for a later piece's states
            if pd.api.types.infer_dtype(states) != "string":  # Parquet lists no other states
                return array(states).take(positions)
            return pa.DictionaryArray.from_arrays(positions, array(states))
        with suppress(pa.ArrowException, OverflowError):  # as for mixed types, which become text
            if (cells := pa.array(column, from_pandas=True)).type != pa.null():
                return cells
        texts = column.astype(object).map(str, na_action="ignore")
        return pa.array(texts, pa.large_string(), from_pandas=True)

    return pa.table([array(column) for _, column in frame.items()], list(map(str, frame.columns)))


def _write_workbook(frames: Iterable[pd.DataFrame], path: Path) -> None:
    pieces, rows = [], 0
    for frame in frames:
        pieces.append(frame)
        rows += len(frame)
        if rows > MAX_SHEET_ROWS or frame.shape[1] > MAX_SHEET_COLUMNS:
            raise LimitError(
                f"A sheet holds at most {MAX_SHEET_ROWS:,} rows and {MAX_SHEET_COLUMNS:,} columns; "
                "write .csv or .parquet."
            )
    path.write_bytes(workbook({"Sheet1": Sheet(pd.concat(pieces))}))
