import shutil
from contextlib import ExitStack

import pytest

import bnkit
from tests.drawing.samples import interacting, overlay
from tests.explorer.firefox import launched
from tests.explorer.reader import Explorer


@pytest.fixture(autouse=True, scope="session")
def _flask():
    pytest.importorskip("flask", reason="the explore extra is not installed")


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("there is no firefox on PATH")
    with launched(program, tmp_path_factory.mktemp("firefox")) as tab:
        yield tab


@pytest.fixture
def tab(request):
    """A laptop's window, in Chromium unless the test asks for both browsers."""
    if getattr(request, "param", None) == "firefox":
        return request.getfixturevalue("firefox")
    page = request.getfixturevalue("page")
    page.set_viewport_size({"width": 1366, "height": 768})
    return page


@pytest.fixture
def visit(tab):
    with ExitStack() as servers:
        yield lambda thing, **options: Explorer(tab).open(
            servers.enter_context(bnkit.exploring(thing, **options))
        )


@pytest.fixture(scope="session")
def graph():
    return overlay(interacting())


@pytest.fixture(scope="session")
def network():
    return bnkit.NaiveBayes().fit(interacting(), "sev").network_


@pytest.fixture(scope="session")
def causal():
    """Age sways both speed and harm, so seeing a speed and setting it differ."""
    arcs = [("age", "speed"), ("age", "harm"), ("speed", "harm")]
    harm = {
        ("young", "fast"): 0.3,
        ("young", "slow"): 0.1,
        ("old", "fast"): 0.8,
        ("old", "slow"): 0.4,
    }
    tables = {
        "age": {"young": 0.4, "old": 0.6},
        "speed": {"young": {"fast": 0.8, "slow": 0.2}, "old": {"fast": 0.1, "slow": 0.9}},
        "harm": {given: {"bad": share, "mild": 1 - share} for given, share in harm.items()},
        "light": {"day": 0.7, "dusk": 0.1, "dark": 0.2},
    }
    return bnkit.make_network(arcs, tables)


@pytest.fixture(scope="session")
def hepar2(data):
    return bnkit.load(data / "networks/bnlearn/hepar2.bif")
