"""`Lanes`: a short vector of float32, int32 or bool that compiled code uses like a number.

numba does not vectorise loops over scattered records. Written over lanes, a formula reads as it
would for one feature and runs for many. Scalars broadcast; `>>` shifts in zeros.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
WIDTH = 16 if "+avx512f" in _FEATURES else 8  # the lanes of one register
BLOCK = 16  # whatever affects rounding is done in blocks of this size, the same on any processor
Lanes: TypeAlias = Any  # exists only inside compiled code
INT = ir.IntType(32)
FLOAT = ir.FloatType()
_ELEMENTS = {types.float32: FLOAT, types.int32: INT, types.boolean: ir.IntType(1)}
_ELEMENTS[types.float64] = ir.DoubleType()


class LanesType(types.Type):
    def __init__(self, dtype: Any, width: int = WIDTH) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype} x {width})")

    @property
    def llvm(self) -> ir.VectorType:
        return ir.VectorType(_ELEMENTS[self.dtype], self.width)


@register_model(LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, kind.llvm)


def shuffle(builder: Any, first: Any, second: Any, order: Any) -> Any:
    """The IR that picks lanes from two vectors laid end to end."""
    order = list(order)
    return builder.shuffle_vector(first, second, ir.VectorType(INT, len(order))(order))


def _broadcast(context: Any, builder: Any, value: Any, given: Any, wanted: LanesType) -> Any:
    if isinstance(given, LanesType):
        return value
    scalar = context.cast(builder, value, given, wanted.dtype)
    first = builder.insert_element(wanted.llvm(ir.Undefined), scalar, INT(0))
    return shuffle(builder, first, first, [0] * wanted.width)


def _common(*given: Any) -> LanesType | None:
    kinds = {kind for kind in given if isinstance(kind, LanesType)}
    return kinds.pop() if len(kinds) == 1 else None


def _binary(function: Any, on_floats: Any, on_ints: Any, *, compares: bool = False) -> None:
    """Teach numba `function` for lanes, given the IR for each element type."""

    def typer(left: Any, right: Any) -> LanesType | None:
        kind = _common(left, right)
        return LanesType(types.boolean, kind.width) if kind and compares else kind

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind: Any = _common(*signature.args)
        pairs = zip(args, signature.args, strict=True)
        operands = [_broadcast(context, builder, value, given, kind) for value, given in pairs]
        return (on_floats if kind.dtype in types.real_domain else on_ints)(builder, *operands)

    type_callable(function)(lambda context: typer)
    for operands in (LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType):
        lower_builtin(function, *operands)(lower)


def _instruction(name: str) -> Callable[..., Any]:
    return lambda builder, left, right: getattr(builder, name)(left, right)


def _comparison(symbol: str, function: Any, picker: Any = None) -> None:
    def on_floats(builder: Any, left: Any, right: Any) -> Any:  # NaN is unequal to everything
        compare = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
        return compare(symbol, left, right)

    def on_ints(builder: Any, left: Any, right: Any) -> Any:
        return builder.icmp_signed(symbol, left, right)

    _binary(function, on_floats, on_ints, compares=True)
    if picker:  # as in Python, a NaN on the left passes through `min` and `max`
        _binary(
            picker,
            lambda builder, a, b: builder.select(on_floats(builder, b, a), b, a),
            lambda builder, a, b: builder.select(on_ints(builder, b, a), b, a),
        )


for _name, _float, _int in [
    ("add", "fadd", "add"),
    ("sub", "fsub", "sub"),
    ("mul", "fmul", "mul"),
    ("truediv", "fdiv", "sdiv"),
    ("and", "and_", "and_"),
    ("or", "or_", "or_"),
    ("xor", "xor", "xor"),
    ("lshift", "shl", "shl"),
    ("rshift", "lshr", "lshr"),
]:
    for _function in getattr(operator, f"__{_name}__"), getattr(operator, f"__i{_name}__"):
        _binary(_function, _instruction(_float), _instruction(_int))
_comparison("<", operator.lt, min)
_comparison(">", operator.gt, max)
_comparison("<=", operator.le)
_comparison(">=", operator.ge)
_comparison("==", operator.eq)
_comparison("!=", operator.ne)


def _unary(function: Any, on_floats: Any, on_ints: Any) -> None:
    def typer(lanes: Any) -> LanesType | None:
        return _common(lanes)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return (on_floats if signature.args[0].dtype == types.float32 else on_ints)(builder, *args)

    type_callable(function)(lambda context: typer)
    lower_builtin(function, LanesType)(lower)


def _negated_ints(builder: Any, x: Any) -> Any:
    return builder.sub(x.type(None), x)


_unary(operator.neg, lambda builder, x: builder.fneg(x), _negated_ints)
_unary(
    abs,
    lambda builder, x: _call(builder, f"llvm.fabs.v{x.type.count}f32", x.type, x),
    lambda builder, x: builder.select(
        builder.icmp_signed("<", x, x.type(None)), _negated_ints(builder, x), x
    ),
)


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c of float32, rounded once on any processor that has the instruction."""
    kind: Any = _common(a, b, c)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = [
            _broadcast(context, builder, *p, kind) for p in zip(args, (a, b, c), strict=True)
        ]
        return _call(builder, f"llvm.fmuladd.v{kind.width}f32", kind.llvm, *operands)

    return kind(a, b, c), build


