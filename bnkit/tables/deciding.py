"""Deciding from a table's census what each of its columns is."""

from collections.abc import Iterator, Mapping

from bnkit.errors import BnkitError, notify
from bnkit.labels import Label, Lookup, listing
from bnkit.tables.census import Census, ColumnCensus, Tally
from bnkit.tables.cleaning import Cleaner, States, Values
from bnkit.tables.header import UNNAMED
from bnkit.tables.options import ReadOptions, option
from bnkit.tables.parsing import PARSERS
from bnkit.tables.spellings import main_spellings, missing_codes, natural_order, state_key, tidy

FEW_STATES = 12  # up to this many numbers can stand beside a word as states
FEW_STRAYS = 3


def decide(census: Census, options: ReadOptions) -> Cleaner:
    """The cleaner for every piece of a table, from their total census. Notices are given here."""
    if isinstance(options.missing, Mapping):
        names = Lookup(list(census.columns))
        for name in options.missing:
            names.require(name, "column")
    kinds = {
        name: _kind(column, census.rows)
        for name, column in census.columns.items()
        if column.filled or not UNNAMED.fullmatch(name)
    }
    notices = list(census.remarks.notices)
    rules: dict[str, States | Values] = {}
    for name, kind in kinds.items():
        column, codes = census.columns[name], missing_codes(options.missing, name)
        if kind == "word":
            rules[name], merged = _states(column, codes)
            if merged:
                shown = "; ".join(" = ".join(map(repr, group[:4])) for group in merged[:3])
                more = f" and {len(merged) - 3} more" if len(merged) > 3 else ""
                notices.append(f"Merged spellings in {name!r}: {shown}{more}.")
            continue
        peers = (
            [census.columns[peer] for peer in kinds if kinds[peer] == kind]
            if column[f"{kind} ?"]
            else []
        )
        reading = _reading(name, kind, peers, census, options)
        complete = column[kind].cells == census.rows
        rules[name] = Values(kind, reading, codes, complete, whole=not column["fraction"])
        if strays := _strays(column, kind):
            notices.append(
                f"Took {strays.cells:,} cell{'s' * (strays.cells > 1)} among the {kind}s in "
                f"{name!r} as missing: {listing(sorted(strays.texts or [strays.example]), 5)}."
            )
    for notice in notices:
        notify(notice)
    return Cleaner(rules)


def _kind(column: ColumnCensus, rows: int) -> str:
    """The kind in PARSERS that a column holds, or "word" for states."""
    kind = max(PARSERS, key=lambda kind: column[kind].cells)
    values, strays = column[kind], _strays(column, kind)
    if column.declared or strays.cells > values.cells or (kind == "truth" and strays):
        return "word"
    if kind == "number" and not column["fraction"]:
        loses_digits = column["huge"] or (column["long"] and values.cells < rows)
        if column["padded"] or column["code"] or loses_digits:
            return "word"
    if not strays:
        return kind
    many_values = values.texts is None or len(values.texts) > min(FEW_STATES, 4 * strays.cells - 1)
    few_strays = strays.texts is not None and len(strays.texts) <= FEW_STRAYS
    rare_strays = 50 * strays.cells <= values.cells and len(values.texts or range(99)) > FEW_STATES
    return kind if many_values and (few_strays or rare_strays) else "word"


def _strays(column: ColumnCensus, kind: str) -> Tally:
    return sum((column[other] for other in ("word", *PARSERS) if other != kind), Tally())


def _states(column: ColumnCensus, codes: list[Label]) -> tuple[States, list[list[str]]]:
    tallies = [column[kind] for kind in ("word", *PARSERS)]
    counts = {text: cells for tally in tallies for text, cells in (tally.texts or {}).items()}
    main, merged = main_spellings(dict.fromkeys(column.declared, 0) | counts)
    declared = dict.fromkeys(main[state_key(text)] for text in column.declared)
    others = natural_order(set(main.values()).difference(declared))
    return States((*declared, *others), main, codes, bool(declared)), merged


def _reading(
    name: str, kind: str, peers: list[ColumnCensus], census: Census, options: ReadOptions
) -> int:
    """Which of a kind's rival parsers comes first: as told, or as the column or its peers show."""
    column = census.columns[name]
    doubtful = column[f"{kind} ?"]
    if not doubtful:
        return 0
    if kind == "number" and options.decimal is not None:
        return ".,".index(options.decimal)
    if kind == "date" and options.dayfirst is not None:
        return 0 if options.dayfirst else 1
    shown = set(_readings_shown([column], kind))
    if not shown:
        shown = set(_readings_shown(peers, kind))
        if kind == "number" and "." in doubtful.example and not census.remarks.semicolons:
            shown.add(0)
    if len(shown) == 1:
        return shown.pop()
    doubt = (
        f"hold a decimal mark or a thousands mark; set {option('decimal')} to '.' or ','"
        if kind == "number"
        else f"have the day or the month first; say which with {option('dayfirst')}"
    )
    raise BnkitError(f"In the column {name!r}, {tidy(doubtful.example)!r} could {doubt}.")


def _readings_shown(columns: list[ColumnCensus], kind: str) -> Iterator[int]:
    return (reading for column in columns for reading in (0, 1) if column[f"{kind} {reading}"])
