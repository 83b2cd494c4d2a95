"""numba compiles on one core. So on a first run, a second process asks some tiny questions, which
leaves in the cache the kernels that a study needs last."""

import gc
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

import bnkit
from bnkit.inference.plan import EliminationPlan
from bnkit.kernels.compiler import at_first_compilation
from bnkit.threads import thread_count


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """Start that process if some kernel turns out not to be cached, and end it on leaving."""

    def start() -> None:
        if thread_count() > 1:
            command, quiet = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
            helper = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
            stack.enter_context(helper)
            stack.callback(helper.kill)

    with ExitStack() as stack:
        at_first_compilation.append(start)
        stack.callback(at_first_compilation.remove, start)
        yield


if __name__ == "__main__":
    gc.disable()
    EliminationPlan([(0,)], np.array([2])).marginals(np.ones(2), np.zeros((1, 1), np.int16))
    bnkit.mine_rules({name: ["p", "q"] * 50 for name in "yab"}, "y").significant()
