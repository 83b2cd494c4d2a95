"""What a classifier's topology gets to see, beyond counts and scores."""

from collections.abc import Iterable
from typing import Any

from bnkit.data.dataset import Dataset
from bnkit.errors import BnkitError
from bnkit.kernels.layout import Family
from bnkit.learning.parameters.heldout import ClassLoss
from bnkit.learning.structure.candidates import Multinet, members_of, parents_in
from bnkit.learning.structure.constraints import Constraints
from bnkit.learning.structure.scoring import Score
from bnkit.learning.structure.statistics import Statistics
from bnkit.network.network import BayesianNetwork


class ClassStatistics(Statistics):
    """What a classifier gives its topology: `Statistics`, held-out losses, and each class's rows.

    Attributes
    ----------
    attributes : list of str
        The variables but for the class, which is the first of `variables`, and the hidden ones.
    hidden : list of str
        The variables that no column holds.

    Examples
    --------
    >>> import bnkit
    >>> def better(statistics):
    ...     return min([{}, {"speed_limit": ["light_conditions"]}], key=statistics.held_out_loss)
    >>> model = bnkit.BayesianNetworkClassifier(better)
    >>> model.fit(bnkit.demo_table(500), "collision_severity").network_.parents("light_conditions")
    ['collision_severity']
    """

    def __init__(
        self,
        rows: Dataset,
        score: Score,
        constraints: Constraints,
        loss: ClassLoss,
        hidden: Iterable[str] = (),
        model: BayesianNetwork | None = None,
    ) -> None:
        super().__init__(rows, rows.variables[0].name, score, constraints, model)
        self.hidden, self.class_loss = sorted(hidden), loss
        self.attributes = [name for name in self.attributes if name not in self.hidden]

    def under(self, model: BayesianNetwork) -> "ClassStatistics":
        """The same statistics, from the counts that a model expects."""
        parts = self.rows, self.score, self.constraints, self.class_loss, self.hidden
        return ClassStatistics(*parts, model)

    def of_class(self, label: Any) -> Statistics:
        """The statistics of the rows that are known to be of one class."""
        variables = self.rows.variables
        code = variables[0].code(label)
        rows = self.rows.transformed(lambda chunk: chunk.where(chunk.codes[0] == code))
        own = Statistics(rows, self.target, self.score, self.constraints, self.model)
        own.attributes = self.attributes
        return own

    def held_out_loss(self, graph: Any) -> float:
        """A graph's mean log loss for the class, on rows that are taken out of its tables."""
        return self.held_out_losses([graph])[0]

    def held_out_losses(self, graphs: Iterable[Any]) -> list[float]:
        """Like `held_out_loss` for many graphs, from one pass over the rows."""
        return self.class_loss.of(list(map(self.class_families, graphs)))

    def class_families(self, graph: Any) -> list[Family]:
        """By position, those of a graph's families that hold the class."""
        if isinstance(graph, Multinet) or len(members := members_of(graph, self)) > 1:
            raise BnkitError("A held-out loss is that of one graph, and not of a mixture.")
        place = {name: at for at, name in enumerate(self.variables)}
        families = [(*own, child) for child, own in parents_in(members[0], self).items()]
        families = [family for family in families if self.target in family]
        if any(parent in self.hidden for family in families for parent in family[:-1]):
            raise BnkitError("A held-out loss needs a graph that has no hidden parents.")
        return [tuple(map(place.__getitem__, family)) for family in families]
