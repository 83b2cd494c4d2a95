"""Class probabilities from a mixture or a product of networks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np

from bnkit.data.variable import Variable
from bnkit.kernels.compiler import Codes, Floats, Ints
from bnkit.kernels.entries import softmax
from bnkit.labels import plain
from bnkit.network.mixture import Mixture, mixed
from bnkit.network.network import BayesianNetwork
from bnkit.network.term import Numbers
from bnkit.network.term import Term as Term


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
        return mixed([term.network for term in self.members], [t.share for t in self.members])

    @property
    def members(self) -> list[Term]:
        """The terms that answer queries."""
        return [term for term in self.terms if not term.is_auxiliary]

    @cached_property
    def measured(self) -> list[Variable]:
        """The variables whose numbers are needed, and not just their bins."""
        variables = (term.network.schema[at] for term in self.terms for at in term.densities)
        return list({variable.name: variable for variable in variables}.values())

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

    def scores(self, codes: Codes, numbers: Numbers) -> Floats:
        """(rows, classes) log probabilities, up to a constant for each row."""
        return self.pooled(
            term.log_joint(codes if columns.max() < len(columns) else codes[columns], numbers)
            for term, columns in zip(self.terms, self.columns)
        )

    def pooled(self, log_joints: Iterable[Floats]) -> Floats:
        """The scores, from each term's."""
        if self.offsets is not None:
            return reduce(np.add, log_joints) + self.offsets
        weighted = (
            logs if term.share == 1 else logs + (np.log(term.share) if term.share else -np.inf)
            for term, logs in zip(self.terms, log_joints)
        )
        return reduce(np.logaddexp, weighted)

    def probabilities(self, codes: Codes, numbers: Numbers, order: Ints, out: Floats) -> bool:
        """Write (rows, classes in `order`), and say if every row is possible. Others are NaN."""
        return softmax(np.ascontiguousarray(self.scores(codes, numbers)), order, out)
