"""The one network that means exactly what a model means, or the reason why there is none."""

from typing import Any

from bnkit.errors import BnkitError
from bnkit.graph.dag import DAG
from bnkit.io.graphs import require_drawable
from bnkit.io.selector import with_selector
from bnkit.network.mixture import Mixture
from bnkit.network.network import BayesianNetwork
from bnkit.network.predictor import Predictor


def network_of(thing: Any) -> BayesianNetwork:
    if isinstance(thing, BayesianNetwork):
        return thing
    if isinstance(thing, Mixture):
        return with_selector(thing)
    if hasattr(thing, "predictor_"):
        return network_of(_unweighted(thing.predictor_))
    require_drawable(thing)
    kind = type(thing).__name__
    if isinstance(thing, DAG):
        raise BnkitError("A DAG has no tables; save it as .json or .graphml, or fit it first.")
    if hasattr(thing, "fit"):
        raise BnkitError(f"This {kind} has no network yet; fit it first.")
    raise BnkitError(
        f"A {kind} is not one probability distribution, so it cannot be exported as a network; "
        "save it as .json or .graphml."
    )


def _unweighted(predictor: Predictor) -> BayesianNetwork | Mixture:
    if predictor.offsets is not None or any(term.exponents is not None for term in predictor.terms):
        raise BnkitError(
            "This classifier has weights, which a plain network cannot hold, so the export would "
            "predict differently; save it as .json, or export its unweighted `network_`."
        )
    if predictor.measured:
        raise BnkitError(
            "This classifier has densities, which a plain network cannot hold, so the export would "
            "predict differently; save it as .json, or export its binned `network_`."
        )
    return predictor.network
