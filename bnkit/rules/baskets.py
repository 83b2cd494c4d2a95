"""Baskets, held sparsely: time and memory follow the number of items in them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bnkit.data.spellings import GAP_WORDS, texts_of
from bnkit.errors import BnkitError, notify
from bnkit.kernels.baskets import Ragged, renumber
from bnkit.kernels.compiler import Floats, Indices, Ints
from bnkit.labels import INVISIBLE, listing

_NO_ITEM = ("", "nan", "NaN", "<NA>")  # what a gap becomes as text
_PADDING = sorted(GAP_WORDS | {"none"})  # in rows of one length; elsewhere NA may be a name


@dataclass(frozen=True, eq=False, repr=False)
class Baskets:
    """Sets of named items, for `mine_rules` and `mine_itemsets`.

    `baskets` and `read_baskets` make them. Iterating gives each basket as a sorted list of names.

    Attributes
    ----------
    item_counts : Series
        How many baskets hold each item, the commonest first.
    weights : ndarray or None
        Each basket's weight, where its file gave one.

    Examples
    --------
    >>> import bnkit
    >>> bought = bnkit.baskets([["tea", "milk"], ["tea"]])
    >>> list(bought), bought.item_counts.to_dict()
    ([['milk', 'tea'], ['tea']], {'tea': 2, 'milk': 1})
    """

    names: pa.Array  # sorted
    contents: Ragged  # positions in `names`, each once in a basket
    weights: Floats | None = None  # where a file weighs its rows

    @classmethod
    def of(
        cls,
        labels: pa.Array | pd.Index,
        codes: Any,
        lengths: Any,
        gaps: Collection[str] = (),
        may_be_padded: bool = False,
    ) -> Self:
        """Baskets that take `lengths` of the codes in turn. A code is a label's position, or -1.

        Labels that are spelled alike, but for the space around them, are one item.
        """
        texts = texts_of(labels) if isinstance(labels, pd.Index) else labels
        texts = pc.utf8_trim(texts, " \t\r\n\xa0" + INVISIBLE)
        if pc.all(pc.string_is_ascii(texts)).as_py() is False:
            texts = pc.replace_substring(pc.utf8_normalize(texts, "NFC"), "\xa0", " ")
        names = pc.unique(texts).drop_null()
        names = names.filter(pc.invert(pc.is_in(names, pa.array([*_NO_ITEM, *gaps]))))
        if may_be_padded and len(names) and np.ptp(lengths) == 0:
            is_padding = pc.is_in(pc.utf8_lower(names), pa.array(_PADDING))
            if padding := names.filter(is_padding).to_pylist():
                notify(f"Took {listing(padding)} for padding, and not for an item.")
            names = names.filter(pc.invert(is_padding))
        names = names.sort()
        number_of = np.append(pc.index_in(texts, names).fill_null(-1), -1)
        rows = Ragged(starts_of(lengths), np.require(codes, np.int32, ["C", "W"]))
        contents = renumbered(rows, number_of)
        if not len(contents.entries):
            raise BnkitError("The baskets hold no items.")
        return cls(names, contents)

    @classmethod
    def of_pairs(cls, labels: pd.Index, codes: Any, rows: Any, count: int) -> Self:
        """`count` baskets, of which number rows[i] holds the label at codes[i]."""
        order = np.argsort(rows, kind="stable")
        return cls.of(labels, codes[order], np.bincount(rows, minlength=count))

    @classmethod
    def of_holders(cls, labels: pd.Index, holders: Sequence[Ints], count: int) -> Self:
        """`count` baskets, from the numbers of those that hold each label."""
        codes = np.arange(len(holders), dtype=np.int32).repeat(list(map(len, holders)))
        return cls.of_pairs(labels, codes, np.concatenate(holders), count)

    def __len__(self) -> int:
        return len(self.contents.starts) - 1

    def __iter__(self) -> Iterator[list[str]]:
        names, (starts, entries) = self.names.to_pylist(), self.contents
        for start, stop in pairwise(starts):
            yield [names[item] for item in sorted(entries[start:stop].tolist())]

    def __repr__(self) -> str:
        counts = self.item_counts
        return f"<{len(self):,} baskets of {len(counts):,} items: {listing(counts.index, 5)}>"

    @property
    def item_counts(self) -> "pd.Series[int]":
        """How many baskets hold each item, the commonest first."""
        counts = pd.Series(self.counts(), pd.Index(self.names.to_pandas()), name="baskets")
        return counts[counts > 0].astype(int).sort_values(ascending=False, kind="stable")

    def counts(self, weights: Floats | None = None) -> Floats:
        """By item, the weight of the baskets that hold it."""
        starts, entries = self.contents
        each = None if weights is None else weights.repeat(np.diff(starts))
        return np.bincount(entries, each, len(self.names)).astype(float)


def starts_of(lengths: Any) -> Ints:
    return np.append(0, np.cumsum(lengths, dtype=np.int64))


def renumbered(rows: Ragged, number_of: Ints | Indices) -> Ragged:
    """The rows with new numbers for their entries, each once in a row. -1 drops an entry."""
    out = Ragged(np.empty_like(rows.starts), np.empty_like(rows.entries))
    renumber(rows, number_of.astype(np.int32), np.full(number_of.max() + 1, -1), out)
    return Ragged(out.starts, out.entries[: out.starts[-1]])
