"""A conditional probability table with labels."""

from dataclasses import dataclass, field
from math import prod
from typing import Any, Self

import numpy as np
import pandas as pd

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Floats
from bnkit.labels import listing

_EXACT = 1e-12  # a row this near to one is left as it is
_ROUNDING, _MOST_ROUNDING = 0.005, 0.05  # what rounding to two decimals loses: a state, and a row


@dataclass(frozen=True, eq=False)
class CPT:
    """A conditional probability table, P(child | parents).

    Parameters
    ----------
    child : Variable
        The variable that the table describes.
    parents : tuple of Variable
        Those that it is conditioned on.
    values : array
        With an axis for each parent, and then one for the child.

    Examples
    --------
    >>> import bnkit
    >>> rain, road = bnkit.Variable("rain", ("no", "yes")), bnkit.Variable("road", ("dry", "wet"))
    >>> cpt = bnkit.CPT(road, (rain,), [[0.9, 0.1], [0.25, 0.75]])
    >>> cpt.to_frame().loc["yes"].to_dict()
    {'dry': 0.25, 'wet': 0.75}
    """

    child: Variable
    parents: tuple[Variable, ...]
    values: Floats
    is_checked: bool = field(default=False, init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", read_only(self.values))

    @classmethod
    def checked(cls, child: Variable, parents: tuple[Variable, ...], values: Any) -> Self:
        """A CPT from outside: rounded rows are renormalised, and anything worse is an error.

        Parameters
        ----------
        child, parents
            As for `CPT`.
        values : array
            In the table's shape, or as a row for each configuration of the parents, or flat.

        Returns
        -------
        CPT

        Examples
        --------
        >>> import bnkit
        >>> lane = bnkit.Variable("lane", (1, 2, 3))
        >>> bnkit.CPT.checked(lane, (), [0.33, 0.33, 0.33]).values.round(3).tolist()
        [0.333, 0.333, 0.333]
        """
        shape = tuple(len(variable.states) for variable in (*parents, child))
        try:
            table = np.array(values, np.float64)
            as_rows = (prod(shape[:-1]), shape[-1])
            fits = table.shape in (shape, as_rows, (prod(shape),))
        except (TypeError, ValueError, OverflowError):
            fits = False
        if not fits:
            size = " x ".join(map(str, shape))
            raise BnkitError(f"The table of {child.name!r} must hold {size} numbers.")
        table = table.reshape(shape)
        with np.errstate(all="ignore"):
            sums = table.sum(axis=-1, keepdims=True)
        tolerance = min(_ROUNDING * shape[-1], _MOST_ROUNDING) + _EXACT
        valid = (np.abs(sums - 1) <= tolerance) & (table >= 0).all(axis=-1, keepdims=True)
        if not valid.all():
            row = np.argwhere(~valid)[0][:-1]
            given = ", ".join(f"{p.name} = {p.states[state]}" for p, state in zip(parents, row))
            raise BnkitError(
                f"The probabilities of {child.name!r}{given and ' given '}{given} must be zero or "
                f"more and sum to 1, but are {table[tuple(row)][:8].tolist()}."
            )
        cpt = cls(child, parents, table / np.where(np.abs(sums - 1) > _EXACT, sums, 1))
        object.__setattr__(cpt, "is_checked", True)
        return cpt

    def to_frame(self) -> pd.DataFrame:
        """A row for each configuration of the parents, and a column for each state."""
        rows = self.values.reshape(-1, len(self.child.states))
        index = product_index(self.parents) if self.parents else None
        return pd.DataFrame(rows, index=index, columns=self.child.index.copy(), copy=True)


def read_only(values: Floats) -> Floats:
    view = np.asarray(values).view()
    view.flags.writeable = False
    return view


def state_code(variable: Variable, state: Any) -> int:
    """Unlike a finding, it cannot be a gap."""
    if (code := variable.code(state)) < 0:
        raise BnkitError(
            f"{variable.name!r} has no state {state!r}; it has {listing(variable.states)}."
        )
    return code


def product_index(variables: tuple[Variable, ...]) -> "pd.Index[Any]":
    if len(variables) == 1:
        return variables[0].index.copy()
    codes = np.indices([len(variable.states) for variable in variables]).reshape(len(variables), -1)
    levels: list[Any] = [variable.index for variable in variables]
    return pd.MultiIndex(levels, codes.tolist(), names=[variable.name for variable in variables])
