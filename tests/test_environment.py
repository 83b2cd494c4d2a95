"""bnkit in other people's processes: threads, forks, locales, full disks and interrupts."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import bnkit
from tests.oracles import random_tan, with_gaps

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX processes")


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, check=False)


def answers(_=None):
    table = with_gaps(random_tan(0).sample(70_000, 0), 0.1, 0)
    weights = np.random.default_rng(0).random(len(table))
    model = bnkit.TAN(weights="learned").fit(table, "y", sample_weight=weights)
    rules = bnkit.mine_rules(table, "y", sample_weight=weights)
    return (
        model.predict_proba(table).sum(axis=0).tolist(),
        model.history_,
        float(rules.found.counts.sum()),
    )


def test_results_do_not_depend_on_the_number_of_threads():
    code = "from tests.test_environment import answers; print(answers())"
    assert {python(code, BNKIT_THREADS=count).stdout.decode().strip() for count in "15"} == {
        str(answers())
    }


def test_callers_own_threads_share_a_model_safely():
    network = random_tan(1, attributes=8)
    table = with_gaps(network.sample(5000, 0), 0.4, 0)
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(network.log_likelihood, [table] * 24)) == {
            network.log_likelihood(table)
        }
        assert list(pool.map(answers, range(3))) == [answers()] * 3


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_it_works_after_a_fork():
    expected = answers()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(answers).get(timeout=120) == expected


def test_kernels_run_where_no_cache_can_be_written():
    code = "import bnkit; print(bnkit.fit_network({'x': [1, 2, 2]}, [], alpha=0).cpt('x')[2][0])"
    outcome = python(
        code, NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator", NUMBA_CACHE_DIR=""
    )
    assert float(outcome.stdout) == pytest.approx(2 / 3)
    assert outcome.stderr.count(b"Compiling") == 1


@posix
def test_a_second_process_compiles_ahead_for_the_first_and_ends_with_it(tmp_path):
    code = """
import os, pathlib, time, bnkit
from bnkit.analysis.compiling import compiling_ahead
from bnkit.kernels.propagation import propagate
with compiling_ahead():
    network = bnkit.make_network([("a", "b")], {"a": [0.5, 0.5], "b": [[0.9, 0.1], [0.3, 0.7]]})
    while not list(pathlib.Path(os.environ["NUMBA_CACHE_DIR"]).glob("*/*.propagate*.nbc")):
        assert not os.waitpid(-1, os.WNOHANG)[0]
        time.sleep(0.1)
    print(round(network.query("b")[1], 2), len(propagate.stats.cache_misses))
os.wait()
"""
    outcome = python(code, NUMBA_CACHE_DIR=str(tmp_path), BNKIT_THREADS="2")
    assert outcome.stdout.split() == [b"0.4", b"0"]
    assert b"ChildProcessError" in outcome.stderr


def test_light_work_imports_nothing_heavy(crashes, tmp_path):
    crashes.to_csv(tmp_path / "t.csv", index=False)
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    code += "; import bnkit.__main__"
    assert not {b"pandas", b"numpy", b"numba"} & set(python(code, "--help").stderr.split())
    table, model = tmp_path / "t.csv", tmp_path / "model.json"
    for arguments in (
        ("rules", table, "--target", "sev"),
        ("fit", table, "--target", "sev", "--out", model),
        ("predict", model, table),
        ("query", model, "sev"),
    ):
        imported = set(python(code, *arguments).stderr.split())
        assert b"numba" in imported
        assert not {b"pgmpy", b"matplotlib"} & imported
        assert arguments[0] != "rules" or not {b"sklearn", b"scipy.stats"} & imported


def test_an_ascii_locale_garbles_nothing(crashes, tmp_path):
    crashes.replace({"dark": "夜", "serious": "严重"}).to_csv(tmp_path / "t.csv", index=False)
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    arguments = (
        "import bnkit.__main__",
        "analyze",
        tmp_path / "t.csv",
        "--target",
        "sev",
        "--out",
        tmp_path,
    )
    assert python(*arguments, **ascii_only).returncode == 0
    assert bnkit.load(tmp_path / "model.json").network_.states("light") == ["day", "夜"]
    assert (
        "light = 夜,sev = 严重"
        in python(arguments[0], "rules", *arguments[2:5], **ascii_only).stdout.decode()
    )


@posix
def test_a_full_disk_leaves_the_earlier_outputs_whole(crashes, tmp_path):
    bnkit.write_study(bnkit.analyze(crashes, "sev"), tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    code = """
import resource, bnkit, bnkit.cli
bnkit.write_study(bnkit.analyze(bnkit.demo_table(), "collision_severity"), "%s")  # fills the caches
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
bnkit.cli.main()
""" % tmp_path.with_name("spare")  # noqa: UP031
    outcome = python(code, "demo", "--out", tmp_path)
    assert (outcome.returncode, outcome.stderr.splitlines()[-1][:19]) == (1, b"Error: Cannot write")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@posix
def test_ctrl_c_stops_long_work(tmp_path):
    code = """
import logging, bnkit
from tests.oracles import random_tan, with_gaps
logging.basicConfig(level=logging.INFO); logging.getLogger("bnkit").setLevel(logging.DEBUG)
table = with_gaps(random_tan(0, attributes=30).sample(300_000, 0), 0.7, 0)
bnkit.NaiveBayes(tol=0, max_iter=10**6).fit(table, "y")
"""
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if b"EM iteration" in line)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=120)[1]


def test_a_change_to_an_inlined_kernel_recompiles_the_others(tmp_path):
    package = Path(bnkit.__file__).parent
    shutil.copytree(package, tmp_path / "bnkit", ignore=shutil.ignore_patterns("__pycache__"))
    code = f"""
import sys; sys.path.insert(0, {str(tmp_path)!r})
import numpy, bnkit.kernels.codes
print(bnkit.kernels.codes.occurrences(numpy.zeros(64_000, "int8"), 1))
"""
    assert python(code).stdout.strip() == b"[64000]"
    vectors = tmp_path / "bnkit/kernels/vectors.py"
    vectors.write_text(vectors.read_text().replace('icmp_signed("=="', 'icmp_signed("!="'))
    assert python(code).stdout.strip() == b"[0]"
