"""How kernels are compiled, and the array types that they share."""

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Indices = NDArray[np.int32]
Flags = NDArray[np.bool_]
Bits = NDArray[np.uint64]
Codes = NDArray[np.int16]  # (variables, rows); a gap is -1

Function = TypeVar("Function", bound=Callable[..., Any])

at_first_compilation: list[Callable[[], None]] = []

# Kernels never allocate, so they can do without reference counts, which are atomic and slow.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@cache
def _digest() -> str:
    """Of the source of all the kernels."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


def kernel(function: Function) -> Function:
    """Compile at the first call, and keep the machine code where a folder is writable."""
    # numba watches only a kernel's own file, though it inlines others. It files the code by name.
    function.__qualname__ += f"_{_digest()}"
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        return cast(Function, numba.njit(**_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """A part of a kernel, which Python never calls."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A subroutine too short to be worth a call."""
    options = {"no_cpython_wrapper": True, "forceinline": True, **_OPTIONS}
    return cast(Function, numba.njit(**options)(function))


@cache
def _announce() -> None:
    logging.getLogger("bnkit").warning("Compiling bnkit's kernels; later runs will reuse them.")
    for function in at_first_compilation:
        function()


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("bnkit."):
            _announce()

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
