"""A study as one HTML page."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader

from bnkit.analysis.study import Study


def report_html(study: Study, picture: str, source: str | None, notes: Sequence[str]) -> str:
    templates = Environment(loader=PackageLoader("bnkit.report"), autoescape=True)
    return templates.get_template("report.html").render(
        study=study, picture=picture[picture.index("<svg") :], source=source, notes=notes
    )
