"""The site's generated pages: the reference, and one for each script in examples/."""

import re
from pathlib import Path

from mkdocs.structure.files import File
from pygments.formatters import HtmlFormatter

ROOT = Path(__file__).parent.parent
# Each page of the reference, and the packages or modules whose public names it holds.
CHAPTERS = {
    "Tables": ("data", "datasets", "audit", "io.tables"),
    "Analysis": ("analysis",),
    "Classifiers": ("classifiers",),
    "Graphs": ("graph",),
    "Networks": ("network",),
    "Learning": ("learning",),
    "Rules": ("rules", "analysis.mining", "analysis.interactions", "analysis.apriori_comparison"),
    "Pictures and reports": ("drawing", "report", "explorer"),
    "Files and other tools": ("io",),
    "Errors": ("errors",),
}


def chapter_of(module):
    """The one that names it most closely."""
    titles = {part: title for title, parts in CHAPTERS.items() for part in parts}
    return titles.get(module) or titles[module.partition(".")[0]]


def public_names():
    stub = (ROOT / "bnkit/__init__.pyi").read_text("utf-8")
    chapters = {title: [] for title in CHAPTERS}
    for module, name in re.findall(r"^from \.(\S+) import (\w+)", stub, re.MULTILINE):
        chapters[chapter_of(module)].append((name, f"bnkit.{module}.{name}"))
    return {title: sorted(names) for title, names in chapters.items()}


def page_of(title):
    return f"reference/{title.lower().replace(' ', '-')}.md"


def entry(name, path):
    """The classifiers' shared methods stand once, under the class that they all derive from."""
    is_preset = path.startswith("bnkit.classifiers.") and name != "BayesianNetworkClassifier"
    return f"::: {path}" + "\n    options: {members: false, inherited_members: false}" * is_preset


def on_config(config):
    config.nav.append({"Reference": ["reference/index.md", *map(page_of, CHAPTERS)]})


def on_files(files, config):
    pages, index = {}, ["# All names", "Each is an attribute of `bnkit`, as in `bnkit.TAN`."]
    for title, names in public_names().items():
        pages[page_of(title)] = [f"# {title}", *(entry(*each) for each in names)]
        index += [f"## {title}", ", ".join(f"[`{name}`][{path}]" for name, path in names)]
    pages["reference/index.md"] = index
    for script in ROOT.glob("examples/*.py"):
        code = f"````python\n{script.read_text('utf-8')}````"
        pages[f"examples/{script.stem}.md"] = [f"# examples/{script.name}", code]
    pages["pygments.css"] = HtmlFormatter(style="friendly").get_token_style_defs(".highlight")
    for path, blocks in pages.items():
        files.append(File.generated(config, path, content="\n\n".join(blocks)))


def on_page_markdown(markdown, **_):
    """A link to a script leads to the file in a clone, and to its page in the site."""
    return re.sub(r"\]\(\.\./examples/(\w+)\.py\)", r"](examples/\1.md)", markdown)
