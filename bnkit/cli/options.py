"""The arguments that several commands share."""

import inspect
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import wraps
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from bnkit.errors import BnkitError

if TYPE_CHECKING:
    from bnkit.audit.plan import Plan
    from bnkit.data.source import Source
    from bnkit.data.variable import Variable

File = Annotated[
    Path, Argument(help="A CSV, Excel, Parquet or ARFF file, or a folder of CSV or Parquet.")
]
Model = Annotated[Path, Argument(help="A model file: .json, .bif, .xmlbif, .net, .xdsl or .dsc.")]
Target = Annotated[
    str | None, Option(metavar="COL", help="The column to explain; needed unless --study names it.")
]
StudyFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="A study.toml of saved choices; other options override it."),
]
AtLeast = Annotated[
    str | None,
    Option(metavar="CLASS", help="Merge this class with all worse ones, as in Serious or Fatal."),
]
Drop = Annotated[list[str] | None, Option(metavar="COL", help="Leave a column out. Repeatable.")]
Keep = Annotated[
    list[str] | None,
    Option(
        metavar="COL", help="Use a column that bnkit would leave out, such as an id. Repeatable."
    ),
]
Group = Annotated[
    str | None,
    Option(metavar="COL", help="An id that related rows share, such as the vehicles of one crash."),
]
Weight = Annotated[
    str | None,
    Option(metavar="COL", help="Sampling weights, as in a survey; each row is one observation."),
]
Counts = Annotated[
    str | None,
    Option(metavar="COL", help="Frequencies: how many identical observations each row stands for."),
]
TableOut = Annotated[
    Path | None,
    Option(
        help="A .csv, .tsv, .csv.gz, .parquet or .xlsx file; by default, CSV on standard output."
    ),
]
Encoding = Annotated[
    str | None, Option(help="The text encoding of a BIF, NET or DSC file, such as gbk or cp1252.")
]
ModelOut = Annotated[Path, Option(metavar="MODEL", help="The model file to write.")]
Alpha = Annotated[
    float,
    Option(
        min=0, help="Smoothing: the pseudo-count added to every cell of the probability tables."
    ),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]


@dataclass(frozen=True)
class Reading:
    """How to read a table. See `read_table`."""

    missing: Annotated[
        list[str] | None,
        Option(metavar="[COL=]TEXT", help="A code that means missing, such as -1. Repeatable."),
    ] = None
    encoding: Annotated[
        str | None, Option(help="The text encoding, such as gbk or cp1252; by default detected.")
    ] = None
    sheet: Annotated[
        str | None, Option(help="The Excel sheet to read; by default the largest.")
    ] = None
    separator: Annotated[str | None, Option(help="The character between cells.")] = None
    decimal: Annotated[str | None, Option(help="The decimal mark: '.' or ','.")] = None
    dayfirst: Annotated[
        bool | None, Option("--dayfirst/--monthfirst", help="How to read 01/02/2024.")
    ] = None
    header_row: Annotated[
        int | None, Option(help="The line of the column names; 0 if there is none.")
    ] = None
    footer_rows: Annotated[int | None, Option(help="How many rows at the end are not data.")] = None
    text: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Keep a column's cells as they are written. Repeatable."),
    ] = None

    def scan(self, file: Path, on_dask: bool = False, model: "Sequence[Variable]" = ()) -> "Source":
        """The table, to learn from or for a model's variables to read."""
        from bnkit.data.matching import source_for

        logging.getLogger("bnkit").info("Reading %s", file.name)
        options = vars(self) | {"missing": (), "text": self.text or ()}
        source = source_for(file, model, on_dask=on_dask, **options)
        return source.with_options(missing=self._codes(source)) if self.missing else source

    def for_study(self, file: Path, plan: "Plan", on_dask: bool = False) -> "Source":
        """The whole table, by the study's options where none is given here."""
        saved = {name: own for name, own in plan.read.items() if getattr(self, name) is None}
        missing = saved.pop("missing", None)
        source = replace(self, **saved).scan(file, on_dask)
        if missing is not None:
            source = source.with_options(missing=missing)
            source.options.require_columns(source.names)
        return source

    def _codes(self, source: "Source") -> dict[str, list[str]]:
        """The codes for a gap in each column."""
        codes: dict[str, list[str]] = {name: [] for name in source.names}
        for typed in self.missing or ():
            column, is_named, code = typed.partition("=")
            for name in [source.column(column)] if is_named else codes:
                codes[name].append(code if is_named else typed)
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
