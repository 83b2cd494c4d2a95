"""Reading and writing files so that a failure is one sentence and loses nothing."""

import os
import shutil
import signal
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bnkit.errors import BnkitError

PathLike = str | os.PathLike[str]

_TERMINATIONS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_drafts: set[Path] = set()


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
    with explained("write", path), _removed_at_the_end(draft):
        draft.touch(0o600 if target.is_file() else 0o666, exist_ok=False)
        yield draft
        if target.is_file():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def _removed_at_the_end(draft: Path) -> Iterator[None]:
    """Even if the end is a request to terminate, which would otherwise skip all clean-up."""
    is_main = threading.current_thread() is threading.main_thread()
    taken = [s for s in _TERMINATIONS if is_main and signal.getsignal(s) is signal.SIG_DFL]
    _drafts.add(draft)
    for number in taken:
        signal.signal(number, _terminate)
    try:
        yield
    finally:
        draft.unlink(missing_ok=True)
        _drafts.discard(draft)
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _terminate(number: int, _: object) -> None:
    for draft in list(_drafts):
        draft.unlink(missing_ok=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def require_not_input(
    outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None]
) -> None:
    """Refuse to write over an input, under any of its names, or over a file in an input folder."""
    read = [Path(path) for path in inputs if path is not None and Path(path).exists()]
    for output in (Path(path) for path in outputs if path is not None and Path(path).is_file()):
        for place in read:
            if any(map(place.samefile, (output, *output.resolve().parents))):
                raise BnkitError(
                    f"Cannot write {output}, since it is an input; choose another name."
                )


def write_file(path: PathLike, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
