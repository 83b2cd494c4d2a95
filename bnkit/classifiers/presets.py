"""The well-known topologies by name. Their other parameters are BayesianNetworkClassifier's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from bnkit.classifiers.general import BayesianNetworkClassifier
from bnkit.learning.blanket import markov_blanket
from bnkit.learning.structure.selection import selective_naive_bayes
from bnkit.learning.structure.topologies import Topology, aode, kdb, naive_bayes, tan


@dataclass(eq=False, repr=False, kw_only=True)
class Preset(BayesianNetworkClassifier):
    """A classifier whose topology is not a parameter."""

    topology: Any = field(default=None, init=False)
    hidden: None = field(default=None, init=False)


class NaiveBayes(Preset):
    """Attributes are independent given the class."""

    def _topology(self) -> Topology:
        return naive_bayes


@dataclass(eq=False, repr=False, kw_only=True)
class WeightedNaiveBayes(NaiveBayes):
    """Naive Bayes with an exponent on each factor, so related attributes do not count twice."""

    weights: Any = "learned"


@dataclass(eq=False, repr=False, kw_only=True)
class SelectiveNaiveBayes(Preset):
    """Naive Bayes on just the attributes that lower the held-out log loss, added one at a time.

    It is the forward selection of Langley and Sage (1994). The others stay in `network_`, with no
    arcs.

    Parameters
    ----------
    **parameters
        Those of `BayesianNetworkClassifier`.

    Examples
    --------
    >>> import bnkit
    >>> table = bnkit.demo_table(2000)
    >>> model = bnkit.SelectiveNaiveBayes().fit(table, "collision_severity")
    >>> "speed_limit" in model.network_.children("collision_severity")
    True
    """

    structural_em: bool = field(default=False, init=False)  # the loss rests on the available cases

    def _topology(self) -> Any:
        return selective_naive_bayes


@dataclass(eq=False, repr=False, kw_only=True)
class TAN(Preset):
    """Tree-augmented naive Bayes. With gaps, EM learns both the tree and the tables.

    `root` is the attribute that the tree hangs from; by default, the most informative. With
    `score` "aic" or "bic" the tree becomes a forest, and `root` may be a list. `max_cells` rules
    out arcs whose table would be larger.
    """

    root: str | Sequence[str] | None = field(default=None, kw_only=False)
    max_cells: int | None = None

    def _topology(self) -> Topology:
        return partial(tan, root=self.root, max_cells=self.max_cells)


@dataclass(eq=False, repr=False, kw_only=True)
class KDB(Preset):
    """The k-dependence classifier: each attribute has up to `k` parents besides the class."""

    k: int = field(default=2, kw_only=False)

    def _topology(self) -> Topology:
        return partial(kdb, k=self.k)


@dataclass(eq=False, repr=False, kw_only=True)
class MarkovBlanketClassifier(Preset):
    """The class's parents, children and children's other parents, in a network learned by score.

    Given those, no other attribute bears on the class (Pearl, 1988). The others stay in `network_`,
    with no arcs.

    Parameters
    ----------
    max_parents : int
        Of any variable, the class included.
    score : str
        What the tabu search maximises, as for `learn_network`.
    **parameters
        Those of `BayesianNetworkClassifier`.

    Examples
    --------
    >>> import bnkit
    >>> model = bnkit.MarkovBlanketClassifier().fit(bnkit.demo_table(3000), "collision_severity")
    >>> "speed_limit" in model.network_.markov_blanket("collision_severity")
    True
    """

    max_parents: int = 3
    score: Any = field(default="aic")
    structural_em: bool = field(default=False, init=False)  # the search has its own

    def _topology(self) -> Any:
        return partial(markov_blanket, max_parents=self.max_parents)


del MarkovBlanketClassifier.score  # the parameter's default, which would hide the method


class AODE(Preset):
    """Averaged one-dependence estimators: a mixture, with each attribute a parent in turn."""

    def _topology(self) -> Topology:
        return aode
