"""The documented commands on every real table, with only the target given."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bnkit
from benchmarks.studies import STUDIES

MISLEADING = (
    "enhanced_.*|.*_adjusted_.*|number_of_casualties|grav|Num_Acc|casualties|fatalities|.*_injuries"
    "|mortos|feridos.*|ilesos|ignorados|did_police.*|.*_injury_based|.*_reference|dia_semana"
    "|casualty_severity|collision_severity"
)


@pytest.fixture(params=STUDIES)
def study(request, run, data):
    """The table's name and path, and the options for `analyze`."""
    files, options = STUDIES[request.param]
    path, *others = (data / file for file in files)
    if others:
        assert run("stats19 --out table.csv", path, *others).code == 0
    return request.param, Path("table.csv") if others else path, options


def test_a_raw_export_needs_only_its_target(run, study):
    name, path, options = study
    outcome = run(f"analyze --target {options}", path)
    summary = json.loads(Path("out/summary.json").read_bytes())
    assert not pd.Index(summary["attributes"]).str.fullmatch(MISLEADING).any()
    assert summary["beats_baseline"] or name.startswith(("West Yorkshire", "Waltham"))
    assert max(model["auc"] for model in summary["scores"]) < 0.9
    rules = pd.read_csv("out/rules.csv")
    assert summary["rules"]["kept"] == len(rules) > 0
    first = rules["antecedent"][0].replace(" & ", " and ")
    assert first in next(line for line in outcome.out.splitlines() if " rows with " in line)
    assert str(path.parent.absolute()) not in Path("out/report.html").read_text("utf-8")
    predicted = run("predict out/model.json", path)
    assert (predicted.code, len(predicted.table)) == (0, summary["rows"])
    assert "never seen" not in predicted.err
    if name == "Brazil":
        assert (summary["attributes"]["km"], summary["attributes"]["br"]) == ("binned", "states")
    if name == "France":
        assert (summary["attributes"]["dep"], summary["attributes"]["an_nais"]) == (
            "states",
            "binned",
        )
    if name == "Great Britain":
        assert (
            "speed_limit = 70"
            in rules["antecedent"][rules["consequent"].str.endswith("Fatal")].tolist()
        )
        assert rules["confidence"][0] > 0.043


@pytest.mark.filterwarnings("ignore::bnkit.BnkitWarning")
def test_a_shuffled_target_gives_no_finding_and_no_model(study):
    _, path, options = study
    table, (target, *counts), rng = (
        bnkit.read_table(path),
        options.split(),
        np.random.default_rng(0),
    )
    if counts:  # each test's result is drawn anew
        table = (
            table.groupby(["make", "model", "age_years"], observed=True)["count"]
            .sum()
            .reset_index()
        )
        failed = rng.binomial(table["count"], 0.12)
        parts = {"fail": failed, "pass": table["count"] - failed}
        table = pd.concat(
            table.assign(count=own, **{target: label}) for label, own in parts.items()
        )
        found = bnkit.analyze(table, target, counts="count")
    else:
        crash = next((name for name in ("collision_index", "Num_Acc") if name in table), None)
        crashes = np.arange(len(table)) if crash is None else pd.factorize(table[crash])[0]
        table[target] = rng.permutation(table[target].groupby(crashes).first())[crashes]
        table = table.assign(weight=rng.integers(50, 500, len(table))).iloc[:20_000]
        found = bnkit.analyze(table, target, weight="weight")
    assert (len(found.rules), found.evaluation.beats_baseline) == (0, False)
