"""Learned exponents: one for each factor, fitted to rows that the factor has not seen."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial

import numpy as np

from bnkit.data.dataset import CHUNK_ROWS, Dataset
from bnkit.errors import LimitError
from bnkit.kernels.compiler import Floats, Ints
from bnkit.kernels.layout import TableLayout
from bnkit.kernels.stacking import Features
from bnkit.learning.parameters.densities import Grid
from bnkit.learning.parameters.derivatives import Whole, derivatives_of, with_surprisals
from bnkit.learning.parameters.heldout import Factor, HeldOut
from bnkit.learning.parameters.newton import TOL, Derivatives, minimise, serial_algebra
from bnkit.learning.parameters.smoothing import Smoothing
from bnkit.learning.shortlist import shortlist
from bnkit.network.network import BayesianNetwork
from bnkit.network.predictor import Predictor
from bnkit.network.strength import arc_strengths
from bnkit.network.term import Term, class_shares

# Standard deviations of the prior. The more rows there are, the further one exponent may stray.
_SPREAD_AT_500_ROWS, _MOST_SPREAD = 0.3, 0.5
_NETWORK_SPREAD = 0.15  # for a shift of all the exponents of one network
_OFFSET_SPREAD = 3.0
_TABLE_SPREAD = 1.0  # around 0, for a table of the class that is added to the networks
_USUAL_SIGNAL = 2.0  # explained log loss for each nat unexplained, at which those spreads hold
_SCALES = 0.02, 3.0  # the least keeps the prior invertible; the most is for separable classes
_THINNING, _FEW_ROWS = 8, 1500
_ROUGH_TOL = 1e-5  # for a fit that only prepares the next
_SCORES_AT_ONCE = 2**21  # rows times classes
FREE_ATTRIBUTES = 200
MAX_CLASSES = 1000  # the Hessian grows with the square of their number


Fitting = Smoothing | Whole | None  # None keeps a term out of the predictions


def stacked(
    plain: Predictor,
    fitting: Sequence[Fitting],
    held_out: HeldOut,
    grids: Mapping[int, Grid] | None = None,
    is_rough: bool = False,
) -> Predictor:
    """The weighted product of the terms that best predicts held-out rows.

    A factor that several terms share has one exponent, which the first of them carries. One that
    does not hold the class stays as it is. The rows have the variables of the densities' `grids`
    after the predictor's inputs. If the product was weighted before, however roughly, the fit
    starts from there, and the prior's width follows the signal found then.
    """
    if (classes := len(plain.schema[0].states)) > MAX_CLASSES:
        raise LimitError(
            f"Weights are learned for up to {MAX_CLASSES:,} classes, not {classes:,}; merge some, "
            "or use a classifier without weights, such as NaiveBayes or TAN (--model nb or tan)."
        )
    most = min(CHUNK_ROWS, _SCORES_AT_ONCE // classes)
    on_grid = {at: len(plain.inputs) + number for number, at in enumerate(grids or {})}

    def factors(term: Term, columns: Ints, how: Fitting) -> dict[int, Factor]:
        found: dict[int, Factor] = {}
        if not isinstance(how, Smoothing):
            return found
        for child, family in enumerate(term.network.plan.families):
            members = tuple(columns[list(family)].tolist())
            if 0 in family and grids and child in term.densities:
                found[child] = Factor((*members[:-1], on_grid[child]), grids[child])
            elif 0 in family and len(family) > 1:
                found[child] = Factor(members, how)
        return found

    by_term = list(map(factors, plain.terms, plain.columns, fitting))
    slots, rows = _slots(plain, by_term), held_out.rows
    if not slots:  # the class has no arcs
        return Predictor(plain.terms[:1])
    features = Features(*held_out.factors(list(slots)), np.array(list(slots.values())))
    wholes, count = [how for how in fitting if isinstance(how, Whole)], max(slots.values()) + 1
    if wholes:
        rows = rows.transformed(partial(with_surprisals, wholes), most)
    skew = _skew(rows, plain.terms[0].network)
    offsets = _logs(class_shares(plain.terms[0].network)) + skew
    networks = [  # an auxiliary table of the class is no network to be averaged, but an addition
        [slots[factor] for factor in own.values()]
        for term, own in zip(plain.terms, by_term)
        if own and not (term.is_auxiliary and list(own) == [0])
    ]
    prior = partial(_prior, networks, count, wholes, offsets, rows.weight)
    centre, precision = prior()
    floor = np.repeat([0, -np.inf], [len(centre) - len(offsets), len(offsets)])

    @lru_cache(1)  # the fit starts where the signal was judged
    def derivatives(theta: bytes, every: int) -> Derivatives:
        point = np.frombuffer(theta).copy()
        return rows.sum(partial(derivatives_of, features, len(wholes), point, every), most)

    def optimum(start: Floats, every: int, precision: Floats, tol: float) -> Floats:
        def loss(theta: Floats) -> Derivatives:
            return derivatives(theta.tobytes(), every)

        return minimise(loss, start, centre, precision, floor, tol)

    theta = np.where(floor == 0, 0, centre)  # the class prior alone, where no row is far wrong
    if plain.offsets is not None:
        for term, own in zip(plain.terms[::-1], by_term[::-1]):  # the first to hold a factor wins
            if term.exponents is not None:
                theta[[slots[f] for f in own.values()]] = term.factor_exponents[list(own)]
        theta[-len(offsets) :] = plain.offsets + skew
        with serial_algebra():
            _, precision = prior(_signal_scale(rows, derivatives(theta.tobytes(), 1)[0]))
    if rows.length > _THINNING * _FEW_ROWS:  # a share of the rows gets near, and cheaply
        theta = optimum(theta, _THINNING, precision, _ROUGH_TOL)
    theta = optimum(theta, 1, precision, _ROUGH_TOL if is_rough else TOL)
    unclaimed = {factor: theta[slot] for factor, slot in slots.items()}
    terms, of_wholes = [], iter(theta[count:])
    for term, own, how in zip(plain.terms, by_term, fitting):
        exponents = np.append(0.0, np.ones(len(term.network.schema) - 1))
        exponents[term.with_class] = next(of_wholes) if isinstance(how, Whole) else 0
        exponents[list(own)] = [unclaimed.pop(factor, 0.0) for factor in own.values()]
        terms.append(term.powered(exponents))
    return Predictor(tuple(terms), theta[-len(offsets) :] - skew)


def _signal_scale(rows: Dataset, loss: float) -> float:
    """How far the exponents may stray, as a multiple of the usual.

    Where little of the class is explained, hundreds of free exponents would fit more noise than
    there is signal. So their variance follows the ratio of explained to unexplained log loss.
    """
    counts = rows.count(TableLayout.of([(0,)], rows.sizes))
    explained = float(-counts @ _logs(counts / (counts.sum() or 1))) - loss
    return float(np.clip(np.sqrt(max(explained, 0) / max(loss, 1e-9) / _USUAL_SIGNAL), *_SCALES))


def _skew(rows: Dataset, network: BayesianNetwork) -> Floats:
    """The log of how much commoner each class is in these rows than in all that were learned."""
    here = rows.count(TableLayout.of([(0,)], rows.sizes))
    overall = _class_counts(network)
    return _logs(here / (here.sum() or 1)) - _logs(overall / (overall.sum() or 1))


def _class_counts(network: BayesianNetwork) -> Floats:
    assert network.support is not None  # it was fitted to rows
    counts = network.plan.layout.table(network.support.counts, 0)
    if counts.ndim > 1:  # rows with a gap in a parent were not counted
        return class_shares(network) * network.support.rows
    return counts


def _logs(shares: Floats) -> Floats:
    return np.log(np.maximum(shares, 1e-12))


def _slots(plain: Predictor, by_term: list[dict[int, Factor]]) -> dict[Factor, int]:
    """Which exponent each factor has. In a wide table, a term's weaker attributes share one."""
    network = plain.terms[0].network
    target, *attributes = network.variables
    free = set(attributes)
    if len(attributes) > FREE_ATTRIBUTES:
        bits, rows = arc_strengths(network), _class_counts(network).sum()
        nats = {name: bits.get((target, name), 0) * np.log(2) * rows for name in attributes}
        free = set(shortlist(network.schema, nats, FREE_ATTRIBUTES))
    numbers: dict[Factor | int, int] = {}
    slots: dict[Factor, int] = {}
    for term, own in enumerate(by_term):
        for child, factor in own.items():
            if factor not in slots:
                is_free = child == 0 or attributes[child - 1] in free
                slots[factor] = numbers.setdefault(factor if is_free else term, len(numbers))
    return slots


