"""Tables as users write them: mappings, DataFrames, arrays, or a rule such as noisy-OR."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.graph.dag import name_of
from bnkit.labels import Label, plain, state_key
from bnkit.network.cpt import CPT, state_code
from bnkit.network.noisy import NoisyMax

_Rows = dict[tuple[Any, ...], Mapping[Label, float]]


def states_in(name: str, table: Any, parents: Sequence[str]) -> tuple[Label, ...]:
    """The states that a table names. Those of a bare array are 0, 1 and so on."""
    if isinstance(table, NoisyMax):
        return table.states
    if not _is_labelled(table):
        return tuple(range(_array(name, table).shape[-1]))
    states: dict[Label, None] = {}
    for row in _rows(name, table, parents).values():
        own = dict.fromkeys(map(plain, row))
        absent = {state_key(str(state)): state for state in states if state not in own}
        for state in own:
            if state not in states and (twin := absent.get(state_key(str(state)))) is not None:
                raise BnkitError(
                    f"The table of {name!r} has {twin!r} in one row and {state!r} in another; "
                    "spell them alike, or name both in each row."
                )
        states |= own
    return tuple(states)


def cpt_from(child: Variable, parents: tuple[Variable, ...], table: Any) -> CPT:
    if isinstance(table, NoisyMax):
        return CPT.checked(child, parents, table.values(child, parents))
    if not _is_labelled(table):
        return CPT.checked(child, parents, table)
    names = [parent.name for parent in parents]
    values = np.zeros([len(variable.states) for variable in (*parents, child)], object)
    for given, row in _rows(child.name, table, names).items():
        if len(given) != len(parents):
            raise BnkitError(
                f"The row {given} of {child.name!r} must name a state for each of "
                f"{', '.join(names)}."
            )
        cell = tuple(state_code(parent, state) for parent, state in zip(parents, given))
        for state, probability in row.items():
            values[(*cell, state_code(child, state))] = probability
    return CPT.checked(child, parents, values)


def _is_labelled(table: Any) -> bool:
    return isinstance(table, Mapping | pd.DataFrame | pd.Series)


def _array(name: str, table: Any) -> Any:
    try:
        return np.array(table, np.float64, ndmin=1)
    except (TypeError, ValueError) as error:
        raise BnkitError(
            f"The table of {name!r} must be a mapping, a DataFrame or an array of numbers."
        ) from error


def _rows(name: str, table: Any, parents: Sequence[str]) -> _Rows:
    if isinstance(table, pd.DataFrame):
        levels = list(map(name_of, table.index.names))
        if len(parents) > 1 and sorted(levels) == sorted(parents):
            table = table.reorder_levels([levels.index(parent) for parent in parents])
        if not table.index.is_unique or (not parents and len(table) != 1):
            raise BnkitError(
                f"The table of {name!r} needs one row for each configuration of its parents."
            )
        table = table.to_dict("index") if parents else table.iloc[0]
    if isinstance(table, pd.Series):
        table = table.to_dict()
    rows = table if parents else {(): table}
    if not all(isinstance(row, Mapping) for row in rows.values()):
        raise BnkitError(f"Each row in the table of {name!r} must be {{state: probability}}.")
    return {given if isinstance(given, tuple) else (given,): row for given, row in rows.items()}
