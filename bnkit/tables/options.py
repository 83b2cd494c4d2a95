"""What a user can say about a file to settle how it is read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from bnkit.errors import BnkitError
from bnkit.labels import Label

Codes = Label | Iterable[Label]
Missing = Codes | Mapping[str, Codes]


@dataclass(frozen=True)
class ReadOptions:
    """The keyword arguments of `read_table`, which describes them."""

    missing: Missing = ()
    encoding: str | None = None
    sheet: str | int | None = None
    separator: str | None = None
    decimal: str | None = None
    dayfirst: bool | None = None
    header_row: int | None = None
    footer_rows: int | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise BnkitError(f"{option('decimal')} must be '.' or ',', not {self.decimal!r}.")
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise BnkitError(f"{option('separator')} must be one ASCII character, not {mark!r}.")
        for name in ("header_row", "footer_rows"):
            if (getattr(self, name) or 0) < 0:
                raise BnkitError(f"{option(name)} cannot be negative.")


def option(name: str) -> str:
    """An option as a message names it, for Python and for the command line."""
    return f"{name}= (--{name.replace('_', '-')})"
