"""Naive Bayes whose tables maximise the likelihood of the class given the attributes.

That is additive logistic regression (Greiner and Zhou, 2002). The effect of an ordered attribute is
a smooth curve over its states, so a number loses nothing by being binned finely.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bnkit.data.dataset import Chunk
from bnkit.data.variable import Variable
from bnkit.inference.plan import EliminationPlan
from bnkit.kernels.compiler import Floats
from bnkit.learning.parameters.lots import Sample, ordered_states
from bnkit.learning.parameters.memory import places_of
from bnkit.learning.parameters.newton import serial_algebra
from bnkit.network.network import BayesianNetwork
from bnkit.network.term import Term

_FOLDS = 5
_SPREAD = 0.7  # of the prior, in log-odds: for a state, or for a deviation of a normal score
_STEPS, _STEP_SPREAD = np.linspace(-1.5, 1.5, 6), 0.3  # soft steps, which bend a straight line
_MOST_STATES = 128  # of one attribute that get an effect of their own: the commonest
_MOST_ITERATIONS, _TOL = 100, 1e-4


def conditional_naive_bayes(sample: Sample) -> tuple[BayesianNetwork, list[Term]]:
    """The mean of a fit without each fold of the lots, and those fits."""
    from scipy import sparse

    rows, variables, sizes = sample.rows, sample.lots.variables, sample.lots.sizes
    # The class's place is taken by a variable of one state, whose effect is the intercept.
    codes, starts = rows.codes[:-1].T.astype(np.int32), np.cumsum([0, 1, *sizes[1:]])
    codes[:, 0], is_known = 0, codes >= 0
    ends = np.append(0, is_known.sum(axis=1).cumsum())
    cells = (np.ones(ends[-1]), (codes + starts[:-1])[is_known], ends)
    design = sparse.csr_array(cells, shape=(rows.length, starts[-1]))
    _, *counts = np.split(rows.amounts @ design, starts[1:-1])
    with serial_algebra():
        bases = [np.full((1, 1), 10.0), *map(_basis, variables[1:], counts)]
        effects = _fitted(design, sparse.csr_array(sparse.block_diag(bases)), rows, sizes[0])
    shares = [(own + 0.5) / (own + 0.5).sum() for own in counts]

    def network(effects: Floats) -> BayesianNetwork:
        (intercepts,), *own = np.split(effects, starts[1:-1])
        return _naive_bayes(variables, intercepts, [s * np.exp(e.T) for s, e in zip(shares, own)])

    return network(effects.mean(axis=1)), [Term(network(own)) for own in effects.swapaxes(0, 1)]


def out_of_fold(fits: Sequence[Term], dealt: Chunk) -> Floats:
    """(rows, classes) log probabilities, each row's from the fit that did not learn from it."""
    logs = np.empty((dealt.length, len(fits[0].network.schema[0].states)))
    for fold, fit in enumerate(fits):
        is_own = dealt.codes[-1] % len(fits) == fold
        logs[is_own] = fit.log_joint(dealt.where(is_own).codes[:-1], {})
    return logs


def with_new_states(network: BayesianNetwork, variables: Sequence[Variable]) -> BayesianNetwork:
    """A new class is like the mean of the others, and a new state says nothing of the class."""
    prior, *tables = network.plan.layout.tables(network.tables)
    added = [(0, len(variables[0].states) - len(prior))]
    wider = []
    for table, old, new in zip(tables, network.schema[1:], variables[1:]):
        wider.append(np.full((len(variables[0].states), len(new.states)), 1e-6))
        wider[-1][:, places_of(old, len(new.states))] = np.pad(table, [*added, (0, 0)], "mean")
    return _naive_bayes(variables, np.log(np.pad(prior, added, "mean")), wider)


def _basis(variable: Variable, counts: Floats) -> Floats:
    """(states, shapes): an effect is a sum of these, each times a standard normal.

    They are centred, so that a gap has no effect, and uncorrelated, so that the fit is quick.
    """
    from scipy.special import ndtri

    ordered = ordered_states(variable) if len(counts) - variable.blank > 2 else 0
    commonest = ordered + np.argsort(-counts[ordered:], kind="stable")[:_MOST_STATES]
    shapes = (np.arange(len(counts))[:, None] == commonest).astype(float)
    if ordered:
        shares = (counts[:ordered] + 0.5) / (counts[:ordered] + 0.5).sum()
        scores = ndtri(shares.cumsum() - shares / 2)[:, None]
        curves = np.hstack([scores, _STEP_SPREAD * np.tanh(2 * (scores - _STEPS))])
        shapes = np.hstack([shapes, np.pad(curves, [(0, len(counts) - ordered), (0, 0)])])
    shapes -= counts @ shapes / (counts.sum() or 1)
    return np.asarray(_SPREAD * shapes @ np.linalg.eigh(shapes.T * counts @ shapes)[1])


def _fitted(design: Any, basis: Any, rows: Chunk, classes: int) -> Floats:
    """(states, folds, classes) effects, by L-BFGS on all the folds at once."""
    from scipy.optimize import minimize

    is_true = rows.codes[0] == np.arange(classes)[:, None]
    weights = rows.amounts * (rows.codes[-1] % _FOLDS != np.arange(_FOLDS)[:, None])[:, None]
    class_shares = (is_true @ rows.amounts + 1) / (rows.amounts.sum() + classes)
    information = (rows.amounts @ design @ basis**2)[:, None, None] * class_shares.min() / 2
    scales = (1 + information) ** -0.5  # of each coefficient, roughly

    def effects_of(point: Floats) -> tuple[Floats, Floats]:
        coefficients = scales * point.reshape(-1, _FOLDS, classes)
        return coefficients, basis @ coefficients.reshape(len(scales), -1)

    def loss(point: Floats) -> tuple[float, Floats]:
        coefficients, effects = effects_of(point)
        scores = np.ascontiguousarray((design @ effects).T).reshape(_FOLDS, classes, -1)
        scores += np.log(class_shares)[:, None]
        scores -= scores.max(axis=1, keepdims=True)
        shares = np.exp(scores)
        totals = shares.sum(axis=1, keepdims=True)
        nats = (weights * (np.log(totals) - (scores * is_true).sum(axis=1, keepdims=True))).sum()
        errors = (weights * (shares / totals - is_true)).reshape(_FOLDS * classes, -1)
        gradient = (basis.T @ (design.T @ errors.T)).reshape(coefficients.shape) + coefficients
        return nats + (coefficients**2).sum() / 2, (scales * gradient).ravel()

    start, limits = np.zeros(len(scales) * _FOLDS * classes), {"maxiter": _MOST_ITERATIONS}
    found = minimize(loss, start, jac=True, method="L-BFGS-B", tol=_TOL, options=limits)
    effects = effects_of(found.x)[1].reshape(-1, _FOLDS, classes)
    effects[0] += np.log(class_shares)
    return effects


def _naive_bayes(
    variables: Sequence[Variable], intercepts: Floats, factors: Sequence[Floats]
) -> BayesianNetwork:
    """The network in which a row's class is in proportion to exp(intercept) times its factors."""
    logs = intercepts + sum(np.log(factor.sum(axis=1)) for factor in factors)
    prior = np.maximum(np.exp(logs - np.logaddexp.reduce(logs)), 1e-300)
    tables = [(factor / factor.sum(axis=1, keepdims=True)).ravel() for factor in factors]
    sizes = np.array([len(variable.states) for variable in variables])
    plan = EliminationPlan([(0,), *((0, at) for at in range(1, len(sizes)))], sizes)
    return BayesianNetwork(variables, plan, np.concatenate([prior, *tables]))
