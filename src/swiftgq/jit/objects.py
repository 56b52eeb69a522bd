"""Looking at Python objects from compiled code.

Checking an argument in Python takes longer than a small learning step. So the library's kernels
take their arguments as they come, accept the usual ones, and decline the rest, for Python to
convert or to refuse. Kernels hold the interpreter's lock throughout, so each call is atomic.
"""

import math
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import NativeValue, intrinsic, models, register_model, unbox

from swiftgq.jit import inline, subroutine

if not getattr(sys, "_is_gil_enabled", lambda: True)():
    raise RuntimeError(
        "swiftgq's calls rely on the interpreter's lock: on free-threaded Python, set PYTHON_GIL=1"
    )

Object: TypeAlias = Any  # in compiled code, the address of a Python object
_ADDRESS = ir.IntType(64)


class _ObjectType(types.Integer):
    """An int64, which an argument arrives as without being converted."""

    def can_convert_to(self, context: Any, other: Any) -> Any:
        return context.can_convert(types.int64, other) and Conversion.safe


OBJECT = _ObjectType("int64")
register_model(_ObjectType)(models.IntegerModel)
unbox(_ObjectType)(lambda _, obj, c: NativeValue(c.builder.ptrtoint(obj, _ADDRESS)))


class ObjectCalls(dict):
    """`calls[kernel](*objects)` calls a kernel with no look at the types of its arguments."""

    def __missing__(self, kernel: Any) -> Callable[..., Any]:
        self[kernel] = kernel.compile((OBJECT,) * kernel.py_func.__code__.co_argcount)
        return self[kernel]


@intrinsic
def elements(typing: Any, numbers: Any, dtype: Any) -> Any:
    """The array at an address and a size, which are the first two fields of `numbers`."""
    kind = types.Array(dtype.dtype, 1, "C")

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
        address, size = (builder.extract_value(args[0], field) for field in range(2))
        data, step = builder.inttoptr(address, item.as_pointer()), context.get_abi_sizeof(item)
        context.populate_array(
            array, data=data, shape=[size], strides=[_ADDRESS(step)], itemsize=step, meminfo=None
        )
        return array._getvalue()

    return kind(numbers, dtype), build


def address_of(name: str, place: int) -> Any:
    """A compiled function that gives an address in this process. As a symbol, it can be cached."""
    symbol = f"swiftgq {name}"
    llvm.add_symbol(symbol, place)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ptrtoint(context.get_python_api(builder).get_c_object(symbol), _ADDRESS)

    def address(typing: Any) -> Any:
        return types.int64(), build

    return intrinsic(address)


def code_address(kernel: Any, *arguments: object) -> int:
    """Where a kernel's machine code for arguments like these lies, for `call_at`."""
    kinds = tuple(map(numba.typeof, arguments))
    kernel.compile(kinds)
    result = kernel.overloads[kinds]
    assert result.signature.return_type == types.int64
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


@intrinsic
def call_at(typing: Any, address: Any, arguments: Any) -> Any:
    """Call the kernel at an address, whose code thus need not be compiled into the caller's."""
    kinds = tuple(arguments)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        convention, values = context.call_conv, cgutils.unpack_tuple(builder, args[1])
        kind = convention.get_function_type(types.int64, kinds)
        function = builder.inttoptr(args[0], kind.as_pointer())
        return convention.call_function(builder, function, types.int64, kinds, values)[1]

    return types.int64(address, arguments), build


def _object(obj: object) -> Any:
    return address_of(repr(obj), id(obj))


none, _ndarray, _list, _tuple = map(_object, (None, np.ndarray, list, tuple))
_float, _float32, _float64 = map(_object, (float, np.float32, np.float64))
_int, _int64 = map(_object, (int, np.int64))

_list_size = types.ExternalFunction("PyList_Size", types.int64(types.int64))
_list_item = types.ExternalFunction("PyList_GetItem", types.int64(types.int64, types.int64))
_tuple_size = types.ExternalFunction("PyTuple_Size", types.int64(types.int64))
_tuple_item = types.ExternalFunction("PyTuple_GetItem", types.int64(types.int64, types.int64))
_to_float = types.ExternalFunction("PyFloat_AsDouble", types.float64(types.int64))
_to_int = types.ExternalFunction("PyNumber_AsSsize_t", types.int64(types.int64, types.int64))

