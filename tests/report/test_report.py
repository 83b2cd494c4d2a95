import errno
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bnkit
from bnkit.datasets.demo import DEMO_NOTE
from bnkit.report import findings

NAMES = ["report.html", "model.json", "rules.csv", "graph.json", "graph.svg", "summary.json"]
NAMES += ["tables.xlsx", "study.toml"]
SCRIPT = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def study():
    """A rare class, hostile labels, and an interaction of three columns that no tree can hold."""
    random, rows = np.random.default_rng(0), 6000
    table = pd.DataFrame({name: random.choice(["on", "off"], rows) for name in "abcd"})
    table["=1+1"] = random.choice([SCRIPT, "=2+2", "大雨"], rows)
    is_odd = (table[["a", "b", "c"]] == "on").sum(axis=1) % 2
    risk = 0.01 + 0.2 * is_odd + 0.15 * (table["=1+1"] == SCRIPT) + 0.06 * (table["d"] == "on")
    table["result"] = np.where(random.random(rows) < risk, "<i>fail</i>", "pass")
    return bnkit.analyze(table.assign(**{"<u>site</u>": "same"}), "result")


@pytest.fixture(scope="module")
def folder(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    bnkit.write_study(study, folder, source="<em>.csv", notes=[DEMO_NOTE, "Read as <GBK>."])
    return folder


@pytest.fixture
def report(page, folder):
    page.goto((folder / "report.html").as_uri())
    return page


@pytest.fixture
def report_of(page, tmp_path):
    def opened(study):
        page.goto(bnkit.write_study(study, tmp_path)[0].as_uri())
        assert "nan" not in page.inner_text("body").lower().replace("%", " ").split()
        return page

    return opened


def cells(within, rows="tbody tr"):
    """The text of each visible row's cells."""
    return within.locator(f"{rows}:visible").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(c => c.innerText.replace(/\\s+/g, ' ').trim()))"
    )


def conditions(antecedent):
    return " and ".join(f"{name} = {state}" for name, state in antecedent)


def shown_rules(report):
    for button in report.get_by_role("button", name="Show all").all()[::-1]:
        button.click()
    return sorted(row[0] for row in cells(report, ".rules tbody tr"))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_files_hold_the_study(study, folder):
    summary = json.loads((folder / "summary.json").read_bytes())
    assert summary["notes"] == [DEMO_NOTE, "Read as <GBK>.", *study.notes]
    assert (summary["source"], summary["best_model"]) == ("<em>.csv", study.evaluation.best)
    rows = study.audit.table[study.audit.attributes].head(20)
    saved = bnkit.load(folder / "model.json")
    assert saved.predict_proba(rows) == pytest.approx(study.model.predict_proba(rows))
    assert len(bnkit.load(folder / "graph.json").nodes_of("rule")) == len(study.rules)
    assert len(pd.read_csv(folder / "rules.csv")) == len(study.rules)


