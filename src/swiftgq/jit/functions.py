"""Compiling a user's plain function, so that it does what it does in Python or else is refused."""

import dis
import random
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.core import errors, ir

from swiftgq.jit import allocating
from swiftgq.jit.cache import is_users
from swiftgq.jit.classes import CompileError, names_in
from swiftgq.jit.compiler import Callee

# As NumPy does, this code counts references and checks indices, and a division by 0 gives inf.
OPTIONS = {"_nrt": True, "boundscheck": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _loses(given: Any, field: Any) -> bool:
    """Whether numba would round a number to make it fit."""
    if isinstance(field, types.Optional):
        return _loses(getattr(given, "type", given), field.type)
    if isinstance(given, types.BaseTuple) and isinstance(field, types.BaseTuple):
        return any(map(_loses, given, field))
    if isinstance(field, types.Boolean):
        return isinstance(given, types.Number)
    return isinstance(given, types.Float) and isinstance(field, types.Integer)


class _Checked(Callee):
    def add_overload(self, result: Any) -> None:
        typed = result.type_annotation
        for block in typed.blocks.values():
            for step in block.find_insts(ir.SetAttr):
                field, given = typed.calltypes[step].args[1], typed.typemap[step.value.name]
                if _loses(given, field):
                    fault = f"{step.attr} starts as {field}, which cannot hold this {given}"
                    raise errors.TypingError(f"{fault}: start it as a float", loc=step.loc)
        super().add_overload(result)


def _refuse_global_randomness(function: FunctionType) -> None:
    """numba keeps a global generator of its own, which no seed of the user's would reach."""
    value = None
    for step in dis.get_instructions(function):
        if step.opname == "LOAD_GLOBAL":
            value = function.__globals__.get(step.argval)
        else:
            value = np.random if value is np and step.argval == "random" else None
        if value is np.random or value is random:
            line = step.positions.lineno if step.positions else "?"
            raise CompileError(
                f"{function.__code__.co_filename}, line {line}: compiled code cannot share the "
                "global random numbers. Keep a generator, such as np.random.default_rng(seed), "
                "as an attribute, and draw from that."
            )


def for_numba(function: FunctionType, helpers: dict[Any, Any]) -> Any:
    """A compiled copy, which sees compiled copies of the plain functions that it calls. `helpers`
    holds those that are made already."""
    _refuse_global_randomness(function)
    scope, names = dict(function.__globals__), names_in(function.__code__)

    def seen(value: Any) -> Any:
        if not is_users(value):
            return value
        if isinstance(value, ModuleType):
            module = ModuleType(value.__name__)
            members = {name: x for name, x in vars(value).items() if name in names}
            vars(module).update({n: x if x is value else seen(x) for n, x in members.items()})
            return module
        return helpers[value] if value in helpers else for_numba(value, helpers)

    copy = FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)
    copy.__qualname__ = function.__qualname__
    helpers[function] = allocating(copy, _Checked, **OPTIONS)
    scope.update({name: seen(scope[name]) for name in names & scope.keys()})
    return helpers[function]
