"""The arguments that several commands share."""

import inspect
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import wraps
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from bnkit.errors import BnkitError

if TYPE_CHECKING:
    from bnkit.data.sources import Source

File = Annotated[
    Path, Argument(help="A CSV, Excel, Parquet or ARFF file, or a folder of CSV or Parquet.")
]
Model = Annotated[Path, Argument(help="A model file: .json, .bif, .xmlbif, .net or .xdsl.")]
Target = Annotated[str, Option(metavar="COL", help="The column to explain.")]
Drop = Annotated[list[str] | None, Option(metavar="COL", help="Leave a column out. Repeatable.")]
Keep = Annotated[
    list[str] | None,
    Option(metavar="COL", help="Use a column that would be set aside. Repeatable."),
]
Group = Annotated[str | None, Option(metavar="COL", help="The id that rows of one crash share.")]
Weight = Annotated[str | None, Option(metavar="COL", help="How many cases each row stands for.")]
CsvOut = Annotated[Path | None, Option(help="The CSV file to write; by default, standard output.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]


@dataclass(frozen=True)
class Reading:
    """How to read a table. See `read_table`."""

    missing: Annotated[
        list[str] | None,
        Option(metavar="[COL=]TEXT", help="A code for a gap, such as -1. Repeatable."),
    ] = None
    encoding: Annotated[str | None, Option(help="Such as gbk or cp1252.")] = None
    sheet: Annotated[str | None, Option(help="An Excel sheet's name.")] = None
    separator: Annotated[str | None, Option(help="The character between cells.")] = None
    decimal: Annotated[str | None, Option(help="The decimal mark: '.' or ','.")] = None
    dayfirst: Annotated[
        bool | None, Option("--dayfirst/--monthfirst", help="How to read 01/02/2024.")
    ] = None
    header_row: Annotated[
        int | None, Option(help="The line of the column names; 0 if there is none.")
    ] = None
    footer_rows: Annotated[int | None, Option(help="How many rows at the end are not data.")] = None

    def options(self, file: Path) -> dict[str, Any]:
        """The keyword arguments of `read_table`."""
        from bnkit.tables.options import ReadOptions
        from bnkit.tables.pieces import raw_pieces

        logging.getLogger("bnkit").info("Reading %s", file.name)
        options: dict[str, Any] = vars(self) | {"missing": ()}
        if any("=" in code for code in self.missing or ()):
            names = next(raw_pieces(file, ReadOptions(**options))).column_names
            return options | {"missing": self.codes(names, strict=True)}
        return options | {"missing": self.missing or ()}

    def scan(self, file: Path, on_dask: bool = False) -> "Source":
        from bnkit.data.scanning import scan_table

        return scan_table(file, on_dask=on_dask, **self.options(file))

    def codes(self, names: list[str], strict: bool = False) -> dict[str, list[str]]:
        """The codes for a gap in each of these columns. With `strict`, no other may be named."""
        from bnkit.labels import Lookup

        lookup = Lookup(names)
        codes: dict[str, list[str]] = {name: [] for name in names}
        for typed in self.missing or ():
            column, is_named, code = typed.partition("=")
            if not is_named:
                codes = {name: [*own, typed] for name, own in codes.items()}
            elif strict or lookup.find(column) is not None:
                codes[names[lookup.require(column, "column")]].append(code)
        return codes


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the fields of Reading as options, gathered in its first parameter."""

    @wraps(command)
    def gathering(**arguments: Any) -> None:
        command(Reading(**{f.name: arguments.pop(f.name) for f in fields(Reading)}), **arguments)

    _, *own = inspect.signature(command).parameters.values()
    parameters = [*own, *inspect.signature(Reading).parameters.values()]
    gathering.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathering


@contextmanager
def cluster(address: str | None) -> Iterator[bool]:
    """Connect to a Dask scheduler, if there is an address, and say whether there was."""
    if address is None:
        yield False
        return
    if find_spec("distributed") is None:
        raise BnkitError("--scheduler needs Dask; run: pip install 'bnkit[dask]'")
    from distributed import Client

    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise BnkitError(f"Cannot reach a Dask scheduler at {address}: {error}.") from error
    with client:
        yield True
