"""Batches in a temporary file, for tables larger than memory."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bnkit.data.batches import Batches, Item, Result
from bnkit.files import explained
from bnkit.threads import in_parallel


@dataclass(frozen=True)
class OnDisk(Batches[Item]):
    """Each item is made when it is needed, and only a few are in memory at once."""

    makers: list[Callable[[], Item]]

    @staticmethod
    def of(items: Iterable[Result]) -> "OnDisk[Result]":
        spool = _Spool()
        return OnDisk([spool.put(item) for item in items])

    def map(self, function: Callable[..., Result], *others: Iterable[Any]) -> Batches[Result]:
        def apply(make: Callable[[], Item], *rest: Any) -> Result:
            return function(make(), *rest)

        return OnDisk([partial(apply, *arguments) for arguments in zip(self.makers, *others)])

    def kept(self) -> Batches[Item]:
        return OnDisk(list(self.map(_Spool().put)))

    def __iter__(self) -> Iterator[Item]:
        return in_parallel(lambda make: make(), self.makers)


class _Spool:
    """A file with no name, so that nobody else can read it and not even a kill leaves it behind."""

    def __init__(self) -> None:
        with explained("write to", "the temporary folder (TMPDIR)"):
            self._file = tempfile.TemporaryFile(prefix="bnkit-")  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def put(self, item: Result) -> Callable[[], Result]:
        """Write an item, and return the function that reads it back."""
        buffers: list[pickle.PickleBuffer] = []
        outline = pickle.dumps(item, protocol=5, buffer_callback=buffers.append)
        with self._lock, explained("write to", "the temporary folder (TMPDIR)"):
            start = self._file.seek(0, 2)
            sizes = [self._file.write(outline), *(self._file.write(b.raw()) for b in buffers)]
            self._file.flush()
        return partial(self._get, start, sizes)

    def _get(self, start: int, sizes: list[int]) -> Any:
        outline, *buffers = parts = [np.empty(size, np.uint8).data for size in sizes]
        with self._lock:
            self._file.seek(start)
            for part in parts:
                self._file.readinto(part)
        return pickle.loads(outline, buffers=buffers)
