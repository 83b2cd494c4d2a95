"""The one operation on data: run a pure function on each partition, and add up the results."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import Any, Generic, TypeVar

from bnkit.threads import in_parallel

Item = TypeVar("Item", covariant=True)
Result = TypeVar("Result")


class Partitions(ABC, Generic[Item]):
    """Items that lie in memory, on disk or on a cluster. These differ only in scheduling."""

    @abstractmethod
    def map(self, function: Callable[..., Result], *others: Iterable[Any]) -> "Partitions[Result]":
        """Like the built-in `map`. It may be put off, and then done again at every pass."""

    @abstractmethod
    def __iter__(self) -> Iterator[Item]: ...

    def kept(self) -> "Partitions[Item]":
        """The same items, worked out once for many passes."""
        return self

    def sum(self, function: Callable[[Item], Result]) -> Result:
        return total(self.map(function))

    def summed(self, function: Callable[[Item], Any]) -> "Partitions[Any]":
        """The sum as a single item, left where the items are."""
        return InMemory([self.sum(function)])


class InMemory(Partitions[Item]):
    def __init__(self, items: Iterable[Item]) -> None:
        self._items = list(items)

    def map(self, function: Callable[..., Result], *others: Iterable[Any]) -> Partitions[Result]:
        return InMemory(in_parallel(lambda arguments: function(*arguments), zip(self, *others)))

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items)


def total(results: Iterable[Result]) -> Result:
    return reduce(add, results)


def add(left: Any, right: Any) -> Any:
    """The sum of two results: tuples and dicts add up part by part."""
    if type(left) is tuple:
        return tuple(map(add, left, right))
    if type(left) is dict:
        return left | right | {key: add(left[key], right[key]) for key in left if key in right}
    return left + right
