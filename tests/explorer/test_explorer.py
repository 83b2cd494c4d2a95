import http.client
import json
import socket
import sys
import webbrowser
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pandas as pd
import pytest

import bnkit
from tests.drawing.samples import chain, interacting, named, overlay

pytest.importorskip("flask", reason="the explore extra is not installed")

DARK_AND_WET = {"light": "dark", "road": "wet"}


class Explorer:
    """The page as a reader uses it. Every action waits for its answer."""

    def __init__(self, page):
        self.page = page

    def settle(self):
        self.page.wait_for_selector("body[aria-busy=false]")

    def click(self, target):
        (self.page.locator(target) if isinstance(target, str) else target).click()
        self.settle()

    def choose(self, id, label):
        self.page.select_option(id, label=label)
        self.settle()

    def box(self, variable):
        return self.page.locator(".variable", has=self.page.get_by_text(variable, exact=True))

    def toggle(self, variable, state):
        self.click(self.box(variable).locator(".row").get_by_text(state, exact=True))

    def all(self, selector):
        return self.page.locator(selector).all_text_contents()

    def bars(self):
        """{variable: {state: (percentage, change, share of the bar)}} as drawn."""
        return self.page.evaluate(
            """() => Object.fromEntries([...document.querySelectorAll(".variable")].map((box) => [
                box.querySelector("text").textContent,
                Object.fromEntries([...box.querySelectorAll(".row")].map((row) => {
                    const [state, ...numbers] = [...row.querySelectorAll("text")];
                    const [track, bar] = [...row.querySelectorAll("rect")].map((r) => r.getBBox());
                    const shown = [...numbers.map((n) => n.textContent), bar.width / track.width];
                    return [state.textContent, shown];
                })),
            ]))"""
        )

    def agrees_with(self, network, evidence):
        bars = self.bars()
        for variable in network.variables:
            prior = network.query(variable)
            for state, share in network.query(variable, evidence).items():
                percentage, change, length = bars[variable][str(state)]
                points = float(change.replace("−", "-").replace("·", "0"))
                assert float(percentage.strip("<>%")) == pytest.approx(100 * share, abs=0.1)
                assert points == pytest.approx(100 * (share - prior[state]), abs=0.051)
                assert length == pytest.approx(share, abs=1e-4)


@pytest.fixture
def visit(page):
    with ExitStack() as servers:

        def visit(thing):
            page.goto(servers.enter_context(bnkit.exploring(thing)))
            explorer = Explorer(page)
            explorer.settle()
            return explorer

        yield visit


@pytest.fixture(scope="module")
def graph():
    return overlay(interacting())


@pytest.fixture(scope="module")
def network():
    return bnkit.NaiveBayes().fit(interacting(), "sev").network_


@pytest.fixture(scope="module")
def address(graph):
    with bnkit.exploring(graph) as address:
        yield address


def fetch(address, path, body=None, **headers):
    with closing(http.client.HTTPConnection(urlsplit(address).netloc)) as connection:
        method = "GET" if body is None else "POST"
        connection.request(method, path, body, headers | {"Content-Type": "application/json"})
        response = connection.getresponse()
        return response.status, response.read()


def test_clicks_set_change_and_clear_evidence_and_the_bars_follow_query(visit, network):
    explorer = visit(network)
    explorer.agrees_with(network, {})
    for variable, state, evidence in [
        ("light", "dark", {"light": "dark"}),
        ("road", "wet", DARK_AND_WET),
        ("light", "day", {"light": "day", "road": "wet"}),
        ("road", "wet", {"light": "day"}),
    ]:
        explorer.toggle(variable, state)
        explorer.agrees_with(network, evidence)
        assert explorer.all(".observed text:first-of-type") == list(evidence.values())
    explorer.click("#clear")
    explorer.agrees_with(network, {})


@pytest.mark.parametrize("model", [bnkit.WeightedNaiveBayes(), bnkit.AODE()], ids=repr)
def test_a_classifier_is_explored_by_its_unweighted_network(visit, model):
    explorer = visit(model.fit(chain(7), "x0"))
    explorer.toggle("x3", "1")
    explorer.agrees_with(model.network_, {"x3": 1})
    assert explorer.page.locator("aside").get_by_text("unweighted network").is_visible()


def test_a_bin_can_be_evidence(visit):
    table = pd.DataFrame({"age": range(18, 78), "sev": ["slight"] * 40 + ["fatal"] * 20})
    network = bnkit.NaiveBayes(bins={"age": 3}).fit(table, "sev").network_
    explorer = visit(network)
    explorer.toggle("age", network.states("age")[-1])
    explorer.agrees_with(network, {"age": 77})


def test_a_state_without_a_bar_can_be_chosen_from_a_list(visit):
    table = pd.DataFrame({"make": [f"m{n}" for n in range(100)]})
    explorer = visit(bnkit.fit_network(table, []))
    explorer.toggle("make", "93 others")
    explorer.choose("#details select", "m77")
    assert explorer.bars()["make"]["m77"] == ["100.0%", "+99.0", 1]


def test_impossible_evidence_gets_a_message_and_changes_nothing(visit):
    network = bnkit.fit_network(pd.DataFrame({"u": [*"ab"], "v": [*"pq"]}), [("u", "v")], alpha=0)
    explorer = visit(network)
    explorer.toggle("u", "a")
    explorer.toggle("v", "q")
    assert explorer.all("#problem") == ["The evidence is impossible in this model: u = a, v = q."]
    explorer.agrees_with(network, {"u": "a"})
    explorer.toggle("v", "p")
    assert explorer.page.locator("#problem").is_hidden()


