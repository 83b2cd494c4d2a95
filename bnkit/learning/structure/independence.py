"""The G-test of conditional independence."""

from collections.abc import Collection, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnkit.data.dataset import Chunk, Dataset
from bnkit.data.encoding import Bins, EncodingOptions, Missing
from bnkit.data.observations import Observations
from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Floats
from bnkit.kernels.independence import null_moments
from bnkit.kernels.layout import Family, TableLayout
from bnkit.kernels.scores import shared_information
from bnkit.labels import Lookup, one_or_many
from bnkit.learning.networks import training_rows
from bnkit.threads import in_parallel

_BATCH_CELLS = 2**22  # counted in one pass
_TESTS_A_TASK = 1000
_SPARSE = 0.25  # standard deviations by which the mean of G may pass that of chi-squared unheeded


class Tests(NamedTuple):
    """An entry for each test."""

    statistic: Floats
    dof: Floats
    p_value: Floats
    bits: Floats  # the information shared in a row, beyond what chance would show
    rows: Floats  # that have all the test's variables; with weights, their effective number


def independence_test(
    table: Any,
    a: str,
    b: str,
    given: Any = (),
    *,
    sample_weight: Any = None,
    counts: Any = None,
    bins: Bins = "quantile",
    categorical: Collection[str] = (),
    missing: Missing = "em",
) -> "pd.Series[float]":
    """The G-test of whether two columns are independent given others.

    It uses the rows that have all of them. States that a stratum lacks take no degrees of freedom.
    Thin cells inflate G; where they do, the p-value is that of G scaled by its exact mean under
    independence (Bartlett's correction).

    Parameters
    ----------
    table : DataFrame or path
    a, b : str
        The two columns.
    given : str or list of str, optional
    sample_weight : column name or array, optional
        A row is one observation that counts for more. The weights are scaled to Kish's effective
        sample size.
    counts : column name or array, optional
        A row stands for that many observations.
    bins, categorical, missing
        As for `fit_network`.

    Returns
    -------
    Series
        The `statistic`, `dof` and `p_value`; the `bits` that the two share in a row beyond chance;
        and the `rows` that the test rests on.

    Examples
    --------
    >>> import bnkit, pandas as pd
    >>> table = pd.DataFrame({"light": ["day", "day", "dark", "dark"], "hurt": [0, 1, 0, 1]})
    >>> test = bnkit.independence_test(table, "light", "hurt", counts=[80, 20, 60, 40])
    >>> test[["statistic", "dof", "p_value"]].round(3).tolist()
    [9.663, 1.0, 0.002]
    """
    names = [*one_or_many(given), a, b]
    options = EncodingOptions(bins, categorical, missing, names)
    amounts = Observations(sample_weight, counts).amounts
    rows = training_rows(table, amounts, options, only=names)
    lookup = Lookup([variable.name for variable in rows.variables])
    *strata, first, second = (lookup.require(name, "variable") for name in names)
    if first == second or {first, second} & {*strata}:
        raise BnkitError("The two variables of a test must differ, and neither can be in `given`.")
    tests = g_tests(rows, [(*dict.fromkeys(strata), first, second)], counts is not None)
    return pd.Series(np.concatenate(tests), Tests._fields)


def g_tests(rows: Dataset, families: Sequence[Family], are_counts: bool) -> Tests:
    """Test the last two members of each family given the others."""
    from scipy.special import chdtrc

    found, sizes = np.zeros((4, len(families))), rows.sizes.tolist()
    cells = [prod(map(sizes.__getitem__, family)) for family in families]
    batches = np.cumsum(cells, dtype=float) // _BATCH_CELLS
    is_weighted = not are_counts and rows.chunks.sum(lambda chunk: chunk.weights is not None)
    for batch in np.unique(batches):
        part = slice(*np.searchsorted(batches, [batch, batch + 1]))
        layout = TableLayout.of(families[part], rows.sizes)
        counts = _effective_counts(rows, layout) if is_weighted else rows.count(layout)
        found[:, part] = _moments(layout, counts)
    nats, totals, freedoms, means = found
    statistics = np.where(freedoms > 0, np.maximum(2 * nats, 0), 0)
    is_inflated = means > freedoms + _SPARSE * np.sqrt(2 * freedoms)
    scaled = statistics * np.divide(freedoms, means, np.ones(len(means)), where=is_inflated)
    p_values = np.where(freedoms > 0, chdtrc(np.maximum(freedoms, 1), scaled), 1.0)
    bits = np.maximum(statistics - means, 0) / (2 * np.log(2) * np.maximum(totals, 1))
    return Tests(statistics, freedoms, p_values, bits, totals)


def _moments(layout: TableLayout, counts: Floats) -> Floats:
    """(4, families): half of G, the rows, the degrees of freedom, and G's mean by chance."""
    found = np.zeros((4, len(layout.offsets) - 1))

    def fill(first: int) -> None:
        own = layout.part(first, first + _TESTS_A_TASK)
        nats, totals, freedoms, means = found[:, first : first + _TESTS_A_TASK]
        shared_information(own, counts, nats, totals)
        null_moments(own, counts, np.empty(2 * layout.sizes.max()), freedoms, means)

    list(in_parallel(fill, range(0, found.shape[1], _TESTS_A_TASK)))
    return found


def _effective_counts(rows: Dataset, layout: TableLayout) -> Floats:
    """Each family's weights, scaled to Kish's effective size of the rows that have no gap in it."""
    counts = rows.count(layout)
    squares = rows.sum(lambda chunk: Chunk(chunk.columns, chunk.amounts**2).count(layout))
    totals, squares = (np.add.reduceat(own, layout.offsets[:-1]) for own in (counts, squares))
    return counts * np.repeat(totals / np.maximum(squares, 1e-300), np.diff(layout.offsets))
