"""What ordinary code does with an attribute that starts as None, and numba alone would refuse."""

import operator
from typing import Any

from numba import types
from numba.extending import intrinsic, overload

from swiftgq.jit.functions import OPTIONS


def _without_none(kind: Any) -> Any:
    if isinstance(kind, types.Optional):
        return _without_none(kind.type)
    if type(kind) in (types.Tuple, types.UniTuple):
        return types.Tuple([_without_none(item) for item in kind])
    return kind


@intrinsic
def known(typing: Any, value: Any) -> Any:
    """A value, or a tuple of values, that may once have been None. If one still is, it raises."""
    kind = _without_none(value)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = context.cast(builder, args[0], value, kind)
        context.nrt.incref(builder, kind, result)
        return result

    return kind(value), build


@overload(bool, target="cpu", strict=False, jit_options=OPTIONS)
def _truth(value: Any) -> Any:
    if isinstance(value, types.Optional):
        return lambda value: value is not None and bool(known(value))


@overload(operator.getitem, strict=False, jit_options=OPTIONS)
def _get(array: Any, index: Any) -> Any:
    if _without_none(index) != index:
        return lambda array, index: array[known(index)]


@overload(operator.setitem, strict=False, jit_options=OPTIONS)
def _set(array: Any, index: Any, value: Any) -> Any:
    def assign(array: Any, index: Any, value: Any) -> None:
        array[known(index)] = value

    return assign if _without_none(index) != index else None