@pytest.mark.parametrize("place", ["#rule-list > button", "#canvas .rule"])
def test_clicking_a_rule_makes_it_the_evidence_and_lights_it(visit, graph, network, place):
    explorer = visit(graph)
    explorer.click("#drawsRules")
    explorer.click(explorer.page.locator(place, has_text="80.0%"))
    explorer.agrees_with(network, DARK_AND_WET)
    posterior = network.query("sev", DARK_AND_WET)["fatal"]
    assert explorer.all("#rule-list .lit .confidence") == ["80.0%", "22.5%", "22.5%"]
    assert explorer.all("#rule-list .lit .posterior") == [f"{posterior:.1%}"] * 3
    assert len(explorer.all("#canvas .rule.lit")) == 3


def test_filters_narrow_the_list_and_the_drawing(visit, graph):
    explorer = visit(graph)
    explorer.click("#drawsRules")
    explorer.choose("#outcome", "sev = fatal")
    assert explorer.all(".confidence") == ["80.0%", "22.5%", "22.5%"]
    explorer.choose("#length", "Up to 1")
    assert explorer.all(".confidence") == ["22.5%", "22.5%"]
    explorer.choose("#length", "Any")
    explorer.page.fill("#lift", "2")
    explorer.settle()
    assert explorer.all(".confidence") == ["80.0%"]
    assert len(explorer.all("#canvas .rule")) == 1


def test_a_name_opens_its_table_and_an_arc_its_strength(visit, crashes):
    explorer = visit(bnkit.fit_network(crashes, [("light", "sev")], alpha=0))
    explorer.click(explorer.box("sev").get_by_text("sev", exact=True))
    assert explorer.all("#details tr") == ["lightseriousslight", "dark75.0%25.0%", "day25.0%75.0%"]
    explorer.toggle("light", "day")
    assert explorer.all("#details tbody tr") == ["day25.0%75.0%"]
    explorer.click(".arc polygon")
    assert explorer.all("#details h2") == ["light → sev"]
    assert "0.19 bits" in explorer.all("#details p")[0]


def test_dragging_moves_the_picture_and_sets_no_evidence(visit, network):
    explorer = visit(network)
    row, mouse = explorer.page.locator(".row").first, explorer.page.mouse
    before = row.bounding_box()
    mouse.move(before["x"] + 5, before["y"] + 5)
    mouse.down()
    mouse.move(before["x"] + 55, before["y"] + 5, steps=5)
    mouse.up()
    explorer.settle()
    assert row.bounding_box()["x"] == pytest.approx(before["x"] + 50, abs=1)
    assert explorer.all("#evidence button") == []


def test_the_saved_view_is_the_picture_of_the_evidence(visit, graph):
    explorer = visit(graph)
    explorer.click("#drawsRules")
    explorer.toggle("light", "dark")
    with explorer.page.expect_download() as download:
        explorer.click("#save")
    expected = bnkit.draw(graph, evidence={"light": "dark"}).pipe(format="svg")
    assert download.value.path().read_bytes() == expected


def test_markup_in_a_label_stays_text_and_nothing_comes_from_elsewhere(page, visit):
    label, hosts = "<script>go()</script>", set()
    page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
    explorer = visit(overlay(named(label)))
    explorer.click("#drawsRules")
    explorer.click(page.locator("#rule-list > button", has_text=f"{label} = {label}"))
    explorer.choose("#selected", label)
    assert explorer.all("#evidence button") == [f"{label} = {label}"]
    assert explorer.all("#details h2") == [label]
    assert label in explorer.bars()[label]
    assert page.locator("body script").count() == 0
    assert hosts == {urlsplit(page.url).netloc}


def test_it_listens_on_loopback_and_refuses_another_host(address):
    assert urlsplit(address).hostname == "127.0.0.1"
    for path, body in [("/", None), ("/model", None), ("/static/dom.js", None), ("/beliefs", "{}")]:
        assert fetch(address, path, body)[0] == 200
        assert fetch(address, path, body, Host="other.invalid")[0] == 400


@pytest.mark.parametrize("path", ["/static/../server.py", "/static/%2e%2e/server.py", "/server.py"])
def test_it_serves_no_other_file(address, path):
    assert fetch(address, path)[0] == 404


@pytest.mark.parametrize(
    "view", [[], {"findings": {"9": 0}}, {"findings": {"0": -1}}, {"outcome": 7}, {"lift": "high"}]
)
def test_a_view_that_does_not_fit_gets_a_message(address, view):
    status, body = fetch(address, "/beliefs", json.dumps(view))
    assert (status, list(json.loads(body))) == (400, ["problem"])


def test_explore_announces_a_live_address_and_stops_at_an_interrupt(network, monkeypatch, capsys):
    opened = []

    def browse(address):
        opened.append((address, fetch(address, "/")[0]))
        raise KeyboardInterrupt

    monkeypatch.setattr(webbrowser, "open", browse)
    bnkit.explore(network)
    [(address, status)] = opened
    assert status == 200
    assert capsys.readouterr().err == f"Exploring at {address} (Ctrl+C stops it)\n"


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
