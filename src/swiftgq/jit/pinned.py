"""Passing a whole state to a kernel as one address.

numba takes about 50 ns to look at each array of a NamedTuple, at every call. The arrays of a state
never move, so that is done once, and the result is kept.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
    unbox,
)

from swiftgq.jit import kernel
from swiftgq.jit.objects import OBJECT
from swiftgq.jit.signatures import entry, type_of

Value = TypeVar("Value")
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


def _uncounted(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        items = zip(kind, cgutils.unpack_tuple(builder, value, len(kind)), strict=True)
        return context.make_tuple(builder, kind, [_uncounted(context, builder, *x) for x in items])
    if isinstance(kind, types.Array | types.NumPyRandomGeneratorType):
        parts = context.make_helper(builder, kind, value)
        parts.meminfo = parts.meminfo.type(None)
        return parts._getvalue()
    return value


def borrowed(value: Value) -> Value:
    """An argument that outlives the call, whose references a loop then need not count."""
    return value


type_callable(borrowed)(lambda context: lambda value: value)


@lower_builtin(borrowed, types.BaseTuple)
def _borrowed(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _uncounted(context, builder, signature.return_type, args[0])


@kernel
def _pin(state: Any, address: int) -> None:
    _write(state, address)


@cache
def _for_objects(function: Any, state: Any) -> Callable[..., Any]:
    objects = (OBJECT,) * (function.py_func.__code__.co_argcount - 1)
    return function.compile((_HandleType(state), *objects))


class Pinned(dict):
    """`pinned[kernel](pinned.handle, *objects)` calls a kernel that begins with `unpin`."""

    __slots__ = ("_memory", "_state", "handle")

    def __init__(self, state: Any) -> None:
        self._state, self._memory = state, np.zeros(_BYTES, np.uint8)
        self.handle = self._memory.ctypes.data

    def __missing__(self, function: Any) -> Callable[..., Any]:
        if not self:
            entry(_pin, self._state, self.handle)(self._state, self.handle)
        self[function] = _for_objects(function, type_of(self._state))
        return self[function]

    def __reduce__(self) -> tuple[Any, ...]:
        return Pinned, (self._state,)
