"""Functions that are compiled once and linked, and states that are passed by reference."""

from learners import run_python

MODULE = """
from typing import NamedTuple
import numpy as np
from swiftgq.jit import kernel, linked
from swiftgq.jit.reference import Reference

class Inner(NamedTuple):
    table: np.ndarray

class Outer(NamedTuple):
    counts: np.ndarray
    inner: Inner

@linked
def body(state, row):
    state.counts[0] += 1
    return state.inner.table[row, 2] + len(state.inner.table)

@kernel
def first(state):
    return body(state, 1)

@kernel
def second(state):
    return first(state) + body(state, 0)

state = Reference(Outer(np.zeros(1, np.int32), Inner(np.arange(6.0).reshape(2, 3))))
"""


def test_a_caller_finds_its_linked_function_whichever_of_them_is_on_disk(tmp_path):
    (tmp_path / "bodies.py").write_text(MODULE)
    cache = tmp_path / "cache"

    def run():
        code = f"""
import sys; sys.path.insert(0, {str(tmp_path)!r})
from bodies import *
print(second(state), state.counts[0], *(len(f.stats.cache_misses) for f in (body, first, second)))
"""
        return run_python(code, NUMBA_CACHE_DIR=str(cache)).split()

    def remove(name):
        (file,) = cache.glob(f"{name}-*.nbc")
        file.unlink()

    assert run() == ["11.0", "2", "1", "1", "1"]
    remove("body")
    assert run() == ["11.0", "2", "1", "0", "0"]
    remove("second")
    assert run() == ["11.0", "2", "0", "0", "1"]
