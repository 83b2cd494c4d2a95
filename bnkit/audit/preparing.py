"""Making a table of any size ready for a model, a search or a study, by way of a sample."""

from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd

from bnkit.audit.audit import Audit, audit
from bnkit.audit.plan import Plan
from bnkit.audit.shaping import left_out, shaped
from bnkit.data.column import Batch, Column
from bnkit.data.observations import Observations
from bnkit.data.partitions import InMemory
from bnkit.data.source import Source
from bnkit.data.tables import Framer
from bnkit.kernels.codes import occurrences, recoded
from bnkit.kernels.compiler import Ints
from bnkit.labels import plain

_SAMPLE_ROWS, _RUN = 200_000, 500  # taken in runs, so that the rows of one crash stay together


def prepared(source: Source, plan: Plan) -> tuple[Source, Audit]:
    """The study's rows without ids and free text, and with codes for "unknown" as gaps."""
    source = shaped(source, plan)
    target = source.column(plan.require_target())
    dropped, weight = left_out(source, plan), Observations(plan.weight, plan.counts).amounts
    every = 1 + (source.length or 0) // _SAMPLE_ROWS

    framer = Framer(source)

    def sample(batch: Batch, number: int) -> list[Batch]:
        if every > 1:
            batch = _just(batch, _with_every_class(_runs(batch, number, every), batch[target]))
        return [batch]

    def judge(parts: list[Batch]) -> Audit:
        found = audit(
            framer(Batch.joined(parts)),
            target,
            keep=plan.keep,
            drop=dropped,
            group=plan.group,
            weight=weight,
            only_ids=True,
        )
        reasons = {name: plan.set_aside.get(name, why) for name, why in found.set_aside.items()}
        return replace(found, table=pd.DataFrame(), set_aside=reasons)  # no rows leave the workers

    (found,) = source.parts.map(sample, count()).summed(list).map(judge)
    unknown = {name: list(map(plain, codes)) for name, codes in found.unknown_codes.items()}
    return source.without(found.set_aside, unknown), found


def within(source: Source, cells: int) -> tuple[Source, int]:
    """Evenly spread runs of rows with at most about so many cells, and how many rows there are in
    all. A table that is in memory already stays whole."""
    if source.is_in_memory:
        return source, source.length or 0
    rows = source.length or source.parts.sum(len)
    if (every := -(-rows * len(source.names) // cells)) <= 1:
        return source, rows
    whole = replace(source, weight_column=None).select()
    runs = whole.parts.map(lambda own, number: [_just(own, _runs(own, number, every))], count())
    sample = Batch.joined(runs.sum(list))
    part = Source(InMemory([sample]), source.names, [sample.length], options=source.options)
    return replace(part, decided=whole.readings, weight_column=source.weight_column), rows


def _runs(batch: Batch, number: int, every: int) -> Ints:
    """One run in `every`. The batches take turns to begin, so that small ones are thinned too."""
    starts = np.arange(-number % every * _RUN, batch.length, _RUN * every)
    rows = np.add.outer(starts, np.arange(_RUN)).ravel()
    return np.asarray(rows[rows < batch.length])


def _just(batch: Batch, rows: Ints) -> Batch:
    batch = batch.take(rows)
    return replace(batch, columns={name: _detached(own) for name, own in batch.columns.items()})


def _detached(column: Column) -> Column:
    """A copy with just the values that its rows have, so that the rest of the batch can go."""
    if column.codes is None:
        return column
    is_kept = (occurrences(column.codes, len(column.values)) > 0) | column.is_declared
    codes = recoded(column.codes, np.append(is_kept.cumsum() - 1, -1))
    return replace(column, values=column.values.take(np.flatnonzero(is_kept)), codes=codes)


def _with_every_class(rows: Ints, target: Column) -> Ints:
    """These rows, and the first of each class that they lack."""
    classes, codes = target.coded()
    lacking = occurrences(codes, len(classes)) > 0
    lacking &= occurrences(codes[rows], len(classes)) == 0
    if not lacking.any():
        return rows
    others = np.flatnonzero(np.append(lacking, False)[codes])
    return np.union1d(rows, others[np.unique(codes[others], return_index=True)[1]])
