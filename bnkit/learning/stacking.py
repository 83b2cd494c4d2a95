"""Learned exponents: one for each factor, fitted to rows that the factor has not seen."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bnkit.data.rows import Chunk
from bnkit.kernels.compiler import Floats
from bnkit.kernels.families import Families
from bnkit.kernels.stacking import stack
from bnkit.learning.heldout import Factor, HeldOut
from bnkit.learning.newton import minimise
from bnkit.learning.smoothing import Smoothing
from bnkit.network.predictor import Predictor

# Standard deviations of the prior. The more rows there are, the further one exponent may stray.
_SPREAD_AT_500_ROWS, _MOST_SPREAD = 0.3, 0.5
_NETWORK_SPREAD = 0.15  # for a shift of all the exponents of one network
_OFFSET_SPREAD = 3.0
_BLOCK_CELLS = 2**19


def stacked(plain: Predictor, smoothings: Sequence[Smoothing], held_out: HeldOut) -> Predictor:
    """The weighted product of the terms' networks that best predicts held-out rows.

    The prior is centred on their geometric mean. A factor that several share has one exponent,
    which the first of them carries.
    """
    by_term = [
        [
            Factor(tuple(columns[list(family)].tolist()), smoothing)
            for family in term.network.plan.families[1:]
        ]
        for term, columns, smoothing in zip(plain.terms, plain.columns, smoothings)
    ]
    place = {
        factor: at for at, factor in enumerate(dict.fromkeys(f for own in by_term for f in own))
    }
    classes, rows = len(plain.schema[0].states), held_out.rows
    membership = np.zeros((len(place) + classes, len(by_term)))
    for number, own in enumerate(by_term):
        membership[[place[factor] for factor in own], number] = 1
    centre = membership.mean(axis=1)
    centre[-classes:] = np.log(np.maximum(plain.terms[0].network.tables[:classes], 1e-12))
    spread = min(_SPREAD_AT_500_ROWS * np.sqrt(rows.weight / 500 / len(by_term)), _MOST_SPREAD)
    spreads = np.repeat([spread, _OFFSET_SPREAD], [len(place), classes])
    precision = np.linalg.inv(np.diag(spreads**2) + _NETWORK_SPREAD**2 * membership @ membership.T)

    features = held_out.factors(list(place))
    floor = np.repeat([0, -np.inf], [len(place), classes])
    theta = minimise(
        lambda at: rows.sum(partial(_derivatives, *features, at)), centre, precision, floor
    )
    unclaimed = {factor: theta[at] for factor, at in place.items()}
    exponents = [
        np.array([0.0, *(unclaimed.pop(factor, 0.0) for factor in own)]) for own in by_term
    ]
    return Predictor(tuple(t.powered(e) for t, e in zip(plain.terms, exponents)), theta[-classes:])


def blended(new: Predictor, old: Predictor, old_share: float) -> Predictor:
    """Weights fitted on new rows, averaged by attribute with those fitted on the old."""
    if len(new.terms) != len(old.terms) or new.schema[0] != old.schema[0]:
        return new

    def mean(recent: Floats | None, earlier: Floats | None) -> Floats:
        return np.asarray(np.average(np.array([recent, earlier]), 0, [1 - old_share, old_share]))

    terms = (
        a.powered(mean(a.factor_exponents, b.factor_exponents))
        for a, b in zip(new.terms, old.terms)
    )
    return replace(new, terms=tuple(terms), offsets=mean(new.offsets, old.offsets))


def _derivatives(
    layout: Families, own: Floats, other: Floats, theta: Floats, chunk: Chunk
) -> tuple[float, Floats, Floats]:
    """The rows' log loss, its gradient and its Hessian."""
    size, classes, weights = len(theta), own.shape[1], chunk.amounts
    block = max(256, _BLOCK_CELLS // (size * classes))
    scratch = (
        np.empty((size - classes, block), np.int32),
        np.eye(classes + 1, size, size - classes),
        np.empty(classes),
    )
    roots = np.empty((block * classes, size), np.float32)
    loss, gradient, hessian = 0.0, np.zeros(size), np.zeros((size, size))
    for first in range(0, len(weights), block):
        codes, amounts = (
            chunk.codes[:, first : first + block].copy(),
            weights[first : first + block],
        )
        loss += stack(codes, amounts, layout, own, other, theta, *scratch, gradient, roots)
        filled = roots[: len(amounts) * classes]
        hessian += filled.T @ filled
    return loss, gradient, hessian
