"""The command that mines rules."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import bnkit
from bnkit.cli import terminal
from bnkit.cli.learning import audited
from bnkit.cli.options import (
    Counts,
    Drop,
    File,
    Group,
    Keep,
    Reading,
    Scheduler,
    Target,
    Weight,
    cluster,
    reads_table,
)
from bnkit.errors import BnkitError
from bnkit.files import require_not_input

Share = Annotated[
    list[str] | None,
    Option(metavar="[CLASS=]SHARE", help="A share or 'auto', for all classes or one. Repeatable."),
]


@reads_table
def rules(
    reading: Reading,
    file: File,
    target: Target,
    out: Annotated[
        Path | None,
        Option(help="A .csv, .xlsx, .parquet or .json file; by default, CSV on standard output."),
    ] = None,
    min_support: Share = None,
    min_confidence: Share = None,
    min_lift: Annotated[float, Option(help="Lift must be above it.")] = 1.0,
    max_length: Annotated[int | None, Option(min=1, help="The most conditions in a rule.")] = None,
    significant: Annotated[
        bool, Option("--significant", help="Only rules that beat chance.")
    ] = False,
    non_redundant: Annotated[
        bool, Option("--non-redundant", help="Only rules that beat simpler ones.")
    ] = False,
    drop: Drop = None,
    keep: Keep = None,
    group: Group = None,
    weight: Weight = None,
    counts: Counts = None,
    scheduler: Scheduler = None,
) -> None:
    """Mine the association rules that conclude with a class."""
    from bnkit.data.observations import Observations
    from bnkit.report.outputs import rules_table

    is_graph = out is not None and not {".json", ".graphml"}.isdisjoint(
        Path(out.name.lower()).suffixes[-2:]
    )
    terminal.check_table_output(None if is_graph else out)
    require_not_input([out], [file])
    support, confidence = _threshold(min_support, "auto"), _threshold(min_confidence, 0.01)
    with cluster(scheduler) as on_dask:
        source, found = audited(
            reading.scan(file, on_dask),
            target,
            keep,
            drop,
            group,
            Observations(weight, counts).amounts,
        )
        mined = bnkit.mine_rules(
            source,
            found.target,
            min_support=support,
            min_confidence=confidence,
            min_lift=min_lift,
            max_length=max_length,
            columns=found.attributes,
            sample_weight=weight and found.weight,
            counts=None if weight else found.weight,
            group=found.group or False,
        )
    mined = mined.significant() if significant else mined
    mined = mined.non_redundant() if non_redundant else mined
    if out is not None and is_graph:
        bnkit.save(mined, out)
    else:
        terminal.write([rules_table(mined)], out)
    for label, row in mined.thresholds.iterrows():
        terminal.tell(
            f"{label}: {row['rules']:,.0f} rules at support {row['min_support']:.3g} "
            f"and confidence {row['min_confidence']:.3g}"
        )


def _threshold(typed: list[str] | None, default: float | str) -> Any:
    shares: dict[str, Any] = {}
    for entry in typed or ():
        label, _, share = entry.rpartition("=")
        try:
            shares[label] = share if share == "auto" else float(share)
        except ValueError:
            raise BnkitError(
                f"A threshold is a share such as 0.01, or 'auto', not {share!r}."
            ) from None
    if "" in shares and len(shares) > 1:
        raise BnkitError("Give one threshold for all the classes, or name a class in each.")
    return shares.get("", shares) if shares else default
