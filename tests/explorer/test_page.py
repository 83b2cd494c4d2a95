"""Evidence, tables, the keyboard and the address."""

from urllib.parse import urlsplit

import pandas as pd
import pytest

import bnkit
from tests.drawing.samples import chain, named, overlay
from tests.explorer.reader import BOTH_BROWSERS, Explorer

PREFIX = "Vehicle was in collision with another road user while it was "


@BOTH_BROWSERS
def test_clicks_set_change_and_clear_evidence_and_the_bars_follow_query(visit, network):
    explorer = visit(network)
    assert explorer.bars().keys() == {*network.variables}
    for variable, state, evidence in [
        ("light", "dark", {"light": "dark"}),
        ("road", "wet", {"light": "dark", "road": "wet"}),
        ("light", "day", {"light": "day", "road": "wet"}),
        ("road", "wet", {"light": "day"}),
    ]:
        explorer.toggle(variable, state)
        explorer.agrees_with(network, evidence)
        assert explorer.all(".row[aria-pressed=true] text:first-of-type") == [*evidence.values()]
    explorer.click("#clear")
    explorer.agrees_with(network, {})


@pytest.mark.parametrize("model", [bnkit.WeightedNaiveBayes(), bnkit.AODE()], ids=repr)
def test_a_classifier_is_explored_by_its_unweighted_network(visit, model):
    explorer = visit(model.fit(chain(7), "x0"))
    explorer.search("x3 = 1")
    explorer.agrees_with(model.network_, {"x3": 1})
    assert explorer.in_view("#target h2") == ["x0 by the unweighted network"]


def test_a_bin_can_be_evidence(visit):
    table = pd.DataFrame({"age": range(18, 78), "sev": ["slight"] * 40 + ["fatal"] * 20})
    network = bnkit.NaiveBayes(bins={"age": 3}).fit(table, "sev").network_
    explorer = visit(network)
    explorer.toggle("age", network.states("age")[-1])
    explorer.agrees_with(network, {"age": 77})


def test_impossible_evidence_gets_a_message_and_changes_nothing(visit):
    network = bnkit.fit_network(pd.DataFrame({"u": [*"ab"], "v": [*"pq"]}), [("u", "v")], alpha=0)
    explorer = visit(network)
    explorer.toggle("u", "a")
    explorer.toggle("v", "q")
    assert explorer.all("#problem") == ["The evidence is impossible in this model: u = a, v = q."]
    explorer.agrees_with(network, {"u": "a"})
    explorer.toggle("v", "p")
    assert explorer.all("#problem", "hidden") == [True]


def test_a_state_without_a_bar_can_be_chosen_from_a_list(visit):
    explorer = visit(bnkit.fit_network(pd.DataFrame({"make": [f"m{n}" for n in range(100)]}), []))
    explorer.toggle("make", "93 others")
    explorer.click("#panel .bar", "m77")
    assert explorer.bars()["make"]["m77"] == ["100.0%", "+99.0", 1]


def test_fourteen_states_with_a_shared_prefix_differ_and_can_all_be_read(visit):
    endings = [f"turning {n}" if n % 2 else f"parked {n}" for n in range(14)]
    states = [PREFIX + ending for ending in endings]
    explorer = visit(bnkit.make_network([], {"move": dict.fromkeys(states, 1 / 14)}))
    assert [*explorer.bars()["move"]] == [f"…{ending}" for ending in endings]
    assert len(explorer.in_view(".row")) == 14
    explorer.search("move")
    assert explorer.all("#panel .bar > :first-child") == states


def test_a_mixtures_variable_lists_its_strongest_link_and_not_itself(visit, gb):
    explorer = visit(bnkit.AODE().fit(gb, "accident_severity"))
    explorer.search("speed_limit")
    names = explorer.all("#links b")
    assert (names[0], explorer.all("#links .strength")[0]) == ("urban_or_rural_area", "0.36 bits")
    assert sorted(names) == sorted(gb.columns.drop("speed_limit"))


