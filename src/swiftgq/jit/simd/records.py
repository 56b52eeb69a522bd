"""Moving scattered records to and from lanes. Nothing here checks bounds.

A record is a NamedTuple of four-byte fields, stored from some *place* of a flat float32 array on.
`gather` and `scatter` move whole records, and transpose them in registers. Records have 4, 8 or 16
fields, or are padded to that. Their WIDTH places are a `Listed` or a `Spaced`.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from swiftgq.jit.simd.lanes import FLOAT, INT, WIDTH, LanesType, shuffle
from swiftgq.jit.simd.memory import LONG, aligned_zeros, data_of, pointer_at

CHUNK = 64  # records in a `columns` array; a bit for each fits one integer


class Listed(NamedTuple):
    """The places that consecutive elements of an int32 array hold, from `first` on."""

    array: Any
    first: int


class Spaced(NamedTuple):
    """first, first + stride, …"""

    first: int
    stride: int


def _pointers(context: Any, builder: Any, kinds: Any, args: Any) -> Iterator[Any]:
    """For an array and places, each lane's pointer. A place is read only when it is asked for:
    all at once would not fit the registers."""
    data, places = data_of(context, builder, kinds[0], args[0]), kinds[1]
    first, second = cgutils.unpack_tuple(builder, args[1])
    second = context.cast(builder, second, places[1], types.int64)
    for i in range(WIDTH):
        if places.instance_class is Listed:
            listed = builder.gep(data_of(context, builder, places[0], first), [second])
            # Atomic only so that it is not merged with an earlier load, and kept in a register.
            at = pointer_at(builder, listed, i, INT)
            place = builder.zext(builder.load_atomic(at, "monotonic", 4), LONG)
        else:
            place = builder.add(first, builder.mul(second, LONG(i)))
        yield builder.gep(data, [place])


def _join(builder: Any, vectors: Sequence[Any]) -> Any:
    while len(vectors) > 1:
        order = range(2 * vectors[0].type.count)
        halves = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [shuffle(builder, low, high, order) for low, high in halves]
    return vectors[0]


def _transpose(builder: Any, vectors: list[Any]) -> list[Any]:
    """Transpose the n×n block that n = 4, 8 or 16 vectors hold in each group of n lanes."""
    n = len(vectors)

    def mix(first: Any, second: Any, *pattern: int) -> Any:
        order = (group + i % n + i // n * WIDTH for group in range(0, WIDTH, n) for i in pattern)
        return shuffle(builder, first, second, order)

    if n == 4:
        a, b, c, d = vectors
        halves = [(mix(a, b, *p), mix(c, d, *p)) for p in ((0, 4, 1, 5), (2, 6, 3, 7))]
        return [mix(*half, *p) for half in halves for p in ((0, 1, 4, 5), (2, 3, 6, 7))]
    top, bottom = _transpose(builder, vectors[: n // 2]), _transpose(builder, vectors[n // 2 :])
    sides = ([*range(at, at + n // 2), *range(n + at, n + at + n // 2)] for at in (0, n // 2))
    return [mix(*half, *side) for side in sides for half in zip(top, bottom, strict=True)]


def _pieces(n_fields: int) -> list[range]:
    """The runs of fields that move together: each fills 4, 8 or 16 lanes of a register."""
    starts = range(0, n_fields, WIDTH)
    return [range(at, at + min(WIDTH, 2 ** (n_fields - at - 1).bit_length())) for at in starts]


def _at(builder: Any, record: Any, piece: range) -> Any:
    return pointer_at(builder, record, piece.start, ir.VectorType(FLOAT, len(piece)))


def _record_type(record: Any) -> Any:
    """`record` holding lanes: int32 in the fields annotated `int`, float32 in the rest."""
    hints = record.instance_class.__annotations__.values()
    kinds = [LanesType(types.int32 if hint is int else types.float32) for hint in hints]
    return types.BaseTuple.from_types(kinds, record.instance_class)


@intrinsic
def gather(typing: Any, record: Any, array: Any, places: Any) -> Any:
    """The records at these places, as one record of lanes."""
    kind = _record_type(record)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pieces, columns = _pieces(len(kind)), []
        records = [
            [builder.load(_at(builder, pointer, piece), align=4) for piece in pieces]
            for pointer in _pointers(context, builder, (array, places), args[1:])
        ]
        for piece, *loaded in zip(pieces, *records, strict=True):
            n = len(piece)
            columns += _transpose(builder, [_join(builder, loaded[i::n]) for i in range(n)])
        fields = zip(columns, kind, strict=False)
        return context.make_tuple(builder, kind, [builder.bitcast(c, f.llvm) for c, f in fields])

    return kind(record, array, places), build


@intrinsic
def scatter(typing: Any, array: Any, places: Any, record: Any) -> Any:
    """The reverse of `gather`. Where two lanes name one place, the later lane wins."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        n, floats = len(record), ir.VectorType(FLOAT, WIDTH)
        fields = [builder.bitcast(f, floats) for f in cgutils.unpack_tuple(builder, args[2])]
        vectors = _transpose(builder, fields)
        for i, pointer in enumerate(_pointers(context, builder, (array, places), args)):
            vector, first = vectors[i % n], i // n * n
            whole = shuffle(builder, vector, vector, range(first, first + n))
            builder.store(whole, _at(builder, pointer, range(n)), align=4)

    return types.void(array, places, record), build


@intrinsic
def prefetch_all(typing: Any, array: Any, places: Any) -> Any:
    """Start fetching the cache lines of these places."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for at in _pointers(context, builder, (array, places), args):
            kind = ir.FunctionType(ir.VoidType(), [at.type, INT, INT, INT])
            function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
            builder.call(function, [at, INT(0), INT(3), INT(1)])

    return types.void(array, places), build


def new_columns(record: Any) -> Any:
    """Room for CHUNK records, by field and then by record."""
    return aligned_zeros((len(record._fields), CHUNK))


def _columns(context: Any, builder: Any, kind: Any, array: Any, first: Any, fields: Any) -> Any:
    data = builder.gep(data_of(context, builder, kind, array), [first])
    return [pointer_at(builder, data, i * CHUNK, field.llvm) for i, field in enumerate(fields)]


@intrinsic
def load_columns(typing: Any, record: Any, columns: Any, first: Any) -> Any:
    """WIDTH records from `first` on, as one record of lanes."""
    kind = _record_type(record)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointers = _columns(context, builder, columns, args[1], args[2], kind)
        return context.make_tuple(builder, kind, [builder.load(at, align=4) for at in pointers])

    return kind(record, columns, types.int64), build


@intrinsic
def store_columns(typing: Any, columns: Any, first: Any, record: Any) -> Any:
    """The reverse of `load_columns`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointers = _columns(context, builder, columns, args[0], args[1], record)
        for field, at in zip(cgutils.unpack_tuple(builder, args[2]), pointers, strict=True):
            builder.store(field, at, align=4)

    return types.void(columns, types.int64, record), build
