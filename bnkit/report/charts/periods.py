"""The chart of the classes' shares over time."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from bnkit.drawing.lettering import printable
from bnkit.report.charts.axes import DASHED, as_percent
from bnkit.report.charts.chart import MARGIN, WIDTH, Chart, charting
from bnkit.report.inputs import colours_by_class

if TYPE_CHECKING:
    from bnkit.analysis.periods import Change

_PANEL, _MOST_CLASSES, _LEFT = 112, 6, 48


def plot_periods(change: "Change", class_name: Callable[[Any], str]) -> Chart:
    """A panel for each class but the commonest, which has what the others leave."""
    sizes = change.shares.groupby("class", sort=False)["count"].sum().to_dict()
    shown = list(colours_by_class(sizes).items())[:-1][:_MOST_CLASSES]
    subtitle = "Lines are 95% intervals." + " A dashed line marks a break." * bool(
        len(change.breaks)
    )
    with charting(
        f"Share of rows by {change.column}", subtitle, _PANEL * len(shown), None
    ) as chart:
        for place, (label, colour) in enumerate(shown):
            own = change.shares[change.shares["class"] == label]
            names, spots = list(own["period"]), np.arange(len(own))
            chart.write(MARGIN, _PANEL * place + 8, class_name(label), weight="bold")
            axes = chart.panel(_LEFT, _PANEL * place + 20, WIDTH - _LEFT - 2 * MARGIN, _PANEL - 42)
            axes.vlines(spots, own["low"], own["high"], colour)
            axes.plot(spots, own["share"], "o-", color=colour, linewidth=0.6)
            for period in change.breaks["period"][change.breaks["class"] == label]:
                axes.axvline(names.index(period) - 0.5, **DASHED)
            ticks = np.asarray(MaxNLocator(8, integer=True).tick_values(0, len(names) - 1), int)
            ticks = ticks[(ticks >= 0) & (ticks < len(names))]
            axes.set_xticks(ticks, [printable(names[tick]) for tick in ticks])
            axes.set(xlim=(-0.5, len(names) - 0.5), ylim=(0, None))
            as_percent(axes.yaxis, 4)
    return chart
