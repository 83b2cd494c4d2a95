"""Five-fold log loss and accuracy of bnkit's classifiers and their peers, on the same folds."""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import bnkit
from benchmarks.tables import MIXED, ROADS, UCI, Task, task

# No default of bnkit's was tuned on these, but as prediction.md says.
HELD_OUT = {
    "ireland", "south-australia", "car", "iris", "nursery", "tic-tac-toe", "zoo",
    "BEPS", "cells", "Chile", "HealthInsurance", "nassCDS", "stackoverflow", "wa_churn", "Wells",
}  # fmt: skip


def peer(estimator: Any, X: pd.DataFrame) -> Any:
    """The estimator on one-hot states and the raw numbers. Small whole numbers come as both."""
    numbers = X.select_dtypes("number").columns
    states = [c for c in X if c not in numbers or (X[c].nunique() <= 32 and not (X[c] % 1).any())]
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False, dtype=np.float32), states),
        (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), numbers),
    )
    return make_pipeline(columns, estimator)


class CatBoost:
    """With its own handling of categories, and early stopping on 15% of the rows."""

    def fit(self, X: pd.DataFrame, y: pd.Series) -> "CatBoost":
        from catboost import CatBoostClassifier

        is_held = y.groupby(y).cumcount().to_numpy() % 20 >= 17  # every class is trained on
        X, states = as_text(X), list(X.select_dtypes(exclude="number"))
        self.model = CatBoostClassifier(
            thread_count=1,
            learning_rate=0.06,
            cat_features=states,
            verbose=False,
            allow_writing_files=False,
        )
        held = X[is_held], y[is_held]
        self.model.fit(X[~is_held], y[~is_held], eval_set=held, early_stopping_rounds=50)
        self.classes_ = self.model.classes_
        return self

    def predict_proba(self, X: pd.DataFrame) -> Any:
        return self.model.predict_proba(as_text(X))


def ebm(X: pd.DataFrame) -> Any:
    from interpret.glassbox import ExplainableBoostingClassifier

    model = ExplainableBoostingClassifier(outer_bags=4, n_jobs=1)
    return make_pipeline(FunctionTransformer(as_text), model)


def as_text(X: pd.DataFrame) -> pd.DataFrame:
    """Numbers become floats, and states text, in which a gap is one more state."""
    numbers = X.select_dtypes("number").columns
    return pd.DataFrame(
        {c: X[c].astype(float) if c in numbers else X[c].astype(object).map(str) for c in X}
    )


MODELS: dict[str, Callable[[pd.DataFrame], Any]] = {
    "prior": lambda X: DummyClassifier(),
    "logistic": lambda X: peer(LogisticRegression(max_iter=1000), X),
    "forest": lambda X: peer(RandomForestClassifier(n_jobs=-1, random_state=0), X),
    "boosting": lambda X: peer(HistGradientBoostingClassifier(random_state=0), X),
    "CatBoost": lambda X: CatBoost(),
    "EBM": ebm,
    "naive Bayes": lambda X: bnkit.NaiveBayes(),
    "TAN": lambda X: bnkit.TAN(),
    "Auto": lambda X: bnkit.AutoClassifier(),
}


def folds(problem: Task) -> Iterator[tuple[Any, Any]]:
    splitter = StratifiedKFold if problem.groups is None else StratifiedGroupKFold
    return splitter(5, shuffle=True, random_state=0).split(problem.X, problem.y, problem.groups)


def measure(problem: Task, make: Callable[[pd.DataFrame], Any]) -> dict[str, float]:
    """No model is told the groups. A class that a fold never saw gets probability 1e-15."""
    X, y = problem.X, problem.y.astype(str)
    losses, hits, seconds = [], [], 0.0
    for train, test in folds(problem):
        start = time.process_time()
        model = make(X).fit(X.iloc[train], y.iloc[train])
        seconds += time.process_time() - start
        probabilities = model.predict_proba(X.iloc[test])
        is_true = y.iloc[test].to_numpy()[:, None] == model.classes_
        losses += list(-np.log(np.maximum((probabilities * is_true).sum(axis=1), 1e-15)))
        hits += list(is_true[np.arange(len(test)), probabilities.argmax(axis=1)])
    return {"log loss": np.mean(losses), "accuracy": np.mean(hits), "CPU seconds": seconds / 5}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=[*ROADS, *UCI, *MIXED])
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    arguments = parser.parse_args()
    names, models = arguments.tables, arguments.models
    warnings.simplefilter("ignore")
    results = {
        (name, model): measure(task(name), MODELS[model]) for name in names for model in models
    }
    for measured, values in pd.DataFrame(results).iterrows():
        table = values.unstack().loc[names, models]
        is_held_out, means = table.index.isin(HELD_OUT), {}
        means["road mean"] = table[table.index.isin(ROADS)].mean(skipna=False)
        for kind, own in {"UCI": table.index.isin(UCI), "mixed": table.index.isin(MIXED)}.items():
            means[f"{kind} mean, tuning tables"] = table[own & ~is_held_out].mean(skipna=False)
            means[f"{kind} mean, held out"] = table[own & is_held_out].mean(skipna=False)
        table = table.rename(lambda name: f"{name} (held out)" if name in HELD_OUT else name)
        table = pd.concat([table, pd.DataFrame(means).T])
        print(f"\n{measured}\n{table.round(4).to_string()}")


if __name__ == "__main__":
    main()
