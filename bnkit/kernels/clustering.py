"""One step of the dynamic programme for optimal one-dimensional k-means."""

import numpy as np

from bnkit.kernels.compiler import Floats, Ints, kernel


@kernel
def add_cluster(moments: Floats, previous: Floats, errors: Floats, starts: Ints) -> None:
    """Given the least error of each prefix of the values, find it with one cluster more.

    `moments` holds the running sums of w, w*x and w*x*x. The best start of the last cluster never
    moves left as the prefix grows, so prefixes are solved by halving, between solved neighbours.
    """
    last, step = errors.size - 1, 1
    while 2 * step <= last:
        step *= 2
    errors[0], starts[0] = 0.0, 0
    while step > 0:
        for stop in range(step, last + 1, 2 * step):
            errors[stop] = np.inf
            highest = min(stop - 1, starts[stop + step] if stop + step <= last else last)
            for start in range(starts[stop - step], highest + 1):
                weight = moments[0, stop] - moments[0, start]
                total = moments[1, stop] - moments[1, start]
                spread = moments[2, stop] - moments[2, start] - total * total / max(weight, 1e-300)
                if previous[start] + spread < errors[stop]:
                    errors[stop], starts[stop] = previous[start] + spread, start
        step //= 2
