"""Charts of one column at a time: its values' risks, its swing, and its natural bins."""

from typing import Any

import numpy as np
import pandas as pd

from bnkit.drawing.lettering import percent
from bnkit.drawing.palette import BLUE, BORDER, LINE, MUTED
from bnkit.files import PathLike
from bnkit.report.charts.axes import (
    DASHED,
    PLOT_HEIGHT,
    RING,
    ROW,
    as_count,
    as_percent,
    elided,
    plot_panel,
    room_for,
    row_column,
    row_labels,
    row_panel,
    stripes,
)
from bnkit.report.charts.chart import MARGIN, WIDTH, Chart, charting
from bnkit.report.inputs import chosen_class, class_text, require_most, require_table

_TOP, _FOOT = 16, 22  # points above and below the rows
_FEW_ROWS = 20


def plot_factors(
    factors: pd.DataFrame, label: Any = None, path: PathLike | None = None, *, most: int = 18
) -> Chart:
    """Chart a class's share of the rows that have each value, with 95% intervals.

    Parameters
    ----------
    factors : DataFrame
        What `single_factors` gave.
    label : class, optional
        The rarest by default.
    path : str or path, optional
        Where to write it, as .svg, .png or .pdf.
    most : int
        The most values to show, the strongest first. Of more, it takes those whose intervals lie
        highest and lowest.

    Returns
    -------
    matplotlib.figure.Figure
        A notebook shows it.

    Examples
    --------
    >>> import bnkit
    >>> table = {"light": ["dark", "day"] * 40, "serious": [1, 0] * 30 + [0, 1] * 10}
    >>> chart = bnkit.plot_factors(bnkit.single_factors(table, "serious"), 1, "factors.svg")
    """
    columns = ["factor", "value", "class", "count", "rows", "share", "probability", "low", "high"]
    require_table(factors, "single_factors", [*columns, "base_rate", "p_adjusted", "strength"])
    require_most(most)
    fullest = factors.groupby("factor")["rows"].sum().idxmax()
    overall = factors[factors["factor"] == fullest]
    rates = dict(zip(overall["class"], overall["base_rate"]))
    label, colour = chosen_class(rates, label)
    own, base = factors[factors["class"] == label].reset_index(drop=True), rates[label]
    shown = _clearest(own, most).sort_values("strength", ascending=False, kind="stable")

    subtitle = (
        "Lines are 95% intervals, grey if chance could explain the distance from the usual share. "
        f"That is {percent(base)} (dashed), or the tick where a column has gaps."
    )
    if len(shown) < len(own):
        subtitle += f" These are the {len(shown)} of {len(own):,} values most surely high or low."
    title, height = (
        f"Share of rows that are {class_text(label)}, by value",
        _TOP + ROW * len(shown) + _FOOT,
    )
    with charting(title, subtitle, height, path) as chart:
        stripes(chart, _TOP, len(shown))
        names, values = list(shown["factor"]), list(shown["value"])
        room = room_for(names + values, 195)
        names, values = (
            [elided(text, size, room) for text in own] for own, size in ((names, 7), (values, 8))
        )
        row_column(chart, MARGIN, _TOP - 5.5, "", names, room=room, size=7, color=MUTED)
        row_column(chart, MARGIN, _TOP + 4, "", values, room=room, size=8)
        axes = row_panel(chart, room + 2 * MARGIN, 322, _TOP, len(shown))
        rows, colours = (
            np.arange(len(shown)),
            np.where(shown["p_adjusted"] <= 0.05, colour, LINE).tolist(),
        )
        differs = ~np.isclose(shown["base_rate"], base, rtol=0.01)
        for row, rate in zip(rows[differs], shown["base_rate"][differs]):
            axes.plot([rate, rate], [row - 0.3, row + 0.3], color=MUTED)
        axes.axvline(base, **DASHED)
        axes.hlines(rows, shown["low"], shown["high"], colours)
        axes.scatter(shown["probability"], rows, c=colours, zorder=3)
        axes.set_xlim(0, min(1.02, 1.05 * max(shown["high"].max(), base)))
        as_percent(axes.xaxis, 4)
        counts = [f"{count:,.0f} of {n:,.0f}" for count, n in zip(shown["count"], shown["rows"])]
        last = "Of all", [*map(percent, shown["share"])]
        if "groups" in shown:
            last = "Crashes", [f"{count:,}" for count in shown["antecedent_groups"]]
        shares = [*map(percent, shown["probability"])]
        for x, heading, cells in (
            (360, "Share", shares),
            (456, "Rows", counts),
            (WIDTH - MARGIN, *last),
        ):
            row_column(chart, x, _TOP, heading, cells, ha="right", size=8)
    return chart


