"""The command line: arguments in, messages out. Each command imports only what it uses."""

import atexit
import gc
import os
import sys

import typer

from bnkit.cli import discovery, effects, exploring, learning, mining, models, studies, terminal
from bnkit.errors import BnkitError

app = typer.Typer(
    help="Find and predict what goes with an outcome in a table, by Bayesian networks and "
    "association rules. To start, run `bnkit demo`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    *(studies.demo, studies.analyze, effects.effect, studies.stats19),
    *(learning.fit, mining.rules, discovery.learn),
    *(models.predict, models.query, models.draw, models.convert, exploring.explore),
):
    app.command()(command)


def _spare_address_space() -> None:
    """Arrow's own allocator reserves 1 GB at the start, which counts against `ulimit -v`."""
    if sys.platform != "win32":
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def _spare_collections() -> None:
    """The libraries' many objects live to the end, and searching them for garbage takes 0.4 s."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def main(arguments: list[str] | None = None) -> None:
    _spare_address_space()
    _spare_collections()
    try:
        with terminal.reporting():
            app(arguments, prog_name="bnkit")
    except BnkitError as error:
        terminal.fail(str(error))
    except MemoryError:
        terminal.fail("There is not enough memory; use fewer columns, or higher thresholds.")
    except OSError as error:  # such as a full disk behind standard output
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        terminal.fail(f"{error.strerror or error}.")
