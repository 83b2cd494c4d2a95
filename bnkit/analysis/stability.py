"""Which arcs survive when the rows are drawn again, and the graph of those that do."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data.observations import Observations, kish_scaled
from bnkit.data.source import Source, row_weights
from bnkit.data.tables import as_frame, numbered_groups, take_roles
from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.graph.cpdag import Arc
from bnkit.graph.dag import DAG, Edges, as_dag, name_of
from bnkit.io.graphs import distribution_of
from bnkit.kernels.compiler import Floats
from bnkit.learning.structure.constraints import Constraints
from bnkit.learning.structure.orientation import oriented
from bnkit.network.building import ends_of

_COLUMNS = ["parent", "child", "stability", "direction"]
_COMPELLED = 0.75  # the direction of an arc that half the resamples compel and the rest leave open


def arc_stability(
    learner: Any,
    table: Any,
    target: str | None = None,
    *,
    resamples: int = 100,
    group: str | None = None,
    sample_weight: Any = None,
    counts: Any = None,
    seed: int = 0,
) -> pd.DataFrame:
    """How often each arc comes back in bootstrap samples (Friedman, Goldszmidt and Wyner, 1999).

    Parameters
    ----------
    learner : classifier or function
        A function from a table to a network or a DAG, such as `learn_network`.
    table : DataFrame or path
    target : str, optional
        The class, for a classifier.
    resamples : int
        How many bootstrap samples to learn from.
    group : str, optional
        Rows that share a value in this column are drawn together.
    sample_weight : column name or array, optional
        A row is one observation that counts for more. Rows are drawn, and keep their weights,
        which are scaled to Kish's effective sample size.
    counts : column name or array, optional
        A row stands for that many observations, and those are drawn.
    seed : int
        The same seed gives the same samples.

    Returns
    -------
    DataFrame
        Two rows for each pair that was ever joined. `stability` is the share of resamples that
        joined it. `direction` is the share of those whose equivalence class runs from `parent` to
        `child`; one that leaves the direction open counts half each way.

    Examples
    --------
    >>> import bnkit, pandas as pd
    >>> table = pd.DataFrame({"rain": ["no", "yes"] * 20, "road": ["dry", "wet"] * 20})
    >>> bnkit.arc_stability(bnkit.learn_network, table, resamples=5)
      parent child  stability  direction
    0   rain  road        1.0        0.5
    1   road  rain        1.0        0.5
    """
    is_classifier = hasattr(learner, "fit")
    if not is_classifier and not callable(learner):
        raise BnkitTypeError(f"A learner is a classifier or a function, not {learner!r}.")
    if not isinstance(resamples, Integral) or resamples < 1 or (is_classifier and target is None):
        raise BnkitError("Stability needs at least one resample and, for a classifier, a target.")
    samples = _resamples(as_frame(table), Observations(sample_weight, counts, group), seed)
    joined: Counter[frozenset[str]] = Counter()
    ways: defaultdict[Arc, float] = defaultdict(float)
    variables: dict[str, None] = {}
    for number, (sample, options) in zip(range(resamples), samples):
        logging.getLogger("bnkit").info("Resample %d of %d", number + 1, resamples)
        if is_classifier:
            from sklearn.base import clone

            model = clone(learner).fit(sample, target, **options)
        else:
            model = learner(sample, **options)
        members = [model] if isinstance(model, DAG) else distribution_of(model).members
        classes = [as_dag(member).cpdag() for member in members]
        variables |= dict.fromkeys(classes[0].variables)
        heads = [(pair, head) for own in classes for pair, head in own.heads.items()]
        holders = Counter(frozenset(pair) for pair, _ in heads)  # a mixture's members share a vote
        joined.update(holders.keys())
        for pair, head in heads:
            for arc in (pair, pair[::-1]):
                ways[arc] += (0.5 if head is None else head == arc[1]) / holders[frozenset(pair)]
    rows = [
        (*arc, joined[frozenset(arc)] / resamples, votes / joined[frozenset(arc)])
        for arc, votes in sorted(ways.items())
    ]
    result = pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(_COLUMNS[2:], float))
    result.attrs["variables"] = list(variables)
    return result.sort_values(_COLUMNS[2:], ascending=False, ignore_index=True)


def averaged_graph(
    stability: pd.DataFrame,
    threshold: float | None = None,
    *,
    required: Edges = (),
    forbidden: Edges = (),
    max_parents: int | None = None,
) -> DAG:
    """The graph of the stable arcs.

    An arc whose direction is 0.75 or more keeps it, unless firmer arcs would close a cycle with it.
    The others are directed so as to add no collider, and else the way that they lean.

    Parameters
    ----------
    stability : DataFrame
        What `arc_stability` gave.
    threshold : float, optional
        The least stability of an arc. By default an arc must be in more than half the resamples,
        which gives the skeleton that differs least from theirs.
    required, forbidden, max_parents
        As for `learn_network`. A variable with too many parents keeps the most stable.

    Returns
    -------
    DAG

    Examples
    --------
    >>> import bnkit, pandas as pd
    >>> arcs = [("rain", "road", 0.9, 0.8), ("road", "rain", 0.9, 0.2), ("day", "road", 0.3, 1)]
    >>> stability = pd.DataFrame(arcs, columns=["parent", "child", "stability", "direction"])
    >>> bnkit.averaged_graph(stability).edges
    [('rain', 'road')]
    """
    if not isinstance(stability, pd.DataFrame) or not {*_COLUMNS} <= {*stability.columns}:
        raise BnkitTypeError(f"stability must be a table with the columns {', '.join(_COLUMNS)}.")
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
        raise BnkitError(f"threshold must be a number from 0 to 1, not {threshold!r}.")
    shares = stability[_COLUMNS[2:]].apply(pd.to_numeric, errors="coerce").to_numpy(float)
    if not ((shares >= 0) & (shares <= 1)).all():
        raise BnkitError("Every stability and direction must be a number from 0 to 1.")
    ends = [(name_of(a), name_of(b)) for a, b in zip(stability["parent"], stability["child"])]
    if any(parent == child for parent, child in ends):
        raise BnkitError("An arc cannot join a variable to itself.")
    stable = []
    for arc, (share, direction) in zip(ends, shares.tolist()):
        if share > 0.5 if threshold is None else share >= threshold:
            stable += [(share, direction, arc), (share, 1 - direction, arc[::-1])]
    firmest = sorted(stable, key=lambda row: (-row[0] * row[1], row[2]))
    names = list(dict.fromkeys([*stability.attrs.get("variables", ()), *ends_of(ends)]))
    constraints = Constraints.of(required, forbidden, names)
    compelled = [arc for _, direction, arc in firmest if direction >= _COMPELLED]
    graph = oriented(names, compelled, {arc: way for _, way, arc in firmest}, constraints)
    firmness = {arc: share for share, _, arc in stable} | dict.fromkeys(
        constraints.required, np.inf
    )
    edges = []
    for child in names:
        own = sorted(((p, child) for p in graph.parents(child)), key=lambda arc: -firmness[arc])
        edges += [arc for arc in own if arc in own[:max_parents] or arc in constraints.required]
    return DAG(edges, names)


def _resamples(
    frame: pd.DataFrame, observed: Observations, seed: int
) -> Iterator[tuple[pd.DataFrame, dict[str, Floats]]]:
    """Bootstrap samples without end, each with any `sample_weight` for the learner."""
    rng = np.random.default_rng(seed)
    if observed.amounts is None:  # a file may weigh its own rows
        observed = Observations(None, Source.of(frame).weight_column, observed.groups)
    frame, (groups, amounts) = take_roles(frame, observed.groups, observed.amounts)
    weights = np.ones(len(frame)) if amounts is None else row_weights(amounts, len(frame))
    if not weights.any():
        raise BnkitError("The table has no rows, or every row's weight is zero.")
    if observed.weights is not None:
        weights = kish_scaled(weights)
    units = np.arange(len(frame)) if groups is None else numbered_groups(groups)
    count = units.max() + 1
    while True:
        if observed.counts is not None and groups is None:
            drawn = rng.multinomial(max(1, round(weights.sum())), weights / weights.sum())
            yield frame, {"sample_weight": drawn.astype(float)}
            continue
        times = np.bincount(rng.integers(count, size=count), minlength=count)[units]
        if amounts is None:
            yield frame.iloc[np.repeat(np.arange(len(frame)), times)], {}
        else:
            yield frame, {"sample_weight": weights * times}
