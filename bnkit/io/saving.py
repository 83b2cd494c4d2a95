"""`save` and `load`, which go by the file's suffix."""

from pathlib import Path
from typing import Any

from bnkit.errors import BnkitError
from bnkit.files import PathLike, explained, write_file
from bnkit.io.native import read_native, write_native


def save(thing: Any, path: PathLike) -> None:
    """Write a network, a classifier, rules or a graph. The earlier file stays whole if this fails."""
    _require_json(path)
    write_file(path, write_native(thing))


def load(path: PathLike) -> Any:
    """Read what `save` wrote. A file is data: loading it runs no code."""
    _require_json(path)
    with explained("read", path):
        content = Path(path).read_bytes()
    try:
        return read_native(content)
    except BnkitError as error:
        raise type(error)(f"Cannot load {path}: {error}") from error


def _require_json(path: PathLike) -> None:
    if Path(path).suffix.lower() != ".json":
        raise BnkitError(f"Cannot tell the format of {path}; its name must end in .json.")
