"""Turning a file's bytes into text."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager

from bnkit.data.readers.options import option
from bnkit.errors import BnkitError

SAMPLE_BYTES = 1 << 20
_LEGACY = ["cp1252", "gb18030", "cp950"]  # the more candidates, the more wrong guesses
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", *_LEGACY]
_ADVICE = f"name its encoding with {option('encoding')}"

Notices = tuple[str, ...]


@contextmanager
def decoded(
    source: io.BufferedReader | io.BytesIO, name: str, encoding: str | None
) -> Iterator[tuple[io.TextIOWrapper, Notices]]:
    """The stream as text with plain line ends, and a notice if its encoding is a guess."""
    stream = io.BufferedReader(source, SAMPLE_BYTES)
    encoding, notices = (encoding, ()) if encoding else _detected(stream.peek(), name)
    try:
        text = io.TextIOWrapper(stream, encoding)
    except LookupError:
        raise BnkitError(f"There is no text encoding {encoding!r}.") from None
    try:
        with text:
            yield text, notices
    except UnicodeError as error:
        raise BnkitError(f"{name} is not {encoding} text throughout; {_ADVICE}.") from error


def _detected(sample: bytes, name: str) -> tuple[str, Notices]:
    import chardet

    encoding = chardet.detect(
        sample,
        max_bytes=SAMPLE_BYTES,
        include_encodings=_ENCODINGS,
        no_match_encoding=None,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise BnkitError(f"{name} is not text that bnkit recognises; {_ADVICE}.")
    if encoding == "ascii":  # so far, that is
        return "utf-8", ()
    if encoding.startswith("utf"):
        return encoding, ()
    words = re.split(r'[\s,;|"]', sample.decode(encoding, "replace"))
    example = next((word[:30] for word in words if not word.isascii()), "")
    notice = (
        f"Read {name} as {encoding}, which gives {example!r}; "
        f"if that is wrong, set {option('encoding')}."
    )
    return encoding, (notice,)
