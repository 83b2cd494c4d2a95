"""The held-out log loss of a weighted product, and its derivatives by the exponents and offsets."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bnkit.data.dataset import Chunk
from bnkit.kernels.compiler import Floats
from bnkit.kernels.stacking import Features, differentiate, gather
from bnkit.learning.parameters.newton import Derivatives

_BLOCK_CELLS = 2**16  # features that stay in the second-level cache
_SURPRISAL_STEP = 2.0**-10  # nats


class Whole(NamedTuple):
    """For a term that has one exponent in all: how it judges rows, and that exponent's prior."""

    held_out_logs: Callable[[Chunk], Floats]  # (rows, classes)
    centre: float
    spread: float


def with_surprisals(wholes: Sequence[Whole], chunk: Chunk) -> Chunk:
    """Append what each whole term says of each class, as codes, so that no pass need ask again."""
    logs = np.array([whole.held_out_logs(chunk).T for whole in wholes])
    steps = np.minimum((logs.max(axis=1, keepdims=True) - logs) / _SURPRISAL_STEP, 2**15 - 1)
    return Chunk(np.vstack([chunk.codes, *steps.round().astype(np.int16)]), chunk.weights)


def derivatives_of(
    features: Features, wholes: int, theta: Floats, every: int, chunk: Chunk
) -> Derivatives:
    """The log loss, its gradient and its Hessian, as estimated from one row in `every`."""
    codes, weights = np.ascontiguousarray(chunk.codes[:, ::every]), chunk.amounts[::every] * every
    classes = features.own.shape[1]
    slots = len(theta) - classes
    block = max(32, _BLOCK_CELLS // (slots * classes))
    steps = codes[len(codes) - wholes * classes :].reshape(wholes, classes, len(weights))
    values, roots = np.empty((block, classes, slots)), np.empty((block, classes, slots), np.float32)
    shares, mean = np.empty((len(weights), classes)), np.empty(slots)
    loss, gradient, hessian = 0.0, np.zeros(len(theta)), np.zeros((len(theta), len(theta)))
    for first in range(0, len(weights), block):
        rows = slice(first, first + block)
        amounts = weights[rows]
        own, own_roots = values[: len(amounts)], roots[: len(amounts)]
        own[:], own[..., slots - wholes :] = 0, -_SURPRISAL_STEP * steps[..., rows].T
        gather(codes, first, features, np.empty(len(amounts), np.int32), own)
        outputs = shares[rows], mean, gradient, own_roots
        loss += differentiate(own, codes[0, rows], amounts, theta, *outputs)
        flat = own_roots.reshape(-1, slots)
        scales = np.sqrt(amounts * shares[rows].T, dtype=np.float32)[:, None]
        hessian[:slots, :slots] += flat.T @ flat
        hessian[slots:, :slots] += (scales @ own_roots.swapaxes(0, 1))[:, 0]
    shares[shares < 1e-12] = 0  # or the product would crawl through denormals
    hessian[slots:, slots:] = np.diag(weights @ shares) - shares.T * weights @ shares
    hessian[:slots, slots:] = hessian[slots:, :slots].T
    return loss, gradient, hessian
