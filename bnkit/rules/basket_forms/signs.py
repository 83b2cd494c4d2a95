"""What tells one form of baskets from another, and from an ordinary table."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

from bnkit.data.spellings import GAP_WORDS

Rows = Sequence[Sequence[str]]

TICKED = frozenset({"1", "1.0", "true", "t", "yes", "y", "x", "checked", "✓", "✔", "√", "是"})
UNTICKED = GAP_WORDS | {"0", "0.0", "false", "f", "no", "n", "unchecked", "-", "否"}
TICKS = TICKED | UNTICKED
NUMBER = re.compile(r"-?\d+([.,]\d+)?(e[-+]?\d+)?", re.IGNORECASE)
LONG_TABLE = (
    "for a row for each item bought, name its columns with basket= and item= (--basket, --item)"
)

_NUMBERED = re.compile(r"(\D*)(\d+)")
_ID = re.compile(
    r"(?i:(basket|transaction|trans|order|invoice|receipt|bill|customer|user|member|session)s?"
    r"[ _.]?(id|no|nr|number)?\.?|t?id|index|unnamed: 0|.*[ _.](id|number)|)|.*[a-z]I[dD]"
)
_SURE_RUN = 20  # numbers in sequence, which no baskets start with by chance
_NEARLY_ALL = 0.9


def is_named_as_id(name: str) -> bool:
    return _ID.fullmatch(name.strip()) is not None


def are_numbered(names: Sequence[str]) -> bool:
    """Whether they run like item1, item2, item3."""
    parts = [_NUMBERED.fullmatch(name.strip()) for name in names]
    return len(parts) > 1 and all(
        a and b and a[1] == b[1] and int(a[2]) + 1 == int(b[2]) for a, b in pairwise(parts)
    )


def are_slots(names: Sequence[str]) -> bool:
    """Whether they name a basket's first item, its second, and so on."""
    return are_numbered(names) and int(re.sub(r"\D", "", names[0])) <= 1


def are_ticks(cells: Iterable[str]) -> bool:
    return all(cell.lower() in TICKS for cell in cells)


def header_of(rows: Rows) -> int | None:
    """The position of the header, if these first rows of a file are a table and not baskets."""
    at = next((at for at, row in enumerate(rows[:-1]) if any(row[1:])), None)  # below any titles
    if at is None:
        return None
    header = rows[at]
    body = [["" if cell.lower() in GAP_WORDS else cell for cell in row] for row in rows[at + 1 :]]
    return at if _heads_slots(header, body) or _heads_columns(header, body) else None


def _heads_slots(header: Sequence[str], body: Rows) -> bool:
    """Whether it numbers the items of the rows below, perhaps after an id."""
    if not (are_slots(header) or are_slots(header[1:])) or len(header) < max(map(len, body)):
        return False
    if header[-1].isdigit():
        return not all(NUMBER.fullmatch(cell) for row in body for cell in row[1:] if cell)
    return _is_new(header, body)


def _heads_columns(header: Sequence[str], body: Rows) -> bool:
    full = [row for row in body if len(row) == len(header)]
    if len(full) < _NEARLY_ALL * sum(len(row) > 1 for row in body) or 2 * len(full) < len(body):
        return False
    cells = {cell for row in full for cell in row[1:] if cell}
    are_amounts = all(NUMBER.fullmatch(cell) or are_ticks([cell]) for cell in cells)
    if not _is_new(header, body):  # as when products go by numbers
        return are_amounts and _repeat(full) and len(set(header)) == len(header)
    has_numbers = any(
        all(map(NUMBER.fullmatch, filter(None, own))) and any(own) and not NUMBER.fullmatch(name)
        for name, *own in zip(header, *full)
    )
    are_columns = has_numbers or (cells and are_ticks(cells)) or _repeat(full) or _keep_apart(full)
    return is_named_as_id(header[0]) or bool(are_columns)


def _is_new(header: Sequence[str], body: Rows) -> bool:
    return set(filter(None, header)).isdisjoint(cell for row in body for cell in row)


def has_ids(rows: Rows) -> bool:
    """Whether each row starts with its number, before its items."""
    firsts, items = [row[0] for row in rows], {cell for row in rows for cell in row[1:]}
    is_sure = len(rows) >= _SURE_RUN or (len(rows) > 2 and items.isdisjoint(firsts))
    return is_sure and 2 * sum(len(row) > 1 for row in rows) > len(rows) and are_numbered(firsts)


def are_long(rows: Rows) -> bool:
    """Whether the rows are pairs of a basket's number and one of its items."""
    if any(len(row) != 2 or not _NUMBERED.fullmatch(row[0]) for row in rows):
        return False
    runs = [first for first, _ in groupby(row[0] for row in rows)]
    is_sure = len(rows) >= _SURE_RUN or not any(_NUMBERED.fullmatch(row[1]) for row in rows)
    are_distinct = len(set(map(tuple, rows))) >= _NEARLY_ALL * len(rows)
    return is_sure and are_distinct and 1 < len(set(runs)) == len(runs) < len(rows)


def _repeat(rows: Rows) -> bool:
    """Whether most rows hold a value twice, as a table's do and baskets seldom."""
    filled = [list(filter(None, row)) for row in rows]
    return 2 * sum(len(set(row)) < len(row) for row in filled) > len(rows)


def _keep_apart(rows: Rows) -> bool:
    """Whether the values that recur keep to their own columns."""
    places = defaultdict(list)
    for row in set(map(tuple, rows)):
        for column, cell in enumerate(row):
            places[cell].append(column)
    kept = [len(set(own)) == 1 for cell, own in places.items() if cell and len(own) > 1]
    return bool(kept) and sum(kept) >= _NEARLY_ALL * len(kept)
