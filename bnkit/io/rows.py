"""Tables that a file gives row by row, as BIF and DSC do."""

from collections.abc import Mapping
from itertools import product

import numpy as np

from bnkit.errors import BnkitError
from bnkit.io.declarations import Family
from bnkit.kernels.compiler import Floats
from bnkit.network.cpt import CPT
from bnkit.network.noisy import highest_of

Rows = dict[tuple[int, ...], list[float]]  # by the codes of the parents' states


def add_row(rows: Rows, given: tuple[int, ...], values: list[float], family: Family) -> None:
    if rows.setdefault(given, values) != values:
        name, states = family.child.name, _states(given, family)
        raise BnkitError(f"The table of {name!r} has two different rows ({states}).")


def plain_table(rows: Rows, rest: Floats | None, family: Family) -> Floats:
    """`rest` is a row, or a whole table, for the configurations that are not listed."""
    sizes, width = [len(parent.states) for parent in family.parents], len(family.child.states)
    if rest is None and len(rows) < family.rows:
        for given in product(*map(range, sizes)):
            _listed(rows, given, family)
    table = np.full((family.rows, width), 0.0 if rest is None else rest)
    if rows:
        places = np.ravel_multi_index(tuple(zip(*rows)), sizes) if sizes else [0]
        table[places] = list(rows.values())
    return table


def noisy_table(rows: Rows, rest: Floats | None, family: Family) -> Floats:
    """Microsoft's `function max`. Every variable's first state is its normal one. The row of all
    normal parents is the leak, as is `rest`, and a row with one abnormal parent is what that cause
    does alone."""
    normal, width = (0,) * len(family.parents), len(family.child.states)
    if any(np.count_nonzero(given) > 1 for given in rows):
        raise BnkitError(f"A row of the noisy-max {family.child.name!r} names more than one cause.")
    if rest is not None:
        rows = {normal: rest.ravel().tolist()} | rows

    def effect(parent: int, state: int) -> Floats:
        given = (*normal[:parent], state, *normal[parent + 1 :])
        return CPT.checked(family.child, (), _listed(rows, given, family)).values

    effects = [
        np.array([np.eye(1, width)[0], *(effect(at, s) for s in range(1, len(parent.states)))])
        for at, parent in enumerate(family.parents)
    ]
    return highest_of(effects, CPT.checked(family.child, (), _listed(rows, normal, family)).values)


def _listed(
    rows: Mapping[tuple[int, ...], list[float]], given: tuple[int, ...], family: Family
) -> list[float]:
    if given not in rows:
        name, states = family.child.name, _states(given, family)
        raise BnkitError(f"The table of {name!r} has no row ({states}).")
    return rows[given]


def _states(given: tuple[int, ...], family: Family) -> str:
    return ", ".join(str(parent.states[code]) for parent, code in zip(family.parents, given))
