"""The directed forest whose arcs gain the most."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bnkit.kernels.compiler import Floats
from bnkit.learning.structure.constraints import Constraints

_ROUNDING = 1e-4  # nats by which the two directions of an arc may differ, and still gain alike


def best_forest(
    gains: pd.DataFrame, roots: Sequence[str], constraints: Constraints
) -> dict[str, list[str]]:
    """{child: [parent]} over arcs of positive gain. `roots` lists every name, preferred first."""
    names = gains.index.tolist()
    place = {name: position for position, name in enumerate(names)}
    starts = [place[name] for name in dict.fromkeys(roots)]
    matrix = gains.to_numpy()
    if constraints.ruled_out or not np.allclose(matrix, matrix.T, atol=_ROUNDING):
        required = [
            (place[parent], place[child])
            for parent, child in constraints.required
            if parent in place and child in place
        ]
        arcs = _edmonds(matrix, starts, required)
    else:
        arcs = _prim(matrix, starts)
    return {names[child]: [names[parent]] for parent, child in arcs}


def _prim(gains: Floats, starts: list[int]) -> list[tuple[int, int]]:
    """For symmetric gains. Growing each tree from its root also directs it."""
    outside = np.ones(len(gains), bool)
    best, nearest = np.zeros(len(gains)), np.zeros(len(gains), int)
    unused_starts = (start for start in starts if outside[start])
    arcs = []
    for _ in starts:
        joining = int(best.argmax())
        if best[joining] > 0:
            arcs.append((int(nearest[joining]), joining))
        else:
            joining = next(unused_starts)
        outside[joining], best[joining] = False, 0
        closer = outside & (gains[joining] > best)
        best[closer], nearest[closer] = gains[joining, closer], joining
    return arcs


def _edmonds(
    gains: Floats, starts: list[int], required: list[tuple[int, int]]
) -> list[tuple[int, int]]:
    """For arcs whose direction matters: the best arborescence under a made-up root."""
    import networkx

    count, allowed = len(starts), gains > 0
    # Whole numbers, scaled so that required arcs beat gains, and gains beat the choice of roots.
    shares = np.where(allowed, gains, 0) / gains.max(initial=1)
    scaled = np.ceil(shares * 2**40).astype(np.int64).tolist()
    graph = networkx.DiGraph()
    graph.add_weighted_edges_from((-1, start, count - rank) for rank, start in enumerate(starts))
    graph.add_weighted_edges_from(
        (a, b, scaled[a][b] * count**2) for a, b in np.argwhere(allowed).tolist()
    )
    graph.add_weighted_edges_from((*arc, 2**41 * count**3) for arc in required)
    return [arc for arc in networkx.maximum_branching(graph).edges if arc[0] >= 0]
