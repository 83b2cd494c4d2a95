"""How much less a rule's rows tell because rows of one crash are not independent."""

import numpy as np

from bnkit.data.rows import Block
from bnkit.kernels import itemsets
from bnkit.kernels.compiler import Bits, Floats, Indices, Ints
from bnkit.kernels.counting import empty_bitsets
from bnkit.kernels.itemsets import Found
from bnkit.rules.items import Transactions
from bnkit.threads import in_parallel

_RULES_AT_ONCE = 2048


def design_effects(found: Found, data: Transactions, groups: Ints) -> Floats:
    """For each rule, the number of its rows that are worth one independent row.

    This is Kish's design effect for groups that share their outcome.
    """
    block: Block = next(iter(data.rows.blocks))
    chunk = block.chunk(slice(None))
    weights = chunk.amounts * (chunk.codes[0] >= 0) if data.catalogue.has_target else chunk.amounts
    order = np.argsort(groups, kind="stable")
    groups, weights = groups[order], weights[order]

    used = np.flatnonzero(
        np.bincount(np.append(found.antecedents[found.antecedents >= 0], found.consequents))
    )
    bitset_of = np.full(len(data.by_class) + 1, -1)
    bitset_of[used] = np.arange(len(used))
    bits = empty_bitsets(len(used) + 1, -(-len(groups) // 64))
    bits[:] = 0
    itemsets.pack_items(chunk.codes, data.first_item, bitset_of, order.argsort(), bits)
    bits[-1] = ~np.uint64(0)

    effects = np.ones(len(found.counts))
    for consequent in np.unique(found.consequents):
        own = np.flatnonzero(found.consequents == consequent)
        has_it = np.unpackbits(
            bits[bitset_of[consequent]].view(np.uint8), count=len(groups), bitorder="little"
        )
        antecedents = bitset_of[found.antecedents[own]].astype(np.int32)
        effects[own] = _for_one_consequent(bits, antecedents, weights * has_it, weights, groups)
    return effects


def _for_one_consequent(
    bits: Bits, antecedents: Indices, hits: Floats, weights: Floats, groups: Ints
) -> Floats:
    sizes = np.array([np.bincount(groups, hits), np.bincount(groups, weights - hits)], float)
    squares = np.column_stack([sizes.sum(axis=1), (sizes**2).sum(axis=1)])

    def of(batch: Indices) -> Floats:
        effects, scratch = np.empty(len(batch)), bits[0].copy()
        itemsets.design_effects(
            bits, batch, hits, weights, groups, sizes, squares, scratch, effects
        )
        return effects

    batches = np.array_split(antecedents, 1 + len(antecedents) // _RULES_AT_ONCE)
    return np.concatenate(list(in_parallel(of, batches)))
