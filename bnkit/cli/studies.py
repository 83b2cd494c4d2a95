"""Commands that take a raw export to a report."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import bnkit
from bnkit.cli import terminal
from bnkit.cli.options import (
    AtLeast,
    Counts,
    Drop,
    File,
    Group,
    Keep,
    Reading,
    StudyFile,
    TableOut,
    Target,
    Weight,
    reads_table,
)
from bnkit.cli.terminal import show
from bnkit.files import require_not_input

if TYPE_CHECKING:
    from bnkit.analysis.study import Study

Folder = Annotated[Path, Option(metavar="DIR", help="The folder for the report and the model.")]


def demo(out: Folder = Path("bnkit-demo")) -> None:
    """Run `analyze` on simulated crashes. It needs no file."""
    from bnkit.analysis.compiling import compiling_ahead
    from bnkit.datasets.demo import DEMO_NOTE, DEMO_TARGET

    show(f"{DEMO_NOTE}\n")
    with compiling_ahead():
        table = bnkit.demo_table()  # first, so that compiling starts before the slow imports
        _publish(bnkit.analyze(table, DEMO_TARGET), out, None, [DEMO_NOTE])


@reads_table
def analyze(
    reading: Reading,
    file: File,
    target: Target = None,
    study: StudyFile = None,
    out: Folder = Path("out"),
    drop: Drop = None,
    keep: Keep = None,
    group: Group = None,
    weight: Weight = None,
    counts: Counts = None,
    at_least: AtLeast = None,
    time: Annotated[
        str | None,
        Option(metavar="COL", help="The column of dates or years, for change over time."),
    ] = None,
    test_from: Annotated[
        str | None,
        Option(
            metavar="WHEN", help="Test the models on rows from this date or year on, or 'auto'."
        ),
    ] = None,
    max_length: Annotated[
        int | None, Option(min=1, help="The most conditions in a rule; by default 3.")
    ] = None,
) -> None:
    """Report what goes with a target, and how well it is predicted."""
    from bnkit.analysis.compiling import compiling_ahead
    from bnkit.audit.plan import Plan
    from bnkit.report.outputs import study_files

    require_not_input(study_files(out), [file])
    plan = Plan.of(study).overridden(target=target, drop=drop, keep=keep, group=group)
    plan = plan.overridden(weight=weight, counts=counts, at_least=at_least, time=time)
    plan = plan.overridden(test_from=test_from, max_length=max_length)
    plan.require_target()
    with compiling_ahead():
        source = reading.for_study(file, plan)
        source.readings  # noqa: B018, since deciding them gives the reader's notices
        notes = [notice.replace(str(file), file.name) for notice in terminal.notices]
        _publish(bnkit.analyze(source, study=plan), out, file.name, notes)


def stats19(
    collisions: Annotated[Path, Argument(help="The collisions file, as the DfT publishes it.")],
    vehicles: Annotated[Path | None, Argument(help="The vehicles file, to join to it.")] = None,
    casualties: Annotated[
        Path | None, Argument(help="The casualties file, to get a row for each casualty.")
    ] = None,
    out: TableOut = None,
    motorway: Annotated[bool, Option("--motorway", help="Keep only motorway collisions.")] = False,
    decimal: Annotated[str | None, Option(help="The decimal mark: '.' or ','.")] = None,
) -> None:
    """Join Britain's raw STATS19 files into one labelled table."""
    terminal.check_table_output(out, collisions, vehicles, casualties)
    table = bnkit.read_stats19(collisions, vehicles, casualties, motorway=motorway, decimal=decimal)
    terminal.write([table], out)


def _publish(study: "Study", out: Path, source: str | None, notes: list[str]) -> None:
    logging.getLogger("bnkit").info("Writing the report")
    paths = bnkit.write_study(study, out, source=source, notes=notes)
    terminal.tell_audit(study.audit.set_aside, study.notes)
    _show_findings(study)
    _show_breaks(study)
    _show_models(study)
    show(f"\nWrote {', '.join(path.name for path in paths)} in {out}")


def _show_breaks(study: "Study") -> None:
    from bnkit.analysis.sentences import breaks

    if sentences := breaks(study):
        show("\nOver time:\n  " + "\n  ".join(sentences[:6]))


def _show_models(study: "Study") -> None:
    from bnkit.analysis.sentences import verdict

    evaluation, counts = study.evaluation, study.class_counts
    show(f"\nCan {study.audit.target} be predicted? {' '.join(verdict(study))}")
    show(f"\nTested by {study.testing}:")
    table = evaluation.scores[["log_loss", "accuracy", "balanced_accuracy", "auc"]]
    table = table.set_axis(["log loss", "accuracy", "balanced", "AUC"], axis=1)
    for label in counts.index[:3]:
        table[f"finds {label}"] = evaluation.by_class["sensitivity"].xs(label, level="class")
    formats: Any = dict.fromkeys(table, "{:.1%}".format) | {
        "log loss": "{:.4f}".format,
        "AUC": "{:.3f}".format,
    }
    show(table.rename_axis(None).to_string(formatters=formats))
    best, rare = evaluation.best, counts.index[0]
    show(f"\nSaved {best}, of least log loss.")
    rates = evaluation.by_class.loc[best].loc[rare]
    if evaluation.beats_baseline and rates["sensitivity"] < rates["balanced_sensitivity"]:
        show(
            f"It finds {rates['sensitivity']:.0%} of class {rare}. With `predict --balanced` "
            f"it finds {rates['balanced_sensitivity']:.0%}, and flags "
            f"{1 - rates['balanced_specificity']:.0%} of the others."
        )


def _show_findings(study: "Study") -> None:
    from bnkit.analysis.sentences import headline
    from bnkit.labels import plain

    for label, rows in study.class_counts.to_dict().items():
        name, share = (
            study.audit.class_names.get(plain(label), label),
            rows / study.class_counts.sum(),
        )
        show(f"{study.audit.target} = {name} ({rows:,.0f} rows, {share:.1%})")
        top = study.rules.for_class(label).top(3).to_frame().to_dict("records")
        for line in [str(headline(study, rule)) for rule in top] or [
            "Nothing stands out from chance."
        ]:
            show(f"  {line}")
        show()
    left_out = " and ".join(f"{count:,} {why}" for why, count in study.left_out.items())
    show(f"{len(study.rules):,} rules; left out {left_out}.")
    if study.audit.patterns:
        show(f"Patterns of recording, which the report lists apart: {len(study.audit.patterns)}.")
