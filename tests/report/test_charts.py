import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.colors import to_hex

import bnkit
from bnkit.drawing.palette import BLUE, GREEN, VERMILION
from bnkit.report.charts import fonts
from bnkit.report.charts.fonts import families_for
from bnkit.report.charts.rules import MOST_MARKS

TARGET = "collision_severity"
CHARTS = ["factors", "tornado", "rules", "thresholds", "elbow", "calibration", "scores", "history"]


@pytest.fixture(scope="module")
def table():
    return bnkit.demo_table(3000)[[TARGET, "speed_limit", "vehicle_type", "light_conditions"]]


@pytest.fixture(scope="module")
def inputs(table):
    gappy = table.assign(speed_limit=table["speed_limit"].mask(table.index % 3 == 0))
    model, rules = bnkit.TAN().fit(gappy, TARGET), bnkit.mine_rules(table, TARGET)
    evaluation = bnkit.evaluate({"NB": bnkit.NaiveBayes(), "TAN": bnkit.TAN()}, table, TARGET)
    return {
        "factors": bnkit.single_factors(table, TARGET),
        "tornado": bnkit.influence(model),
        "rules": rules,
        "thresholds": rules,
        "elbow": bnkit.elbow_curve([1, 2, 3, 21, 22, 23, 41, 42, 43]),
        "calibration": evaluation,
        "scores": evaluation,
        "history": model,
    }


def plot(name, *arguments, **options):
    return getattr(bnkit, f"plot_{name}")(*arguments, **options)


def words(chart):
    svg = ElementTree.fromstring(chart.image("svg"))
    return [text.text for text in svg.iter("{http://www.w3.org/2000/svg}text")]


def factors_of(values, name="factor", classes=("rare", "usual")):
    rows = pd.DataFrame({name: [*values] * 3, "y": np.repeat([*classes, classes[1]], len(values))})
    return bnkit.single_factors(rows, "y")


def is_inside(chart):
    chart.draw_without_rendering()
    boxes = [text.get_window_extent() for text in chart.texts]
    return all(chart.bbox.contains(*box.min) and chart.bbox.contains(*box.max) for box in boxes)


@pytest.mark.parametrize("name", CHARTS)
def test_a_chart_is_the_same_whatever_the_callers_settings_and_leaves_them(name, inputs, tmp_path):
    chart = plot(name, inputs[name], path=tmp_path / "first.svg")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "savefig.bbox": "tight"}):
        before = dict.copy(matplotlib.rcParams)
        plot(name, inputs[name], path=tmp_path / "second.svg")
        assert dict.copy(matplotlib.rcParams) == before
    assert (tmp_path / "first.svg").read_bytes() == (tmp_path / "second.svg").read_bytes()
    assert "<svg" in chart._repr_svg_()
    assert is_inside(chart)


@pytest.mark.parametrize("name", CHARTS)
def test_a_chart_refuses_the_wrong_input(name):
    with pytest.raises(bnkit.BnkitError, match="Expected"):
        plot(name, pd.DataFrame({"a": [1]}))


@pytest.mark.parametrize(("suffix", "magic"), [("png", b"\x89PNG"), ("PDF", b"%PDF")])
def test_png_and_pdf_are_repeatable(suffix, magic, inputs, tmp_path, monkeypatch):
    paths = [tmp_path / f"{day}.{suffix}" for day in (1, 2)]
    for day, path in enumerate(paths):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(86_400 * day))
        bnkit.plot_elbow(inputs["elbow"], path)
    assert paths[0].read_bytes().startswith(magic)
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_a_bad_path_is_one_sentence(inputs, tmp_path):
    with pytest.raises(bnkit.BnkitError, match=r"must end in \.svg"):
        bnkit.plot_elbow(inputs["elbow"], tmp_path / "elbow.gif")
    with pytest.raises(bnkit.BnkitError, match="Cannot write"):
        bnkit.plot_elbow(inputs["elbow"], tmp_path / "absent/elbow.svg")
    assert not list(tmp_path.iterdir())


def test_threads_draw_the_same_chart(inputs):
    with ThreadPoolExecutor(4) as pool:
        images = pool.map(lambda _: bnkit.plot_elbow(inputs["elbow"]).image("svg"), range(4))
    assert len(set(images)) == 1


