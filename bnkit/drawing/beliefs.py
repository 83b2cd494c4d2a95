"""Belief bars: which states get one, and how they look."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from bnkit.drawing import palette
from bnkit.drawing.lettering import percent, printable, width_of
from bnkit.drawing.markup import SMALL, cell, strip, table, text
from bnkit.drawing.sheet import Sheet, box_swatch
from bnkit.drawing.state_labels import short_labels
from bnkit.labels import Label

_MOST_BARS, _LIKELIEST = 20, 7  # past the first, only so many states get a bar
_MOST_IN_FULL, _FULL_LINES = 10, 5  # more states get two lines each, or one if they share rows
_LENGTH, _SIZE, _WRAP, _NUMBER = 60, 11, 170, 46  # points


class Bar(NamedTuple):
    code: int | None  # the state's position; None for the rest of the states together
    label: str
    share: float
    prior: float
    is_observed: bool

    @property
    def change(self) -> str:
        """From the prior, in percentage points."""
        points = round(100 * (self.share - self.prior), 1)
        return f"{points:+.1f}".replace("-", "−") if points else "·"


class Belief(NamedTuple):
    states: Sequence[Label]
    prior: Sequence[float]
    posterior: Sequence[float]
    observed: Collection[int] = ()  # the states that evidence on this variable allows
    baseline: str = "without"  # the legend's word for when `prior` holds
    is_abridged: bool = False  # to the pinned states

    def bar(self, code: int) -> Bar:
        label = printable(self.states[code])
        return Bar(code, label, self.posterior[code], self.prior[code], code in self.observed)

    def bars(self, pinned: Collection[int] = ()) -> list[Bar]:
        """Every state or, of many, the `pinned` and then the likeliest.

        Evidence changes neither how many there are nor where the pinned ones stand.
        """
        codes = range(len(self.states))
        if self.is_abridged:
            return [self.bar(code)._replace(label=self._labels(2)[code]) for code in sorted(pinned)]
        if len(codes) <= max(_MOST_BARS, len(pinned) + 3):
            labels = self._labels(_FULL_LINES if len(codes) <= _MOST_IN_FULL else 2)
            return [self.bar(code)._replace(label=labels[code]) for code in codes]
        free = [code for code in codes if code not in pinned]
        free.sort(key=lambda code: (-round(self.posterior[code], 12), -self.prior[code]))
        room = max(2, _LIKELIEST - len(pinned))
        # By their prior, rows stay where they are when one of them is clicked.
        shown = [*sorted(pinned), *sorted(free[:room], key=lambda code: (-self.prior[code], code))]
        share, prior = (sum(p[code] for code in free[room:]) for p in (self.posterior, self.prior))
        rest = Bar(None, f"{len(free) - room:,} others", share, prior, is_observed=False)
        labels = self._labels(1)
        return [*(self.bar(code)._replace(label=labels[code]) for code in shown), rest]

    def _labels(self, lines: int) -> Sequence[str]:
        return short_labels(self.states, _SIZE, _WRAP, lines)


def bar_cells(sheet: Sheet, belief: Belief, bars: list[Bar], node: str) -> list[str]:
    """A cell for each bar, with the port and the SVG id of its row."""
    sheet.explain(
        cell(_gauges(0.7, 0.4, length=30)),
        f"Probability with the evidence (blue) and {belief.baseline} (grey); + or − the change",
    )
    if belief.observed:
        sheet.explain(box_swatch(palette.OBSERVED), "Evidence: a state that is taken as known")
    # Wide enough for any state, as a live page swaps them.
    labels = [*short_labels(belief.states, _SIZE, _WRAP, 1), *(bar.label for bar in bars)]
    width = math.ceil(min(_WRAP, max(width_of(label, _SIZE) for label in labels))) + 6
    return [
        cell(
            table([_row(bar, width)]),
            bgcolor=palette.OBSERVED if bar.is_observed else palette.WHITE,
            port=f"p{row}",
            id=f"{node}_{row}",
            title=" ",  # Graphviz gives a cell its own SVG group only if it has one
        )
        for row, bar in enumerate(bars)
    ]


def gauge(
    share: float, colour: str, height: int, track: str = palette.TRACK, length: int = _LENGTH
) -> str:
    filled = math.ceil(round(length * share, 6))
    return strip([(filled, colour), (length - filled, track)], height)


def _gauges(share: float, prior: float, length: int = _LENGTH) -> str:
    rows = [
        gauge(share, palette.BLUE, 8, length=length),
        gauge(prior, palette.LINE, 3, length=length),
    ]
    return table(rows, width=length, height=11, fixedsize="true")


def _row(bar: Bar, width: int) -> str:
    return (
        text(bar.label, size=_SIZE, wrap=_WRAP, width=width, padding=1)
        + cell(_gauges(bar.share, bar.prior))
        + text(percent(bar.share), size=_SIZE, align="right", width=_NUMBER + 4, padding=1)
        + text(bar.change, size=SMALL, colour=palette.MUTED, align="right", width=_NUMBER - 4)
    )
