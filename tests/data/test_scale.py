"""In memory, streamed and on Dask, the answers are the same."""

import logging
import os
import pickle
from itertools import pairwise

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from sklearn.metrics import log_loss

import bnkit
from bnkit.analysis import study
from bnkit.cli import main
from bnkit.data import scanning
from bnkit.data.readers import spans
from bnkit.data.source import Source
from bnkit.learning.structure.topologies import tan
from bnkit.rules import grouping
from tests.oracles import random_tan, with_gaps

BOUNDS = [0, 0, 700, 700, 1500, 2990, 3000]  # with two empty pieces, and a tiny last one


@pytest.fixture(scope="module")
def table():
    """Sorted by class, with gaps, many numbers, and a state that only the last row has."""
    rng = np.random.default_rng(0)
    rows = with_gaps(random_tan(0, classes=3).sample(3000, 0), 0.1, 0).sort_values(
        "y", ignore_index=True
    )
    rows = (
        rows.astype("str")
        .mask(rows.isna())
        .assign(lanes=rng.integers(1, 4, 3000), count=rng.integers(3, size=3000))
    )
    rows["speed"] = rng.normal(50, 9, 3000) + 5 * (rows["y"] == "s0")
    rows["crash"] = pd.Series(rng.integers(400, size=3000)).mask(rng.random(3000) < 0.001)
    rows.loc[2999, ["x0", "count"]] = "late", 2
    return rows


@pytest.fixture(scope="module")
def pieces(table):
    return [table.iloc[start:stop] for start, stop in pairwise(BOUNDS)]


