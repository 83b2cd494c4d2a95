"""bnkit and its peers side by side, with their answers checked against each other."""

import argparse
import json
import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import bnkit
from benchmarks import peers
from benchmarks.peers import CHECKED
from benchmarks.simulated import random_tan, sized, with_gaps
from benchmarks.tables import data_folder, task
from benchmarks.timing import Timed, duration, timed, with_checkout


class Job(NamedTuple):
    name: str
    ours: Timed
    rivals: dict[str, Callable[[], Timed]]
    agree: Callable[[Any, Any], bool] = partial(np.allclose, atol=1e-6, rtol=0)


def close(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Within what the peers' different smoothing explains."""
    return bool(np.abs(ours.ravel() - theirs.ravel()).mean() < 0.01)


def real_table() -> pd.DataFrame:
    gb = task("gb")
    return pd.concat([gb.y.rename("y"), gb.X], axis=1).astype("category")


def classifiers() -> Iterator[Job]:
    for size in ("L", "S", "GB"):
        table = real_table() if size == "GB" else sized(size)
        X, y = table.drop(columns="y"), table["y"]
        for name, kind, short in (
            ("naive Bayes", bnkit.NaiveBayes, "naive"),
            ("TAN", bnkit.TAN, "tan"),
        ):
            model = kind().fit(X, y)
            answer = model.predict_proba(X[:CHECKED])
            for job, call in (
                ("fit", partial(model.fit, X, y)),
                ("predict", partial(model.predict_proba, X)),
            ):
                rivals = {"R bnlearn": partial(peers.bnlearn, f"{job}_{short}", table)}
                if short == "naive":
                    rivals["pomegranate"] = partial(peers.pomegranate, job, table)
                yield Job(
                    f"{name} {job}, {size}",
                    Timed(timed(call).seconds, answer),
                    rivals,
                    close,
                )


def strings() -> Iterator[Job]:
    table = sized("L").astype("str")
    X, y = table.drop(columns="y"), table["y"]
    model, objects = bnkit.NaiveBayes().fit(X, y), X.astype(object)  # scikit-learn's quicker form
    for job, call in (
        ("fit", partial(model.fit, X, y)),
        ("predict", partial(model.predict_proba, X)),
    ):
        ours = Timed(timed(call).seconds, model.predict_proba(X[:CHECKED]))
        rivals = {"scikit-learn": partial(peers.scikit_learn, job, objects, y)}
        yield Job(f"naive Bayes {job} from strings, L", ours, rivals, close)


def em_iterations(fit: Callable[[], Any]) -> int:
    logger, records = logging.getLogger("bnkit"), BufferingHandler(10**6)
    logger.addHandler(records)
    logger.setLevel(logging.DEBUG)
    fit()
    logger.setLevel(logging.NOTSET)
    logger.removeHandler(records)
    return sum(record.msg.startswith("EM iteration") for record in records.buffer)


def gaps() -> Iterator[Job]:
    small, medium = (with_gaps(sized(size), 0.2) for size in "SM")
    shape = random_tan(12)
    if peers.is_installed("pyAgrum"):
        theirs, iterations = peers.pyagrum_em(shape, small)
        score = bnkit.fit_network(small, shape.edges).log_likelihood(small)
        agree = partial(np.isclose, rtol=1e-4)
        for size, table, edges in (("S", small, shape.edges), ("M", medium, random_tan(20).edges)):
            fit = partial(bnkit.fit_network, table, edges)
            each = Timed(theirs.seconds / iterations / len(small), theirs.answer)
            ours = Timed(timed(fit).seconds / em_iterations(fit) / len(table), score)
            yield Job(
                f"one EM iteration for a row, {size} (peer on S)",
                ours,
                {"pyAgrum": lambda each=each: each},
                agree,
            )
        ours = Timed(timed(partial(bnkit.TAN().fit, medium, "y")).seconds, score)
        yield Job(
            "structural EM on M, against parameter EM on S",
            ours,
            {"pyAgrum": lambda: theirs},
            agree,
        )

    model, X = bnkit.TAN().fit(sized("M"), "y"), medium.drop(columns="y")
    seconds, answer = timed(partial(model.predict_proba, X))

    def rival() -> Timed:
        seconds, answer = peers.pyagrum_posteriors(model.network_, X[:CHECKED], ["y"])
        return Timed(seconds / CHECKED, answer)

    yield Job(
        "exact predict for a row, 20% missing, M",
        Timed(seconds / len(X), answer[:CHECKED]),
        {"pyAgrum": rival},
    )


def rules() -> Iterator[Job]:
    for size, support in (("M", 0.01), ("M", 0.001), ("S", 0.01), ("GB", 0.001)):
        table = real_table() if size == "GB" else sized(size)
        seconds, found = timed(
            partial(bnkit.mine_rules, table, "y", min_support=support, min_lift=None, max_length=4)
        )
        ours, rivals = (
            Timed(seconds, [len(found), found.found.counts.sum()]),
            {"pyfim": partial(peers.pyfim, table, support, 4)},
        )
        yield Job(f"{len(found):,} class rules, {size}, support {support}", ours, rivals)


def networks() -> Iterator[Job]:
    folder = data_folder() / "networks/bnlearn"
    for name in ("alarm", "hepar2", "andes"):
        network = bnkit.load(folder / f"{name}.bif")
        table = with_gaps(network.sample(1000, 0), 0.8)
        seconds, answer = timed(partial(network.posteriors, table))
        rivals = {"pyAgrum": partial(peers.pyagrum_posteriors, network, table, network.variables)}
        yield Job(
            f"all marginals for 1,000 rows, {name}",
            Timed(seconds, np.hstack(list(answer.values()))),
            rivals,
        )

    alarm = bnkit.load(folder / "alarm.bif")
    rows = alarm.sample(20_000, 0)
    cases = with_gaps(rows.drop(columns="HYPOVOLEMIA")[:200], 0.8)
    findings = [row.dropna().to_dict() for _, row in cases.iterrows()]
    seconds, answer = timed(lambda: [alarm.query("HYPOVOLEMIA", evidence) for evidence in findings])
    rivals = {"pyAgrum": partial(peers.pyagrum_posteriors, alarm, cases, ["HYPOVOLEMIA"])}
    yield Job("200 single queries, alarm", Timed(seconds, np.array(answer)), rivals)

    seconds, sample = timed(partial(alarm.sample, 100_000, 0))
    shares = np.concatenate(
        [sample[name].value_counts(normalize=True, sort=False) for name in sample]
    )
    rivals = {"R bnlearn": partial(peers.bnlearn, "sample", rows, folder / "alarm.bif")}
    yield Job(
        "sample 100,000 rows, alarm",
        Timed(seconds, shares),
        rivals,
        partial(np.allclose, atol=0.01),
    )

    seconds, learned = timed(partial(bnkit.learn_network, rows, alpha=0, method="tabu"))
    bic = learned.log_likelihood(rows) - learned.free_parameters * np.log(len(rows)) / 2
    rivals = {"R bnlearn": partial(peers.bnlearn, "hill_climb", rows)}
    yield Job(
        "hill climbing to as good a BIC, 20,000 alarm rows",
        Timed(seconds, bic),
        rivals,
        lambda ours, theirs: ours >= theirs[0] - 1e-6,
    )


GROUPS = {group.__name__: group for group in (classifiers, strings, gaps, rules, networks)}


def cells(job: Job) -> list[str]:
    """A row of the table, against the fastest peer that is installed."""
    results = {name: run() for name, run in job.rivals.items() if peers.is_installed(name)}
    if not results:
        return [job.name, duration(job.ours.seconds), f"needs {' or '.join(job.rivals)}", "", ""]
    for name, result in results.items():
        if not job.agree(job.ours.answer, result.answer):
            sys.exit(f"{job.name}: {name} gives {result.answer}, and bnkit {job.ours.answer}")
    name, best = min(results.items(), key=lambda entry: entry[1].seconds)
    ratio = f"{best.seconds / job.ours.seconds:,.1f}x"
    return [job.name, duration(job.ours.seconds), name, duration(best.seconds), ratio]


def print_own_times(group: str) -> None:
    print(json.dumps({job.name: duration(job.ours.seconds) for job in GROUPS[group]()}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=GROUPS, help=f"of {', '.join(GROUPS)}")
    parser.add_argument("--earlier", type=Path, help="a checkout of the version to compare with")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print(
        "| job | bnkit | fastest peer | its time | ratio | earlier |", "| --- " * 6 + "|", sep="\n"
    )
    for group in arguments.groups:
        earlier = {}
        if arguments.earlier:
            done = with_checkout(arguments.earlier, "speed", f"print_own_times({group!r})")
            earlier = json.loads(done.stdout or sys.exit(done.stderr))
        for job in GROUPS[group]():
            print("|", " | ".join([*cells(job), earlier.get(job.name, "")]), "|", flush=True)


if __name__ == "__main__":
    main()
