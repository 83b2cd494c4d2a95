"""Each peer at its best: given its own input form, which is prepared outside the timing."""

import shutil
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import bnkit
from benchmarks.timing import Timed, timed

CHECKED = 1000  # rows whose probabilities are compared


def is_installed(peer: str) -> bool:
    if peer != "R bnlearn":
        return (
            find_spec({"pyfim": "fim", "scikit-learn": "sklearn"}.get(peer, peer.lower()))
            is not None
        )
    command = ["Rscript", "-e", "library(bnlearn)"]
    return (
        bool(shutil.which("Rscript"))
        and not subprocess.run(command, capture_output=True).returncode
    )


def codes_of(table: pd.DataFrame) -> np.ndarray:
    return np.column_stack([table[name].astype("category").cat.codes for name in table]).astype(
        np.int32
    )


def bnlearn(job: str, table: pd.DataFrame, network: Path | None = None) -> Timed:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "names.txt").write_text("\n".join(table.columns) + "\n")
        codes_of(table).T.tofile(Path(folder, "codes.bin"))
        if network:
            shutil.copy(network, Path(folder, "network.bif"))
        subprocess.run(["Rscript", Path(__file__).with_name("bnlearn.R"), job, folder], check=True)
        seconds, *answer = np.fromfile(Path(folder, "answer.bin"))
    return Timed(seconds, np.array(answer))


def pomegranate(job: str, table: pd.DataFrame) -> Timed:
    import torch
    from pomegranate.bayes_classifier import BayesClassifier
    from pomegranate.distributions import Categorical

    codes = codes_of(table)
    X, y = torch.from_numpy(codes[:, 1:].copy()), torch.from_numpy(codes[:, 0].copy())
    states = int(codes[:, 1:].max()) + 1

    def fit() -> Any:
        classes = [Categorical(n_categories=states, check_data=False) for _ in range(y.max() + 1)]
        return BayesClassifier(classes, check_data=False).fit(X, y)

    model = fit()
    seconds = timed(fit if job == "fit" else lambda: model.predict_proba(X)).seconds
    return Timed(seconds, model.predict_proba(X[:CHECKED]).numpy())


def scikit_learn(job: str, X: pd.DataFrame, y: pd.Series) -> Timed:
    from sklearn.naive_bayes import CategoricalNB
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OrdinalEncoder

    model = make_pipeline(OrdinalEncoder(dtype=np.int64), CategoricalNB())
    if job != "fit":
        model.fit(X, y)
    seconds = timed(lambda: model.fit(X, y) if job == "fit" else model.predict_proba(X)).seconds
    return Timed(seconds, model.predict_proba(X[:CHECKED]))


def pyfim(table: pd.DataFrame, support: float, length: int) -> Timed:
    """The quicker of its two searches. The answer is the number of rules, and their total count."""
    import fim

    codes = codes_of(table)
    baskets = (codes + np.cumsum([0, *codes.max(axis=0)[:-1] + 1])).tolist()
    appear = {None: "a"} | dict.fromkeys(range(codes[:, 0].max() + 1), "c")
    options = {
        "target": "r",
        "supp": -int(np.ceil(support * len(table))),
        "conf": 1,
        "zmin": 2,
        "zmax": length + 1,
    }
    runs = [
        timed(lambda search=search: search(baskets, report="a", mode="o", appear=appear, **options))
        for search in (fim.eclat, fim.fpgrowth)
    ]
    seconds, rules = min(runs, key=lambda run: run.seconds)
    return Timed(seconds, [len(rules), sum(rule[2] for rule in rules)])


def as_pyagrum(network: bnkit.BayesianNetwork) -> Any:
    import pyagrum as gum

    result = gum.BayesNet()
    for variable in network.schema:
        result.add(gum.LabelizedVariable(variable.name, "", list(map(str, variable.states))))
    for cpt in network.cpts:
        for parent in reversed(cpt.parents):
            result.addArc(parent.name, cpt.child.name)
        result.cpt(cpt.child.name).fillWith(cpt.values.ravel().tolist())
    return result


def pyagrum_posteriors(
    network: bnkit.BayesianNetwork, table: pd.DataFrame, targets: list[str]
) -> Timed:
    """One engine is reused across the rows, whose evidence is made ready as state numbers."""
    import pyagrum as gum

    model = as_pyagrum(network)
    rows = [
        {name: code for name, code in zip(table, row) if code >= 0}
        for row in codes_of(table).tolist()
    ]

    def run(kind: Any) -> Timed:
        engine = kind(model)
        engine.setNumberOfThreads(1)
        engine.setTargets(set(targets))

        def posteriors(evidence: dict[str, int]) -> list[Any]:
            engine.setEvidence(evidence)
            engine.makeInference()
            return [engine.posterior(name).toarray() for name in targets]

        seconds, answer = timed(lambda: [posteriors(row) for row in rows])
        return Timed(seconds, np.array([np.concatenate(row) for row in answer]))

    return min(
        map(run, (gum.ShaferShenoyInference, gum.LazyPropagation)), key=lambda run: run.seconds
    )


def pyagrum_em(network: bnkit.BayesianNetwork, table: pd.DataFrame) -> tuple[Timed, int]:
    """Parameters only, to convergence. Gives the table's log-likelihood, and the iterations."""
    import pyagrum as gum

    model = as_pyagrum(network)
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := f"{folder}/table.csv", index=False, na_rep="?")
        learner = gum.BNLearner(path, model, ["?"])
        learner.useSmoothingPrior(1)
        learner.useEM(1e-4)
        seconds, fitted = timed(lambda: learner.learnParameters(model.dag()))
    cpts = []
    for cpt in network.cpts:
        names = [variable.name for variable in (cpt.child, *reversed(cpt.parents))]
        cpts.append(
            bnkit.CPT(
                cpt.child, cpt.parents, fitted.cpt(cpt.child.name).reorganize(names).toarray()
            )
        )
    return Timed(
        seconds, bnkit.BayesianNetwork.from_cpts(cpts).log_likelihood(table)
    ), learner.EMnbrIterations()