def test_a_name_opens_its_table_and_an_arc_its_strength(visit, crashes):
    explorer = visit(bnkit.fit_network(crashes, [("light", "sev")], alpha=0))
    explorer.click(".variable > text", "sev")
    explorer.click("#open-table")
    assert explorer.all("tr") == ["lightseriousslight", "dark75.0%25.0%Edit", "day25.0%75.0%Edit"]
    explorer.search("light = day")
    assert explorer.all("tbody tr") == ["day25.0%75.0%Edit"]
    explorer.click("#close-table")
    explorer.click(".arc polygon")
    assert explorer.all("#panel h2") == ["light → sev"]
    assert "0.19 bits" in explorer.all("#panel p")[0]


@BOTH_BROWSERS
@pytest.mark.parametrize(("file", "name"), [("alarm", "CATECHOL"), ("hepar2", "bilirubin")])
def test_a_table_shows_its_probabilities_beside_their_parents(visit, data, file, name):
    network = bnkit.load(data / f"networks/bnlearn/{file}.bif")
    explorer, cpt = visit(network), network.cpt(name)
    explorer.search(name)
    explorer.click("#open-table")
    row = [*map(str, cpt.index[9]), *(f"{share:.1%}" for share in cpt.iloc[9]), "Edit"]
    assert explorer.in_view("tbody tr:nth-child(10) > *") == row


def test_long_labels_leave_room_for_a_tables_rows(visit):
    columns = {f"{PREFIX}seen by witness {n}": [PREFIX + "parked", PREFIX * 3] for n in range(6)}
    *parents, child = columns
    explorer = visit(bnkit.fit_network(pd.DataFrame(columns), [(own, child) for own in parents]))
    explorer.search("witness 5")
    explorer.click("#open-table")
    assert len(explorer.in_view("tbody tr")) >= 8
    assert len(explorer.in_view("tbody tr:first-child .share")) == 2


def test_a_second_click_clears_a_state_however_the_chips_wrap(visit):
    columns = {f"{PREFIX[:30]} {n}": ["yes", "no"] for n in range(8)}
    explorer = visit(bnkit.fit_network(pd.DataFrame(columns), []))
    for count, name in enumerate(columns):
        place = explorer.aim(f'.row[aria-label^="{name} = yes"]')
        for expected in (count + 1, count, count + 1):
            explorer.page.mouse.click(*place)
            explorer.settle()
            assert explorer.evidence == [f"{own} = yes" for own in columns][:expected]


def test_a_double_click_clears_a_state_that_shares_its_row(visit):
    shares = [n / 435 for n in range(30)]
    tables = {"side": [0.9, 0.1], "make": [shares[::-1], shares]}
    explorer = visit(bnkit.make_network([("side", "make")], tables))
    explorer.toggle("side", 1)
    place = explorer.aim('.row[aria-label^="make = 25:"]')
    for count in (1, 2):
        explorer.page.mouse.move(*place)
        explorer.page.mouse.down(click_count=count)
        explorer.page.mouse.up(click_count=count)
        explorer.settle()
    assert explorer.evidence == ["side = 1"]


def test_dragging_moves_the_picture_and_sets_no_evidence(visit, network):
    explorer = visit(network)
    (x, y), mouse = explorer.aim(".row"), explorer.page.mouse
    mouse.move(x, y)
    mouse.down()
    mouse.move(x + 50, y, steps=5)
    mouse.up()
    explorer.settle()
    assert explorer.aim(".row")[0] == pytest.approx(x + 50, abs=1)
    assert explorer.evidence == []


@BOTH_BROWSERS
def test_the_keyboard_alone_pans_sets_evidence_picks_an_arc_and_keeps_its_place(visit, causal):
    explorer = visit(causal)

    def tab_to(selector):
        for _ in range(60):
            explorer.type("", "Tab")
            if explorer.all(f"{selector}:focus"):
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to("#canvas")
    x, y = explorer.aim(".row")
    explorer.type("", "ArrowRight")
    assert explorer.aim(".row") == pytest.approx([x - 80, y], abs=1)
    tab_to(".row")
    explorer.type("", "Enter")
    assert explorer.evidence == ["age = young"]
    assert explorer.all(":focus", "ariaLabel") == ["age = young: 100.0%"]
    tab_to(".arc")
    explorer.type("", "Enter")
    assert explorer.all("#panel h2") == ["age → speed"]
    explorer.type("/")
    tab_to("#evidence button")
    explorer.type("", "Enter")
    assert explorer.evidence == []
    assert explorer.all(":focus", "id") == ["evidence"]


