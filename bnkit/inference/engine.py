"""Variable elimination on encoded rows: a plan with its tables, or a mixture of those."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from bnkit.inference.ordering import NO_DELAY, Delay
from bnkit.inference.plan import EliminationPlan
from bnkit.kernels.compiler import Codes, Flags, Floats, Ints
from bnkit.kernels.counting import count
from bnkit.kernels.entries import in_lanes, sum_entries
from bnkit.kernels.layout import TableLayout

_LARGE_PLAN = 2**22  # cells; beyond this it pays to plan afresh for the variables at hand
NEARLY_ZERO = 1e-100  # too small to change a sum, and too large to underflow in one
# The cliques to allow for the sake of summing first, and the cells that the plan may then have.
# The first plan is run once, and the others for every branch of a search.
_DELAYS = ((np.inf, 2**24), (2**12, 2**17), (2**9, 2**17), (2**6, 2**17), (0, 0))
_NO_VARIABLES = np.empty(0, np.int64)

Sampler = Callable[[int, np.random.Generator], Codes]


@dataclass(frozen=True, eq=False)
class NetworkEngine:
    plan: EliminationPlan
    tables: Floats  # the CPTs end to end, as `plan.layout` says

    @property
    def members(self) -> tuple["NetworkEngine"]:
        return (self,)

    @property
    def log_shares(self) -> Floats:
        return np.zeros((1, 1))

    @property
    def no_evidence(self) -> Codes:
        """One row of gaps."""
        return np.full((len(self.plan.families), 1), -1, np.int16)

    def infer(self, codes: Codes, wanted: Ints = _NO_VARIABLES) -> tuple[Floats, Floats]:
        """Each row's log probability, and the marginals of `wanted` side by side."""
        logs = sum_entries(codes, self.plan.layout, self._log_entries)[:, 0]
        if not len(wanted) and codes.min(initial=0) >= 0:
            return logs, np.empty((len(logs), 0))
        engine = self
        if self.plan.cells > _LARGE_PLAN and codes.size:
            engine, codes, wanted = self._relevant(codes, wanted)
        gap_logs, marginals = engine.plan.marginals(engine.tables, codes, wanted)
        return logs + gap_logs, marginals

    def joint(self, codes: Codes, wanted: Sequence[int]) -> tuple[float, Floats]:
        """One row's log probability, and the joint posterior of `wanted`."""
        (log_probability,), _ = self.infer(codes)
        engine, codes, members = self._relevant(codes, np.array(wanted, np.int64))
        layout = TableLayout.of([tuple(members)], engine.plan.layout.sizes)
        expected = engine.plan.expect_families(engine.tables, codes, np.ones(1), layout)
        return log_probability, layout.table(count(codes, None, layout) + expected, 0)

    def family_posteriors(self, codes: Codes) -> Floats:
        """P(cell | row) for every cell of every CPT, summed over the rows."""
        _, expected = self.plan.expect(self.tables, codes, np.ones(codes.shape[1]))
        return expected + count(codes, None, self.plan.layout)

    def gradients(self, codes: Codes, wanted: int, state: int) -> tuple[float, Floats, Floats]:
        """For one possible row: P(wanted = state), and by each entry of the tables, its partial
        derivative and that of the row's log probability (Darwiche, 2003).

        The backward pass gives each entry times its derivative, so zeros are raised a little.
        """
        cells: slice | Flags = slice(None)
        engine, position = self._without_zeros, wanted
        if self.plan.cells > _LARGE_PLAN:
            kept = self._ancestral(codes, np.array([wanted]))
            engine, codes = engine._part(kept, codes), codes[kept]
            cells, position = self._cells_of(kept), int(np.searchsorted(kept, wanted))
        both = codes.copy()
        both[position] = state if codes[position, 0] < 0 else codes[position]
        log_given, given = engine._differentiated(codes, position)
        log_both, jointly = engine._differentiated(both, position)
        posterior = float(np.exp(log_both - log_given) * (both[position, 0] == state))
        of_posterior, of_evidence = np.zeros((2, len(self.tables)))
        of_posterior[cells], of_evidence[cells] = posterior * (jointly - given), given
        return posterior, of_posterior, of_evidence

    def complete(self, codes: Codes) -> Codes:
        """The rows with their gaps set to the most probable joint state."""
        return self.plan.complete(self.tables, codes)

    def maximum(self, codes: Codes) -> Floats:
        """Each row's log probability, maximised over its gaps but for those marked SUMMED."""
        codes = np.ascontiguousarray(codes)
        logs = sum_entries(codes, self.plan.layout, self._log_entries)[:, 0]
        return logs + self.plan.maximum(self.tables, codes)

    def for_maximising(self, codes: Codes, wanted: Ints) -> tuple["NetworkEngine", Ints]:
        """The part that matters to a marginal MAP, and its variables. It sums before it maximises
        as far as that is affordable."""
        kept = self._ancestral(codes, wanted)
        last, parts = set(np.searchsorted(kept, wanted[codes[wanted, 0] < 0]).tolist()), []
        for room, most in _DELAYS:
            parts.append(self._part(kept, codes, Delay(last, room)))
            if parts[-1].plan.cells <= most:
                return parts[-1], kept
        return min(parts, key=lambda part: part.plan.cells), kept

    def sampler(self, codes: Codes) -> Sampler:
        """Exact draws from the posterior of one possible row."""
        if codes.max() < 0:
            return partial(self.plan.sample, self._cumulative, codes)
        kept = self._ancestral(codes, _NO_VARIABLES)
        part = self._part(kept, codes)

        def draw(rows: int, rng: np.random.Generator) -> Codes:
            fixed, uniforms = np.repeat(codes, rows, axis=1), rng.random((len(kept), rows))
            fixed[kept] = part.plan.draw(part.tables, codes[kept], np.array([rows]), uniforms)
            return self.plan.sample(self._cumulative, fixed, rows, rng)

        return draw

    def simulate(self, fixed: Codes, rows: int, rng: np.random.Generator) -> tuple[Codes, Floats]:
        """Rows drawn with the `fixed` states held, and those states' log likelihood in each."""
        codes = self.plan.sample(self._cumulative, fixed, rows, rng)
        logs = np.zeros(rows)
        for position in np.flatnonzero(fixed >= 0).tolist():
            log_table = self.plan.layout.table(self._log_entries[1:, 0], position)
            logs += log_table[tuple(codes[list(self.plan.families[position])])]
        return codes, logs

    def with_virtual_evidence(self, likelihoods: Mapping[int, Floats]) -> "NetworkEngine":
        """A copy with a new child of each of these variables, whose state 0 has that likelihood."""
        children = list(zip(likelihoods, range(len(self.plan.families), 2**15)))
        sizes = np.append(self.plan.layout.sizes, [2] * len(children))
        tables = [np.column_stack([chance, 1 - chance]).ravel() for chance in likelihoods.values()]
        plan = EliminationPlan([*self.plan.families, *children], sizes)
        return NetworkEngine(plan, np.concatenate([self.tables, *tables]))

    @cached_property
    def _log_entries(self) -> Floats:
        with np.errstate(divide="ignore"):
            return in_lanes(np.log(self.tables)[:, None])

    @cached_property
    def _cumulative(self) -> Floats:
        sums = [table.cumsum(axis=-1) for table in self.plan.layout.tables(self.tables)]
        return np.concatenate([(table / table[..., -1:]).ravel() for table in sums])

    @cached_property
    def _without_zeros(self) -> "NetworkEngine":
        return NetworkEngine(self.plan, np.maximum(self.tables, NEARLY_ZERO))

    def _differentiated(self, codes: Codes, wanted: int) -> tuple[float, Floats]:
        """One row's log probability, and its derivative by each entry that bears on `wanted`."""
        (gap_log,), expected = self.plan.expect(self.tables, codes, np.ones(1), np.array([wanted]))
        observed = count(codes, None, self.plan.layout)
        return gap_log + observed @ self._log_entries[1:, 0], (expected + observed) / self.tables

    def _relevant(self, codes: Codes, wanted: Ints) -> tuple["NetworkEngine", Codes, Ints]:
        """The same question put to just the ancestors of what is observed or wanted."""
        kept = self._ancestral(codes, wanted)
        key = kept.tobytes(), (codes >= 0).all(axis=1).tobytes()
        part = self._last_part.get(key) or self._part(kept, codes, search=True)
        self._last_part.clear()
        self._last_part[key] = part
        return part, codes[kept], np.searchsorted(kept, wanted)

    @cached_property
    def _last_part(self) -> dict[tuple[bytes, bytes], "NetworkEngine"]:
        """The next case often has findings on the same variables."""
        return {}

    def _ancestral(self, codes: Codes, wanted: Ints) -> Ints:
        needed = codes.max(axis=1) >= 0
        needed[wanted if len(wanted) else self.plan.topological[0]] = True
        for child in self.plan.topological[::-1]:
            needed[list(self.plan.families[child])] |= needed[child]
        return np.flatnonzero(needed)

    def _part(
        self, kept: Ints, codes: Codes, delay: Delay = NO_DELAY, search: bool = False
    ) -> "NetworkEngine":
        """The network of an ancestral set, planned for these rows."""
        place = dict(zip(kept.tolist(), range(len(kept))))
        families = [tuple(place[member] for member in self.plan.families[child]) for child in place]
        observed = set(np.flatnonzero((codes[kept] >= 0).all(axis=1)).tolist())
        plan = EliminationPlan(families, self.plan.layout.sizes[kept], observed, delay, search)
        return NetworkEngine(plan, self.tables[self._cells_of(kept)])

    def _cells_of(self, variables: Ints) -> Flags:
        is_chosen = np.isin(np.arange(len(self.plan.families)), variables)
        return np.repeat(is_chosen, np.diff(self.plan.layout.offsets))


