"""Moving lanes to and from arrays, on a little-endian processor. Nothing here checks bounds.

A record is a NamedTuple of four or eight four-byte fields, stored from `table[row]` on: a float32
table has a record in each row, or is flat, which spares multiplying the row numbers.
`gather` and `scatter` move four fields at a time and transpose in registers. They take rows as a
tuple of scalars, because addresses that pass through a vector register arrive late.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from swiftgq.simd.lanes import FLOAT, INT, WIDTH, LanesType, shuffle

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


def table_of(record: Any, rows: int) -> np.ndarray:
    return aligned_zeros((rows, len(record._fields)))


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
    """The reverse of `load`. A record of lanes is stored one field after another."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = builder.gep(_data(context, builder, array, args[0]), [args[1]])
        fields = (
            [args[2]] if isinstance(lanes, LanesType) else cgutils.unpack_tuple(builder, args[2])
        )
        for i, field in enumerate(fields):
            builder.store(field, _at(builder, data, i * field.type.count, field.type), align=4)

    return types.void(array, types.int64, lanes), build


@intrinsic
def load_record(typing: Any, record: Any, array: Any, start: Any) -> Any:
    """A record of lanes that `store` wrote."""
    kind = _record_type(record, WIDTH)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = builder.gep(_data(context, builder, array, args[1]), [args[2]])
        places = (_at(builder, data, i * WIDTH, field.llvm) for i, field in enumerate(kind))
        return context.make_tuple(builder, kind, [builder.load(at, align=4) for at in places])

    return kind(record, array, types.int64), build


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


def _rows(context: Any, builder: Any, numbers: Any) -> Any:
    numbers = [builder.zext(number, _LONG) for number in numbers]
    return context.make_tuple(builder, types.UniTuple(types.int64, len(numbers)), numbers)


def _row_starts(context: Any, builder: Any, kind: Any, table: Any, rows: Any, size: int) -> Any:
    data, stride = _data(context, builder, kind, table), _LONG(size if kind.ndim > 1 else 1)
    numbers = cgutils.unpack_tuple(builder, rows)
    return [builder.gep(data, [builder.mul(number, stride)]) for number in numbers]


@intrinsic(prefer_literal=True)
def rows_from(typing: Any, first: Any, width: Any) -> Any:
    """Consecutive rows; `width` is a constant."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        numbers = (builder.add(args[0], _LONG(i)) for i in range(width.literal_value))
        return _rows(context, builder, numbers)

    return types.UniTuple(types.int64, width.literal_value)(types.int64, width), build


@intrinsic
def rows_in(typing: Any, lanes: Any) -> Any:
    """The rows that these lanes number."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        numbers = (builder.extract_element(args[0], INT(i)) for i in range(lanes.width))
        return _rows(context, builder, numbers)

    return types.UniTuple(types.int64, lanes.width)(lanes), build


@intrinsic
def rows_at(typing: Any, array: Any, start: Any) -> Any:
    """The rows that consecutive elements of an int32 array number, read two to a load."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = builder.gep(_data(context, builder, array, args[0]), [args[1]])
        twos = [builder.load(_at(builder, data, i, _LONG), align=4) for i in range(0, WIDTH, 2)]
        halves = (builder.lshr(two, _LONG(shift)) for two in twos for shift in (0, 32))
        return _rows(context, builder, (builder.trunc(half, INT) for half in halves))

    return types.UniTuple(types.int64, WIDTH)(array, types.int64), build


@intrinsic
def rows_linked(typing: Any, table: Any, rows: Any, mask: Any) -> Any:
    """The rows that the masked last field numbers, in these rows of a four-field table."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        starts = _row_starts(context, builder, table, args[0], args[1], 4)
        links = (builder.load(_at(builder, row, 3, INT)) for row in starts)
        return _rows(context, builder, (builder.and_(link, args[2]) for link in links))

    return rows(table, rows, types.int32), build


@intrinsic
def pick(typing: Any, array: Any, rows: Any) -> Any:
    """array[rows], as lanes."""
    kind = LanesType(array.dtype, len(rows))

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = kind.llvm(ir.Undefined)
        for i, at in enumerate(_row_starts(context, builder, array, args[0], args[1], 1)):
            lanes = builder.insert_element(lanes, builder.load(at), INT(i))
        return lanes

    return kind(array, rows), build


@intrinsic
def gather(typing: Any, record: Any, table: Any, rows: Any) -> Any:
    """The records in these rows, as one record of lanes."""
    kind = _record_type(record, len(rows))

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        starts = _row_starts(context, builder, table, args[1], args[2], len(kind))
        columns = []
        for column in range(0, len(kind), 4):
            quads = [builder.load(_at(builder, row, column, _QUAD), align=4) for row in starts]
            columns += _transpose(builder, [_join(builder, quads[i::4]) for i in range(4)])
        fields = [builder.bitcast(c, field.llvm) for c, field in zip(columns, kind, strict=True)]
        return context.make_tuple(builder, kind, fields)

    return kind(record, table, rows), build


@intrinsic
def scatter(typing: Any, table: Any, rows: Any, record: Any) -> Any:
    """The reverse of `gather`. Where two lanes name one row, the later lane wins."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        size = len(record)
        starts = _row_starts(context, builder, table, args[0], args[1], size)
        floats = ir.VectorType(FLOAT, len(rows))
        fields = [builder.bitcast(f, floats) for f in cgutils.unpack_tuple(builder, args[2])]
        for column in range(0, size, 4):
            quads = _transpose(builder, fields[column : column + 4])
            for i, row in enumerate(starts):
                first = i // 4 * 4
                quad = shuffle(builder, quads[i % 4], quads[i % 4], range(first, first + 4))
                builder.store(quad, _at(builder, row, column, _QUAD), align=4)

    return types.void(table, rows, record), build


@intrinsic
def load_quads(typing: Any, table: Any, rows: Any) -> Any:
    """The first four fields of these rows of an eight-field table, side by side."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        starts = _row_starts(context, builder, table, args[0], args[1], 8)
        return _join(
            builder, [builder.load(_at(builder, row, 0, _QUAD), align=4) for row in starts]
        )

    return LanesType(types.float32, 4 * len(rows))(table, rows), build


@intrinsic
def load_int(typing: Any, array: Any, position: Any) -> Any:
    """The non-negative int32 at a flat position of a table."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        at = _at(builder, _data(context, builder, array, args[0]), args[1], INT)
        return builder.zext(builder.load(at), _LONG)

    return types.int64(array, types.int64), build


@intrinsic
def prefetch(typing: Any, array: Any, position: Any) -> Any:
    """Start fetching the cache line of a flat position."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        at = _at(builder, _data(context, builder, array, args[0]), args[1], ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [at.type, INT, INT, INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [at, INT(0), INT(3), INT(1)])

    return types.void(array, types.int64), build
