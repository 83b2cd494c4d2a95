"""The varied structures that AutoClassifier weighs together."""

import numpy as np
import pandas as pd

from bnkit.learning.shortlist import shortlist
from bnkit.learning.structure.chow_liu import best_forest
from bnkit.learning.structure.statistics import Statistics
from bnkit.learning.structure.topologies import Parents
from bnkit.network.uncertainty import observed_shares

TREES, DEPTHS = 3, (2, 3, 5)
_LINKED = 60  # the most informative attributes, which alone get arcs between them
_ALL_CELLS = 2_000_000  # roughly, in all the tables with such arcs


def varied_structures(statistics: Statistics) -> dict[str, Parents]:
    """Naive Bayes, trees that share no arc, and graphs of more parents with small cliques.

    Their arcs are chosen without the class, which would else flatter them when rows are held out.
    """
    blind = Statistics(statistics.rows, None, statistics.score, statistics.constraints)
    gains, states, room = _affordable(statistics, blind)
    ranking = gains.index.tolist()
    structures: dict[str, Parents] = {"naive Bayes": {}}
    if shares := observed_shares(statistics.rows):  # a table learns from the rows that observe it
        states = states / [max(shares[statistics.position(name)], 1e-9) for name in ranking]
    for depth in DEPTHS:
        structures[f"{depth}-parent graph"] = _k_tree(depth, gains, states, room)
    for number in range(1, TREES + 1):
        tree = structures[f"tree {number}"] = best_forest(gains, ranking, statistics.constraints)
        for child, (parent,) in tree.items():
            gains.loc[child, parent] = gains.loc[parent, child] = -np.inf
    return structures


def small_clique_graph(statistics: Statistics, parents: int) -> Parents:
    return _k_tree(parents, *_affordable(statistics, statistics))


def _affordable(
    statistics: Statistics, judge: Statistics
) -> "tuple[pd.DataFrame, pd.Series[float], float]":
    """The judge's gains, made positive, for the arcs whose tables fit, most informative attribute
    first; the number of states of each; and the cells that a table may have for each class."""
    nats = dict(statistics.mutual_information() * statistics.size)
    ranking = shortlist(statistics.rows.variables, nats, _LINKED)
    states = pd.Series({name: len(statistics.states(name)) for name in ranking}, dtype=float)
    classes, budget = statistics.rows.sizes[0], _ALL_CELLS / (len(ranking) * (TREES + len(DEPTHS)))
    room = max(400, min(statistics.size / 4, budget) / classes)
    cells = room if judge.target is None else room * classes
    gains = judge.among(ranking).arc_gains(cells).loc[ranking, ranking]
    return gains + 1 - gains.to_numpy()[np.isfinite(gains)].min(initial=0), states, room


def _k_tree(k: int, gains: pd.DataFrame, states: "pd.Series[float]", room: float) -> Parents:
    """Like kDB, but a child's parents must be linked, so that gaps stay cheap to sum out."""
    names, matrix, sizes = gains.index.tolist(), gains.to_numpy(), states.to_numpy()
    linked = np.zeros(matrix.shape, bool)
    parents: dict[str, list[str]] = {name: [] for name in names}
    for child, name in enumerate(names):
        eligible, cells = (np.arange(len(names)) < child) & (matrix[:, child] > 0), sizes[child]
        while len(parents[name]) < k and (eligible := eligible & (cells * sizes <= room)).any():
            parent = np.where(eligible, matrix[:, child], -np.inf).argmax()
            parents[name].append(names[parent])
            eligible, cells = eligible & linked[parent], cells * sizes[parent]
            linked[parent, child] = linked[child, parent] = True
    return parents
