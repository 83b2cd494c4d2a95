"""The command that learns a general network."""

from typing import Annotated

from typer import Option

import bnkit
from bnkit.cli import terminal
from bnkit.cli.options import (
    Alpha,
    Drop,
    File,
    Keep,
    ModelOut,
    Reading,
    Scheduler,
    Weight,
    cluster,
    reads_table,
)
from bnkit.files import require_not_input


@reads_table
def learn(
    reading: Reading,
    file: File,
    out: ModelOut,
    score: Annotated[str, Option(help="bic, aic or bdeu.")] = "bic",
    max_parents: Annotated[
        int | None, Option(min=0, help="The most parents of a variable.")
    ] = None,
    alpha: Alpha = 1.0,
    drop: Drop = None,
    keep: Keep = None,
    weight: Weight = None,
    scheduler: Scheduler = None,
) -> None:
    """Learn a general network, graph and tables, and save it."""
    require_not_input([out], [file])
    with cluster(scheduler) as on_dask:
        source = reading.scan(file, on_dask)
        source = source.without({source.column(name) for name in drop or ()}, {})
        network = bnkit.learn_network(
            source,
            score=score,
            max_parents=max_parents,
            alpha=alpha,
            sample_weight=weight,
            categorical=keep or (),
        )
    bnkit.save(network, out)
    terminal.tell(
        f"Saved {len(network.variables)} variables and {len(network.edges)} arcs in {out}"
    )