def test_the_same_study_gives_the_same_bytes_and_other_files_stay(study, folder, tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    paths = bnkit.write_study(
        study, tmp_path, source="<em>.csv", notes=[DEMO_NOTE, "Read as <GBK>."]
    )
    assert paths == [tmp_path / name for name in NAMES]
    assert contents(tmp_path) == contents(folder) | {"mine.txt": b"mine"}


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (OSError(errno.ENOSPC, "No space"), bnkit.BnkitError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failure_leaves_the_earlier_outputs_whole(failure, raised, study, tmp_path, monkeypatch):
    for name in NAMES:
        (tmp_path / name).write_text("earlier")
    write_bytes = Path.write_bytes

    def failing_last(path, content):
        write_bytes(path, content[:10])
        if path.name.endswith(NAMES[-1]):
            raise failure

    monkeypatch.setattr(Path, "write_bytes", failing_last)
    with pytest.raises(raised):
        bnkit.write_study(study, tmp_path)
    assert contents(tmp_path) == dict.fromkeys(NAMES, b"earlier")


def test_something_in_the_way_is_named_and_nothing_is_written(study, tmp_path):
    (tmp_path / "rules.csv").mkdir()
    with pytest.raises(bnkit.BnkitError, match=r"rules\.csv: it is a folder"):
        bnkit.write_study(study, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["rules.csv"]
    (tmp_path / "file").touch()
    with pytest.raises(bnkit.BnkitError, match="Cannot make the folder"):
        bnkit.write_study(study, tmp_path / "file")


def test_a_source_whose_name_is_no_text_is_written(study, tmp_path):
    summary = bnkit.write_study(study, tmp_path / "new/folder", source="caf\udce9.csv")[5]
    assert json.loads(summary.read_bytes())["source"] == "caf\udce9.csv"


def test_rules_csv_is_readable_exact_and_safe_in_a_spreadsheet(study):
    frame = study.mined.to_frame()
    read = pd.read_csv(io.StringIO(bnkit.rules_csv(study.mined)))
    texts = [conditions(items).replace(" and ", " & ") for items in frame["antecedent"]]
    assert read["antecedent"].tolist() == ["'" * text.startswith("=") + text for text in texts]
    assert read["consequent"].tolist() == [conditions([item]) for item in frame["consequent"]]
    pd.testing.assert_frame_equal(read.iloc[:, 2:], frame.iloc[:, 2:], rtol=1e-10, atol=0)
    assert bnkit.rules_csv(study.mined[:0]) == ",".join(frame.columns) + "\n"


def test_rules_csv_loads_no_heavy_library():
    script = (
        "import sys, bnkit; bnkit.rules_csv; assert not {'matplotlib', 'sklearn'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_page_fetches_nothing_and_labels_stay_text(page, folder):
    requests, address = [], (folder / "report.html").as_uri()
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    assert requests == [address]
    assert page.locator("script").count() == 1
    assert page.locator("i, u, em").count() == 0
    for section in ("#findings", "#factors", "#rules", "#combined"):
        assert SCRIPT in page.text_content(section)
        assert "=1+1" in page.text_content(section)
    assert "<u>site</u>: it is 'same' in every row." in page.inner_text("#set-aside")
    assert "Read as <GBK>." in page.inner_text("#notes")


def test_simulated_rows_are_declared_first(report):
    assert report.inner_text("body").startswith(DEMO_NOTE)


def test_the_first_finding_is_the_strongest_rule_of_the_rarest_class(study, report):
    rule = next(iter(study.rules.top()))
    text = report.locator(".finding li").first.inner_text()
    assert text == (
        f"{rule.count:,} of the {rule.count / rule.confidence:,.0f} rows with "
        f"{conditions(rule.antecedent)} were <i>fail</i>: {rule.confidence:.1%}, against "
        f"{rule.confidence / rule.lift:.1%} overall."
    )
    assert cells(report, ".rules tbody tr")[0][0] == conditions(rule.antecedent)
    assert next(iter(study.rules)) == rule


def test_the_scores_are_the_studys(study, report):
    evaluation = study.evaluation
    assert [(row[1], row[3], row[5]) for row in cells(report, "#scores tbody tr")] == [
        (f"{score.log_loss:.4f}", f"{score.accuracy:.1%}", f"{score.auc:.3f}")
        for score in evaluation.scores.itertuples()
    ]
    rare = evaluation.by_class.loc[evaluation.best, "<i>fail</i>"]
    finds, clears = f"{rare.balanced_sensitivity:.1%}", f"{rare.balanced_specificity:.1%}"
    assert cells(report, "#by-class .best")[0][-2:] == [finds, clears]


def test_a_class_that_is_not_found_is_not_hidden_behind_accuracy(study, report):
    rare = study.evaluation.by_class.loc[study.evaluation.best, "<i>fail</i>"]
    text = report.inner_text("#overlooked")
    finds = f"it finds {rare.sensitivity:.1%} of those held out ({rare.rows:,.0f} rows in all)"
    assert f"<i>fail</i>: {finds}" in text
    assert f"Balanced, it finds {rare.balanced_sensitivity:.1%}" in text
    assert 'costs="balanced"' in text


def test_the_rules_and_those_left_out_are_the_studys(study, report):
    shown_rules(report)
    assert sorted(cells(report, ".rules tbody tr")) == sorted(
        [
            conditions(rule["antecedent"]),
            f"{rule['antecedent_count']:,}",
            f"{rule['count']:,}",
            f"{rule['confidence']:.1%}",
            f"{rule['confidence_low']:.1%}–{rule['confidence_high']:.1%}",
            f"{rule['lift']:.2f}",
            f"{rule['posterior']:.1%}" + " missed" * rule["missed"],
        ]
        for rule in study.rules.to_frame().to_dict("records")
    )
    for reason, count in study.left_out.items():
        assert f"{count:,} as {reason}" in report.inner_text("#left-out")
    supports = study.rules.thresholds["min_support"][study.class_counts.index]
    assert [row[1] for row in cells(report, "#thresholds tbody tr")] == [
        f"{s:.3%}" for s in supports
    ]


def test_a_heading_sorts_all_of_a_classs_rules_both_ways(study, report):
    covers = sorted(study.rules.for_class("pass").to_frame()["antecedent_count"])
    block = report.locator(".rules").last
    for expected in (covers[::-1], covers):
        block.get_by_role("button", name="Rows").click()
        assert [row[1] for row in cells(block)] == [f"{cover:,}" for cover in expected[:8]]


def test_the_filters_narrow_the_rules(study, report):
    rules = study.rules.to_frame()
    rules["text"] = rules["antecedent"].map(conditions)

    def check(passes):
        assert 0 < passes.sum() < len(rules)
        assert shown_rules(report) == sorted(rules["text"][passes])
        report.evaluate("document.forms.filters.reset()")

    report.get_by_label("Containing").fill("ALERT")
    check(rules["text"].str.contains("alert"))
    report.get_by_label("Lift from").fill("1.5")
    check(rules["lift"] >= 1.5)
    report.get_by_label("Most conditions").fill("1")
    check(rules["antecedent"].map(len) == 1)
    report.get_by_label("Missed by the network").check()
    check(rules["missed"])
    report.select_option("select", label="pass")
    check(rules["consequent"].str[1] == "pass")


def test_the_graph_zooms_moves_and_fits_again(report):
    figure = report.locator("#combined")
    view, picture = figure.locator(".view"), figure.locator("svg")
    width = picture.bounding_box()["width"]
    for _ in range(2):
        figure.get_by_label("Zoom in").click()
    assert picture.bounding_box()["width"] == pytest.approx(2.25 * width, abs=1)

    view.scroll_into_view_if_needed()
    left, y = picture.bounding_box()["x"], max(view.bounding_box()["y"], 0) + 100
    report.mouse.move(700, y)
    report.mouse.down()
    report.mouse.move(650, y)
    report.mouse.up()
    assert picture.bounding_box()["x"] == pytest.approx(left - 50, abs=1)

    figure.get_by_role("button", name="Fit").click()
    assert picture.bounding_box()["width"] == width


def test_the_page_fits_a_phone_and_prints_without_controls(report):
    report.set_viewport_size({"width": 400, "height": 800})
    assert report.evaluate("document.documentElement.scrollWidth") <= 400
    report.emulate_media(media="print")
    assert report.locator("nav:visible, .controls:visible, .more:visible").count() == 0


def test_a_tiny_table_of_codes_has_no_rules_and_no_model_worth_using(report_of):
    table = pd.DataFrame({"x": list("pqpqpqpq"), "y": [1, 1, 2, 2] * 2})
    page = report_of(bnkit.analyze(table, "y"))
    assert "no model beats the baseline" in page.inner_text("#verdict")
    assert "No condition was found" in page.inner_text("#findings")
    assert [row[:2] for row in cells(page, "#classes tbody tr")] == [
        ["class 1", "4"],
        ["class 2", "4"],
    ]


def test_rows_are_counted_by_their_counts(crashes, report_of):
    page = report_of(bnkit.analyze(crashes.assign(cases=50), "sev", counts="cases"))
    assert "150 of the 200 rows with light = dark were serious: 75.0%" in page.inner_text(
        "#findings"
    )


def test_many_classes_share_the_room_for_rules(report_of, monkeypatch):
    monkeypatch.setattr(findings, "MOST_RULES", 52)
    random = np.random.default_rng(0)
    y, usual = random.integers(26, size=2600), random.integers(4, size=(26, 6))
    X = np.where(random.random((2600, 6)) < 0.7, usual[y], random.integers(4, size=(2600, 6)))
    study = bnkit.analyze(pd.DataFrame(X).add_prefix("x").assign(y=[chr(65 + c) for c in y]), "y")
    page = report_of(study)
    assert [len(cells(block)) for block in page.locator(".rules").all()] == [2] * 26
    assert f"leaves {len(study.rules):,}. This page holds 52" in page.inner_text("#left-out")
    assert "6 rarest of 26 classes" in page.inner_text("#findings")


def test_the_gb_report_leads_with_fatal_collisions_at_sixty(gb, report_of):
    page = report_of(bnkit.analyze(gb, "accident_severity"))
    fatal = page.locator(".finding").first.inner_text()
    assert "1,598 rows, 1.5% of all" in fatal
    assert "392 of the 8,919 rows with speed_limit = 60 and junction_detail = Not at" in fatal

    page.get_by_label("Containing").fill("urban_or_rural_area = Urban")
    urban = shown_rules(page)
    assert urban
    assert all("urban_or_rural_area = Urban" in conditions for conditions in urban)
    page.goto("about:blank")
    page.go_back()
    page.wait_for_function("document.getElementById('filtered').textContent")
    assert shown_rules(page) == urban
    page.emulate_media(media="print")
    assert page.inner_text("#filtered") == "Filtered: Containing urban_or_rural_area = Urban."


SMALLEST_TEXT = """(_, scale = (m) => m ? Math.hypot(m.a, m.b) : 1) => Math.min(
    ...[...document.querySelectorAll("body *")]
    .filter((e) => e.checkVisibility())
    .filter((e) => [...e.childNodes].some((n) => n.nodeType == 3 && n.data.trim()))
    .map((e) => parseFloat(getComputedStyle(e).fontSize) * scale(e.getScreenCTM?.())))"""


@pytest.mark.filterwarnings("ignore:Read .* as cp1252")
def test_brazil_is_readable_on_paper_and_on_a_phone(data, report_of):
    table = bnkit.read_table(data / "crashes/brazil_prf_2020.csv.gz").iloc[::4]
    page = report_of(bnkit.analyze(table, "classificacao_acidente"))
    page.get_by_label("Containing").fill("tipo_acidente = colisao frontal")
    assert all("Colisão frontal" in conditions for conditions in shown_rules(page) or ["none"])

    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate(SMALLEST_TEXT) >= 9
    assert page.locator("#combined .view").bounding_box()["height"] > 400
    edges = "[...document.querySelectorAll('td')].map((cell) => cell.getBoundingClientRect().right)"
    assert max(page.evaluate(edges)) <= 390

    page.set_viewport_size({"width": 688, "height": 1000})  # A4, less its margins
    page.emulate_media(media="print")
    assert page.evaluate(SMALLEST_TEXT) >= 7 * 96 / 72
