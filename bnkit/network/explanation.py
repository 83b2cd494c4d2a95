"""Why a row got its prediction."""

import numpy as np

from bnkit.kernels.compiler import Codes, Floats
from bnkit.network.predictor import Predictor
from bnkit.network.term import Numbers


def contributions(
    predictor: Predictor, codes: Codes, numbers: Numbers, against: int | None
) -> tuple[list[int], Floats]:
    """How the log-odds of each row's class, codes[0], move as its attributes are revealed.

    Returns the attributes' order, and (rows, 1 + attributes) steps, the first of them the prior.
    Parents come first, so on a complete row of one network each step is that attribute's own
    factor.
    """
    order = [at for at in predictor.network.members[0].plan.topological.tolist() if at]
    labels = np.arange(len(predictor.schema[0].states))
    is_chosen = codes[0][:, None] == labels
    is_rival = ~is_chosen if against is None else labels == against

    def log_odds(log_joints: tuple[Floats, ...]) -> Floats:
        scores = predictor.pooled(log_joints)
        rivals = np.logaddexp.reduce(np.where(is_rival, scores, -np.inf), axis=1)
        return np.asarray(scores[is_chosen] - rivals)

    by_term = (
        term.log_joints(codes[columns], numbers, order)
        for term, columns in zip(predictor.terms, predictor.columns)
    )
    path = [np.zeros(codes.shape[1]), *map(log_odds, zip(*by_term))]
    before, after = np.transpose(path[:-1]), np.transpose(path[1:])
    return order, np.subtract(after, before, out=np.zeros_like(after), where=after != before)
