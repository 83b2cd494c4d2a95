"""Baskets as lines of text."""

import csv
import re
from collections.abc import Collection, Iterable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bnkit.data.readers.options import option
from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Indices, Ints
from bnkit.rules.basket_forms.lists import unless_ticks
from bnkit.rules.baskets import Baskets, starts_of
from bnkit.threads import in_parallel

_MARKS = "\t;|,"  # on a tie the earlier wins, being the less likely inside a name
_QUOTED = re.compile(r'"[^"\n]*"')
_RARE = 0.1  # of the lines with spaces; a mark on fewer may well be part of a name
_FAR_SHORTER = 4  # times, for the distinct words against the distinct cells


def separator_of(lines: Sequence[str], name: str) -> str:
    """A tab if it is common, or else the mark by which the distinct items are shortest, since a
    wrong one glues items together. With no mark, it is the space."""
    bare = [_QUOTED.sub("x", line).strip() for line in lines]
    text = "\n".join(bare)

    def size(mark: str) -> int:
        return sum(map(len, {cell.strip() for cell in set(text.replace("\n", mark).split(mark))}))

    marks = [mark for mark in _MARKS if mark in text]
    if not marks:
        return " "
    best = "\t" if sum("\t" in line for line in bare) > _RARE * len(bare) else min(marks, key=size)
    is_rare = sum(best in line for line in bare) < _RARE * sum(" " in line for line in bare)
    if is_rare or _FAR_SHORTER * size(" ") < size(best):
        raise BnkitError(
            f"The items in {name} may be separated by {best!r} or by spaces; "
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
    labels, codes, sizes = zip(*in_parallel(partial(_split, separator, name, has_ids), blocks))
    firsts = starts_of(list(map(len, labels))).tolist()
    every = np.concatenate([own + first for own, first in zip(codes, firsts)])
    lengths = np.concatenate(sizes)
    return unless_ticks(Baskets.of(pa.concat_arrays(labels), every, lengths, gaps, True), lengths)


def _split(separator: str, name: str, has_ids: bool, block: str) -> tuple[pa.Array, Indices, Ints]:
    """The block's distinct cells, each cell's position among them, and how many each line has."""
    if '"' in block:
        rows = pa.array(cells_of(block.split("\n"), separator, name), pa.list_(pa.string()))
        cells, bounds = rows.flatten(), np.asarray(rows.offsets)
    else:  # the text is cut where it lies, so each cell still ends with its mark
        text = np.frombuffer((block if block.endswith("\n") else f"{block}\n").encode(), np.uint8)
        ends = np.flatnonzero((text == ord(separator)) | (text == ord("\n")))
        offsets = np.append(0, ends + 1).astype(np.int32)
        cells = pa.StringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(text))
        bounds = np.append(0, np.flatnonzero(text[ends] == ord("\n")) + 1)
    bounds = bounds[np.append(True, np.diff(bounds) > 0)]
    if has_ids:
        cells, bounds = (
            cells.take(np.delete(np.arange(len(cells)), bounds[:-1])),
            bounds - np.arange(len(bounds)),
        )
    encoded = cells.dictionary_encode()
    labels = pc.ascii_trim(encoded.dictionary, f" \t\n{separator}")
    codes, lengths = np.asarray(encoded.indices), np.diff(bounds)
    is_filled = np.asarray(pc.binary_length(labels)) > 0
    is_basket = np.diff(starts_of(is_filled.take(codes))[bounds]) > 0
    if lengths[~is_basket].any():
        codes = codes[is_basket.repeat(lengths)]
    return labels, codes, lengths[is_basket]
