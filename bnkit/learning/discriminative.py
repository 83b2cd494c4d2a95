"""The two terms of AutoClassifier that learn the class from the attributes, and nothing else."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from bnkit.data.dataset import Chunk, Dataset
from bnkit.data.variable import Variable
from bnkit.kernels.compiler import Floats
from bnkit.learning.parameters import conditional, trees
from bnkit.learning.parameters.derivatives import Whole
from bnkit.learning.parameters.lots import Lots
from bnkit.learning.parameters.stacking import Fitting
from bnkit.network.network import BayesianNetwork, plan_for
from bnkit.network.term import Term
from bnkit.network.trees import ClassTrees

_ADDITIVE_PRIOR, _TREES_PRIOR = (0.4, 0.2), (0.2, 0.5)  # each exponent's centre and spread

Addition = tuple[Term, Fitting]


def discriminative_terms(rows: Dataset, variables: Sequence[Variable]) -> dict[str, Addition]:
    """From held-out rows, whose variables include these."""
    lots = _lots(rows, variables)
    fits, grown = rows.from_sum(
        lots.sample, lambda own: (conditional.conditional_naive_bayes(own), trees.grown(own))
    )
    return {
        "additive model": _additive(*fits, lots),
        "decision trees": _counted(grown, rows, lots),
    }


def is_discriminative(term: Term) -> bool:
    return term.network.support is None


def learned_further(term: Term, rows: Dataset, variables: Sequence[Variable]) -> Addition:
    """The trees count the new rows. The additive model stays as it is, so none is known to it."""
    lots = _lots(rows, variables)
    if term.trees is not None:
        wider = trees.with_new_states(term.trees, term.network.schema, variables)
        return _counted(wider, rows, lots)
    network = conditional.with_new_states(term.network, variables)
    return _additive(network, [Term(network)], lots)


def _additive(network: BayesianNetwork, fits: Sequence[Term], lots: Lots) -> Addition:
    judge = partial(_judge, partial(conditional.out_of_fold, fits), lots)
    return Term(network, is_auxiliary=True), Whole(judge, *_ADDITIVE_PRIOR)


def _counted(table: ClassTrees, rows: Dataset, lots: Lots) -> Addition:
    table = trees.counted(table, rows, lots)
    plan = plan_for(lots.variables, {variable.name: [] for variable in lots.variables})
    bare = BayesianNetwork(lots.variables, plan, np.repeat(1 / lots.sizes, lots.sizes))
    judge = partial(_judge, partial(trees.out_of_bag, table), lots)
    return Term(bare, is_auxiliary=True, trees=table), Whole(judge, *_TREES_PRIOR)


def _judge(held_out_logs: Callable[[Chunk], Floats], lots: Lots, chunk: Chunk) -> Floats:
    return held_out_logs(lots.dealt(chunk))


def _lots(rows: Dataset, variables: Sequence[Variable]) -> Lots:
    place = {variable: at for at, variable in enumerate(rows.variables)}
    return Lots(rows.variables, np.array([place[variable] for variable in variables]))
