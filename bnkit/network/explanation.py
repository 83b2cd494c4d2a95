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
    revealed = np.full_like(codes, -1)

    def log_odds() -> Floats:
        scores = predictor.scores(revealed, numbers)
        rivals = np.logaddexp.reduce(np.where(is_rival, scores, -np.inf), axis=1)
        return np.asarray(scores[is_chosen] - rivals)

    path = [np.zeros(codes.shape[1]), log_odds()]
    for attribute in order:
        binnings = [columns[attribute] for columns in predictor.columns]
        revealed[binnings] = codes[binnings]
        path.append(log_odds())
    before, after = np.transpose(path[:-1]), np.transpose(path[1:])
    return order, np.subtract(after, before, out=np.zeros_like(after), where=after != before)
