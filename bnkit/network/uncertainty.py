"""The variance of a posterior, from the rows behind the tables, by the delta method."""

from weakref import WeakKeyDictionary

import numpy as np

from bnkit.data.dataset import Chunk, Dataset
from bnkit.errors import BnkitError
from bnkit.inference.engine import NetworkEngine
from bnkit.kernels.compiler import Flags, Floats, Ints
from bnkit.kernels.layout import TableLayout
from bnkit.network.evidence import Evidence, conditioned
from bnkit.network.network import BayesianNetwork, SufficientStatistics

_THIN = 0.5  # a family that a smaller share of rows observes in full is mostly known by inference
_MOST_THIN_CELLS = 1_500  # their covariance is a dense matrix
_SIMULATED = 10_000  # rows, from which the information in one row is estimated
_covariances: WeakKeyDictionary[NetworkEngine, Floats] = WeakKeyDictionary()


def variances(network: BayesianNetwork, variable: str, evidence: Evidence | None) -> Floats:
    """By state. Each row of a table is an independent Dirichlet, but in the thin families."""
    if (support := network.support) is None:
        raise BnkitError(
            "An interval needs the counts behind the tables, and this network has none; "
            "fit it with fit_network, and keep it as .json."
        )
    position, layout = network.position(variable), network.plan.layout
    engine, codes = conditioned(network.engine, network.schema, evidence)
    (extended,) = engine.members
    posterior = extended.infer(codes, np.array([position]))[1][0]
    overall = extended.family_posteriors(codes)[: layout.cells]
    row_of = np.repeat(np.arange(len(widths := _widths(network))), widths)
    mass = np.bincount(row_of, support.counts + support.pseudo_counts)[row_of]
    is_thin = _thin_cells(network, support)
    if is_thin.any() and network.engine not in _covariances:
        _covariances[network.engine] = _covariance(network, support, is_thin, row_of)
    found = np.zeros(len(posterior))
    for state in np.flatnonzero(posterior > 0):
        codes[position] = state
        # The derivative of the posterior by the logarithm of each entry, and then by its logit.
        slopes = posterior[state] * (extended.family_posteriors(codes)[: layout.cells] - overall)
        slopes -= network.tables * np.bincount(row_of, slopes)[row_of]
        found[state] = (slopes**2 / np.maximum(network.tables, 1e-300) / (mass + 1))[~is_thin].sum()
        if is_thin.any():
            found[state] += slopes[is_thin] @ _covariances[network.engine] @ slopes[is_thin]
    return np.maximum(found, 0)


def observed_shares(rows: Dataset) -> tuple[float, ...] | None:
    """By variable, the share of rows that have it. None if no row has a gap."""
    if not rows.has_gaps.any():
        return None
    layout = TableLayout.of(np.arange(len(rows.variables))[:, None], rows.sizes)
    return tuple((np.add.reduceat(rows.count(layout), layout.offsets[:-1]) / rows.weight).tolist())


def _widths(network: BayesianNetwork) -> Ints:
    """Of each row of each table."""
    layout = network.plan.layout
    return np.repeat(layout.sizes, np.diff(layout.offsets) // layout.sizes)


def _thin_cells(network: BayesianNetwork, support: SufficientStatistics) -> Flags:
    offsets = network.plan.layout.offsets
    is_thin = np.add.reduceat(support.counts, offsets[:-1]) < _THIN * support.rows
    cells = np.repeat(is_thin, np.diff(offsets))
    return cells & (support.observed is not None and cells.sum() <= _MOST_THIN_CELLS)


def _covariance(
    network: BayesianNetwork, support: SufficientStatistics, is_thin: Flags, row_of: Ints
) -> Floats:
    """Of the logits of the thin families: the inverse of the prior's information and the rows'.

    Fisher's information in a row is the variance of its score, over simulated rows with gaps as
    common as the real ones.
    """
    engine, rng = network.engine, np.random.default_rng(0)
    codes, _ = engine.simulate(engine.no_evidence, _SIMULATED, rng)
    codes[rng.random(codes.shape) >= np.array(support.observed)[:, None]] = -1
    kinds, tables, row_of = Chunk(codes).distinct(), network.tables[is_thin], row_of[is_thin]
    scores = np.empty((kinds.length, len(tables)))
    for score, kind in zip(scores, kinds.codes.T):
        expected = engine.family_posteriors(kind[:, None].copy())[is_thin]
        score[:] = expected - tables * np.bincount(row_of, expected)[row_of]
    scores *= np.sqrt(kinds.amounts * support.rows / _SIMULATED)[:, None]
    mass = np.bincount(row_of, support.pseudo_counts[is_thin])[row_of] + 1
    prior = np.diag(tables) - np.outer(tables, tables) * (row_of[:, None] == row_of)
    return np.linalg.pinv(scores.T @ scores + mass * prior, 1e-12, hermitian=True)
