"""Fitted classifiers as Graphs, and back."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from bnkit.classifiers.auto import AutoClassifier
from bnkit.classifiers.general import BayesianNetworkClassifier
from bnkit.classifiers.predicting import Predicting
from bnkit.classifiers.presets import (
    AODE,
    KDB,
    TAN,
    MarkovBlanketClassifier,
    NaiveBayes,
    SelectiveNaiveBayes,
    WeightedNaiveBayes,
)
from bnkit.errors import BnkitError
from bnkit.graph.model import Graph
from bnkit.io.networks import predictor_from, predictor_graph
from bnkit.labels import plain
from bnkit.learning.fitting import answer_of
from bnkit.learning.parameters.memory import Memory

KINDS = {
    kind.__name__: kind  # each before its base
    for kind in (
        AutoClassifier,
        WeightedNaiveBayes,
        NaiveBayes,
        SelectiveNaiveBayes,
        TAN,
        KDB,
        AODE,
        MarkovBlanketClassifier,
        BayesianNetworkClassifier,
    )
}


def classifier_graph(model: Predicting) -> Graph:
    predictor = model._fitted()
    kind = next(kind for kind in KINDS.values() if isinstance(model, kind))
    defaults = inspect.signature(kind).parameters
    settings = dict(vars(model))
    if callable(settings.get("weights")):  # a function is not saved, but its answer is
        (term, *_), names = predictor.without_answering().terms, predictor.network.variables
        settings["weights"] = dict(zip(names, term.factor_exponents.tolist()))
    parameters = {
        name: _as_json(value)
        for name, value in sorted(settings.items())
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
    if type(model) is BayesianNetworkClassifier:
        model.topology = answer_of(predictor.without_answering().members)  # a function is not saved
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
    if isinstance(value, Mapping | pd.Series):
        return {str(key): _as_json(each) for key, each in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [each for each in map(_as_json, value) if each not in (float("inf"), float("-inf"))]
    return value if value is None or type(value) is float else plain(value)
