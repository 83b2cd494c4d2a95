"""Noisy-OR and noisy-max: a whole table from what each cause does alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.graph.dag import name_of
from bnkit.kernels.compiler import Floats
from bnkit.kernels.layout import TableLayout
from bnkit.labels import Label, Lookup, listing, plain
from bnkit.network.cpt import CPT, state_code

Chances = Mapping[Label, float]  # of the states above the lowest, which takes the rest
_YES = ("yes", "true", "present", "on", 1)


@dataclass(frozen=True)
class NoisyMax:
    """A table that is worked out once its parents are known."""

    states: tuple[Label, ...]  # from the lowest
    causes: Mapping[str, Mapping[Label | None, Chances]]  # None is the parent's own word for yes
    leak: Chances

    def values(self, child: Variable, parents: Sequence[Variable]) -> Floats:
        names = Lookup([parent.name for parent in parents])
        causes = {names.require(name, "parent"): own for name, own in self.causes.items()}
        places = [state_code(child, state) for state in self.states]
        if sorted(places) != list(range(len(child.states))):
            raise BnkitError(f"The states of {child.name!r} are {listing(child.states)}.")
        levels = Variable(child.name, self.states)
        effects = []
        for position, parent in enumerate(parents):
            rows = np.tile(_distribution(levels, {}), (len(parent.states), 1))
            for state, chances in causes.get(position, {}).items():
                code = _yes_of(parent) if state is None else state_code(parent, state)
                rows[code] = _distribution(levels, chances)
            effects.append(rows)
        return highest_of(effects, _distribution(levels, self.leak))[..., np.argsort(places)]


def noisy_or(
    causes: Mapping[str, Any], leak: float = 0.0, states: Sequence[Label] = ("no", "yes")
) -> NoisyMax:
    """A table in which each cause brings the effect about independently (Pearl, 1988).

    Parameters
    ----------
    causes : mapping
        For each parent, {state: the chance that this state alone causes the effect}. A state left
        out causes nothing. A bare number will do for a parent whose two states include "yes",
        "true", "present", "on" or 1.
    leak : float
        The chance of the effect when no cause is present. It acts beside the causes as well.
    states : pair of labels
        The effect's states: absent, and then present.

    Returns
    -------
    A table for `make_network` or `with_cpt`.

    Examples
    --------
    >>> import bnkit
    >>> tables = {
    ...     "ice": {"no": 0.9, "yes": 0.1},
    ...     "tyres": {"good": 0.8, "worn": 0.2},
    ...     "skid": bnkit.noisy_or({"ice": 0.5, "tyres": {"worn": 0.2}}),
    ... }
    >>> network = bnkit.make_network([("ice", "skid"), ("tyres", "skid")], tables)
    >>> network.cpt("skid")["yes"].round(2).tolist()
    [0.0, 0.2, 0.5, 0.6]
    """
    if len(states) != 2:
        raise BnkitError("A noisy-OR has two states; `noisy_max` takes more.")
    chances = {
        name: {
            state: {states[1]: chance}
            for state, chance in (own if isinstance(own, Mapping) else {None: own}).items()
        }
        for name, own in _mapping(causes, "{parent: {state: chance}}").items()
    }
    return noisy_max(chances, {states[1]: leak}, states=states)


def noisy_max(
    causes: Mapping[str, Any], leak: Chances | None = None, *, states: Sequence[Label]
) -> NoisyMax:
    """A table in which the effect is the highest that any cause gives alone (Díez, 1993).

    Parameters
    ----------
    causes : mapping
        For each parent, {its state: {the effect's state: chance}} when it acts alone. The lowest
        state takes the chance that is left, and a parent's state that is left out causes nothing.
    leak : mapping, optional
        {the effect's state: chance} when no cause is present. It acts beside the causes as well.
    states : sequence of labels
        The effect's states, from the lowest to the highest.

    Returns
    -------
    A table for `make_network` or `with_cpt`.

    Examples
    --------
    >>> import bnkit
    >>> causes = {"speed": {"high": {"slight": 0.5, "serious": 0.3}}}
    >>> injury = bnkit.noisy_max(causes, {"slight": 0.1}, states=["none", "slight", "serious"])
    >>> tables = {"speed": {"low": 0.7, "high": 0.3}, "injury": injury}
    >>> network = bnkit.make_network([("speed", "injury")], tables)
    >>> network.cpt("injury").loc["high"].round(2).tolist()
    [0.18, 0.52, 0.3]
    """
    form = "{parent: {its state: {the effect's state: chance}}}"
    chances = {
        name_of(name): {state: _mapping(row, form) for state, row in _mapping(own, form).items()}
        for name, own in _mapping(causes, form).items()
    }
    return NoisyMax(tuple(map(plain, states)), chances, _mapping(leak or {}, "{state: chance}"))


def highest_of(effects: Sequence[Floats], leak: Floats) -> Floats:
    """The table of the highest of independent draws: one from the leak, and one from the row of
    each parent's state. The child's states run from the lowest."""
    sizes = np.array([*map(len, effects), len(leak)], np.int64)
    TableLayout.of([tuple(range(len(sizes)))], sizes)  # refuses a table that is too large
    at_most = leak.cumsum()
    for rows in effects:
        at_most = at_most[..., None, :] * rows.cumsum(axis=-1)
    return np.diff(at_most, axis=-1, prepend=0)


def _distribution(levels: Variable, chances: Chances) -> Floats:
    row = np.zeros(len(levels.states))
    for state, chance in chances.items():
        if not isinstance(chance, Real) or not 0 <= float(chance) <= 1:
            raise BnkitError(f"A chance of {levels.name!r} must lie from 0 to 1, not {chance!r}.")
        row[state_code(levels, state)] = chance
    if not any(state_code(levels, state) == 0 for state in chances):
        row[0] = max(1 - row.sum(), 0)
    return CPT.checked(levels, (), row).values


def _yes_of(parent: Variable) -> int:
    states = Lookup(parent.states)
    codes = {states.find(word) for word in _YES} - {None}
    if len(parent.states) != 2 or len(codes) != 1:
        raise BnkitError(
            f"Say which state of {parent.name!r} is the cause, as in "
            f"{{{parent.states[-1]!r}: 0.5}}."
        )
    return codes.pop() or 0


def _mapping(given: Any, form: str) -> dict[Any, Any]:
    if not isinstance(given, Mapping):
        raise BnkitTypeError(f"Expected {form}, not {given!r}.")
    return dict(given)
