"""Deciding, from the training rows, which variable each column is."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from bnkit.data import binning
from bnkit.data.batches import Batches
from bnkit.data.rows import Rows
from bnkit.data.table import Table
from bnkit.data.tally import LabelTally, NumberTally, Tally
from bnkit.data.variable import BLANK, Variable
from bnkit.errors import BnkitError
from bnkit.kernels.layout import TableLayout
from bnkit.labels import Lookup, natural_order, one_or_many

MAX_WHOLE_STATES = 32  # whole numbers with more distinct values are binned

# A method, a count, a (method, count) pair, or the cuts themselves.
BinChoice = str | int | tuple[str, int] | Sequence[float]
Bins = BinChoice | Mapping[str, BinChoice]
Missing = str | Mapping[str, str]


@dataclass(frozen=True)
class Schema:
    """The user's choices about columns."""

    bins: Bins = "quantile"
    categorical: Collection[str] = ()
    missing: Missing = "em"
    keep_unused: bool = False  # a Categorical's categories are states even if no row has them

    def ignoring(self, columns: Collection[str]) -> "Schema":
        """The same choices, less any about these columns."""

        def rest(choice: Any) -> Any:
            if not isinstance(choice, Mapping):
                return choice
            return {name: own for name, own in choice.items() if name not in columns}

        categorical = [name for name in one_or_many(self.categorical) if name not in columns]
        return Schema(rest(self.bins), categorical, rest(self.missing), self.keep_unused)

    def encode(self, tables: Batches[Table], target: str | None = None) -> Rows:
        """Learn the variables, and encode the rows with them."""
        return encode(tables, self.learn(tables, target))

    def learn(self, tables: Batches[Table], target: str | None = None) -> tuple[Variable, ...]:
        tallies, derived, rows = tables.sum(lambda table: self._tally(table, target))
        if not rows:
            raise BnkitError("The table has no rows, or every row's weight is zero.")
        names = list(tallies)
        bins = _by_column(self.bins, names, "quantile")
        missing = _by_column(self.missing, names, "em")
        chosen = self._named_for_bins(names)
        variables: dict[str, Variable] = {}
        for name in sorted(names, key=lambda name: name != target):  # MDL needs the target
            tally = tallies[name]
            if missing[name] not in ("em", "state"):
                raise BnkitError(f"missing must be 'em' or 'state', not {missing[name]!r}.")
            blank = tally.has_gaps and missing[name] == "state" and name != target
            if (
                isinstance(tally, NumberTally)
                and len(tally.values)
                and (name in chosen or _is_continuous(tally))
            ):
                cuts = _cuts(tally, bins[name], tables, variables.get(target or ""))
                labels = binning.bin_labels(cuts, tally.is_whole) + (BLANK,) * blank
                variables[name] = Variable(name, labels, cuts, blank)
            else:
                variables[name] = self._labelled(tally.as_labels(), blank)
        idle = {name for name in derived if sum(tallies[name].as_labels().seen.values()) < 2}
        return tuple(variables[name] for name in names if name not in idle)

    def _named_for_bins(self, names: list[str]) -> Collection[str]:
        return _resolve(self.bins, names) if isinstance(self.bins, Mapping) else ()

    def _tally(self, table: Table, target: str | None) -> tuple[dict[str, Tally], list[str], int]:
        names = list(table.columns)
        as_states = {target, *_resolve(self.categorical, names)}
        as_bins = self._named_for_bins(names)
        tallies: dict[str, Tally] = {}
        for name, column in table.columns.items():
            if name in as_bins or (name not in as_states and isinstance(column.values, np.ndarray)):
                tallies[name] = NumberTally.of(name, column, table.weights)
            else:
                tallies[name] = LabelTally.of(name, column)
        return tallies, list(table.derived), table.length

    def _labelled(self, tally: LabelTally, blank: bool) -> Variable:
        states = [label for label, seen in tally.seen.items() if seen]
        known = list(tally.seen) if tally.declared else states
        if self.keep_unused or not states:
            states = known
        if not tally.declared:
            states = natural_order(states)
        is_tick_box = len(known) <= 1 and (tally.has_gaps or not known)
        if blank or is_tick_box:
            return Variable(tally.name, (*(s for s in states if s != BLANK), BLANK), blank=True)
        return Variable(tally.name, tuple(states))


def encode(tables: Batches[Table], variables: Sequence[Variable]) -> Rows:
    blocks = tables.map(lambda table: table.encode(variables))
    is_binned = any(variable.cuts for variable in variables)  # else encoding is a mere lookup
    return Rows(tuple(variables), blocks.kept() if is_binned else blocks)


def extended(variables: Sequence[Variable], tables: Batches[Table]) -> list[Variable]:
    """The variables, with any states that first appear in these tables."""
    labelled = [variable.name for variable in variables if variable.cuts is None]
    tallies = tables.sum(lambda table: {n: LabelTally.of(n, table.columns[n]) for n in labelled})
    seen = {
        name: [label for label, used in tally.seen.items() if used]
        for name, tally in tallies.items()
    }
    return [v.with_states(natural_order(seen.get(v.name, ()))) for v in variables]


def _is_continuous(tally: NumberTally) -> bool:
    is_tick_box = len(tally.values) == 1 and tally.has_gaps
    return not is_tick_box and (not tally.is_whole or len(tally.values) > MAX_WHOLE_STATES)


def _resolve(typed: Collection[Any], names: list[str]) -> dict[str, Any]:
    """Each column that the user named, and how they typed it."""
    if not len(typed):
        return {}
    lookup = Lookup(names)
    return {names[lookup.require(name, "column")]: name for name in one_or_many(typed)}


def _by_column(choice: Any, names: list[str], default: str) -> dict[str, Any]:
    if not isinstance(choice, Mapping):
        return dict.fromkeys(names, choice)
    chosen = {name: choice[typed] for name, typed in _resolve(choice, names).items()}
    return dict.fromkeys(names, default) | chosen


def _cuts(
    tally: NumberTally, choice: Any, tables: Batches[Table], target: Variable | None
) -> tuple[float, ...]:
    values = tally.values.astype(float)
    if isinstance(choice, str | Integral):
        choice = (choice, None) if isinstance(choice, str) else ("quantile", choice)
    match choice:
        case (str(), Integral() as count) if int(count) < 1:
            raise BnkitError(f"{tally.name!r} needs at least one bin, not {count}.")
        case ("quantile", None | Integral() as count):
            starts = binning.quantile_starts(tally.weights, int(count or binning.QUANTILE_BINS))
        case ("kmeans", None | Integral() as count):
            starts = binning.kmeans_starts(values, tally.weights, int(count or 0))
        case ("mdl", None) if target is not None:
            fine = Variable(tally.name, tuple(range(len(values))), tuple(values[1:].tolist()))
            rows = encode(tables, [fine, target])
            layout = TableLayout.of([(0, 1)], rows.sizes)
            starts = binning.mdl_starts(layout.table(rows.count(layout), 0))
        case _ if np.ndim(choice) == 1 and np.asarray(choice).dtype.kind in "iuf":
            return tuple(sorted({float(cut) for cut in choice if np.isfinite(cut)}))
        case _:
            raise BnkitError(
                f"Cannot bin {tally.name!r} by {choice!r}; give 'quantile', 'kmeans', "
                "'mdl' (which needs a target), a number of bins or a list of cuts."
            )
    return binning.cuts_at(values, starts, tally.is_whole)
