"""The files that a study becomes."""

import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from bnkit.errors import BnkitError
from bnkit.files import PathLike, explained, replacing, require_not_input
from bnkit.io.csv_text import csv_text
from bnkit.labels import one_or_many
from bnkit.report.inputs import require_kind
from bnkit.rules.ruleset import RuleSet, describe

if TYPE_CHECKING:
    import pandas as pd

    from bnkit.analysis.study import Study


def write_study(
    study: "Study", folder: PathLike, *, source: PathLike | None = None, notes: Iterable[str] = ()
) -> list[Path]:
    """Write report.html, model.json, rules.csv, graph.json, graph.svg and summary.json.

    `source` is the file that was read, whose name alone is shown. `notes` are sentences to add to
    the study's own. If this fails, the folder's earlier files stay as they were.
    """
    # Here, so that `rules_csv` pays for neither matplotlib nor scikit-learn.
    from bnkit.analysis.study import Study
    from bnkit.drawing.pictures import draw
    from bnkit.io.native import write_native
    from bnkit.report.document import report_html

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
    )
    files = dict(zip(study_files(folder), contents))
    with explained("make the folder", folder):
        Path(folder).mkdir(parents=True, exist_ok=True)
    _write_together(files)
    return list(files)


def study_files(folder: PathLike) -> list[Path]:
    names = ("report.html", "model.json", "rules.csv", "graph.json", "graph.svg", "summary.json")
    return [Path(folder, name) for name in names]


def rules_csv(rules: RuleSet) -> str:
    """A line for each rule: its antecedent and consequent as text, and then its measures."""
    return csv_text(rules_table(rules))


def rules_table(rules: RuleSet) -> "pd.DataFrame":
    """The rules with their items as text."""
    require_kind(rules, RuleSet, "mine_rules")
    rules = rules[:]  # with `found` in the order of the frame
    items = pa.array([describe([item]) for item in rules.catalogue.items], pa.large_string())
    slots = [items.take(pa.array(slot, mask=slot < 0)) for slot in rules.found.antecedents.T]
    joined = pc.binary_join_element_wise(*slots, pa.scalar(" & ", items.type), null_handling="skip")
    return rules.to_frame().assign(
        antecedent=joined.to_pandas(),
        consequent=items.take(rules.found.consequents).to_pandas(),
    )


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
