"""What the reader has chosen. The page keeps it in its address, and sends it with each question.

Variables, states and rules go by position, as labels have types that an address would lose.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from bnkit.errors import BnkitError, LimitError

Json = dict[str, Any]
Settings = tuple[tuple[int, int], ...]  # (variable, state) pairs

MOST_EDITS = 200  # each version is made from the one before it, by recursion
_KINDS_OF_EDIT, _SCOPES = ("add", "remove", "reverse", "row", "refit"), ("near", "blanket", "all")


class Edit(NamedTuple):
    kind: str
    child: int = 0
    parent: int = 0  # of an arc
    row: int = 0  # of the child's table
    percents: tuple[tuple[int, float], ...] = ()  # by state; the row's other cells are rescaled

    @classmethod
    def from_json(cls, edit: Mapping[str, Any]) -> Self:
        child, parent, row = (_position(edit.get(key, 0)) for key in ("child", "parent", "row"))
        percents = edit.get("percents", {}).items()
        return cls(
            _one_of(_KINDS_OF_EDIT, edit.get("kind")),
            child,
            parent,
            row,
            tuple((_position(code), _number(percent)) for code, percent in percents),
        )


class Scenario(NamedTuple):
    """All that a set of beliefs depends on."""

    edits: tuple[Edit, ...] = ()
    findings: Settings = ()
    interventions: Settings = ()

    @classmethod
    def from_json(cls, scenario: Mapping[str, Any]) -> Self:
        edits = tuple(map(Edit.from_json, scenario.get("edits", ())))
        if len(edits) > MOST_EDITS:
            raise LimitError(f"A view holds {MOST_EDITS} edits; save the network and open that.")
        findings, interventions = (
            tuple((_position(at), _position(code)) for at, code in scenario.get(key, {}).items())
            for key in ("findings", "interventions")
        )
        return cls(edits, findings, interventions)

    @property
    def settings(self) -> dict[int, int]:
        """The state of each variable that is observed or set."""
        return dict(self.findings + self.interventions)

    def without(self, variable: int) -> Self:
        findings, interventions = (
            tuple(pair for pair in pairs if pair[0] != variable)
            for pairs in (self.findings, self.interventions)
        )
        return self._replace(findings=findings, interventions=interventions)


class Filters(NamedTuple):
    outcome: int | None
    lift: float  # the least
    length: int | None  # the most
    only_met: bool  # by the evidence


@dataclass(frozen=True)
class View:
    scenario: Scenario
    pinned: Scenario | None
    target: int | None
    scope: str  # of the drawing: the focus's strongest links, its Markov blanket, or everything
    focus: int
    tab: str
    selected: int | None  # a variable
    arc: tuple[int, ...] | None
    table_page: int | None  # None while the selected variable's table is closed
    member: int  # of a mixture
    filters: Filters
    rule_page: int
    draws_rules: bool
    rule: int | None  # picked from the list

    @classmethod
    def from_json(cls, view: Mapping[str, Any]) -> Self:
        def optional(key: str) -> int | None:
            return None if view.get(key) is None else _position(view[key])

        lift, only_met = _number(view.get("lift") or 0), bool(view.get("onlyMet"))
        return cls(
            scenario=Scenario.from_json(view),
            pinned=Scenario.from_json(view["pinned"]) if view.get("pinned") else None,
            target=optional("target"),
            scope=_one_of(_SCOPES, view.get("scope", "near")),
            focus=optional("focus") or 0,
            tab=str(view.get("tab")),
            selected=optional("selected"),
            arc=tuple(map(_position, view["arc"])) if view.get("arc") else None,
            table_page=optional("tablePage"),
            member=optional("member") or 0,
            filters=Filters(optional("outcome"), lift, optional("length"), only_met),
            rule_page=optional("rulePage") or 0,
            draws_rules=bool(view.get("drawsRules")),
            rule=optional("rule"),
        )


def page_of(total: int, size: int, wanted: int) -> tuple[range, Json]:
    """The positions on a page of a list, or on its last page, and what a pager says of them."""
    page = min(wanted, max(total - 1, 0) // size)
    shown = range(total)[page * size : (page + 1) * size]
    return shown, {"page": page, "start": shown.start, "stop": shown.stop, "total": total}


def _position(value: Any) -> int:
    if not str(value).isdecimal():
        raise BnkitError(f"{value!r} is not a position.")
    return int(value)


def _number(value: Any) -> float:
    if not math.isfinite(number := float(value)):
        raise BnkitError(f"{value!r} is not a number.")
    return number


def _one_of(choices: tuple[str, ...], value: Any) -> str:
    if value not in choices:
        raise BnkitError(f"{value!r} is not one of {', '.join(choices)}.")
    return str(value)
