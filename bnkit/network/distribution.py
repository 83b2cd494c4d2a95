"""The questions that any joint distribution answers, in labels."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from bnkit.data.filling import filled_frame
from bnkit.data.matching import matched, read_rows, source_for
from bnkit.data.source import Source
from bnkit.data.variable import Variable
from bnkit.errors import BnkitError, ImpossibleEvidenceError
from bnkit.graph.model import Drawable, Frozen
from bnkit.inference.engine import Engine
from bnkit.inference.explaining import marginal_map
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
from bnkit.network.likelihood import log_likelihood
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
        """A variable's states, in order."""
        return list(self.variable(name).states)

    def parents(self, name: str) -> list[str]:
        """The variables with an arc into this one."""
        child = self.position(name)
        parents = (
            parent for own in self.engine.members for parent in own.plan.families[child][:-1]
        )
        return [self.schema[parent].name for parent in dict.fromkeys(parents)]

    def query(
        self, variables: str | Sequence[str], evidence: Evidence | None = None
    ) -> "pd.Series[float]":
        """The exact posterior of a variable, or the joint posterior of several.

        Parameters
        ----------
        variables : str or list of str
            What is asked about.
        evidence : mapping, optional
            What is known, as {variable: finding}. A finding is a state, a number for a binned
            variable, a list of possible states, or {state: likelihood} for virtual evidence.
            Evidence of probability zero raises `ImpossibleEvidenceError`.

        Returns
        -------
        Series
            The probability of each state, or of each combination of states.

        Examples
        --------
        >>> import bnkit
        >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
        >>> network = bnkit.make_network([("rain", "wet")], tables)
        >>> network.query("rain", {"wet": 1}).round(2).to_dict()
        {'no': 0.35, 'yes': 0.65}
        """
        if not len(wanted := self._positions(variables)):
            raise BnkitError("A query needs a variable; `probability` gives that of the evidence.")
        engine, codes = self._observe(evidence)
        if len(wanted) == 1:
            (log_probability,), (posterior,) = engine.infer(codes, wanted)
        else:
            log_probability, posterior = engine.joint(codes, wanted.tolist())
        require_possible(log_probability, evidence)
        index = product_index(tuple(self.schema[position] for position in wanted))
        return pd.Series(posterior.ravel(), index, name="probability", copy=False)

    def beliefs(self, evidence: Evidence | None = None) -> "dict[str, pd.Series[float]]":
        """The posterior of every variable, from one pass.

        Parameters
        ----------
        evidence : mapping, optional
            What is known, as for `query`.

        Returns
        -------
        dict of Series
            By variable, the probability of each state.

        Examples
        --------
        >>> import bnkit
        >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
        >>> network = bnkit.make_network([("rain", "wet")], tables)
        >>> network.beliefs({"rain": "yes"})["wet"].round(2).tolist()
        [0.25, 0.75]
        """
        engine, codes = self._observe(evidence)
        (log_probability,), (posteriors,) = engine.infer(codes, self._positions(None))
        require_possible(log_probability, evidence)
        parts = np.split(posteriors, np.cumsum([len(variable.states) for variable in self.schema]))
        return {
            v.name: pd.Series(p, v.index.view(), name="probability", copy=False)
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

    def most_probable(
        self, evidence: Evidence | None = None, variables: str | Iterable[str] | None = None
    ) -> dict[str, Label]:
        """The most probable joint state, exactly.

        Parameters
        ----------
        evidence : mapping, optional
            What is known, as for `query`.
        variables : list of str, optional
            Just these, with the others summed out: the marginal MAP. By default all of them: the
            most probable explanation.

        Returns
        -------
        dict
            {variable: state}

        Examples
        --------
        >>> import bnkit
        >>> tables = {"a": [0.6, 0.4], "b": [[0.5, 0.5], [0.0, 1.0]]}
        >>> network = bnkit.make_network([("a", "b")], tables)
        >>> network.most_probable(), network.most_probable(variables=["a"])
        ({'a': 1, 'b': 1}, {'a': 0})
        """
        wanted = self._positions(variables)
        engine, codes = self._observe(evidence)
        if len(wanted) == len(self.schema) and len(engine.members) == 1:
            filled = engine.complete(codes)
            require_possible(engine.infer(filled)[0][0], evidence)
        else:
            require_possible(engine.infer(codes)[0][0], evidence)
            filled = marginal_map(engine, codes, wanted)
        return {self.schema[at].name: self.schema[at].states[filled[at, 0]] for at in wanted}

    def estimate(
        self,
        variable: str,
        evidence: Evidence | None = None,
        *,
        samples: int = 100_000,
        seed: Any = 0,
    ) -> pd.DataFrame:
        """An approximate posterior by likelihood weighting, for networks too dense for `query`.

        Parameters
        ----------
        variable : str
            What is asked about.
        evidence : mapping, optional
            What is known, as for `query`.
        samples : int
            How many to draw.
        seed : int
            The same seed gives the same estimate.

        Returns
        -------
        DataFrame
            Each state's `probability` and `standard_error`. `attrs["effective_samples"]` says how
            many samples they really rest on.

        Examples
        --------
        >>> import bnkit
        >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
        >>> network = bnkit.make_network([("rain", "wet")], tables)
        >>> network.estimate("rain", {"wet": 1})["probability"].round(2).to_dict()
        {'no': 0.35, 'yes': 0.65}
        """
        position = self.position(variable)
        engine, fixed = self._observe(evidence)

        def draw(rows: int, rng: np.random.Generator) -> tuple[Codes, Floats]:
            codes, logs = engine.simulate(fixed, rows, rng)
            return codes[position].copy(), logs

        states, logs = map(np.concatenate, zip(*_in_parts(draw, samples, seed)))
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
        """The posteriors given each row of a table.

        Parameters
        ----------
        table : a table or a file
            Each row is evidence. Gaps and absent columns are summed out.
        variables : str or list of str, optional
            All of them by default.

        Returns
        -------
        dict of DataFrame
            By variable, a row for each of the table's and a column for each state.

        Examples
        --------
        >>> import bnkit
        >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
        >>> network = bnkit.make_network([("rain", "wet")], tables)
        >>> network.posteriors({"wet": [0, 1]}, "rain")["rain"]["yes"].round(2).tolist()
        [0.06, 0.65]
        """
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
        """The total log probability of a table's rows.

        A state that the model has never seen counts as the least likely one, given the rest of its
        row.

        Parameters
        ----------
        table : a table or a file
            Gaps and absent columns are summed out. A mapping of variables to states is one row.
        sample_weight : column name or array, optional
            Multiplies each row's log probability.

        Returns
        -------
        float
            In nats.

        Examples
        --------
        >>> import bnkit
        >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
        >>> network = bnkit.make_network([("rain", "wet")], tables)
        >>> round(network.log_likelihood({"rain": "yes"}), 3)  # log(0.2)
        -1.609
        """
        if isinstance(table, Mapping) and not any(map(pd.api.types.is_list_like, table.values())):
            table = pd.DataFrame([table])
        source = source_for(table, self.schema)
        return log_likelihood(self.engine, *matched(source, self.schema, False, sample_weight))

    def impute(self, table: Any) -> pd.DataFrame:
        """Fill each row's gaps with their most probable joint state.

        Parameters
        ----------
        table : a table or a file
            Its observed cells stay as they are.

        Returns
        -------
        DataFrame
            The filled table. A gap in a binned column becomes the label of a bin.

        Examples
        --------
        >>> import bnkit
        >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
        >>> network = bnkit.make_network([("rain", "wet")], tables)
        >>> network.impute({"rain": [None, None], "wet": [0, 1]})["rain"].tolist()
        ['no', 'yes']
        """
        source = source_for(table, self.schema).every_row

        def fill(codes: Codes) -> tuple[Floats, Codes]:
            filled = self.engine.complete(codes)
            return self.engine.infer(filled)[0], filled.T

        logs, codes = self._by_row(source, fill)
        require_possible_rows(logs, source.index())
        return filled_frame(source, self.schema, codes.T)

    def sample(self, n: int, seed: Any = None, evidence: Evidence | None = None) -> pd.DataFrame:
        """Simulated rows, as Categoricals.

        Parameters
        ----------
        n : int
            How many rows to draw.
        seed : int, optional
            The same seed gives the same rows.
        evidence : mapping, optional
            As for `query`. The rows are then independent and exact draws from the posterior,
            however unlikely the evidence is.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> import bnkit
        >>> tables = {"ice": [1 - 1e-9, 1e-9], "skid": [[1, 0], [0.5, 0.5]]}
        >>> network = bnkit.make_network([("ice", "skid")], tables)
        >>> network.sample(3, seed=0, evidence={"skid": 1})["ice"].tolist()
        [1, 1, 1]
        """
        engine, fixed = self._observe(evidence)
        if fixed.max() >= 0:
            require_possible(engine.infer(fixed)[0][0], evidence)
        codes = np.concatenate(list(_in_parts(engine.sampler(fixed), n, seed)), axis=1)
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


def _in_parts(
    draw: Callable[[int, np.random.Generator], Any], rows: int, seed: Any
) -> Iterable[Any]:
    if not isinstance(rows, int | np.integer) or rows < 0:
        raise BnkitError(f"Cannot draw {rows!r} rows.")
    counts = [min(_SAMPLE_ROWS, rows - start) for start in range(0, max(rows, 1), _SAMPLE_ROWS)]
    jobs = zip(counts, np.random.default_rng(seed).spawn(len(counts)))
    return in_parallel(lambda job: draw(*job), jobs)
