"""Where to cut a numeric column, and what to call its bins.

Each method takes the distinct values in order, with their weights, and returns the positions at
which a new bin starts.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bnkit.kernels.clustering import add_cluster
from bnkit.kernels.compiler import Floats
from bnkit.labels import plain

QUANTILE_BINS = 5
_ELBOW_CLUSTERS = 10


def quantile_starts(weights: Floats, bins: int) -> list[int]:
    """Bins of nearly equal weight. A value heavier than a bin's share leaves more for the rest."""
    if len(weights) <= bins:
        return list(range(1, len(weights)))
    ends = np.cumsum(weights)
    starts = [0]
    for remaining in range(bins, 1, -1):
        first = starts[-1]
        if first >= len(weights) - 1:
            break
        below = ends[first] - weights[first]
        misses = np.abs(ends[first:-1] - below - (ends[-1] - below) / remaining) / ends[-1]
        starts.append(first + 1 + int(misses.round(12).argmin()))
    return starts[1:]


def kmeans_splits(
    values: Floats, weights: Floats, most: int = _ELBOW_CLUSTERS
) -> list[tuple[list[int], float]]:
    """The optimal starts and their squared error, for one cluster up to `most`."""
    centred = values - np.average(values, weights=weights)
    moments = np.zeros((3, len(values) + 1))
    moments[:, 1:] = np.cumsum([weights, weights * centred, weights * centred**2], axis=1)
    errors = np.append(0, np.full(len(values), np.inf))
    last_starts, splits = [], []
    for _ in range(min(most, len(values))):
        previous, errors = errors, np.empty_like(errors)
        last_starts.append(np.zeros(len(errors), np.int64))
        add_cluster(moments, previous, errors, last_starts[-1])
        starts = [len(values)]
        for table in reversed(last_starts[1:]):
            starts.append(int(table[starts[-1]]))
        splits.append((sorted(set(starts[1:]) - {0}), max(0.0, float(errors[-1]))))
    return splits


def kmeans_starts(values: Floats, weights: Floats, bins: int | None) -> list[int]:
    """Optimal k-means. Without `bins`, k is at the elbow of the squared error."""
    splits = kmeans_splits(values, weights, bins or _ELBOW_CLUSTERS)
    if bins:
        return splits[-1][0]
    errors = np.zeros(_ELBOW_CLUSTERS)
    errors[: len(splits)] = [error for _, error in splits]
    return splits[elbow(errors)][0]


def elbow(curve: Floats) -> int:
    """The point of a falling curve that lies furthest below the line between its ends."""
    return int(np.argmax(np.linspace(curve[0], curve[-1], len(curve)) - curve))


def mdl_starts(counts: Floats) -> list[int]:
    """Fayyad and Irani's cuts from (values, classes) counts: split while it pays for its coding."""
    starts, pending = [], [(0, len(counts))]
    while pending:
        low, high = pending.pop()
        whole = counts[low:high].sum(axis=0)
        if high - low < 2 or whole.sum() <= 1:
            continue
        lefts = counts[low : high - 1].cumsum(axis=0)
        best = int(np.argmin(_nats(lefts) + _nats(whole - lefts)))
        parts = np.array([whole, lefts[best], whole - lefts[best]])
        classes, signs = np.count_nonzero(parts, axis=1), np.array([1, -1, -1])
        entropies = _nats(parts) / np.maximum(parts.sum(axis=1), 1e-300)
        cost = math.log(whole.sum() - 1) + math.log(3 ** int(classes[0]) - 2)
        if signs @ _nats(parts) > max(cost - signs @ (classes * entropies), 0):
            starts.append(low + best + 1)
            pending += [(low, starts[-1]), (starts[-1], high)]
    return sorted(starts)


def _nats(counts: Floats) -> Floats:
    """The total entropy of each row of counts."""
    shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300)
    return np.asarray(-(counts * np.log(np.where(shares > 0, shares, 1))).sum(axis=-1))


def cuts_at(values: Floats, starts: Sequence[int], is_whole: bool) -> tuple[float, ...]:
    return tuple(_round_cut(float(values[at - 1]), float(values[at]), is_whole) for at in starts)


def _round_cut(below: float, above: float, is_whole: bool) -> float:
    """A short number near the middle of two neighbouring values, which still separates them."""
    middle, slack = below / 2 + above / 2, above / 4 - below / 4
    digits = -math.ceil(math.log10(slack or above - below)) - 1
    while abs(round(middle, digits) - middle) > slack:
        digits += 1
    cut = round(middle, digits)
    return float(math.ceil(cut)) if is_whole else cut if cut > below else above


def bin_labels(cuts: Sequence[float], is_whole: bool, unit: str = "") -> tuple[str, ...]:
    """Words, not dashes, since a spreadsheet reads 1-4 as a date."""
    if not cuts:
        return ("any",)
    ends = [plain(cut) for cut in cuts]

    def between(low: object, high: object) -> str:
        if not (is_whole and isinstance(low, int) and isinstance(high, int)):
            return f"{low} to under {high}"
        return f"{low}" if high == low + 1 else f"{low} to {high - 1}"

    inner = (between(*pair) + unit for pair in pairwise(ends))
    return f"under {ends[0]}{unit}", *inner, f"{ends[-1]}{unit} and over"
