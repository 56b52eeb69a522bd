"""Passing a whole state to a kernel as one address.

numba takes about 50 ns to look at each array of a NamedTuple, at every call. The arrays of a state
never move, so that is done once, and the result is kept.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, intrinsic, models, register_model, unbox

from swiftgq.jit import kernel
from swiftgq.jit.objects import OBJECT

_BYTES = 4096  # room for some seventy arrays


class _HandleType(types.Type):
    def __init__(self, state: Any) -> None:
        self.types = (state,)
        super().__init__(f"handle of {state}")

    @property
    def key(self) -> Any:
        return self.types


register_model(_HandleType)(models.OpaqueModel)
unbox(_HandleType)(lambda _, obj, c: NativeValue(c.pyapi.long_as_voidptr(obj)))


@intrinsic
def unpin(typing: Any, handle: Any) -> Any:
    """The state behind a `Pinned.handle`."""
    (state,) = handle.types

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = builder.bitcast(args[0], context.get_data_type(state).as_pointer())
        return context.unpack_value(builder, state, place)

    return state(handle), build


@intrinsic
def _write(typing: Any, state: Any, address: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = context.get_data_type(state)
        assert context.get_abi_sizeof(kind) <= _BYTES
        place = builder.bitcast(builder.inttoptr(args[1], cgutils.voidptr_t), kind.as_pointer())
        context.pack_value(builder, state, args[0], place)

    return types.void(state, address), build


@kernel
def _pin(state: Any, address: int) -> None:
    _write(state, address)


class Pinned(dict):
    """`pinned[kernel](pinned.handle, *objects)` calls a kernel that begins with `unpin`."""

    __slots__ = ("_memory", "_state", "handle")

    def __init__(self, state: Any) -> None:
        self._state, self._memory = state, np.zeros(_BYTES, np.uint8)
        self.handle = self._memory.ctypes.data

    def __missing__(self, function: Any) -> Callable[..., Any]:
        _pin(self._state, self.handle)
        objects = (OBJECT,) * (function.py_func.__code__.co_argcount - 1)
        self[function] = function.compile((_HandleType(numba.typeof(self._state)), *objects))
        return self[function]

    def __reduce__(self) -> tuple[Any, ...]:
        return Pinned, (self._state,)
