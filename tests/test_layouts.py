"""What we rely on inside Python, NumPy and numba. Run this before raising a version's bound."""

import ctypes
import tomllib
from importlib import import_module
from operator import attrgetter

import numba
import numpy as np
import pytest
from learners import run_python

from swiftgq.jit import objects
from workflow import ROOT


def record_at(address, layout):
    return np.frombuffer(ctypes.string_at(int(address), layout.itemsize), layout)[0]


@pytest.mark.parametrize("dtype", [*"?bBhHiIlLqQefd", ">f8"])
def test_arrays_lie_in_memory_as_jit_objects_says(dtype):
    moved = "NumPy's layout has moved: mend it in jit/objects.py"
    array = np.zeros((3, 5), dtype)
    found = record_at(id(array), objects._ARRAY)
    expected = id(np.ndarray), array.ctypes.data, 2, id(array.dtype)
    assert (found["type"], found["data"], found["ndim"], found["descr"]) == expected, moved
    assert list(record_at(found["shape"], np.dtype([("shape", "i8", 2)]))["shape"]) == [3, 5], moved
    described = record_at(found["descr"], objects._DESCR)
    assert described["number"] == array.dtype.num, moved
    assert chr(described["order"]) == array.dtype.byteorder, moved
    assert (array.dtype.num < objects.UNUSUAL) == (dtype != "e"), moved

    unaligned = np.zeros(17, "u1")[1:].view("f8")
    for view, usual in (array, True), (array.T, False), (unaligned, False):
        flags = record_at(id(view), objects._ARRAY)["flags"]
        assert (not ~flags & objects._CONTIGUOUS_AND_ALIGNED) == usual, moved


# A name that we import or call fails loudly when it moves. One that we assign to or override would
# fail silently, and leave a cache stale or a compilation slow.
@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("numba.core.bytecode", "FunctionIdentity._unique_ids"),
        ("numba.core.caching", "NullCache.load_overload"),
        ("numba.core.caching", "NullCache.save_overload"),
        ("numba.core.compiler", "CompileResult._rebuild"),
        ("numba.core.compiler", "CompileResult._reduce"),
        ("numba.core.codegen", "JITCodeLibrary._optimize_functions"),
        ("numba.core.codegen", "JITCodeLibrary._optimize_final_module"),
        ("numba.core.codegen", "JITCodeLibrary._finalize_final_module"),
        ("numba.core.registry", "CPUDispatcher.get_call_template"),
        ("numba.core.registry", "CPUDispatcher.add_overload"),
    ],
)
def test_numba_has_the_private_names_that_we_rely_on(module, name):
    try:
        attrgetter(name)(import_module(module))
    except (ImportError, AttributeError):
        pytest.fail(f"numba has moved {module}.{name}: mend its use in jit/")


def test_numba_keeps_a_functions_cache_where_we_put_ours():
    assert hasattr(numba.njit(lambda: 0), "_cache"), "mend `kernel` and `linked` in jit/__init__.py"


def test_the_libraries_whose_insides_we_use_have_upper_bounds():
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    bounded = {need.partition(">=")[0] for need in needs if ",<" in need}
    assert bounded >= {"numba", "numpy"}


def test_python_without_its_lock_is_refused():
    code = """
import sys
sys._is_gil_enabled = lambda: False
try:
    from swiftgq import TileCoder
except RuntimeError as error:
    print(error)"""
    assert "PYTHON_GIL=1" in run_python(code)
