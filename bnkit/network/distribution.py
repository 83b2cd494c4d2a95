"""The questions that any joint distribution answers, in labels."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data.dataset import Chunk
from bnkit.data.filling import filled_frame
from bnkit.data.matching import matched, read_rows, source_for
from bnkit.data.source import Source
from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, ImpossibleEvidenceError
from bnkit.graph.model import Drawable, Frozen
from bnkit.inference.engine import Engine
from bnkit.kernels.compiler import Codes, Floats, Ints
from bnkit.labels import Label, Lookup
from bnkit.network.cpt import product_index
from bnkit.network.evidence import (
    Evidence,
    conditioned,
    likelihood_scale,
    require_possible,
    require_possible_rows,
)
from bnkit.threads import in_parallel

_SAMPLE_ROWS = 16_384  # drawn from one seed


class Distribution(Drawable, Frozen):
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

    def probability(self, evidence: Evidence) -> float:
        """P(evidence).

        Parameters
        ----------
        evidence : mapping
            As for `query`. A list of states means any of them.

        Returns
        -------
        float
            Zero if the evidence is impossible.

        Examples
        --------
        >>> import bnkit
        >>> network = bnkit.make_network([], {"light": {"day": 0.5, "dusk": 0.25, "dark": 0.25}})
        >>> network.probability({"light": ["dusk", "dark"]})
        0.5
        """
        engine, codes = self._observe(evidence)
        return float(np.exp(engine.infer(codes)[0][0])) * likelihood_scale(self.schema, evidence)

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
        source, wanted = source_for(table, self.schema).every_row, self._positions(variables)
        index = source.index()
        logs, beliefs = self._by_row(source, lambda codes: self.engine.infer(codes, wanted))
        require_possible_rows(logs, index)
        chosen = [self.schema[position] for position in wanted]
        parts = np.split(beliefs, np.cumsum([len(variable.states) for variable in chosen]), axis=1)
        return {
            v.name: pd.DataFrame(p, index, v.index.copy(), copy=False)
            for v, p in zip(chosen, parts)
        }

    def log_likelihood(self, table: Any, sample_weight: Any = None) -> float:
        """The table's total log probability, in nats. Gaps and absent columns are summed out."""

        def total(chunk: Chunk) -> float:
            return float((self.engine.infer(chunk.codes)[0] * chunk.amounts).sum())

        source = source_for(table, self.schema)
        return read_rows(*matched(source, self.schema, False, sample_weight)).sum(total)

    def impute(self, table: Any) -> pd.DataFrame:
        """The table with each row's gaps set to their most probable joint state.

        Observed cells stay as they are. A gap in a binned column becomes the label of a bin.
        """
        source = source_for(table, self.schema).every_row

        def fill(codes: Codes) -> tuple[Floats, Codes]:
            filled = self.engine.complete(codes)
            return self.engine.infer(filled)[0], filled.T

        logs, codes = self._by_row(source, fill)
        require_possible_rows(logs, source.index())
        return filled_frame(source, self.schema, codes.T)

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

    def _by_row(self, source: Source, answer: Callable[[Codes], Any]) -> tuple[Any, ...]:
        """Arrays with an entry for each row of the table."""
        rows = read_rows(*matched(source, self.schema, required=False))
        parts = rows.chunks.map(lambda chunk: list(chunk.map(lambda c: answer(c.codes), 1024)))
        return tuple(map(np.concatenate, zip(*chain.from_iterable(parts))))


def _draw(
    engine: Engine, fixed: Codes, rows: int, seed: Any, keep: Callable[[Codes, Floats], Any]
) -> Iterable[Any]:
    if rows < 0:
        raise BnkitError(f"Cannot draw {rows} rows.")
    counts = [min(_SAMPLE_ROWS, rows - start) for start in range(0, max(rows, 1), _SAMPLE_ROWS)]
    jobs = zip(counts, np.random.default_rng(seed).spawn(len(counts)))
    return in_parallel(lambda job: keep(*engine.simulate(fixed, *job)), jobs)
