"""The files that a study becomes."""

import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from bnkit.analysis.study import Study
from bnkit.drawing.pictures import draw
from bnkit.errors import BnkitError
from bnkit.files import PathLike, explained, replacing, require_not_input
from bnkit.io.native import write_native
from bnkit.io.workbooks import workbook
from bnkit.labels import one_or_many
from bnkit.report.document import report_html
from bnkit.report.inputs import require_kind
from bnkit.report.rule_tables import rules_csv
from bnkit.report.sheets import study_sheets
from bnkit.report.study_file import study_toml

STUDY_FILE = "study.toml"


def write_study(
    study: Study, folder: PathLike, *, source: PathLike | None = None, notes: Iterable[str] = ()
) -> list[Path]:
    """Write the report, the model, the rules, their graph, the tables and the study file.

    If this fails, the folder's earlier files stay as they were.

    Parameters
    ----------
    study : Study
        What `analyze` gave.
    folder : str or path
        It is made if need be.
    source : str or path, optional
        The file that was read. Its name alone is shown, and it is never written over.
    notes : iterable of str
        Sentences to add to the study's own.

    Returns
    -------
    list of Path
        The files written, with report.html first.

    Examples
    --------
    >>> import bnkit
    >>> table = {"light": ["dark", "day"] * 40, "serious": [1, 0] * 30 + [0, 1] * 10}
    >>> bnkit.write_study(bnkit.analyze(table, "serious"), "out")[0].name
    'report.html'
    """
    require_kind(study, Study, "analyze")
    require_not_input(study_files(folder), [source])
    notes = [*one_or_many(notes), *study.notes]
    source = None if source is None else Path(source).name
    picture = draw(study.graph).pipe(format="svg", encoding="utf-8")
    summary = {"source": source} | study.summary() | {"notes": notes}
    contents = (
        _encoded(report_html(study, picture, source, notes)),
        write_native(study.model),
        _encoded(rules_csv(study.rules)),
        write_native(study.graph),
        _encoded(picture),
        _encoded(json.dumps(summary, indent=2, ensure_ascii=False) + "\n"),
        workbook(study_sheets(replace(study, notes=notes))),
        _encoded(study_toml(study.plan)),
    )
    files = dict(zip(study_files(folder), contents))
    if study.plan.path is not None and study.plan.path == Path(folder, STUDY_FILE).resolve():
        del files[Path(folder, STUDY_FILE)]  # it was an input, and may hold the analyst's comments
    with explained("make the folder", folder):
        Path(folder).mkdir(parents=True, exist_ok=True)
    _write_together(files)
    return list(files)


def study_files(folder: PathLike) -> list[Path]:
    names = ("report.html", "model.json", "rules.csv", "graph.json", "graph.svg", "summary.json")
    return [Path(folder, name) for name in (*names, "tables.xlsx", STUDY_FILE)]


def _encoded(text: str) -> bytes:
    """The name of a file may hold bytes that are no text."""
    return text.encode(errors="backslashreplace")


def _write_together(files: Mapping[Path, bytes]) -> None:
    """No file takes its place until every one is whole."""
    with ExitStack() as drafts:
        for path, content in files.items():
            if path.is_dir():
                raise BnkitError(f"Cannot write {path}: it is a folder.")
            drafts.enter_context(replacing(path)).write_bytes(content)