@intrinsic
def where(typing: Any, mask: Any, yes: Any, no: Any) -> Any:
    """`yes` in the lanes where `mask` holds and `no` elsewhere; two scalars give floats."""
    kind = _common(yes, no) or LanesType(types.float32, mask.width)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args[1:], (yes, no), strict=True)
        return builder.select(args[0], *(_broadcast(context, builder, *p, kind) for p in pairs))

    return kind(mask, yes, no), build


@intrinsic(prefer_literal=True)
def zeros(typing: Any, width: Any) -> Any:
    """Floats; `width` is a constant."""
    kind = LanesType(types.float32, width.literal_value)
    return kind(width), lambda *_: kind.llvm(None)


@intrinsic(prefer_literal=True)
def counting(typing: Any, start: Any, width: Any) -> Any:
    """start, start + 1, …; `width` is a constant."""
    kind = LanesType(types.int32, width.literal_value)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        offsets = kind.llvm(list(range(kind.width)))
        return builder.add(_broadcast(context, builder, args[0], start, kind), offsets)

    return kind(start, width), build


def _conversion(instruction: str, dtype: Any) -> Any:
    def convert(typing: Any, lanes: Any) -> Any:
        kind = LanesType(dtype, lanes.width)
        return kind(lanes), lambda _, builder, __, args: getattr(builder, instruction)(
            args[0], kind.llvm
        )

    convert.__name__ = f"{instruction}_{dtype}"
    return intrinsic(convert)


to_float = _conversion("sitofp", types.float32)
to_int = _conversion("fptosi", types.int32)  # towards zero
mask_to_int = _conversion("zext", types.int32)
float_from_bits = _conversion("bitcast", types.float32)
bits_of_float = _conversion("bitcast", types.int32)


@intrinsic
def lane(typing: Any, lanes: Any, position: Any) -> Any:
    return lanes.dtype(lanes, position), lambda _, builder, __, args: builder.extract_element(*args)


@intrinsic
def neighbours(typing: Any, lanes: Any) -> Any:
    """Lanes 1, 0, 3, 2, …"""
    order = [i ^ 1 for i in range(lanes.width)]
    return lanes(lanes), lambda _, builder, __, args: shuffle(builder, args[0], args[0], order)


def _bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), ir.IntType(64))


@intrinsic
def as_bits(typing: Any, mask: Any) -> Any:
    """The number whose bit i is lane i."""
    return types.int64(mask), lambda _, builder, __, args: _bits(builder, args[0])


@intrinsic
def count(typing: Any, mask: Any) -> Any:
    """The number of lanes that hold."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = _bits(builder, args[0])
        return _call(builder, "llvm.ctpop.i64", bits.type, bits)

    return types.int64(mask), build


@intrinsic
def running_sum(typing: Any, lanes: Any) -> Any:
    """Each lane plus all the lanes before it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        add = builder.fadd if lanes.dtype == types.float32 else builder.add
        sums, span = args[0], 1
        while span < lanes.width:  # add the end of each even span to the odd span after it
            order = (i // span * span - 1 if i & span else lanes.width for i in range(lanes.width))
            sums = add(sums, shuffle(builder, sums, lanes.llvm(None), order))
            span *= 2
        return sums

    return lanes(lanes), build
