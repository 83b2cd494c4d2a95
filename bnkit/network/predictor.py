"""Class probabilities from networks in which the class is a parent of every attribute."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bnkit.data.variable import Variable
from bnkit.kernels.compiler import Codes, Floats, Ints
from bnkit.kernels.entries import in_lanes, softmax, sum_entries
from bnkit.kernels.layout import TableLayout
from bnkit.labels import plain
from bnkit.network.mixture import Mixture, mixed
from bnkit.network.network import BayesianNetwork


@dataclass(frozen=True, eq=False)
class Term:
    """A network whose variable 0 is the class and every attribute's first parent, with an
    exponent for each cell of its tables.

    An exponent applies only where its attribute is observed. Elsewhere the plain CPT is summed
    out, since summing a powered table would turn a gap into evidence.
    """

    network: BayesianNetwork
    exponents: Floats | None = None
    is_auxiliary: bool = False  # it takes part in predictions, but not in queries

    @property
    def factor_exponents(self) -> Floats:
        """The mean exponent of each CPT."""
        offsets = self.network.plan.layout.offsets
        exponents = np.ones(offsets[-1]) if self.exponents is None else self.exponents
        return np.add.reduceat(exponents, offsets[:-1]) / np.diff(offsets)

    def powered(self, factor_exponents: Floats) -> Self:
        cells = np.diff(self.network.plan.layout.offsets)
        return replace(self, exponents=np.repeat(factor_exponents, cells))

    def log_joint(self, codes: Codes) -> Floats:
        """(rows, classes): log P(class, observed attributes), with the exponents applied."""
        layout, entries = self._by_class
        classes = len(self.network.schema[0].states)
        scores = sum_entries(codes, layout, entries)[:, :classes]
        if not len(self._parents) or codes[self._parents].min(initial=0) >= 0:
            return scores  # a gap in a leaf sums to one
        rows = np.flatnonzero(codes[self._parents].min(axis=0) < 0)
        gappy = codes.take(rows, axis=1)
        for label in range(classes):
            gappy[0] = label
            scores[rows, label] += self.network.plan.marginals(self._both_tables, gappy)[0]
        return scores

    @cached_property
    def _log_tables(self) -> Floats:
        with np.errstate(divide="ignore"):
            logs = np.log(self.network.tables)
        if self.exponents is not None:
            np.multiply(logs, self.exponents, out=logs, where=logs > -np.inf)
        return logs

    @cached_property
    def _both_tables(self) -> Floats:
        return np.concatenate([self.network.tables, np.exp(self._log_tables)])

    @cached_property
    def _parents(self) -> Ints:
        return np.array(sorted(self.network.plan.parents - {0}), np.int64)

    @cached_property
    def _by_class(self) -> tuple[TableLayout, Floats]:
        """The families without the class, whose entries hold a lane for each class."""
        plan = self.network.plan
        classes = plan.layout.sizes[0]
        tables = [table.reshape(classes, -1).T for table in plan.layout.tables(self._log_tables)]
        layout = TableLayout.of([family[1:] for family in plan.families], plan.layout.sizes)
        return layout, in_lanes(np.concatenate(tables))


@dataclass(frozen=True, eq=False)
class Predictor:
    """A mixture of its terms or, given `offsets` by class, a product of them."""

    terms: tuple[Term, ...]
    offsets: Floats | None = None

    @property
    def schema(self) -> tuple[Variable, ...]:
        return self.terms[0].network.schema

    @cached_property
    def inputs(self) -> tuple[Variable, ...]:
        """What to encode a row as: `schema`, and then any other binnings of its variables."""
        return tuple(dict.fromkeys(v for term in self.terms for v in term.network.schema))

    @cached_property
    def columns(self) -> list[Ints]:
        """For each term, where its variables are in `inputs`."""
        place = {variable: at for at, variable in enumerate(self.inputs)}
        return [np.array([place[v] for v in term.network.schema]) for term in self.terms]

    @cached_property
    def network(self) -> BayesianNetwork | Mixture:
        return mixed([term.network for term in self.terms if not term.is_auxiliary])

    def answering_by(self, network: BayesianNetwork) -> Self:
        """The same predictions, with another network for queries. The terms must be a product, or
        one network."""
        own = (replace(term, is_auxiliary=True) for term in self.terms)
        offsets = np.zeros(len(self.schema[0].states)) if self.offsets is None else self.offsets
        return type(self)((Term(network, np.zeros(len(network.tables))), *own), offsets)

    def without_answering(self) -> Self:
        """Undo `answering_by`, if it was done."""
        first, *others = self.terms
        if (
            not others
            or first.exponents is None
            or first.exponents.any()
            or not others[0].is_auxiliary
        ):
            return self
        main, *rest = others
        offsets = None if main.exponents is None else self.offsets
        return type(self)((replace(main, is_auxiliary=False), *rest), offsets)

    def with_unknown(self, codes: Mapping[str, Iterable[Any]]) -> Self:
        """A copy whose variables take these values as gaps."""

        def marked(network: BayesianNetwork) -> BayesianNetwork:
            schema = [
                replace(
                    v,
                    unknown=tuple(
                        dict.fromkeys(
                            [*v.unknown, *map(plain, codes.get(v.column, codes.get(v.name, ())))]
                        )
                    ),
                )
                for v in network.schema
            ]
            return BayesianNetwork(schema, network.plan, network.tables, network.support)

        return replace(self, terms=tuple(replace(t, network=marked(t.network)) for t in self.terms))

    def scores(self, codes: Codes) -> Floats:
        """(rows, classes) log probabilities, up to a constant for each row."""
        pool = np.logaddexp if self.offsets is None else np.add
        scores = self.terms[0].log_joint(codes)
        for term, columns in zip(self.terms[1:], self.columns[1:]):
            own = codes if columns.max() < len(columns) else codes[columns]
            pool(scores, term.log_joint(own), out=scores)
        return scores if self.offsets is None else scores + self.offsets

    def probabilities(self, codes: Codes, order: Ints, out: Floats) -> bool:
        """Write (rows, classes in `order`), and say if every row is possible. Others are NaN."""
        return softmax(np.ascontiguousarray(self.scores(codes)), order, out)
