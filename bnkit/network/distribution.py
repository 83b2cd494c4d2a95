"""The questions that any joint distribution answers, in labels."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data.rows import Block, Chunk
from bnkit.data.table import Table, as_frame
from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, ImpossibleEvidenceError
from bnkit.graph.model import Drawable
from bnkit.inference.engine import Engine
from bnkit.kernels.compiler import Codes, Floats, Ints
from bnkit.labels import Label, Lookup
from bnkit.network.cpt import product_index
from bnkit.network.evidence import (
    Evidence,
    conditioned,
    require_possible,
    require_possible_rows,
)
from bnkit.threads import in_parallel

_SAMPLE_ROWS = 16_384  # drawn from one seed


class Distribution(Drawable):
    """A distribution over the variables of `schema`: a network, or a mixture of networks."""

    schema: tuple[Variable, ...]
    engine: Engine  # answers the same questions in codes

    @property
    def variables(self) -> list[str]:
        return [variable.name for variable in self.schema]

    @property
    def edges(self) -> list[tuple[str, str]]:
        return [(parent, child) for child in self.variables for parent in self.parents(child)]

    def variable(self, name: Any) -> Variable:
        return self.schema[self.position(name)]

    def position(self, name: Any) -> int:
        return self._names.require(name, "variable")

    def states(self, name: str) -> list[Label]:
        return list(self.variable(name).states)

    def parents(self, name: str) -> list[str]:
        child = self.position(name)
        parents = (
            parent for own in self.engine.members for parent in own.plan.families[child][:-1]
        )
        return [self.schema[parent].name for parent in dict.fromkeys(parents)]

    def query(
        self, variables: str | Sequence[str], evidence: Evidence | None = None
    ) -> "pd.Series[float]":
        """The posterior of a variable, or the joint posterior of a list of them."""
        wanted = self._positions(variables)
        engine, codes = self._observe(evidence)
        if len(wanted) == 1:
            (log_probability,), (posterior,) = engine.infer(codes, wanted)
        else:
            log_probability, posterior = engine.joint(codes, wanted.tolist())
        require_possible(log_probability, evidence)
        index = product_index(tuple(self.schema[position] for position in wanted))
        return pd.Series(posterior.ravel(), index, name="probability", copy=False)

    def beliefs(self, evidence: Evidence | None = None) -> "dict[str, pd.Series[float]]":
        """The posterior of every variable."""
        engine, codes = self._observe(evidence)
        (log_probability,), (posteriors,) = engine.infer(codes, self._positions(None))
        require_possible(log_probability, evidence)
        parts = np.split(posteriors, np.cumsum([len(variable.states) for variable in self.schema]))
        return {
            v.name: pd.Series(p, v.index.copy(), name="probability")
            for v, p in zip(self.schema, parts)
        }

    def most_probable(self, evidence: Evidence | None = None) -> dict[str, Label]:
        """The most probable explanation: the best joint state of all the variables."""
        engine, codes = self._observe(evidence)
        filled = engine.complete(codes)
        require_possible(engine.infer(filled)[0][0], evidence)
        return {v.name: v.states[state] for v, state in zip(self.schema, filled[:, 0])}

    def estimate(
        self,
        variable: str,
        evidence: Evidence | None = None,
        *,
        samples: int = 100_000,
        seed: Any = 0,
    ) -> pd.DataFrame:
        """A posterior by likelihood weighting, with its standard error, for networks too dense for
        `query`. `attrs["effective_samples"]` says how many samples it really rests on."""
        position = self.position(variable)
        engine, fixed = self._observe(evidence)
        draws = _draw(
            engine, fixed, samples, seed, lambda codes, logs: (codes[position].copy(), logs)
        )
        states, logs = map(np.concatenate, zip(*draws))
        if logs.max(initial=-np.inf) == -np.inf:
            raise ImpossibleEvidenceError(
                f"None of {samples:,} samples fits the evidence {evidence}."
            )
        weights = np.exp(logs - np.logaddexp.reduce(logs))
        index = self.schema[position].index.copy()
        shares, squares = (np.bincount(states, w, len(index)) for w in (weights, weights**2))
        variances = squares * (1 - shares) ** 2 + (squares.sum() - squares) * shares**2
        result = pd.DataFrame({"probability": shares, "standard_error": np.sqrt(variances)}, index)
        result.attrs["effective_samples"] = 1 / squares.sum()
        return result

    def posteriors(
        self, table: Any, variables: str | Iterable[str] | None = None
    ) -> dict[str, pd.DataFrame]:
        """For each variable, a frame with its posterior given each row of the table."""
        frame, wanted = as_frame(table), self._positions(variables)
        results = self._encode(frame).map(
            lambda chunk: self.engine.infer(chunk.codes, wanted), 1024
        )
        logs, beliefs = map(np.concatenate, zip(*results))
        require_possible_rows(logs, frame.index)
        chosen = [self.schema[position] for position in wanted]
        parts = np.split(beliefs, np.cumsum([len(variable.states) for variable in chosen]), axis=1)
        return {
            v.name: pd.DataFrame(p, frame.index, v.index.copy(), copy=False)
            for v, p in zip(chosen, parts)
        }

    def log_likelihood(self, table: Any, sample_weight: Any = None) -> float:
        """The table's total log probability, in nats. Gaps and absent columns are summed out."""

        def total(chunk: Chunk) -> float:
            return float((self.engine.infer(chunk.codes)[0] * chunk.amounts).sum())

        return sum(self._encode(as_frame(table), sample_weight).map(total))

    def impute(self, table: Any) -> pd.DataFrame:
        """The table with each row's gaps set to their most probable joint state.

        Observed cells stay as they are. A gap in a binned column becomes the label of a bin.
        """
        frame = as_frame(table)

        def fill(chunk: Chunk) -> tuple[Codes, Floats]:
            filled = self.engine.complete(chunk.codes)
            return filled, self.engine.infer(filled)[0]

        block = self._encode(frame)
        parts, logs = zip(*block.map(fill, 1024))
        require_possible_rows(np.concatenate(logs), frame.index)
        result, columns = frame.copy(), Lookup([str(name) for name in frame.columns])
        for variable, codes in zip(self.schema, np.concatenate(parts, axis=1)):
            filled = pd.Series(variable.decode(codes), frame.index)
            if (at := columns.find(variable.name)) is None:
                result[variable.name] = filled
            elif not variable.blank and (gaps := frame.iloc[:, at].isna()).any():
                merged = frame.iloc[:, at].astype(object).mask(gaps, filled.astype(object))
                kind = frame.dtypes.iloc[at]
                if variable.cuts is None and isinstance(kind, pd.CategoricalDtype):
                    states = list(dict.fromkeys([*kind.categories, *filled[gaps].unique()]))
                    merged = merged.astype(pd.CategoricalDtype(states, kind.ordered))
                result[frame.columns[at]] = merged.infer_objects()
        return result

    def sample(self, n: int, seed: Any = None) -> pd.DataFrame:
        """Simulated rows, as Categoricals."""
        draws = _draw(self.engine, self.engine.no_evidence, n, seed, lambda codes, _: codes)
        codes = np.concatenate(list(draws), axis=1)
        return pd.DataFrame({v.name: v.decode(c) for v, c in zip(self.schema, codes)}, copy=False)

    def _observe(self, evidence: Evidence | None) -> tuple[Engine, Codes]:
        return conditioned(self.engine, self.schema, evidence)

    @cached_property
    def _names(self) -> Lookup:
        return Lookup(self.variables)

    def _positions(self, names: Any) -> Ints:
        if names is None:
            return np.arange(len(self.schema))
        many = isinstance(names, Iterable) and not isinstance(names, str)
        return np.array(
            list(dict.fromkeys(map(self.position, names if many else [names]))), np.int64
        )

    def _encode(self, frame: pd.DataFrame, weights: Any = None) -> Block:
        table = Table.of(frame, self.variables)
        if len(frame.columns) and not table.columns:
            self.position(frame.columns[0])  # no column is a variable: say so
        return table.weighted(weights).encode(self.schema)


def _draw(
    engine: Engine, fixed: Codes, rows: int, seed: Any, keep: Callable[[Codes, Floats], Any]
) -> Iterable[Any]:
    if rows < 0:
        raise BnkitError(f"Cannot draw {rows} rows.")
    counts = [min(_SAMPLE_ROWS, rows - start) for start in range(0, max(rows, 1), _SAMPLE_ROWS)]
    jobs = zip(counts, np.random.default_rng(seed).spawn(len(counts)))
    return in_parallel(lambda job: keep(*engine.simulate(fixed, *job)), jobs)
