"""The errors and notices that bnkit raises on purpose."""

import sys
import warnings
from itertools import takewhile
from traceback import walk_stack

_OWN_FRAMES = ("bnkit.", "functools", "contextlib")  # those between a user's call and a notice


class BnkitError(ValueError):
    """Bad input, in one sentence that names the cause. It is a `ValueError`.

    Examples
    --------
    >>> import bnkit
    >>> bnkit.DAG([("a", "b"), ("b", "a")])
    Traceback (most recent call last):
    bnkit.errors.BnkitError: The arcs form a cycle: a -> b -> a.
    """


class BnkitTypeError(BnkitError, TypeError):
    """An argument of a kind that bnkit cannot use."""


class LimitError(BnkitError):
    """Input past one of the stated limits. It is a `BnkitError`.

    Examples
    --------
    >>> import bnkit
    >>> bnkit.Variable("id", tuple(range(20_000)))
    Traceback (most recent call last):
    bnkit.errors.LimitError: 'id' has 20,000 states, and the limit is 10,000; ...
    """


class ImpossibleEvidenceError(BnkitError):
    """Evidence to which the network gives probability zero. It is a `BnkitError`.

    Examples
    --------
    >>> import bnkit
    >>> network = bnkit.make_network([], {"ice": {"no": 1.0, "yes": 0.0}})
    >>> network.beliefs({"ice": "yes"})
    Traceback (most recent call last):
    bnkit.errors.ImpossibleEvidenceError: The evidence is impossible in this model: ice = yes.
    """


class BnkitWarning(UserWarning):
    """Something that bnkit did with the input and that the user should know.

    Examples
    --------
    >>> import bnkit
    >>> import warnings
    >>> with warnings.catch_warnings(action="error", category=bnkit.BnkitWarning):
    ...     bnkit.baskets([["tea", "milk"], ["tea", "NA"]])
    Traceback (most recent call last):
    bnkit.errors.BnkitWarning: Took 'NA' for padding, and not for an item.
    """


def notify(message: str) -> None:
    """Warn at the user's own line."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe()))
    inside = sum(1 for _ in takewhile(lambda name: name.startswith(_OWN_FRAMES), modules))
    warnings.warn(message, BnkitWarning, stacklevel=inside + 1)
