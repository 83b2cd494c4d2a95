"""The rows that rules cover, for rows that are in memory."""

from collections.abc import Iterator

import numpy as np

from bnkit.data.dataset import Chunk
from bnkit.kernels.compiler import Indices, Ints
from bnkit.kernels.itemsets import Found
from bnkit.rules.items import Transactions


class Covers:
    def __init__(self, data: Transactions) -> None:
        rows = Chunk.joined(list(data.rows.chunks))
        self._rows = rows.take(np.flatnonzero(rows.columns[0] >= 0))
        self._column_of, self._first_item = data.catalogue.column_of, data.first_item

    def of(self, antecedents: Indices) -> Iterator[Ints]:
        """For each antecedent, the positions of its rows among those of known class."""
        codes = self._rows.codes
        for items in antecedents.tolist():
            places = [(self._column_of[item], item) for item in items if item >= 0]
            matches = [codes[at] == item - self._first_item[at] for at, item in places]
            yield np.flatnonzero(np.logical_and.reduce(matches))

    def groups(self, found: Found) -> dict[str, Ints]:
        """How many groups each rule's `count` and its antecedent's rows come from."""
        ids, labels = np.asarray(self._rows.groups), self._rows.codes[0]
        numbers = np.unique(
            np.where(ids == 0, np.arange(len(ids), dtype=np.uint64), ids), return_inverse=True
        )[1]
        counts = [
            [len(np.unique(numbers[own])) for own in (rows[labels[rows] == label], rows)]
            for rows, label in zip(self.of(found.antecedents), found.consequents)
        ]
        hits, covers = np.array(counts, np.int64).reshape(-1, 2).T
        return {"groups": hits, "antecedent_groups": covers}
