"""Commands that use a saved model."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import bnkit
from bnkit.cli import terminal
from bnkit.cli.options import (
    Encoding,
    File,
    Model,
    Reading,
    Scheduler,
    TableOut,
    cluster,
    reads_table,
)
from bnkit.errors import BnkitError
from bnkit.files import require_not_input

if TYPE_CHECKING:
    import pandas as pd

    from bnkit.data.source import Source
    from bnkit.data.variable import Variable

_RUN_ROWS = 2**17  # turned into text at once


@reads_table
def predict(
    reading: Reading,
    model: Model,
    file: File,
    out: TableOut = None,
    keep: Annotated[
        list[str] | None, Option(metavar="COL", help="Copy a column, such as an id. Repeatable.")
    ] = None,
    balanced: Annotated[
        bool, Option("--balanced", help="Decide as if the classes were equally common.")
    ] = False,
    scheduler: Scheduler = None,
) -> None:
    """Write each row's predicted class and class probabilities."""
    terminal.check_table_output(out, model, file)
    classifier = bnkit.load(model)
    if not hasattr(classifier, "predict_proba"):
        raise BnkitError(f"{model} holds no classifier; `bnkit fit` makes one.")
    if among := classifier.network_.schema[0].reader.among:
        terminal.tell(f"Note: The model is for rows where {among}; every row is scored as one.")
    if balanced:
        classifier.costs = "balanced"
    with cluster(scheduler) as on_dask:
        source = reading.scan(file, on_dask, classifier.network_.schema).every_row
        terminal.write(_predictions(classifier, source, keep or []), out)


def _predictions(classifier: Any, source: "Source", keep: list[str]) -> "Iterator[pd.DataFrame]":
    import pandas as pd

    from bnkit.labels import plain

    names = [source.column(name) for name in keep]
    copies = source.parts.map(lambda batch: {name: batch[name].cells() for name in names})
    headings = [f"P({plain(label)})" for label in classifier.classes_]
    for probabilities, cells in zip(classifier.probabilities_by_part(source), copies):
        result = pd.DataFrame(probabilities, columns=headings)
        result.insert(0, "predicted", classifier.decide(probabilities))
        result = pd.concat([pd.DataFrame(cells, result.index), result], axis=1)
        for start in range(0, max(len(result), 1), _RUN_ROWS):
            yield result.iloc[start : start + _RUN_ROWS]


def query(
    model: Model,
    variable: Annotated[str, Argument(help="The variable to ask about.")],
    evidence: Annotated[
        list[str] | None,
        Argument(metavar="[NAME=STATE]...", help="The evidence, such as speed_limit=60."),
    ] = None,
    do: Annotated[
        list[str] | None,
        Option(metavar="NAME=STATE", help="Intervene, taking the arcs as causes. Repeatable."),
    ] = None,
    data: Annotated[
        Path | None, Option(metavar="FILE", help="Also count this table's rows that match.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Print a variable's probabilities given some evidence.

    They come from the model's network, without any attribute weights.
    """
    from bnkit.io.graphs import distribution_of

    network = distribution_of(bnkit.load(model, encoding=encoding))
    if do:
        if len(network.members) > 1:
            raise BnkitError(f"{model} holds a mixture of networks, whose arcs cannot be causes.")
        network = network.members[0].do(_findings(do, network.schema))
    known = _findings(evidence or [], network.schema)
    posterior = network.query(variable, known)
    tallies = [""] * len(posterior)
    if data is not None:
        from bnkit.analysis.scenarios import matching_counts

        if do:
            raise BnkitError("--data counts what was seen, so it does not go with --do.")
        (counts,) = matching_counts(network, variable, [known], data)
        tallies = [f"  {count:,.0f} of {counts.sum():,.0f} matching rows" for count in counts]
    width = max(len(str(state)) for state in posterior.index)
    for (state, probability), tally in zip(posterior.items(), tallies):
        terminal.show(f"{state!s:<{width}}  {probability:.6f}{tally}")


def draw(
    models: Annotated[
        list[Path], Argument(metavar="MODEL...", help="Models, rules or graphs, to overlay.")
    ],
    out: Annotated[Path, Option(metavar="PICTURE", help="A .svg, .png, .pdf or .dot file.")],
    rules: Annotated[
        int | None, Option(min=0, help="The top rules to show for each class.")
    ] = None,
    evidence: Annotated[
        list[str] | None, Option(metavar="NAME=STATE", help="Show beliefs given this. Repeatable.")
    ] = None,
    equivalence: Annotated[
        bool, Option("--equivalence", help="No arrowhead where data cannot tell the direction.")
    ] = False,
    encoding: Encoding = None,
) -> None:
    """Draw saved graphs, models and rules in one picture."""
    from bnkit.io.graphs import distribution_of

    require_not_input([out], models)
    things = [bnkit.load(path, encoding=encoding) for path in models]
    thing = things[0] if len(things) == 1 else bnkit.combine(*things)
    findings = _findings(evidence, distribution_of(thing).schema) if evidence else None
    bnkit.draw(thing, out, rules=rules, evidence=findings, equivalence=equivalence)


def convert(
    source: Annotated[Path, Argument(metavar="IN", help="The file to read.")],
    target: Annotated[
        Path, Argument(metavar="OUT", help="The file to write; its suffix gives the format.")
    ],
    unweighted: Annotated[
        bool,
        Option(
            "--unweighted",
            help="Write only a classifier's plain network, without weights or rules.",
        ),
    ] = False,
    encoding: Encoding = None,
) -> None:
    """Convert a saved model to another tool's format, or back.

    The formats are .json, .bif, .xmlbif, .net, .xdsl and .dsc, and .graphml for writing only.
    """
    from bnkit.io.graphs import distribution_of

    require_not_input([target], [source])
    thing = bnkit.load(source, encoding=encoding)
    bnkit.save(distribution_of(thing) if unweighted else thing, target)


def _findings(typed: list[str], schema: "Sequence[Variable]") -> dict[str, Any]:
    """NAME=STATE pairs. Either side may hold an equals sign too."""
    from bnkit.labels import Lookup
    from bnkit.network.evidence import evidence_names

    names = list(evidence_names(schema))
    lookup, findings = Lookup(names), {}
    for entry in typed:
        splits = [(entry[:at], entry[at + 1 :]) for at, mark in enumerate(entry) if mark == "="]
        if not splits:
            raise BnkitError(f"Evidence is written NAME=STATE, not {entry!r}.")
        typed_name, state = next((s for s in splits if lookup.find(s[0]) is not None), splits[0])
        name = names[lookup.require(typed_name, "variable")]
        if name in findings:
            raise BnkitError(f"The evidence names {name!r} twice.")
        findings[name] = state
    return findings
