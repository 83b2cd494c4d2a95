"""Charts of a rule set: where its rules lie, and how its thresholds were chosen."""

from itertools import cycle
from typing import Any

import numpy as np

from bnkit.drawing.lettering import counted
from bnkit.drawing.palette import BLUE
from bnkit.errors import BnkitError
from bnkit.files import PathLike
from bnkit.kernels.compiler import Floats, Ints
from bnkit.report.charts.axes import KEY_LEFT, PLOT_HEIGHT, RING, as_count, as_percent, plot_panel
from bnkit.report.charts.chart import MARGIN, WIDTH, Chart, charting
from bnkit.report.inputs import class_text, colours_by_class, require_kind
from bnkit.rules.ruleset import RuleSet

MOST_MARKS = 3_000
_MARKERS = "o^sDvP"  # so that classes differ in black and white too


def plot_rules(rules: RuleSet, path: PathLike | None = None) -> Chart:
    """Chart each rule's support and confidence, by class.

    Parameters
    ----------
    rules : RuleSet
        Of more than 3,000, those that lie close together share a mark.
    path : str or path, optional
        Where to write it, as .svg, .png or .pdf.

    Returns
    -------
    matplotlib.figure.Figure
        A notebook shows it.

    Examples
    --------
    >>> import bnkit
    >>> table = {"light": ["dark", "day"] * 40, "serious": [1, 0] * 30 + [0, 1] * 10}
    >>> rules = bnkit.mine_rules(table, "serious")
    >>> chart = bnkit.plot_rules(rules, "rules.svg")
    """
    require_kind(rules, RuleSet, "mine_rules")
    looks, support, confidence = _looks(rules), rules.measures.support, rules.measures.confidence
    classes = rules.found.consequents.astype(np.int64) * rules.catalogue.has_target
    shown = _thinned(np.log(support), confidence, classes * _is_keyed(looks))
    subtitle = f"{counted(len(rules), 'rule')}."
    if len(shown) < len(rules):
        subtitle += " Those that lie close together share a mark."
    dots: dict[str, Any] = {"linestyle": "", "alpha": 0.7, "markeredgewidth": 0}
    dots["markersize"] = 4.5 if len(shown) < 500 else 3
    with charting("Support and confidence of each rule", subtitle, PLOT_HEIGHT, path) as chart:
        across, up = "Support: share of all rows (log scale)", "Confidence"
        axes = plot_panel(chart, across, up, _draw_key(chart, looks))
        for code, label in enumerate(rules.thresholds.index):
            own = shown[classes[shown] == code]
            axes.plot(support[own], confidence[own], **dots, **looks[label])
        limits = (support.min() / 1.5, support.max() * 1.5) if len(rules) else (0.001, 1)
        axes.set(xscale="log", xlim=limits, ylim=(0, 1.04 * (confidence.max(initial=0) or 1)))
        as_percent(axes.xaxis)
        as_percent(axes.yaxis, 6)
    return chart


def plot_thresholds(rules: RuleSet, path: PathLike | None = None) -> Chart:
    """Chart the count of short rules against each automatic threshold, and mark the one chosen.

    Parameters
    ----------
    rules : RuleSet
        Mined with at least one threshold of "auto".
    path : str or path, optional
        Where to write it, as .svg, .png or .pdf.

    Returns
    -------
    matplotlib.figure.Figure
        A notebook shows it.

    Examples
    --------
    >>> import bnkit
    >>> table = bnkit.demo_table(2000)  # simulated
    >>> rules = bnkit.mine_rules(table, "collision_severity", max_length=2)
    >>> chart = bnkit.plot_thresholds(rules, "thresholds.svg")
    """
    require_kind(rules, RuleSet, "mine_rules")
    curves = list(rules.threshold_curve.groupby("measure", sort=False))
    if not curves:
        raise BnkitError("These rules have no curve, since none of their thresholds was 'auto'.")
    looks, thresholds = _looks(rules), rules.thresholds
    subtitle = "Each ring marks the threshold that was chosen, at the bend of its curve."
    height = PLOT_HEIGHT * len(curves)
    with charting("Rules left as the threshold rises", subtitle, height, path) as chart:
        right = _draw_key(chart, looks)
        for place, (measure, curve) in enumerate(curves):
            is_log, top = measure == "support", PLOT_HEIGHT * place
            across = f"Minimum {measure}" + " (log scale)" * is_log
            axes = plot_panel(chart, across, "Rules of one or two conditions", right, top)
            for label, chosen in thresholds[f"min_{measure}"].items():
                own = curve[curve["class"] == label] if rules.catalogue.has_target else curve
                steps, counts = own["threshold"].to_numpy(), own["rules"].to_numpy()
                if len(own):
                    axes.plot(steps, counts, markersize=3, linewidth=1.2, **looks[label])
                    axes.plot(chosen, counts[np.abs(steps - chosen).argmin()], zorder=3, **RING)
            axes.set_xscale("log" if is_log else "linear")
            as_percent(axes.xaxis)
            as_count(axes.yaxis)
    return chart


def _looks(rules: RuleSet) -> dict[Any, dict[str, Any]]:
    """Each class's colour and marker."""
    colours = colours_by_class(rules.thresholds["rows"].to_dict())
    if len(set(colours.values())) == 1:
        return {label: {"color": BLUE, "marker": "o"} for label in colours}
    markers = cycle(_MARKERS)
    return {label: {"color": own, "marker": next(markers)} for label, own in colours.items()}


def _is_keyed(looks: dict[Any, dict[str, Any]]) -> bool:
    return len({look["color"] for look in looks.values()}) > 1


def _draw_key(chart: Chart, looks: dict[Any, dict[str, Any]]) -> float:
    """Return where the plot beside it must end."""
    if not _is_keyed(looks):
        return WIDTH - 2 * MARGIN
    chart.key(KEY_LEFT, 14, [(class_text(label), look) for label, look in looks.items()])
    return KEY_LEFT - 18


def _thinned(x: Floats, y: Floats, classes: Ints) -> Ints:
    """One point of each class in each cell, on a grid coarse enough to leave MOST_MARKS."""
    kept, cells = np.arange(len(x)), 256
    while len(kept) > MOST_MARKS:
        across, up = ((cells * (v[kept] - v.min()) / (np.ptp(v) or 1)).astype(int) for v in (x, y))
        places = (classes[kept] * (cells + 1) + across) * (cells + 1) + up
        kept, cells = kept[np.unique(places, return_index=True)[1]], cells * 3 // 4
    return kept
