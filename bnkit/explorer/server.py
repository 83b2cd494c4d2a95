"""Serving one model's page, to this computer alone."""

import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from bnkit.errors import BnkitError
from bnkit.explorer.answers import Answers, Json, View
from bnkit.files import explained

if TYPE_CHECKING:
    import flask

_LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # the next model may be served at the same address
}


def _announce(address: str) -> None:
    print(f"Exploring at {address} (Ctrl+C stops it)", file=sys.stderr, flush=True)


def explore(
    thing: Any,
    *,
    port: int = 0,
    open_browser: bool = True,
    announce: Callable[[str], object] = _announce,
) -> None:
    """Serve a live page for a network, a classifier or a combined Graph, until interrupted.

    Port 0 is any free one. `announce` gets the page's address once it answers, and by default
    prints it to standard error.
    """
    with exploring(thing, port=port) as address, suppress(KeyboardInterrupt):
        announce(address)
        if open_browser:
            webbrowser.open(address)
        while True:
            time.sleep(3600)


@contextmanager
def exploring(thing: Any, *, port: int = 0) -> Iterator[str]:
    """Serve the page from a thread for the length of a `with` block, and give its address."""
    if find_spec("flask") is None:
        raise BnkitError("The explorer needs Flask; run: pip install 'bnkit[explore]'")
    if not (isinstance(port, int) and 0 <= port < 2**16):
        raise BnkitError(f"The port must be a whole number from 0 to 65535, not {port!r}.")
    from werkzeug.serving import WSGIRequestHandler, make_server

    class Quiet(WSGIRequestHandler):
        def log_request(self, *arguments: Any) -> None:
            """A line for every click would fill the terminal."""

    app = _app(Answers(thing))
    # Werkzeug ends the process if it cannot bind, so it is handed a socket that is bound.
    with explained("listen on", f"port {port}"), socket.create_server((_LOOPBACK, port)) as bound:
        server = make_server(_LOOPBACK, port, app, True, request_handler=Quiet, fd=bound.fileno())
        address = f"http://{_LOOPBACK}:{bound.getsockname()[1]}/"
    thread = threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True)
    thread.start()
    try:
        yield address
    finally:
        server.shutdown()
        thread.join()


def _app(answers: Answers) -> "flask.Flask":
    import flask

    app = flask.Flask(__name__)
    # Another Host is a site whose name was pointed at this computer, to read the model.
    app.config.update(TRUSTED_HOSTS=[_LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=2**20)
    app.add_url_rule("/", "page", lambda: app.send_static_file("index.html"))
    app.add_url_rule("/model", "model", answers.model)

    @app.post("/<any(picture, beliefs, snapshot):question>")
    def answer(question: str) -> tuple[Json, int]:
        try:
            return getattr(answers, question)(View.from_json(flask.request.get_json())), 200
        except BnkitError as error:
            return {"problem": str(error)}, 400
        except (AttributeError, IndexError, TypeError, ValueError):
            return {"problem": "That view does not fit this model; reload the page."}, 400

    @app.after_request
    def secure(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    return app
