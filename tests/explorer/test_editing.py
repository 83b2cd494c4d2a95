import numpy as np
import pytest

import bnkit
from bnkit.explorer.answers import Answers
from bnkit.explorer.view import View
from tests.drawing.samples import interacting
from tests.explorer.reader import BOTH_BROWSERS


def arcs(explorer):
    return {tuple(label.split()[2::2]) for label in explorer.all(".arc", "ariaLabel")}


def edit_arc(explorer, parent, child, button):
    explorer.click(f'.arc[aria-label="Arrow from {parent} to {child}"] polygon')
    explorer.click(button)


def add_arc(explorer, parent, child):
    explorer.search(child)
    explorer.choose("#other", parent)
    explorer.click("#add-parent")


def saved(explorer, folder, suffix):
    explorer.click("#tab-edits")
    download = explorer.download(f"#save-{suffix}")
    download.save_as(folder / download.suggested_filename)
    return bnkit.load(folder / f"edited-network.{suffix}")


def answer(thing, *edits, data=None):
    return Answers(thing, data).answer(View.from_json({"edits": edits}))


@BOTH_BROWSERS
def test_arcs_are_added_reversed_and_removed_and_each_edit_is_undone(visit, causal):
    explorer = visit(causal)
    explorer.toggle("speed", "fast")
    add_arc(explorer, "light", "harm")
    assert arcs(explorer) == {*causal.edges, ("light", "harm")}
    edit_arc(explorer, "age", "speed", "#reverse")
    assert ("speed", "age") in arcs(explorer) - {*causal.edges}
    explorer.agrees_with(causal, {"speed": "fast"})  # the reversed graph is equivalent
    explorer.click("#undo")
    edit_arc(explorer, "age", "harm", "#remove")
    explorer.page.reload()
    explorer.settle()
    explorer.agrees_with(causal.without_arc("age", "harm"), {"speed": "fast"})
    explorer.click("#undo")
    explorer.click("#undo")
    assert arcs(explorer) == {*causal.edges}
    explorer.agrees_with(causal, {"speed": "fast"})


@BOTH_BROWSERS
def test_a_row_is_edited_and_the_cells_that_are_left_are_rescaled(visit, causal):
    explorer = visit(causal)
    explorer.click("#pin")
    explorer.search("light")
    explorer.click("#open-table")
    explorer.click("td button")
    explorer.type("40", "Enter")
    assert explorer.all("td.share") == ["40.0%", "20.0%", "40.0%"]
    explorer.agrees_with(causal.with_cpt("light", [0.4, 0.2, 0.4]), {}, causal.beliefs())


@pytest.mark.parametrize("suffix", ["json", "bif"])
def test_the_edited_network_is_saved_as_a_new_file(visit, causal, tmp_path, suffix):
    explorer = visit(causal)
    explorer.search("harm", "age = old")  # which picks the table's last two rows
    explorer.click("#open-table")
    explorer.click("td button", nth=1)
    explorer.type("5", "Enter")
    expected = causal.cpt("harm")
    expected.loc["old", "slow"] = [0.05, 0.95]
    result = saved(explorer, tmp_path, suffix)
    assert result.dag == causal.dag
    assert result.tables == pytest.approx(causal.with_cpt("harm", expected).tables)


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_with_data_answers_are_counted_and_edits_are_refitted_and_scored(
    visit, causal, tmp_path, gaps
):
    table = causal.sample(3000, seed=0)
    table["speed"] = table["speed"].mask(np.random.default_rng(0).random(3000) < gaps)
    explorer = visit(causal, data=table)
    explorer.toggle("age", "old")
    explorer.search("speed")
    old = table.loc[table["age"] == "old", "speed"]
    fast, known = (old == "fast").sum(), old.count()
    assert explorer.all("#matching") == [f"{len(old):,} of 3,000 rows match"]
    assert explorer.all(".count")[0] == f"{fast:,} of {known:,} rows, {fast / known:.1%}"

    edit_arc(explorer, "age", "harm", "#remove")
    dag = causal.dag.without_arc("age", "harm")
    gain = bnkit.graph_score(table, dag) - bnkit.graph_score(table, causal)
    assert explorer.all("#last-edit") == [f"Removed age → harm: BIC −{round(-gain, 1):g}"]
    result, fitted = saved(explorer, tmp_path, "json"), bnkit.fit_network(table, dag)
    assert result.cpt("harm").to_numpy() == pytest.approx(fitted.cpt("harm").to_numpy(), abs=1e-4)
    assert result.cpt("speed").equals(causal.cpt("speed"))
    explorer.click("#refit")
    explorer.agrees_with(fitted, {"age": "old"})
    explorer.click("#intervene")
    explorer.toggle("speed", "fast")
    assert explorer.all("#matching") == ["No rows can show an intervention"]


def test_an_edited_classifiers_rules_are_beside_the_edited_network(visit, graph):
    explorer = visit(graph, data=interacting())
    add_arc(explorer, "light", "road")
    explorer.click("#tab-rules")
    explorer.click("#drawsRules")
    shares = [[float(s[:-1]) for s in explorer.all(own)] for own in (".confidence", ".posterior")]
    assert shares[1] == pytest.approx(shares[0], abs=1)  # the full graph misses no interaction
    assert "issed" not in explorer.all("body")[0]


def test_counts_stand_for_rows(causal):
    table = causal.sample(500, seed=0)
    view = View.from_json({"findings": {0: 1}, "edits": [{"kind": "add", "parent": 3, "child": 0}]})
    whole = Answers(causal, table).answer(view)
    counted = Answers(causal, table.value_counts().reset_index(), "count").answer(view)
    assert counted["matching"] == whole["matching"] == (table["age"] == "old").sum()
    assert counted["steps"][0]["gain"] == pytest.approx(whole["steps"][0]["gain"])


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"kind": "reverse", "parent": 0, "child": 2}, "cycle"),
        ({"kind": "add", "parent": 2, "child": 0}, "cycle"),
        ({"kind": "remove", "parent": 3, "child": 0}, "no arc"),
        ({"kind": "row", "child": 3, "percents": {0: 70, 1: 40}}, "these sum to 110.0%"),
        ({"kind": "row", "child": 0, "percents": {0: 10, 1: 10}}, "these sum to 20.0%"),
        ({"kind": "row", "child": 0, "percents": {0: -10}}, "zero or more"),
        ({"kind": "refit"}, "no data"),
    ],
)
def test_a_bad_edit_is_one_sentence(causal, edit, message):
    with pytest.raises(bnkit.BnkitError, match=message):
        answer(causal, edit)


def test_the_longest_run_of_edits_opens_and_a_longer_one_is_refused(causal):
    edits = [{"kind": "row", "percents": {0: n / 4}} for n in range(201)]
    assert len(answer(causal, *edits[:200])["steps"]) == 200
    with pytest.raises(bnkit.LimitError, match="200 edits"):
        answer(causal, *edits)


def test_data_that_lack_a_variable_are_refused(causal):
    with pytest.raises(bnkit.BnkitError, match="lack some of the variables: 'harm'"):
        answer(causal, data=causal.sample(50, seed=0).drop(columns="harm"))