@pytest.fixture(scope="module")
def folder(pieces, tmp_path_factory):
    path = tmp_path_factory.mktemp("pieces")
    for number, piece in enumerate(pieces):
        piece.to_parquet(path / f"{number}.parquet", index=False, row_group_size=500)
    return path


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(params=["parquet", "csv", "dask", "dask files"])
def source(request, table, pieces, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(scanning, "IN_MEMORY_BYTES", 0)
    if request.param == "parquet":
        return folder
    if request.param == "csv":
        for number, piece in enumerate(pieces):
            piece.to_csv(tmp_path / f"{number}.csv", index=False)
        return tmp_path
    request.getfixturevalue("client")
    if request.param == "dask files":
        return bnkit.scan_table(folder, on_dask=True)
    return dd.from_map(lambda number: pieces[number], range(len(pieces)), meta=table.head(0))


def assert_same_network(found, expected):
    assert (found.schema, found.edges) == (expected.schema, expected.edges)
    np.testing.assert_allclose(found.tables, expected.tables, atol=1e-9, rtol=0)


@pytest.mark.parametrize(
    "model",
    [bnkit.TAN(weights="learned", bins="mdl", tol=1e-4), bnkit.AutoClassifier(tol=1e-3)],
    ids=["TAN", "Auto"],
)
def test_classifiers_are_the_same(source, table, model):
    assert not Source.of(source).is_in_memory
    expected = model.fit(table, "y", sample_weight="count").network_, model.predict_proba(table)
    assert_same_network(model.fit(source, "y", sample_weight="count").network_, expected[0])
    np.testing.assert_allclose(model.predict_proba(source), expected[1], atol=1e-9, rtol=0)
    assert "late" in model.network_.states("x0")


def test_rules_and_networks_are_the_same(source, table):
    assert bnkit.mine_rules(source, "y", sample_weight="count") == bnkit.mine_rules(
        table, "y", sample_weight="count"
    )
    assert bnkit.mine_rules(source, min_support=0.05) == bnkit.mine_rules(table, min_support=0.05)
    assert_same_network(
        *(bnkit.learn_network(each, max_parents=2, tol=1e-2) for each in (source, table))
    )
    assert_same_network(
        *(bnkit.fit_network(each, [("x0", "speed")], tol=1e-4) for each in (source, table))
    )


def test_groups_that_span_pieces_have_the_same_design_effects(source, table, monkeypatch):
    def effects(rows):
        rules = bnkit.mine_rules(rows, "y", group="crash", sample_weight="count", max_length=2)
        return rules.to_frame()["design_effect"]

    expected = effects(table)
    monkeypatch.setattr(grouping, "SHARE_BYTES", 100_000)
    np.testing.assert_allclose(effects(source), expected, rtol=1e-9)
    assert expected.max() > 2


def test_states_unseen_on_the_workers_give_one_notice(client, table):
    model = bnkit.NaiveBayes().fit(table.head(2999), "y")
    with pytest.warns(bnkit.BnkitWarning, match="late") as caught:
        model.predict_proba(dd.from_pandas(pd.concat([table] * 2), npartitions=4, sort=False))
    assert len(caught) == 1


def test_killing_a_worker_in_the_middle_of_a_fit_changes_nothing(client, table):
    killed = []

    def topology(statistics):
        if statistics.model is not None and not killed:
            held = client.has_what()
            killed.append(max(held, key=lambda worker: len(held[worker])))
            assert held[killed[0]]
            os.kill(client.run(os.getpid)[killed[0]], 9)
        return tan(statistics)

    model = bnkit.BayesianNetworkClassifier(topology, tol=1e-4).fit(
        dd.from_pandas(table, npartitions=4), "y"
    )
    assert killed[0] not in client.nthreads()
    assert_same_network(model.network_, bnkit.TAN(tol=1e-4).fit(table, "y").network_)


def test_no_rows_reach_the_client(client, table, monkeypatch):
    def received(copies):
        sizes, gather = [], Client.gather

        def counting(self, *arguments, **options):
            result = gather(self, *arguments, **options)
            sizes.append(len(pickle.dumps(result)))
            return result

        frame = dd.from_pandas(
            pd.concat(
                [table.drop(columns=["speed", "crash"]).dropna()] * copies, ignore_index=True
            ),
            npartitions=4,
        )
        with monkeypatch.context() as patch:
            patch.setattr(Client, "gather", counting)
            bnkit.TAN().fit(frame, "y")
        return sum(sizes)

    assert 0 < received(50) < 1.05 * received(1)


def test_the_sample_for_the_decision_trees_stays_on_the_workers(client, table, monkeypatch):
    received, gather = [], Client.gather

    def recording(self, *arguments, **options):
        result = gather(self, *arguments, **options)
        received.append(pickle.dumps(result))
        return result

    monkeypatch.setattr(Client, "gather", recording)
    bnkit.AutoClassifier().fit(dd.from_pandas(table.dropna()[::5], npartitions=2), "y")
    assert any(b"ClassTrees" in own for own in received)
    assert not any(b"Chunk" in own for own in received)


def test_the_commands_give_the_same_on_a_scheduler(client, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, flag in {"here": "", "there": f"--scheduler {client.scheduler.address}"}.items():
        for line in (
            f"fit {folder} --target y --model nb --weight count --out {name}.json",
            f"rules {folder} --target y --out {name}-rules.csv",
            f"predict here.json {folder} --out {name}.csv",
        ):
            with pytest.raises(SystemExit, match="0"):
                main(f"{line} {flag}".split())
    assert_same_network(bnkit.load("there.json").network_, bnkit.load("here.json").network_)
    for suffix in (".csv", "-rules.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(f"there{suffix}"), pd.read_csv(f"here{suffix}"))


@pytest.mark.parametrize("kind", [bnkit.NaiveBayes, bnkit.TAN])
def test_partial_fit_on_complete_rows_equals_one_fit(kind):
    table = (
        random_tan(1, attributes=6, classes=3)
        .sample(900, 0)
        .astype(str)
        .assign(tick=["Y", None, None] * 300)
    )
    table.loc[899, ["x0", "y", "tick"]] = "late", "new class", "N"
    model = kind(missing={"tick": "state"})
    for start, stop in ((0, 30), (30, 500), (500, 900)):
        month = table.iloc[start:stop]
        model.partial_fit(month.drop(columns="y").iloc[:, ::-1], month["y"])
    whole = kind(missing={"tick": "state"}).fit(table, "y")
    assert set(model.network_.edges) == set(whole.network_.edges)
    np.testing.assert_allclose(model.predict_proba(table), whole.predict_proba(table), atol=1e-9)


@pytest.mark.parametrize("options", [{}, {"weights": "learned"}])
def test_a_saved_model_goes_on_learning_from_rows_with_gaps(options, tmp_path):
    truth = random_tan(2, attributes=5)
    table, new = with_gaps(truth.sample(12_000, 0), 0.2, 0), truth.sample(2000, 1)
    bnkit.save(bnkit.TAN(**options).fit(table.head(2000), "y"), tmp_path / "model.json")
    model, whole = bnkit.load(tmp_path / "model.json"), bnkit.TAN(**options).fit(table, "y")

    def distance():
        return np.abs(model.predict_proba(new) - whole.predict_proba(new)).mean()

    before = distance()
    model.partial_fit(table.iloc[2000:], "y")
    assert model.network_.support.rows == 12_000
    assert distance() < before / 3


@pytest.mark.filterwarnings("ignore:States that the model has never seen")
def test_the_auto_classifier_keeps_its_choices_and_learns_the_new_rows(tmp_path):
    table, unseen = bnkit.demo_table(12_000), bnkit.demo_table(8000, seed=1)
    target = "collision_severity"
    bnkit.save(bnkit.AutoClassifier().fit(table.head(1500), target), tmp_path / "model.json")
    model = bnkit.load(tmp_path / "model.json")

    def loss():
        return log_loss(unseen[target].astype(str), model.predict_proba(unseen))

    before, edges = loss(), model.network_.edges
    model.partial_fit(table.iloc[1500:], target)
    assert loss() < before
    assert (model.network_.edges, model.network_.support.rows) == (edges, 12_000)
    shares = table[target].value_counts(normalize=True)
    np.testing.assert_allclose(model.network_.query(target)[shares.index], shares, atol=1e-3)
    means = model.predict_proba(unseen).mean(axis=0)
    np.testing.assert_allclose(means, shares[model.classes_], rtol=0.15)

    model.partial_fit(table.head(3000).assign(**{target: "Damage only"}), target)
    means = pd.Series(model.predict_proba(unseen).mean(axis=0), model.classes_)
    assert means["Damage only"] == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize("kind", [bnkit.WeightedNaiveBayes, bnkit.AutoClassifier])
def test_learned_weights_stay_calibrated_when_further_rows_come_class_by_class(kind):
    table = random_tan(4, attributes=6, classes=3).sample(9000, 0)
    model = kind().fit(table.head(3000), "y")
    for _, rows in table.iloc[3000:].groupby("y"):
        model.partial_fit(rows, "y")
    shares = table["y"].value_counts(normalize=True)[model.classes_]
    np.testing.assert_allclose(model.predict_proba(table).mean(axis=0), shares, atol=0.03)


@pytest.mark.parametrize("kind", [bnkit.WeightedNaiveBayes, bnkit.AutoClassifier])
@pytest.mark.parametrize("labels", [[], [None, None], ["unheard of"]])
def test_a_few_odd_rows_leave_learned_weights_as_they_were(kind, labels):
    table = random_tan(4, attributes=6, classes=3).sample(3000, 0)
    X, model = table.drop(columns="y"), kind().fit(table, "y")
    before = model.predict_proba(X)
    model.partial_fit(X.head(len(labels)), labels)
    assert np.abs(model.predict_proba(X)[:, :3] - before).mean() < 0.002


def export(cell='"a, b"', mark="", ending="\n"):
    rows = [f"{at},{cell if at % 3 else 'é'},{at % 5}" if at % 50 else ",," for at in range(1, 901)]
    lines = ["Collisions by road", "", "id,road,lanes", *rows, "", "Source: simulated"]
    return mark + ending.join(lines) + ending


@pytest.mark.filterwarnings("ignore::bnkit.BnkitWarning")
@pytest.mark.parametrize(
    ("text", "encoding", "is_cut"),
    [
        (export(), "utf-8", True),
        (export(mark="\ufeff", ending="\r\n"), "utf-8", True),
        (export(), "cp1252", True),
        (export('5" pipe'), "utf-8", True),
        (export('"one\n1,2,3\n4,5,6\nfour"'), "utf-8", False),
        (export(), "utf-16", False),
    ],
    ids=["plain", "Windows", "legacy", "inches", "line breaks", "UTF-16"],
)
def test_a_large_csv_file_is_read_in_spans_to_the_same_table(
    tmp_path, monkeypatch, client, text, encoding, is_cut
):
    (path := tmp_path / "large.csv").write_bytes(text.encode(encoding))
    whole = bnkit.read_table(path)
    monkeypatch.setattr(spans, "SPAN_BYTES", 1500)
    with pytest.warns(bnkit.BnkitWarning, match=f"from line {text.count(chr(10))} "):
        pd.testing.assert_frame_equal(bnkit.read_table(path), whole)
    on_dask = bnkit.scan_table(path, on_dask=True)
    assert (len(on_dask.lengths) > 4, on_dask.length) == (is_cut, len(whole))


def test_a_fault_in_a_later_span_names_its_own_line(tmp_path, monkeypatch):
    (path := tmp_path / "large.csv").write_text(export().replace("\n701,", "\n701,too,many,"))
    monkeypatch.setattr(spans, "SPAN_BYTES", 1500)
    with pytest.raises(bnkit.BnkitError, match="Line 704 "):
        bnkit.read_table(path)


@pytest.mark.parametrize("where", [{}, {"speed_limit": {"min": 30}}])
def test_analyze_takes_a_sample_of_a_table_too_large_for_memory(tmp_path, monkeypatch, where):
    table = bnkit.demo_table(12_000)
    table.to_csv(path := tmp_path / "large.csv", index=False)
    monkeypatch.setattr(scanning, "IN_MEMORY_BYTES", 0)
    monkeypatch.setattr(study, "MOST_CELLS", 50_000)
    found = bnkit.analyze(path, "collision_severity", study={"where": where})
    rows = len(bnkit.apply_study(table, {"where": where}))
    assert 3000 <= len(found.audit.table) <= 4200
    assert found.notes[0].startswith(f"Of the table's {rows:,} rows, {len(found.audit.table):,} ")
    assert found.class_counts.sum() == len(found.audit.table)


def test_analyze_thins_a_folder_of_small_files_too(tmp_path, monkeypatch):
    table = bnkit.demo_table(12_000)
    for start in range(0, len(table), 200):
        table[start : start + 200].to_parquet(tmp_path / f"{start:05}.parquet")
    monkeypatch.setattr(scanning, "IN_MEMORY_BYTES", 0)
    monkeypatch.setattr(study, "MOST_CELLS", 50_000)
    assert 3000 <= len(bnkit.analyze(tmp_path, "collision_severity").audit.table) <= 4200
