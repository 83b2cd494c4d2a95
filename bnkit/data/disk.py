"""Partitions in a temporary file, for tables larger than memory."""

import mmap
import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic

from bnkit.data.partitions import Item, Partitions, Result
from bnkit.files import explained
from bnkit.threads import in_parallel

_ALIGNMENT = 64  # bytes


@dataclass(frozen=True)
class OnDisk(Partitions[Item]):
    """Each item is made when it is needed, and only a few are in memory at once."""

    makers: list[Callable[[], Item]]

    @staticmethod
    def of(items: Iterable[Result]) -> "OnDisk[Result]":
        spool = _Spool()
        return OnDisk(list(in_parallel(spool.put, items)))

    def map(self, function: Callable[..., Result], *others: Iterable[Any]) -> Partitions[Result]:
        def apply(make: Callable[[], Item], *rest: Any) -> Result:
            return function(make(), *rest)

        return OnDisk([partial(apply, *arguments) for arguments in zip(self.makers, *others)])

    def kept(self) -> Partitions[Item]:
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
        places = []
        with self._lock, explained("write to", "the temporary folder (TMPDIR)"):
            self._file.write(bytes(-self._file.tell() % mmap.ALLOCATIONGRANULARITY))
            start = self._file.tell()
            for view in (memoryview(outline), *(buffer.raw() for buffer in buffers)):
                at = self._file.tell() - start
                places.append(slice(at, at + self._file.write(view)))
                self._file.write(bytes(-len(view) % _ALIGNMENT))
            self._file.flush()
            return partial(self._mapped, start, self._file.tell() - start, places)

    def _mapped(self, start: int, size: int, places: list[slice]) -> Any:
        """Mapped, so that only the columns which a pass touches are read."""
        data = memoryview(
            mmap.mmap(self._file.fileno(), size, offset=start, access=mmap.ACCESS_READ)
        )
        outline, *buffers = (data[place] for place in places)
        return pickle.loads(outline, buffers=buffers)
