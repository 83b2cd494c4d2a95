"""The classifiers as scikit-learn estimators, which is how the library offers them.

The other modules do without scikit-learn, whose import would add 0.4 s to a command's start.
"""

from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from bnkit.classifiers import auto, general, presets
from bnkit.errors import BnkitError


class _NotFittedError(BnkitError, NotFittedError):  # type: ignore[misc]
    pass


class _ScoreParameter:
    """`score` is both a parameter and scikit-learn's method: setting it stores the one, and
    getting it gives the other."""

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        return ClassifierMixin.score.__get__(model, owner)

    def __set__(self, model: Any, value: Any) -> None:
        vars(model)["score"] = value


class BayesianNetworkClassifier(general.BayesianNetworkClassifier, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    __doc__ = general.BayesianNetworkClassifier.__doc__

    score = _ScoreParameter()
    _not_fitted = _NotFittedError

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params: dict[str, Any] = super().get_params(deep)
        return params | {"score": self._score_name()} if "score" in params else params

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not hasattr(self, "predictor_"):
            return dict(super()._repr_mimebundle_(**options))
        return {"text/plain": repr(self), "image/svg+xml": self._repr_svg_()}

    @property
    def _repr_html_(self) -> Any:
        if hasattr(self, "predictor_"):
            raise AttributeError("_repr_html_")  # a notebook would prefer it to the picture
        return super()._repr_html_


class NaiveBayes(presets.NaiveBayes, BayesianNetworkClassifier):
    __doc__ = presets.NaiveBayes.__doc__


class WeightedNaiveBayes(presets.WeightedNaiveBayes, NaiveBayes):
    __doc__ = presets.WeightedNaiveBayes.__doc__


class TAN(presets.TAN, BayesianNetworkClassifier):
    __doc__ = presets.TAN.__doc__


class KDB(presets.KDB, BayesianNetworkClassifier):
    __doc__ = presets.KDB.__doc__


class AODE(presets.AODE, BayesianNetworkClassifier):
    __doc__ = presets.AODE.__doc__


class AutoClassifier(auto.AutoClassifier, BayesianNetworkClassifier):
    __doc__ = auto.AutoClassifier.__doc__


def as_estimator(model: general.BayesianNetworkClassifier) -> BayesianNetworkClassifier:
    """The estimator of the same name, with the same settings and fit."""
    estimator: BayesianNetworkClassifier = globals()[type(model).__name__]()
    estimator.__dict__.update(model.__dict__)
    return estimator
