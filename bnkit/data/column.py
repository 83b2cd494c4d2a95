"""A column in the one form that the rest of bnkit reads, whatever its pandas type."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bnkit.data.variable import UNSEEN, Variable
from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.kernels.codes import recoded
from bnkit.kernels.compiler import Bits
from bnkit.labels import Label, plain

_PEEK, _FEW = 512, 64  # numbers with more than _FEW values in the first _PEEK rows stay raw
_LONG = 4096  # rows; fewer are hashed sooner than they are found to be small integers
_SALT = np.uint64(0x9E3779B97F4A7C15)  # or else the number 0 would hash to 0


@dataclass(frozen=True)
class Column:
    """Row r holds values[codes[r]], or a gap where that code is -1.

    `values` is an array for numbers and a list for labels, and no row need hold them all. Numbers
    with many values have no codes: `values` then has one entry for each row.
    """

    values: list[Label] | NDArray[Any]
    codes: NDArray[Any] | None
    declared: bool = False  # the values are a Categorical's categories, in their order

    @classmethod
    def of(cls, series: "pd.Series[Any]") -> Self:
        cells = series.array
        if isinstance(cells, pd.Categorical):
            return cls([plain(value) for value in cells.categories.tolist()], cells.codes, True)
        if series.dtype.kind == "c":
            raise BnkitError(f"Complex data not supported: see the column {series.name!r}.")
        if series.dtype.kind in "iuf" and len(series) > _FEW:
            is_plain = isinstance(series.dtype, np.dtype)
            numbers = series.to_numpy() if is_plain else series.to_numpy(float, na_value=np.nan)
            if len(pd.unique(numbers[:_PEEK])) > _FEW:
                return cls(numbers, None)
            if len(numbers) > _LONG and (small := _small_integers(numbers)):
                return cls(*small)
        try:
            codes, distinct = cells.factorize()
        except TypeError as error:
            raise BnkitTypeError(
                f"In {series.name!r}, each argument must be a string or a number ({error})."
            ) from error
        codes = codes.astype(np.min_scalar_type(-len(distinct) - 1))
        if series.dtype.kind in "iuf":
            return cls(np.asarray(distinct), codes)
        labels = [plain(value) for value in np.asarray(distinct).tolist()]
        is_numeric = all(type(label) in (int, float) for label in labels)
        numbers = np.array(labels if is_numeric else [None])
        return cls(numbers if numbers.dtype.kind in "iuf" else labels, codes)

    def __len__(self) -> int:
        return len(self.values if self.codes is None else self.codes)

    def take(self, rows: NDArray[Any]) -> Self:
        if self.codes is None:
            return replace(self, values=np.asarray(self.values)[rows])
        return replace(self, codes=self.codes[rows])

    def coded(self) -> tuple[list[Label] | NDArray[Any], NDArray[Any]]:
        """The distinct values and each row's code."""
        if self.codes is None:
            codes, distinct = pd.factorize(np.asarray(self.values))
            return distinct, codes
        return self.values, self.codes

    def hashes(self) -> Bits:
        """A number for each row's value, the same in every piece of a table, and 0 for a gap."""
        values, codes = self.coded()
        if isinstance(values, list):
            keys = np.array(list(map(str, values)), object)
        elif values.dtype.kind == "f":  # in another piece, 7.0 may be 7
            values = values.astype(float)
            is_whole = (values == np.floor(values)) & (np.abs(values) < 2**63)
            keys = np.where(is_whole, np.where(is_whole, values, 0).astype(int), values.view(int))
        else:
            keys = values.astype(np.int64)
        hashes = pd.util.hash_array(keys, categorize=False) ^ _SALT
        return np.append(hashes, np.uint64(0)).take(codes)

    def encode(self, variable: Variable) -> tuple[NDArray[Any], list[Label]]:
        """Each row's code for a variable, and the values that match none of its states."""
        if self.codes is None and variable.cuts is not None:
            return variable.encode(self.values), []
        values, codes = self.coded()
        same_states = isinstance(values, list) and tuple(values) == variable.states[: len(values)]
        if same_states and not variable.blank and not variable.unknown:
            return codes, []
        lookup = np.append(variable.encode(values), variable.gap_code)
        encoded = recoded(codes, lookup)
        if encoded.min(initial=0) > UNSEEN:
            return encoded, []
        unseen = [plain(values[code]) for code in pd.unique(codes[encoded == UNSEEN])]
        return np.maximum(encoded, -1), unseen


def _small_integers(numbers: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]] | None:
    """Values and codes, if the numbers are so near to 0 that they are all but codes already."""
    codes, gaps = numbers, np.empty(0, np.intp)
    if numbers.dtype != np.int8:
        with np.errstate(invalid="ignore"):
            codes = numbers.astype(np.int8)
        gaps = np.flatnonzero(codes != numbers)
        if not np.isnan(numbers[gaps]).all():
            return None
    low, high = min(int(codes.min()), 0), max(int(codes.max()), 0)
    if high - low >= _FEW:
        return None
    codes = codes - low if low else codes
    if len(gaps):
        codes[gaps] = -1
    return np.arange(low, high + 1), codes
