"""What the page says of one variable or one arc."""

import math

import numpy as np

from bnkit.drawing.lettering import bits, percent
from bnkit.drawing.state_labels import short_labels
from bnkit.explorer.sample import Sample
from bnkit.explorer.versions import Version
from bnkit.explorer.view import Json, View, page_of

_MOST_ROWS, _MOST_CELLS = 100, 2_000  # on a page of a table
_SIZE, _WIDTH, _LINES = 12, 110, 2  # of a state's label in a table


def table_of(version: Version, view: View, at: int, data: Sample | None) -> Json:
    """A page of the rows of a variable's CPT that agree with the evidence."""
    network, settings = version.network.members[view.member], view.scenario.settings
    *parents, _ = family = network.plan.families[at]
    values = network.plan.layout.table(network.tables, at)
    *sizes, states = values.shape
    numbers = np.arange(math.prod(sizes)).reshape(sizes)
    agreeing = numbers[tuple(settings.get(parent, slice(None)) for parent in parents)].ravel()
    room = max(1, min(_MOST_ROWS, _MOST_CELLS // states))
    shown, pager = page_of(len(agreeing), room, view.table_page or 0)
    counts = data.by_configuration(family) if data else None
    rows = []
    for row in agreeing[shown.start : shown.stop].tolist():
        codes = np.unravel_index(row, sizes)
        rows.append(
            {
                "row": row,
                "given": [*map(int, codes)],
                "shares": values[codes].tolist(),
                "percents": [*map(percent, values[codes].tolist())],
                "count": None if counts is None else float(counts[codes]),
            }
        )
    labels = [short_labels(network.schema[own].states, _SIZE, _WIDTH, _LINES) for own in family]
    return {"family": family, "labels": labels, "rows": rows, "unfiltered": numbers.size, **pager}


def links_of(version: Version, at: int) -> list[Json]:
    """A variable's arcs, the strongest first."""
    network = version.network
    name = network.schema[at].name
    links = sorted(version.links[name].items(), key=lambda link: -link[1])
    return [
        {
            "variable": network.position(other),
            "isParent": (other, name) in version.strengths,
            "isChild": (name, other) in version.strengths,
            "strength": bits(strength),
            "share": strength / (links[0][1] or 1),
        }
        for other, strength in links
    ]


def strength_of(version: Version, ends: tuple[int, ...]) -> Json | None:
    """A mixture's line may stand for an arc each way, and has the stronger one's figure."""
    strengths = version.strengths
    parent, child = (version.network.schema[at].name for at in ends)
    arc = max((parent, child), (child, parent), key=lambda way: strengths.get(way, -1))
    if arc not in strengths:  # an edit has removed it
        return None
    return {
        "ends": [*map(version.network.position, arc)],
        "strength": bits(strengths[arc]),
        "place": 1 + sum(other > strengths[arc] for other in strengths.values()),
        "arcs": len(strengths),
    }
