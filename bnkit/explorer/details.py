"""What the page says of one variable or one arc."""

from collections.abc import Mapping
from itertools import islice, product
from typing import Any

from bnkit.drawing.arcs import Arc
from bnkit.drawing.lettering import bits, percent, printable
from bnkit.network.network import BayesianNetwork

_MOST_ROWS, _MOST_CELLS = 100, 2_000


def table_of(network: BayesianNetwork, at: int, findings: Mapping[int, int]) -> dict[str, Any]:
    """A variable's CPT, or the first of its rows that agree with the findings."""
    cpt = network.cpts[at]
    allowed = [
        [findings[position]] if position in findings else range(len(parent.states))
        for parent in cpt.parents
        for position in [network.position(parent.name)]
    ]
    room = max(1, min(_MOST_ROWS, _MOST_CELLS // len(cpt.child.states)))
    return {
        "parents": [printable(parent.name) for parent in cpt.parents],
        "states": [printable(state) for state in cpt.child.states],
        "rows": [
            {
                "given": [printable(p.states[code]) for p, code in zip(cpt.parents, codes)],
                "shares": [percent(share) for share in cpt.values[codes].tolist()],
            }
            for codes in islice(product(*allowed), room)
        ],
        "total": cpt.values.size // len(cpt.child.states),
    }


def strength_of(arc: Arc, strengths: Mapping[Arc, float]) -> dict[str, Any]:
    """A mixture's line may stand for an arc each way, and has the stronger one's figure."""
    arc = max(arc, arc[::-1], key=lambda way: strengths.get(way, -1))
    return {
        "parent": printable(arc[0]),
        "child": printable(arc[1]),
        "strength": bits(strengths[arc]),
        "place": 1 + sum(other > strengths[arc] for other in strengths.values()),
        "arcs": len(strengths),
    }
