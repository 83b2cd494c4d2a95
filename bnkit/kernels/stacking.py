"""The loss, gradient and curvature of a weighted sum of log-probabilities."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnkit.kernels.compiler import Codes, Floats, Indices, Ints, inlined, kernel
from bnkit.kernels.layout import TableLayout, locate


class Features(NamedTuple):
    """Factor f gives a row the log-probability own[cell, class] under the row's own class, and
    other[cell, c] under each other class c. Its exponent is theta[slots[f]]."""

    layout: TableLayout
    own: Floats
    other: Floats
    slots: Ints


@inlined
def _dot(left: Floats, right: Floats) -> float:
    """In four running sums, so that the additions need not wait for each other."""
    a = b = c = d = 0.0
    whole = left.size - left.size % 4
    for at in range(0, whole, 4):
        a, b = a + left[at] * right[at], b + left[at + 1] * right[at + 1]
        c, d = c + left[at + 2] * right[at + 2], d + left[at + 3] * right[at + 3]
    for at in range(whole, left.size):
        a += left[at] * right[at]
    return a + b + c + d


@kernel
def gather(codes: Codes, first: int, features: Features, cells: Indices, values: Floats) -> None:
    """Add each row's features, less those under its own class, to values[row, class, slot].

    The rows begin at `first`, and a row's class is its variable 0.
    """
    own, other, truths = features.own, features.other, codes[0, first:]
    for factor in range(features.slots.size):
        locate(codes, features.layout, factor, first, cells)
        slot = np.uint64(features.slots[factor])
        for row in range(cells.size):
            cell, truth = np.uint32(cells[row]), np.uint16(truths[row])
            base = own[cell, truth]
            for label in range(own.shape[1]):
                values[row, label, slot] += (other[cell, label] - base) * (label != truth)


@kernel
def class_loss(
    first: Floats, second: Floats, classes: int, truths: Codes, weights: Floats
) -> float:
    """The rows' log loss under the sum of two scores. Each has a lane for each class as the row's
    own, and then one for each as another."""
    loss = 0.0
    for row in range(weights.size):
        truth, top, total = truths[row], 0.0, 1.0
        own = first[row, truth] + second[row, truth]
        for lane in range(classes, 2 * classes):
            odds = first[row, lane] + second[row, lane] - own
            if lane != classes + truth:
                lesser = np.exp(-abs(odds - top))
                total, top = (total * lesser + 1, odds) if odds > top else (total + lesser, top)
        loss += weights[row] * (top + np.log(total))
    return loss


@kernel
def differentiate(
    values: Floats, truths: Codes, weights: Floats, theta: Floats,
    by_class: Floats, mean: Floats, gradient: Floats, roots: NDArray[np.float32],
) -> float:  # fmt: skip
    """Return the rows' log loss, where `theta` holds the exponents for `values` and then an offset
    for each class. Add to its `gradient`, write each row's shares `by_class`, and write `roots`,
    whose Gram matrix is the Hessian for the exponents."""
    loss, classes, slots = 0.0, by_class.shape[1], mean.size
    for row in range(weights.size):
        top, total, truth, shares = -np.inf, 0.0, truths[row], by_class[row]
        for label in range(classes):
            shares[label] = _dot(values[row, label], theta) + theta[slots + label]
            top = max(top, shares[label])
        loss -= weights[row] * (shares[truth] - top)
        for label in range(classes):
            shares[label] = np.exp(shares[label] - top)
            total += shares[label]
        loss += weights[row] * np.log(total)
        for slot in range(slots):
            mean[slot] = 0.0
        for label in range(classes):
            shares[label] /= total
            share, value = shares[label], values[row, label]
            gradient[slots + label] += weights[row] * (share - (label == truth))
            for slot in range(slots):
                mean[slot] += share * value[slot]
        weight, value = weights[row], values[row, truth]
        for slot in range(slots):
            gradient[slot] += weight * (mean[slot] - value[slot])
        for label in range(classes):
            # A share too small to matter would make the Gram matrix crawl through denormals.
            scale = np.sqrt(weight * shares[label]) if shares[label] > 1e-12 else 0.0
            root, value = roots[row, label], values[row, label]
            for slot in range(slots):
                root[slot] = scale * (value[slot] - mean[slot])
    return loss
