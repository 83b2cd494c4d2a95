"""The page's routes, and who may use them."""

import secrets
from typing import Any

import flask

from bnkit.errors import BnkitError, ImpossibleEvidenceError
from bnkit.explorer.answers import FORMATS, Answers
from bnkit.explorer.view import Json, View

LOOPBACK = "127.0.0.1"
_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",  # the next model may be served at the same port
}


def app_for(answers: Answers, token: str) -> flask.Flask:
    app = flask.Flask(__name__)
    # Another Host is a site whose name was pointed at this computer, to read the model.
    app.config.update(TRUSTED_HOSTS=[LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=2**20)

    def has_token() -> bool:
        return secrets.compare_digest(flask.request.args.get("token", "").encode(), token.encode())

    def view() -> View:
        return View.from_json(flask.request.get_json())

    @app.before_request
    def guard() -> tuple[Json, int] | None:
        """The page's own files hold nothing of the model. Everything else needs the token."""
        if flask.request.endpoint in (None, "page", "static") or has_token():
            return None
        return {"problem": "This address lacks the explorer's token."}, 403

    @app.get("/")
    def page() -> flask.Response:
        response = flask.send_file("static/index.html", conditional=False)
        response.status_code = 200 if has_token() else 403
        return response

    @app.get("/model")
    def model() -> Json:
        return answers.model

    @app.post("/answer")
    def answer() -> Json:
        return answers.answer(view(), flask.request.args.get("shown"))

    @app.post("/view.svg")
    def picture() -> flask.Response:
        return flask.Response(answers.picture_file(view()), mimetype="application/octet-stream")

    @app.post(f"/edited-network.<any({', '.join(FORMATS)}):format>")
    def network(format: str) -> flask.Response:
        content = answers.network_file(view(), format)
        return flask.Response(content, mimetype="application/octet-stream")

    @app.errorhandler(BnkitError)
    def refuse(error: BnkitError) -> tuple[Json, int]:
        # That the evidence is impossible is an answer, and no fault of the question.
        return {"problem": str(error)}, 200 if isinstance(error, ImpossibleEvidenceError) else 400

    def misfit(_: Any) -> tuple[Json, int]:
        return {"problem": "That view does not fit this model."}, 400

    for kind in (AttributeError, IndexError, OverflowError, TypeError, ValueError):
        app.register_error_handler(kind, misfit)

    @app.after_request
    def secure(response: flask.Response) -> flask.Response:
        # Only a page that knows the token, such as a notebook, may put this one in a frame.
        framing = "" if has_token() else "; frame-ancestors 'none'"
        response.headers.update(_HEADERS | {"Content-Security-Policy": _POLICY + framing})
        return response

    return app
