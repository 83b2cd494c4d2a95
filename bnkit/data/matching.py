"""New rows, read by the variables of a fitted model. Nothing is guessed again."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnkit.data.column import Batch, Column
from bnkit.data.dataset import Chunk, Dataset, encode_batch
from bnkit.data.deciding import Decisions
from bnkit.data.readers.options import ReadOptions
from bnkit.data.reading import kind_of
from bnkit.data.source import Source
from bnkit.data.summary import MAX_WHOLE_STATES, ColumnSummary
from bnkit.data.variable import GAP, UNREADABLE, Variable
from bnkit.errors import BnkitError, notify
from bnkit.labels import Label, Lookup, listing, plain, spelling

_SURELY_UNREAD = 5  # cells; fewer may just be new states
_FEW_LOST_COLUMNS, _SHARE_OF_LOST_COLUMNS = 3, 0.2  # from both of these up, a table is refused
_SHOWN = 6  # examples of a column's unread cells
_is_own_table: ContextVar[bool] = ContextVar("is_own_table", default=False)

Unread = dict[str, tuple[int, list[Label]]]  # by variable: the cells that it lost, and examples


def source_for(data: Any, variables: Sequence[Variable], **reading: Any) -> Source:
    """A table that a model is to read. A last row that holds one of its states is no footnote."""
    if not isinstance(data, str | os.PathLike):
        return Source.of(data)
    on_dask = reading.pop("on_dask", False)
    states = frozenset(spelling(str(state)) for own in variables for state in own.states)
    return Source.of_file(data, ReadOptions(**reading, states=states), on_dask)


def matched(
    source: Source, variables: Sequence[Variable], required: bool, weights: Any = None
) -> tuple[Source, list[Variable]]:
    """The columns that the variables read, under their spellings, and the variables to read by."""
    selection = source.select(columns_for(variables, source.names, required), weights)
    return selection, settled(selection, variables)


def columns_for(
    variables: Sequence[Variable], names: Sequence[str], required: bool
) -> dict[str, str]:
    """The table's spelling of each column that the variables read.

    A column that is absent is an error if it is `required`, or seems to be there but misspelt.
    """
    lookup, present = Lookup(names), set(names)
    own_names = {variable.name for variable in variables}

    def find(name: str) -> str | None:
        at = None if name in present else lookup.find(name)
        # A column that is spelled exactly as one variable matches no other.
        return (
            name if name in present else None if at is None or names[at] in own_names else names[at]
        )

    columns, absent = {}, []
    for variable in variables:
        name = variable.name if find(variable.name) else variable.column
        if found := find(name):
            columns[name] = found
        else:
            absent.append(name)
    spare = [name for name in names if name not in columns.values()] if absent else []
    for name in absent:
        if required:
            near = Lookup(spare).nearest(name)
            hint = (
                f"; is it {near!r}?" if near else "; if it is unknown, add it as an empty column."
            )
            raise BnkitError(f"The model needs the column {name!r}, which the table lacks{hint}")
        for typed in filter(partial(_is_slip_for, name), spare):
            raise BnkitError(f"There is no variable {typed!r}; did you mean {name!r}?")
    if names and not columns:
        Lookup([variable.name for variable in variables]).require(names[0], "variable")
    return columns


def settled(source: Source, variables: Sequence[Variable]) -> list[Variable]:
    """The variables with the gaps that a file's options declare, and with a decimal mark or an
    order of dates where training gave none. The source's columns bear the variables' spellings."""
    names = set(source.names)
    readers = {v.column: v.reader for v in variables if v.column in names}
    open_to_doubt = [name for name, own in readers.items() if own.kind in ("number", "date")]
    summaries = source.parts.sum(partial(_text_summaries, open_to_doubt)) if open_to_doubt else {}
    decisions = Decisions(summaries, source.options)

    def adjusted(variable: Variable) -> Variable:
        name, reading = variable.column, variable.reader
        if name in summaries:
            reading = decisions.settled(name, reading)
        gaps = source.options.reading(name).gaps if source.options.missing else ()
        is_same = reading is variable.reader and not gaps
        return variable if is_same else variable.read_as(replace(reading, gaps=gaps))

    return list(map(adjusted, variables))


def read_rows(source: Source, variables: Sequence[Variable]) -> Dataset:
    """The rows of a selection as codes, with one notice of the cells that match no state.

    A table that the model mostly cannot read is refused.
    """
    encoded = source.parts.map(partial(_encoded, variables)).kept()
    rows = Dataset(tuple(variables), encoded.map(itemgetter(0)))
    unread: Unread = encoded.sum(itemgetter(1))
    if unread and not _is_own_table.get():
        by_name = {
            v.name: at
            for at, v in enumerate(variables)
            if v.column in source.names or v.name in source.names
        }
        read = rows.chunks.sum(partial(_read_cells, variables, by_name))
        _require_readable({name: variables[at] for name, at in by_name.items()}, read, unread)
        message = f"States that the model has never seen count as missing ({_examples(unread)})."
        if numbers := [v.name for v in variables if v.name in unread and _is_unbinned_number(v)]:
            message += f" To read any number in {listing(numbers)}, fit with bins= naming it."
        notify(message)
    return rows


@contextmanager
def holding_out() -> Iterator[None]:
    """The rows to be read are from the table of training, so unseen states are to be expected."""
    token = _is_own_table.set(True)
    try:
        yield
    finally:
        _is_own_table.reset(token)


def _is_slip_for(name: str, typed: str) -> bool:
    """Names that differ in their digits, such as x1 and x10, are different names."""
    first, second = (re.sub(r"[\W_]", "", spelling(own)) for own in (name, typed))
    if re.findall(r"\d+", first) != re.findall(r"\d+", second):
        return False
    is_shuffled = len(first) > 3 and sorted(first) == sorted(second)
    return is_shuffled or SequenceMatcher(None, first, second).ratio() > 0.86


def _text_summaries(names: Collection[str], batch: Batch) -> dict[str, ColumnSummary]:
    texts = (name for name in names if kind_of(batch[name].values) == "text")
    return {
        name: ColumnSummary.of(replace(batch[name], is_declared=False), parse=True)
        for name in texts
    }


def _encoded(variables: Sequence[Variable], batch: Batch) -> tuple[Chunk, Unread]:
    unread: Unread = {}

    def note(variable: Variable, column: Column, codes: NDArray[Any]) -> None:
        is_lost, is_part = codes < GAP, variable.reader.part is not None
        cells = column.take(np.flatnonzero(is_lost))
        if is_part and codes.min() > UNREADABLE:  # a new month, from a date that was read
            unread[variable.name] = 0, variable.reader.measure(cells).cells().unique().tolist()
        else:
            examples = cells.cells().unique()[:_SHOWN].tolist()
            count = np.count_nonzero(codes == UNREADABLE if is_part else is_lost)
            unread[variable.name] = int(count), list(map(plain, examples))

    chunk = encode_batch(variables, batch, note)
    return chunk, {v.name: unread[v.name] for v in variables if v.name in unread}


def _read_cells(
    variables: Sequence[Variable], positions: Mapping[str, int], chunk: Chunk
) -> dict[str, int]:
    """By variable, the cells that hold a state, a blank aside."""
    return {
        name: int(
            np.count_nonzero(
                (chunk.columns[at] >= 0) & (chunk.columns[at] != variables[at].gap_code)
            )
        )
        for name, at in positions.items()
    }


def _require_readable(
    variables: Mapping[str, Variable], read: Mapping[str, int], unread: Unread
) -> None:
    """A column of many states, such as towns, may well be all new, so it is never lost."""
    lost = {
        name: own
        for name, own in unread.items()
        if own[0] > read[name] and len(variables[name].states) <= MAX_WHOLE_STATES
    }
    lost_columns = len({variables[name].column for name in lost})
    cells = sum(count for count, _ in unread.values())
    if (cells >= _SURELY_UNREAD and cells > sum(read.values())) or lost_columns >= max(
        _FEW_LOST_COLUMNS, _SHARE_OF_LOST_COLUMNS * len(variables)
    ):
        raise BnkitError(
            f"The model cannot read most cells in {len(lost or unread):,} of its "
            f"{len(variables):,} columns ({_examples(lost or unread, 3)}); the table may hold "
            "codes where training had labels, or be another table."
        )


def _is_unbinned_number(variable: Variable) -> bool:
    reader = variable.reader
    return reader.kind == "number" and reader.part is None and variable.cuts is None


def _examples(unread: Unread, most: int = 12) -> str:
    shown = [f"{name!r}: {listing(dict.fromkeys(own), 5)}" for name, (_, own) in unread.items()]
    return "; ".join(shown[:most]) + "; ..." * (len(shown) > most)
