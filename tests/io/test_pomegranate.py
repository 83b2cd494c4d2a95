import sys

import numpy as np
import pytest

import bnkit
from bnkit import BnkitError
from tests.io.samples import ROAD, awkward_network, typed
from tests.oracles import full_joint


@pytest.fixture
def library():
    return pytest.importorskip("pomegranate.bayesian_network")


def test_pomegranate_gives_every_full_row_our_probability(library):
    network = awkward_network()
    joint = full_joint(network)
    rows = np.indices(joint.shape).reshape(joint.ndim, -1).T
    probabilities = bnkit.to_pomegranate(network).probability(rows).numpy()
    assert probabilities == pytest.approx(joint.ravel(), rel=1e-5)


def test_pomegranate_can_infer_and_sample_with_our_tables(library):
    import torch

    model, row = bnkit.to_pomegranate(ROAD), torch.tensor([[1, -1, 0]])
    posterior = model.predict_proba(torch.masked.MaskedTensor(row, row >= 0))[1][0]
    assert posterior.numpy() == pytest.approx(np.array([0.2, 0.125, 0.15]) / 0.475, abs=1e-5)
    assert model.sample(3).shape == (3, 3)


def test_labels_cuts_and_lone_variables_come_back(library):
    network = awkward_network()
    returned = bnkit.from_pomegranate(bnkit.to_pomegranate(network))
    assert (returned, typed(returned)) == (network, typed(network))


def test_a_model_fitted_by_pomegranate_is_numbered_or_takes_labels(library):
    rows = np.column_stack([column.cat.codes for _, column in ROAD.sample(500, 0).items()])
    model = library.BayesianNetwork(structure=[(), (), (1, 0)]).fit(rows.astype(int))
    share = (rows[(rows[:, 0] == 1) & (rows[:, 1] == 0), 2] == 0).mean()
    numbered = bnkit.from_pomegranate(model)
    assert numbered.query("x2", {"x0": 1, "x1": 0})[0] == pytest.approx(share)
    named = bnkit.from_pomegranate(model, {name: ROAD.states(name) for name in ROAD.variables})
    assert named.query("crash", {"light": "dark", "road": "dry"})["yes"] == pytest.approx(share)
    with pytest.raises(BnkitError, match=r"\[2, 3, 2\] states, but the labels give \[2\]"):
        bnkit.from_pomegranate(model, {"light": ["day", "dark"]})


def test_an_unfitted_model_is_refused(library):
    with pytest.raises(BnkitError, match="fit it first"):
        bnkit.from_pomegranate(library.BayesianNetwork())


def test_without_pomegranate_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pomegranate.bayesian_network", None)
    with pytest.raises(BnkitError, match=r"pip install 'bnkit\[pomegranate\]'"):
        bnkit.to_pomegranate(ROAD)