def plot_tornado(
    influence: pd.DataFrame, label: Any = None, path: PathLike | None = None, *, most: int = 15
) -> Chart:
    """Chart how far each variable alone can move a class's probability.

    Parameters
    ----------
    influence : DataFrame
        What `influence` gave.
    label : class, optional
        The rarest by default.
    path : str or path, optional
        Where to write it, as .svg, .png or .pdf.
    most : int
        How many of the widest swings to show.

    Returns
    -------
    matplotlib.figure.Figure
        A notebook shows it.

    Examples
    --------
    >>> import bnkit
    >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
    >>> network = bnkit.make_network([("rain", "wet")], tables)
    >>> chart = bnkit.plot_tornado(bnkit.influence(network, "wet"), 1, "tornado.svg")
    """
    columns = ["variable", "class", "baseline", "low", "high", "low_state", "high_state"]
    require_table(influence, "influence", columns)
    require_most(most)
    rates = dict(zip(influence["class"], influence["baseline"]))
    label, colour = chosen_class(rates, label)
    own, base = influence[influence["class"] == label], rates[label]
    shown = own.iloc[np.argsort((own["low"] - own["high"]).to_numpy(), kind="stable")[:most]]

    subtitle = f"From the network. With nothing known it is {percent(base)} (dashed)."
    if len(shown) < len(own):
        subtitle += f" These are the {len(shown)} widest of {len(own):,}."
    title = f"How far one column moves the probability of {class_text(label)}"
    with charting(title, subtitle, _TOP + ROW * len(shown) + _FOOT, path) as chart:
        left = row_labels(chart, list(shown["variable"]), _TOP, 110)
        axes, rows = row_panel(chart, left + 122, 370, _TOP, len(shown)), np.arange(len(shown))
        for end, heading, x, fill in (
            ("low", "Lowest", left, BORDER),
            ("high", "Highest", 378, colour),
        ):
            axes.hlines(rows, base, shown[end], fill, linewidth=11)
            row_column(
                chart, x + 30, _TOP, heading, [*map(percent, shown[end])], ha="right", size=8
            )
            states = [elided(state, 7.5, 140) for state in shown[f"{end}_state"]]
            row_column(chart, x + 36, _TOP, "at", states, room=84, lines=2, size=7.5)
        axes.axvline(base, **DASHED)
        as_percent(axes.xaxis, 4)
    return chart


def plot_elbow(curve: pd.DataFrame, path: PathLike | None = None) -> Chart:
    """Chart the squared error of k-means against the number of bins, and mark the elbow.

    Parameters
    ----------
    curve : DataFrame
        What `elbow_curve` gave.
    path : str or path, optional
        Where to write it, as .svg, .png or .pdf.

    Returns
    -------
    matplotlib.figure.Figure
        A notebook shows it.

    Examples
    --------
    >>> import bnkit
    >>> chart = bnkit.plot_elbow(bnkit.elbow_curve([18, 19, 22, 40, 43, 70, 74]), "elbow.svg")
    """
    require_table(curve, "elbow_curve", ["squared_error", "cuts", "is_elbow"])
    chosen = curve[curve["is_elbow"]]
    subtitle = " ".join(
        f"The ring marks the elbow: k = {k}"
        + (f", cut at {', '.join(f'{cut:g}' for cut in cuts)}." if len(cuts) else ".")
        for k, cuts in chosen["cuts"].items()
    )
    with charting("Error left by k bins", subtitle, PLOT_HEIGHT, path) as chart:
        axes = plot_panel(chart, "Bins, k", "Squared error")
        axes.plot(curve.index, curve["squared_error"], "o-", color=BLUE, clip_on=False)
        axes.plot(chosen.index, chosen["squared_error"], clip_on=False, **RING)
        axes.set_ylim(bottom=0)
        as_count(axes.xaxis, 12)
        axes.yaxis.set_major_formatter("{x:,.9g}")
    return chart


def _clearest(values: pd.DataFrame, most: int) -> pd.DataFrame:
    """Values of a few rows are left out, or two rows of two would lead the chart."""
    if len(values) <= most:
        return values
    common = values[values["rows"] >= min(_FEW_ROWS, values["rows"].nlargest(most).min())]
    highest = common.nlargest(most - most // 3, "strength")
    rest = common.drop(highest.index)
    return pd.concat(
        [highest, rest.loc[(rest["high"] / rest["base_rate"]).nsmallest(most // 3).index]]
    )