def test_charts_need_no_home_and_no_pyplot(tmp_path):
    script = (
        "import sys, types, bnkit;"
        "bnkit.plot_history(types.SimpleNamespace(history_=[-2, -1]), 'em.svg');"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    kept = {name: v for name, v in os.environ.items() if not name.startswith(("XDG_", "MPL"))}
    environment = kept | {"HOME": os.devnull}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "em.svg").stat().st_size


def test_factors_are_ranked_with_counts_and_intervals_against_the_base_rate(crashes):
    factors = bnkit.single_factors(crashes, "sev")
    chart = bnkit.plot_factors(factors, "Serious")
    (axes,) = chart.axes
    intervals, dots = axes.collections
    assert dots.get_offsets().tolist() == [[0.75, 0], [0.25, 1]]
    assert intervals.get_segments()[0][:, 0] == pytest.approx([0.3006, 0.9544], abs=1e-4)
    assert list(axes.lines[0].get_xdata()) == [0.5, 0.5]
    assert {"dark", "3 of 4", "75.0%", "day", "1 of 4"} <= set(words(chart))


def test_a_value_of_two_rows_does_not_lead_the_factors():
    values = ["lucky"] * 2 + ["risky"] * 100 + ["safe"] * 100 + ["usual"] * 100
    y = [1] * 2 + [1] * 30 + [0] * 70 + [0] * 100 + [1] * 10 + [0] * 90
    factors = bnkit.single_factors(pd.DataFrame({"x": values, "y": y}), "y")
    shown = words(bnkit.plot_factors(factors, most=3))
    assert [word for word in shown if word in values] == ["risky", "usual", "safe"]
    assert "Share of rows that are class 1, by value" in shown


def test_an_unknown_class_gets_a_suggestion(inputs):
    with pytest.raises(bnkit.BnkitError, match="did you mean 'Fatal'"):
        bnkit.plot_tornado(inputs["tornado"], "fatl")


def test_the_tornado_has_the_rarest_class_and_the_widest_swing_first(inputs):
    fatal = inputs["tornado"].query("`class` == 'Fatal'")
    swings = sorted(zip(fatal["low"], fatal["high"]), key=lambda ends: ends[0] - ends[1])
    lows, highs = bnkit.plot_tornado(inputs["tornado"]).axes[0].collections
    ends = zip(lows.get_segments(), highs.get_segments())
    assert [(low[1, 0], high[1, 0]) for low, high in ends] == swings


@pytest.mark.parametrize(
    ("place", "label", "colour"),
    [(0, "Fatal", VERMILION), (1, "Serious", BLUE), (2, "Slight", GREEN)],
)
def test_a_class_keeps_its_colour(place, label, colour, inputs):
    dots = bnkit.plot_rules(inputs["rules"].for_class(label)).axes[0].lines
    assert [line.get_color() for line in dots if len(line.get_xdata())] == [colour]
    assert bnkit.plot_calibration(inputs["scores"]).axes[place].lines[1].get_color() == colour
    bars = bnkit.plot_tornado(inputs["tornado"], label).axes[0].collections[1]
    assert to_hex(bars.get_color()[0]) == colour
    assert f'color="{colour}"' in bnkit.draw(inputs["rules"]).source


def test_every_rule_is_at_its_support_and_confidence(inputs):
    lines = bnkit.plot_rules(inputs["rules"]).axes[0].lines
    drawn = np.concatenate([line.get_xydata() for line in lines]).tolist()
    assert sorted(drawn) == sorted([rule.support, rule.confidence] for rule in inputs["rules"])


def test_a_million_rules_make_a_small_chart(inputs):
    random = np.random.default_rng(0)
    rules = inputs["rules"].take(random.integers(len(inputs["rules"]), size=10**6))
    covers = random.uniform(10, 3000, 10**6)
    found = rules.found._replace(covers=covers, counts=covers * random.uniform(0.01, 1, 10**6))
    chart = bnkit.plot_rules(replace(rules, found=found))
    assert 1000 < sum(len(line.get_xdata()) for line in chart.axes[0].lines) <= MOST_MARKS
    assert len(chart.image("svg")) < 500_000


