"""Held-out predictions, and every figure that follows from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnkit.data.variable import Variable
from bnkit.kernels.compiler import Floats, Ints
from bnkit.labels import Lookup

BASELINE = "Class prior"
_SURE = 3  # standard errors by which the best of a few models must beat the baseline
_FLOOR = np.finfo(float).eps  # on a probability in the log loss, as in scikit-learn


class Predictions(NamedTuple):
    probabilities: Floats
    decisions: Ints


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """How well some models predicted rows that they were not fitted to, as `evaluate` gives.

    The folds' predictions are pooled. A row whose count was split is there once for each fold. The
    baseline is among the models, as "Class prior".

    Attributes
    ----------
    scores : DataFrame
        By model: `log_loss` in nats, `accuracy`, `balanced_accuracy`, `auc`, `brier`, and
        `mean_deviation`, which is one less the mean probability of the true class.
    by_class : DataFrame
        By model and class: `rows`, `sensitivity`, `specificity`, `precision` and `auc`. The
        `balanced_` columns are what `costs="balanced"` gives.
    best : str
        The model of least log loss, the baseline aside.
    beats_baseline : bool
        Whether that model's log loss is under the baseline's by three standard errors.

    Examples
    --------
    >>> import bnkit
    >>> table = bnkit.demo_table(2000)  # simulated
    >>> result = bnkit.evaluate({"NB": bnkit.NaiveBayes()}, table, "collision_severity")
    >>> result.best, result.scores.shape
    ('NB', (2, 6))
    """

    X: pd.DataFrame
    target: Variable
    rows: Ints  # positions in X
    truth: Ints
    weights: Floats
    folds: Ints
    predictions: dict[str, Predictions]
    groups: Ints | None = None  # without them, each unit of weight is an observation

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each model. Balanced accuracy and AUC are means over the classes."""
        means = self.by_class.groupby(level="model", sort=False).mean()
        table = pd.DataFrame({name: self._scores(name) for name in self.predictions}).T
        table.insert(2, "balanced_accuracy", means["sensitivity"])
        table.insert(3, "auc", means["auc"])
        return table.rename_axis("model")

    @cached_property
    def by_class(self) -> pd.DataFrame:
        """By (model, class). The `balanced_` columns are what `costs="balanced"` gives."""
        shares = np.maximum(self.predictions[BASELINE].probabilities, _FLOOR)
        tables = {}
        for name, (probabilities, decisions) in self.predictions.items():
            balanced = self._rates((probabilities / shares).argmax(axis=1))
            columns = self._rates(decisions) | {"auc": self._aucs(probabilities)}
            columns |= {
                f"balanced_{rate}": balanced[rate] for rate in ("sensitivity", "specificity")
            }
            tables[name] = pd.DataFrame(columns, self.target.index)
        return pd.concat(tables, names=["model", "class"])

    @property
    def best(self) -> str:
        """The model of least log loss, the baseline aside."""
        return str(self.scores["log_loss"].drop(BASELINE).idxmin())

    @property
    def beats_baseline(self) -> bool:
        """Whether the best model has less log loss than the class prior, beyond chance."""
        gains = self._losses(BASELINE) - self._losses(self.best)
        mean = np.average(gains, weights=self.weights)
        if self.groups is None:
            squares = self.weights @ (gains - mean) ** 2
        else:
            squares = (np.bincount(self.groups, self.weights * (gains - mean)) ** 2).sum()
        return bool(mean * self.weights.sum() > _SURE * np.sqrt(squares) + 1e-9)

    def confusion(self, model: str) -> pd.DataFrame:
        """One model's confusion matrix.

        Parameters
        ----------
        model : str
            Its name in `scores`.

        Returns
        -------
        DataFrame
            Counts of rows, with the true classes down and the predicted classes across.

        Examples
        --------
        >>> import bnkit
        >>> table = bnkit.demo_table(2000)  # simulated
        >>> result = bnkit.evaluate({"NB": bnkit.NaiveBayes()}, table, "collision_severity")
        >>> float(result.confusion("NB").to_numpy().sum())
        2000.0
        """
        index = self.target.index
        return pd.DataFrame(
            self._confusion(self._of(model).decisions),
            index.rename("true"),
            index.rename("predicted"),
        )

    def calibration(self, model: str, bins: int = 10) -> pd.DataFrame:
        """Whether one model's probabilities come true.

        Parameters
        ----------
        model : str
            Its name in `scores`.
        bins : int
            The most bands, of about equal weight, into which each class's predictions are cut.

        Returns
        -------
        DataFrame
            By class and band: the mean `predicted` probability, the `observed` share and the
            `rows`.

        Examples
        --------
        >>> import bnkit
        >>> table = bnkit.demo_table(2000)  # simulated
        >>> result = bnkit.evaluate({"NB": bnkit.NaiveBayes()}, table, "collision_severity")
        >>> result.calibration("NB", bins=4).loc["Serious"].shape
        (4, 3)
        """
        tables = {}
        for code, predicted in enumerate(self._of(model).probabilities.T):
            edges = np.quantile(
                predicted, np.arange(1, bins) / bins, weights=self.weights, method="inverted_cdf"
            )
            bands = np.searchsorted(edges, predicted)
            rows, expected, seen = (
                np.bincount(bands, self.weights * x) for x in (1, predicted, self.truth == code)
            )
            sums = pd.DataFrame({"predicted": expected, "observed": seen})[rows > 0]
            tables[self.target.states[code]] = sums.div(rows[rows > 0], axis=0).assign(
                rows=rows[rows > 0]
            )
        return pd.concat(tables, names=["class", "band"])

    def held_out(self, model: str) -> pd.DataFrame:
        """One model's prediction for each tested row.

        Parameters
        ----------
        model : str
            Its name in `scores`.

        Returns
        -------
        DataFrame
            With the table's index: `fold`, `weight`, the `true` and `predicted` class, and a
            `P(class)` for each class.

        Examples
        --------
        >>> import bnkit
        >>> table = bnkit.demo_table(2000)  # simulated
        >>> result = bnkit.evaluate({"NB": bnkit.NaiveBayes()}, table, "collision_severity")
        >>> list(result.held_out("NB"))
        ['fold', 'weight', 'true', 'predicted', 'P(Fatal)', 'P(Serious)', 'P(Slight)']
        """
        probabilities, decisions = self._of(model)
        columns: dict[str, Any] = {"fold": self.folds, "weight": self.weights}
        columns |= {
            "true": self.target.decode(self.truth),
            "predicted": self.target.decode(decisions),
        }
        columns |= {f"P({state})": own for state, own in zip(self.target.states, probabilities.T)}
        return pd.DataFrame(columns, self.X.index[self.rows]).iloc[
            np.argsort(self.rows, kind="stable")
        ]

    def misclassified(self, model: str) -> pd.DataFrame:
        """The rows that one model got wrong.

        Parameters
        ----------
        model : str
            Its name in `scores`.

        Returns
        -------
        DataFrame
            Their attributes, and then the columns of `held_out`.

        Examples
        --------
        >>> import bnkit
        >>> table = bnkit.demo_table(2000)  # simulated
        >>> result = bnkit.evaluate({"NB": bnkit.NaiveBayes()}, table, "collision_severity")
        >>> wrong = result.misclassified("NB")
        >>> bool((wrong["true"] == wrong["predicted"]).any())
        False
        """
        table = pd.concat(
            [self.X.iloc[np.sort(self.rows)], held_out := self.held_out(model)], axis=1
        )
        return table[(held_out["true"] != held_out["predicted"]).to_numpy()]

    def __repr__(self) -> str:
        sensitivity = self.by_class["sensitivity"].unstack(sort=False).add_prefix("finds ")
        return self.scores.join(sensitivity).round(4).to_string()

    def _of(self, model: str) -> Predictions:
        return list(self.predictions.values())[
            Lookup(list(self.predictions)).require(model, "model")
        ]

    def _losses(self, model: str) -> Floats:
        own = self.predictions[model].probabilities[np.arange(len(self.truth)), self.truth]
        return np.asarray(-np.log(np.maximum(own, _FLOOR)))

    def _scores(self, model: str) -> dict[str, float]:
        probabilities, decisions = self.predictions[model]
        own = probabilities[np.arange(len(self.truth)), self.truth]
        squares = (probabilities**2).sum(axis=1) - 2 * own + 1
        by_row = {
            "log_loss": self._losses(model),
            "accuracy": decisions == self.truth,
            "brier": squares / 2 if probabilities.shape[1] == 2 else squares,
            "mean_deviation": 1 - own,
        }
        return {
            name: float(np.average(values, weights=self.weights)) for name, values in by_row.items()
        }

    def _confusion(self, decisions: Ints) -> Floats:
        classes = len(self.target.states)
        cells = np.bincount(self.truth * classes + decisions, self.weights, classes**2)
        return cells.reshape(classes, classes).astype(float)

    def _rates(self, decisions: Ints) -> dict[str, Floats]:
        confusion = self._confusion(decisions)
        hits, rows, calls = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
        with np.errstate(invalid="ignore"):
            specificity = 1 - (calls - hits) / (rows.sum() - rows)
            return {
                "rows": rows,
                "sensitivity": hits / rows,
                "specificity": specificity,
                "precision": hits / calls,
            }

    def _aucs(self, probabilities: Floats) -> Floats:
        """Each class against the rest, pairing rows within a fold, since folds differ in priors."""
        wins, pairs = np.zeros((2, probabilities.shape[1]))
        for fold in np.unique(self.folds):
            own = self.folds == fold
            truth, weights = self.truth[own], self.weights[own]
            for code, predicted in enumerate(probabilities[own].T):
                ranks = pd.factorize(predicted, sort=True)[0]
                positive, negative = (
                    np.bincount(ranks, weights * side) for side in (truth == code, truth != code)
                )
                wins[code] += positive @ (negative.cumsum() - negative / 2)
                pairs[code] += positive.sum() * negative.sum()
        return np.asarray(wins / np.where(pairs > 0, pairs, np.nan))
