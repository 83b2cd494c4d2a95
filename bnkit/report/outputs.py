"""The files that a study becomes."""

import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from bnkit.errors import BnkitError
from bnkit.files import PathLike, explained, replacing
from bnkit.rules.ruleset import RuleSet, describe
from bnkit.tables.writing import csv_text

if TYPE_CHECKING:
    from bnkit.analysis.study import Study


def write_study(
    study: "Study", folder: PathLike, *, source: str | None = None, notes: Iterable[str] = ()
) -> list[Path]:
    """Write report.html, model.json, rules.csv, graph.json, graph.svg and summary.json."""
    from bnkit.io.native import write_native
    from bnkit.report.document import report_html
    from bnkit.report.pictures import draw

    notes = [*notes, *study.notes]
    picture = draw(study.graph).pipe(format="svg", encoding="utf-8")
    summary = {"source": source} | study.summary() | {"notes": notes}
    contents = {
        "report.html": report_html(study, picture, source, notes).encode(),
        "model.json": write_native(study.model),
        "rules.csv": rules_csv(study.rules).encode(),
        "graph.json": write_native(study.graph),
        "graph.svg": picture.encode(),
        "summary.json": (json.dumps(summary, indent=2, ensure_ascii=False) + "\n").encode(),
    }
    files = {Path(folder, name): content for name, content in contents.items()}
    with explained("make the folder", folder):
        Path(folder).mkdir(parents=True, exist_ok=True)
    _write_together(files)
    return list(files)


def rules_csv(rules: RuleSet) -> str:
    """A line for each rule: its antecedent and consequent as text, and then its measures."""
    frame = rules.to_frame()
    return csv_text(
        frame.assign(
            antecedent=pd.Series(map(describe, frame["antecedent"]), dtype=str),
            consequent=pd.Series((describe([item]) for item in frame["consequent"]), dtype=str),
        )
    )


def _write_together(files: Mapping[Path, bytes]) -> None:
    """No file takes its place until every one is whole."""
    with ExitStack() as drafts:
        for path, content in files.items():
            if path.is_dir():
                raise BnkitError(f"Cannot write {path}: it is a folder.")
            drafts.enter_context(replacing(path)).write_bytes(content)
