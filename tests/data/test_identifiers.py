"""No learner keeps a column that names its rows, unless it is asked to."""

from pathlib import Path

import pandas as pd
import pytest

import bnkit

PEOPLE = pd.DataFrame(
    {"name": [f"person {n}" for n in range(50)], "wet": [0, 1] * 25, "y": ["a", "b"] * 25}
)
LEARNERS = {
    "TAN": lambda table, **options: bnkit.TAN(**options).fit(table, "y"),
    "Auto": lambda table, **options: bnkit.AutoClassifier(**options).fit(table, "y"),
    "weighted rows": lambda table, **options: bnkit.TAN(**options).fit(table, "y", [90] * 50),
    "fit_network": lambda table, **options: bnkit.fit_network(table, [], **options),
    "learn_network": bnkit.learn_network,
    "mine_rules": lambda table, **options: bnkit.mine_rules(table, "y", **options),
}


@pytest.mark.parametrize("learn", LEARNERS.values(), ids=LEARNERS)
@pytest.mark.parametrize("dtype", ["str", "category"])
def test_names_are_not_saved(learn, dtype, tmp_path):
    def saved(thing):
        bnkit.save(thing, tmp_path / "saved.json")
        return (tmp_path / "saved.json").read_text()

    with pytest.warns(bnkit.BnkitWarning, match="Set aside 'name'"):
        assert "person" not in saved(learn(PEOPLE.astype({"name": dtype})))
    assert "person" in saved(learn(PEOPLE, categorical=["name"]))


def test_an_arc_asks_for_its_columns():
    assert "name" in bnkit.fit_network(PEOPLE, [("name", "y")]).variables


def test_a_few_long_numbers_that_never_repeat_are_references():
    table = PEOPLE.head(20).assign(name=range(7_700_900_000, 7_700_900_020))
    with pytest.warns(bnkit.BnkitWarning, match="Set aside 'name'"):
        assert bnkit.TAN().fit(table, "y").predict(table[["wet"]]).tolist() == ["a", "b"] * 10


@pytest.mark.parametrize("command", ["learn", "fit --target y", "rules --target y"])
def test_the_commands_keep_names_only_on_request(run, command):
    PEOPLE.to_csv("people.csv", index=False)
    assert "Set aside 'name'" in run(f"{command} people.csv --out saved.json").err
    assert "person" not in Path("saved.json").read_text()
    run(f"{command} people.csv --keep name --out saved.json")
    assert "person" in Path("saved.json").read_text()
