"""Turning raw pieces into DataFrames, by rules that work on each column's distinct texts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bnkit.kernels.codes import recoded
from bnkit.labels import Label, natural_order
from bnkit.tables.census import EXACT_IN_A_FLOAT, kind_of, without_codes
from bnkit.tables.parsing import Parser
from bnkit.tables.raw import codes_of, encoded, is_text
from bnkit.tables.spellings import is_gap, plain_texts, tidy
from bnkit.threads import in_parallel

Column: TypeAlias = "NDArray[Any] | pd.Categorical[Any]"


@dataclass(frozen=True)
class States:
    """The rule for a column of text."""

    states: tuple[str, ...]  # all of them, unless there were too many for the census to list
    labels: Mapping[str, str]  # the state of each text that the census listed
    missing: list[Label]

    def __call__(self, column: pa.ChunkedArray) -> Column:
        cells = encoded(column)
        texts = cells.dictionary.to_pylist()
        labels = list(map(self.labels.get, texts))
        kind, positions = self._listed
        if None in labels:
            gaps = is_gap(plain_texts(cells.dictionary), self.missing).to_pylist()
            labels = [
                None if gap or not text else label or tidy(text)
                for text, label, gap in zip(texts, labels, gaps)
            ]
            if unlisted := set(filter(None, labels)).difference(self.states):
                kind, positions = _numbered(natural_order(unlisted.union(self.states)))
        lookup = np.array([positions.get(label, -1) for label in [*labels, None]])
        return pd.Categorical.from_codes(
            recoded(codes_of(cells), lookup), dtype=kind, validate=False
        )

    @cached_property
    def _listed(self) -> tuple[pd.CategoricalDtype, dict[str | None, int]]:
        return _numbered(self.states)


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
            codes = np.asarray(values.cast(pa.int8()).fill_null(-1))
            return pd.Categorical.from_codes(codes, dtype=pd.CategoricalDtype([False, True]))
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
    """Turns any raw piece of one table into a DataFrame with the same columns."""

    rules: Mapping[str, States | Values]

    def __call__(self, piece: pa.Table) -> pd.DataFrame:
        present = dict(zip(piece.column_names, piece.columns))
        for name in self.rules.keys() - present.keys():
            present[name] = pa.chunked_array([pa.nulls(len(piece), pa.string())])
        columns = in_parallel(lambda name: self.rules[name](present[name]), self.rules)
        return pd.DataFrame(dict(zip(self.rules, columns)), pd.RangeIndex(len(piece)), copy=False)


def _numbered(states: Sequence[str]) -> tuple[pd.CategoricalDtype, dict[str | None, int]]:
    return pd.CategoricalDtype(list(states)), {state: at for at, state in enumerate(states)}


def _exact_integers(plain: pa.Array, values: pa.Array) -> pa.Array:
    """Whole numbers, read again from their digits where a float would have rounded them."""
    long = pc.greater_equal(pc.abs(values), float(EXACT_IN_A_FLOAT))
    integers = values.cast(pa.int64(), safe=False)
    if not long.true_count:
        return integers
    digits = pc.replace_substring_regex(pc.if_else(long, plain, None), r"^\+|\.0*$", "")
    return pc.coalesce(digits.cast(pa.int64()), integers)
