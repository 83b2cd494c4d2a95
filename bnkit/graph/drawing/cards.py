"""Rules as cards, each tied to the states in its conditions and to its outcome."""

from collections.abc import Mapping, Sequence

from bnkit.graph.drawing import palette
from bnkit.graph.drawing.lettering import counted, percent
from bnkit.graph.drawing.markup import SMALL, box, cell, table, text
from bnkit.graph.drawing.rules import Item, Rule, by_consequent
from bnkit.graph.drawing.sheet import Sheet, box_swatch, line_swatch

_WRAP = 300  # points
_MISSED = {"border": 2, "color": palette.INK, "style": "rounded,dashed"}


def draw_cards(
    sheet: Sheet,
    rules: Sequence[Rule],
    colours: Mapping[Item, str],
    conditions: Mapping[Item, str],
    outcomes: Mapping[Item, str],
) -> None:
    """`conditions` and `outcomes` give the DOT port of each item."""
    for consequent, own in by_consequent(rules).items():
        colour = colours[consequent]
        is_telling = len(set(colours.values())) == len(colours)
        meaning = f"Rule for {consequent}" if is_telling else "Rule"
        sheet.explain(box_swatch(palette.tint(colour), colour), meaning)
        with sheet.picture.subgraph(name=f"cluster_{sheet.id(consequent)}") as group:
            group.attr(style="invis", margin="4", label="")
            for rule in own:
                group.node(sheet.id(rule.id), _card(rule, colour), **sheet.mark(rule.id, "rule"))
        for rule in own:
            card = sheet.id(rule.id)
            line = {"color": colour, "penwidth": "1.3", "class": f"tie of-{card}"}
            for item in rule.antecedent:
                ends = {"dir": "back", "arrowtail": "dot", "arrowsize": "0.55"}
                sheet.picture.edge(f"{conditions[item]}:e", f"{card}:w", **line | ends)
            # The weight keeps all cards in the one column beside the outcomes.
            pull = {"weight": str(len(rule.antecedent) + 2), "arrowsize": "0.7"}
            sheet.picture.edge(f"{card}:e", f"{outcomes[consequent]}:w", **line | pull)
    if any(rule.is_missed for rule in rules):
        sheet.explain(
            box_swatch(palette.WHITE, palette.INK, border=2, style="dashed"),
            "An interaction that the network misses: its figure is far from the data's",
        )
    sheet.explain(
        line_swatch(next(iter(colours.values())), 1),
        "Ties a rule to the states in its conditions, and to its outcome",
    )
    sheet.note(
        "Confidence is the share of matching rows that have the outcome. "
        "Lift is how many times the usual share that is."
    )


def _card(rule: Rule, colour: str) -> str:
    data, consequent = rule.data, rule.consequent
    rows = [
        text(f"{'and' if place else 'If'} {item}", size=11, wrap=_WRAP, padding=0)
        for place, item in enumerate(rule.antecedent)
    ]
    outcome = consequent.variable if consequent.is_bare else consequent.state
    rows.append(
        text(f"then {outcome}: {percent(data['confidence'])}", bold=True, wrap=_WRAP, padding=0)
    )
    counts = f"{data['count']:,.0f} of {counted(data['antecedent_count'], 'row')}"
    facts = f"lift {data['lift']:.2f} · {counts}"
    if data.get("posterior") is not None and not rule.is_missed:
        facts += f" · network {percent(data['posterior'])}"
    rows.append(text(facts, size=SMALL, colour=palette.MUTED, wrap=_WRAP, padding=0))
    if rule.is_missed:
        figure = (
            "" if data.get("posterior") is None else f", which says {percent(data['posterior'])}"
        )
        rows.append(
            text(f"Missed by the network{figure}", size=SMALL, bold=True, wrap=_WRAP, padding=0)
        )
    outline = _MISSED if rule.is_missed else {"color": colour}
    content = cell(table(rows, cellspacing=2), cellpadding=2)
    return box([content], bgcolor=palette.tint(colour), **outline)
