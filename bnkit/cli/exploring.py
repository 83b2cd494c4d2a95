"""The command that opens the live page."""

from pathlib import Path
from typing import Annotated

from typer import Option

import bnkit
from bnkit.cli.options import Counts, Model, Reading, reads_table


@reads_table
def explore(
    reading: Reading,
    model: Model,
    data: Annotated[
        Path | None,
        Option(metavar="FILE", help="A table, to count matching rows and to refit after edits."),
    ] = None,
    counts: Counts = None,
    port: Annotated[int, Option(help="The local port; 0 is any free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page in the browser.")] = True,
) -> None:
    """Open a web page on which to query and edit a network."""
    from bnkit.io.graphs import distribution_of

    thing = bnkit.load(model, encoding=reading.encoding)
    rows = data and reading.scan(data, model=distribution_of(thing).schema)
    bnkit.explore(thing, data=rows, counts=counts, port=port, open_browser=browser)
