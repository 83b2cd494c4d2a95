"""Shortening a variable's states so that they still differ."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from bnkit.drawing.lettering import printable, wrapped
from bnkit.labels import Label

_LAST_WORD = re.compile(r"[A-Za-z0-9]{1,12}$")  # kept whole; a longer run is no word
_SHORTEST_CUT = 4  # characters; an ellipsis for fewer would save nothing


def short_labels(states: Sequence[Label], size: float, width: float, lines: int) -> tuple[str, ...]:
    """Labels that fit in so many lines. If any is too long, their shared start gives way first."""
    return _shortened(tuple(map(printable, states)), size, width, lines)


@lru_cache(maxsize=1024)
def _shortened(labels: tuple[str, ...], size: float, width: float, lines: int) -> tuple[str, ...]:
    def cut(label: str) -> str:
        *whole, last = wrapped(label, size, width, lines)
        if not last.endswith("…"):
            return label
        return label[: label.index(last[:-1], len("".join(whole))) + len(last) - 1] + "…"

    if all(len(wrapped(label, size, width, 2)) == 1 for label in labels):
        return labels
    rests = _without_shared_start(labels)
    short, alike = [*map(cut, rests)], defaultdict(list)
    for at, label in enumerate(short):
        alike[label].append(at)
    for group in alike.values():
        own = tuple(rests[at] for at in group)
        if len(group) > 1 and _without_shared_start(own) != own:
            for at, label in zip(group, _shortened(own, size, width, lines)):
                short[at] = label
    return tuple(short)


def _without_shared_start(labels: tuple[str, ...]) -> tuple[str, ...]:
    shared = takewhile(lambda own: len(set(own)) == 1, zip(*(label[:-1] for label in labels)))
    start = _LAST_WORD.sub("", "".join(own[0] for own in shared))
    if len(labels) == 1 or len(start) < _SHORTEST_CUT:
        return labels
    return tuple("…" + label.removeprefix(start) for label in labels)
