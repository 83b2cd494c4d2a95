"""Which attributes of a wide table get special treatment."""

from collections.abc import Mapping, Sequence

import numpy as np

from bnkit.data.variable import Variable


def shortlist(variables: Sequence[Variable], nats: Mapping[str, float], most: int) -> list[str]:
    """Up to `most` attributes, by the log-likelihood that each gains with the class, variable 0.

    The best of many useless attributes look good even to rows that are held out afterwards. So
    where there is a choice, only a gain beyond the luck of that many counts (Laurent and Massart's
    bound on chi-squared, 2000), and names settle the rest.
    """
    target, *attributes = variables
    luck = np.log(len(attributes))

    def rank(attribute: Variable) -> tuple[float, str]:
        freedom = (len(target.states) - 1) * (len(attribute.states) - 1)
        gain = nats.get(attribute.name, 0.0)
        counts = len(attributes) <= most or gain > freedom / 2 + np.sqrt(freedom * luck) + luck
        return -gain * counts, attribute.name

    return [attribute.name for attribute in sorted(attributes, key=rank)[:most]]
