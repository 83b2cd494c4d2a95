"""Shortening a variable's states so that they still differ."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from bnkit.drawing.lettering import printable, wrapped
from bnkit.labels import Label

_LAST_WORD = re.compile(r"[A-Za-z0-9]{1,12}$")  # kept whole; a longer run is no word
_SHORTEST_CUT = 4  # characters; an ellipsis for fewer would save nothing
_HEAD = 6  # characters that are kept of a start that only some of the labels share


def short_labels(states: Sequence[Label], size: float, width: float, lines: int) -> Sequence[str]:
    """Labels that fit in so many lines. If any is too long, what they share gives way first."""
    return _shortened(tuple(map(str, states)), size, width, lines)


@lru_cache(maxsize=4096)
def _shortened(states: tuple[str, ...], size: float, width: float, lines: int) -> Sequence[str]:
    def fits(label: str, room: int = lines) -> bool:
        return len(wrapped(label, size, width, room + 1)) <= room

    def cut(label: str) -> str:
        if fits(label):
            return label
        ends = range(1, len(label))
        return label[: bisect_left(ends, True, key=lambda end: not fits(label[:end] + "…"))] + "…"

    labels = [*map(printable, states)]
    if all(fits(label, 1) for label in labels):
        return labels
    labels = _elided(labels, head=0)
    short = [*map(cut, labels)]
    for group in _alike(short):
        for at, label in zip(group, _elided([labels[at] for at in group], _HEAD)):
            short[at] = cut(label)
    for at in (at for group in _alike(short) for at in group):  # numbers are the last resort
        short[at] = cut(f"{at + 1}. {short[at]}")
    return short


def _alike(labels: Sequence[str]) -> list[list[int]]:
    places = defaultdict(list)
    for at, label in enumerate(labels):
        places[label].append(at)
    return [group for group in places.values() if len(group) > 1]


def _elided(labels: list[str], head: int) -> list[str]:
    """With an ellipsis for their shared start, after its first `head` characters."""
    shared = takewhile(lambda own: len(set(own)) == 1, zip(*(label[:-1] for label in labels)))
    start = _LAST_WORD.sub("", "".join(own[0] for own in shared))
    if len(labels) == 1 or len(start) < head + _SHORTEST_CUT:
        return labels
    return [f"{start[:head]}…{label.removeprefix(start)}" for label in labels]
