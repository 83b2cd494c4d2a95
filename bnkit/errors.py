"""The errors and notices that bnkit raises on purpose."""

import warnings


class BnkitError(ValueError):
    """Bad input, in one sentence that names the cause."""


class BnkitTypeError(BnkitError, TypeError):
    """An argument of a kind that bnkit cannot use."""


class LimitError(BnkitError):
    """Input past one of the stated limits."""


class ImpossibleEvidenceError(BnkitError):
    """Evidence to which the network gives probability zero."""


class BnkitWarning(UserWarning):
    """Something that bnkit did with the input and that the user should know."""


def notify(message: str) -> None:
    warnings.warn(message, BnkitWarning, stacklevel=3)
