import numpy as np
import pytest
from pgmpy import readwrite
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

import bnkit
from bnkit import BnkitError
from tests.io.samples import ROAD, awkward_network, typed

FORMATS = {".bif": "BIF", ".net": "NET", ".xmlbif": "XMLBIF", ".xdsl": "XDSL"}


def test_pgmpy_answers_as_we_do():
    model = bnkit.to_pgmpy(ROAD)
    assert model.check_model()
    answer = VariableElimination(model).query(["road"], {"crash": "yes", "light": "dark"})
    assert answer.values == pytest.approx(np.array([0.2, 0.125, 0.15]) / 0.475)


def test_labels_cuts_and_lone_variables_come_back():
    network = awkward_network()
    returned = bnkit.from_pgmpy(bnkit.to_pgmpy(network))
    assert (returned, typed(returned)) == (network, typed(network))


def pair(parent_states):
    model = DiscreteBayesianNetwork([("a", "b")])
    names = {"a": parent_states, "b": [0, 1]}
    model.add_cpds(
        TabularCPD("a", 2, [[0.5], [0.5]], state_names={"a": ["x", "y"]}),
        TabularCPD("b", 2, [[0.1, 0.7], [0.9, 0.3]], ["a"], [2], state_names=names),
    )
    return model


def test_a_parents_states_are_matched_by_label():
    assert bnkit.from_pgmpy(pair(["y", "x"])).cpt("b")[0].to_dict() == {"x": 0.7, "y": 0.1}


def test_an_inconsistent_model_is_refused_by_name():
    with pytest.raises(BnkitError, match="'b' gives 'a' the states 'x', 'z'"):
        bnkit.from_pgmpy(pair(["x", "z"]))
    with pytest.raises(BnkitError, match="'a' has no TabularCPD"):
        bnkit.from_pgmpy(DiscreteBayesianNetwork([("a", "b")]))
    with pytest.raises(TypeError, match="not a BayesianNetwork"):
        bnkit.from_pgmpy(ROAD)


@pytest.mark.parametrize("suffix", FORMATS)
def test_pgmpy_reads_what_we_write(tmp_path, suffix):
    network, path = awkward_network(), tmp_path / f"ours{suffix}"
    bnkit.save(network, path)
    model = getattr(readwrite, f"{FORMATS[suffix]}Reader")(str(path)).get_model()
    theirs = sorted(repr(cpt.values.tolist()) for cpt in bnkit.from_pgmpy(model).cpts)
    assert theirs == sorted(repr(cpt.values.tolist()) for cpt in network.cpts)


@pytest.mark.parametrize("suffix", FORMATS)
def test_we_read_what_pgmpy_writes(tmp_path, suffix):
    writer = getattr(readwrite, f"{FORMATS[suffix]}Writer")(bnkit.to_pgmpy(ROAD))
    writer.write(str(tmp_path / f"theirs{suffix}"))
    network = bnkit.load(tmp_path / f"theirs{suffix}")
    assert all(network.cpt(name).equals(ROAD.cpt(name)) for name in ROAD.variables)
