"""Available cases: a rule is compared with the rows that have no gap in its columns."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np

from bnkit.data.dataset import Chunk
from bnkit.kernels.compiler import Bits, Floats, Indices, Ints
from bnkit.kernels.itemsets import Found
from bnkit.rules.counting import count_by_class
from bnkit.rules.items import Catalogue, Itemized, Transactions

# For each set of columns with gaps that some rule has, the rows of each class that have them all.
# With no target there is an entry for each set and consequent, and two classes: the consequent,
# and the other states of its column.
Available = Mapping[str, Sequence[Any]]


def available_cases(found: Found, data: Itemized) -> Available | None:
    if not (isinstance(data, Transactions) and data.gappy_columns and len(found.counts)):
        return None
    catalogue = data.catalogue
    columns = _columns(found, catalogue, data.gappy_columns)
    _, firsts = np.unique(_keys(columns, found.consequents, catalogue), return_index=True)
    firsts = firsts[columns[firsts].max(axis=1) >= 0]
    sets, nothing = columns[firsts], np.empty((len(firsts), 0), np.int32)
    record: dict[str, Sequence[Any]] = {
        "gappy": data.gappy_columns,
        "columns": [[at for at in own if at >= 0] for own in sets.tolist()],
    }
    if catalogue.has_target:
        return record | {"counts": count_with_columns(data, nothing, sets).tolist()}
    consequents = found.consequents[firsts]
    hits = count_with_columns(data, consequents[:, None], sets)
    rows = count_with_columns(data, nothing, np.c_[sets, catalogue.column_of[consequents]])
    counts = np.hstack([hits, rows - hits])
    return record | {"consequents": consequents.tolist(), "counts": counts.tolist()}


def class_counts(found: Found, catalogue: Catalogue, available: Available) -> Floats:
    """(rules, classes): the rows that each rule is compared with."""
    if catalogue.has_target:
        counts = np.tile(catalogue.counts[catalogue.column_of == 0], (len(found.counts), 1))
    else:
        counts = np.c_[catalogue.counts, catalogue.known - catalogue.counts][found.consequents]
    columns = _columns(found, catalogue, available["gappy"])
    own = np.flatnonzero(columns.max(axis=1) >= 0)
    if len(own):
        sets = np.array(list(zip_longest(*available["columns"], fillvalue=-1))).T
        keys = _keys(sets, available.get("consequents", []), catalogue)
        order, wanted = np.argsort(keys), _keys(columns[own], found.consequents[own], catalogue)
        counts[own] = np.array(available["counts"])[order[np.searchsorted(keys[order], wanted)]]
    return counts


def known_covers(data: Transactions, sets: Indices, covers: Floats) -> Floats:
    """`covers` counts each set without each item. Leave out the rows that lack that item's column,
    since they say nothing on whether it follows."""
    columns = data.catalogue.column_of[sets]
    slots, rows = np.nonzero(np.isin(columns.T, data.gappy_columns))
    others = sets[rows][np.arange(sets.shape[1]) != slots[:, None]].reshape(-1, sets.shape[1] - 1)
    covers[rows, slots] = count_with_columns(data, others, columns[rows, slots, None])[:, 0]
    return covers


def count_with_columns(
    data: Transactions, items: Indices, columns: Ints, by: int | None = None
) -> Floats:
    """(sets, classes): the rows with all these items and no gap in these columns. -1 is padding.
    The classes are the states of the column `by`, or else of any target."""
    used, first_mark = np.unique(columns[columns >= 0]), len(data.by_class)
    marks = np.where(columns < 0, -1, first_mark + np.searchsorted(used, columns))
    sets = np.column_stack([items, marks])
    sets = sets.repeat(2, axis=1) if sets.shape[1] == 1 else sets  # the kernel counts two or more
    sets = np.where(sets < 0, sets.max(axis=1, keepdims=True, initial=0), sets)
    needed, bitset_of = np.unique(sets), np.full(first_mark + len(used), -1)
    bitset_of[needed] = np.arange(len(needed))
    first_item = np.append(data.first_item, first_mark + np.arange(len(used)))
    by = 0 if by is None and data.catalogue.has_target else by
    bitsets, classes = bitset_of[sets].astype(np.int32), 1 if by is None else data.rows.sizes[by]
    count = partial(count_by_class, first_item, bitset_of, bitsets, classes, by)

    def with_marks(chunk: Chunk) -> Floats:
        codes = np.concatenate([chunk.codes, np.minimum(chunk.codes[used], 0)])
        return count(Chunk(codes, chunk.weights))

    return data.rows.sum(with_marks) if len(sets) else np.empty((0, classes))


def _columns(found: Found, catalogue: Catalogue, gappy: Sequence[int]) -> Ints:
    """Each rule's columns that have gaps, and -1 in its other places."""
    column_of = np.where(np.isin(catalogue.column_of, gappy), catalogue.column_of, -1)
    return np.asarray(np.append(column_of, -1)[found.antecedents])


def _keys(columns: Ints, consequents: Any, catalogue: Catalogue) -> Bits:
    """A 64-bit hash of each set of columns and, if there is no target, of its consequent."""
    terms = np.random.default_rng(0).integers(2**63, size=(2, len(catalogue.counts)), dtype="u8")
    keys = np.append(terms[0], np.uint64(0))[columns].sum(axis=1)
    return np.asarray(keys if catalogue.has_target else keys + terms[1, consequents])
