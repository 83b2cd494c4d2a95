"""Parsing a text format with lark."""

import io
from functools import cache
from typing import Any

import chardet
from lark import Lark, UnexpectedInput, UnexpectedToken

from bnkit.errors import BnkitError
from bnkit.io.declarations import fail
from bnkit.io.limits import MAX_STATEMENTS, require_within

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252"]


def parse(grammar: str, content: bytes) -> Any:
    """The parse tree, or an error that shows where the text stops making sense."""
    require_within(MAX_STATEMENTS, content.count(b";"), "statements")
    text = _text(content)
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


def _text(content: bytes) -> str:
    try:
        found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
        return io.TextIOWrapper(io.BytesIO(content), found["encoding"] or "utf-8").read()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BnkitError(f"It is not text in UTF-8 or Windows-1252 (line {line}).") from error
