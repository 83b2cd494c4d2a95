"""`save` and `load`, which go by the file's suffix."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from bnkit.data.readers.text import decoded
from bnkit.errors import BnkitError, notify
from bnkit.files import PathLike, explained, write_file
from bnkit.io.exporting import network_of
from bnkit.io.limits import MAX_BYTES, MAX_CELLS, MAX_JSON_BYTES, require_within
from bnkit.io.native import read_native, write_native

# Each format's module is imported at its first use, so that nobody pays for an idle parser.
_MODULES = {
    ".json": "native",
    ".bif": "bif",
    ".xmlbif": "xmlbif",
    ".bifxml": "xmlbif",
    ".xml": "xmlbif",
    ".net": "net",
    ".xdsl": "xdsl",
    ".dsc": "dsc",
    ".graphml": "graphml",
}


def save(thing: Any, path: PathLike) -> None:
    """Write a graph, a model or rules to a file. An earlier file stays whole if this fails.

    Parameters
    ----------
    thing : DAG, network, fitted classifier, RuleSet or Graph
        What to write.
    path : str or path
        Its suffix gives the format. .json and .graphml hold anything, but `load` does not read
        GraphML. .bif, .xmlbif (.bifxml, .xml), .net, .xdsl and .dsc hold a network. A further .gz
        compresses the file.

    Examples
    --------
    >>> import bnkit
    >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
    >>> network = bnkit.make_network([("rain", "wet")], tables)
    >>> bnkit.save(network, "wet.json")
    >>> bnkit.load("wet.json") == network
    True
    """
    module, is_gzipped = _format_of(path)
    with _naming("save", path):
        content = _encode(thing, module)
    write_file(path, gzip.compress(content, 6, mtime=0) if is_gzipped else content)


def load(path: PathLike, *, encoding: str | None = None) -> Any:
    """Read what `save` or another tool wrote. A file is data: loading it runs no code.

    Parameters
    ----------
    path : str or path
        Its suffix gives the format.
    encoding : str, optional
        Of a BIF, NET or DSC file, such as "gbk". By default it is detected, as a table's is.

    Returns
    -------
    A DAG, a network, a classifier, a RuleSet or a Graph: whatever was saved.

    Examples
    --------
    >>> import bnkit
    >>> bnkit.save(bnkit.make_network([], {"rain": {"yes": 0.2, "no": 0.8}}), "rain.bif")
    >>> bnkit.load("rain.bif").states("rain")
    ['yes', 'no']
    """
    module, is_gzipped = _format_of(path)
    with explained("read", path), _naming("load", path):
        if module == "native":
            return read_native(_content(path, is_gzipped, MAX_JSON_BYTES))
        if module == "graphml":
            raise BnkitError("bnkit writes GraphML but does not read it; keep a .json as well.")
        read, content = (
            import_module(f"bnkit.io.{module}").read,
            _content(path, is_gzipped, MAX_BYTES),
        )
        return read(_text(content, path, encoding) if module in ("bif", "net", "dsc") else content)


def _text(content: bytes, path: PathLike, encoding: str | None) -> str:
    with decoded(io.BytesIO(content), str(path), encoding) as (text, notices):
        for notice in notices:
            notify(notice)
        return text.read().removeprefix("\ufeff")


def _format_of(path: PathLike) -> tuple[str, bool]:
    name = Path(path).name.lower()
    for suffix, module in _MODULES.items():
        if name.removesuffix(".gz").endswith(suffix):
            return module, name.endswith(".gz")
    raise BnkitError(
        f"Cannot tell the format of {path}; its name must end in one of {', '.join(_MODULES)}, "
        "with or without .gz."
    )


def _encode(thing: Any, module: str) -> bytes:
    """A file too large to be loaded again is refused."""
    if module == "native":
        return _within(MAX_JSON_BYTES, write_native(thing))
    write: Callable[[Any], bytes] = import_module(f"bnkit.io.{module}").write
    if module == "graphml":
        return write(thing)
    network = network_of(thing)
    require_within(MAX_CELLS, len(network.tables), "cells in its tables")
    return _within(MAX_BYTES, write(network))


def _within(limit: int, content: bytes) -> bytes:
    require_within(limit, len(content), "bytes")
    return content


def _content(path: PathLike, is_gzipped: bool, limit: int) -> bytes:
    content = bytearray()
    try:
        with gzip.open(path) if is_gzipped else Path(path).open("rb") as file:
            while piece := file.read(1 << 20):
                content += piece
                require_within(limit, len(content), "bytes")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise BnkitError(f"It is not a whole gzip file ({error}).") from error
    return bytes(content)


@contextmanager
def _naming(action: str, path: PathLike) -> Iterator[None]:
    try:
        yield
    except BnkitError as error:
        raise type(error)(f"Cannot {action} {path}: {error}") from error
