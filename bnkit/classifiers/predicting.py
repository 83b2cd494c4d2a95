"""What every fitted classifier does with new rows."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from bnkit.classifiers.decisions import cost_matrix
from bnkit.data.rows import Block
from bnkit.data.sources import Source
from bnkit.data.table import Table, require_columns
from bnkit.errors import BnkitError
from bnkit.graph.model import Drawable
from bnkit.kernels.compiler import Floats
from bnkit.network.evidence import require_possible_rows
from bnkit.network.explanation import contributions
from bnkit.network.predictor import Predictor
from bnkit.threads import in_parallel


class _NotFittedError(BnkitError, NotFittedError):  # type: ignore[misc]
    pass


class Predicting(Drawable, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Attributes, once fitted:

    classes_
        The classes in sorted order, as scikit-learn's metrics expect of `predict_proba`.
    network_
        The true, unweighted distribution, for queries. Weights apply to `predict_proba` only.
    history_
        The penalised log-likelihood after each EM iteration.
    """

    costs: Any

    def predict_proba(self, X: Any) -> Floats:
        """(rows, classes). Columns are matched by name, and gaps are summed out exactly."""
        parts = list(self._source(X).frames.map(self._probabilities))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def predict_log_proba(self, X: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class or, with `costs`, the one of least expected cost."""
        return self.decide(self.predict_proba(X))

    def decide(self, probabilities: Floats) -> NDArray[Any]:
        """The classes that `predict` would choose, given these probabilities."""
        benefits = probabilities if self.costs is None else -probabilities @ self._cost_matrix()
        return np.asarray(self.classes_[benefits.argmax(axis=1)])

    def explain(self, X: Any, of: Any = None, against: Any = None) -> pd.DataFrame:
        """For each row, what the prior and each attribute add to the log-odds of a class.

        `of` defaults to the row's predicted class, and `against` to all the others. Evidence is
        added in the order of the columns, parents first, so a row sums exactly to its log-odds.
        """
        frame = pd.concat(list(self._source(X).frames))
        schema = self.predictor_.schema
        chosen = (
            self.predict(frame)
            if of is None
            else [schema[0].states[schema[0].code(of)]] * len(frame)
        )
        codes = self._encode(frame).chunk(slice(None)).codes
        codes[0] = schema[0].encode(list(chosen))
        order, parts = contributions(
            self.predictor_, codes, None if against is None else schema[0].code(against)
        )
        return pd.DataFrame(parts, frame.index, ["(prior)", *(schema[v].name for v in order)])

    def treat_as_missing(self, codes: Mapping[str, Iterable[Any]]) -> Self:
        """From now on, take these values of these columns as gaps, as they were in training."""
        self.predictor_ = self._fitted().with_unknown(codes)
        self.network_ = self.predictor_.network
        return self

    @property
    def kinds_(self) -> "pd.Series[str]":
        """How each column was taken: as states, binned, or as a tick-box."""
        return pd.Series({variable.name: variable.kind for variable in self._fitted().schema})

    @property
    def weights_(self) -> pd.DataFrame:
        """The exponent on each factor P(attribute | parents); its mean, if it varies by cell."""
        rows = [
            (cpt.child.name, tuple(parent.name for parent in cpt.parents), exponent)
            for term in self._fitted().terms
            for cpt, exponent in zip(term.network.cpts[1:], term.factor_exponents[1:])
        ]
        table = pd.DataFrame(rows, columns=["attribute", "parents", "exponent"])
        return table.groupby(["attribute", "parents"], sort=False).sum().reset_index()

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

    def _adopt(
        self, predictor: Predictor, features: list[str], is_named: bool, history: list[float]
    ) -> None:
        self.predictor_, self.network_, self.history_ = predictor, predictor.network, history
        self.n_iter_, self.n_features_in_, self._features = len(history), len(features), features
        self.__dict__.pop("feature_names_in_", None)
        if is_named:
            self.feature_names_in_ = np.array(features, object)
        states = predictor.schema[0].states
        is_text = [isinstance(state, str) for state in states]
        self._order = sorted(range(len(states)), key=lambda at: (is_text[at], states[at]))
        self.classes_ = np.array(states, object if any(is_text) else None)[self._order]
        if self.costs is not None:
            self._cost_matrix()

    def _fitted(self) -> Predictor:
        if not hasattr(self, "predictor_"):
            raise _NotFittedError(
                f"This {type(self).__name__} is not fitted yet; call `fit` first."
            )
        return self.predictor_

    def _cost_matrix(self) -> Floats:
        shares = self.network_.members[0].tables[self._order]
        return cost_matrix(self.costs, self.classes_.tolist(), shares)

    def _source(self, X: Any) -> Source:
        """The rows, with columns that have no names taken in the order of training."""
        self._fitted()
        source = Source.of(X)
        by_name = hasattr(self, "feature_names_in_") or set(self._features) <= set(source.names)
        if not source.is_in_memory or (source.is_named and by_name):
            return source
        if len(source.names) != self.n_features_in_:
            raise BnkitError(
                f"X has {len(source.names)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        (frame,) = source.frames
        return Source.of(frame.set_axis(self._features, axis=1))

    def _encode(self, frame: pd.DataFrame) -> Block:
        names = [variable.name for variable in self.predictor_.schema[1:]]
        table = Table.of(frame, names)
        require_columns(names, table.columns, frame.columns)
        return table.encode(self.predictor_.inputs)

    def _probabilities(self, frame: pd.DataFrame) -> Floats:
        block, order = self._encode(frame), np.array(self._order)
        result = np.empty((block.length, len(order)))

        def fill(rows: slice) -> bool:
            return self.predictor_.probabilities(block.chunk(rows).codes, order, result[rows])

        possible = list(in_parallel(fill, block.slices()))
        if not all(possible):
            require_possible_rows(result[:, 0], frame.index)
        return result
