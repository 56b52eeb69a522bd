"""The package's numba decorators, and a disk cache that cannot go stale.

numba's own cache misses an edit to a callee in another file, and takes no lock. Here each kernel
is cached in a folder named for its code's identity and the processor, and is compiled under a lock.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
from filelock import FileLock
from platformdirs import user_cache_dir

from swiftgq.identity import code_identity, digest

# Kernels allocate nothing, so reference counting is off. Of the fast-math flags only fused
# multiply-add is on: the others would remove the checks for NaN.
_OPTIONS = {
    "error_model": "numpy",
    "fastmath": {"contract"},
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
_PROCESSOR = digest([llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()])


def inline(function: Callable[..., Any]) -> Any:
    """Compile a small function into the compiled code that calls it."""
    return numba.njit(function, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)


def step(function: Callable[..., Any]) -> Any:
    """Compile a large function that only other compiled code calls."""
    return numba.njit(function, no_cpython_wrapper=True, **_OPTIONS)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python may call, and keep its machine code on disk."""
    dispatcher = numba.njit(function, **_OPTIONS)
    configured = numba.config.CACHE_DIR
    name = f"{code_identity(function.__module__)}-{_PROCESSOR}"
    folder = Path(configured or user_cache_dir("swiftgq"), name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:  # a read-only home: compile in each process
        return dispatcher
    numba.config.CACHE_DIR = str(folder)
    dispatcher.enable_caching()
    numba.config.CACHE_DIR = configured
    dispatcher.compile = FileLock(folder / f"{function.__name__}.lock")(dispatcher.compile)
    return dispatcher


def typed_once(function: Callable[..., Any]) -> Any:
    """A kernel whose arguments always have the types of its first call's. It skips numba's look at
    each of a state's arrays, which takes longer than a small step."""
    dispatcher, compiled = kernel(function), None

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        compiled = compiled or dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return call
