"""An equal mixture of networks over the same variables, such as AODE's."""

from collections.abc import Mapping, Sequence
from typing import NoReturn, Self

import numpy as np

from bnkit.errors import BnkitError
from bnkit.kernels.compiler import Codes, Floats, Ints
from bnkit.network.distribution import Distribution
from bnkit.network.network import BayesianNetwork


class Mixture(Distribution):
    """The mean of its members' joint probabilities, which is not the mean of their posteriors."""

    def __init__(self, members: Sequence[BayesianNetwork]) -> None:
        self.schema = members[0].schema
        self._members = tuple(members)

    @property
    def members(self) -> tuple[BayesianNetwork, ...]:
        return self._members

    def cpt(self, name: str) -> NoReturn:
        raise BnkitError(
            f"A mixture has no one table for {name!r}; each of its `members` has its own."
        )

    def infer(self, codes: Codes, wanted: Ints) -> tuple[Floats, Floats]:
        logs, marginals = zip(*(member.infer(codes, wanted) for member in self.members))
        return _blend(np.array(logs), np.array(marginals))

    def joint(self, codes: Codes, wanted: Sequence[int]) -> tuple[float, Floats]:
        logs, joints = zip(*(member.joint(codes, wanted) for member in self.members))
        total, blended = _blend(np.array(logs)[:, None], np.reshape(joints, (len(logs), 1, -1)))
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
        chosen = rng.integers(len(self.members), size=rows)
        codes, logs = np.empty((len(self.schema), rows), np.int16), np.empty(rows)
        for number, member in enumerate(self.members):
            own = np.flatnonzero(chosen == number)
            codes[:, own], logs[own] = member.simulate(fixed, len(own), rng)
        return codes, logs

    def with_readings(self, likelihoods: Mapping[int, Floats]) -> Self:
        return type(self)([member.with_readings(likelihoods) for member in self.members])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mixture) and self.members == other.members

    def __repr__(self) -> str:
        return f"<Mixture of {len(self.members)} networks over {len(self.schema)} variables>"


def mixed(members: Sequence[BayesianNetwork]) -> BayesianNetwork | Mixture:
    return members[0] if len(members) == 1 else Mixture(members)


def _blend(logs: Floats, posteriors: Floats) -> tuple[Floats, Floats]:
    """From (members, rows) logs and (members, rows, cells) posteriors, those of the mixture."""
    total = np.logaddexp.reduce(logs, axis=0)
    with np.errstate(invalid="ignore"):
        shares = np.exp(logs - total)[..., None]
        blended = np.where(shares > 0, shares * posteriors, 0).sum(axis=0)
    return total - np.log(len(logs)), blended
