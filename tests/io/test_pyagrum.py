"""pyAgrum as an independent reader, writer and inference engine."""

import gzip
import re
import warnings

import numpy as np
import pyagrum
import pytest

import bnkit
from tests.io.samples import ROAD, SUFFIXES, awkward_network, network_over

REAL = """
bif/agrum_alarm.bif bif/agrum_asia.bif bif/agrum_hailfinder.bif
bnlearn/alarm.bif bnlearn/andes.bif bnlearn/asia.bif bnlearn/cancer.bif bnlearn/child.bif
bnlearn/hailfinder.bif bnlearn/hepar2.bif bnlearn/pathfinder.bif.gz bnlearn/pigs.bif
bnlearn/sachs.bif bnlearn/water.bif.gz net/agrum_alarm.net net/agrum_test1.net net/amidst_asia.net
xdsl/bayesnetsjl_sample_bn.xdsl xmlbif/agrum_BN_with_name.bifxml xmlbif/agrum_alarm.bifxml
xmlbif/agrum_dog.bifxml xmlbif/agrum_insurance.bifxml
"""
THEIR_SUFFIXES = [suffix.replace("xmlbif", "bifxml") for suffix in SUFFIXES if suffix != ".dsc"]


def read_by_pyagrum(path, folder):
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if path.name == "child.bif":  # pyAgrum takes no state like `<7.5`; states are compared by order
        odd = rb"(?<=[ (])(?:[<>]=?[\d.]+|\d+[-+][\w]*|Asy/\w+)"
        content = re.sub(odd, lambda state: b"s" + state[0].hex().encode(), content)
    copy = folder / path.name.removesuffix(".gz")
    copy.write_bytes(content)
    theirs = pyagrum.loadBN(str(copy))
    for node in theirs.nodes():
        theirs.cpt(node).normalizeAsCPT()
    return theirs


@pytest.mark.parametrize("name", REAL.split())
def test_marginals_on_real_networks_agree_under_random_evidence(data, tmp_path, name):
    with warnings.catch_warnings(action="ignore", category=bnkit.BnkitWarning):
        ours = bnkit.load(data / "networks" / name)
    engine = pyagrum.LazyPropagation(read_by_pyagrum(data / "networks" / name, tmp_path))
    engine.setNumberOfThreads(1)
    rng = np.random.default_rng(0)
    for share, row in zip((0.1, 0.3), ours.sample(2, seed=0).to_dict("records")):
        evidence = {variable: state for variable, state in row.items() if rng.random() < share}
        engine.setEvidence({v: ours.states(v).index(state) for v, state in evidence.items()})
        for variable, belief in ours.beliefs(evidence).items():
            assert np.abs(belief.to_numpy() - engine.posterior(variable).toarray()).max() < 1e-6


@pytest.mark.parametrize("suffix", THEIR_SUFFIXES)
def test_pyagrum_reads_what_we_write(tmp_path, suffix):
    ours = awkward_network()
    if suffix == ".xdsl":  # pyAgrum reads two parents in the opposite order to GeNIe
        ours = network_over(ours.schema, [(), (0,), (1,), ()])
    bnkit.save(ours, tmp_path / f"ours{suffix}")
    theirs = pyagrum.loadBN(str(tmp_path / f"ours{suffix}"))
    for node, cpt in enumerate(ours.cpts):
        family = [ours.position(member.name) for member in (cpt.child, *cpt.parents[::-1])]
        table = theirs.cpt(node).reorganize([theirs.variable(v).name() for v in family])
        assert table.toarray() == pytest.approx(cpt.values, abs=1e-7)


@pytest.mark.parametrize("suffix", THEIR_SUFFIXES)
def test_we_read_what_pyagrum_writes(tmp_path, suffix):
    bnkit.save(ROAD, tmp_path / "ours.bif")
    pyagrum.saveBN(pyagrum.loadBN(str(tmp_path / "ours.bif")), str(tmp_path / f"theirs{suffix}"))
    network = bnkit.load(tmp_path / f"theirs{suffix}")
    joint = ROAD.query(ROAD.variables).to_dict()
    assert network.query(ROAD.variables).to_dict() == pytest.approx(joint, abs=1e-6)
