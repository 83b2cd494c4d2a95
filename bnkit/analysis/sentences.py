"""A study's findings in words, the same for the page and the terminal."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from bnkit.analysis.metrics import BASELINE
from bnkit.analysis.study import Study

_SLIGHT_GAIN = 0.01  # of the baseline's log loss


class Sentence(NamedTuple):
    """The words before and after a rule's conditions, which the page marks up."""

    start: str
    conditions: tuple[tuple[str, Any], ...]
    end: str

    def __str__(self) -> str:
        conditions = " and ".join(f"{name} = {state}" for name, state in self.conditions)
        return f"{self.start} {conditions} {self.end}"


def headline(study: Study, rule: Mapping[Any, Any]) -> Sentence:
    """For a row of `study.rules.to_frame()`."""
    label, counts = rule["consequent"][1], study.class_counts
    base = percent(rule["confidence"] / rule["lift"])
    is_overall = base == percent(counts[counts.index == label].sum() / counts.sum())
    subject = "these are" if rule["antecedent"][1:] else "that is"
    where = "overall" if is_overall else f"where {subject} recorded"
    rows = "weighted rows" if study.audit.weight and not study.are_counts else "rows"
    name = study.class_name(label)
    verb = "had" if name.startswith(f"{study.audit.target} = ") else "were"
    end = f"{verb} {name}: {percent(rule['confidence'])}, against {base} {where}."
    if "groups" in rule:
        end += f" They are in {rule['groups']:,} of {rule['antecedent_groups']:,} crashes."
    start = f"{rule['count']:,.0f} of the {rule['antecedent_count']:,.0f} {rows} with"
    return Sentence(start, rule["antecedent"], end)


def verdict(study: Study) -> tuple[str, str]:
    """Whether the target can be predicted, as a short answer and its grounds."""
    evaluation = study.evaluation
    if not evaluation.beats_baseline:
        return "No.", (
            "On rows that they had not seen, no model beats the baseline, which ignores every "
            "column, by more than chance."
        )
    best, scores = evaluation.best, evaluation.scores
    gain = 1 - scores["log_loss"][best] / scores["log_loss"][BASELINE]
    auc = scores["auc"][best]
    answer = (
        "Yes, but only slightly."
        if gain < _SLIGHT_GAIN
        else "Yes, in part."
        if auc < 0.9
        else "Yes."
    )
    return answer, (
        f"On rows that it had not seen, the best model, {best}, makes {percent(gain)} less error "
        f"(log loss) than a baseline that ignores every column. Given two rows of different "
        f"classes, it orders them rightly {auc:.0%} of the time, where a coin gets 50%."
    )


def breaks(study: Study) -> list[str]:
    """A sentence for each step in a class's share, the rarest class first."""
    steps = [] if study.change is None else study.change.breaks.to_dict("records")
    return [
        f"{study.class_name(label)} {'rose' if step['after'] > step['before'] else 'fell'} from "
        f"{percent(step['before'])} ({step['earlier']}) to {percent(step['after'])} "
        f"({step['later']})."
        for label in study.class_counts.index[: 1 if len(study.class_counts) == 2 else None]
        for step in steps
        if step["class"] == label
    ]


def percent(share: float) -> str:
    """With a second decimal where one would hide the difference."""
    return f"{share:.2%}" if 0 < share < 0.01 else f"{share:.1%}"
