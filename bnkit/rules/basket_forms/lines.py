"""Baskets as lines of text."""

import csv
import re
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bnkit.data.readers.options import option
from bnkit.errors import BnkitError
from bnkit.rules.basket_forms.lists import unless_ticks
from bnkit.rules.baskets import Baskets
from bnkit.threads import in_parallel

_MARKS = "\t;|,"  # on a tie the earlier wins, being the less likely inside a name
_QUOTED = re.compile(r'"[^"\n]*"')
_RARE = 0.1  # of the lines with spaces; a mark on fewer may well be part of a name
_FAR_SHORTER = 4  # times, for the distinct words against the distinct cells


def separator_of(lines: Sequence[str], name: str) -> str:
    """A tab, or else the mark by which the distinct items are shortest, since a wrong one glues
    items together. With no mark, it is the space."""
    bare = [_QUOTED.sub("x", line).strip() for line in lines]
    text = "\n".join(bare)

    def size(mark: str) -> int:
        return sum(map(len, {cell.strip() for cell in set(text.replace("\n", mark).split(mark))}))

    marks = [mark for mark in _MARKS if mark in text]
    if not marks:
        return " "
    best = "\t" if "\t" in marks else min(marks, key=size)
    is_rare = sum(best in line for line in bare) < _RARE * sum(" " in line for line in bare)
    if is_rare or _FAR_SHORTER * size(" ") < size(best):
        raise BnkitError(
            f"The items in {name} may be parted by {best!r} or by spaces; "
            f"set {option('separator')}."
        )
    return best


def cells_of(lines: Iterable[str], separator: str, name: str) -> list[list[str]]:
    """Each line's cells. One in quotes may hold the separator, but no line break."""
    lines = [*lines, ""]
    reader, rows = csv.reader(lines, delimiter=separator, skipinitialspace=True), list[list[str]]()
    try:
        for row in reader:
            if reader.line_num > len(rows) + 1:
                break
            rows.append(row)
        else:
            return rows[:-1]
    except csv.Error:
        pass
    raise BnkitError(
        f"{name} has a quote that is not closed, or an overlong item, "
        f"in the line {lines[len(rows)][:40]!r}."
    )


def from_lines(
    blocks: Iterable[str], separator: str, name: str, gaps: Collection[str], has_ids: bool
) -> Baskets:
    """Each block is whole lines. One with nothing but separators is no basket."""
    parts = list(in_parallel(partial(_split, separator, name, has_ids), blocks))
    items = pa.chunked_array([own for own, _ in parts]).combine_chunks()
    lengths = np.concatenate([own for _, own in parts])
    del parts
    return unless_ticks(Baskets.of(items.dictionary, items.indices, lengths, gaps, True), lengths)


def _split(separator: str, name: str, has_ids: bool, block: str) -> tuple[pa.Array, Any]:
    lines = pc.split_pattern(pa.array([block], pa.string()), "\n").flatten()
    lines = lines.filter(pc.not_equal(pc.ascii_trim(lines, f' \t"{separator}'), ""))
    if '"' in block:
        rows = pa.array(cells_of(lines.tolist(), separator, name), pa.list_(pa.string()))
    elif separator == " ":
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    else:
        rows = pc.split_pattern(lines, separator)
    rows = pc.list_slice(rows, 1) if has_ids else rows
    return rows.flatten().dictionary_encode(), np.asarray(rows.value_lengths())
