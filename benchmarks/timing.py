"""Timing calls and whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

BNKIT = str(Path(sys.executable).with_name("bnkit"))


class Timed(NamedTuple):
    seconds: float
    answer: Any


def timed(call: Callable[[], Any], patience: float = 1.5, second_run_under: float = 10) -> Timed:
    """The best of as many runs as fit in `patience` seconds, and of two unless it is slow."""
    times: list[float] = []
    while not times or sum(times) < patience or (len(times) < 2 and times[0] < second_run_under):
        answer = None  # so that the last one's memory is free again
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    return Timed(min(times), answer)


def process(*command: object, **environment: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of one run of a command."""
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    child = subprocess.Popen(
        list(map(str, command)), stdout=quiet, stderr=quiet, env=os.environ | environment
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def with_checkout(checkout: Path, module: str, call: str, seconds: float | None = None) -> Any:
    """Run a call from one of these benchmarks, in a process that has that checkout's bnkit."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bnkit").symlink_to(checkout.resolve() / "bnkit")
        paths = {"PYTHONPATH": os.pathsep.join([folder, str(Path(__file__).parents[1])])}
        command = [sys.executable, "-P", "-c", f"from benchmarks.{module} import *; {call}"]
        return subprocess.run(
            command, env=os.environ | paths, capture_output=True, text=True, timeout=seconds
        )


def duration(seconds: float) -> str:
    scale, unit = next(
        (s for s in ((1, "s"), (1e3, "ms")) if seconds * s[0] >= 0.9995), (1e6, "us")
    )
    return f"{seconds * scale:.3g} {unit}"
