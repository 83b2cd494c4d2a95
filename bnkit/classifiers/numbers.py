"""Which columns get a density, and of what kind."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bnkit.data.encoding import BinChoice, EncodingOptions
from bnkit.data.source import Source
from bnkit.data.variable import Variable
from bnkit.errors import BnkitError
from bnkit.labels import Lookup
from bnkit.learning.parameters.densities import KINDS

Densities = str | Mapping[str, str] | None


def density_kinds(densities: Densities, variables: Sequence[Variable]) -> dict[int, str]:
    """By position. One kind for all goes to the variables that are binned."""
    if densities is None:
        return {}
    for kind in densities.values() if isinstance(densities, Mapping) else [densities]:
        if not isinstance(kind, str) or kind not in KINDS:
            raise BnkitError(f"A density is 'gaussian' or 'kernel', not {kind!r}.")
    if isinstance(densities, str):
        return {at: densities for at, own in enumerate(variables) if own.cuts is not None}
    names = Lookup([variable.name for variable in variables[1:]])
    return {1 + names.require(name, "attribute"): kind for name, kind in densities.items()}


def variables_for(
    densities: Densities, options: EncodingOptions, source: Source, target: str
) -> tuple[Variable, ...]:
    """The variables, among which a column that is named for a density is always a number."""
    variables = options.learn(source, target)
    chosen = [variables[at] for at in density_kinds(densities, variables)]
    if all(variable.cuts is not None for variable in chosen):
        return variables
    if isinstance(options.bins, Mapping):
        bins: dict[str, BinChoice] = {own.name: "quantile" for own in chosen if own.cuts is None}
        bins |= options.bins
    else:
        bins = {
            own.name: options.bins for own in variables if own.cuts is not None or own in chosen
        }
    variables = replace(options, bins=bins).learn(source, target)
    for at in density_kinds(densities, variables):
        if variables[at].cuts is None:
            raise BnkitError(f"{variables[at].name!r} holds no numbers, so it can have no density.")
    return variables
