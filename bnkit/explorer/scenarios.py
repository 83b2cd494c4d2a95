"""Beliefs under a scenario, and rankings of what moved them or would move them."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import numpy as np

from bnkit.drawing.beliefs import Belief
from bnkit.drawing.lettering import printable
from bnkit.errors import BnkitError
from bnkit.explorer.versions import Version
from bnkit.explorer.view import Edit, Scenario, Settings
from bnkit.kernels.compiler import Floats
from bnkit.network.evidence import require_possible
from bnkit.network.mixture import Mixture, Model

NEGLIGIBLE = 0.0005  # a shift that would be written as 0.0 points
_NO_BITS = 1e-9  # rounding leaves this much between independent variables


class Scenarios:
    def __init__(self, version: Callable[[tuple[Edit, ...]], Version]) -> None:
        self._version = version
        self._schema = version(()).network.schema
        self._network = lru_cache(maxsize=16)(self._intervened)
        self.posteriors = lru_cache(maxsize=64)(self._posteriors)

    def beliefs(self, scenario: Scenario, pinned: Scenario | None) -> list[Belief]:
        """Each beside its baseline: the pinned scenario, or else no evidence."""
        baseline, words = (pinned, "as pinned") if pinned else (Scenario(scenario.edits), "without")
        observed = {at: [code] for at, code in scenario.settings.items()}
        rows = zip(self._schema, self.posteriors(baseline), self.posteriors(scenario))
        return [
            Belief(v.states, before.tolist(), now.tolist(), observed.get(at, ()), words)
            for at, (v, before, now) in enumerate(rows)
        ]

    def impacts(self, scenario: Scenario, target: int) -> dict[int, Belief]:
        """For each finding or intervention, the target's belief without it and with it."""
        states, now = self._schema[target].states, self.posteriors(scenario)[target].tolist()
        impacts = {}
        for at in scenario.settings.keys() - {target}:
            # Without an intervention, the findings that only it allowed are impossible.
            log_probability, without = self._infer(scenario.without(at), [target])
            if log_probability > -np.inf:
                impacts[at] = Belief(states, without.tolist(), now)
        return impacts

    def information(self, scenario: Scenario, target: int) -> dict[int, float]:
        """The value of information: I(target; variable | scenario) in bits, where it is not nil.

        It is the mean, over the target's states, of the Kullback-Leibler divergence of the
        variable's belief given that state from its present belief.
        """
        from scipy.special import rel_entr

        posteriors = self.posteriors(scenario)
        present, everything = np.concatenate(posteriors), range(len(self._schema))
        nats = np.zeros(len(present))
        for code in np.flatnonzero(posteriors[target]).tolist():
            supposed = scenario._replace(findings=(*scenario.findings, (target, code)))
            nats += posteriors[target][code] * rel_entr(
                self._infer(supposed, everything)[1], present
            )
        bits = (float(own.sum() / np.log(2)) for own in self._by_variable(nats))
        return {at: own for at, own in enumerate(bits) if at != target and own > _NO_BITS}

    def describe(self, scenario: Scenario) -> str:
        """Such as "light = dark, do(speed = 30), after 2 edits"."""
        words = [*self._words(scenario.findings)]
        words += [f"do({setting})" for setting in self._words(scenario.interventions)]
        edits = len(scenario.edits)
        edited = f", after {edits} edit{'s' * (edits > 1)}" if edits else ""
        return (", ".join(words) or "no evidence") + edited

    def _posteriors(self, scenario: Scenario) -> list[Floats]:
        log_probability, marginals = self._infer(scenario, range(len(self._schema)))
        require_possible(log_probability, self._labelled(scenario.settings.items()))
        return self._by_variable(marginals)

    def _infer(self, scenario: Scenario, wanted: Sequence[int]) -> tuple[float, Floats]:
        engine = self._network(scenario.edits, scenario.interventions).engine
        codes = engine.no_evidence
        for at, code in scenario.settings.items():
            codes[at] = range(len(self._schema[at].states))[code]  # the kernels check no bounds
        (log_probability,), (marginals,) = engine.infer(codes, np.array(wanted, np.int64))
        return log_probability, marginals

    def _intervened(self, edits: tuple[Edit, ...], interventions: Settings) -> Model:
        network = self._version(edits).network
        if not interventions:
            return network
        if isinstance(network, Mixture):
            raise BnkitError("A mixture's arcs run both ways, so they cannot be taken as causes.")
        return network.do(self._labelled(interventions))

    def _by_variable(self, cells: Floats) -> list[Floats]:
        return np.split(cells, np.cumsum([len(v.states) for v in self._schema[:-1]], dtype=int))

    def _labelled(self, settings: Iterable[tuple[int, int]]) -> dict[str, object]:
        return {self._schema[at].name: self._schema[at].states[code] for at, code in settings}

    def _words(self, settings: Settings) -> list[str]:
        pairs = self._labelled(settings).items()
        return [f"{printable(name)} = {printable(state)}" for name, state in pairs]


def most_moved(belief: Belief) -> int:
    """The state whose probability changed most; of two that changed alike, the first."""
    changes = [round(abs(now - before), 12) for now, before in zip(belief.posterior, belief.prior)]
    return changes.index(max(changes))


def shift(belief: Belief) -> float:
    code = most_moved(belief)
    return abs(belief.posterior[code] - belief.prior[code])
