"""Making a table of any size ready for one model or one search, by auditing a sample of it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from bnkit.audit.audit import Audit, audit
from bnkit.data.column import Column
from bnkit.data.sources import Source
from bnkit.kernels.codes import occurrences
from bnkit.kernels.compiler import Ints

_SAMPLE_ROWS, _RUN = 200_000, 500  # taken in runs, so that the rows of one crash stay together


def prepared(
    source: Source,
    target: str,
    keep: Iterable[str],
    drop: Iterable[str],
    group: str | None,
    weight: str | None,
) -> tuple[Source, Audit]:
    """The table without its ids and free text, and with codes for "unknown" as gaps."""
    target = source.column(target)
    every = 1 + (source.length or 0) // _SAMPLE_ROWS

    def sample(frame: pd.DataFrame) -> list[pd.DataFrame]:
        if every == 1:
            return [frame]
        runs = np.add.outer(np.arange(0, len(frame), _RUN * every), np.arange(_RUN)).ravel()
        return [frame.iloc[_with_every_class(runs[runs < len(frame)], frame[target])]]

    def judge(parts: list[pd.DataFrame]) -> Audit:
        found = audit(
            pd.concat(parts),
            target,
            keep=keep,
            drop=drop,
            group=group,
            weight=weight,
            only_ids=True,
        )
        return replace(found, table=pd.DataFrame())  # no rows leave the workers

    (found,) = source.frames.summed(sample).map(judge)
    names = [name for name in source.names if name not in found.set_aside]
    frames = source.frames.map(partial(_cleaned, names, found.unknown_codes))
    return replace(source, frames=frames, names=names), found


def _with_every_class(rows: Ints, target: pd.Series) -> Ints:
    """These rows, and the first of each class that they lack."""
    classes, codes = Column.of(target).coded()
    lacking = occurrences(codes, len(classes)) > 0
    lacking &= occurrences(codes[rows], len(classes)) == 0
    if not lacking.any():
        return rows
    others = np.flatnonzero(np.append(lacking, False)[codes])
    return np.union1d(rows, others[np.unique(codes[others], return_index=True)[1]])


def _cleaned(
    names: list[str], unknown: dict[str, list[float]], frame: pd.DataFrame
) -> pd.DataFrame:
    gaps = {name: frame[name].mask(frame[name].isin(codes)) for name, codes in unknown.items()}
    return frame[names].assign(**gaps)
