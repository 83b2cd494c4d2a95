"""The command that opens the live page."""

from typing import Annotated

from typer import Option

import bnkit
from bnkit.cli.options import Encoding, Model


def explore(
    model: Model,
    port: Annotated[int, Option(help="The local port; 0 is any free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page in the browser.")] = True,
    encoding: Encoding = None,
) -> None:
    """Open a live page: click a state, and watch the beliefs and rules respond."""
    bnkit.explore(bnkit.load(model, encoding=encoding), port=port, open_browser=browser)
