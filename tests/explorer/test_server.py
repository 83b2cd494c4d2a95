import http.client
import json
import re
import socket
import sys
import threading
import webbrowser
from contextlib import closing
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

import bnkit
from bnkit.explorer import server
from tests.explorer.reader import Explorer

PRIVATE = [("/", None), ("/model", None)]
PRIVATE += [(path, "{}") for path in ("/answer", "/view.svg", "/edited-network.json")]


@pytest.fixture(scope="module")
def address(graph):
    with bnkit.exploring(graph) as address:
        yield address


def fetch(address, path, body=None, query=None, **headers):
    _, host, _, own_query, _ = urlsplit(address)
    with closing(http.client.HTTPConnection(host)) as connection:
        method, url = "GET" if body is None else "POST", f"{path}?{query or own_query}"
        connection.request(method, url, body, headers | {"Content-Type": "application/json"})
        response = connection.getresponse()
        return SimpleNamespace(
            status=response.status, body=response.read(), headers=response.headers
        )


@pytest.mark.parametrize(("path", "body"), PRIVATE)
def test_it_answers_only_on_loopback_to_its_own_host_and_token(address, path, body):
    assert urlsplit(address).hostname == "127.0.0.1"
    assert fetch(address, path, body).status == 200
    assert fetch(address, path, body, Host="other.invalid").status == 400
    for query in ("none=", "token=", "token=%C3%A9", f"token={'0' * 32}"):
        refusal = fetch(address, path, body, query)
        assert refusal.status == 403
        assert b"fatal" not in refusal.body
        assert "frame-ancestors 'none'" in refusal.headers["Content-Security-Policy"]


def test_each_server_has_its_own_long_token(address, network):
    with bnkit.exploring(network) as other:
        assert re.fullmatch("token=[0-9a-f]{32}", urlsplit(other).query)
        assert fetch(address, "/model", query=urlsplit(other).query).status == 403


@pytest.mark.parametrize("path", ["/static/../server.py", "/static/%2e%2e/server.py", "/server.py"])
def test_it_serves_no_other_file(address, path):
    assert fetch(address, path).status == 404


@pytest.mark.parametrize(
    "view",
    [
        *([], {"findings": {"9": 0}}, {"findings": {"0": -1}}, {"findings": {"0": 2}}),
        *({"outcome": 7, "tab": "rules"}, {"lift": "high"}, {"target": 9}, {"scope": "wide"}),
        *({"pinned": {"interventions": {"0": 5}}}, {"edits": [{"kind": "row", "row": 9}]}),
    ],
)
def test_a_view_that_does_not_fit_gets_a_message(address, view):
    refusal = fetch(address, "/answer", json.dumps(view))
    assert (refusal.status, list(json.loads(refusal.body))) == (400, ["problem"])


def test_the_command_opens_a_private_link_and_stops_at_an_interrupt(run, causal, page, monkeypatch):
    bnkit.save(causal, "model.bif")
    causal.sample(300, seed=0).value_counts().reset_index().to_csv("rows.csv", index=False)
    seen = {}

    def browse(link):
        folder = Path(url2pathname(urlsplit(link).path)).parent
        page.goto(link)
        page.wait_for_selector("#matching")
        seen.update(link=link, mode=folder.stat().st_mode, text=page.inner_text("#matching"))
        raise KeyboardInterrupt

    monkeypatch.setattr(webbrowser, "open", browse)
    outcome = run("explore model.bif --data rows.csv --counts count")
    assert (outcome.code, outcome.err) == (0, f"Exploring at {page.url} (Ctrl+C stops it)\n")
    assert seen["text"] == "300 of 300 rows match"
    assert "token" not in seen["link"]
    assert seen["mode"] & 0o077 == 0


def test_in_a_notebook_it_shows_under_the_cell_and_returns(page, causal, tmp_path, monkeypatch):
    outputs, addresses = [], []
    shell = SimpleNamespace(kernel=None, display_pub=SimpleNamespace(publish=outputs.append))
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    bnkit.explore(causal, announce=addresses.append)
    port = urlsplit(addresses[0]).port
    bnkit.explore(causal, port=port)  # as when the cell is run again
    (tmp_path / "index.html").write_text(
        '<link rel="icon" href="data:,">' + outputs[1]["text/html"]
    )
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as notebook, server._in_notebook.pop(port):
        threading.Thread(target=notebook.handle_request, daemon=True).start()
        page.goto(f"http://127.0.0.1:{notebook.server_port}/")
        page.frame_locator("iframe").locator(".row").first.click()
        explorer = Explorer(page.frames[1])
        explorer.settle()
        explorer.agrees_with(causal, {"age": "young"})


def test_a_busy_or_impossible_port_is_one_sentence(network):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        with pytest.raises(bnkit.BnkitError, match=f"Cannot listen on port {port}"):
            bnkit.explore(network, port=port)
    with pytest.raises(bnkit.BnkitError, match="from 0 to 65535"):
        bnkit.explore(network, port=70_000)


def test_rules_alone_cannot_be_explored(crashes):
    with pytest.raises(bnkit.BnkitError, match="no network"):
        bnkit.explore(bnkit.mine_rules(crashes, "sev"))


def test_without_flask_it_says_what_to_install(network, monkeypatch):
    monkeypatch.setitem(sys.modules, "flask", None)
    with pytest.raises(bnkit.BnkitError, match=r"bnkit\[explore\]"):
        bnkit.explore(network)
