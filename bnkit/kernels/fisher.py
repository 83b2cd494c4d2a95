"""Fisher's exact test, for counts that need not be whole."""

import math

from bnkit.kernels.compiler import Floats, inlined, kernel


@inlined
def _log_choose(some: float, others: float) -> float:
    return math.lgamma(some + others + 1) - math.lgamma(some + 1) - math.lgamma(others + 1)


@kernel
def upper_tails(cells: Floats, tails: Floats) -> None:
    """For 2 x 2 tables (a, b, c, d), the chance of an `a` at least so high, given the margins."""
    for table in range(tails.size):
        a, b, c, d = cells[0, table], cells[1, table], cells[2, table], cells[3, table]
        own = math.exp(_log_choose(a, b) + _log_choose(c, d) - _log_choose(a + c, b + d))
        is_low = a * d < b * c  # then sum the other tail, whose terms fall
        if is_low:
            a, b, c, d = b, a, d, c
        term, beyond = 1.0, 0.0
        while b > 0 and c > 0 and term > 1e-17:
            term *= b * c / ((a + 1) * (d + 1))
            beyond += term
            a, b, c, d = a + 1, b - 1, c - 1, d + 1
        tails[table] = min(1.0, 1 - own * beyond if is_low else own * (1 + beyond))
