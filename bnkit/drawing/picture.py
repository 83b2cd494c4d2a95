"""A Digraph that lays itself out with the Graphviz inside pygraphviz, and not a system `dot`."""

import os
import re
import threading
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import graphviz

from bnkit.errors import BnkitError
from bnkit.files import PathLike, write_file

_SUFFIXES = (".svg", ".png", ".pdf", ".dot")
_PNG = {"dpi": "144", "size": "40,40"}  # inches; a larger picture shrinks, to bound its memory
_LAYOUT = threading.Lock()  # Graphviz keeps its state in globals


class Picture(graphviz.Digraph):  # type: ignore[misc]
    """`subjects` maps the id of each SVG group to the Box, Rule, Item or arc that it shows."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.subjects: dict[str, object] = {}

    def write(self, path: PathLike) -> None:
        kind = format_of(path)
        write_file(path, self.source if kind == "dot" else self.pipe(format=kind))

    def svg(self) -> str:
        """The `<svg>` element alone, to put in a page."""
        document: str = self.pipe(format="svg", encoding="utf-8")
        return document[document.index("<svg") :]

    # These three replace the calls by which the graphviz package starts a program.

    def _pipe_lines(self, engine: str, format: str, lines: Iterable[str], **_: Any) -> bytes:
        return _laid_out("".join(lines), engine, format)

    def _pipe_lines_string(self, *arguments: Any, encoding: str, **_: Any) -> str:
        return self._pipe_lines(*arguments).decode(encoding)

    def _render(self, engine: str, format: str, source: str, outfile: Any = None, **_: Any) -> str:
        path = str(outfile or f"{source}.{format}")
        write_file(path, self._pipe_lines(engine, format, self))
        return path


def format_of(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in _SUFFIXES:
        raise BnkitError(f"Cannot draw to {path}: its name must end in {', '.join(_SUFFIXES)}.")
    return suffix[1:]


def _laid_out(source: str, engine: str, format: str) -> bytes:
    import pygraphviz

    with _LAYOUT:
        _load_fonts()
        graph = pygraphviz.AGraph(string=source)
        try:
            if format == "png":
                graph.graph_attr.update(
                    {k: v for k, v in _PNG.items() if k not in graph.graph_attr}
                )
            image: bytes = graph.draw(format=format, prog=engine)
        finally:
            graph.close()
    if format == "svg":
        # Browsers would show the DOT ids as tooltips, and fall back from Arial to a serif.
        image = re.sub(rb"<title>[^<]*</title>\n", b"", image)
        return image.replace(b'font-family="Arial"', b'font-family="Arial,Helvetica,sans-serif"')
    if format == "pdf":  # blanks of the same length keep the file's offsets right
        return re.sub(rb"/CreationDate \([^)]*\)", lambda date: b" " * len(date[0]), image)
    return image


@cache
def _load_fonts() -> None:
    """With standard error shut: the wheel's fontconfig grumbles at settings newer than itself."""
    import pygraphviz

    with ExitStack() as undo:
        with suppress(OSError), Path(os.devnull).open("w") as nowhere:
            saved = os.dup(2)
            undo.callback(os.close, saved)
            undo.callback(os.dup2, saved, 2)
            os.dup2(nowhere.fileno(), 2)
        pygraphviz.AGraph(string="graph { a }").draw(format="svg", prog="dot")
