"""One pass over a table's files, into memory, a temporary file or Dask."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

from bnkit.data.column import Batch
from bnkit.data.disk import OnDisk, Spool
from bnkit.data.partitions import InMemory, Partitions
from bnkit.data.readers.files import Portion, portions_of
from bnkit.data.readers.options import ReadOptions
from bnkit.errors import BnkitError, notify
from bnkit.files import PathLike
from bnkit.labels import spelling
from bnkit.threads import in_parallel

IN_MEMORY_BYTES = 128 * 2**20  # a table of no more is simply read whole
_BYTES_PER_CELL = 4  # once it is encoded, at least


class Outline(NamedTuple):
    names: list[str]
    lengths: list[int]  # of the batches
    filled_lengths: list[int]  # without their blank rows
    weight_column: str | None


def scan(path: PathLike, options: ReadOptions, on_dask: bool) -> tuple[Partitions[Batch], Outline]:
    files = portions_of(path)
    portions = [piece for file in files for piece in file.split()]
    try:
        batches, shapes = _read(portions, options, on_dask)
    except BnkitError:  # a cut may be at fault, and if not, the error is to name its line
        if not any(portion.span for portion in portions):
            raise
        batches, shapes = _read(files, options, on_dask)
    if not any(shape.length for shape, _, _ in shapes):
        raise BnkitError(f"{path} has no rows of data below its header.")
    for notice in dict.fromkeys(notice for shape, _, _ in shapes for notice in shape.notices):
        notify(notice)
    names: dict[str, None] = {}
    spellings = []  # a column that a folder's files spell in several ways takes the first
    for own in (options.rename(written) for _, written, _ in shapes):
        absent = {spelling(name): name for name in names.keys() - set(own)}
        spellings.append(
            [name if name in names else absent.pop(spelling(name), name) for name in own]
        )
        names |= dict.fromkeys(spellings[-1])
    options.require_columns(list(names))
    outline = Outline(
        list(names),
        [shape.length for shape, _, _ in shapes],
        [filled for _, _, filled in shapes],
        next((shape.weight_column for shape, _, _ in shapes if shape.weight_column), None),
    )
    return batches.map(_renamed, spellings), outline


def _read(
    portions: list[Portion], options: ReadOptions, on_dask: bool
) -> tuple[Partitions[Batch], list[tuple[Batch, list[str], int]]]:
    batches: Partitions[Batch]
    if on_dask:
        from bnkit.data.cluster import OnDask

        placed = (portion._replace(file=portion.file.absolute()) for portion in portions)
        batches = OnDask.of(placed).map(partial(_as_one_batch, options)).kept()
    else:
        batches = _spooled(portions, options)
    return batches, list(batches.map(_shape))


def _spooled(portions: list[Portion], options: ReadOptions) -> Partitions[Batch]:
    """The first batches stay in memory, and any that would pass the limit go to disk."""
    spool, sizes = Spool(), []

    def kept(batch: Batch) -> Callable[[], Batch]:
        columns = batch.columns.values()
        sizes.append(sum(own.values.nbytes + _BYTES_PER_CELL * len(own) for own in columns))
        return spool.put(batch) if sum(sizes) > IN_MEMORY_BYTES else lambda: batch

    by_portion = in_parallel(lambda portion: list(map(kept, portion.batches(options))), portions)
    makers = list(chain.from_iterable(by_portion))
    return OnDisk(makers) if sum(sizes) > IN_MEMORY_BYTES else InMemory(make() for make in makers)


def _as_one_batch(options: ReadOptions, portion: Portion) -> Batch:
    return Batch.joined(list(portion.batches(options)))


def _shape(batch: Batch) -> tuple[Batch, list[str], int]:
    """The batch without its cells, its names, and the number of its rows that are not blank."""
    blanks = 0 if batch.blank_rows is None else len(batch.blank_rows)
    return replace(batch, columns={}, blank_rows=None), list(batch.columns), batch.length - blanks


def _renamed(batch: Batch, names: list[str]) -> Batch:
    return replace(batch, columns=dict(zip(names, batch.columns.values())))
