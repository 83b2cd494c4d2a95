"""Available cases: a rule is compared with the rows that have no gap in its columns."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from bnkit.data.dataset import Chunk
from bnkit.kernels.compiler import Bits, Floats, Indices, Ints
from bnkit.kernels.itemsets import Found
from bnkit.rules.apriori import count_by_class
from bnkit.rules.items import Catalogue, Transactions

# For each set of columns with gaps that some rule has, the rows of each class that have them all.
Available = Mapping[str, Sequence[Any]]


def available_cases(found: Found, data: Transactions) -> Available | None:
    if not data.gappy_columns or not len(found.counts):
        return None
    columns = _columns(found, data.catalogue, data.gappy_columns)
    _, firsts = np.unique(_keys(columns), return_index=True)
    sets = columns[firsts][columns[firsts].max(axis=1) >= 0]
    counts = count_with_columns(data, np.empty((len(sets), 0), np.int32), sets)
    return {
        "gappy": data.gappy_columns,
        "columns": [[at for at in own if at >= 0] for own in sets.tolist()],
        "counts": counts.tolist(),
    }


def class_counts(found: Found, catalogue: Catalogue, available: Available) -> Floats:
    """(rules, classes): the rows that each rule is compared with."""
    width = max(map(len, available["columns"]), default=0)
    sets = [[*own, *[-1] * (width - len(own))] for own in ((), *available["columns"])]
    every = catalogue.counts[: len(catalogue.variables[0].states)]
    counts, keys = np.array([every, *available["counts"]], float), _keys(np.array(sets, np.int64))
    order = np.argsort(keys)
    wanted = _keys(_columns(found, catalogue, available["gappy"]))
    return np.asarray(counts[order[np.searchsorted(keys[order], wanted)]])


def count_with_columns(data: Transactions, items: Indices, columns: Ints) -> Floats:
    """(sets, classes): the rows with all these items and no gap in these columns. -1 is padding."""
    used, first_mark = np.unique(columns[columns >= 0]), len(data.by_class)
    marks = np.where(columns < 0, -1, first_mark + np.searchsorted(used, columns))
    sets = np.column_stack([items, marks])
    sets = np.where(sets < 0, sets.max(axis=1, keepdims=True, initial=0), sets)
    needed, bitset_of = np.unique(sets), np.full(first_mark + len(used), -1)
    bitset_of[needed] = np.arange(len(needed))
    first_item = np.append(data.first_item, first_mark + np.arange(len(used)))
    classes = len(data.class_totals)
    count = partial(
        count_by_class, first_item, bitset_of, bitset_of[sets].astype(np.int32), classes, True
    )

    def with_marks(chunk: Chunk) -> Floats:
        codes = np.concatenate([chunk.codes, np.minimum(chunk.codes[used], 0)])
        return count(Chunk(codes, chunk.weights))

    return data.rows.sum(with_marks) if len(sets) else np.empty((0, classes))


def _columns(found: Found, catalogue: Catalogue, gappy: Sequence[int]) -> Ints:
    """Each rule's columns that have gaps, and -1 in its other places."""
    column_of = np.where(np.isin(catalogue.column_of, gappy), catalogue.column_of, -1)
    return np.asarray(np.append(column_of, -1)[found.antecedents])


def _keys(columns: Ints) -> Bits:
    """A 64-bit hash of each set."""
    terms = np.random.default_rng(0).integers(
        2**63, size=columns.max(initial=0) + 1, dtype=np.uint64
    )
    return np.asarray(np.append(terms, np.uint64(0))[columns].sum(axis=1))
