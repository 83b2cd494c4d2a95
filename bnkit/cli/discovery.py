"""The command that learns a general network."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import bnkit
from bnkit.cli import terminal
from bnkit.cli.options import (
    Alpha,
    Counts,
    Drop,
    File,
    Group,
    Keep,
    ModelOut,
    Reading,
    Scheduler,
    Weight,
    cluster,
    reads_table,
)
from bnkit.errors import BnkitError
from bnkit.files import require_not_input

if TYPE_CHECKING:
    pass


def _arcs(help: str) -> Any:
    return Option(metavar="PARENT->CHILD", help=f"{help} Repeatable.")


@reads_table
def learn(
    reading: Reading,
    file: File,
    out: ModelOut,
    method: Annotated[
        str, Option(help="The search: order (annealing over orders), tabu (hill climbing) or pc.")
    ] = "order",
    score: Annotated[
        str, Option(help="What the search maximises: bic, aic, bdeu, k2, qnml or loglik.")
    ] = "bic",
    penalty: Annotated[
        float | None,
        Option(help="The score's penalty for each free parameter; more gives fewer arcs."),
    ] = None,
    prior_rows: Annotated[
        float | None, Option(help="The equivalent sample size of --score bdeu; by default 1.")
    ] = None,
    significance: Annotated[
        float | None, Option(help="The significance level of --method pc; by default 0.01.")
    ] = None,
    require: Annotated[list[str] | None, _arcs("An arc that the graph must have.")] = None,
    forbid: Annotated[list[str] | None, _arcs("An arc that the graph must not have.")] = None,
    max_parents: Annotated[
        int | None, Option(min=0, help="The most parents of a variable.")
    ] = None,
    start: Annotated[
        Path | None, Option(metavar="MODEL", help="Search from this network or graph.")
    ] = None,
    effort: Annotated[float, Option(help="How long to search; 2 does twice the work.")] = 1.0,
    seed: Annotated[
        int, Option(min=0, help="The random seed of the search and the resamples.")
    ] = 0,
    resamples: Annotated[
        int | None,
        Option(min=1, help="Learn from this many bootstrap samples, and keep the stable arcs."),
    ] = None,
    threshold: Annotated[
        float | None,
        Option(
            min=0, max=1, help="The share of resamples that an arc needs; by default, over half."
        ),
    ] = None,
    stability: Annotated[
        Path | None,
        Option(metavar="TABLE", help="Write each arc's share of the resamples to this file."),
    ] = None,
    picture: Annotated[
        Path | None,
        Option(metavar="FILE", help="Draw to .svg, .png, .pdf or .dot."),
    ] = None,
    alpha: Alpha = 1.0,
    drop: Drop = None,
    keep: Keep = None,
    group: Group = None,
    weight: Weight = None,
    counts: Counts = None,
    scheduler: Scheduler = None,
) -> None:
    """Learn a Bayesian network of all the columns, and save it."""
    from bnkit.data.observations import Observations, kish_weighted
    from bnkit.drawing.picture import format_of

    outputs = [path.resolve() for path in (out, stability, picture) if path is not None]
    if len(set(outputs)) < len(outputs):
        raise BnkitError("--out, --stability and --picture must name different files.")
    require_not_input([out, picture], [file, start])
    terminal.check_table_output(stability, file, start)
    if picture is not None:
        format_of(picture)
    if resamples is None and (threshold, stability, group) != (None, None, None):
        raise BnkitError("--threshold, --stability and --group need --resamples, such as 100.")
    amounts = Observations(weight, counts).amounts
    required, forbidden = ([_arc(typed) for typed in own or ()] for own in (require, forbid))
    learner = partial(
        bnkit.learn_network,
        method=method,
        score=score,
        penalty=penalty,
        prior_rows=prior_rows,
        significance=significance,
        required=required,
        forbidden=forbidden,
        max_parents=max_parents,
        start=start and bnkit.load(start),
        effort=effort,
        seed=seed,
        alpha=alpha,
        categorical=keep or (),
    )
    with cluster(scheduler) as on_dask:
        whole = reading.scan(file, on_dask)
        whole = whole.without({whole.column(name) for name in drop or ()}, {})
        source = whole.without({whole.column(group)}, {}) if group else whole
        source = source if weight is None else kish_weighted(source, weight)
        network, found = learner(source, sample_weight=amounts), None
        if resamples is not None:
            used = {variable.column for variable in network.schema}
            used |= {whole.column(role) for role in (group, amounts or whole.weight_column) if role}
            found = bnkit.arc_stability(
                learner,
                whole.without(set(whole.names) - used, {}),
                resamples=resamples,
                group=group,
                sample_weight=weight,
                counts=counts,
                seed=seed,
            )
            graph = bnkit.averaged_graph(
                found, threshold, required=required, forbidden=forbidden, max_parents=max_parents
            )
            network = bnkit.fit_network(
                source, graph, alpha=alpha, sample_weight=amounts, categorical=keep or ()
            )
    bnkit.save(network, out)
    terminal.tell(
        f"Saved {len(network.variables)} variables and {len(network.edges)} arcs in {out}"
    )
    if found is not None and stability is not None:
        terminal.write([found], stability)
    if picture is not None:
        bnkit.draw(network, picture, stability=found, equivalence=True)


def _arc(typed: str) -> tuple[str, str]:
    ends = [end.strip() for end in typed.split("->")]
    if len(ends) != 2 or not all(ends):
        raise BnkitError(f"Write an arc in quotes as 'parent->child', not {typed!r}.")
    return ends[0], ends[1]
