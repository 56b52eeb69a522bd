"""Passing a NumPy generator to compiled code.

numba reads one by running Python code, which takes microseconds, and crashes if Ctrl-C arrives
meanwhile. This reads NumPy's public C structure, `bitgen_t`, in its place.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import boxing, cgutils, pythonapi  # noqa: F401  (boxing registers numba's own)
from numba.extending import NativeValue

_BITGEN = "state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double"


def _unbox_bit_generator(kind: Any, obj: Any, c: Any) -> NativeValue:
    builder, address = c.builder, c.context.get_value_type(types.uintp)
    signature = ir.FunctionType(cgutils.voidptr_t, [c.pyapi.pyobj, cgutils.voidptr_t])
    get_pointer = cgutils.get_or_insert_function(builder.module, signature, "PyCapsule_GetPointer")
    capsule = c.pyapi.object_getattr_string(obj, "capsule")
    name = c.context.insert_const_string(builder.module, "BitGenerator")
    bitgen = builder.bitcast(builder.call(get_pointer, [capsule, name]), address.as_pointer())
    c.pyapi.decref(capsule)

    native = cgutils.create_struct_proxy(kind)(c.context, builder)
    for position, field in enumerate(_BITGEN):
        setattr(native, field, builder.load(builder.gep(bitgen, [address(position)])))
    native.parent, native.state_address = obj, native.state
    return NativeValue(native._getvalue())


pythonapi._unboxers.functions[types.NumPyRandomBitGeneratorType] = _unbox_bit_generator
