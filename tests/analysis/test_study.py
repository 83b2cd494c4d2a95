"""What `analyze` says first is true, on simulated tables that are built to mislead it."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning

import bnkit
from bnkit.analysis.sentences import headline, verdict
from bnkit.audit.audit import audit

ROWS = 4000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def noise(rng, columns=3, rows=ROWS, states=3):
    return pd.DataFrame(rng.choice(list("abcdefgh")[:states], (rows, columns))).add_prefix("q")


def severity(rng, risk):
    return np.where(rng.random(len(risk)) < risk, "serious", "slight")


def used(study):
    return {name for rule in study.rules for name, _ in rule.antecedent}


def first(study, label="serious"):
    return dict(next(iter(study.rules.for_class(label).top(1))).antecedent)


def test_a_weighted_row_is_one_observation(rng):
    table = noise(rng, 8, 2000, 6).assign(w=rng.integers(50, 500, 2000))
    study = bnkit.analyze(table.assign(y=rng.integers(2, size=2000)), "y", weight="w")
    assert study.evaluation.scores["auc"].between(0.44, 0.56).all()
    assert (len(study.mined.significant()), verdict(study)[0]) == (0, "No.")


def test_counts_are_observations_and_the_scale_of_weights_is_nothing(crashes):
    def p_values(**options):
        return bnkit.mine_rules(crashes, "sev", **options).to_frame()["p_value"].tolist()

    repeated = bnkit.mine_rules(pd.concat([crashes] * 50), "sev").to_frame()["p_value"]
    assert p_values(counts=[50] * 8) == pytest.approx(repeated.tolist())
    for weight in (0.001, 50):
        assert p_values(sample_weight=[weight] * 8) == pytest.approx(p_values())
    with pytest.raises(bnkit.BnkitError, match="not both"):
        p_values(sample_weight=[1] * 8, counts=[1] * 8)


@pytest.mark.parametrize("kind", ["plain", "weights", "groups", "gaps"])
def test_false_alarms_stay_under_one_in_twenty(kind, rng):
    alarms = 0
    for _ in range(60):
        table, options = noise(rng, 5, 600).assign(y=rng.random(600) < 0.2), {}
        if kind == "weights":
            options["sample_weight"] = rng.lognormal(4, 1, 600)
        elif kind == "groups":
            table = table.loc[table.index.repeat(rng.integers(1, 7, 600))]
            options["group"] = table.index
        elif kind == "gaps":
            table["q0"] = table["q0"].mask(rng.random(600) < np.where(table["y"], 0.1, 0.6))
        alarms += len(bnkit.mine_rules(table, "y", max_length=2, **options).significant()) > 0
    assert alarms <= 3


def test_questions_go_to_a_network_with_the_dependence(rng, tmp_path):
    rural = rng.random(ROWS) < 0.2
    table = pd.DataFrame(
        {name: rural ^ (rng.random(ROWS) < 0.06) for name in ("fast", "rural", "unlit")}
    )
    table["y"] = severity(rng, np.where(rural, 0.1, 0.02))
    study, risky = bnkit.analyze(table, "y"), dict.fromkeys(["fast", "rural", "unlit"], True)
    naive = bnkit.NaiveBayes().fit(table, "y")
    assert naive.network_.query("y", risky)["serious"] > 0.25
    bnkit.save(study.model, tmp_path / "model.json")
    model = bnkit.load(tmp_path / "model.json")
    answer = bnkit.what_if(model, [risky], table=table).iloc[0]
    assert answer["rows"] == table.iloc[:, :3].all(axis=1).sum()
    assert answer["serious"] == pytest.approx(answer["rows serious"] / answer["rows"], abs=0.02)


@pytest.mark.parametrize("kind", [bnkit.NaiveBayes, bnkit.WeightedNaiveBayes, bnkit.AutoClassifier])
def test_a_network_for_questions_changes_no_prediction(kind, tmp_path):
    table, target = bnkit.demo_table(1500), "collision_severity"
    plain, model = kind().fit(table, target), kind().fit(table, target)
    model._answer_by(bnkit.TAN(smoothing="backoff").fit(table, target).network_)
    bnkit.save(model, tmp_path / "model.json")
    model = bnkit.load(tmp_path / "model.json")
    np.testing.assert_allclose(model.predict_proba(table), plain.predict_proba(table), atol=1e-12)
    edges, more = model.network_.edges, bnkit.demo_table(1500, seed=1)
    found, expected = (own.partial_fit(more, target).predict_proba(table) for own in (model, plain))
    assert np.abs(found - expected).mean() < (0.01 if kind is bnkit.AutoClassifier else 1e-9)
    assert (model.network_.edges, model.network_.support.rows) == (edges, 3000)


def test_extreme_cases_lie_on_either_side_of_the_base_rate(data):
    table = bnkit.read_table(data / "crashes/south_australia_2016.csv.gz").iloc[::3]
    table = table[
        ["crash_type", "speed_limit", "pedestrian", "traffic_controls", "intersection"]
    ].assign(hour=table["hour"] + 0.5, hurt=table["severity"] != "property_damage")
    model = bnkit.AutoClassifier().fit(table, "hurt")
    for worst, best in bnkit.extreme_cases(model, True).iloc[-2:].to_numpy():
        assert best < table["hurt"].mean() - 0.05 < worst - 0.2
    assert len(bnkit.extreme_cases(model, True, method="factors")) == 8


def test_a_shuffled_column_of_many_states_carries_no_information(rng):
    table = noise(rng).assign(day=rng.integers(365, size=ROWS).astype(str))
    table["y"] = severity(rng, np.where(table["q1"] == "a", 0.25, 0.18))
    bits = (
        bnkit.influence(bnkit.NaiveBayes().fit(table, "y"))
        .groupby("variable", sort=False)["bits"]
        .first()
    )
    assert (bits.index[0], bits["day"]) == ("q1", 0)


def test_a_column_of_later_years_is_compared_with_those_years(rng):
    year = np.repeat([2020, 2021, 2022, 2023], ROWS // 2)
    table = noise(rng, rows=len(year)).assign(year=year, form="new")
    table.loc[year < 2022, ["q0", "q1", "form"]] = None
    risk = np.where(year < 2022, 0.4, np.where(table["q1"] == "a", 0.2, 0.05))
    study = bnkit.analyze(table.assign(y=severity(rng, risk)), "y")
    assert used(study) == {"year", "q1"}
    assert "when, or by whom" in study.audit.set_aside["form"]
    assert "never where year is 2020, 2021" in study.audit.patterns[0]
    assert first(study) == {"q1": "a"}  # though its 20% is under the 25% of all the years
    assert str(headline(study, study.rules.to_frame().iloc[0])).endswith("where that is recorded.")
    assert study.factors.query("factor == 'q0'")["lift"].between(0.85, 1.15).all()


@pytest.mark.parametrize("word", ["Unspecified", "Code 9"])
def test_a_state_of_one_kind_of_form_is_a_pattern_of_recording(word, rng):
    table = noise(rng).assign(severity=rng.choice(["damage only", "injury"], ROWS))
    is_short_form = (table["severity"] == "damage only") & (rng.random(ROWS) < 0.3)
    table["lighting"] = np.where(is_short_form, word, rng.choice(["day", "dark"], ROWS))
    study = bnkit.analyze(table, "severity")
    assert (len(study.rules), study.evaluation.beats_baseline) == (0, False)
    assert "Of those, 100% were damage only" in study.audit.patterns[-1]
    np.testing.assert_array_equal(
        *(study.model.predict_proba(table.assign(lighting=own)) for own in (word, None))
    )


def test_what_is_done_about_a_crash_is_no_cause_of_it(rng):
    table = noise(rng).assign(severity=severity(rng, np.full(ROWS, 0.2)))
    table["ambulance_attended"] = rng.random(ROWS) < np.where(
        table["severity"] == "serious", 0.6, 0.4
    )
    assert audit(table, "severity").consequences == ["ambulance_attended"]


def test_one_crash_counted_six_times_is_no_factor(rng):
    table = noise(rng).assign(vehicles=2, y=severity(rng, np.full(ROWS, 0.01)))
    table.loc[:2, ["vehicles", "y"]] = [[6, "serious"], [6, "slight"], [6, "slight"]]
    rows = table.loc[table.index.repeat(table["vehicles"])].reset_index(names="crash_id")
    with pytest.warns(bnkit.BnkitWarning, match="as one crash"):
        six = bnkit.single_factors(rows, "y").query("value == 6 and `class` == 'serious'").iloc[0]
    assert six[["count", "rows", "groups", "antecedent_groups"]].tolist() == [6, 18, 1, 3]
    assert six["low"] < 0.01
    assert six["p_adjusted"] > 0.05


def test_noise_is_not_added_to_a_finding_and_screened_columns_are_named(rng):
    table = noise(rng, 64, 3000)
    study = bnkit.analyze(
        table.assign(y=severity(rng, np.where(table["q1"] == "a", 0.4, 0.1))), "y"
    )
    assert used(study) == {"q1"}
    assert len(study.audit.set_aside) == 4
    assert set(table) == {*study.audit.set_aside, *study.audit.attributes}


def test_a_rare_rule_that_is_sure_is_kept_whatever_the_automatic_support(rng):
    table = noise(rng, 10, 20_000).assign(rare=rng.random(20_000) < 0.002)
    table["y"] = severity(rng, np.where(table["rare"], 0.9, 0.2))
    rules = bnkit.mine_rules(table, "y", max_length=2)
    best = next(iter(rules.significant().for_class("serious").top(1)))
    assert best.antecedent == (("rare", True),)
    assert best.support < rules.thresholds["min_support"]["serious"]


def test_bins_do_not_bury_the_oldest(rng):
    age = np.clip(rng.gamma(6, 6.5, 20_000), 10, 99).astype(int)
    table = noise(rng, rows=len(age)).assign(
        age=age, y=severity(rng, np.where(age > 80, 0.3, 0.05))
    )
    study = bnkit.analyze(table, "y")
    assert 77 <= study.model.network_.variable("age").cuts[-1] <= 83
    assert next(iter(study.rules)).confidence > 0.22
    assert study.rules.to_frame()["posterior"].notna().all()


def test_codes_are_told_from_quantities_and_rare_ones_are_pooled(rng):
    numbers = rng.choice(np.arange(10, 500), 90, replace=False)
    shares = rng.dirichlet([0.7] * 90)
    table = pd.DataFrame(
        {
            "br": rng.choice(numbers, ROWS, p=shares),
            "a": rng.integers(17, 90, ROWS),
            "b": rng.integers(1, 60, ROWS) * 10,
            "area": rng.integers(1500, size=ROWS).astype(str),
            "y": rng.integers(2, size=ROWS),
        }
    )
    study = bnkit.analyze(table, "y")
    assert study.model.kinds_.iloc[1:].to_dict() == {"br": "states", "a": "binned", "b": "binned"}
    assert "rare values" in study.audit.set_aside["area"]
    variable = study.model.network_.variable("br")
    assert variable.states[variable.encode([7])[0]] == "(other)"
    with pytest.raises(bnkit.BnkitError, match="no state 7"):
        variable.code(7)


def test_twins_leave_one_column(rng):
    day = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(366, size=ROWS), "D"))
    km = rng.exponential(50, ROWS)
    table = noise(rng).assign(dia=day.dt.day_name(), day=day, km=km, miles=km / 1.6)
    found = audit(table.assign(y=rng.integers(2, size=ROWS)), "y").set_aside
    assert found == {
        "dia": "it says the same as 'day weekday'",
        "miles": "it says the same as 'km'",
    }


def test_casualties_are_grouped_by_date_time_and_place(rng, tmp_path):
    moments = pd.Timestamp("2024-01-01") + pd.to_timedelta(
        rng.integers(366 * 86400, size=1000), "s"
    )
    crashes = noise(rng, rows=1000).assign(
        date=moments.date, at=moments.strftime("%H%M%S"), street=rng.integers(30, size=1000)
    )
    rows = crashes.loc[crashes.index.repeat(rng.integers(1, 4, 1000))]
    rows.assign(y=rng.integers(2, size=len(rows))).to_csv(tmp_path / "t.csv", index=False)
    with pytest.warns(bnkit.BnkitWarning, match="'at' as times of day"):
        study = bnkit.analyze(tmp_path / "t.csv", "y")
    assert study.model.network_.states("at")[0] == "00:00 to 05:59"
    assert study.model.predict_proba(tmp_path / "t.csv") == pytest.approx(
        study.model.predict_proba(study.audit.table)
    )
    folds = study.evaluation.held_out("Auto")["fold"].groupby(rows.index.to_numpy())
    assert (study.audit.table[study.audit.group].nunique(), folds.nunique().max()) == (1000, 1)


def test_classes_from_different_periods_lose_their_date(rng):
    offsets = np.append(rng.integers(270, size=600), rng.choice([40, 200], ROWS - 600))
    day = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(offsets, "D"))
    table = noise(rng).assign(day=day, weekday=day.dt.day_name())
    study = bnkit.analyze(table.assign(y=["fatal"] * 600 + ["injury"] * (ROWS - 600)), "y")
    assert list(study.audit.set_aside) == ["day", "weekday"]
    assert "cover different periods" in study.audit.patterns[0]
    assert (len(study.rules), study.evaluation.beats_baseline) == (0, False)


@pytest.mark.parametrize("kind", ["gaps that go with the class", "many states and a rare class"])
def test_a_true_naive_bayes_is_seldom_said_to_miss_an_interaction(kind, rng):
    has_gaps, alarms = kind.startswith("gaps"), 0
    states, share = (3, 0.3) if has_gaps else (25, 0.01)
    for _ in range(40):
        y = rng.random(5000) < share
        tables = rng.dirichlet([1] * states, (4, 2)).cumsum(axis=2)
        table = pd.DataFrame(
            {
                f"x{at}": (rng.random((5000, 1)) > own[y * 1]).sum(axis=1)
                for at, own in enumerate(tables)
            }
        )
        if has_gaps:
            table = table.mask(rng.random(table.shape) < np.where(y, 0.1, 0.5)[:, None])
        rules = bnkit.mine_rules(table.assign(y=y), "y", max_length=3).significant()
        alarms += (
            bnkit.compare_rules(rules, bnkit.NaiveBayes().fit(table.assign(y=y), "y"))
            .extra["missed"]
            .any()
        )
    assert alarms <= 2


def test_a_fit_that_did_not_converge_is_noted(crashes, monkeypatch):
    fit = bnkit.TAN.fit

    def stalling(*arguments, **options):
        warnings.warn("EM had not converged", ConvergenceWarning, stacklevel=1)
        return fit(*arguments, **options)

    monkeypatch.setattr(bnkit.TAN, "fit", stalling)
    assert "EM had not converged" in bnkit.analyze(crashes, "sev").notes[-1]
