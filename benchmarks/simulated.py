"""Simulated tables, drawn from random TANs."""

from functools import cache

import numpy as np
import pandas as pd

import bnkit

SIZES = {"S": (3_000, 12), "M": (100_000, 20), "L": (1_000_000, 30)}


def random_tan(
    columns: int, states: tuple[int, int] = (2, 8), classes: int = 3, seed: int = 0
) -> bnkit.BayesianNetwork:
    rng = np.random.default_rng(seed)
    target = bnkit.Variable("y", tuple(f"c{label:02}" for label in range(classes)))
    cpts = [bnkit.CPT(target, (), rng.dirichlet([10] * classes))]
    for column in range(columns):
        size = rng.integers(*states, endpoint=True)
        child = bnkit.Variable(f"x{column}", tuple(f"s{state}" for state in range(size)))
        parents = (target, cpts[1 + rng.integers(column)].child) if column else (target,)
        cpts.append(
            bnkit.CPT(child, parents, rng.dirichlet([1] * size, [len(p.states) for p in parents]))
        )
    return bnkit.BayesianNetwork.from_cpts(cpts)


def with_gaps(table: pd.DataFrame, share: float, seed: int = 0) -> pd.DataFrame:
    """Each cell but the class goes missing with that chance."""
    gaps = np.random.default_rng(seed).random(table.shape) < share
    return table.mask(gaps & (table.columns != "y"))


@cache
def sized(size: str) -> pd.DataFrame:
    rows, columns = SIZES[size]
    return random_tan(columns).sample(rows, 0)
