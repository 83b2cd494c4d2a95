"""Reading and writing files so that a failure is one sentence and loses nothing."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bnkit.errors import BnkitError

PathLike = str | os.PathLike[str]


@contextmanager
def explained(action: str, path: PathLike) -> Iterator[None]:
    """Turn the system's refusal to `action` a file into a BnkitError."""
    try:
        yield
    except OSError as error:
        raise BnkitError(f"Cannot {action} {path}: {error.strerror or error}.") from error


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` only once it is whole."""
    if Path(path).is_char_device() or Path(path).is_fifo():  # such as /dev/stdout
        yield Path(path)
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex[:8]}.{target.name}")
    with explained("write", path):
        try:
            yield draft
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_file(path: PathLike, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
