"""Moving lanes to and from arrays, on a little-endian processor. Nothing here checks bounds.

A record is a NamedTuple of four or eight four-byte fields, stored from some *place* of a flat
float32 array on. `gather` and `scatter` move four fields at a time and transpose in registers. They
take places as a tuple of scalars, because addresses that pass through a vector register arrive late.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from swiftgq.jit.simd.lanes import FLOAT, INT, WIDTH, LanesType, shuffle

_QUAD = ir.VectorType(FLOAT, 4)
_LONG = ir.IntType(64)
_LINE, _HUGE_PAGE = 64, 2**21


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """Zeros that start on a cache line or, from a megabyte up, that fill whole huge pages."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    boundary = _HUGE_PAGE if 2 * size >= _HUGE_PAGE else _LINE
    raw = np.zeros(size + 2 * boundary, np.uint8)  # NumPy asks for huge pages from 4 MB
    start = -raw.ctypes.data % boundary
    return raw[start : start + size].view(dtype).reshape(shape)


def _data(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return context.make_array(kind)(context, builder, array).data


def _at(builder: Any, data: Any, offset: Any, kind: Any) -> Any:
    offset = _LONG(offset) if isinstance(offset, int) else offset
    return builder.bitcast(builder.gep(data, [offset]), kind.as_pointer())


def _record_type(record: Any, width: int) -> Any:
    """`record` holding lanes: int32 in the fields annotated `int`, float32 in the rest."""
    hints = record.instance_class.__annotations__.values()
    kinds = [LanesType(types.int32 if hint is int else types.float32, width) for hint in hints]
    return types.BaseTuple.from_types(kinds, record.instance_class)


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, start: Any, width: Any) -> Any:
    """Consecutive elements of a contiguous array, counted flat; `width` is a constant."""
    kind = LanesType(array.dtype, width.literal_value)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = _data(context, builder, array, args[0])
        return builder.load(_at(builder, data, args[1], kind.llvm), align=4)

    return kind(array, types.int64, width), build


@intrinsic
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """The reverse of `load`. A tuple of lanes is stored one field after another."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = builder.gep(_data(context, builder, array, args[0]), [args[1]])
        fields = (
            [args[2]] if isinstance(lanes, LanesType) else cgutils.unpack_tuple(builder, args[2])
        )
        for i, field in enumerate(fields):
            builder.store(field, _at(builder, data, i * field.type.count, field.type), align=4)

    return types.void(array, types.int64, lanes), build


def _join(builder: Any, vectors: list[Any]) -> Any:
    while len(vectors) > 1:
        order = range(2 * vectors[0].type.count)
        halves = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [shuffle(builder, low, high, order) for low, high in halves]
    return vectors[0]


def _transpose(builder: Any, vectors: list[Any]) -> list[Any]:
    """Transpose the 4×4 block that four vectors hold in each group of four lanes."""
    width = vectors[0].type.count

    def mix(first: Any, second: Any, *pattern: int) -> Any:
        order = (group + i % 4 + i // 4 * width for group in range(0, width, 4) for i in pattern)
        return shuffle(builder, first, second, order)

    a, b, c, d = vectors
    halves = [(mix(a, b, *p), mix(c, d, *p)) for p in ((0, 4, 1, 5), (2, 6, 3, 7))]
    return [mix(*half, *p) for half in halves for p in ((0, 1, 4, 5), (2, 3, 6, 7))]


def _places(context: Any, builder: Any, numbers: Any) -> Any:
    numbers = [builder.zext(number, _LONG) for number in numbers]
    return context.make_tuple(builder, types.UniTuple(types.int64, len(numbers)), numbers)


def _starts(context: Any, builder: Any, kind: Any, array: Any, places: Any) -> Any:
    data = _data(context, builder, kind, array)
    return [builder.gep(data, [place]) for place in cgutils.unpack_tuple(builder, places)]


@intrinsic
def places_from(typing: Any, first: Any, stride: Any) -> Any:
    """first, first + stride, …"""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        steps = (builder.mul(args[1], _LONG(i)) for i in range(WIDTH))
        return _places(context, builder, (builder.add(args[0], step) for step in steps))

    return types.UniTuple(types.int64, WIDTH)(types.int64, types.int64), build


@intrinsic
def places_in(typing: Any, lanes: Any) -> Any:
    """The places that these lanes hold."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        numbers = (builder.extract_element(args[0], INT(i)) for i in range(lanes.width))
        return _places(context, builder, numbers)

    return types.UniTuple(types.int64, lanes.width)(lanes), build


