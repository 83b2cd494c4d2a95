"""Partitions in a temporary file, for tables larger than memory."""

import mmap
import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import IO, Any, Generic

from bnkit.data.partitions import Item, Partitions, Result
from bnkit.files import explained
from bnkit.threads import in_parallel

_ALIGNMENT = 64  # bytes


@dataclass(frozen=True)
class OnDisk(Partitions[Item]):
    """Each item is made when it is needed, and only a few are in memory at once."""

    makers: list[Callable[[], Item]]

    def map(self, function: Callable[..., Result], *others: Iterable[Any]) -> Partitions[Result]:
        def apply(make: Callable[[], Item], *rest: Any) -> Result:
            return function(make(), *rest)

        return OnDisk([partial(apply, *arguments) for arguments in zip(self.makers, *others)])

    def kept(self) -> Partitions[Item]:
        spool = Spool()
        return OnDisk([_Kept(make, spool) for make in self.makers])

    def __iter__(self) -> Iterator[Item]:
        return in_parallel(lambda make: make(), self.makers)


class _Kept(Generic[Item]):
    """Makes its item in the first pass, and reads it back in the others."""

    def __init__(self, make: Callable[[], Item], spool: "Spool") -> None:
        self._make = make
        self._spool: Spool | None = spool

    def __call__(self) -> Item:
        item = self._make()
        if self._spool is not None:
            self._make, self._spool = self._spool.put(item), None
        return item


class Spool:
    """A file with no name, so that nobody else can read it and not even a kill leaves it behind."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(prefix="bnkit-")  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def put(self, item: Result) -> Callable[[], Result]:
        """Write an item, and return the function that reads it back."""
        buffers: list[pickle.PickleBuffer] = []

        def is_copied(buffer: pickle.PickleBuffer) -> bool:
            """A small array is, so that it does not keep the mapping open."""
            if not (is_small := buffer.raw().nbytes < mmap.PAGESIZE):
                buffers.append(buffer)
            return is_small

        outline = pickle.dumps(item, protocol=5, buffer_callback=is_copied)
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
