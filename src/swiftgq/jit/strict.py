"""Refusing what numba would get wrong in a user's code without a word."""

import operator
from typing import Any

from numba import types
from numba.core import cgutils, errors, ir
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NopythonTypeInference
from numba.core.untyped_passes import InlineInlinables
from numba.extending import intrinsic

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
def _check_update(typing: Any, target: Any, value: Any) -> Any:
    """In `target += value` numba would read beyond the end of an array that is too short."""
    kinds = _present(target), _present(value)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if not all(isinstance(kind, types.Array) for kind in kinds):
            return
        shapes = []
        for arg, given, kind in zip(args, signature.args, kinds, strict=True):
            array = context.make_helper(builder, kind, context.cast(builder, arg, given, kind))
            shapes.append(cgutils.unpack_tuple(builder, array.shape)[::-1])
        for room, size in zip(*shapes, strict=False):
            differs = (builder.icmp_signed("!=", size, fitting) for fitting in (room, size.type(1)))
            with cgutils.if_unlikely(builder, builder.and_(*differs)):
                message = "an array is updated in place by another whose shape does not fit"
                context.call_conv.return_user_exc(builder, ValueError, (message,))

    return types.void(target, value), build


@intrinsic
def _check_power(typing: Any, base: Any, exponent: Any) -> Any:
    """numba would make `2 ** -1` zero."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if isinstance(base, types.Integer) and exponent in types.signed_domain:
            with cgutils.if_unlikely(builder, cgutils.is_neg_int(builder, args[1])):
                message = "compiled, an integer has no negative power: write 2.0 ** n, not 2 ** n"
                context.call_conv.return_user_exc(builder, ValueError, (message,))

    return types.void(base, exponent), build


@register_pass(mutates_CFG=False, analysis_only=False)
class _AddChecks(FunctionPass):
    _name = "swiftgq_add_checks"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for step in list(block.find_insts(ir.Assign)):
                operation, loc = getattr(step.value, "op", None), step.loc
                if operation == "inplace_binop":
                    check = _check_update
                elif operation == "binop" and step.value.fn is operator.pow:
                    check = _check_power
                else:
                    continue
                function, nothing = (block.scope.make_temp(loc) for _ in range(2))
                call = ir.Expr.call(function, [step.value.lhs, step.value.rhs], (), loc)
                place = next(i for i, other in enumerate(block.body) if other is step)
                block.body[place:place] = (
                    ir.Assign(ir.Global("check", check, loc), function, loc),
                    ir.Assign(call, nothing, loc),
                )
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
