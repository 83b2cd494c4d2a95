"""What a topology gets to see of the data: labelled counts, information and scores."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial

import numpy as np
import pandas as pd

from bnkit.data.dataset import Chunk, Dataset
from bnkit.data.known import MOST_CELLS, KnownCounts
from bnkit.kernels.compiler import Flags, Floats, Ints
from bnkit.kernels.layout import Family, TableLayout
from bnkit.kernels.scores import shared_information
from bnkit.labels import Label, Lookup
from bnkit.learning.structure.constraints import Constraints
from bnkit.learning.structure.scoring import Score
from bnkit.network.cpt import product_index
from bnkit.network.network import BayesianNetwork

_DECIMALS = 12  # so that a tie stays a tie whatever order the sums ran in
_BATCH_CELLS = 2**22  # counted in one pass


class Statistics:
    """What a topology sees of the training rows: counts, information in nats, and scores.

    A classifier makes it and passes it to its topology. With gaps, the first statistics count the
    available cases. After that they are exact expected counts under EM's current model, so a
    topology need not know about gaps at all.

    Attributes
    ----------
    attributes : list of str
        The variables other than the class, sorted.
    target : str or None
        The class.
    size : float
        The number of rows, or their total weight.

    Examples
    --------
    >>> import bnkit
    >>> def no_arcs(statistics):
    ...     print(statistics.mutual_information().round(3).to_dict())
    ...     return {}
    >>> table = {"light": ["dark", "day"] * 40, "serious": [1, 0] * 30 + [0, 1] * 10}
    >>> model = bnkit.BayesianNetworkClassifier(no_arcs).fit(table, "serious")
    {'light': 0.131}
    """

    def __init__(
        self,
        rows: Dataset,
        target: str | None,
        score: Score,
        constraints: Constraints,
        model: BayesianNetwork | None = None,
    ) -> None:
        self.rows, self.score, self.constraints, self.model = rows, score, constraints, model
        self.variables = [variable.name for variable in rows.variables]
        self.target = target
        self.attributes = sorted(name for name in self.variables if name != target)
        self.counted: list[tuple[TableLayout, Floats]] = []  # the first few, for `partial_fit`
        self._names = Lookup(self.variables)
        self._known_pairs: Floats | None = None

    @property
    def size(self) -> float:
        """The number of rows, or their total weight."""
        return self.rows.weight

    def among(self, attributes: Iterable[str]) -> "Statistics":
        """The same statistics, for just these attributes."""
        fewer = Statistics(self.rows, self.target, self.score, self.constraints, self.model)
        fewer.attributes = sorted(self.variables[self.position(name)] for name in attributes)
        return self if fewer.attributes == self.attributes else fewer

    def states(self, name: str) -> list[Label]:
        return list(self.rows.variables[self.position(name)].states)

    def counts(self, *names: str) -> "pd.Series[float]":
        """The joint counts of these variables."""
        family = tuple(map(self.position, names))
        index = product_index(tuple(self.rows.variables[member] for member in family))
        return pd.Series(self.count(TableLayout.of([family], self.rows.sizes)), index, name="count")

    def table(self) -> pd.DataFrame:
        """The rows themselves, binned and in memory, for a learner that needs them.

        Their weights, if any, are not in it.
        """
        return self.rows.to_frame()

    def mutual_information(self) -> "pd.Series[float]":
        """I(attribute; class) for each attribute, highest first."""
        order = np.argsort(-self._with_class, kind="stable")
        return pd.Series(self._with_class[order], self._index[order])

    def conditional_mutual_information(self) -> pd.DataFrame:
        """I(attribute; attribute | class) for each pair, with zeros on the diagonal."""
        information, _ = self._pairs(np.ones((len(self.attributes),) * 2, bool))
        return pd.DataFrame(information, self._index, self._index, copy=True)

    def arc_gains(self, max_cells: float | None = None) -> pd.DataFrame:
        """What an arc from the row's attribute to the column's adds to the score, with the class
        as a parent of both. It is -inf where the arc is not allowed, or its table would have more
        than `max_cells`. An arc too dear to gain whatever the rows say is not counted."""
        sizes, classes = self.rows.sizes[self._attributes], self.rows.sizes[self._given].prod()
        costs = self.score.penalty * classes * np.outer(sizes - 1, sizes - 1)
        fits = classes * np.outer(sizes, sizes) <= (max_cells or np.inf)
        information, rows = self._pairs(
            fits & (costs <= self.size * np.log(np.minimum.outer(sizes, sizes)))
        )
        if not self.score.is_penalised_likelihood:
            pairs = np.argwhere(fits | np.eye(len(sizes), dtype=bool)).tolist()
            gains = np.zeros(fits.shape)
            gains[*zip(*pairs)] = self.family_scores(
                (self.attributes[c], [self.attributes[p]]) for p, c in pairs
            )
            gains = gains - gains.diagonal()
        elif self.score.penalty:
            gains = rows * information - costs
        else:  # the plain likelihood never loses by an arc
            gains = np.maximum(self.size * information, np.finfo(float).tiny)
        gains[~fits | np.eye(len(sizes), dtype=bool)] = -np.inf
        for parent, child in self.constraints.ruled_out:
            if parent in self._index and child in self._index:
                gains[self.attributes.index(parent), self.attributes.index(child)] = -np.inf
        return pd.DataFrame(gains, self._index, self._index, copy=False)

    def family_score(self, child: str, parents: Iterable[str] = ()) -> float:
        """The score of a child given these parents and the class."""
        return self.family_scores([(child, parents)])[0]

    def family_scores(self, families: Iterable[tuple[str, Iterable[str]]]) -> list[float]:
        """Many (child, parents) scores from one pass over the rows."""
        coded: list[Family] = []
        for child, parents in families:
            members = dict.fromkeys([*self._given, *map(self.position, parents)])
            members.pop(self.position(child), None)
            coded.append((*members, self.position(child)))
        return list(self.scores(coded).tolist())

    def scores(self, families: Sequence[Family] | Ints) -> Floats:
        """Like `family_scores`, for variables by position."""
        layout = TableLayout.of(families, self.rows.sizes)
        counts = self.count(layout)
        if self.model is None and self.rows.has_gaps.any():  # put all on the same number of rows
            available = np.maximum(np.add.reduceat(counts, layout.offsets[:-1]), 1e-300)
            counts = counts / np.repeat(available, np.diff(layout.offsets)) * self.size
        return self.score.of(layout, counts)

    def count(self, layout: TableLayout) -> Floats:
        model, target = self.model, self._given
        known = None if model is None else KnownCounts(self.size, self.counted).counts(layout)
        if known is not None:
            return known
        counts = self.rows.count(layout)
        if model is not None:
            expect = partial(_expect, model, layout, target)
            counts = counts + self.rows.gappy.sum_slowly(expect, layout.cells)
        if sum(len(earlier) for _, earlier in self.counted) + len(counts) <= MOST_CELLS:
            self.counted.append((layout, counts))
        return counts

    def position(self, name: str) -> int:
        return self._names.require(name, "variable")

    @cached_property
    def _given(self) -> list[int]:
        return [] if self.target is None else [self.position(self.target)]

    @cached_property
    def _attributes(self) -> Ints:
        return np.array([self.position(name) for name in self.attributes], np.int64)

    @cached_property
    def _index(self) -> "pd.Index[str]":
        return pd.Index(self.attributes, dtype=object)

    @cached_property
    def _with_class(self) -> Floats:
        families = np.array([(*self._given, member) for member in self._attributes])
        return np.asarray(self._information(families)[0])

    def _pairs(self, wanted: Flags) -> Floats:
        """(2, attributes, attributes): the information of each pair that is or was wanted, and the
        rows that it rests on."""
        if self._known_pairs is None:
            self._known_pairs = np.zeros((2, *wanted.shape))
        first, second = np.nonzero(np.triu(wanted & (self._known_pairs[1] == 0), 1))
        given = np.tile(np.array(self._given, np.int64), (len(first), 1))
        found = self._information(
            np.column_stack([given, self._attributes[first], self._attributes[second]])
        )
        self._known_pairs[:, first, second] = self._known_pairs[:, second, first] = found
        return self._known_pairs

    def _information(self, families: Ints) -> Floats:
        nats, rows = np.zeros((2, len(families)))
        batches = self.rows.sizes[families].prod(axis=1).cumsum() // _BATCH_CELLS
        for batch in np.unique(batches):
            part = slice(*np.searchsorted(batches, [batch, batch + 1]))
            layout = TableLayout.of(families[part], self.rows.sizes)
            shared_information(layout, self.count(layout), nats[part], rows[part])
        return np.array([(np.maximum(nats, 0) / np.maximum(rows, 1e-300)).round(_DECIMALS), rows])


def _expect(model: BayesianNetwork, layout: TableLayout, target: list[int], chunk: Chunk) -> Floats:
    """Expected counts where the rows have gaps in the families."""
    unlabelled = chunk.codes[target].min(axis=0, initial=0) < 0
    labelled = chunk.where(~unlabelled) if unlabelled.any() else chunk
    counts = model.plan.expect_families(model.tables, labelled.codes, labelled.amounts, layout)
    if not unlabelled.any():
        return counts
    # An unknown class ties all of a row's gaps together, so take the classes one at a time.
    rest = chunk.where(unlabelled)
    counts -= rest.count(layout)
    for label, shares in enumerate(model.engine.infer(rest.codes, np.array(target))[1].T):
        rest.codes[target] = label
        part = Chunk(rest.codes, rest.amounts * shares)
        counts += part.count(layout)
        counts += model.plan.expect_families(model.tables, part.codes, part.amounts, layout)
    return counts
