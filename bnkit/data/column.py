"""Raw cells in the one form that the rest of bnkit reads, wherever they came from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Self, cast

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.kernels.codes import as_bytes, recoded
from bnkit.kernels.compiler import Bits, Floats, Ints
from bnkit.labels import plain
from bnkit.threads import in_parallel

_PEEK, _FEW = 512, 64  # numbers with more than _FEW values in the first _PEEK rows get no codes
_LONG = 4096  # rows; fewer are hashed sooner than they are found to be small integers
_SALT = np.uint64(0x9E3779B97F4A7C15)  # or else the number 0 would hash to 0
_WORTH_THREADS = 20_000  # rows


class Origin(Enum):
    """Where cells came from, which bears on what they mean."""

    FRAME = auto()  # its types are taken at their word
    TYPED_FILE = auto()  # Parquet or ARFF, whose text may be numbers but whose gaps are its own
    SHEET = auto()
    COMMAS = auto()
    SEMICOLONS = auto()
    OTHER_TEXT = auto()

    @property
    def spells_gaps(self) -> bool:
        """Whether a gap may be written as a word, such as NA."""
        return self not in (Origin.FRAME, Origin.TYPED_FILE)


@dataclass(frozen=True, eq=False)
class Column:
    """Row r holds values[codes[r]]. A gap is the code -1, or a missing value.

    A column of many numbers or dates has no codes: `values` then has an entry for each row.
    """

    values: pd.Index
    codes: NDArray[Any] | None = None
    is_declared: bool = False  # the values are a list of states, in their order
    origin: Origin = Origin.FRAME
    parsed: dict[Any, pd.Index] = field(default_factory=dict, init=False)  # by way of reading

    @classmethod
    def of(cls, series: "pd.Series[Any] | pd.Index[Any]", origin: Origin = Origin.FRAME) -> Self:
        cells, kind = series.array, series.dtype.kind
        if isinstance(cells, pd.Categorical):
            return cls(cells.categories, cells.codes, True, origin)
        if isinstance(series.dtype, pd.ArrowDtype):
            return cls.of_arrow(pa.array(cells), origin)
        if kind == "c":
            raise BnkitError(f"Complex data not supported: see the column {series.name!r}.")
        if kind in "iuf" and isinstance(series.dtype, np.dtype):
            return cls._of_numbers(series.to_numpy(), origin)
        if kind in "mM":
            return cls(pd.Index(cells), None, False, origin)
        try:
            codes, distinct = cells.factorize()
        except TypeError as error:
            raise BnkitTypeError(
                f"In {series.name!r}, each argument must be a string or a number ({error})."
            ) from error
        if kind in "biuf":  # pandas' nullable types
            return cls(pd.Index(np.asarray(distinct)), _narrow(codes, distinct), False, origin)
        values = pd.Index(distinct, tupleize_cols=False)
        return cls(values.infer_objects(), _narrow(codes, distinct), False, origin)

    @classmethod
    def of_arrow(cls, array: Any, origin: Origin, is_declared: bool = False) -> Self:
        kind, types = array.type, pa.types
        if isinstance(array, pa.ChunkedArray):
            array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
        is_text = types.is_string(kind) or types.is_large_string(kind)
        has_gaps = types.is_integer(kind) and array.null_count  # floats would round long ones
        if types.is_decimal(kind) and not kind.scale:  # often ids, too long for any other type
            return cls.of_arrow(array.cast(pa.string()), origin)
        if is_text or has_gaps or types.is_time(kind) or types.is_decimal(kind):
            array = array.dictionary_encode()
        elif isinstance(kind, pa.UuidType):
            return cls.of(pd.Series(array.to_pylist()), origin)
        elif not types.is_dictionary(kind):
            return cls.of(array.to_pandas(date_as_object=False), origin)
        codes = np.asarray(
            array.indices.cast(pa.int32()).fill_null(-1) if array.null_count else array.indices
        )
        values = pd.Index(array.dictionary.to_pandas())
        return cls(values, _narrow(codes, values), is_declared, origin)

    @classmethod
    def _of_numbers(cls, numbers: NDArray[Any], origin: Origin) -> Self:
        if not numbers.dtype.isnative or numbers.dtype == np.float16:
            numbers = numbers.astype(np.result_type(numbers.dtype, np.float32))
        if len(pd.unique(numbers[:_PEEK])) > _FEW:
            return cls(pd.Index(numbers, copy=False), None, False, origin)
        if len(numbers) > _LONG and (small := _small_integers(numbers)):
            return cls(*small, False, origin)
        codes, distinct = pd.factorize(numbers)
        return cls(pd.Index(distinct), _narrow(codes, distinct), False, origin)

    @classmethod
    def joined(cls, columns: list[Self]) -> Self:
        parts = [column.coded() for column in columns]
        fullest = max(columns, key=lambda column: len(column.values))
        every = fullest.values[:0].append([values for values, _ in parts if len(values)])
        values, positions = cls(every).coded()
        lookups = np.split(positions, np.cumsum([len(values) for values, _ in parts]))
        codes = [recoded(own, np.append(lookup, -1)) for (_, own), lookup in zip(parts, lookups)]
        return cls(values, np.concatenate(codes), fullest.is_declared, fullest.origin)

    def __len__(self) -> int:
        return len(self.values if self.codes is None else self.codes)

    def take(self, rows: NDArray[Any] | slice) -> Self:
        if self.codes is None:
            return replace(self, values=self.values[rows])
        return replace(self, codes=self.codes[rows])

    def coded(self) -> tuple[pd.Index, NDArray[Any]]:
        """The values, and each row's position among them."""
        if self.codes is None:
            codes, distinct = self.values.factorize()
            return cast(pd.Index, distinct), codes
        return self.values, self.codes

    def by_row(self, by_value: NDArray[Any], gap: Any) -> NDArray[Any]:
        """Small integers, one for each value, spread over the rows."""
        return by_value if self.codes is None else recoded(self.codes, np.append(by_value, gap))

    def cells(self) -> pd.Index:
        """A value for each row."""
        if self.codes is None:
            return self.values
        has_gaps = self.codes.min(initial=0) < 0
        values = self.values
        if has_gaps and values.dtype.kind in "biu":
            values = pd.Index(pd.array(values.to_numpy()))
        return cast(pd.Index, pd.Index(values.array.take(self.codes, allow_fill=True)))

    def hashes(self) -> Bits:
        """A number for each row's value, the same in every piece of a table, and 0 for a gap."""
        values, codes = self.coded()
        if values.dtype.kind == "f":  # in another piece, 7.0 may be 7
            numbers = values.to_numpy(float)
            is_whole = (numbers == np.floor(numbers)) & (np.abs(numbers) < 2**63)
            keys = np.where(is_whole, np.where(is_whole, numbers, 0).astype(int), numbers.view(int))
        elif values.dtype.kind in "iu":
            keys = values.to_numpy(np.int64)
        else:
            keys = np.array([str(plain(value)).strip() for value in values.tolist()], object)
        hashes = np.where(values.isna(), 0, pd.util.hash_array(keys, categorize=False) ^ _SALT)
        return np.append(hashes, np.uint64(0)).take(codes)


