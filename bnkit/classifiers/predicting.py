"""What every fitted classifier does with new rows."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import accumulate, repeat
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from bnkit.classifiers.decisions import cost_matrix
from bnkit.classifiers.inputs import Training
from bnkit.data.dataset import Chunk, encode_batch
from bnkit.data.encoding import EncodingOptions
from bnkit.data.growing import extended
from bnkit.data.matching import matched, read_rows, settled, source_for
from bnkit.data.partitions import Partitions
from bnkit.data.source import Source
from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.graph.model import Drawable
from bnkit.kernels.compiler import Floats, Ints
from bnkit.labels import plain
from bnkit.network.density import numbers_in
from bnkit.network.evidence import require_possible_rows
from bnkit.network.explanation import contributions
from bnkit.network.predictor import Predictor
from bnkit.network.term import Numbers, class_shares
from bnkit.threads import in_parallel

Part = tuple[Chunk, Numbers]
_EXPLAINED_ROWS = 4096  # at once, since every term holds its own copy of them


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
        parts = list(self.probabilities_by_part(X))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def probabilities_by_part(self, X: Any) -> Iterable[Floats]:
        """Like `predict_proba`, but an array for each piece of a table that is read in pieces."""
        source = self._source(X).every_row
        parts = self._read(source)
        frame = next(iter(source.parts)) if source.is_in_memory else None
        starts = accumulate(source.lengths or repeat(0), initial=0)
        return parts.map(partial(self._probabilities, getattr(frame, "index", None)), starts)

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithms of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class or, with `costs`, the one of least expected cost."""
        return self.decide(self.predict_proba(X))

    def decide(self, probabilities: Floats) -> NDArray[Any]:
        """The classes that `predict` would choose, given these probabilities."""
        return np.asarray(self.classes_[self._choose(probabilities)])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows that `predict` gets right. `y` is read as in `fit`, so rows of unknown
        class do not count. `sample_weight` is how many observations each row stands for."""
        source = self._labelled(X, y, sample_weight).source
        target, *attributes = settled(source, self._recorded(self.predictor_.inputs))
        (target,) = extended([target], source, EncodingOptions())

        def tally(part: Part) -> tuple[float, float]:
            chunk, _ = part
            chosen = np.take(self._order, self._choose(self._probabilities(None, part)))
            truth = chunk.columns[0]
            return chunk.amounts[truth == chosen].sum(), chunk.amounts[truth >= 0].sum()

        right, known = self._parts(source, [target, *attributes]).sum(tally)
        if not known:
            raise BnkitError(
                f"{target.name!r} is missing in every row, so there is nothing to score."
            )
        return float(right / known)

    def explain(self, X: Any, of: Any = None, against: Any = None) -> pd.DataFrame:
        """For each row, what the prior and each attribute add to the log-odds of a class.

        `of` defaults to the row's predicted class, and `against` to all the others. Evidence is
        added in the order of the columns, parents first, so a row sums exactly to its log-odds.
        """
        source, schema = self._source(X).every_row, self._fitted().schema
        chunks, by_part = zip(*self._read(source))
        chunk = Chunk.joined(chunks)
        numbers = {name: np.concatenate([own[name] for own in by_part]) for name in by_part[0]}
        index, codes = source.index(), chunk.codes
        if of is None:
            codes[0] = np.take(
                self._order, self._choose(self._probabilities(index, (chunk, numbers)))
            )
        else:
            codes[0] = schema[0].code(of)
        rival = None if against is None else schema[0].code(against)

        def steps(rows: slice) -> tuple[list[int], Floats]:
            own = {name: values[rows] for name, values in numbers.items()}
            return contributions(self.predictor_, codes[:, rows], own, rival)

        (order, *_), parts = zip(*in_parallel(steps, chunk.slices(_EXPLAINED_ROWS)))
        table = pd.DataFrame(np.vstack(parts), index, ["(prior)", *(schema[v].name for v in order)])
        return table.drop(columns=[v.name for v in set(schema) - set(self._recorded(schema))])

    def treat_as_missing(self, codes: Mapping[str, Iterable[Any]]) -> Self:
        """From now on, take these values of these columns as gaps, as they were in training."""
        self.predictor_ = self._fitted().with_unknown(codes)
        self.network_ = self.predictor_.network
        return self

    @property
    def kinds_(self) -> "pd.Series[str]":
        """How each column was taken: as states, binned, by its density, or as a tick-box."""
        kinds = {variable.name: variable.kind for variable in self._recorded(self._fitted().schema)}
        return pd.Series(kinds | {own.name: "density" for own in self.predictor_.measured})

    @property
    def weights_(self) -> pd.DataFrame:
        """The exponent on each factor that ties the class to others; its mean, if it varies."""
        rows = [
            (cpt.child.name, tuple(parent.name for parent in cpt.parents), exponent)
            for term in self._fitted().terms
            for cpt, exponent in zip(term.network.cpts, term.factor_exponents)
            if term.network.schema[0] in (cpt.child, *cpt.parents) and cpt.parents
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
        keys = [(isinstance(value, str), value) for value in predictor.schema[0].values]
        self._order = sorted(range(len(states)), key=keys.__getitem__)
        self.classes_ = _as_array(predictor.schema[0].values)[self._order]
        if self.costs is not None:
            self._cost_matrix()

    def _fitted(self) -> Predictor:
        if not hasattr(self, "predictor_"):
            raise _NotFittedError(
                f"This {type(self).__name__} is not fitted yet; call `fit` first."
            )
        return self.predictor_

    def _cost_matrix(self) -> Floats:
        by_member = list(map(class_shares, self.network_.members))
        shares = np.average(by_member, 0, self.network_.shares)[self._order]
        return cost_matrix(self.costs, list(map(plain, self.classes_)), shares)

    def _source(self, X: Any) -> Source:
        """The rows, with columns that have no names taken in the order of training."""
        source = source_for(X, self._fitted().schema)
        has_them = set(self._features) <= set(source.names)
        by_name = source.is_named and hasattr(self, "feature_names_in_")
        if (
            not source.is_in_memory
            or by_name
            or (has_them and (source.is_named or hasattr(X, "columns")))
        ):
            return source
        if len(source.names) != self.n_features_in_:
            raise BnkitError(
                f"X has {len(source.names)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        (frame, *_) = source.parts
        if not isinstance(frame, pd.DataFrame):
            return source.every_row.select(dict(zip(self._features, source.names)))
        return Source.of(frame.set_axis(self._features, axis=1))

    def _labelled(self, X: Any, y: Any, sample_weight: Any) -> Training:
        """Rows with their classes, under the names of training."""
        schema = self._fitted().schema
        if not hasattr(X, "to_delayed"):
            has_roles = isinstance(y, str) or isinstance(sample_weight, str)
            X = source_for(X, schema) if has_roles else self._source(X)
        return Training.of(X, y, sample_weight).matched_to(self._recorded(schema))

    def _recorded(self, variables: Sequence[Variable]) -> list[Variable]:
        """The class, and the attributes that are not hidden."""
        columns = set(self._features)
        return [variables[0], *(v for v in variables[1:] if {v.name, v.column} & columns)]

    def _read(self, source: Source) -> Partitions[Part]:
        """The rows, with their class unknown."""
        target, *attributes = self._recorded(self.predictor_.inputs)
        selection, attributes = matched(source, attributes, required=True)
        return self._parts(selection, [target, *attributes])

    def _parts(self, selection: Source, recorded: Sequence[Variable]) -> Partitions[Part]:
        """The rows as the predictor's inputs, of which those with columns are read like this."""
        inputs = self.predictor_.inputs
        readers = dict(zip(self._recorded(inputs), recorded))
        variables = [readers.get(variable, variable) for variable in inputs]
        chunks = read_rows(selection, variables).chunks
        if not (measured := [readers[own] for own in self.predictor_.measured]):
            return chunks.map(lambda chunk: (chunk, {}))
        return selection.parts.map(
            lambda batch: (encode_batch(variables, batch), numbers_in(batch, measured))
        )

    def _choose(self, probabilities: Floats) -> Ints:
        benefits = probabilities if self.costs is None else -probabilities @ self._cost_matrix()
        return np.asarray(benefits.argmax(axis=1))

    def _probabilities(self, index: pd.Index | None, part: Part, start: int = 0) -> Floats:
        """`index`, or else the first row's number, names an impossible row."""
        (chunk, numbers), order = part, np.array(self._order)
        result = np.empty((chunk.length, len(order)))

        def fill(rows: slice) -> bool:
            own = {name: values[rows] for name, values in numbers.items()}
            return self.predictor_.probabilities(chunk.take(rows).codes, own, order, result[rows])

        if not all(list(in_parallel(fill, chunk.slices()))):
            places = pd.RangeIndex(start, start + chunk.length)
            require_possible_rows(result[:, 0], places if index is None else index)
        return result


def _as_array(values: list[Any]) -> NDArray[Any]:
    is_plain = all(isinstance(value, int | float) for value in values)
    return (
        np.array(values)
        if is_plain and max(map(abs, values)) < 2**63
        else np.fromiter(values, object, len(values))
    )
