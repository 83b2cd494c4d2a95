"""The tornado chart of the table entries that a posterior most depends on."""

import re
from typing import Any

import numpy as np
import pandas as pd

from bnkit.drawing.lettering import percent
from bnkit.drawing.palette import BLUE, MUTED, ORANGE
from bnkit.errors import BnkitError
from bnkit.files import PathLike
from bnkit.report.charts.axes import DASHED, ROW, as_percent, row_column, row_panel, stripes
from bnkit.report.charts.chart import MARGIN, WIDTH, Chart, charting
from bnkit.report.inputs import require_most, require_table

_TOP, _FOOT, _LABELS = 16, 22, 235  # points above and below the rows, and for their labels
_LONGEST_CONDITION = 60  # characters
_ROUNDING = 1e-12


def plot_sensitivity(
    entries: pd.DataFrame, path: PathLike | None = None, *, most: int = 12
) -> Chart:
    """How far a posterior moves when the odds of one table entry are halved or doubled.

    Parameters
    ----------
    entries : DataFrame
        What `sensitivity` gave, or some of its rows.
    path : optional
        Where to write it, as .svg, .png or .pdf.
    most : int
        The widest swings to show. Each row of a table has one at most, since its entries move
        together.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import bnkit
    >>> tables = {"rain": [0.8, 0.2], "wet": [[0.9, 0.1], [0.3, 0.7]]}
    >>> network = bnkit.make_network([("rain", "wet")], tables)
    >>> chart = bnkit.plot_sensitivity(bnkit.sensitivity(network, "wet", 1), "wet.svg")
    """
    require_table(entries, "sensitivity", ["variable", "parents", "given", "halved", "doubled"])
    require_most(most)
    if "posterior" not in entries.attrs:
        raise BnkitError("The table has lost its `attrs`; chart it as `sensitivity` gave it.")
    swing = (entries["doubled"] - entries["halved"]).abs().round(12)
    ranked = entries.assign(swing=swing)[swing > _ROUNDING]
    ranked = ranked.sort_values(["swing", "probability"], ascending=[False, True], kind="stable")
    shown, base = ranked.drop_duplicates(["variable", "parents"])[:most], entries.attrs["posterior"]
    if shown.empty:
        raise BnkitError("No entry moves this posterior, so there is nothing to chart.")

    title = f"What P({entries.attrs['variable']} = {entries.attrs['state']}) most depends on"
    subtitle = (
        f"It is {percent(base)} (dashed). Each bar is where it goes if the odds of one table entry "
        "are halved (blue) or doubled (orange)."
    )
    with charting(title, subtitle, _TOP + ROW * len(shown) + _FOOT, path) as chart:
        stripes(chart, _TOP, len(shown))
        names = [f"{name} = {state}" for name, state in zip(shown["variable"], shown["state"])]
        conditions = list(map(_condition, shown["given"], shown["parents"]))
        row_column(chart, MARGIN, _TOP - 5, "", names, room=_LABELS, size=8)
        row_column(chart, MARGIN, _TOP + 5, "", conditions, room=_LABELS, size=6.5, color=MUTED)
        entered = list(map(percent, shown["probability"]))
        row_column(chart, _LABELS + 44, _TOP, "Entry", entered, ha="right", size=8)
        axes = row_panel(chart, _LABELS + 58, WIDTH - 2 * MARGIN, _TOP, len(shown))
        for end, colour in (("halved", BLUE), ("doubled", ORANGE)):
            axes.hlines(np.arange(len(shown)), base, shown[end], colour, linewidth=11)
        axes.axvline(base, **DASHED)
        as_percent(axes.xaxis, 4)
    return chart


def _condition(names: tuple[str, ...], states: tuple[Any, ...]) -> str:
    """Where that would be cut off, a state in words does without its variable's name."""
    pairs = [f"{name} = {state}" for name, state in zip(names, states)]
    if len("; ".join(pairs)) > _LONGEST_CONDITION:
        worded = (re.match(r"[^\W\d]{4}.", str(state)) for state in states)
        pairs = [str(state) if has else pair for pair, state, has in zip(pairs, states, worded)]
    return f"given {', '.join(pairs)}" if pairs else "overall"
