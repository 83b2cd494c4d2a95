"""Charts of classifiers: their scores, their calibration, and how EM converged."""

import math
from typing import Any

import numpy as np

from bnkit.analysis.metrics import BASELINE, Evaluation
from bnkit.drawing.lettering import percent
from bnkit.drawing.palette import BORDER, LINE, MUTED
from bnkit.errors import BnkitTypeError
from bnkit.files import PathLike
from bnkit.report.charts.axes import (
    DASHED,
    PLOT_HEIGHT,
    ROW,
    as_count,
    as_percent,
    plot_panel,
    row_column,
    row_labels,
    row_panel,
)
from bnkit.report.charts.chart import MARGIN, SIZE, WIDTH, Chart, charting
from bnkit.report.inputs import class_text, colours_by_class, require_kind, require_most

_ACROSS, _SIDE, _PITCH = 3, 116, 156  # calibration's panels in a row; their size and spacing


def plot_calibration(
    evaluation: Evaluation, model: str | None = None, path: PathLike | None = None, *, most: int = 6
) -> Chart:
    """Chart a model's predicted probabilities against what happened, with a panel for each class.

    Parameters
    ----------
    evaluation : Evaluation
        What `evaluate` gave.
    model : str, optional
        Its name. By default, the one of least log loss.
    path : str or path, optional
        Where to write it, as .svg, .png or .pdf.
    most : int
        How many of the rarest classes to show.

    Returns
    -------
    matplotlib.figure.Figure
        A notebook shows it.

    Examples
    --------
    >>> import bnkit
    >>> table = bnkit.demo_table(2000)  # simulated
    >>> result = bnkit.evaluate({"NB": bnkit.NaiveBayes()}, table, "collision_severity")
    >>> chart = bnkit.plot_calibration(result, "NB", "calibration.svg")
    """
    require_kind(evaluation, Evaluation, "evaluate")
    require_most(most)
    model = evaluation.best if model is None else model
    table, colours = evaluation.calibration(model), _colours(evaluation)
    shown = list(colours)[:most]
    subtitle = "Each dot is a band of held-out rows. On the dashed line, the prediction came true."
    if len(shown) < len(colours):
        subtitle += f" These are the {len(shown)} rarest of {len(colours):,} classes."
    height = _PITCH * math.ceil(len(shown) / _ACROSS) + 20
    with charting(f"Calibration of {model}", subtitle, height, path) as chart:
        for place, label in enumerate(shown):
            left, top = 56 + _PITCH * (place % _ACROSS), 20 + _PITCH * (place // _ACROSS)
            chart.write(left, top - 9, class_text(label), _SIDE, weight="bold")
            axes = chart.panel(left, top, _SIDE, _SIDE)
            bands = table[table.index.get_level_values("class") == label]
            points = bands[["predicted", "observed"]].to_numpy()
            room = max(0.08 * np.ptp(points), 0.001)
            ends = max(points.min() - room, 0), min(points.max() + room, 1)
            axes.plot(ends, ends, **DASHED)
            axes.plot(*points.T, "o-", color=colours[label], linewidth=1, clip_on=False)
            axes.set(xlim=ends, ylim=ends)
            as_percent(axes.xaxis, 4)
            as_percent(axes.yaxis, 4)
        middle = 36 + _PITCH * min(len(shown), _ACROSS) / 2
        chart.write(middle, height - 14, "Predicted probability", ha="center")
        chart.write(MARGIN + SIZE, height / 2 - 10, "Observed share", ha="center", rotation=90)
    return chart


def plot_scores(evaluation: Evaluation, path: PathLike | None = None) -> Chart:
    """Chart each model's log loss, AUC, accuracy and recall of the rarest class.

    Parameters
    ----------
    evaluation : Evaluation
        What `evaluate` gave. Its baseline is dashed.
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
    >>> result = bnkit.evaluate({"NB": bnkit.NaiveBayes()}, table, "collision_severity")
    >>> chart = bnkit.plot_scores(result, "scores.svg")
    """
    require_kind(evaluation, Evaluation, "evaluate")
    scores, (rarest, colour) = evaluation.scores, next(iter(_colours(evaluation).items()))
    by_class = evaluation.by_class
    finds = by_class["sensitivity"][by_class.index.get_level_values("class") == rarest]
    columns: list[tuple[str, Any, Any, str]] = [
        ("Log loss", scores["log_loss"], "{:.4f}".format, LINE),
        ("AUC", scores["auc"], "{:.3f}".format, LINE),
        ("Accuracy", scores["accuracy"], percent, LINE),
        (f"Finds {class_text(rarest)}", finds, percent, colour),
    ]
    subtitle = "Lower is better for log loss, and higher for the rest. The baseline is dashed."
    top, count = 24, len(scores)
    with charting("Scores on held-out rows", subtitle, top + ROW * count + MARGIN, path) as chart:
        start = row_labels(chart, list(scores.index), top, 130)
        pitch, is_baseline = (WIDTH - start) / len(columns), scores.index == BASELINE
        for place, (heading, values, spell, fill) in enumerate(columns):
            left, values = start + pitch * place, values.to_numpy()
            chart.write(left, top - 11, heading, pitch - MARGIN, 2, color=MUTED)
            cells = ["–" if np.isnan(value) else spell(value) for value in values]
            row_column(chart, left, top, "", cells, size=8)
            axes = row_panel(chart, left + 34, left + pitch - 18, top, count)
            fills = np.where(is_baseline, BORDER, fill).tolist()
            axes.barh(range(count), np.nan_to_num(values), 0.5, color=fills)
            axes.axvline(values[is_baseline][0], clip_on=False, **DASHED)
            axes.set_xlim(0, 1 if place else values.max() or 1)
            axes.set_axis_off()
    return chart


def plot_history(model: Any, path: PathLike | None = None) -> Chart:
    """Chart the penalised log-likelihood after each iteration of EM.

    Parameters
    ----------
    model : fitted classifier
        Its `history_` is drawn. Rows without gaps need only one iteration.
    path : str or path, optional
        Where to write it, as .svg, .png or .pdf.

    Returns
    -------
    matplotlib.figure.Figure
        A notebook shows it.

    Examples
    --------
    >>> import bnkit
    >>> table = {"light": ["dark", "dark", "day", "day"], "serious": ["yes", None, "no", None]}
    >>> chart = bnkit.plot_history(bnkit.NaiveBayes().fit(table, "serious"), "em.svg")
    """
    history = getattr(model, "history_", None)
    if history is None:
        raise BnkitTypeError("Expected a fitted bnkit classifier, which has a history_.")
    subtitle = "EM stops once an iteration gains too little. Rows without gaps need only one."
    with charting("Convergence of EM", subtitle, PLOT_HEIGHT, path) as chart:
        axes = plot_panel(chart, "Iteration", "Penalised log-likelihood")
        axes.plot(range(1, len(history) + 1), history, "o-", color=LINE)
        as_count(axes.xaxis, 10)
        axes.yaxis.set_major_formatter("{x:,.8g}")
    return chart


def _colours(evaluation: Evaluation) -> dict[Any, str]:
    states = evaluation.target.states
    sizes = np.bincount(evaluation.truth, evaluation.weights, len(states))
    return colours_by_class(dict(zip(states, sizes)))
