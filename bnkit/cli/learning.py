"""The command that fits a classifier to a table of any size."""

import os
import pkgutil
import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import bnkit
from bnkit.cli import terminal
from bnkit.cli.options import (
    Alpha,
    AtLeast,
    Counts,
    Drop,
    File,
    Group,
    Keep,
    ModelOut,
    Reading,
    Scheduler,
    StudyFile,
    Target,
    Weight,
    cluster,
    reads_table,
)
from bnkit.errors import BnkitError
from bnkit.files import require_not_input

if TYPE_CHECKING:
    from bnkit.audit.audit import Audit
    from bnkit.audit.plan import Plan
    from bnkit.data.source import Source

_MODELS = {
    "nb": "NaiveBayes",
    "wnb": "WeightedNaiveBayes",
    "tan": "TAN",
    "kdb": "KDB",
    "aode": "AODE",
    "auto": "AutoClassifier",
}


@reads_table
def fit(
    reading: Reading,
    file: File,
    out: ModelOut,
    target: Target = None,
    study: StudyFile = None,
    at_least: AtLeast = None,
    model: Annotated[
        str,
        Option(
            help="nb (naive Bayes), wnb (weighted), tan (tree-augmented), kdb (k-dependence), "
            "aode, auto (AutoClassifier), or your own topology as package.module:function."
        ),
    ] = "auto",
    alpha: Alpha = 1.0,
    drop: Drop = None,
    keep: Keep = None,
    group: Group = None,
    weight: Weight = None,
    counts: Counts = None,
    scheduler: Scheduler = None,
) -> None:
    """Fit a classifier and save it."""
    from bnkit.audit.plan import Plan
    from bnkit.data.observations import kish_weighted

    require_not_input([out], [file, study])
    plan = Plan.of(study).overridden(target=target, at_least=at_least, keep=keep, drop=drop)
    plan = plan.overridden(group=group, weight=weight, counts=counts)
    plan.require_target()
    classifier = _classifier(model, alpha)
    with cluster(scheduler) as on_dask:
        source, found = audited(reading.for_study(file, plan, on_dask), plan)
        classifier.categorical = found.kept_text or ()
        if plan.weight is not None:
            source = kish_weighted(source, plan.weight)
        classifier.fit(source, found.target, found.weight, found.group)
    bnkit.save(classifier, out)
    terminal.tell(f"Saved {type(classifier).__name__}, fitted on {source.length:,} rows, in {out}")


def audited(source: "Source", plan: "Plan") -> "tuple[Source, Audit]":
    from bnkit.audit.preparing import prepared

    source, found = prepared(source, plan)
    terminal.tell_audit(found.set_aside, found.notes)
    return source, found


def _classifier(model: str, alpha: float) -> Any:
    if model.lower() in _MODELS:
        return getattr(bnkit, _MODELS[model.lower()])(alpha=alpha)
    if ":" not in model:
        raise BnkitError(
            f"--model takes {', '.join(_MODELS)} or package.module:function, not {model!r}."
        )
    sys.path.append(os.curdir)
    try:
        return bnkit.BayesianNetworkClassifier(pkgutil.resolve_name(model), alpha=alpha)
    except (ImportError, AttributeError, ValueError) as error:
        raise BnkitError(f"Cannot load the topology {model}: {error}.") from error
