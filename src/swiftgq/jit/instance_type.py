"""An instance of a `@compiled` class as compiled code sees it: the address of its attributes.

Its type names the fingerprint of the class's code, so the kernels that take it are cached on disk.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.core.typing import templates
from numba.extending import (
    NativeValue,
    box,
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload_attribute,
    register_model,
    unbox,
)

from swiftgq.jit import allocating_kernel
from swiftgq.jit.classes import Code, CompileError
from swiftgq.jit.functions import OPTIONS, for_numba

# By the fingerprint of a class's code, and a name.
_METHODS: dict[tuple[str, str], Any] = {}
_PROPERTIES: dict[tuple[str, str], Any] = {}
_KEPT: list[Any] = []  # numba's types hold their functions only weakly


class InstanceType(types.Type):
    def __init__(self, label: str, fingerprint: str, fields: Mapping[str, Any]) -> None:
        self.label, self.fingerprint, self.fields = label, fingerprint, dict(sorted(fields.items()))
        self.types = tuple(self.fields.values())
        super().__init__(f"{label}#{fingerprint}{self.fields}")

    def unify(self, context: Any, other: Any) -> Any:
        """The type that holds both: an int and a float make a float, and None may be either."""
        fields = dict(self.fields)
        for name, kind in other.fields.items():
            if (both := context.unify_pairs(fields.get(name, kind), kind)) is None:
                raise CompileError(
                    f"{self.label}.{name} must keep one type to be compiled, but is "
                    f"{fields[name]} and then {kind}"
                )
            fields[name] = both
        return InstanceType(self.label, self.fingerprint, fields)


class Record:
    """Room for the attributes. It holds them from `fill` until `empty`."""

    def __init__(self, kind: InstanceType) -> None:
        self._numba_type_, self._memory = kind, np.zeros(_words(kind))
        self.address = self._memory.ctypes.data

    def fill(self, values: Mapping[str, Any]) -> None:
        kind = self._numba_type_
        _filler(kind)(self, tuple(values[name] for name in kind.fields))

    def empty(self) -> dict[str, Any]:
        return dict(zip(self._numba_type_.fields, _empty(self), strict=True))


@cache
def _words(kind: InstanceType) -> int:
    context = cpu_target.target_context
    return context.get_abi_sizeof(context.get_value_type(types.Tuple(kind.types))) // 8 + 1


@cache
def _filler(kind: InstanceType) -> Any:
    """It converts each value to its attribute's type."""
    return _fill.compile((kind, types.Tuple(kind.types)))


register_model(InstanceType)(models.OpaqueModel)
box(InstanceType)(lambda kind, address, c: c.pyapi.make_none())


@unbox(InstanceType)
def _unbox(kind: InstanceType, record: Any, c: Any) -> NativeValue:
    number = c.pyapi.object_getattr_string(record, "address")
    address = c.pyapi.long_as_voidptr(number)
    c.pyapi.decref(number)
    return NativeValue(address)


def _place(context: Any, builder: Any, kind: InstanceType, record: Any, name: str = "") -> Any:
    """A pointer to one attribute, or to them all."""
    place = builder.bitcast(record, context.get_value_type(types.Tuple(kind.types)).as_pointer())
    return cgutils.gep_inbounds(builder, place, 0, list(kind.fields).index(name)) if name else place


@intrinsic
def _store_all(typing: Any, record: Any, values: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        context.nrt.incref(builder, values, args[1])
        builder.store(args[1], _place(context, builder, record, args[0]))

    return types.void(record, values), build


@intrinsic
def _take_all(typing: Any, record: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_place(context, builder, record, args[0]))

    return types.Tuple(record.types)(record), build


@allocating_kernel
def _fill(record: Any, values: Any) -> None:
    _store_all(record, values)


@allocating_kernel
def _empty(record: Any) -> Any:
    return _take_all(record)


@lower_getattr_generic(InstanceType)
def _read(context: Any, builder: Any, kind: InstanceType, record: Any, name: str) -> Any:
    value = builder.load(_place(context, builder, kind, record, name))
    context.nrt.incref(builder, kind.fields[name], value)
    return value


@lower_setattr_generic(InstanceType)
def _assign(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    (kind, field), value = signature.args, args[1]
    place = _place(context, builder, kind, args[0], name)
    context.nrt.incref(builder, field, value)
    context.nrt.decref(builder, field, builder.load(place))
    builder.store(value, place)


@infer_getattr
class _Members(templates.AttributeTemplate):
    """numba's `overload_method` would give all the methods of one name the same parameters."""

    key = InstanceType

    def generic_resolve(self, kind: InstanceType, name: str) -> Any:
        if (kind.fingerprint, name) not in _METHODS:
            return kind.fields.get(name)
        method = _METHODS[kind.fingerprint, name]

        class Bound(templates.AbstractTemplate):
            key = InstanceType, name

            def generic(self, args: Any, keywords: Any) -> Any:
                signature = method.get_call_type(self.context, (kind, *args), keywords)
                return signature.as_method()

        return types.BoundFunction(Bound, kind)


@cache
def _declare_method(name: str) -> None:
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        function = context.get_function(_METHODS[signature.args[0].fingerprint, name], signature)
        context.add_linking_libs(getattr(function, "libs", ()))
        return function(builder, args)

    for key in (
        [(InstanceType, name), InstanceType] if name == "__call__" else [(InstanceType, name)]
    ):
        lower_builtin(key, InstanceType, types.VarArg(types.Any))(call)


@cache
def _declare_property(name: str) -> None:
    def choose(instance: Any) -> Any:
        return _PROPERTIES.get((instance.fingerprint, name))

    overload_attribute(InstanceType, name, strict=False, jit_options=OPTIONS)(choose)


def register(code: Code) -> None:
    """Let compiled code call these methods. Nothing is compiled yet."""
    helpers: dict[Any, Any] = {}
    for name, method in code.methods.items():
        if (code.fingerprint, name) not in _METHODS:
            _METHODS[code.fingerprint, name] = numba.typeof(for_numba(method, helpers))
            _declare_method(name)
    for name, getter in code.properties.items():
        if (code.fingerprint, name) not in _PROPERTIES:
            _PROPERTIES[code.fingerprint, name] = for_numba(getter, helpers).py_func
            _declare_property(name)
    _KEPT.extend(helpers.values())