def _prior(
    by_term: list[list[int]], count: int, wholes: Sequence[Whole], offsets: Floats, rows: float,
    scale: float = 1.0,
) -> tuple[Floats, Floats]:  # fmt: skip
    """The centre and precision for the factors' exponents, the wholes' and the class offsets. The
    centre is a geometric mean, in which the networks share what the wholes leave."""
    left = 1 - sum(whole.centre for whole in wholes)
    membership = np.zeros((count + len(wholes) + len(offsets), len(by_term)))
    for term, slots in enumerate(by_term):
        membership[slots, term] = left
    spread = scale * _SPREAD_AT_500_ROWS * np.sqrt(left * (rows or 1) / 500 / len(by_term))
    spread = min(spread, _MOST_SPREAD * max(scale, 1))
    own = np.where(membership[:count].any(axis=1), spread, _TABLE_SPREAD)
    spreads = np.r_[own, [whole.spread for whole in wholes], [_OFFSET_SPREAD] * len(offsets)]
    centre = np.r_[membership[:count].mean(axis=1), [whole.centre for whole in wholes], offsets]
    covariance = np.diag(spreads**2) + _NETWORK_SPREAD**2 * membership @ membership.T
    with serial_algebra():
        return centre, np.linalg.inv(covariance)


def blended(new: Predictor, old: Predictor) -> Predictor:
    """Weights fitted on further rows, averaged by attribute with those fitted before."""
    if new.offsets is None or old.offsets is None or len(new.terms) != len(old.terms):
        return new
    network, old_network = new.terms[0].network, old.terms[0].network
    added = (0, len(network.schema[0].states) - len(old_network.schema[0].states))
    before = np.pad(_class_counts(old_network), added)
    evidence = [_contrast(_class_counts(network) - before), _contrast(before)]

    def mean(recent: Floats, earlier: Floats) -> Floats:
        return np.asarray(np.average([recent, earlier], 0, evidence))

    terms = (
        a.powered(mean(a.factor_exponents, b.factor_exponents))
        for a, b in zip(new.terms, old.terms)
    )
    # Offsets are averaged as corrections to the class shares. A new class had the usual one.
    shares, old_shares = class_shares(network), class_shares(old_network)
    earlier = old.offsets - _logs(old_shares)
    earlier = np.pad(earlier, added, constant_values=earlier @ old_shares)
    return Predictor(tuple(terms), _logs(shares) + mean(new.offsets - _logs(shares), earlier))


def _contrast(class_counts: Floats) -> float:
    """How much rows can tell classes apart: their number times their Gini impurity, and never 0."""
    rows = max(class_counts.sum(), 1e-9)
    return float(max(rows - (class_counts**2).sum() / rows, 1e-9))
