"""Fitted classifiers as Graphs, and back."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from bnkit.classifiers.auto import AutoClassifier
from bnkit.classifiers.general import BayesianNetworkClassifier
from bnkit.classifiers.predicting import Predicting
from bnkit.classifiers.presets import AODE, KDB, TAN, NaiveBayes, WeightedNaiveBayes
from bnkit.errors import BnkitError
from bnkit.graph.model import Graph
from bnkit.io.networks import predictor_from, predictor_graph
from bnkit.labels import plain
from bnkit.learning.parameters.memory import Memory
from bnkit.learning.structure.statistics import Statistics
from bnkit.learning.structure.topologies import Parents

KINDS = {
    kind.__name__: kind  # each before its base
    for kind in (
        AutoClassifier,
        WeightedNaiveBayes,
        NaiveBayes,
        TAN,
        KDB,
        AODE,
        BayesianNetworkClassifier,
    )
}


@dataclass(frozen=True, repr=False)
class SavedTopology:
    """Stands in for a user's function, which is not saved, and gives the arcs that it chose."""

    members: list[Parents]

    def __call__(self, statistics: Statistics) -> list[Parents]:
        return self.members

    def __repr__(self) -> str:
        return "<the saved arcs>"


def classifier_graph(model: Predicting) -> Graph:
    predictor = model._fitted()
    kind = next(kind for kind in KINDS.values() if isinstance(model, kind))
    defaults = inspect.signature(kind).parameters
    parameters = {
        name: _as_json(value)
        for name, value in sorted(vars(model).items())
        if name in defaults and name != "topology" and value is not defaults[name].default
    }
    return predictor_graph(
        predictor,
        estimator=kind.__name__,
        parameters=parameters,
        features=model._features,
        named=hasattr(model, "feature_names_in_"),
        history=model.history_,
        choices=getattr(model, "choices_", None),
    )


def classifier_from(graph: Graph) -> BayesianNetworkClassifier:
    saved, predictor = graph.data["model"], predictor_from(graph)
    if saved["estimator"] not in KINDS:
        raise BnkitError(f"There is no classifier called {saved['estimator']!r}.")
    model = KINDS[saved["estimator"]](**saved["parameters"])
    members = predictor.network.members
    if type(model) is BayesianNetworkClassifier:
        model.topology = SavedTopology([{v: m.parents(v) for v in m.variables} for m in members])
    features, history = list(map(str, saved["features"])), list(map(float, saved["history"]))
    model._adopt(predictor, features, saved["named"], history)
    if isinstance(model, AutoClassifier):
        model.choices_ = dict(saved["choices"])
    else:
        model._memory = Memory.of_saved(
            [term.network for term in predictor.without_answering().terms]
        )
    return model


def _as_json(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("index")
    if isinstance(value, Mapping):
        return {str(key): _as_json(each) for key, each in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [each for each in map(_as_json, value) if each not in (float("inf"), float("-inf"))]
    return value if value is None or type(value) is float else plain(value)