# The starts of PyObject, PyArrayObject and PyArray_Descr, as NumPy 2's binary interface fixes them.
_HEAD = [("before", "u1", object.__basicsize__ - 8), ("type", "i8")]
_OBJECT = np.dtype(_HEAD)
_ARRAY = np.dtype(
    [
        *_HEAD,
        *(("data", "i8"), ("ndim", "i4"), ("shape", "i8"), ("strides", "i8")),
        *(("base", "i8"), ("descr", "i8"), ("flags", "i4")),
    ],
    align=True,
)
_DESCR = np.dtype(
    [
        *_HEAD,
        *(("scalar", "i8"), ("kind", "u1"), ("code", "u1"), ("order", "u1")),
        *(("former_flags", "u1"), ("number", "i4")),
    ],
    align=True,
)
_CONTIGUOUS_AND_ALIGNED = 0x101
_BIG_ENDIAN = ord(">")

# A kind of number is NumPy's `dtype.num`. Those up to FLOAT64 are the booleans and the reals.
INT64, FLOAT32, FLOAT64 = (np.dtype(kind).num for kind in (np.int64, np.float32, np.float64))
UNUSUAL = FLOAT64 + 1


class Numbers(NamedTuple):
    """Consecutive numbers in memory."""

    data: int
    size: int
    kind: int
    ndim: int


@inline
def _type(obj: Object) -> int:
    return elements((obj, 1), _OBJECT)[0].type


@inline
def _is_int(obj: Object) -> bool:
    return _type(obj) == _int() or _type(obj) == _int64()


@inline
def _is_float(obj: Object) -> bool:
    return _type(obj) == _float() or _type(obj) == _float64() or _type(obj) == _float32()


@inline
def as_index(obj: Object) -> int:
    """An int, clipped to 64 bits; −1 for anything else."""
    return _to_int(obj, 0) if _is_int(obj) else -1


@inline
def as_number(obj: Object) -> float:
    """A float or a moderate int; NaN for anything else."""
    if _is_float(obj):
        return _to_float(obj)
    whole = float(_to_int(obj, 0)) if _is_int(obj) else math.inf
    return whole if abs(whole) < 2.0**62 else math.nan


@inline
def as_pair(obj: Object) -> tuple[bool, int, int]:
    """Whether it is a tuple of a list or an array and one more object, and those two."""
    if _type(obj) == _tuple() and _tuple_size(obj) == 2:
        first = _tuple_item(obj, 0)
        if _type(first) == _list() or _type(first) == _ndarray():
            return True, first, _tuple_item(obj, 1)
    return False, 0, 0


@inline
def as_array(obj: Object) -> Numbers:
    """The elements of a plain contiguous array."""
    if _type(obj) == _ndarray():
        array = elements((obj, 1), _ARRAY)[0]
        dtype = elements((array.descr, 1), _DESCR)[0]
        if not (~array.flags & _CONTIGUOUS_AND_ALIGNED or dtype.order == _BIG_ENDIAN):
            size, ndim = 1, array.ndim + 0
            for length in elements((array.shape, ndim), np.int64):
                size *= length
            kind = dtype.number if dtype.number < UNUSUAL else UNUSUAL
            return Numbers(array.data, size, kind, ndim)
    return Numbers(0, 0, UNUSUAL, 0)


@subroutine
def _unpack(items: Object, space: np.ndarray) -> Numbers:
    size = _list_size(items)
    if size > len(space):
        return Numbers(0, 0, UNUSUAL, 0)
    data: Any = np.int64(space.ctypes.data)
    wholes = elements((data, size), np.int64)
    for i in range(size):
        item = _list_item(items, i)
        if not _is_int(item):
            break
        wholes[i] = _to_int(item, 0)
    else:
        return Numbers(data, size, INT64, 1)
    for i in range(size):
        space[i] = as_number(_list_item(items, i))
    return Numbers(data, size, FLOAT64, 1)


@inline
def as_numbers(obj: Object, space: np.ndarray) -> Numbers:
    """The elements of a plain array, or of a list that fits the float64 array `space`."""
    return _unpack(obj, space) if _type(obj) == _list() else as_array(obj)
