"""One shared thread pool for kernels that release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def thread_count() -> int:
    """The `BNKIT_THREADS` setting, or else the cores that this process may use."""
    setting = os.environ.get("BNKIT_THREADS", "")
    if setting.isdigit():
        return max(1, int(setting))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), thread_name_prefix="bnkit")


if hasattr(os, "register_at_fork"):  # a child inherits the pool but not its threads
    os.register_at_fork(after_in_child=_pool.cache_clear)


def in_parallel(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, on the pool. Results keep their order, and only a few are held at once."""
    rest = iter(items)
    head = list(islice(rest, 2))
    inside_pool = threading.current_thread().name.startswith("bnkit")
    if len(head) < 2 or inside_pool or thread_count() == 1:
        yield from map(function, chain(head, rest))
        return
    pending: deque[Future[Result]] = deque()
    try:
        for item in chain(head, rest):
            pending.append(_pool().submit(function, item))
            if len(pending) > 2 * thread_count():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
