"""Batches in a temporary file, for tables larger than memory."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic

import numpy as np

from bnkit.data.batches import Batches, Item, Result
from bnkit.files import explained
from bnkit.kernels.codes import Bytes, empty_bytes, halved, restored
from bnkit.threads import in_parallel

# How to read again each array now in memory, by its address and size. So a column that passes
# unchanged from one spool to the next is not written twice.
_ALREADY_STORED: dict[tuple[int, int], Callable[[], Bytes]] = {}


@dataclass(frozen=True)
class OnDisk(Batches[Item]):
    """Each item is made when it is needed, and only a few are in memory at once."""

    makers: list[Callable[[], Item]]

    @staticmethod
    def of(items: Iterable[Result]) -> "OnDisk[Result]":
        spool = _Spool()
        return OnDisk(list(in_parallel(spool.put, items)))

    def map(self, function: Callable[..., Result], *others: Iterable[Any]) -> Batches[Result]:
        def apply(make: Callable[[], Item], *rest: Any) -> Result:
            return function(make(), *rest)

        return OnDisk([partial(apply, *arguments) for arguments in zip(self.makers, *others)])

    def kept(self) -> Batches[Item]:
        spool = _Spool()
        return OnDisk([_Kept(make, spool) for make in self.makers])

    def __iter__(self) -> Iterator[Item]:
        return in_parallel(lambda make: make(), self.makers)


class _Kept(Generic[Item]):
    """Makes its item in the first pass, and reads it back in the others."""

    def __init__(self, make: Callable[[], Item], spool: "_Spool") -> None:
        self._make = make
        self._spool: _Spool | None = spool

    def __call__(self) -> Item:
        item = self._make()
        if self._spool is not None:
            self._make, self._spool = self._spool.put(item), None
        return item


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
        views = [memoryview(outline), *(buffer.raw() for buffer in buffers)]
        parts = [self._stored(np.frombuffer(view, np.int8)) for view in views]
        return lambda: pickle.loads(parts[0]().data, buffers=[read() for read in parts[1:]])

    def _stored(self, data: Bytes) -> Callable[[], Bytes]:
        if known := _ALREADY_STORED.get((data.ctypes.data, data.size)):
            return known
        written = data if (pairs := halved(data)) is None else pairs
        with self._lock, explained("write to", "the temporary folder (TMPDIR)"):
            start = self._file.seek(0, 2)
            self._file.write(written.data)
            self._file.flush()
        return partial(self._read, start, written.size, data.size)

    def _read(self, start: int, written: int, size: int) -> Bytes:
        data = empty_bytes(written)
        with self._lock:
            self._file.seek(start)
            self._file.readinto(data.data)
        data = data if written == size else restored(data, size)
        data.flags.writeable = False
        place = data.ctypes.data, size
        _ALREADY_STORED[place] = partial(self._read, start, written, size)
        weakref.finalize(data, _ALREADY_STORED.pop, place, None)  # empty ones share a place
        return data
