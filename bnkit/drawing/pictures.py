"""Pictures of networks, classifiers and rules, with what only the engine can add to them."""

from typing import TYPE_CHECKING, Any

from bnkit.drawing import difference, rendering
from bnkit.drawing.arcs import Arc
from bnkit.drawing.believer import Believer
from bnkit.drawing.picture import Picture, format_of
from bnkit.errors import BnkitError, BnkitTypeError
from bnkit.files import PathLike
from bnkit.io.graphs import graph_of

if TYPE_CHECKING:
    import pandas as pd

    from bnkit.network.evidence import Evidence


def draw(
    thing: Any,
    path: PathLike | None = None,
    *,
    rules: int | None = None,
    evidence: "Evidence | None" = None,
    stability: "pd.DataFrame | None" = None,
    equivalence: bool = False,
    checks: "pd.DataFrame | None" = None,
) -> Picture:
    """Draw a DAG, a CPDAG, a network, a classifier, rules, or a Graph such as `combine` gives.

    Parameters
    ----------
    thing : graph, network, fitted classifier or rules
        What to draw.
    path : optional
        Where to write it, as .svg, .png, .pdf or .dot.
    rules : int, optional
        The top rules to show for each consequent. By default three, or fewer if there are many.
    evidence : mapping, optional
        Findings, as for `query`. Every variable gets belief bars, even if there are no findings.
    stability : DataFrame, optional
        With the columns parent, child and stability, which is written on each arc.
    equivalence : bool
        Leave the arrowhead off each arc whose direction the data cannot tell.
    checks : DataFrame, optional
        What `check_graph` gave. The missing arcs that the data most demand are marked.

    Returns
    -------
    graphviz.Digraph
        One whose `pipe`, `render` and notebook display need no system Graphviz.

    Examples
    --------
    >>> import bnkit
    >>> tables = {"rain": {"no": 0.8, "yes": 0.2}, "wet": [[0.9, 0.1], [0.25, 0.75]]}
    >>> network = bnkit.make_network([("rain", "wet")], tables)
    >>> picture = bnkit.draw(network, "wet.svg", evidence={"wet": 1})
    """
    if path is not None:
        format_of(path)
    beliefs = None
    if evidence is not None:
        beliefs = Believer(thing).given(evidence)
    shares = None if stability is None else _shares(stability)
    missing = None if checks is None else _demands(checks)
    picture = rendering.draw(
        thing,
        rules=rules,
        beliefs=beliefs,
        stability=shares,
        equivalence=equivalence,
        missing=missing,
    )
    return _written(picture, path)


def draw_difference(
    first: Any,
    second: Any,
    path: PathLike | None = None,
    *,
    names: tuple[str, str] = ("the first network", "the second network"),
) -> Picture:
    """Draw the arcs that two graphs or networks share, direct otherwise, or have alone.

    It compares equivalence classes, so a direction that no data could tell is no difference.

    Parameters
    ----------
    first, second : DAG, list of arcs, network or fitted classifier
        The two to compare.
    path : str or path, optional
        Where to write it, as .svg, .png, .pdf or .dot.
    names : pair of str
        What the key calls them.

    Returns
    -------
    graphviz.Digraph
        As `draw` gives.

    Examples
    --------
    >>> import bnkit
    >>> drawn = bnkit.DAG([("rain", "wet"), ("wet", "skid")])
    >>> picture = bnkit.draw_difference(drawn, drawn.with_arc("rain", "skid"), "changes.svg")
    """
    return _written(difference.draw_difference(graph_of(first), graph_of(second), names), path)


def _written(picture: Picture, path: PathLike | None) -> Picture:
    if path is not None:
        picture.write(path)
    return picture


def _demands(checks: "pd.DataFrame") -> dict[Arc, float]:
    if not {"first", "second", "bits", "violated"} <= set(getattr(checks, "columns", ())):
        raise BnkitTypeError("checks must be the table that `check_graph` gives.")
    failed = checks[checks["violated"]]
    return dict(zip(zip(failed["first"], failed["second"]), failed["bits"]))


def _shares(stability: "pd.DataFrame") -> dict[Arc, float]:
    if not {"parent", "child", "stability"} <= set(getattr(stability, "columns", ())):
        raise BnkitTypeError("stability must be a table with the columns parent, child, stability.")
    shares = stability["stability"]
    if shares.dtype.kind not in "iuf" or not shares.between(0, 1).all():
        raise BnkitError("Every stability must be a number from 0 to 1.")
    return dict(zip(zip(stability["parent"], stability["child"]), shares))