def test_a_narrow_window_shows_what_a_click_did(page, visit, causal):
    page.set_viewport_size({"width": 420, "height": 768})
    explorer = visit(causal)
    explorer.toggle("age", "young")
    assert explorer.in_view("#evidence button") == ["age = young"]
    assert explorer.in_view("#moved b") == ["speed", "harm"]
    assert page.evaluate("document.documentElement.scrollWidth") == 420
    assert explorer.smallest_text >= 10


@BOTH_BROWSERS
def test_a_reload_a_return_and_a_bookmark_give_the_same_view(visit, graph):
    explorer = visit(graph)
    explorer.toggle("light", "dark")
    explorer.choose("#outcome", "fatal")
    explorer.click("#lift")
    explorer.type("1.5")
    explorer.click("#drawsRules")

    def seen():
        explorer.settle()
        controls = explorer.all("#outcome, #lift", "value"), explorer.all("#drawsRules", "checked")
        return explorer.evidence, controls, explorer.all("#rule-list > *, .rule"), explorer.bars()

    before, bookmark = seen(), explorer.address
    assert before[:2] == (["light = dark"], (["fatal", "1.5"], [True]))
    explorer.page.reload()
    assert seen() == before
    explorer.page.goto("about:blank")
    explorer.back()
    assert seen() == before
    explorer.page.goto("about:blank")
    explorer.open(bookmark)
    assert seen() == before


@BOTH_BROWSERS
def test_back_undoes_one_step_with_its_controls(visit, graph, network):
    explorer = visit(graph)
    rules = explorer.all(".confidence")
    explorer.toggle("light", "dark")
    explorer.choose("#outcome", "fatal")
    assert explorer.all(".confidence") != rules
    explorer.back()
    assert (explorer.all("#outcome", "value"), explorer.all(".confidence")) == (["Any"], rules)
    explorer.agrees_with(network, {"light": "dark"})
    explorer.back()
    explorer.agrees_with(network, {})


def test_the_address_holds_the_camera(page, visit, causal):
    explorer = visit(causal)
    explorer.click("#zoom-out")
    page.wait_for_url("**camera*")
    place = page.locator(".row").first.bounding_box()
    page.reload()
    explorer.settle()
    assert page.locator(".row").first.bounding_box() == pytest.approx(place, abs=1)


def test_a_damaged_address_opens_the_model_afresh(page, visit, network):
    explorer = visit(network)
    explorer.toggle("light", "dark")
    damaged = explorer.address[:-4]
    page.goto("about:blank")
    assert "damaged" in explorer.open(damaged).all("#problem")[0]
    explorer.agrees_with(network, {})


def test_an_old_tab_reloads_when_another_model_takes_its_port(browser, network, causal):
    with browser.new_context() as context:
        old, stranger = Explorer(context.new_page()), Explorer(browser.new_page())
        with bnkit.exploring(network) as first:
            old.open(first).toggle("light", "dark")
        with bnkit.exploring(causal, port=urlsplit(first).port) as second:
            Explorer(context.new_page()).open(second)
            old.page.mouse.click(*old.aim(".row"))
            old.page.wait_for_url(second)
            old.settle()
            assert "another model" in old.all("#problem")[0]
            assert old.bars().keys() == {*causal.variables}
            old.agrees_with(causal, {})
            # A browser that was never given the new token learns nothing.
            assert "out of date" in stranger.open(first).all("#problem")[0]
            assert stranger.bars() == {}
            stranger.page.close()


def test_markup_in_a_label_stays_text_and_nothing_comes_from_elsewhere(page, visit):
    label, hosts = "<script>go()</script>", set()
    page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
    explorer = visit(overlay(named(label)))
    explorer.click("#drawsRules")
    explorer.click("#rule-list > button", f"{label} = {label}")
    explorer.search(label)
    explorer.click("#open-table")
    assert explorer.evidence == [f"{label} = {label}"]
    assert explorer.all("#panel h2, #table h2") == [label] * 2
    assert label in explorer.bars()[label]
    assert explorer.all("body script") == []
    assert hosts == {urlsplit(page.url).netloc}
