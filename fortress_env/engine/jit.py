"""How kernels are compiled."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from fortress_env.engine.cache import KernelCache, cache_folder
from fortress_env.engine.helpers import HelperCompiler

# Kernels allocate nothing, so they can do without reference counting.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": HelperCompiler}


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper that only other compiled code calls."""
    return numba.njit(forceinline=True, **_HELPER_OPTIONS)(function)


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper that is too large or too rarely run to be worth inlining."""
    return numba.njit(**_HELPER_OPTIONS)(function)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls: cached on disk, and run without the GIL."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    if cache_folder(Path(inspect.getfile(function)).parent):
        compiled._cache = KernelCache(function)
    return compiled


def fixed_types(compiled: Any) -> Callable[..., Any]:
    """A kernel for a caller that always passes the same types, as arrays of its own making.

    Numba then looks at the types once, not on every call, where that is most of the cost of a small one.
    """
    entry = None

    def call(*arguments: Any) -> Any:
        nonlocal entry
        if entry is None:
            entry = compiled.compile(tuple(map(numba.typeof, arguments)))
        return entry(*arguments)

    return call