def test_no_rules_and_baskets_are_charted(inputs):
    assert "0 rules." in words(bnkit.plot_rules(inputs["rules"][:0]))
    baskets = bnkit.mine_rules([["tea", "milk"], ["tea", "milk"], ["jam"]])
    assert bnkit.plot_rules(baskets).axes[0].lines[0].get_xydata().tolist() == [[2 / 3, 1]] * 2
    assert len(bnkit.plot_thresholds(baskets).axes[0].lines) == 2


def test_the_rings_mark_the_chosen_thresholds(table):
    rules = bnkit.mine_rules(table, TARGET, min_confidence="auto")
    for axes, name in zip(
        bnkit.plot_thresholds(rules).axes, ["support", "confidence"], strict=True
    ):
        rings = [line.get_xdata()[0] for line in axes.lines if line.get_fillstyle() == "none"]
        assert rings == rules.thresholds[f"min_{name}"].tolist()


def test_given_thresholds_have_no_curve(crashes):
    with pytest.raises(bnkit.BnkitError, match="no curve"):
        bnkit.plot_thresholds(bnkit.mine_rules(crashes, "sev", min_support=0.1))


def test_the_ring_marks_the_elbow(inputs):
    assert bnkit.plot_elbow(inputs["elbow"]).axes[0].lines[1].get_xydata().tolist() == [[3, 6]]


def test_calibration_scores_and_history_are_the_models_own(inputs):
    evaluation, history = inputs["scores"], inputs["history"].history_
    bands = evaluation.calibration("NB").loc["Fatal", ["predicted", "observed"]]
    drawn = bnkit.plot_calibration(evaluation, "NB").axes[0].lines[1]
    assert drawn.get_xydata().tolist() == bands.to_numpy().tolist()
    bars = bnkit.plot_scores(evaluation).axes[0].patches
    assert [bar.get_width() for bar in bars] == evaluation.scores["log_loss"].tolist()
    assert list(bnkit.plot_history(inputs["history"]).axes[0].lines[0].get_ydata()) == history


def test_labels_stay_text():
    labels = ["$x^2$", r"$\nonsense{$", "<script>", "a & b", "_hidden"]
    assert set(labels) <= set(words(bnkit.plot_factors(factors_of(labels))))
    assert r"bell\x07" in words(bnkit.plot_factors(factors_of(["bell\a", "b"])))


def test_long_labels_fit():
    long = "Wide Words " * 30
    chart = bnkit.plot_factors(factors_of([long, "W" * 300], long, [long, "usual"]))
    assert is_inside(chart)
    labels = [text for text in chart.texts if text.get_fontsize() <= 8 and "W" in text.get_text()]
    assert max(text.get_window_extent().x1 for text in labels) < chart.axes[0].bbox.x0


@pytest.mark.filterwarnings("error")
def test_chinese_labels_find_a_font(tmp_path):
    if not (shutil.which("fc-list") and subprocess.check_output(["fc-list", ":lang=zh"])):
        pytest.skip("no Chinese font is installed")
    assert len(families_for("雨")) == 3
    factors = factors_of(["晴", "大雨"], "天气", ["死亡", "轻伤"])
    for suffix in ("png", "pdf"):
        bnkit.plot_factors(factors, path=tmp_path / f"weather.{suffix}")


def test_a_long_label_keeps_its_deciding_word():
    start = "Desobediência às normas de trânsito e à sinalização da via pelo "
    table = pd.DataFrame({"cause": [start + "pedestre", start + "condutor"] * 5, "y": [0, 1] * 5})
    svg = bnkit.plot_factors(bnkit.single_factors(table, "y")).image("svg").decode()
    assert "pedestre" in svg
    assert "condutor" in svg


def test_a_font_that_was_installed_after_matplotlib_listed_them_is_found(monkeypatch):
    if len(families_for("雨")) < 3:
        pytest.skip("no installed font has Chinese")
    own = [font for font in font_manager.fontManager.ttflist if font.name == "DejaVu Sans"]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    fonts._fonts.cache_clear()
    assert len(families_for("雪")) == 3
    fonts._fonts.cache_clear()
