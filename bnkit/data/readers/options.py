"""What a user can say about a file to settle how it is read."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from bnkit.data.reading import Reading
from bnkit.errors import BnkitError
from bnkit.labels import Label, Lookup, one_or_many, plain, spelling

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
    text: str | Collection[str] = ()
    states: frozenset[str] = frozenset()  # a model's, by spelling: a row that has one is no note
    rename: Callable[[list[str]], list[str]] = list  # applied to each file's column names

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise BnkitError(f"{option('decimal')} must be '.' or ',', not {self.decimal!r}.")
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise BnkitError(f"{option('separator')} must be one ASCII character, not {mark!r}.")
        for name in ("header_row", "footer_rows"):
            if (getattr(self, name) or 0) < 0:
                raise BnkitError(f"{option(name)} cannot be negative.")

    def stated(self) -> dict[str, Any]:
        """The options that the user set, as a study file holds them."""
        given = {name: getattr(self, name) for name in USER_OPTIONS}
        given["text"] = one_or_many(self.text)
        if isinstance(self.missing, Mapping):
            codes = {str(name): one_or_many(own) for name, own in self.missing.items()}
            given["missing"] = {name: own for name, own in codes.items() if own}
        else:
            given["missing"] = one_or_many(self.missing)
        return {name: value for name, value in given.items() if value not in (None, [], {})}

    def require_columns(self, names: list[str]) -> None:
        """Refuse an option that names a column which the table lacks."""
        lookup = Lookup(names)
        by_column = self.missing if isinstance(self.missing, Mapping) else ()
        for name in (*one_or_many(self.text), *by_column):
            lookup.require(name, "column")

    def reading(self, column: str) -> Reading:
        """What the options say of one column."""

        def names_it(name: object) -> bool:
            return spelling(str(name)) == spelling(column)

        codes: Any = self.missing
        if isinstance(codes, Mapping):
            codes = [code for name in filter(names_it, codes) for code in one_or_many(codes[name])]
        gaps = tuple(map(plain, one_or_many(codes)))
        return Reading(gaps=gaps, verbatim=any(map(names_it, one_or_many(self.text))))


USER_OPTIONS = [own.name for own in fields(ReadOptions) if own.name not in ("states", "rename")]


def option(name: str) -> str:
    """An option as a message names it, for Python and for the command line."""
    return f"{name}= (--{name.replace('_', '-')})"
