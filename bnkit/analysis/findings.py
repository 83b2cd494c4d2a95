"""From mined rules to findings: those that are significant, productive and not copies."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bnkit.audit.recoding import OTHER
from bnkit.data import binning
from bnkit.data.variable import BLANK, Variable
from bnkit.kernels.compiler import Flags, Floats, Ints
from bnkit.rules.covers import Covers
from bnkit.rules.items import Transactions
from bnkit.rules.productive import improvement_p_values
from bnkit.rules.ruleset import RuleSet

NO_FINDINGS = (BLANK, OTHER)  # states that stand for many things
_ALPHA = 0.05
_LEADING, _SAME_ROWS = 300, 0.8  # of a class's first rules, one is a copy if it shares so much
_TAIL_SHARES = (0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1)
_FEWEST_IN_A_TAIL, _SURE_TAIL = 20, 4.5  # rows; standard deviations


def findings_among(
    mined: RuleSet, data: Transactions, is_grouped: bool
) -> tuple[RuleSet, dict[str, int]]:
    """The rules that can be reported, and how many were left out for each reason."""
    significant = mined.significant(_ALPHA)
    is_vague = np.array([state in NO_FINDINGS for _, state in mined.catalogue.items] + [False])
    rules = significant.non_redundant()
    rules = rules.take(np.flatnonzero(~is_vague[rules.found.antecedents].any(axis=1)))
    p_values = improvement_p_values(rules, data)
    rules = replace(rules, extra={**rules.extra, "p_improvement": p_values})
    rules = rules.take(np.flatnonzero(p_values <= _ALPHA))
    covers = Covers(data)
    rules = rules.take(np.flatnonzero(~_are_copies(rules, covers, data.rows.length)))
    if is_grouped:
        rules = replace(rules, extra={**rules.extra, **covers.groups(rules.found)})
    left_out = {
        "not significant": len(mined) - len(significant),
        "redundant": len(significant) - len(rules),
    }
    return rules, left_out


def raised_factors(factors: pd.DataFrame) -> pd.DataFrame:
    """Of the table of `single_factors`, the values that surely raise a class, strongest first."""
    is_raised = (factors["lift"] > 1) & (factors["p_adjusted"] <= _ALPHA)
    raised = factors[is_raised & ~factors["value"].isin(NO_FINDINGS)]
    return raised.sort_values("strength", ascending=False, kind="stable")


def in_rank_order(rules: RuleSet) -> RuleSet:
    """The rarest class first, and each one's strongest rule first."""
    return rules.top(len(rules))


def cuts_for_findings(
    variable: Variable, numbers: pd.Series, classes: Ints, weights: Floats
) -> tuple[float, ...]:
    """The variable's cuts, and one more in either tail if a small group there differs from the rest
    of its bin, as people over 80 do. Give one row of each crash."""
    values = numbers.to_numpy(float, na_value=np.nan)
    is_known = np.isfinite(values) & (classes >= 0)
    distinct, places = np.unique(values[is_known], return_inverse=True)
    cuts = variable.cuts or ()
    if not cuts:
        return cuts
    counts = np.zeros((len(distinct), classes.max() + 1))
    np.add.at(counts, (places, classes[is_known]), weights[is_known])
    low, high = np.searchsorted(distinct, [cuts[0], cuts[-1]])
    first, last = _tail(counts[:low], counts.sum()), _tail(counts[high:][::-1], counts.sum())
    starts = [first] * bool(first) + [len(distinct) - last] * bool(last)
    is_whole = bool((distinct % 1 == 0).all())
    return tuple(sorted({*cuts, *binning.cuts_at(distinct, starts, is_whole)}))


def _tail(counts: Floats, total: float) -> int:
    """How many of a bin's outermost values form a group at higher risk, or 0 if none do."""
    ends = np.searchsorted(counts.sum(axis=1).cumsum(), np.multiply(_TAIL_SHARES, total)) + 1
    ends = np.unique(ends[ends < len(counts)])
    if not len(ends):
        return 0
    inside, whole = counts.cumsum(axis=0)[ends - 1], counts.sum(axis=0)
    sizes = inside.sum(axis=1, keepdims=True)
    expected = sizes * whole / whole.sum()

    def nats(seen: Floats, due: Floats) -> Floats:
        return np.asarray(seen * np.log(np.maximum(seen, 1e-300) / np.maximum(due, 1e-300)))

    cells = [
        (inside, expected),
        (whole - inside, whole - expected),
        (sizes - inside, sizes - expected),
    ]
    cells.append((whole.sum() - whole - cells[2][0], whole.sum() - whole - cells[2][1]))
    g_statistics = (
        2 * sum(nats(*cell) for cell in cells) * (inside > expected) * (sizes >= _FEWEST_IN_A_TAIL)
    )
    best = np.max(g_statistics, axis=1)
    return int(ends[best.argmax()]) if best.max() > _SURE_TAIL**2 else 0


def _are_copies(rules: RuleSet, covers: Covers, length: int) -> Flags:
    """Which leading rules cover nearly the same rows as a better one of their class."""
    are_copies = np.zeros(len(rules), bool)
    for label in np.unique(rules.found.consequents):
        own = np.flatnonzero((rules.found.consequents == label) & (rules.ranks < _LEADING))
        own = own[np.argsort(rules.ranks[own])]
        bits = np.zeros((len(own), -(-length // 64)), np.uint64)
        for words, rows in zip(bits, covers.of(rules.found.antecedents[own])):
            words[:] = np.packbits(np.bincount(rows, minlength=64 * len(words)) > 0).view(np.uint64)
        sizes = np.bitwise_count(bits).sum(axis=1)
        for place, size in enumerate(sizes):
            is_near = np.minimum(sizes, size) >= _SAME_ROWS * np.maximum(sizes, size)
            ahead = np.flatnonzero((is_near & ~are_copies[own])[:place])
            shared = np.bitwise_count(bits[ahead] & bits[place]).sum(axis=1)
            are_copies[own[place]] = (shared >= _SAME_ROWS * (sizes[ahead] + size - shared)).any()
    return are_copies
