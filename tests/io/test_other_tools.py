"""Noisy-max nodes, display names and positions, and whether bnlearn and pgmpy read our files."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from pgmpy import readwrite

import bnkit
from bnkit import BayesianNetwork, BnkitError, Variable
from bnkit.graph.model import Appearance
from tests.drawing.samples import SVG, groups, words
from tests.io.samples import AWKWARD, BIF_HEAD, DSC, ROAD, SUFFIXES, XDSL, XMLBIF, network_over

NOISY = ROAD.with_cpt(
    "crash",
    bnkit.noisy_max(
        {"light": {"dark": {"no": 0.5}}, "road": {"wet": {"no": 0.2}, "icy": {"no": 0.8}}},
        {"no": 0.1},
        states=["yes", "no"],
    ),
)
NOISY_TEXTS = {
    ".bif": BIF_HEAD
    + """probability (crash | light, road) { property function max;
      (day, dry) .9 .1; (dark, dry) .5 .5; (day, wet) .8 .2; (day, icy) .2 .8; }""",
    ".dsc": DSC.partition("  (0, 0)")[0]
    + "function: max; (0, 0): .9, .1; (1, 0): .5, .5; (0, 1): .8, .2; (0, 2): .2, .8; }",
}


@pytest.mark.parametrize("suffix", NOISY_TEXTS)
def test_function_max_is_expanded(read, suffix):
    np.testing.assert_allclose(read(suffix, NOISY_TEXTS[suffix]).tables, NOISY.tables)
    with pytest.raises(BnkitError, match=r"'crash' has no row \(day, icy\)"):
        read(suffix, NOISY_TEXTS[suffix].rpartition("(")[0] + "}")


def test_xdsl_ranks_a_parents_states_by_strength(read):
    text = XDSL.partition('<cpt id="crash">')[0] + (
        '<noisymax id="crash"><state id="yes"/><state id="no"/><parents>light road</parents>'
        "<strengths>1 0 1 2 0</strengths><parameters>.5 .5 0 1 .2 .8 .8 .2 0 1 .1 .9</parameters>"
        "</noisymax></nodes></smile>"
    )
    table = bnkit.noisy_or({"light": {"dark": 0.5}, "road": {"wet": 0.2, "icy": 0.8}}, 0.1)
    np.testing.assert_allclose(read(".xdsl", text).tables, ROAD.with_cpt("crash", table).tables)
    with pytest.raises(BnkitError, match="must rank"):
        read(".xdsl", text.replace("1 2 0", "1 1 0"))


def test_real_noisy_networks(data, read):
    noisy, twin = (
        bnkit.load(data / f"networks/xdsl/genie_noisy_or{end}.xdsl") for end in ("", "_expanded")
    )
    assert (noisy.schema, noisy.edges) == (twin.schema, twin.edges)
    np.testing.assert_allclose(noisy.tables, twin.tables, atol=1e-12, rtol=0)
    table = bnkit.load(data / "networks/xdsl/genie_noisy_max.xdsl").cpt("LungCancer")
    assert table.loc[("False",) * 3 + ("Bad",), "No"] == pytest.approx(0.65 * 0.98)
    text = (data / "networks/bif/agrum_carpo.bif").read_text()
    carpo = read(".bif", text + "probability (N117) { table .5 .5; }")  # which the file lacks
    assert carpo.cpt("N5")["0"].tolist() == pytest.approx([0.25, 0.125, 0.125, 0.0625])
    assert carpo.appearance["N5"].position == (827, 511)


def test_a_real_dsc_file_equals_its_bif_twin(data):
    ours = bnkit.load(data / "networks/dsc/causaliq_alarm.dsc")
    twin = bnkit.load(data / "networks/bnlearn/alarm.bif")
    assert (ours.schema, ours.edges) == (twin.schema, twin.edges)
    np.testing.assert_allclose(ours.tables, twin.tables, atol=1e-7)


def test_wekas_quotes_are_dropped(read):
    text = XMLBIF.replace(">day<", ">&apos;day&apos;<").replace(">light<", ">'light'<")
    assert read(".xmlbif", text.replace(">wet<", r">'\'wet\''<")) == ROAD


SHOWN = {
    "light": Appearance("Is it dark (or dusk)?", (60.0, 40.0)),
    "road": Appearance(None, (400.0, 50.0)),
    "crash": Appearance("Crashed", (100.0, 300.0)),
}


@pytest.mark.parametrize("suffix", [".json", *SUFFIXES])
def test_display_names_and_positions_are_kept_only_if_given(tmp_path, suffix):
    for shown in (SHOWN, {}):
        bnkit.save(BayesianNetwork.from_cpts(ROAD.cpts, None, shown), tmp_path / f"road{suffix}")
        assert bnkit.load(tmp_path / f"road{suffix}").appearance == shown


def test_pictures_use_them_after_edits_too():
    network = BayesianNetwork.from_cpts(ROAD.cpts, None, SHOWN).with_arc("light", "road")
    network = bnkit.fit_network(network.sample(50, seed=0), network)
    picture = bnkit.draw(network)
    places = {
        " ".join(words(box)): [float(box.find(f"{SVG}text").get(axis)) for axis in "xy"]
        for box in groups(picture, "variable").values()
    }
    light, road, crash = (places[title] for title in (SHOWN["light"].title, "road", "Crashed"))
    assert light[0] < crash[0] < road[0]
    assert crash[1] > max(light[1], road[1])


WORDS = "node potential probability variable network states data table type discrete continuous"
LABELS = [*AWKWARD, "Minibus (8 - 16 seats)", "'quoted'", "NA", "a-b", "1e5", "a.b", "x y"]
LABELS += [
    form.format(word) for form in ("{}", "a {} (b)", "{}_x", "x_{}") for word in WORDS.split()
]


def awkward_everywhere(labels):
    """Each label as a state, as a name and as a display name."""
    names = dict.fromkeys(map(str, labels))
    variables = [Variable(name, (label, "other")) for name, label in zip(names, labels[::-1])]
    variables += [Variable(f"v{at}", ("other", label)) for at, label in enumerate(labels)]
    network = network_over(variables, [[at - 1, at - 2][:at] for at in range(len(variables))])
    shown = {f"v{at}": Appearance(str(label), (at, -at)) for at, label in enumerate(labels)}
    return BayesianNetwork.from_cpts(network.cpts, None, shown)


BNLEARN = """
suppressMessages(library(bnlearn))
for (read in c("bif", "net", "dsc")) {
  fitted <- get(paste0("read.", read))(paste0("ours.", read))
  cells <- lapply(fitted, function(node) aperm(node$prob, c(1, rev(seq_along(node$parents)) + 1)))
  cat("[", paste(sprintf("%.17g", unlist(cells)), collapse = ","), "]\\n")
}
"""


@pytest.mark.skipif(not shutil.which("Rscript"), reason="there is no Rscript on PATH")
def test_bnlearn_reads_what_we_write_whatever_the_labels(tmp_path):
    network = awkward_everywhere(LABELS)
    for suffix in ("bif", "net", "dsc"):
        bnkit.save(network, tmp_path / f"ours.{suffix}")
        assert bnkit.load(tmp_path / f"ours.{suffix}") == network
    (tmp_path / "peer.R").write_text(BNLEARN)
    output = subprocess.check_output(["Rscript", "peer.R"], cwd=tmp_path, text=True).splitlines()
    np.testing.assert_allclose(list(map(json.loads, output)), [network.tables] * 3, atol=1e-14)


@pytest.mark.parametrize("kind", ["BIF", "NET", "XMLBIF", "XDSL"])
def test_pgmpy_reads_what_we_write_whatever_the_labels(tmp_path, kind):
    path, step = tmp_path / f"ours.{kind.lower()}", 4 if kind == "NET" else len(LABELS)
    for start in range(0, len(LABELS), step):  # its NET reader takes quadratic time
        network = awkward_everywhere(LABELS[start : start + step])
        bnkit.save(network, path)
        theirs = bnkit.from_pgmpy(getattr(readwrite, f"{kind}Reader")(str(path)).get_model())
        found, expected = (
            sorted(str(c.values.tolist()) for c in n.cpts) for n in (theirs, network)
        )
        assert found == expected


def test_a_dsc_file_may_hold_what_a_troubleshooter_needs(read):
    text = DSC.replace('belief network "road"', 'trouble network "road"\n{ version: 1; }')
    assert read(".dsc", text + "\npartitions\n{ node crash { level 0 parent road } }") == ROAD
    with pytest.raises(BnkitError, match=r"one state for each parent, from 0 \(line 8\)\.$"):
        read(".dsc", DSC.replace("(1, 2)", "(1, 3)"))
    with pytest.raises(BnkitError, match="no variables"):
        read(".dsc", "")
