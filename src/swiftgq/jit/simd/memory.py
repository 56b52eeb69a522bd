"""Moving lanes to and from arrays, on a little-endian processor. Nothing here checks bounds."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from swiftgq.jit.simd.lanes import INT, LanesType

LONG = ir.IntType(64)
_LINE, _HUGE_PAGE = 64, 2**21


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """Zeros that start on a cache line or, from a megabyte up, that fill whole huge pages."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    boundary = _HUGE_PAGE if 2 * size >= _HUGE_PAGE else _LINE
    raw = np.zeros(size + 2 * boundary, np.uint8)  # NumPy asks for huge pages from 4 MB
    start = -raw.ctypes.data % boundary
    return raw[start : start + size].view(dtype).reshape(shape)


def data_of(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return context.make_array(kind)(context, builder, array).data


def pointer_at(builder: Any, data: Any, offset: Any, kind: Any) -> Any:
    offset = LONG(offset) if isinstance(offset, int) else offset
    return builder.bitcast(builder.gep(data, [offset]), kind.as_pointer())


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, start: Any, width: Any) -> Any:
    """Consecutive elements of a contiguous array, counted flat; `width` is a constant."""
    kind = LanesType(array.dtype, width.literal_value)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = data_of(context, builder, array, args[0])
        return builder.load(pointer_at(builder, data, args[1], kind.llvm), align=4)

    return kind(array, types.int64, width), build


@intrinsic
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """The reverse of `load`. A tuple of lanes is stored one field after another."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = builder.gep(data_of(context, builder, array, args[0]), [args[1]])
        fields = (
            [args[2]] if isinstance(lanes, LanesType) else cgutils.unpack_tuple(builder, args[2])
        )
        for i, field in enumerate(fields):
            builder.store(
                field, pointer_at(builder, data, i * field.type.count, field.type), align=4
            )

    return types.void(array, types.int64, lanes), build


@intrinsic(prefer_literal=True)
def load_nonzero(typing: Any, array: Any, start: Any, width: Any) -> Any:
    """Which of these consecutive elements, of any type, are not zero; `width` is a constant."""
    kind = LanesType(types.boolean, width.literal_value)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(context.get_data_type(array.dtype), kind.width)
        at = pointer_at(builder, data_of(context, builder, array, args[0]), args[1], vector)
        floats = isinstance(array.dtype, types.Float)
        compare = builder.fcmp_unordered if floats else builder.icmp_signed
        return compare("!=", builder.load(at, align=1), vector(None))

    return kind(array, types.int64, width), build


@intrinsic
def load_int(typing: Any, array: Any, place: Any) -> Any:
    """The unsigned four-byte integer at a place."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        at = pointer_at(builder, data_of(context, builder, array, args[0]), args[1], INT)
        return builder.zext(builder.load(at), LONG)

    return types.int64(array, types.int64), build
