"""Five published classifiers, each written with public names alone, on simulated crashes."""

from itertools import combinations
from typing import Any

import networkx
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

import bnkit

TARGET = "collision_severity"


def bsej(statistics: bnkit.ClassStatistics) -> bnkit.DAG:
    """Backward sequential elimination and joining, judged here by held-out log loss.

    Pazzani (1996), Searching for dependencies in Bayesian classifiers. Attributes that are joined
    into one are a clique.
    """
    target = statistics.variables[0]

    def graph(groups: list[list[str]]) -> bnkit.DAG:
        arcs = [arc for group in groups for arc in combinations([target, *group], 2)]
        return bnkit.DAG(arcs, [target])

    groups = [[name] for name in statistics.attributes]
    while True:
        dropped = [[[a for a in g if a != name] for g in groups] for g in groups for name in g]
        pairs = combinations(filter(None, groups), 2)
        joined = [[a + b, *(g for g in groups if g not in (a, b))] for a, b in pairs]
        candidates = [groups, *dropped, *joined]
        best = int(np.argmin(statistics.held_out_losses(map(graph, candidates))))
        if best == 0:
            return graph(groups)
        groups = candidates[best]


def multinet_tan(statistics: bnkit.ClassStatistics) -> bnkit.Multinet:
    """A Chow-Liu tree for each class.

    Friedman, Geiger and Goldszmidt (1997), Bayesian network classifiers.
    """
    trees = {}
    for label in statistics.states(statistics.variables[0]):
        shared = statistics.of_class(label).conditional_mutual_information()
        tree = networkx.maximum_spanning_tree(networkx.from_pandas_adjacency(shared + 1))
        arcs = networkx.bfs_edges(tree, statistics.attributes[0])
        trees[label] = {child: [parent] for parent, child in arcs}
    return bnkit.Multinet(trees)


def latent_class(statistics: bnkit.ClassStatistics) -> bnkit.DAG:
    """The class is the parent of a hidden kind, and the attributes depend on that kind alone.

    Kontkanen, Myllymäki and Tirri (1996), Constructing Bayesian finite mixture models by the EM
    algorithm.
    """
    (kind,) = statistics.hidden
    children = [(kind, name) for name in statistics.attributes]
    return bnkit.DAG([(statistics.variables[0], kind), *children])


def weighted_aode(statistics: bnkit.ClassStatistics) -> bnkit.WeightedGraphs:
    """Each member counts by what its one parent tells about the class.

    Jiang and Zhang (2006), Weightily averaged one-dependence estimators.
    """
    information = statistics.mutual_information()
    names = list(information.index)
    graphs = [{child: [parent] for child in names if child != parent} for parent in names]
    return bnkit.WeightedGraphs(graphs, information)


class HiddenNaiveBayes(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Each attribute's factor is a mean of its tables given each of the others.

    Jiang, Zhang and Cai (2009), A novel Bayes model: hidden naive Bayes. Every attribute depends on
    every other, so this is no DAG but an estimator of its own. Here a gap is one more state.
    """

    def fit(self, X: pd.DataFrame, y: Any) -> "HiddenNaiveBayes":
        def pairs(statistics: bnkit.ClassStatistics) -> list[dict[str, list[str]]]:
            self.shared_, names = statistics.conditional_mutual_information(), statistics.attributes
            return [{child: [parent] for child in names if child != parent} for parent in names]

        self.network_ = bnkit.BayesianNetworkClassifier(pairs, missing="state").fit(X, y).network_
        self.classes_ = np.array(self.network_.schema[0].states)
        return self

    def predict_proba(self, X: pd.DataFrame) -> Any:
        codes = {v.name: v.encode(X[v.name].to_numpy()) for v in self.network_.schema[1:]}
        scores = np.tile(self.network_.query(self.network_.variables[0]), (len(X), 1))
        for child, shared in self.shared_.items():
            factor = np.full(scores.shape, 1e-300)  # so an unseen state favours no class
            for parent, member in zip(shared.index, self.network_.members):
                if parent != child:
                    table = member.cpts[member.variables.index(str(child))].values
                    rows = np.flatnonzero((codes[parent] >= 0) & (codes[str(child)] >= 0))
                    cells = table[:, codes[parent][rows], codes[str(child)][rows]]
                    factor[rows] += shared[parent] * cells.T
            scores *= factor / factor.sum(axis=1, keepdims=True)
        return scores / scores.sum(axis=1, keepdims=True)

    def predict(self, X: pd.DataFrame) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


MODELS = {
    "naive Bayes": bnkit.NaiveBayes(),
    "BSEJ": bnkit.BayesianNetworkClassifier(bsej, structural_em=False),
    "multinet TAN": bnkit.BayesianNetworkClassifier(multinet_tan, structural_em=False),
    "latent class": bnkit.BayesianNetworkClassifier(latent_class, hidden={"kind": 8}, tol=1e-4),
    "weighted AODE": bnkit.BayesianNetworkClassifier(weighted_aode, structural_em=False),
    "hidden naive Bayes": HiddenNaiveBayes(),
}

if __name__ == "__main__":
    print("These rows are simulated. They are no real crashes.")
    print(bnkit.evaluate(MODELS, bnkit.demo_table(6000), TARGET, folds=3))