@dataclass(frozen=True, eq=False)
class MixtureEngine:
    """The same questions, put to the weighted mean of the members' joint probabilities."""

    members: tuple[NetworkEngine, ...]
    shares: tuple[float, ...]  # which sum to one

    @cached_property
    def log_shares(self) -> Floats:
        """A column, with a row for each member."""
        with np.errstate(divide="ignore"):
            return np.log(self.shares)[:, None]

    @property
    def no_evidence(self) -> Codes:
        return self.members[0].no_evidence

    def infer(self, codes: Codes, wanted: Ints = _NO_VARIABLES) -> tuple[Floats, Floats]:
        logs, marginals = zip(*(member.infer(codes, wanted) for member in self.members))
        return _blend(np.array(logs) + self.log_shares, np.array(marginals))

    def joint(self, codes: Codes, wanted: Sequence[int]) -> tuple[float, Floats]:
        logs, joints = zip(*(member.joint(codes, wanted) for member in self.members))
        weighted = np.array(logs)[:, None] + self.log_shares
        total, blended = _blend(weighted, np.reshape(joints, (len(logs), 1, -1)))
        return total[0], blended.reshape(joints[0].shape)

    def complete(self, codes: Codes) -> Codes:
        """A maximum does not pass through the sum over members, so it needs the gaps' joint."""
        filled = codes.copy()
        for row in np.flatnonzero((codes < 0).any(axis=0)):
            gaps = np.flatnonzero(codes[:, row] < 0)
            _, joint = self.joint(codes[:, [row]].copy(), gaps.tolist())
            filled[gaps, row] = np.unravel_index(joint.argmax(), joint.shape)
        return filled

    def simulate(self, fixed: Codes, rows: int, rng: np.random.Generator) -> tuple[Codes, Floats]:
        chosen = rng.choice(len(self.members), rows, p=self.shares)
        codes, logs = np.empty((len(fixed), rows), np.int16), np.empty(rows)
        for number, member in enumerate(self.members):
            own = np.flatnonzero(chosen == number)
            codes[:, own], logs[own] = member.simulate(fixed, len(own), rng)
        return codes, logs

    def sampler(self, codes: Codes) -> Sampler:
        if codes.max() < 0:
            return lambda rows, rng: self.simulate(codes, rows, rng)[0]
        logs = np.concatenate([member.infer(codes)[0] for member in self.members])
        logs += self.log_shares[:, 0]
        shares = np.exp(logs - np.logaddexp.reduce(logs))
        samplers = {number: self.members[number].sampler(codes) for number in shares.nonzero()[0]}

        def draw(rows: int, rng: np.random.Generator) -> Codes:
            chosen = rng.choice(len(shares), rows, p=shares)
            drawn = np.empty((len(codes), rows), np.int16)
            for number, sampler in samplers.items():
                drawn[:, chosen == number] = sampler(int((chosen == number).sum()), rng)
            return drawn

        return draw

    def with_virtual_evidence(self, likelihoods: Mapping[int, Floats]) -> "MixtureEngine":
        members = tuple(member.with_virtual_evidence(likelihoods) for member in self.members)
        return MixtureEngine(members, self.shares)


Engine = NetworkEngine | MixtureEngine


def _blend(logs: Floats, posteriors: Floats) -> tuple[Floats, Floats]:
    """From weighted (members, rows) logs and (members, rows, cells) posteriors, the mixture's."""
    total = np.logaddexp.reduce(logs, axis=0)
    with np.errstate(invalid="ignore"):
        shares = np.exp(logs - total)[..., None]
        blended = np.where(shares > 0, shares * posteriors, 0).sum(axis=0)
    return total, blended
