"""What charts and reports ask of their arguments, and the name and colour that each class keeps."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import pandas as pd

from bnkit.drawing.lettering import printable
from bnkit.drawing.palette import class_colours
from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.labels import Lookup, as_number, plain


def colours_by_class(sizes: Mapping[Any, float]) -> dict[Any, str]:
    """The rarest class first, as in the graphs."""
    labels = sorted(sizes, key=lambda label: round(sizes[label], 12))
    return dict(zip(labels, class_colours(len(labels))))


def chosen_class(sizes: Mapping[Any, float], label: Any) -> tuple[Any, str]:
    """The class that `label` names, or else the rarest, and its colour."""
    colours = colours_by_class(sizes)
    place = 0 if label is None else Lookup(list(map(plain, colours))).require(label, "class")
    return list(colours.items())[place]


def class_text(label: Any) -> str:
    """A bare code, such as 2, would read as a quantity."""
    return printable(label) if as_number(plain(label)) is None else f"class {label}"


def require_table(table: Any, maker: str, columns: Iterable[str]) -> None:
    if not (isinstance(table, pd.DataFrame) and set(columns) <= set(table.columns)):
        raise BnkitTypeError(f"Expected the table that {maker} returns.")
    if table.empty:
        raise BnkitError("The table is empty, so there is nothing to chart.")


def require_kind(thing: Any, kind: type, maker: str) -> None:
    if not isinstance(thing, kind):
        raise BnkitTypeError(f"Expected what {maker} returns, not a {type(thing).__name__}.")


def require_most(most: Any) -> None:
    if not (isinstance(most, Integral) and int(most) > 0):
        raise BnkitError(f"most must be a whole number above 0, not {most!r}.")
