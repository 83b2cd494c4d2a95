"""A rule as a card that can be read without following its lines."""

from collections.abc import Mapping, Sequence, Set
from functools import partial

from bnkit.drawing import palette
from bnkit.drawing.lettering import counted, percent
from bnkit.drawing.markup import SMALL, box, cell, table, text
from bnkit.drawing.rules import Item, Rule
from bnkit.drawing.sheet import Sheet, box_swatch

_line = partial(text, size=11, wrap=360, padding=0)


def card(rule: Rule, colour: str, known: Set[Item]) -> str:
    rows = [_line(f"{'and' if n else 'If'} {item}") for n, item in enumerate(rule.antecedent)]
    rows.append(_line(f"then {rule.consequent} in {percent(rule.data['confidence'])}", bold=True))
    facts, posterior = evidence_for(rule), rule.data.get("posterior")
    if posterior is not None and not rule.is_missed:
        facts += f" · network {percent(posterior)}"
    rows.append(_line(facts, size=SMALL, colour=palette.MUTED))
    outline: dict[str, object] = {"color": colour}
    if rule.is_missed:
        figure = "" if posterior is None else f", which says {percent(posterior)}"
        rows.append(_line(f"Missed by the network{figure}", size=SMALL, bold=True))
        outline = {"border": 2, "color": palette.INK, "style": "rounded,dashed"}
    content = cell(table(rows, cellspacing=2), cellpadding=3)
    fill = palette.OBSERVED if known >= {*rule.antecedent} else palette.tint(colour)
    return box([content], bgcolor=fill, cellspacing=2, **outline)


def evidence_for(rule: Rule) -> str:
    data = rule.data
    rows = counted(data["antecedent_count"], "row")
    return f"{data['count']:,.0f} of {rows} · lift {data['lift']:.2f}"


def explain_cards(
    sheet: Sheet,
    groups: Mapping[Item, Sequence[Rule]],
    colours: Mapping[Item, str],
    known: Set[Item],
) -> None:
    is_telling = len(set(colours.values())) == len(colours)
    for consequent in groups:
        swatch = box_swatch(palette.tint(colours[consequent]), colours[consequent])
        sheet.explain(swatch, f"Rule for {consequent}" if is_telling else "Rule")
    rules = [rule for own in groups.values() for rule in own]
    if any(known >= {*rule.antecedent} for rule in rules):
        sheet.explain(box_swatch(palette.OBSERVED), "A rule whose conditions the evidence meets")
    if any(rule.is_missed for rule in rules):
        sheet.explain(
            box_swatch(palette.WHITE, palette.INK, border=2, style="dashed"),
            "An interaction that the network misses: the data disagree with it",
        )
    sheet.note(
        "A rule's percentage is its confidence: the share of matching rows with the outcome. "
        "Lift is that over the usual share."
    )
    is_compared = any(rule.data.get("posterior") is not None for rule in rules)
    sheet.note(
        "Lines tie each rule to the states that it names."
        + " “Network” is the model's own figure for those states." * is_compared
    )
