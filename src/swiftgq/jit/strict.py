"""Mending or refusing what numba would get wrong in a user's code without a word."""

import operator
from functools import partial
from typing import Any

from numba import types
from numba.core import cgutils, errors, ir
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.imputils import impl_ret_borrowed
from numba.core.typed_passes import NopythonTypeInference
from numba.core.untyped_passes import InlineInlinables
from numba.extending import intrinsic
from numba.np import arrayobj

from swiftgq.jit.compiler import FragmentCompiler


def _present(kind: Any) -> Any:
    return kind.type if isinstance(kind, types.Optional) else kind


def _loses(given: Any, field: Any) -> bool:
    """Whether numba would round a number to make it fit."""
    given, field = _present(given), _present(field)
    if isinstance(given, types.BaseTuple) and isinstance(field, types.BaseTuple):
        return any(map(_loses, given, field))
    if isinstance(field, types.Boolean):
        return isinstance(given, types.Number)
    return isinstance(given, types.Float) and isinstance(field, types.Integer)


@intrinsic
def _operand(typing: Any, value: Any) -> Any:
    """numba cannot update an array in place if it may once have been None."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = context.cast(builder, args[0], value, _present(value))
        context.nrt.incref(builder, _present(value), result)
        return result

    return _present(value)(value), build


@intrinsic
def _update(typing: Any, target: Any, value: Any) -> Any:
    """The right side of `target += value`. numba would read beyond the end of an array that is too
    short, and would read what it has just written from one that overlaps the target."""
    if not (isinstance(target, types.Array) and isinstance(value, types.Array)):
        return value(target, value), lambda context, builder, _, args: impl_ret_borrowed(
            context, builder, value, args[1]
        )

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shapes, extents = [], []
        for kind, arg in zip(signature.args, args, strict=True):
            x = context.make_array(kind)(context, builder, arg)
            shape, strides = (cgutils.unpack_tuple(builder, part) for part in (x.shape, x.strides))
            shapes.append(shape[::-1])
            extents += arrayobj.get_array_memory_extents(
                context, builder, kind, x, shape, strides, x.data
            )
        for room, size in zip(*shapes, strict=False):
            differs = (builder.icmp_signed("!=", size, fitting) for fitting in (room, size.type(1)))
            with cgutils.if_unlikely(builder, builder.and_(*differs)):
                message = "an array is updated in place by another whose shape does not fit"
                context.call_conv.return_user_exc(builder, ValueError, (message,))
        overlaps = arrayobj.extents_may_overlap(context, builder, *extents)
        apart = signature.return_type(value, types.boolean)
        return context.compile_internal(builder, _copy_if, apart, (args[1], overlaps))

    return value.copy(layout="C" if value.layout == "C" else "A")(target, value), build


def _copy_if(array: Any, needed: bool) -> Any:
    return array.copy() if needed else array


@intrinsic
def _check_power(typing: Any, base: Any, exponent: Any) -> Any:
    """numba would make `2 ** -1` zero."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if isinstance(base, types.Integer) and exponent in types.signed_domain:
            with cgutils.if_unlikely(builder, cgutils.is_neg_int(builder, args[1])):
                message = "compiled, an integer has no negative power: write 2.0 ** n, not 2 ** n"
                context.call_conv.return_user_exc(builder, ValueError, (message,))

    return types.void(base, exponent), build


def _call_before(step: Any, block: Any, function: Any, *arguments: Any) -> Any:
    """Insert a call, and return the variable of its result."""
    loc, place = step.loc, next(i for i, other in enumerate(block.body) if other is step)
    callee, result = (block.scope.make_temp(loc) for _ in range(2))
    block.body[place:place] = (
        ir.Assign(ir.Global("check", function, loc), callee, loc),
        ir.Assign(ir.Expr.call(callee, list(arguments), (), loc), result, loc),
    )
    return result


@register_pass(mutates_CFG=False, analysis_only=False)
class _AddChecks(FunctionPass):
    _name = "swiftgq_add_checks"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for step in list(block.find_insts(ir.Assign)):
                x, call = step.value, partial(_call_before, step, block)
                if getattr(x, "op", None) == "inplace_binop":
                    x.lhs = call(_operand, x.lhs)
                    x.rhs = call(_update, x.lhs, call(_operand, x.rhs))
                elif getattr(x, "op", None) == "binop" and x.fn is operator.pow:
                    call(_check_power, x.lhs, x.rhs)
        return True


@register_pass(mutates_CFG=False, analysis_only=True)
class _CheckTypes(FunctionPass):
    _name = "swiftgq_check_types"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for step, signature in state.calltypes.items():
            if isinstance(step, ir.SetAttr):
                field, given = signature.args[1], state.typemap[step.value.name]
                if remedy := _remedy(state.typingctx, given, field):
                    fault = f"{step.attr} starts as {field}, which cannot hold this {given}"
                    raise errors.TypingError(f"{fault}: {remedy}", loc=step.loc)
        return False


def _remedy(context: Any, given: Any, field: Any) -> str | None:
    """For an attribute that cannot hold what it is given."""
    if _loses(given, field):
        return "start it as a float"
    if context.can_convert(given, field) is not None:
        return None
    if isinstance(_present(field), types.Array) and isinstance(given, types.Array):
        return "assign into it with [:], or give it a copy of its own type"
    return "start it as a value of that type"


class StrictCompiler(FragmentCompiler):
    def define_pipelines(self) -> Any:
        (passes,) = super().define_pipelines()
        passes.add_pass_after(_AddChecks, InlineInlinables)
        passes.add_pass_after(_CheckTypes, NopythonTypeInference)
        passes.finalize()
        return [passes]
