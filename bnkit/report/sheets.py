"""The report's tables, whole, as the sheets of a workbook."""

import pandas as pd

from bnkit.analysis.study import Study
from bnkit.io.workbooks import MAX_SHEET_ROWS, Sheet
from bnkit.report.rule_tables import rules_table

_SHARES = """share probability low high base_rate support confidence confidence_low confidence_high
    posterior crude reference_crude overlap risk reference_risk difference difference_low
    difference_high before after accuracy balanced_accuracy sensitivity specificity precision
    balanced_sensitivity balanced_specificity min_support min_confidence baseline"""


def study_sheets(study: Study) -> dict[str, Sheet]:
    counts, audit = study.class_counts, study.audit
    used = study.model.kinds_.iloc[1:].to_dict()
    columns = [(name, "used", kind) for name, kind in used.items()]
    columns += [(name, "set aside", why) for name, why in audit.set_aside.items()]
    tables = {
        "Classes": counts.to_frame().assign(share=counts / counts.sum()).reset_index(),
        "Rules": rules_table(study.rules).head(MAX_SHEET_ROWS),
        "Factors": study.factors.sort_values("strength", ascending=False, kind="stable"),
    }
    if len(study.effects):
        held = study.effects["adjusted_for"].map(", ".join)
        tables["Adjusted"] = study.effects.assign(adjusted_for=held)
    if study.change:
        changes = study.change.comparison
        tables["Periods"], tables["Breaks"] = study.change.shares, study.change.breaks
        tables["Changes"] = changes.assign(
            earlier=changes.attrs["before"], later=changes.attrs["after"]
        )
    tables |= {
        "Models": study.evaluation.scores.reset_index(),
        "Models by class": study.evaluation.by_class.reset_index(),
        "Influence": study.influence,
        "Thresholds": study.rules.thresholds.reset_index(),
        "Columns": pd.DataFrame(columns, columns=["column", "use", "detail"]),
        "Notes": pd.DataFrame({"note": [*study.notes, *audit.patterns]}),
    }
    return {
        name: Sheet(table, {column: _number_format(table[column]) for column in table})
        for name, table in tables.items()
    }


def _number_format(cells: "pd.Series[float]") -> str:
    name = str(cells.name)
    if name in _SHARES.split():
        return "0.00%"
    if name.startswith("p_"):
        return "[<0.001]0.0E+00;0.000"
    if name in ("class", "value") or cells.dtype.kind not in "iuf":
        return "General"
    return "#,##0" if (cells.dropna() % 1 == 0).all() else "#,##0.000"
