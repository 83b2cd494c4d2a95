"""Partitions on Dask, under whatever scheduler or client the user has set up."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import dask

from bnkit.data.partitions import Item, Partitions, Result, total

_FAN_IN = 8  # results that one task adds up


@dataclass(frozen=True)
class OnDask(Partitions[Item]):
    """Sums are taken on the workers, so only their totals reach the client."""

    parts: list[Any]  # Delayed objects

    @staticmethod
    def of(items: Iterable[Result]) -> "OnDask[Result]":
        return OnDask([_opaque(item) for item in items])

    def map(self, function: Callable[..., Result], *others: Iterable[Any]) -> "OnDask[Result]":
        shared = _opaque(function)  # sent once, however large a model it holds
        return OnDask([dask.delayed(_call)(shared, *each) for each in zip(self.parts, *others)])

    def kept(self) -> Partitions[Item]:
        return OnDask(list(dask.persist(*self.parts)))

    def sum(self, function: Callable[[Item], Result]) -> Result:
        result: Result = next(iter(self.summed(function)))
        return result

    def summed(self, function: Callable[[Item], Any]) -> Partitions[Any]:
        parts = self.map(function).parts
        while len(parts) > 1:
            starts = range(0, len(parts), _FAN_IN)
            parts = [dask.delayed(total)(parts[start : start + _FAN_IN]) for start in starts]
        return OnDask(parts)

    def __iter__(self) -> Iterator[Item]:
        for start in range(0, len(self.parts), _FAN_IN):
            yield from dask.compute(*self.parts[start : start + _FAN_IN])


def _opaque(value: Any) -> Any:
    """A task that gives the value, which Dask is not to look inside."""
    return dask.delayed(lambda: value)()


def _call(function: Callable[..., Result], *arguments: Any) -> Result:
    return function(*arguments)
