"""Many arrays behind one address.

numba passes a NamedTuple by value, at seven words an array, which slows both calls and compiling.
"""

from collections.abc import Iterator
from typing import Any, ClassVar

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    box,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)

_WORD = ir.IntType(64)


class _ReferenceType(types.Type):
    def __init__(self, target: Any) -> None:
        self.types = (target,)
        super().__init__(f"reference to {target.instance_class.__name__}")

    @property
    def key(self) -> Any:
        return self.types

    def __hash__(self) -> int:
        return hash(self.name)  # the key's takes 100 µs, and numba asks at every call


def _words(value: Any) -> Iterator[int]:
    """Each array's address and shape, depth first."""
    if isinstance(value, tuple):
        for field in value:
            yield from _words(field)
    else:
        yield value.ctypes.data
        yield from value.shape


def _n_words(kind: Any) -> int:
    return 1 + kind.ndim if isinstance(kind, types.Array) else sum(map(_n_words, kind))


class Reference:
    """Stands for a NamedTuple of contiguous arrays and of more such tuples, and has its fields, in
    Python and in compiled code. Each field must have the same type in all tuples of one class."""

    _TYPES: ClassVar[dict[type, _ReferenceType]] = {}

    def __init__(self, target: Any) -> None:
        if type(target) not in self._TYPES:
            self._TYPES[type(target)] = _ReferenceType(numba.typeof(target))
        vars(self).update(target._asdict())
        self._target, self._numba_type_ = target, self._TYPES[type(target)]
        self._table = np.fromiter(_words(target), np.int64)
        self._address = self._table.ctypes.data

    def __reduce__(self) -> tuple[Any, ...]:
        return Reference, (self._target,)


@register_model(_ReferenceType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _ReferenceType) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


box(_ReferenceType)(lambda kind, address, c: c.pyapi.make_none())  # Python has it already


@unbox(_ReferenceType)
def _unbox(kind: _ReferenceType, reference: Any, c: Any) -> NativeValue:
    number = c.pyapi.object_getattr_string(reference, "_address")
    address = c.builder.bitcast(c.pyapi.long_as_voidptr(number), _WORD.as_pointer())
    c.pyapi.decref(number)
    return NativeValue(address)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _ReferenceType

    def generic_resolve(self, kind: _ReferenceType, name: str) -> Any:
        (target,) = kind.types
        field = dict(zip(target.fields, target, strict=True)).get(name)
        return _ReferenceType(field) if isinstance(field, types.BaseNamedTuple) else field


@lower_getattr_generic(_ReferenceType)
def _field(context: Any, builder: Any, kind: _ReferenceType, table: Any, name: str) -> Any:
    (target,) = kind.types
    position = target.fields.index(name)
    field, table = target[position], builder.gep(table, [_WORD(_n_words(target.types[:position]))])
    if not isinstance(field, types.Array):
        return table
    address, *shape = words = [
        builder.load(builder.gep(table, [_WORD(i)])) for i in range(_n_words(field))
    ]
    for word in words:  # so no store makes a loop read it again
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
    item = context.get_data_type(field.dtype)
    strides = [_WORD(context.get_abi_sizeof(item))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(field)(context, builder)
    data = builder.inttoptr(address, item.as_pointer())
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()
