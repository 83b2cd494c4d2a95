"""A figure laid out by hand, since matplotlib's layout engines cost more than the drawing."""

import io
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from bnkit.drawing.lettering import printable, wrapped
from bnkit.drawing.palette import BORDER, CHIP, FRAME, INK, MUTED
from bnkit.errors import BnkitError
from bnkit.files import PathLike, write_file
from bnkit.report.charts.fonts import families_for

WIDTH, MARGIN = 504, 8  # points: the text width of a two-column paper
SIZE, _TITLE, _LEADING = 8.5, 11, 3.5
_STYLE = {
    "font.size": SIZE,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": BORDER,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": CHIP,
    "lines.markersize": 4.5,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # journals refuse Type 3
    "svg.fonttype": "none",  # text stays text
    "svg.hashsalt": "bnkit",  # or else ids are random
}
_UNDATED: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "png": {},
    "pdf": {"CreationDate": None},
}
_SETTINGS = threading.RLock()  # matplotlib keeps them in a global


class Chart(Figure):
    """Places are in points, from the left and down from the foot of the heading."""

    def __init__(self, title: str, subtitle: str, height: float) -> None:
        room = WIDTH - 2 * MARGIN
        titles = wrapped(printable(title), 1.1 * _TITLE, room, 3)  # bold is wider
        subtitles = wrapped(subtitle, SIZE, room)
        heading = (_TITLE + _LEADING) * len(titles) + (SIZE + _LEADING) * len(subtitles)
        self._body, self._whole = height, height + heading + 1.5 * MARGIN
        super().__init__(figsize=(WIDTH / 72, self._whole / 72))
        top = height - self._whole + MARGIN
        for line in titles:
            self.write(MARGIN, top + _TITLE / 2, line, size=_TITLE, weight="bold")
            top += _TITLE + _LEADING
        for line in subtitles:
            self.write(MARGIN, top + SIZE / 2, line, color=MUTED)
            top += SIZE + _LEADING

    def panel(self, left: float, top: float, width: float, height: float) -> Axes:
        x, y = self._fraction(left, top + height)
        return self.add_axes((x, y, width / WIDTH, height / self._whole))

    def write(
        self, x: float, y: float, label: object, room: float = WIDTH, lines: int = 1, **look: Any
    ) -> None:
        """Text centred on `y`, wrapped to so many lines of `room` points."""
        size = look.get("size", SIZE)
        parts = wrapped(printable(label), size, room, lines)
        for place, part in enumerate(parts):
            middle = y + (place - (len(parts) - 1) / 2) * size * 1.1
            spot = self._fraction(x, middle if "rotation" in look else middle + size / 3)
            self.text(*spot, part, family=families_for(part), rotation_mode="anchor", **look)

    def shade(self, top: float, height: float) -> None:
        corner, size = self._fraction(4, top + height), (1 - 8 / WIDTH, height / self._whole)
        self.add_artist(Rectangle(corner, *size, facecolor=FRAME, zorder=-1))

    def key(self, x: float, y: float, looks: Sequence[tuple[object, Mapping[str, Any]]]) -> None:
        """A legend, from each label and the look of its marker."""
        for row, (label, look) in enumerate(looks):
            across, up = self._fraction(x, y + 21 * row)
            self.add_artist(Line2D([across], [up], **look))
            self.write(x + 9, y + 21 * row, label, WIDTH - MARGIN - x - 9, 2)

    def image(self, kind: str) -> bytes:
        """The same chart gives the same bytes."""
        content = io.BytesIO()
        with _styled(), warnings.catch_warnings():
            if kind == "svg":  # whose viewer brings its own fonts
                warnings.filterwarnings("ignore", "Glyph .* missing from")
            self.savefig(content, format=kind, metadata=_UNDATED[kind])
        return content.getvalue()

    def _repr_svg_(self) -> str:
        return self.image("svg").decode()

    def _fraction(self, x: float, y: float) -> tuple[float, float]:
        return x / WIDTH, (self._body - y) / self._whole


@contextmanager
def charting(title: str, subtitle: str, height: float, path: PathLike | None) -> Iterator[Chart]:
    """Yield a chart to draw on, and then save it if there is a path."""
    kind = "svg" if path is None else Path(path).suffix.lower()[1:]
    if kind not in _UNDATED:
        raise BnkitError(f"Cannot save a chart to {path}: its name must end in .svg, .png or .pdf.")
    with _styled():
        yield (chart := Chart(title, subtitle, height))
    if path is not None:
        write_file(path, chart.image(kind))


@contextmanager
def _styled() -> Iterator[None]:
    """Our settings in place of the caller's, for a while."""
    defaults = matplotlib.rcParamsDefault
    # To read "backend" is to import pyplot.
    settings: Any = {name: defaults[name] for name in defaults if name != "backend"} | _STYLE
    with _SETTINGS, matplotlib.rc_context(settings):
        yield
