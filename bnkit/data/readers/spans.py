"""A large CSV file cut at line ends, so that its parts can be read side by side.

A cut may fall inside a quoted cell. The span before it then ends with an open quote, which is an
error, and the file is read again whole.
"""

import io
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

SPAN_BYTES = 2**26
_NOT_PLAIN_TEXT = (b"\x1f\x8b", b"PK", b"\xd0\xcf", b"PAR1", b"\xff\xfe", b"\xfe\xff")


class Span(NamedTuple):
    start: int
    stop: int
    is_last: bool

    def text(self, file: str, encoding: str) -> io.TextIOWrapper:
        with Path(file).open("rb") as stream:
            stream.seek(self.start)
            return io.TextIOWrapper(io.BytesIO(stream.read(self.stop - self.start)), encoding)

    def first_line(self, file: str) -> int:
        with Path(file).open("rb") as stream:
            sizes = (min(2**20, self.start - at) for at in range(0, self.start, 2**20))
            return 1 + sum(stream.read(size).count(b"\n") for size in sizes)


def spans_of(file: Path) -> list[Span]:
    """None for a file that is small, compressed or in UTF-16."""
    size = file.stat().st_size
    if size < 2 * SPAN_BYTES:
        return []
    with file.open("rb") as stream:
        if (head := stream.read(1000)).startswith(_NOT_PLAIN_TEXT) or 0 in head:
            return []
        cuts = {0, size}
        for place in range(SPAN_BYTES, size - SPAN_BYTES + 1, SPAN_BYTES):
            stream.seek(place)
            if stream.readline(SPAN_BYTES // 2).endswith(b"\n"):
                cuts.add(stream.tell())
    return [Span(start, stop, stop == size) for start, stop in pairwise(sorted(cuts))]
