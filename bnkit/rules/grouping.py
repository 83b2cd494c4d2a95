"""How much less a rule's rows tell because rows of one crash are not independent."""

import numpy as np

from bnkit.data.rows import Block
from bnkit.kernels import itemsets
from bnkit.kernels.compiler import Floats, Ints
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
        has_it = np.unpackbits(
            bits[bitset_of[consequent]].view(np.uint8), count=len(groups), bitorder="little"
        )
        hits = weights * has_it
        sizes = np.array([np.bincount(groups, hits), np.bincount(groups, weights - hits)])
        squares = np.column_stack([sizes.sum(axis=1), (sizes**2).sum(axis=1)])

        def fill(
            rules: Ints, hits: Floats = hits, sizes: Floats = sizes, squares: Floats = squares
        ) -> None:
            antecedents, out = (
                bitset_of[found.antecedents[rules]].astype(np.int32),
                np.empty(len(rules)),
            )
            itemsets.design_effects(
                bits, antecedents, hits, weights, groups, sizes, squares, bits[0].copy(), out
            )
            effects[rules] = out

        own = np.flatnonzero(found.consequents == consequent)
        list(in_parallel(fill, np.array_split(own, -(-len(own) // _RULES_AT_ONCE))))
    return effects
