"""The command that mines rules and itemsets."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import bnkit
from bnkit.cli import terminal
from bnkit.cli.learning import audited
from bnkit.cli.options import (
    AtLeast,
    Counts,
    Drop,
    File,
    Group,
    Keep,
    Reading,
    Scheduler,
    StudyFile,
    Weight,
    cluster,
    reads_table,
)
from bnkit.errors import BnkitError
from bnkit.files import require_not_input

if TYPE_CHECKING:
    import pandas as pd

    from bnkit.rules.baskets import Baskets


def _share(help: str) -> Any:
    return Option(metavar="[CLASS=]SHARE", help=f"{help} For all classes or one. Repeatable.")


@reads_table
def rules(
    reading: Reading,
    file: File,
    target: Annotated[
        str | None, Option(metavar="COL", help="The column to explain; by default, any item.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(help="A .csv, .xlsx, .parquet or .json file; by default, CSV on standard output."),
    ] = None,
    study: StudyFile = None,
    at_least: AtLeast = None,
    min_support: Annotated[
        list[str] | None, _share("The least share of rows with a rule's items; by default 'auto'.")
    ] = None,
    min_confidence: Annotated[
        list[str] | None,
        _share("The least P(consequent | conditions), or 'auto'; by default 0.01."),
    ] = None,
    min_lift: Annotated[
        float, Option(help="Keep rules whose lift (confidence over the base rate) is above this.")
    ] = 1.0,
    max_length: Annotated[int | None, Option(min=1, help="The most conditions in a rule.")] = None,
    significant: Annotated[
        bool,
        Option(
            "--significant", help="Keep rules that pass Fisher's test, corrected for the search."
        ),
    ] = False,
    non_redundant: Annotated[
        bool, Option("--non-redundant", help="Keep rules more confident than every simpler one.")
    ] = False,
    baskets: Annotated[
        bool,
        Option("--baskets", help="FILE has one basket a line, or a column for each item."),
    ] = False,
    basket: Annotated[
        list[str] | None,
        Option(metavar="COL", help="The basket's id, where a row is one item. Repeatable."),
    ] = None,
    item: Annotated[str | None, Option(metavar="COL", help="The column of baskets' items.")] = None,
    antecedent: Annotated[
        list[str] | None,
        Option(metavar="ITEM", help="Allow only these as conditions: an item, COL or COL=STATE."),
    ] = None,
    consequent: Annotated[
        list[str] | None, Option(metavar="ITEM", help="Allow only these as conclusions.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="ITEM", help="Leave these items out of every rule.")
    ] = None,
    itemsets: Annotated[
        str | None,
        Option(metavar="KIND", help="List the frequent, closed or maximal itemsets instead."),
    ] = None,
    drop: Drop = None,
    keep: Keep = None,
    group: Group = None,
    weight: Weight = None,
    counts: Counts = None,
    scheduler: Scheduler = None,
) -> None:
    """Mine the association rules of a table or of baskets."""
    from bnkit.audit.plan import Plan
    from bnkit.audit.shaping import left_out, shaped
    from bnkit.data.observations import Observations
    from bnkit.report.rule_tables import rules_table

    is_graph = out is not None and not {".json", ".graphml"}.isdisjoint(
        Path(out.name.lower()).suffixes[-2:]
    )
    terminal.check_table_output(None if is_graph else out)
    require_not_input([out], [file, study])
    plan = Plan.of(study).overridden(target=target, at_least=at_least, keep=keep, drop=drop)
    plan = plan.overridden(group=group, weight=weight, counts=counts)
    if study is not None and not itemsets:
        target, group, max_length = plan.target, plan.group, max_length or plan.max_length
    support, confidence = _threshold(min_support, "auto"), _threshold(min_confidence, 0.01)
    amounts = Observations(plan.weight, plan.counts).amounts
    are_baskets = bool(baskets or basket or item)
    if are_baskets:
        _refuse("Baskets", target=target, group=group, keep=keep, scheduler=scheduler)
        _refuse("Baskets", study=study, at_least=at_least)
    if itemsets:
        _refuse("Itemsets", target=target, group=group, antecedent=antecedent)
        _refuse("Itemsets", consequent=consequent, min_confidence=min_confidence)
        _refuse("Itemsets", significant=significant, non_redundant=non_redundant)
        terminal.check_table_output(out)
    options: dict[str, Any] = {"max_length": max_length, "exclude": exclude}
    with cluster(scheduler) as on_dask:
        data: Any
        if are_baskets:
            data = _baskets(reading, file, basket, item, amounts, drop or [])
            amounts = data.weights
        elif target is None:
            data = shaped(reading.for_study(file, plan, on_dask), plan)
            dropped = left_out(data, plan)
            data = replace(data, names=[name for name in data.names if name not in dropped])
            options["categorical"] = plan.keep
        else:
            data, found = audited(reading.for_study(file, plan, on_dask), plan)
            target, amounts, group = found.target, found.weight, found.group
            options |= {"columns": found.attributes, "categorical": found.kept_text}
        options["sample_weight" if plan.weight else "counts"] = amounts
        if itemsets:
            options |= {"kind": itemsets} | ({"min_support": support} if min_support else {})
            _write_itemsets(bnkit.mine_itemsets(data, **options), itemsets, out)
            return
        mined = bnkit.mine_rules(
            data,
            target,
            min_support=support,
            min_confidence=confidence,
            min_lift=min_lift,
            antecedents=antecedent,
            consequents=consequent,
            group=group or False,
            **options,
        )
    mined = mined.significant() if significant else mined
    mined = mined.non_redundant() if non_redundant else mined
    if out is not None and is_graph:
        bnkit.save(mined, out)
    else:
        terminal.write([rules_table(mined)], out)
    for label, row in mined.thresholds.iterrows():
        terminal.tell(
            f"{label}: "
            * (target is not None)
            + f"{row['rules']:,.0f} rules at support {row['min_support']:.3g} "
            f"and confidence {row['min_confidence']:.3g}"
        )


def _baskets(
    reading: Reading,
    file: Path,
    basket: list[str] | None,
    item: str | None,
    weight: str | None,
    drop: list[str],
) -> "Baskets":
    from bnkit.data.readers.options import ReadOptions
    from bnkit.rules.basket_forms.files import from_file

    codes = [typed.split("=", 1)[-1] for typed in reading.missing or ()]
    options = replace(ReadOptions(**vars(reading)), missing=codes, text=reading.text or ())
    found = from_file(file, options, basket, item, weight, drop)
    terminal.tell(f"Read {str(found)[1:-1]}")
    return found


def _write_itemsets(table: "pd.DataFrame", kind: str, out: Path | None) -> None:
    from bnkit.rules.ruleset import describe

    terminal.write([table.assign(itemset=table["itemset"].map(describe))], out)
    terminal.tell(f"{len(table):,} {kind} itemsets")


def _refuse(what: str, **options: Any) -> None:
    for name, value in options.items():
        if value:
            raise BnkitError(f"{what} take no --{name.replace('_', '-')}.")


def _threshold(typed: list[str] | None, default: float | str) -> Any:
    shares: dict[str, Any] = {}
    for entry in typed or ():
        label, _, share = entry.rpartition("=")
        try:
            shares[label] = share if share == "auto" else float(share)
        except ValueError:
            raise BnkitError(
                f"A threshold is a share such as 0.01, or 'auto', not {share!r}."
            ) from None
    if "" in shares and len(shares) > 1:
        raise BnkitError("Give one threshold for all the classes, or name a class in each.")
    return shares.get("", shares) if shares else default
