"""A general network from data, graph and tables."""

from collections.abc import Collection
from functools import partial
from typing import Any

from bnkit.data.encoding import Bins, EncodingOptions, Missing
from bnkit.errors import BnkitError
from bnkit.learning.fitting import fit_topology
from bnkit.learning.networks import training_rows
from bnkit.learning.parameters.em import EM, MAX_ITER, TOL
from bnkit.learning.parameters.smoothing import Smoothing
from bnkit.learning.structure.constraints import Constraints
from bnkit.learning.structure.pc import pc
from bnkit.learning.structure.scoring import Score
from bnkit.learning.structure.search import hill_climb
from bnkit.network.building import Edges, ends_of
from bnkit.network.network import BayesianNetwork


def learn_network(
    table: Any,
    *,
    method: str = "tabu",
    score: str = "bic",
    required: Edges = (),
    forbidden: Edges = (),
    max_parents: int | None = None,
    alpha: float = 1.0,
    smoothing: str = "uniform",
    sample_weight: Any = None,
    bins: Bins = "quantile",
    categorical: Collection[str] = (),
    missing: Missing = "em",
    max_iter: int = MAX_ITER,
    tol: float = TOL,
) -> BayesianNetwork:
    """A network whose graph is learned too: by hill climbing with a tabu list on "bic", "aic" or
    "bdeu", or with `method="pc"` by the PC algorithm. Gaps mean structural EM."""
    searches = {"tabu": hill_climb, "pc": pc}
    if method not in searches:
        raise BnkitError(f"method must be 'tabu' or 'pc', not {method!r}.")
    required, forbidden = list(required), list(forbidden)
    named = ends_of(required + forbidden)
    options = EncodingOptions(bins, categorical, missing, named, keep_unused=True)
    rows = training_rows(table, sample_weight, options)
    constraints = Constraints.of(required, forbidden, [v.name for v in rows.variables])
    em = EM(rows, Smoothing(alpha, smoothing), max_iter, tol)
    search = partial(searches[method], max_parents=max_parents)
    return fit_topology(em, search, None, Score.named(score, rows.weight), constraints).networks[0]
