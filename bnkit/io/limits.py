"""How large a model file may be. Each limit is checked before the memory is spent."""

from bnkit.errors import LimitError

MAX_JSON_BYTES = 1 << 30
MAX_BYTES = 64 << 20  # of the other formats, once decompressed
MAX_STATEMENTS = 2_000_000  # semicolons, or XML tags
MAX_NESTING = 100  # of XML elements
MAX_PARENTS = 60  # numpy allows an array 64 axes
MAX_CELLS = 10_000_000  # in all the tables of a network


def require_within(limit: int, amount: int, what: str) -> None:
    if amount > limit:
        raise LimitError(f"There are more than {limit:,} {what}, which is the limit.")
