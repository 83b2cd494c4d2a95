"""The probability of a table's rows, in which a state never seen gains nothing by being strange."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bnkit.data.column import Batch, Column
from bnkit.data.dataset import Chunk, encode_batch
from bnkit.data.source import Source
from bnkit.data.variable import GAP, UNSEEN, Variable
from bnkit.errors import notify
from bnkit.inference.engine import Engine
from bnkit.kernels.compiler import Codes, Floats
from bnkit.labels import Label, listing, plain

_BEAM = 16  # completions kept of a row that has several unseen states
_BEAM_CELLS = 2**22  # posteriors held at once
_SHOWN = 5  # examples of unseen states


def log_likelihood(engine: Engine, source: Source, variables: Sequence[Variable]) -> float:
    def of_chunk(chunk: Chunk) -> float:
        return float((_row_logs(engine, chunk.codes) * chunk.amounts).sum())

    def of_batch(batch: Batch) -> tuple[float, dict[str, list[Label]]]:
        chunk, examples = with_unseen(variables, batch)
        return sum(chunk.map(of_chunk)), examples

    nats, unseen = source.parts.sum(of_batch)
    if unseen:
        notify(
            "States that the model has never seen count as the least likely that it has "
            f"({examples_of(unseen)})."
        )
    return float(nats)


def with_unseen(
    variables: Sequence[Variable], batch: Batch
) -> tuple[Chunk, dict[str, list[Label]]]:
    """The rows as codes, UNSEEN among them, and examples of those cells by variable."""
    lost: dict[str, tuple[Column, Any]] = {}
    chunk = encode_batch(
        variables, batch, lambda v, cells, own: lost.update({v.name: (cells, own)})
    )
    columns, examples = list(chunk.columns), {}
    for position, variable in enumerate(variables):
        if variable.name in lost:
            cells, codes = lost[variable.name]
            if (is_unseen := (codes < GAP) & (columns[position] == GAP)).any():
                columns[position] = np.where(is_unseen, np.int16(UNSEEN), columns[position])
                shown = cells.take(np.flatnonzero(is_unseen)).cells().unique()[:_SHOWN]
                examples[variable.name] = list(map(plain, shown.tolist()))
    return Chunk(columns, chunk.weights), examples


def examples_of(unseen: dict[str, list[Label]]) -> str:
    shown = [f"{name!r}: {listing(dict.fromkeys(own), _SHOWN)}" for name, own in unseen.items()]
    return "; ".join(shown[:_SHOWN]) + "; ..." * (len(shown) > _SHOWN)


def _row_logs(engine: Engine, codes: Codes) -> Floats:
    if codes.min(initial=0) >= GAP:
        return engine.infer(codes)[0]
    logs, _ = engine.infer(np.maximum(codes, GAP))
    strange = np.flatnonzero((codes == UNSEEN).any(axis=0) & (logs > -np.inf))
    widest = max(len(codes), *engine.members[0].plan.layout.sizes)
    for rows in np.array_split(strange, 1 + len(strange) * _BEAM * widest // _BEAM_CELLS):
        logs[rows] = _least_likely(engine, codes.take(rows, axis=1))
    return logs


def _least_likely(engine: Engine, codes: Codes) -> Floats:
    """Each row's log probability when its unseen states are the least likely, by beam search."""
    lowest, owners = np.zeros(codes.shape[1]), np.arange(codes.shape[1])
    for variable in np.flatnonzero((codes == UNSEEN).any(axis=1)):
        is_open = codes[variable] == UNSEEN
        rows = codes.compress(is_open, axis=1)
        given, beliefs = engine.infer(np.maximum(rows, GAP), np.array([variable]))
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.where(given[:, None] > -np.inf, given[:, None] + np.log(beliefs), -np.inf)
        own = np.repeat(owners[is_open], logs.shape[1])
        np.minimum.at(lowest, own, logs.ravel())
        ranked = np.lexsort((logs.ravel(), own))
        kept = ranked[np.arange(len(own)) - np.searchsorted(own[ranked], own[ranked]) < _BEAM]
        rows = rows.take(kept // logs.shape[1], axis=1)
        rows[variable] = kept % logs.shape[1]
        codes = np.concatenate([codes.compress(~is_open, axis=1), rows], axis=1)
        owners = np.concatenate([owners[~is_open], own[kept]])
    return lowest
