"""How much less a rule's rows tell because those of one crash are related, or weigh unequally."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bnkit.data.dataset import Chunk, Dataset
from bnkit.data.partitions import total
from bnkit.kernels import itemsets
from bnkit.kernels.compiler import Bits, Floats, Indices, Ints
from bnkit.kernels.counting import empty_bitsets
from bnkit.kernels.itemsets import Found
from bnkit.kernels.layout import TableLayout
from bnkit.rules.available import count_with_columns
from bnkit.rules.counting import BasketIndex
from bnkit.rules.items import BasketItems, Itemized, Transactions
from bnkit.rules.measures import Measures
from bnkit.threads import in_parallel

SHARE_BYTES = 256 * 2**20  # of rows gathered in one place
_BYTES_PER_ROW, _BYTES_PER_CELL = 64, 4
_RULES_AT_ONCE = 256


def design_effects(found: Found, data: Itemized) -> Floats:
    """For each rule, the number of its rows that are worth one independent row.

    This is Kish's design effect for groups that share their outcome: the larger of that for
    either cell of the antecedent, and for the odds ratio of the whole 2 x 2 table.
    """
    if not len(found.counts):
        return np.empty(0)
    if isinstance(data, BasketItems):
        squares = _basket_squares(data, found)
    elif data.rows.chunks.sum(lambda chunk: chunk.groups is not None):
        squares = _table_squares(data, found)
    else:
        squares = _row_squares(data, found)
    measures = Measures.of(found, data.catalogue)
    cells = replace(measures, total=data.catalogue.known[found.consequents]).cells
    # The antecedent's two cells come first. An empty one, but for rounding, adds nothing.
    is_filled = (squares > 0) & (cells > 1e-13 * data.catalogue.total)
    inverses = np.divide(1, cells, out=np.zeros_like(cells), where=is_filled)
    by_cell = squares * inverses
    of_odds_ratio = (by_cell * inverses).sum(axis=0) / inverses.sum(axis=0)
    return np.asarray(np.max([by_cell[0], by_cell[1], of_odds_ratio], axis=0))


def _table_squares(data: Transactions, found: Found) -> Floats:
    """(4, rules): for each cell of a rule's table, the sum of its groups' squared weights.

    A group may span pieces, so the groups are dealt once into shares that fit in memory.
    """
    size = data.rows.length * (_BYTES_PER_ROW + _BYTES_PER_CELL * len(data.first_item))
    shares = 1 + size // SHARE_BYTES
    summing = partial(_squares, found, data.first_item, data.catalogue.column_of)
    dealt = data.rows.chunks.map(partial(_dealt, shares))
    dealt = dealt.kept() if shares > 1 else dealt
    return total(dealt.summed(partial(_share, share)).sum(summing) for share in range(shares))


def _row_squares(data: Transactions, found: Found) -> Floats:
    """Each row is a group of its own, so these are counts with the weights squared."""
    chunks = data.rows.chunks.map(lambda chunk: Chunk(chunk.columns, chunk.amounts**2))
    rows, squares = Dataset(data.rows.variables, chunks), np.empty((4, len(found.counts)))
    columns = data.catalogue.column_of[found.consequents]
    for column in np.unique(columns).tolist():
        own, states = columns == column, rows.count(TableLayout.of([(column,)], rows.sizes))
        causes, effects = found.antecedents[own], found.consequents[own] - data.first_item[column]
        no_columns = np.empty((len(causes), 0), np.int64)
        counts = count_with_columns(replace(data, rows=rows), causes, no_columns, column)
        hits = counts[np.arange(len(counts)), effects]
        squares[:, own] = Measures(hits, counts.sum(axis=1), states[effects], states.sum()).cells
    return squares


def _basket_squares(data: BasketItems, found: Found) -> Floats:
    """Each basket is a group of its own."""
    squares, effects = np.asarray(data.weights) ** 2, found.consequents[:, None]
    causes = np.where(found.antecedents < 0, found.antecedents[:, :1], found.antecedents)
    index = BasketIndex(replace(data, weights=squares), np.union1d(causes, effects))
    count, cover, base = (
        index.count(np.hstack(sides))[:, 0]
        for sides in ((causes, effects), (causes, causes[:, :1]), (effects, effects))
    )
    return Measures(count, cover, base, squares.sum()).cells


def _dealt(shares: int, chunk: Chunk) -> tuple[Chunk, Ints]:
    """The rows in order of share, and where each starts. Those with no group go by position."""
    ids = np.zeros(chunk.length, np.uint64) if chunk.groups is None else chunk.groups
    chunk = replace(chunk, groups=ids)
    if shares == 1:
        return chunk, np.array([0, chunk.length])
    keys = np.where(ids == 0, np.arange(len(ids), dtype=np.uint64), ids) % np.uint64(shares)
    order = np.argsort(keys.astype(np.min_scalar_type(shares)), kind="stable")
    return chunk.take(order), np.searchsorted(keys[order], np.arange(shares + 1, dtype=np.uint64))


def _share(share: int, dealt: tuple[Chunk, Ints]) -> list[Chunk]:
    chunk, starts = dealt
    return [chunk.take(slice(starts[share], starts[share + 1]))]


def _squares(found: Found, first_item: Ints, column_of: Ints, parts: Sequence[Chunk]) -> Floats:
    rows = Chunk.joined(parts)
    codes, weights, ids = rows.codes, rows.amounts, np.asarray(rows.groups)
    order = np.argsort(ids)
    ids, weights = ids[order], weights[order]
    groups = np.cumsum((ids == 0) | (ids != np.roll(ids, 1)))

    used = np.union1d(found.antecedents[found.antecedents >= 0], found.consequents)
    bitset_of = np.full(len(column_of) + 1, -1)
    bitset_of[used] = np.arange(len(used))
    bits = empty_bitsets(len(used) + 1, -(-len(groups) // 64))
    bits[:] = 0
    itemsets.pack_items(codes, first_item, bitset_of, order.argsort(), bits)
    bits[-1] = ~np.uint64(0)

    squares = np.empty((4, len(found.counts)))
    for consequent in np.unique(found.consequents):
        own = np.flatnonzero(found.consequents == consequent)
        has_it = np.unpackbits(
            bits[bitset_of[consequent]].view(np.uint8), count=len(groups), bitorder="little"
        )
        antecedents = bitset_of[found.antecedents[own]].astype(np.int32)
        known = weights * (codes[column_of[consequent], order] >= 0)
        squares[:, own] = _for_one_consequent(bits, antecedents, known * has_it, known, groups)
    return squares


def _for_one_consequent(
    bits: Bits, antecedents: Indices, hits: Floats, weights: Floats, groups: Ints
) -> Floats:
    sizes = np.array([np.bincount(groups, hits), np.bincount(groups, weights - hits)], float)
    whole = np.append([0, 0], (sizes**2).sum(axis=1))

    def of(batch: Indices) -> Floats:
        squares, scratch = np.tile(whole, (len(batch), 1)), bits[0].copy()
        itemsets.group_squares(bits, batch, hits, weights, groups, sizes, scratch, squares)
        return squares

    batches = np.array_split(antecedents, 1 + len(antecedents) // _RULES_AT_ONCE)
    return np.concatenate(list(in_parallel(of, batches))).T
