"""A mixture of networks over the same variables, such as AODE's."""

from collections.abc import Sequence
from typing import NoReturn

from bnkit.errors import BnkitError
from bnkit.inference.engine import MixtureEngine
from bnkit.network.distribution import Distribution
from bnkit.network.network import BayesianNetwork


class Mixture(Distribution):
    """The mean of its members' joint probabilities, which is not the mean of their posteriors.

    Attributes
    ----------
    members : tuple of BayesianNetwork
        The networks, all on the same variables.
    shares : tuple of float
        How much each member counts. They sum to one.

    Examples
    --------
    >>> import bnkit
    >>> mixture = bnkit.AODE().fit(bnkit.demo_table(500), "collision_severity").network_
    >>> len(mixture.members), round(sum(mixture.shares), 9)
    (11, 1.0)
    """

    members: tuple[BayesianNetwork, ...]
    shares: tuple[float, ...]  # which sum to one

    def __init__(
        self, members: Sequence[BayesianNetwork], shares: Sequence[float] | None = None
    ) -> None:
        shares = shares or [1.0] * len(members)
        total = sum(shares)
        if len(shares) != len(members) or min(shares) < 0 or not total > 0:
            raise BnkitError("Each member needs a share of zero or more, and one of them more.")
        shares = tuple(share / total for share in shares)
        engine = MixtureEngine(tuple(member.engine for member in members), shares)
        vars(self).update(
            schema=members[0].schema, members=tuple(members), shares=shares, engine=engine
        )

    def cpt(self, name: str) -> NoReturn:
        raise BnkitError(
            f"A mixture has no one table for {name!r}; each of its `members` has its own."
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mixture) and (self.members, self.shares) == (
            other.members,
            other.shares,
        )

    def __repr__(self) -> str:
        return f"<Mixture of {len(self.members)} networks over {len(self.schema)} variables>"


Model = BayesianNetwork | Mixture


def mixed(members: Sequence[BayesianNetwork], shares: Sequence[float] | None = None) -> Model:
    return members[0] if len(members) == 1 else Mixture(members, shares)
