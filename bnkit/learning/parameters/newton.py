"""Newton's method with lower bounds. It takes few passes over the rows, and ends at the optimum."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from bnkit.kernels.compiler import Floats

TOL = 1e-11  # the share of the loss that a step must promise
_MAX_STEPS = 100
_FREE_SWAPS = 20  # after this many, bounds are only added, since swapping could go in circles

Derivatives = tuple[float, Floats, Floats]  # the value, the gradient and the Hessian


def minimise(
    loss: Callable[[Floats], Derivatives],
    theta: Floats,
    centre: Floats,
    precision: Floats,
    floor: Floats,
    tol: float = TOL,
) -> Floats:
    """The minimum of a convex loss plus a Gaussian prior, at or above `floor`, from `theta`."""

    def penalised(theta: Floats) -> Derivatives:
        value, gradient, hessian = loss(theta)
        pull = precision @ (theta - centre)
        return float(value + pull @ (theta - centre) / 2), gradient + pull, hessian + precision

    with serial_algebra():
        value, gradient, hessian = penalised(theta)
        for _ in range(_MAX_STEPS):
            step = _bounded_step(hessian, gradient, floor - theta)
            if -gradient @ step < tol * max(value, 1):
                return np.maximum(theta + step, floor)
            allowed = value * (1 + 1e-12)  # for rounding
            while (trial := penalised(theta + step))[0] > allowed + 1e-4 * gradient @ step:
                step /= 2
            theta, (value, gradient, hessian) = np.maximum(theta + step, floor), trial
    return theta


def serial_algebra() -> Any:
    """A context in which BLAS keeps to one thread, since the chunks already fill the cores."""
    return _native_threads().limit(limits=1, user_api="blas")


@cache
def _native_threads() -> ThreadpoolController:
    return ThreadpoolController()


def _bounded_step(hessian: Floats, gradient: Floats, lowest: Floats) -> Floats:
    """The minimum of the quadratic model over steps of at least `lowest`."""
    held = (lowest == 0) & (gradient > 0)
    for swaps in range(len(gradient) + _FREE_SWAPS + 1):
        step, free = np.where(held, lowest, 0), ~held
        step[free] = np.linalg.solve(
            hessian[np.ix_(free, free)], -(gradient + hessian @ step)[free]
        )
        release = held & (gradient + hessian @ step < 0) & (swaps < _FREE_SWAPS)
        if not (release.any() or (step < lowest).any()):
            break
        held = held & ~release | (step < lowest)
    goes_downhill = gradient @ step <= 0
    return step if goes_downhill else np.maximum(-gradient / hessian.diagonal(), lowest)
