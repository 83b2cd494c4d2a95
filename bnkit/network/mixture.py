"""An equal mixture of networks over the same variables, such as AODE's."""

from collections.abc import Sequence
from typing import NoReturn

from bnkit.errors import BnkitError
from bnkit.inference.engine import MixtureEngine
from bnkit.network.distribution import Distribution
from bnkit.network.network import BayesianNetwork


class Mixture(Distribution):
    """The mean of its members' joint probabilities, which is not the mean of their posteriors."""

    members: tuple[BayesianNetwork, ...]

    def __init__(self, members: Sequence[BayesianNetwork]) -> None:
        engine = MixtureEngine(tuple(member.engine for member in members))
        vars(self).update(schema=members[0].schema, members=tuple(members), engine=engine)

    def cpt(self, name: str) -> NoReturn:
        raise BnkitError(
            f"A mixture has no one table for {name!r}; each of its `members` has its own."
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mixture) and self.members == other.members

    def __repr__(self) -> str:
        return f"<Mixture of {len(self.members)} networks over {len(self.schema)} variables>"


Model = BayesianNetwork | Mixture


def mixed(members: Sequence[BayesianNetwork]) -> Model:
    return members[0] if len(members) == 1 else Mixture(members)
