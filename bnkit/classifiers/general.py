"""The classifier that all the others are: a topology and a weighting."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from bnkit.classifiers.inputs import Training
from bnkit.classifiers.predicting import Predicting
from bnkit.data.dataset import Dataset, encode
from bnkit.data.encoding import Bins, EncodingOptions, Missing
from bnkit.data.growing import extended
from bnkit.data.matching import read_rows, settled
from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.labels import one_or_many
from bnkit.learning.fitting import Fit, fit_topology
from bnkit.learning.parameters.em import EM, MAX_ITER, TOL
from bnkit.learning.parameters.heldout import HeldOut
from bnkit.learning.parameters.memory import Memory
from bnkit.learning.parameters.smoothing import Smoothing
from bnkit.learning.parameters.stacking import blended, stacked
from bnkit.learning.parameters.weights import ratio_weighted
from bnkit.learning.structure.constraints import Constraints
from bnkit.learning.structure.scoring import Score
from bnkit.learning.structure.statistics import Statistics
from bnkit.learning.structure.topologies import Topology, naive_bayes
from bnkit.network.building import Edges, ends_of
from bnkit.network.network import BayesianNetwork, plan_for
from bnkit.network.predictor import Predictor, Term


class _ScoreParameter:
    """`score` is both a parameter and scikit-learn's method: setting it stores the one, and
    getting it gives the other."""

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        return Predicting.score.__get__(model, owner)

    def __set__(self, model: Any, value: Any) -> None:
        vars(model)["score"] = value


@dataclass(eq=False, repr=False, kw_only=True)
class BayesianNetworkClassifier(Predicting):
    """A Bayesian network in which the class is a parent of every attribute.

    Parameters
    ----------
    topology : function
        From `Statistics` to {child: parents}, or to a list of those for a mixture.
    weights : None, "learned", "ratio" or "odds"
        Exponents on the factors. "ratio" and "odds" are reconstructions of a published scheme.
    alpha : float
        The pseudo-count added to every cell of every table.
    smoothing : "uniform" or "backoff"
        "backoff" pulls sparse tables toward coarser ones, in place of a flat `alpha`.
    score : "loglik", "aic", "bic" or "bdeu"
        What the topology's `arc_gains` and `family_score` measure. `model.score(X, y)` is still
        scikit-learn's accuracy; read this setting with `get_params`.
    required, forbidden : (parent, child) pairs
        Arcs between attributes.
    missing : "em" or "state", or {column: either}
        Whether a gap is unknown, or an answer of its own.
    bins : "quantile", "kmeans", "mdl", a count, (method, count), cuts, or {column: any of them}
    categorical : columns
        Numbers to take as states, however many there are, and ids that are not to be set aside.
    costs : "balanced", {class: cost of missing it} or {true: {predicted: cost}}
        Change `predict`, and never the probabilities.
    structural_em : bool
        With gaps, whether EM learns the graph too. If not, the available cases choose it, which is
        far quicker where many columns have gaps.
    max_iter, tol
        EM stops once an iteration gains under `tol` nats a row, or with a warning at `max_iter`.
    """

    topology: Any = field(default=naive_bayes, kw_only=False)
    weights: str | None = None
    alpha: float = 1.0
    smoothing: str = "uniform"
    score: Any = "loglik"
    required: Edges = ()
    forbidden: Edges = ()
    missing: Missing = "em"
    bins: Bins = "quantile"
    categorical: Collection[str] = ()
    costs: Any = None
    structural_em: bool = True
    max_iter: int = MAX_ITER
    tol: float = TOL

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from a table, a file or folder of files, or a Dask DataFrame.

        `y`, `sample_weight` and `groups` hold a value for each row, or name a column of `X`. A
        weight is a count of rows. `groups` ties the rows of one crash together, so that learned
        weights are judged on other crashes.
        """
        self._fit(Training.of(X, y, sample_weight, groups))
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from further rows. The bins stay, and new states and classes are added."""
        if not hasattr(self, "predictor_"):
            self._fit(Training.of(X, y, sample_weight), classes)
            return self
        training = self._labelled(X, y, sample_weight)
        is_named = hasattr(self, "feature_names_in_")
        self._fit_further(replace(training, features=self._features, is_named=is_named))
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, as for any scikit-learn estimator."""
        params: dict[str, Any] = super().get_params(deep)
        return params | {"score": self._score_name()} if "score" in params else params

    def _fit(self, training: Training, classes: Any = None) -> None:
        self._learn(training, self._rows(training, self._options(), classes))

    def _fit_further(self, training: Training) -> None:
        whole, before = self.predictor_, self.predictor_.without_answering()
        answering = None if before is whole else self._refitted(training, whole.terms[0])[0]
        self._learn(training, self._further_rows(training, self._memory, before.schema))
        self.predictor_ = blended(self.predictor_, before)
        if answering is not None:
            self._answer_by(answering.network)

    def _refitted(self, training: Training, term: Term) -> tuple[Term, list[float]]:
        """The same graph with tables that have learned the new rows too, and EM's history."""
        old = term.network
        rows = self._further_rows(training, Memory.of_saved([old]), old.schema)
        plan = plan_for(rows.variables, {name: old.parents(name) for name in old.variables})
        (estimate,), history = self._em(rows, term.is_auxiliary).run([plan])
        return Term(estimate.network, is_auxiliary=term.is_auxiliary), history

    def _em(self, rows: Dataset, is_auxiliary: bool) -> EM:
        """For a graph that is fitted as it is."""
        return EM(rows, Smoothing(self.alpha, "backoff"), self.max_iter, self.tol)

    def _answer_by(self, network: BayesianNetwork) -> None:
        """Put queries to this network from now on. Predictions stay as they are."""
        self.predictor_ = self.predictor_.answering_by(network)
        self.network_ = network

    def _topology(self) -> Topology:
        topology: Topology = self.topology
        return topology

    def _score_name(self) -> Any:
        return vars(self)["score"]

    def _options(self) -> EncodingOptions:
        named = [
            *ends_of([*self.required, *self.forbidden]),
            *one_or_many(vars(self).get("root") or ()),
        ]
        return EncodingOptions(self.bins, self.categorical, self.missing, named, may_grow=True)

    def _rows(self, training: Training, options: EncodingOptions, classes: Any = None) -> Dataset:
        target, *attributes = options.learn(training.source, training.target)
        if classes is not None:
            target = target.with_states(classes)
        target.require_classes()
        return encode(training.source, [target, *attributes])

    def _further_rows(
        self, training: Training, memory: Memory, schema: Sequence[Variable]
    ) -> Dataset:
        """The new rows, whose variables have any new states and whose counts include the old."""
        variables = extended(settled(training.source, schema), training.source, self._options())
        return memory.joined(read_rows(training.source, variables))

    def _learn(self, training: Training, rows: Dataset) -> None:
        smoothing = Smoothing(self.alpha, self.smoothing)
        if self.weights not in (None, "learned", "ratio", "odds"):
            raise BnkitError(
                f"weights must be None, 'learned', 'ratio' or 'odds', not {self.weights!r}."
            )
        fit = self._fit_topology(self._topology(), rows, smoothing)
        predictor = Predictor(tuple(map(Term, fit.networks)))
        if self.weights == "learned":
            terms = list(predictor.terms)
            if any(len(network.plan.parents) > 1 for network in fit.networks):
                (naive,) = self._fit_topology(naive_bayes, rows, smoothing, Constraints()).networks
                terms.append(Term(naive, is_auxiliary=True))
            held_out = HeldOut(training.encode(rows.variables) if training.is_grouped else rows)
            predictor = stacked(Predictor(tuple(terms)), [smoothing] * len(terms), held_out)
        elif self.weights is not None:
            predictor = ratio_weighted(fit.networks, rows, self.alpha, odds=self.weights == "odds")
        self._adopt(predictor, training.features, training.is_named, fit.history)
        self._memory = Memory(fit.networks[0], fit.counted)

    def _fit_topology(
        self,
        topology: Topology,
        rows: Dataset,
        smoothing: Smoothing,
        constraints: Constraints | None = None,
    ) -> Fit:
        names = [variable.name for variable in rows.variables]
        constraints = constraints or Constraints.of(self.required, self.forbidden, names, names[0])
        score = Score.named(self._score_name(), rows.weight)
        em = EM(rows, smoothing, self.max_iter, self.tol)
        topology = topology if self.structural_em else _asked_once(topology)
        return fit_topology(em, topology, names[0], score, constraints)


def _asked_once(topology: Topology) -> Topology:
    answers: list[Any] = []

    def first_answer(statistics: Statistics) -> Any:
        if not answers:
            answers.append(topology(statistics))
        return answers[0]

    return first_answer


# Set afterwards, or the dataclass would take it for the parameter's default.
BayesianNetworkClassifier.score = _ScoreParameter()
