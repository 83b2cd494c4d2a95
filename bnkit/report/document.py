"""A study as one HTML page. The wording is in the templates."""

import math
import re
from collections.abc import Callable, Sequence
from functools import cache, partial

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from bnkit.analysis.metrics import BASELINE
from bnkit.analysis.sentences import breaks, headline, verdict
from bnkit.analysis.study import Study
from bnkit.datasets.demo import DEMO_NOTE
from bnkit.drawing import palette
from bnkit.drawing.lettering import counted, percent, printable
from bnkit.drawing.pictures import draw
from bnkit.report.charts.chart import Chart
from bnkit.report.charts.factors import plot_factors, plot_tornado
from bnkit.report.charts.models import plot_calibration
from bnkit.report.charts.periods import plot_periods
from bnkit.report.charts.rules import plot_rules
from bnkit.report.findings import Findings
from bnkit.report.inputs import class_text

_LEGIBLE, _PAGE_WIDTH, _PAGE_HEIGHT = 7, 515, 580  # points, with report.css's margins


def report_html(study: Study, combined: str, source: str | None, notes: Sequence[str]) -> str:
    """`combined` is the SVG of the study's graph."""
    found = Findings(study)
    figures = {
        "factors": _charted(plot_factors(study.factors, found.focus.label)),
        "calibration": _charted(plot_calibration(study.evaluation)),
        "network": _inline(draw(study.model).svg()),
        "combined": _inline(combined),
    }
    if len(study.rules):
        figures["rules"] = _charted(plot_rules(study.rules))
    if study.change:
        figures["periods"] = _charted(plot_periods(study.change, study.class_name))
    if len(found.swings):
        figures["tornado"] = _charted(plot_tornado(found.swings, found.focus.label))
    page = _templates().get_template("report.html")
    return page.render(
        study=study,
        found=found,
        figures=figures,
        target=printable(study.audit.target),
        headline=partial(headline, study),
        verdict=verdict(study),
        breaks=breaks(study),
        selection=study.plan.selection,
        source=source,
        warnings=[note for note in notes if DEMO_NOTE in note],
        notes=[note for note in notes if DEMO_NOTE not in note],
    )


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("bnkit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(BASELINE=BASELINE, palette=palette)
    templates.filters.update(
        label=printable,
        class_text=class_text,
        prints_legibly=_prints_legibly,
        counted=counted,
        percent=_or_dash(percent),
        whole=_or_dash("{:,.0f}".format),
        fixed=_or_dash("{:.{}f}".format),
    )
    return templates


def _or_dash(spell: Callable[..., str]) -> Callable[..., str]:
    return lambda number, *options: "–" if math.isnan(number) else spell(number, *options)


def _prints_legibly(svg: str) -> bool:
    """Whether a graph's smallest text is still readable once the graph is shrunk to an A4 page."""
    width, height = map(float, re.findall(r'(?:width|height)="([\d.]+)pt"', svg)[:2])
    smallest = min(map(float, re.findall(r'font-size="([\d.]+)"', svg)), default=_LEGIBLE)
    return smallest * min(1, _PAGE_WIDTH / width, _PAGE_HEIGHT / height) >= _LEGIBLE


def _charted(chart: Chart) -> Markup:
    return _inline(chart.image("svg").decode())


def _inline(svg: str) -> Markup:
    """Without its prologue, or the ids of its groups, which figures in one page would repeat."""
    return Markup(re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :]))
