"""Serving one model's page, to one user of this computer."""

import secrets
import socket
import sys
import tempfile
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bnkit.errors import BnkitError
from bnkit.explorer.answers import Answers
from bnkit.files import explained

_FRAME = '<iframe src="{}" title="Explorer" width="100%" height="720" frameborder="0"></iframe>'
_REDIRECT = '<!doctype html><meta http-equiv="refresh" content="0; url={}">'

_in_notebook: dict[int | None, ExitStack] = {}  # the servers that outlive their cell, by port


def _announce(address: str) -> None:
    ending = "" if _notebook() else " (Ctrl+C stops it)"
    print(f"Exploring at {address}{ending}", file=sys.stderr, flush=True)


def explore(
    thing: Any,
    *,
    data: Any = None,
    counts: Any = None,
    port: int = 0,
    open_browser: bool = True,
    announce: Callable[[str], object] = _announce,
) -> None:
    """Serve a live page for a model, until interrupted.

    In a Jupyter notebook the page shows under the cell and the call returns at once. It is served
    until the kernel stops, or another is served at its port.

    Parameters
    ----------
    thing : network, classifier or combined Graph
    data : table or path, optional
        Rows with a column for each variable. Answers then come with their counts, and a change
        of arcs refits tables and is scored.
    counts : str, optional
        The column of `data` that says how many observations each row stands for.
    port : int
        0 is any free one.
    open_browser : bool
        Whether to show the page, in the browser or the notebook.
    announce : callable
        Gets the page's address once it answers. By default it is printed to standard error.

    Examples
    --------
    >>> import bnkit
    >>> bnkit.explore(bnkit.load("alarm.bif"), data="patients.csv")  # doctest: +SKIP
    """
    with ExitStack() as serving:
        _in_notebook.pop(port, ExitStack()).close()
        address = serving.enter_context(exploring(thing, data=data, counts=counts, port=port))
        with suppress(KeyboardInterrupt):
            announce(address)
            if notebook := _notebook():
                if open_browser:
                    notebook.display_pub.publish({"text/html": _FRAME.format(address)})
                _in_notebook[urlsplit(address).port] = serving.pop_all()
                return
            if open_browser:
                webbrowser.open(serving.enter_context(_private_link(address)))
            while True:
                time.sleep(3600)


@contextmanager
def exploring(thing: Any, *, data: Any = None, counts: Any = None, port: int = 0) -> Iterator[str]:
    """Serve the page from a thread for the length of a `with` block.

    Parameters
    ----------
    thing, data, counts, port
        As for `explore`.

    Returns
    -------
    context manager
        It gives the page's address, with the secret token that every question must carry.

    Examples
    --------
    >>> import bnkit
    >>> network = bnkit.make_network([], {"rain": {"yes": 0.2, "no": 0.8}})
    >>> with bnkit.exploring(network) as address:
    ...     print(address)
    http://127.0.0.1:.../?token=...
    """
    if find_spec("flask") is None:
        raise BnkitError("The explorer needs Flask; run: pip install 'bnkit[explore]'")
    if not (isinstance(port, int) and 0 <= port < 2**16):
        raise BnkitError(f"The port must be a whole number from 0 to 65535, not {port!r}.")
    from werkzeug.serving import WSGIRequestHandler, make_server

    from bnkit.explorer.app import LOOPBACK, app_for

    class Quiet(WSGIRequestHandler):
        def log_request(self, *arguments: Any) -> None:
            """A line for every click would fill the terminal."""

    token = secrets.token_hex(16)
    app = app_for(Answers(thing, data, counts), token)
    # Werkzeug ends the process if it cannot bind, so it is handed a socket that is bound.
    with explained("listen on", f"port {port}"), socket.create_server((LOOPBACK, port)) as bound:
        server = make_server(LOOPBACK, port, app, True, request_handler=Quiet, fd=bound.fileno())
        address = f"http://{LOOPBACK}:{bound.getsockname()[1]}/?token={token}"
    thread = threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True)
    thread.start()
    try:
        yield address
    finally:
        server.shutdown()
        thread.join()


@contextmanager
def _private_link(address: str) -> Iterator[str]:
    """A file that leads to the address. Other users can read a browser's command line."""
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "explorer.html")
        link.write_text(_REDIRECT.format(address))
        yield link.as_uri()


def _notebook() -> Any:
    """The shell of the Jupyter kernel that runs this, if one does."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None
