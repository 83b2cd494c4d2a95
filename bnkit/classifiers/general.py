"""The classifier that all the others are: a topology and a weighting."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from bnkit.classifiers.inputs import Training
from bnkit.classifiers.numbers import Densities, density_kinds, variables_for
from bnkit.classifiers.predicting import Predicting
from bnkit.data.dataset import Dataset, encode
from bnkit.data.encoding import Bins, EncodingOptions, Missing
from bnkit.data.growing import extended
from bnkit.data.matching import read_rows, settled
from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.graph.dag import DAG
from bnkit.labels import Lookup, one_or_many
from bnkit.learning.fitting import Fit, answer_of, fit_topology, is_multinet
from bnkit.learning.networks import columns_of, hidden_variables
from bnkit.learning.parameters.densities import Grid, with_densities, with_earlier
from bnkit.learning.parameters.em import EM, MAX_ITER, TOL
from bnkit.learning.parameters.heldout import ClassLoss, HeldOut, with_runs_as_folds
from bnkit.learning.parameters.memory import Memory
from bnkit.learning.parameters.smoothing import Smoothing
from bnkit.learning.parameters.stacking import blended, stacked
from bnkit.learning.parameters.weights import exponents_by_position, ratio_weighted
from bnkit.learning.structure.candidates import fixed_dag
from bnkit.learning.structure.class_statistics import ClassStatistics
from bnkit.learning.structure.constraints import Constraints
from bnkit.learning.structure.scoring import Score
from bnkit.learning.structure.topologies import naive_bayes
from bnkit.network.building import Edges, ends_of
from bnkit.network.network import BayesianNetwork, plan_for
from bnkit.network.predictor import Predictor
from bnkit.network.term import Term, with_class_first


class _ScoreParameter:
    """`score` is both a parameter and scikit-learn's method: setting it stores the one, and
    getting it gives the other."""

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        return Predicting.score.__get__(model, owner)

    def __set__(self, model: Any, value: Any) -> None:
        vars(model)["score"] = value


@dataclass(eq=False, repr=False, kw_only=True)
class BayesianNetworkClassifier(Predicting):
    """A classifier made of any Bayesian network, or of a mixture of them.

    Parameters
    ----------
    topology : graph or function
        A graph, or a function from `ClassStatistics` to one. A `DAG`, a network or a list of arcs
        is the whole graph. In {child: parents}, the class is a parent of every attribute besides. A
        list of graphs or `WeightedGraphs` makes a mixture, and `Multinet` a graph for each class.
    weights : None, "learned", "ratio", "odds", {attribute: exponent} or function
        Attribute weights: exponents on the factors, and not weights of rows. "ratio" and "odds" are
        reconstructions of a published scheme. A function goes from `ClassStatistics` to
        {attribute: exponent}.
    hidden : {name: its states, or their number}
        Variables that have no column, for the topology to use. EM learns their tables.
    densities : "gaussian", "kernel" or {column: either}
        Predict from a number's density given its parents, and not from its bin.
    alpha : float
        The pseudo-count added to every cell of every table.
    smoothing : "uniform" or "backoff"
        "backoff" pulls sparse tables toward coarser ones, in place of a flat `alpha`.
    score : "loglik", "aic", "bic" or "bdeu"
        What the topology's `arc_gains` and `family_score` measure. `model.score(X, y)` is still
        scikit-learn's accuracy; read this setting with `get_params`.
    required, forbidden : (parent, child) pairs
        Arcs between attributes that the graph must have, or must not.
    missing : "em" or "state", or {column: either}
        How to treat a gap (a missing value): as unknown, by EM, or as a state of its own.
    bins : "quantile", "kmeans", "mdl", a count, (method, count), cuts, or {column: any of them}
        How numbers are cut into ranges. By default, into five of equal size.
    categorical : columns
        Numbers to take as states, however many there are, and ids that are not to be set aside.
    costs : "balanced", {class: cost of missing it} or {true: {predicted: cost}}
        Make `predict` choose the class of least expected cost. The probabilities do not change.
    structural_em : bool
        With gaps, whether EM learns the graph too. If not, the available cases choose it, which is
        far quicker where many columns have gaps.
    max_iter, tol
        EM stops once an iteration gains under `tol` nats a row, or with a warning at `max_iter`.

    Examples
    --------
    >>> import bnkit
    >>> dag = bnkit.DAG([("speed_limit", "collision_severity"), ("vehicle_type", "speed_limit")])
    >>> model = bnkit.BayesianNetworkClassifier(dag)
    >>> model.fit(bnkit.demo_table(500), "collision_severity").network_.dag == dag
    True
    """

    topology: Any = field(default=naive_bayes, kw_only=False)
    weights: Any = None
    hidden: Mapping[str, int | Collection[Any]] | None = None
    densities: Densities = None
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

    @staticmethod
    def from_network(
        network: BayesianNetwork, target: str, *, hidden: Collection[str] = (), costs: Any = None
    ) -> "BayesianNetworkClassifier":
        """A classifier that is ready to predict one variable of a network, by its own tables.

        Parameters
        ----------
        network : BayesianNetwork
        target : str
        hidden : list of str, optional
            Variables for which the rows to be predicted have no column.
        costs
            As for any classifier.

        Returns
        -------
        BayesianNetworkClassifier
            Its `fit`, and so `evaluate`, learns new tables for the network's graph.

        Examples
        --------
        >>> import bnkit
        >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[1, 0], [0.5, 0.5]]}
        >>> network = bnkit.make_network([("rain", "wet")], tables)
        >>> model = bnkit.BayesianNetworkClassifier.from_network(network, "rain")
        >>> model.predict({"wet": [0, 1]}).tolist()
        ['no', 'yes']
        """
        if not isinstance(network, BayesianNetwork):
            raise BnkitTypeError(f"Expected one network, not a {type(network).__name__}.")
        network = with_class_first(network, network.position(target))
        network.schema[0].require_classes()
        unseen = {own.name: own.states for own in map(network.variable, one_or_many(hidden))}
        features = [own.column for own in network.schema[1:] if own.name not in unseen]
        if network.variables[0] in unseen or not features:
            raise BnkitError("A classifier needs a class and an attribute that are not hidden.")
        model = BayesianNetworkClassifier(network.dag, hidden=unseen or None, costs=costs)
        model._adopt(Predictor((Term(network),)), list(dict.fromkeys(features)), True, [])
        model._memory = Memory.of_saved([network])
        return model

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
        if (dag := fixed_dag(self._topology())) is not None:
            training = self._just_for(dag, training)
        rows = self._rows(training, self._options(), classes)
        self._learn(training, rows, self._topology())

    def _just_for(self, dag: DAG, training: Training) -> Training:
        """The rows without the columns that a fixed graph does not have."""
        unseen = Lookup([training.target, *(own.name for own in hidden_variables(self.hidden))])
        if Lookup(dag.variables).find(training.target) is None:
            return training  # which the topology will refuse
        wanted = [name for name in dag.variables if unseen.find(name) is None]
        kept = {training.target, *columns_of(wanted, training.source.names)}
        names = [name for name in training.source.names if name in kept]
        return replace(training, source=training.source.select(names)) if wanted else training

    def _fit_further(self, training: Training) -> None:
        """With densities the graph stays, since their sums are those of its families."""
        whole, before = self.predictor_, self.predictor_.without_answering()
        answering = None if before is whole else self._refitted(training, whole.terms[0])[0]
        rows = self._further_rows(training, self._memory, before.schema)
        topology = answer_of(before.members) if before.measured else self._topology()
        self._learn(training, rows, topology, before)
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

    def _topology(self) -> Any:
        return self.topology

    def _score_name(self) -> Any:
        return vars(self)["score"]

    def _options(self) -> EncodingOptions:
        named = [
            *ends_of([*self.required, *self.forbidden]),
            *one_or_many(vars(self).get("root") or ()),
            *(self.densities if isinstance(self.densities, Mapping) else ()),
            *getattr(fixed_dag(self._topology()), "variables", ()),
        ]
        return EncodingOptions(self.bins, self.categorical, self.missing, named, may_grow=True)

    def _rows(self, training: Training, options: EncodingOptions, classes: Any = None) -> Dataset:
        return encode(training.source, self._variables(training, options, classes))

    def _variables(
        self, training: Training, options: EncodingOptions, classes: Any
    ) -> tuple[Variable, ...]:
        source, unseen = training.source, hidden_variables(self.hidden)
        for variable in unseen:
            if Lookup([training.target, *training.features]).find(variable.name) is not None:
                raise BnkitError(f"{variable.name!r} is a column, so it cannot be hidden.")
        options = options.ignoring(set(training.features) - set(source.names))
        target, *attributes = variables_for(self.densities, options, source, training.target)
        if classes is not None:
            target = target.with_states(classes)
        target.require_classes()
        return (target, *attributes, *unseen)

    def _further_rows(
        self, training: Training, memory: Memory, schema: Sequence[Variable]
    ) -> Dataset:
        """The new rows, whose variables have any new states and whose counts include the old."""
        return memory.joined(read_rows(training.source, self._grown(training, schema)))

    def _grown(self, training: Training, schema: Sequence[Variable]) -> list[Variable]:
        source = training.source
        options = self._options().ignoring(set(training.features) - set(source.names))
        grown = {
            v.name: v for v in extended(settled(source, self._recorded(schema)), source, options)
        }
        return [grown.get(variable.name, variable) for variable in schema]

    def _learn(
        self, training: Training, rows: Dataset, topology: Any, before: Predictor | None = None
    ) -> None:
        weights, smoothing = self.weights, Smoothing(self.alpha, self.smoothing)
        scheme = weights if isinstance(weights, str | None) else "given"
        is_given = callable(weights) or hasattr(weights, "items")
        if not is_given and scheme not in (None, "learned", "ratio", "odds"):
            raise BnkitError(
                "weights must be None, 'learned', 'ratio', 'odds', {attribute: exponent} or a "
                f"function, not {weights!r}."
            )
        fit = self._fit_topology(topology, training, rows, smoothing)
        terms = list(fit.terms)
        if scheme == "learned":
            terms += self._naive_partner(fit, training, smoothing)
        grids = {
            at: Grid.of(training.source, rows.variables[at], kind, self.alpha)
            for at, kind in density_kinds(self.densities, rows.variables).items()
        }
        if before is not None and before.measured:
            if len(terms) != len(before.terms):
                raise BnkitError(
                    "With densities, further rows cannot add a network; fit again on all the rows."
                )
            terms = [
                with_earlier(with_densities(term, training.source, old.densities), old)
                for term, old in zip(terms, before.terms)
            ]
        else:
            empty = {at: grid.empty for at, grid in grids.items()}
            terms = [with_densities(term, training.source, empty) for term in terms]
        predictor = Predictor(tuple(terms))
        if scheme == "learned":
            held_out = _held_out(training, rows, [grid.variable for grid in grids.values()])
            predictor = stacked(predictor, [smoothing] * len(terms), held_out, grids)
        elif is_given:
            given = weights(fit.statistics) if callable(weights) else weights
            exponents = exponents_by_position(given, fit.statistics.variables)
            predictor = Predictor(tuple(term.powered(exponents) for term in terms))
        elif scheme is not None:
            predictor = ratio_weighted(terms, rows, self.alpha, odds=scheme == "odds")
        self._adopt(predictor, training.features, training.is_named, fit.history)
        self._memory = fit.memory

    def _naive_partner(self, fit: Fit, training: Training, smoothing: Smoothing) -> list[Term]:
        """Naive Bayes on the class's children, to be weighed with a graph that has more arcs."""
        if self.hidden or is_multinet(fit.terms):
            raise BnkitError(
                "Weights cannot be learned for a multinet or with hidden variables; give them "
                "by a function."
            )
        networks, rows = [term.network for term in fit.terms], fit.statistics.rows
        if all(network.plan.parents <= {0} for network in networks):
            return []
        target = rows.variables[0].name
        naive = DAG([arc for own in networks for arc in own.edges if arc[0] == target], [target])
        (term,) = self._fit_topology(naive, training, rows, smoothing, Constraints()).terms
        return [replace(term, is_auxiliary=True)]

    def _fit_topology(
        self,
        topology: Any,
        training: Training,
        rows: Dataset,
        smoothing: Smoothing,
        constraints: Constraints | None = None,
    ) -> Fit:
        names = [variable.name for variable in rows.variables]
        constraints = constraints or Constraints.of(self.required, self.forbidden, names, names[0])
        score = Score.named(self._score_name(), rows.weight)
        loss = ClassLoss(lambda: _held_out(training, rows), smoothing)
        unseen = [variable.name for variable in hidden_variables(self.hidden)]
        statistics = ClassStatistics(rows, score, constraints, loss, unseen)
        em = EM(rows, smoothing, self.max_iter, self.tol)
        return fit_topology(em, topology, statistics, self.structural_em)


def _held_out(training: Training, rows: Dataset, on_grids: Sequence[Variable] = ()) -> HeldOut:
    """By groups if there are any; else by runs of rows for densities, or one row at a time."""
    if not training.is_grouped and not on_grids:
        return HeldOut(rows)
    judged = training.encode([*rows.variables, *on_grids])
    return HeldOut(judged if training.is_grouped else with_runs_as_folds(judged))


# Set afterwards, or the dataclass would take it for the parameter's default.
BayesianNetworkClassifier.score = _ScoreParameter()
