"""Learned exponents: one for each factor, fitted to the class of rows that the factor has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bnkit.data.rows import Chunk, Rows
from bnkit.kernels.compiler import Floats
from bnkit.kernels.families import Families, Family
from bnkit.kernels.stacking import stack
from bnkit.learning.heldout import HeldOut
from bnkit.network.predictor import Predictor, Term

SPREAD = 0.3  # the prior's standard deviation for one exponent
SHARED = 1.0  # and for a shift of all the exponents of one network
_OFFSET_SPREAD = 3.0
_BLOCK_CELLS = 2**19
_MAX_STEPS = 100


class Stacked(NamedTuple):
    predictor: Predictor
    log_loss: float  # an estimate for new rows


def stacked(terms: Sequence[Term], held_out: HeldOut, spread: float = SPREAD) -> Stacked:
    """The weighted product of the terms' networks that best predicts held-out rows."""
    networks = [term.network for term in terms]
    families = list(dict.fromkeys(f for network in networks for f in network.plan.families[1:]))
    place = {family: position for position, family in enumerate(families)}
    owners: dict[Family, int] = {}
    for number, network in enumerate(networks):
        for family in network.plan.families[1:]:
            owners.setdefault(family, number)
    classes = len(networks[0].schema[0].states)
    membership = np.zeros((len(families) + classes, len(terms)))
    for number, network in enumerate(networks):
        membership[[place[family] for family in network.plan.families[1:]], number] = 1
    centre = membership.mean(axis=1) * CENTRE
    centre[-classes:] = np.log(np.maximum(networks[0].tables[:classes], 1e-12))
    variances = np.append(np.full(len(families), spread**2), np.full(classes, _OFFSET_SPREAD**2))
    precision = np.linalg.inv(np.diag(variances) + SHARED**2 * membership @ membership.T)

    problem = _Problem(held_out.rows, *held_out.factors(families))
    theta, log_loss = _minimise(problem, centre, precision, len(families))
    weighted = []
    for number, term in enumerate(terms):
        own = [
            theta[place[f]] if owners.get(f) == number else 0.0 for f in term.network.plan.families
        ]
        exponents = np.repeat(own, np.diff(term.network.plan.layout.offsets))
        weighted.append(Term(term.network, exponents, term.is_auxiliary))
    return Stacked(Predictor(tuple(weighted), theta[-classes:]), log_loss)


CENTRE = 1.0


def blended(new: Predictor, old: Predictor, old_share: float) -> Predictor:
    """Weights fitted on new rows, averaged by attribute with those fitted on the old."""
    if len(new.terms) != len(old.terms) or new.schema[0] != old.schema[0]:
        return new
    terms = []
    for pair in zip(new.terms, old.terms):
        firsts = [np.asarray(t.exponents)[t.network.plan.layout.offsets[:-1]] for t in pair]
        mean = np.average(firsts, axis=0, weights=[1 - old_share, old_share])
        exponents = np.repeat(mean, np.diff(pair[0].network.plan.layout.offsets))
        terms.append(replace(pair[0], exponents=exponents))
    offsets = (1 - old_share) * np.asarray(new.offsets) + old_share * np.asarray(old.offsets)
    return Predictor(tuple(terms), offsets)


@dataclass(frozen=True)
class _Problem:
    rows: Rows
    layout: Families
    own: Floats
    other: Floats

    def at(self, theta: Floats) -> tuple[float, Floats, Floats]:
        """The log loss, its gradient and its Hessian."""
        layout, own, other = self.layout, self.own, self.other
        return self.rows.sum(lambda chunk: _derivatives(chunk, layout, own, other, theta))


def _derivatives(
    chunk: Chunk, layout: Families, own: Floats, other: Floats, theta: Floats
) -> tuple[float, Floats, Floats]:
    size, classes, weights = len(theta), own.shape[1], chunk.amounts
    block = max(256, _BLOCK_CELLS // (size * classes))
    cells = np.empty((size - classes, block), np.int32)
    features = np.eye(classes + 1, size, size - classes)
    roots = np.empty((block * classes, size), np.float32)
    loss, gradient, hessian = 0.0, np.zeros(size), np.zeros((size, size))
    for first in range(0, len(weights), block):
        codes, amounts = (
            chunk.codes[:, first : first + block].copy(),
            weights[first : first + block],
        )
        loss += stack(
            codes,
            amounts,
            layout,
            own,
            other,
            theta,
            cells,
            features,
            np.empty(classes),
            gradient,
            roots,
        )
        filled = roots[: len(amounts) * classes]
        hessian += filled.T @ filled
    return loss, gradient, hessian


def _minimise(
    problem: _Problem, centre: Floats, precision: Floats, bounded: int
) -> tuple[Floats, float]:
    """Newton's method on the loss plus a Gaussian prior, keeping the first `bounded` at zero or more."""
    floor = np.where(np.arange(len(centre)) < bounded, 0, -np.inf)

    def penalised(theta: Floats) -> tuple[float, Floats, Floats]:
        loss, gradient, hessian = problem.at(theta)
        pull = precision @ (theta - centre)
        return loss + pull @ (theta - centre) / 2, gradient + pull, hessian + precision

    theta = np.where(floor == 0, 0, centre)  # the class prior alone, where no row is far wrong
    value, gradient, hessian = penalised(theta)
    for _ in range(_MAX_STEPS):
        step = _bounded_step(hessian, gradient, floor - theta)
        gain = -gradient @ step
        if gain < 1e-9 * max(value, 1):
            theta = theta + step
            break
        while (trial := penalised(theta + step))[
            0
        ] > value + 1e-4 * gradient @ step + 1e-12 * value:
            step /= 2
        theta, (value, gradient, hessian) = theta + step, trial
    free = np.ix_(theta > floor, theta > floor)
    # Each effective parameter flatters the fit by about a nat.
    parameters = np.trace(np.linalg.solve(hessian[free], (hessian - precision)[free]))
    loss = value - (theta - centre) @ precision @ (theta - centre) / 2
    return np.maximum(theta, floor), float((loss + parameters) / problem.rows.weight)


def _bounded_step(hessian: Floats, gradient: Floats, lowest: Floats) -> Floats:
    """The minimum of the quadratic model over steps of at least `lowest`, by swapping bounds in and out."""
    held = (lowest == 0) & (gradient > 0)
    for swaps in range(len(gradient) + 50):
        step, free = np.where(held, lowest, 0), ~held
        step[free] = np.linalg.solve(
            hessian[np.ix_(free, free)], -(gradient + hessian @ step)[free]
        )
        release = held & (gradient + hessian @ step < 0) & (swaps < 20)  # later swaps might cycle
        if not (release.any() or (step < lowest).any()):
            break
        held = held & ~release | (step < lowest)
    return step
