"""Fitting any scikit-learn estimator on a labelled table with gaps and row weights."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from bnkit.classifiers.predicting import Predicting
from bnkit.data.encoding import variable_readings
from bnkit.data.reading import Reading
from bnkit.data.source import Source
from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Floats
from bnkit.labels import plain

_MOST_REPEATS = 5_000_000


def fitted(
    estimator: Any, X: pd.DataFrame, y: "pd.Series[Any]", weights: Floats | None, groups: Any
) -> Any:
    """A fitted copy. Unless it is ours or brings its own preparation, it gets one-hot states and
    standardised numbers, learned from these rows alone."""
    model = clone(estimator)
    if (
        not isinstance(model, Predicting)
        and not hasattr(model, "steps")
        and not _searches_ours(model)
    ):
        model = _with_encoding(model, X)
    steps = (
        [(f"{name}__", step) for name, step in model.steps]
        if hasattr(model, "steps")
        else [("", model)]
    )
    prefix, last = steps[-1]
    if not isinstance(last, Predicting):
        rows = np.flatnonzero(y.notna())
        if weights is not None and not has_fit_parameter(last, "sample_weight"):
            rows, weights = _repeated(rows, weights[rows], last), None
        X, y = X.iloc[rows], pd.Series(np.asarray(y.iloc[rows]).tolist())
        weights, groups = None if weights is None else weights[rows], None
    options = {} if groups is None else {f"{prefix}groups": groups}
    if weights is not None:
        options |= {
            f"{p}sample_weight": weights
            for p, step in steps
            if has_fit_parameter(step, "sample_weight")
        }
    return model.fit(X, y, **options)


def _searches_ours(model: Any) -> bool:
    inner = getattr(model, "estimator", None)
    return hasattr(model, "cv") and (isinstance(inner, Predicting) or hasattr(inner, "steps"))


def _repeated(rows: Any, weights: Floats, model: Any) -> Any:
    """Rows in proportion to their weights: at 1.3, three rows in ten get a second copy."""
    if weights.sum() > _MOST_REPEATS:
        raise BnkitError(
            f"{type(model).__name__} takes no row weights, and repeating rows needs weights that "
            f"sum to at most {_MOST_REPEATS:,}."
        )
    return np.repeat(rows, np.diff(np.round(weights.cumsum()), prepend=0).astype(np.int64))


def _with_encoding(model: Any, X: pd.DataFrame) -> Any:
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    states = OneHotEncoder(handle_unknown="ignore", sparse_output=False, dtype=np.float32)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=states
    )
    reading = partial(_numbers_and_text, variable_readings(Source.of(X).select()))
    return make_pipeline(FunctionTransformer(reading), columns, model)


def _numbers_and_text(readings: Mapping[str, Reading], X: pd.DataFrame) -> pd.DataFrame:
    """Dates become their parts, and states become text, with "" for a gap."""
    source, columns = Source.of(X).select(), {}
    (batch,) = source.parts
    for name, reading in readings.items():
        cells = reading.measure(batch[reading.column or name])
        if cells.values.dtype.kind in "iuf" and not cells.is_declared:
            columns[name] = cells.cells().to_numpy(float, na_value=np.nan)
        else:
            values, codes = cells.coded()
            columns[name] = np.array([*map(str, map(plain, values)), ""], object)[codes]
    return pd.DataFrame(columns)
