import doctest
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import bnkit

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "models/README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.filterwarnings("ignore::bnkit.BnkitWarning")
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), names)
    assert "bnkit" in names


def test_every_link_leads_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\(([^):#]+)[#)]", page.read_text("utf-8"))
    ]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_the_wheel_holds_the_package_alone_with_its_data(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert (
            wheel.read("bnkit/datasets/west_yorkshire.json")
            == (ROOT / "models/west_yorkshire.json").read_bytes()
        )
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    files = (
        path
        for path in ROOT.glob("bnkit/**/*")
        if path.is_file() and "__pycache__" not in path.parts
    )
    assert packed == {path.relative_to(ROOT).as_posix() for path in files}


def with_private_bases(thing):
    """doctest passes over inherited methods, such as a network's `query`."""
    ours = [base for base in getattr(thing, "__mro__", ()) if base.__module__.startswith("bnkit.")]
    return [thing, *(base for base in ours if base.__name__ not in bnkit.__all__)]


@pytest.mark.filterwarnings("ignore::bnkit.BnkitWarning")
@pytest.mark.parametrize("name", bnkit.__all__)
def test_a_docstrings_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if "pomegranate" in name:
        pytest.importorskip("pomegranate")
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for owner in with_private_bases(getattr(bnkit, name)):
        for test in doctest.DocTestFinder().find(owner, name, globs={}):
            assert not runner.run(test).failed
