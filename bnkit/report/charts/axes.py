"""The two kinds of panel: a plot with named axes, and a list with a row for each label."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from bnkit.drawing.lettering import printable, width_of
from bnkit.drawing.palette import INK, MUTED
from bnkit.report.charts.chart import MARGIN, SIZE, WIDTH, Chart

ROW = 23  # points, which hold two lines
PLOT_HEIGHT, KEY_LEFT = 215, WIDTH - 104
DASHED: dict[str, Any] = {"color": INK, "linewidth": 0.8, "linestyle": (0, (4, 3))}
RING: dict[str, Any] = {"marker": "o", "markersize": 11, "fillstyle": "none", "color": INK}
_STEPS = [1, 2, 5, 10]


def plot_panel(
    chart: Chart, across: str, up: str, right: float = WIDTH - 2 * MARGIN, top: float = 0
) -> Axes:
    """A plot that fills PLOT_HEIGHT, with the names of its axes."""
    left, height = 82, PLOT_HEIGHT - 42
    chart.write((left + right) / 2, top + PLOT_HEIGHT - 12, across, ha="center")
    chart.write(MARGIN + SIZE, top + 6 + height / 2, up, ha="center", rotation=90)
    return chart.panel(left, top + 6, right - left, height)


def stripes(chart: Chart, top: float, rows: int) -> None:
    for row in range(0, rows, 2):
        chart.shade(top + ROW * row, ROW)


def room_for(labels: Sequence[object], most: float) -> float:
    return min(most, max(width_of(printable(label), SIZE) for label in labels) + 1)


def row_labels(chart: Chart, labels: Sequence[object], top: float, most: float) -> float:
    """Write the labels on striped rows, at most `most` points wide. Return where they end."""
    room = room_for(labels, most)
    stripes(chart, top, len(labels))
    for row, label in enumerate(labels):
        chart.write(MARGIN, top + ROW * (row + 0.5), label, room, 2)
    return MARGIN + room + 10


def row_panel(chart: Chart, left: float, right: float, top: float, rows: int) -> Axes:
    """A plot beside `row_labels`, in which row r is at y = r."""
    axes = chart.panel(left, top, right - left, ROW * rows)
    axes.set(ylim=(rows - 0.5, -0.5), facecolor="none")
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    return axes


def row_column(
    chart: Chart, x: float, top: float, heading: str, cells: Sequence[object], **look: Any
) -> None:
    if heading:
        chart.write(x, top - 7, heading, color=MUTED, ha=look.get("ha", "left"))
    for row, cell in enumerate(cells):
        chart.write(x, top + ROW * (row + 0.5), cell, **look)


def as_percent(axis: Axis, ticks: int = 5) -> None:
    if axis.get_scale() == "log":
        low, high = axis.get_view_interval()
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        axis.set_minor_locator(NullLocator())
    else:
        axis.set_major_locator(MaxNLocator(ticks, steps=_STEPS))
    axis.set_major_formatter(lambda share, _: f"{100 * share:f}".rstrip("0").rstrip(".") + "%")


def as_count(axis: Axis, ticks: int = 5) -> None:
    axis.set_major_locator(MaxNLocator(ticks, steps=_STEPS, integer=True, min_n_ticks=1))
    axis.set_major_formatter("{x:,.0f}")


def elided(label: object, size: float, room: float) -> str:
    """A long label loses its middle, since labels that start alike differ at their ends."""
    text = printable(label)
    for kept in range(len(text) // 2, 0, -1) if width_of(text, size) > room else ():
        if width_of(short := f"{text[:kept].rstrip()}…{text[-kept:].lstrip()}", size) <= room:
            return short
    return text