@dataclass(frozen=True, eq=False)
class Batch:
    """Consecutive rows of a table, as written."""

    columns: dict[str, Column]
    length: int
    weights: Floats | None = None
    groups: Bits | None = None  # see `Column.hashes`
    blank_rows: Ints | None = None  # a prediction answers for them, but they are no data
    notices: tuple[str, ...] = ()  # what its reader skipped or guessed
    weight_column: str | None = None  # where the file itself weighs its rows

    @classmethod
    def of(cls, frame: pd.DataFrame, names: Iterable[str]) -> Self:
        """Those of the frame's columns that have these names."""
        wanted, series = set(names), {}
        for label, column in frame.items():
            if str(label) in series:
                raise BnkitError(f"Two columns are named {str(label)!r}.")
            if str(label) in wanted:
                series[str(label)] = column
        is_slow = len(frame) > _WORTH_THREADS and not all(
            isinstance(column.dtype, pd.CategoricalDtype) for column in series.values()
        )
        columns = (in_parallel if is_slow else map)(Column.of, series.values())
        return cls(dict(zip(series, columns)), len(frame))

    @classmethod
    def joined(cls, batches: list[Self]) -> Self:
        """The batches as one."""
        if len(batches) == 1:
            return batches[0]
        names = dict.fromkeys(name for batch in batches for name in batch.columns)
        starts = np.cumsum([0, *(batch.length for batch in batches)])
        blanks = [b.blank_rows + at for b, at in zip(batches, starts) if b.blank_rows is not None]
        return cls(
            {name: Column.joined([batch[name] for batch in batches]) for name in names},
            int(starts[-1]),
            blank_rows=np.concatenate(blanks) if blanks else None,
            notices=tuple(notice for batch in batches for notice in batch.notices),
        )

    def __getitem__(self, name: str) -> Column:
        """The column, or one of gaps: the files of a folder need not have the same ones."""
        if name in self.columns:
            return self.columns[name]
        return Column(pd.Index([]), np.broadcast_to(np.int8(-1), self.length))

    def take(self, rows: Ints) -> Self:
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        weights = None if self.weights is None else self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]
        return type(self)(columns, len(rows), weights, groups)

    def without_blank_rows(self) -> Self:
        if self.blank_rows is None:
            return self
        return self.take(np.delete(np.arange(self.length), self.blank_rows))

    def each(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        """Like `map`, on threads if the columns are long and their states not yet listed."""
        is_coded = all(column.is_declared for column in self.columns.values())
        is_slow = self.length > _WORTH_THREADS and not is_coded
        return list((in_parallel if is_slow else map)(function, items))


def as_list(values: pd.Index) -> list[Any]:
    """Like `tolist`, which takes a slow way round for text that Arrow holds."""
    is_arrow = isinstance(values.array, pd.arrays.ArrowStringArray)
    return list(pa.array(values.array).to_pylist() if is_arrow else values.tolist())


def _narrow(codes: NDArray[Any], values: Any) -> NDArray[Any]:
    return codes.astype(np.min_scalar_type(-len(values) - 1), copy=False)


def _small_integers(numbers: NDArray[Any]) -> tuple[pd.Index, NDArray[Any]] | None:
    """Values and codes, if the numbers are so near to 0 that they are all but codes already."""
    codes, gaps = as_bytes(numbers), np.empty(0, np.intp)
    if codes is None:
        with np.errstate(invalid="ignore"):
            codes = numbers.astype(np.int8)
        gaps = np.flatnonzero(codes != numbers)
        if not np.isnan(numbers[gaps]).all():
            return None
    low, high = min(int(codes.min()), 0), max(int(codes.max()), 0)
    if high - low >= _FEW:
        return None
    codes = codes - low if low else codes
    codes[gaps] = -1
    return pd.Index(np.arange(low, high + 1, dtype=numbers.dtype)), codes
