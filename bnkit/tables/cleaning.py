"""Turning raw pieces into DataFrames, by rules that work on each column's distinct texts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bnkit.labels import Label
from bnkit.tables.census import EXACT_IN_A_FLOAT, kind_of, without_codes
from bnkit.tables.parsing import Parser
from bnkit.tables.raw import encoded, is_text
from bnkit.tables.spellings import is_gap, natural_order, plain_texts, tidy
from bnkit.threads import in_parallel

Column = NDArray[Any] | pd.Categorical


@dataclass(frozen=True)
class States:
    """The rule for a column of text."""

    states: tuple[str, ...]  # all of them, unless there were too many for the census to list
    labels: Mapping[str, str]  # the state of each text that the census listed
    missing: list[Label]

    def __call__(self, column: pa.ChunkedArray) -> Column:
        cells = encoded(column)
        gaps = is_gap(plain_texts(cells.dictionary), self.missing)
        texts = pc.if_else(gaps, None, cells.dictionary).to_pylist()
        labels = [text and (self.labels.get(text) or tidy(text)) for text in texts]
        states = list(self.states)
        if unlisted := set(filter(None, labels)).difference(states):
            states = natural_order(unlisted.union(states))
        positions = pc.index_in(pa.array(labels, pa.string()), pa.array(states, pa.string()))
        if positions.equals(pa.array(range(len(positions)), positions.type)):
            return _categorical(cells.indices, states)
        lookup = np.append(positions.fill_null(-1), -1).astype(np.min_scalar_type(-len(states) - 1))
        return _categorical(pa.array(lookup.take(cells.indices.fill_null(-1))), states)


@dataclass(frozen=True)
class Values:
    """The rule for a column of numbers, truths, dates or times."""

    kind: str
    parsers: tuple[Parser, ...]  # in order of preference
    missing: list[Label]
    complete: bool
    integers: bool

    def __call__(self, column: pa.ChunkedArray) -> Column:
        if is_text(column.type) or kind_of(column.type) != self.kind:
            cells = encoded(column)
            values = self._parsed(cells.dictionary).take(cells.indices)
        else:
            values = without_codes(column, self.missing)
        if self.kind == "truth" and not self.complete:
            return _categorical(values.cast(pa.int8()), [False, True])
        if self.kind == "number" and not self.integers:
            values = values.cast(pa.float64(), safe=False)
        return np.asarray(values)

    def _parsed(self, texts: pa.Array) -> pa.Array:
        plain = plain_texts(texts)
        plain = pc.if_else(is_gap(plain, self.missing), "", plain.fill_null(""))
        first, *rivals = self.parsers
        values = first(plain)
        if rivals and values.null_count:
            values = pc.coalesce(values, rivals[0](plain))
        return _exact_integers(plain, values) if self.integers else values


@dataclass(frozen=True)
class Cleaner:
    """Turns any raw piece of one table into a DataFrame with the same columns and types."""

    rules: Mapping[str, States | Values]

    def __call__(self, piece: pa.Table) -> pd.DataFrame:
        present = dict(zip(piece.column_names, piece.columns))
        absent = pa.chunked_array([pa.nulls(len(piece), pa.string())])
        columns = in_parallel(lambda name: self.rules[name](present.get(name, absent)), self.rules)
        return pd.DataFrame(dict(zip(self.rules, columns)), pd.RangeIndex(len(piece)))


def _categorical(positions: pa.Array, states: list[Any]) -> pd.Categorical:
    codes = np.asarray(positions.fill_null(-1) if positions.null_count else positions)
    return pd.Categorical.from_codes(codes, pd.Index(states), validate=False)


def _exact_integers(plain: pa.Array, values: pa.Array) -> pa.Array:
    """Whole numbers, read again from their digits where a float would have rounded them."""
    long = pc.greater_equal(pc.abs(values), float(EXACT_IN_A_FLOAT))
    integers = values.cast(pa.int64(), safe=False)
    if not long.true_count:
        return integers
    digits = pc.replace_substring_regex(pc.if_else(long, plain, None), r"^\+|\.0*$", "")
    return pc.coalesce(digits.cast(pa.int64()), integers)
