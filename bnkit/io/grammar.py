"""Parsing a text format with lark."""

from functools import cache
from typing import Any

from lark import Lark, UnexpectedInput, UnexpectedToken

from bnkit.io.declarations import fail
from bnkit.io.limits import MAX_STATEMENTS, require_within


def parse(grammar: str, text: str) -> Any:
    """The parse tree, or an error that shows where the text stops making sense."""
    require_within(MAX_STATEMENTS, text.count(";"), "statements")
    try:
        return _parser(grammar).parse(text)
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            fail("It ends in the middle of a block", text.count("\n") + 1)
        found = text[error.pos_in_stream :][:30].partition("\n")[0].rstrip()
        fail(f"Did not expect {found!r} at column {error.column}", error.line)


@cache
def _parser(grammar: str) -> Lark:
    return Lark(grammar, parser="lalr")
