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
    """Naive Bayes: the attributes are independent given the class.

    P(c | x) is proportional to P(c) times the product of P(x_i | c). A gap's factor drops out.

    Parameters
    ----------
    **parameters
        Those of `BayesianNetworkClassifier`, such as `alpha`, `bins`, `missing` and `costs`.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted, as in the columns of `predict_proba`.
    network_ : BayesianNetwork
        The fitted graph and its tables, without weights.

    Examples
    --------
    >>> import bnkit
    >>> table = {"light": ["dark", "day"] * 40, "serious": [1, 0] * 30 + [0, 1] * 10}
    >>> model = bnkit.NaiveBayes().fit(table, "serious")
    >>> model.predict_proba({"light": ["dark"]}).round(2).tolist()
    [[0.26, 0.74]]
    """

    def _topology(self) -> Topology:
        return naive_bayes


@dataclass(eq=False, repr=False, kw_only=True)
class WeightedNaiveBayes(NaiveBayes):
    """Naive Bayes with an exponent on each factor, so related attributes do not count twice.

    Parameters
    ----------
    weights : "learned", "ratio", "odds" or None
        "learned" fits the exponents to the class of held-out rows. "ratio" and "odds" are
        reconstructions of a published scheme.
    **parameters
        Those of `BayesianNetworkClassifier`, such as `alpha`, `bins`, `missing` and `costs`.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted, as in the columns of `predict_proba`.
    network_ : BayesianNetwork
        The fitted graph and its tables, without weights.
    weights_
        The exponents.

    Examples
    --------
    >>> import bnkit
    >>> table = {"light": ["dark", "day"] * 40, "serious": [1, 0] * 30 + [0, 1] * 10}
    >>> table["lamps"] = table["light"]  # says nothing new
    >>> model = bnkit.WeightedNaiveBayes().fit(table, "serious")
    >>> row = {"light": ["dark"], "lamps": ["dark"]}
    >>> model.predict_proba(row).round(1).tolist()
    [[0.2, 0.8]]
    >>> bnkit.NaiveBayes().fit(table, "serious").predict_proba(row).round(1).tolist()
    [[0.1, 0.9]]
    """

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
    """Tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt, 1997).

    Each attribute has up to one parent besides the class. The arcs are Chow and Liu's maximum
    spanning tree, by mutual information given the class. With `score` "aic" or "bic" the tree
    becomes a forest. With gaps, EM learns both the tree and the tables.

    Parameters
    ----------
    root : str or list of str, optional
        The attribute that the tree hangs from; by default, the most informative. A forest may have
        several.
    max_cells : int, optional
        Rules out arcs whose table would be larger.
    **parameters
        Those of `BayesianNetworkClassifier`, such as `alpha`, `bins`, `missing` and `costs`.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted, as in the columns of `predict_proba`.
    network_ : BayesianNetwork
        The fitted graph and its tables, without weights.

    Examples
    --------
    >>> import bnkit
    >>> table = bnkit.demo_table(2000)  # simulated
    >>> model = bnkit.TAN(root="weather_conditions").fit(table, "collision_severity")
    >>> model.network_.parents("road_surface_conditions")
    ['collision_severity', 'weather_conditions']
    """

    root: str | Sequence[str] | None = field(default=None, kw_only=False)
    max_cells: int | None = None

    def _topology(self) -> Topology:
        return partial(tan, root=self.root, max_cells=self.max_cells)


@dataclass(eq=False, repr=False, kw_only=True)
class KDB(Preset):
    """The k-dependence Bayesian classifier (Sahami, 1996).

    Attributes join in order of their mutual information with the class. Each takes as parents the
    earlier ones that tell most about it, given the class.

    Parameters
    ----------
    k : int
        The most parents that an attribute has besides the class. 0 gives naive Bayes.
    **parameters
        Those of `BayesianNetworkClassifier`, such as `alpha`, `bins`, `missing` and `costs`.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted, as in the columns of `predict_proba`.
    network_ : BayesianNetwork
        The fitted graph and its tables, without weights.

    Examples
    --------
    >>> import bnkit
    >>> table = bnkit.demo_table(2000)  # simulated
    >>> network = bnkit.KDB(k=2).fit(table, "collision_severity").network_
    >>> max(len(network.parents(name)) for name in network.variables)  # with the class
    3
    """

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
    >>> "first_point_of_impact" in model.network_.markov_blanket("collision_severity")
    True
    """

    max_parents: int = 3
    score: Any = field(default="aic")
    structural_em: bool = field(default=False, init=False)  # the search has its own

    def _topology(self) -> Any:
        return partial(markov_blanket, max_parents=self.max_parents)


del MarkovBlanketClassifier.score  # the parameter's default, which would hide the method


class AODE(Preset):
    """Averaged one-dependence estimators (Webb, Boughton and Wang, 2005).

    It averages the joint probabilities of several networks. In each, one attribute is a parent of
    all the others, so no structure is searched for.

    Parameters
    ----------
    **parameters
        Those of `BayesianNetworkClassifier`, such as `alpha`, `bins`, `missing` and `costs`.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted, as in the columns of `predict_proba`.
    network_ : Mixture
        The networks, one for each attribute, as its `members`.

    Examples
    --------
    >>> import bnkit
    >>> table = bnkit.demo_table(2000)  # simulated
    >>> len(bnkit.AODE().fit(table, "collision_severity").network_.members)
    11
    """

    def _topology(self) -> Topology:
        return aode
