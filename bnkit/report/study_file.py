"""A study's choices as study.toml, with a comment on each for whoever edits it."""

from typing import Any

import tomlkit

from bnkit.audit.plan import Plan
from bnkit.labels import plain

# By key: what it does, and an example for when it is not set.
_KEYS = {
    "target": ("The column to explain.", ""),
    "order": ("Its classes, from the least to the worst.", '["Slight", "Serious", "Fatal"]'),
    "at_least": ("Explain one class and all worse ones together.", '"Serious"'),
    "group": ("The id that the rows of one crash share. If unset, it is looked for.", '"crash_id"'),
    "weight": ("How much each row counts, as one observation.", '"survey_weight"'),
    "counts": ("How many observations each row stands for.", '"count"'),
    "time": ("The column that says when; true looks for one, and false uses none.", ""),
    "test_from": ('Test the models on the later rows: a date, a year or "auto".', "2024-01-01"),
    "max_length": ("The most conditions in a rule.", ""),
    "seed": ("For the folds.", ""),
    "keep": ("Columns to use although they would be set aside.", ""),
    "drop": ("Columns to leave out.", ""),
    "adjust": ("Columns to hold equal. If unset, they are chosen for each factor.", '["age"]'),
}
_TABLES = {
    "read": ("Options for reading the file.", ["missing = [-1]"]),
    "where": (
        "Keep only the rows that meet all of these.",
        [
            'casualty_class = ["Pedestrian"]',
            "age = { min = 17, max = 24 }",
            'road = { not = ["Motorway"] }',
        ],
    ),
    "recode": ("Merge states, or name codes.", ['severity = { KSI = ["Fatal", "Serious"] }']),
    "bins": ("Where each range of a number starts.", ["age = [17, 25, 65]"]),
    "set_aside": ("What the audit left out. To use one of them, name it in keep.", []),
}


def study_toml(plan: Plan) -> str:
    lines = ["# Edit a line, and run again with: bnkit analyze FILE --study study.toml"]
    for key, (meaning, example) in _KEYS.items():
        value = getattr(plan, key)
        is_set = value is not None and not (key == "order" and not value)
        lines += ["", f"# {meaning}", _entry(key, value) if is_set else f"# {key} = {example}"]
    for key, (meaning, examples) in _TABLES.items():
        entries = [_entry(name, value) for name, value in getattr(plan, key).items()]
        table = [f"[{key}]", *(entries or examples)]
        lines += ["", f"# {meaning}", *(table if entries else (f"# {own}" for own in table))]
    return "\n".join(lines) + "\n"


def _entry(key: Any, value: Any) -> str:
    if isinstance(value, dict):
        text = "{ " + ", ".join(_entry(*pair) for pair in value.items()) + " }"
    else:
        value = list(map(plain, value)) if isinstance(value, list | tuple) else value
        text = tomlkit.item(value).as_string()
    return f"{tomlkit.key(str(key)).as_string()} = {text}"
