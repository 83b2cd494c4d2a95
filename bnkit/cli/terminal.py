"""Results to standard output; progress and notices to standard error. Users' text stays text."""

import io
import logging
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from bnkit.files import require_not_input

if TYPE_CHECKING:
    import pandas as pd

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CLEAR_LINE = "\r\x1b[K"
_QUIET_SECONDS = 2  # between progress lines in a log

notices: list[str] = []  # so far, for the report


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def show(text: str = "") -> None:
    _erase_progress()
    print(printable(text), flush=True)


def tell(message: str) -> None:
    _erase_progress()
    print(printable(" ".join(message.splitlines())), file=sys.stderr, flush=True)


def tell_audit(set_aside: Mapping[str, str], notes: Iterable[str]) -> None:
    for name, reason in set_aside.items():
        tell(f"Set aside {name!r}: {reason}.")
    for note in notes:
        tell(f"Note: {note}")


def fail(message: str) -> NoReturn:
    tell(f"Error: {message}")
    sys.exit(1)


def check_table_output(path: Path | None, *inputs: Path | None) -> None:
    """Refuse an output before the work is done, and not after."""
    from bnkit.io.tables import writer_for

    require_not_input([path], inputs)
    if path is not None:
        writer_for(path)


def write(frames: "Iterable[pd.DataFrame]", path: Path | None) -> None:
    """Write a table to a file, which appears only once it is whole, or CSV to standard output."""
    from bnkit.io.tables import csv_parts, write_table

    if path is not None:
        write_table(frames, path)
        return
    for part in csv_parts(frames):
        _erase_progress()
        sys.stdout.buffer.write((printable(part) if sys.stdout.isatty() else part).encode())
        sys.stdout.flush()


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's progress and warnings as plain lines, each warning once."""

    def notice(message: Any, *_: Any) -> None:
        if str(message) not in notices:
            notices.append(str(message))
            tell(f"Note: {message}")

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    logger, progress = logging.getLogger("bnkit"), _Progress()
    logger.setLevel(logging.INFO)
    logger.addHandler(progress)
    notices.clear()
    try:
        with warnings.catch_warnings(action="always", category=UserWarning):
            warnings.showwarning = notice  # type: ignore[assignment]
            yield
    finally:
        logger.removeHandler(progress)
        _erase_progress()


class _Progress(logging.Handler):
    """One line that changes on a terminal, and now and then a new line elsewhere."""

    _last: float | None = None

    def emit(self, record: logging.LogRecord) -> None:
        self._last = self._last or record.created
        if record.levelno >= logging.WARNING:
            tell(record.getMessage())
        elif sys.stderr.isatty():
            line = printable(record.getMessage()).replace("\n", " ")[:72]
            print(f"{_CLEAR_LINE}{line}...", end="", file=sys.stderr, flush=True)
        elif record.created > self._last + _QUIET_SECONDS:
            self._last = record.created
            tell(f"{record.getMessage()}...")


def _erase_progress() -> None:
    if sys.stderr.isatty():
        print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