@intrinsic
def places_at(typing: Any, array: Any, places: Any) -> Any:
    """The places that an array of four-byte elements holds at these places."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        starts = _starts(context, builder, array, *args)
        return _places(context, builder, (builder.load(_at(builder, at, 0, INT)) for at in starts))

    return places(array, places), build


@intrinsic
def pick(typing: Any, array: Any, places: Any) -> Any:
    """array[places], as lanes."""
    kind = LanesType(array.dtype, len(places))

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = kind.llvm(ir.Undefined)
        for i, at in enumerate(_starts(context, builder, array, *args)):
            lanes = builder.insert_element(lanes, builder.load(at), INT(i))
        return lanes

    return kind(array, places), build


@intrinsic
def gather(typing: Any, record: Any, table: Any, places: Any) -> Any:
    """The records at these places, as one record of lanes."""
    kind = _record_type(record, len(places))

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        starts = _starts(context, builder, table, *args[1:])
        columns = []
        for column in range(0, len(kind), 4):
            quads = [builder.load(_at(builder, place, column, _QUAD), align=4) for place in starts]
            columns += _transpose(builder, [_join(builder, quads[i::4]) for i in range(4)])
        fields = [builder.bitcast(c, field.llvm) for c, field in zip(columns, kind, strict=True)]
        return context.make_tuple(builder, kind, fields)

    return kind(record, table, places), build


@intrinsic
def scatter(typing: Any, table: Any, places: Any, record: Any) -> Any:
    """The reverse of `gather`. Where two lanes name one place, the later lane wins."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        size = len(record)
        starts = _starts(context, builder, table, *args[:2])
        floats = ir.VectorType(FLOAT, len(places))
        fields = [builder.bitcast(f, floats) for f in cgutils.unpack_tuple(builder, args[2])]
        for column in range(0, size, 4):
            quads = _transpose(builder, fields[column : column + 4])
            for i, place in enumerate(starts):
                first = i // 4 * 4
                quad = shuffle(builder, quads[i % 4], quads[i % 4], range(first, first + 4))
                builder.store(quad, _at(builder, place, column, _QUAD), align=4)

    return types.void(table, places, record), build


@intrinsic(prefer_literal=True)
def load_nonzero(typing: Any, array: Any, start: Any, width: Any) -> Any:
    """Which of these consecutive elements, of any type, are not zero; `width` is a constant."""
    kind = LanesType(types.boolean, width.literal_value)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(context.get_data_type(array.dtype), kind.width)
        at = _at(builder, _data(context, builder, array, args[0]), args[1], vector)
        floats = isinstance(array.dtype, types.Float)
        compare = builder.fcmp_unordered if floats else builder.icmp_signed
        return compare("!=", builder.load(at, align=1), vector(None))

    return kind(array, types.int64, width), build


@intrinsic
def load_int(typing: Any, array: Any, place: Any) -> Any:
    """The unsigned four-byte integer at a place."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        at = _at(builder, _data(context, builder, array, args[0]), args[1], INT)
        return builder.zext(builder.load(at), _LONG)

    return types.int64(array, types.int64), build


@intrinsic
def prefetch(typing: Any, array: Any, place: Any) -> Any:
    """Start fetching the cache line of a place."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        at = _at(builder, _data(context, builder, array, args[0]), args[1], ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [at.type, INT, INT, INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [at, INT(0), INT(3), INT(1)])

    return types.void(array, types.int64), build
