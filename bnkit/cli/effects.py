"""The command that holds other things equal."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import bnkit
from bnkit.cli import terminal
from bnkit.cli.options import AtLeast, Counts, File, Group, Reading, StudyFile, Weight, reads_table
from bnkit.cli.terminal import show

if TYPE_CHECKING:
    import pandas as pd


@reads_table
def effect(
    reading: Reading,
    file: File,
    cause: Annotated[str, Option(metavar="COL", help="The column whose states are compared.")],
    outcome: Annotated[
        str | None,
        Option(
            "--outcome",
            "--target",
            metavar="COL",
            help="The outcome; by default the study's target.",
        ),
    ] = None,
    adjust: Annotated[
        list[str] | None,
        Option(
            metavar="COL", help="A confounder to hold equal; by default bnkit chooses. Repeatable."
        ),
    ] = None,
    graph: Annotated[
        Path | None,
        Option(metavar="MODEL", help="A causal graph, from which to choose the confounders."),
    ] = None,
    reference: Annotated[
        str | None,
        Option(metavar="STATE", help="The state to compare with; by default the commonest."),
    ] = None,
    study: StudyFile = None,
    at_least: AtLeast = None,
    group: Group = None,
    weight: Weight = None,
    counts: Counts = None,
    out: Annotated[
        Path | None, Option(help="A .csv, .xlsx or .parquet file of every figure.")
    ] = None,
) -> None:
    """Compare risks, as counted and adjusted for confounders."""
    from bnkit.audit.plan import Plan

    terminal.check_table_output(out, file, study, graph)
    plan = Plan.of(study).overridden(
        target=outcome, at_least=at_least, weight=weight, counts=counts
    )
    risks = bnkit.effect(
        reading.for_study(file, plan),
        cause,
        adjust=adjust,
        graph=graph and bnkit.load(graph),
        group=group,
        reference=reference,
        study=plan,
    )
    if out is not None:
        terminal.write([risks.reset_index(allow_duplicates=True)], out)
    _show(risks)


def _show(risks: "pd.DataFrame") -> None:
    """The commonest outcome is left out, as it has what the others leave."""
    import pandas as pd

    from bnkit.drawing.lettering import percent

    def ranged(spell: Any, table: pd.DataFrame, *columns: str) -> list[str]:
        return [
            "-"
            if pd.isna(mid)
            else spell(mid) + f" ({spell(low)} to {spell(high)})" * pd.notna(low)
            for mid, low, high in table[list(columns)].fillna({columns[2]: 0}).to_numpy()
        ]

    cause, outcome = risks.index.names
    sizes = (risks["rows"] * risks["crude"]).groupby(level=1, sort=False).sum().sort_values()
    for label in sizes.index[:-1]:
        own = pd.DataFrame(risks.xs(label, level=1))
        ratios = ranged("{:.2f}".format, own, "ratio", "ratio_low", "ratio_high")
        table = pd.DataFrame(
            {"rows": own["rows"].map("{:,.0f}".format), "crude": own["crude"].map(percent)}
            | {"adjusted": ranged(percent, own, "adjusted", "low", "high"), "ratio": ratios}
            | {"overlap": own["overlap"].map("{:.0%}".format)}
        )
        table.loc[risks.attrs["reference"], ["ratio", "overlap"]] = "reference", ""
        show(f"{outcome} = {label}, by {cause}\n{table.rename_axis(None).to_string()}\n")
    show(f"Held equal: {', '.join(risks.attrs['adjusted_for']) or 'nothing'}.")
    show("Ranges are 95% intervals. A ratio rests on the rows where both states occur (overlap).")
    show("What is not held equal may still explain a difference.")
