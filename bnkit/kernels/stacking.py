"""The loss, gradient and curvature of a weighted sum of log-probabilities."""

import numpy as np
from numpy.typing import NDArray

from bnkit.kernels.compiler import Codes, Floats, Indices, kernel
from bnkit.kernels.families import Families, locate


@kernel
def stack(
    codes: Codes, weights: Floats, layout: Families, own: Floats, other: Floats, theta: Floats,
    cells: Indices, features: Floats, shares: Floats, gradient: Floats, roots: NDArray[np.float32],
) -> float:  # fmt: skip
    """Return the rows' log loss, add to `gradient`, and write `roots`, whose Gram matrix is the
    Hessian.

    A row's class is its variable 0. Factor f gives it the log-probability own[cell, class] under
    that class, and other[cell, c] under each other class c. `theta` holds an exponent for each
    factor, and then an offset for each class.
    """
    factors, rows, classes = layout.starts.size - 1, weights.size, shares.size
    for factor in range(factors):
        locate(codes, layout, factor, 0, cells[factor, :rows])
    loss, mean = 0.0, features[classes]
    for row in range(rows):
        truth = codes[0, row]
        for factor in range(factors):
            cell = np.uint32(cells[factor, row])
            for label in range(classes):
                features[label, factor] = other[cell, label] - own[cell, truth]
            features[truth, factor] = 0.0
        top, total = -np.inf, 0.0
        for label in range(classes):
            score = 0.0
            for term in range(theta.size):
                score += theta[term] * features[label, term]
            shares[label], top = score, max(top, score)
        loss -= weights[row] * (shares[truth] - top)
        for label in range(classes):
            shares[label] = np.exp(shares[label] - top)
            total += shares[label]
        loss += weights[row] * np.log(total)
        for term in range(theta.size):
            mean[term] = 0.0
        for label in range(classes):
            shares[label] /= total
            share, feature = shares[label], features[label]
            for term in range(theta.size):
                mean[term] += share * feature[term]
        for term in range(theta.size):
            gradient[term] += weights[row] * (mean[term] - features[truth, term])
        for label in range(classes):
            # A share too small to matter would make the Gram matrix crawl through denormals.
            scale = np.sqrt(weights[row] * shares[label]) if shares[label] > 1e-12 else 0.0
            root, feature = roots[row * classes + label], features[label]
            for term in range(theta.size):
                root[term] = scale * (feature[term] - mean[term])
    return loss
