"""Turning a file's bytes into text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from bnkit.errors import BnkitError
from bnkit.tables.options import option
from bnkit.tables.raw import Remarks

SAMPLE_BYTES = 1 << 18
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030", "cp950"]
_ADVICE = f"if it is a table, name its encoding with {option('encoding')}"


@contextmanager
def decoded(
    stream: io.BufferedReader, name: str, encoding: str | None
) -> Iterator[tuple[io.TextIOWrapper, Remarks]]:
    """The stream as text with plain line ends, and a notice if its encoding is a guess."""
    sample = stream.peek(SAMPLE_BYTES)
    encoding, remarks = (encoding, Remarks()) if encoding else _detected(sample, name)
    try:
        text = io.TextIOWrapper(stream, encoding)
    except LookupError:
        raise BnkitError(f"There is no text encoding {encoding!r}.") from None
    try:
        yield text, remarks
    except UnicodeError as error:
        raise BnkitError(f"{name} is not {encoding} text throughout; {_ADVICE}.") from error


def _detected(sample: bytes, name: str) -> tuple[str, Remarks]:
    from charset_normalizer import from_bytes

    match = from_bytes(_whole_lines(sample), cp_isolation=_ENCODINGS).best()
    if match is None:
        raise BnkitError(f"{name} is not text that bnkit recognises; {_ADVICE}.")
    if match.encoding.startswith("utf"):
        return match.encoding, Remarks()
    words = str(match).replace(",", " ").replace(";", " ").split()
    example = next((word[:30] for word in words if not word.isascii()), "")
    notice = (
        f"Read {name} as {match.encoding}, which gives {example!r}; "
        f"if that is wrong, set {option('encoding')}."
    )
    return match.encoding, Remarks((notice,))


def _whole_lines(sample: bytes) -> bytes:
    """The sample, cut so that it does not stop inside a character of two or more bytes."""
    end = max(sample.rfind(b"\n"), sample.rfind(b"\r"))
    return sample[: end + end % 2] if end > 0 and len(sample) >= SAMPLE_BYTES else sample
