"""Rules as a table of text and numbers."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bnkit.io.csv_text import csv_text
from bnkit.report.inputs import require_kind
from bnkit.rules.ruleset import RuleSet, describe


def rules_csv(rules: RuleSet) -> str:
    """Rules as CSV text, for a spreadsheet.

    Parameters
    ----------
    rules : RuleSet
        As `mine_rules` gives.

    Returns
    -------
    str
        A header, and a line for each rule: its antecedent and consequent in words, and then the
        measures of `RuleSet.to_frame`.

    Examples
    --------
    >>> import bnkit
    >>> table = {"light": ["dark", "day"] * 40, "serious": [1, 0] * 30 + [0, 1] * 10}
    >>> rules = bnkit.mine_rules(table, "serious")
    >>> bnkit.rules_csv(rules.for_class(1)).splitlines()[1].split(",")[:3]
    ['light = dark', 'serious = 1', '30']
    """
    return csv_text(rules_table(rules))


def rules_table(rules: RuleSet) -> pd.DataFrame:
    """The rules with their items as text."""
    require_kind(rules, RuleSet, "mine_rules")
    rules = rules[:]  # with `found` in the order of the frame
    items = pa.array([describe([item]) for item in rules.catalogue.items], pa.large_string())
    slots = [items.take(pa.array(slot, mask=slot < 0)) for slot in rules.found.antecedents.T]
    joined = pc.binary_join_element_wise(*slots, pa.scalar(" & ", items.type), null_handling="skip")
    return rules.to_frame().assign(
        antecedent=joined.to_pandas(),
        consequent=items.take(rules.found.consequents).to_pandas(),
    )
