"""Compiling a user's plain function, so that it does what it does in Python or else is refused."""

import builtins
import dis
import random
from copy import deepcopy
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np

from swiftgq.jit import allocating
from swiftgq.jit.classes import CompileError
from swiftgq.jit.names import is_users, names_in, within
from swiftgq.jit.strict import StrictCompiler

# As NumPy does, this code counts references and checks indices, and a division by 0 gives inf.
OPTIONS = {"_nrt": True, "boundscheck": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_GENERATORS = random.Random, np.random.RandomState, np.random.Generator


def _fault(value: Any) -> str | None:
    # numba keeps a global generator of its own, which no seed of the user's would reach.
    is_module = value is np.random or value is random
    if is_module or isinstance(getattr(value, "__self__", value), _GENERATORS):
        return (
            "cannot share the global random numbers. Keep a generator, such as "
            "np.random.default_rng(seed), as an attribute, and draw from that."
        )
    if value is hasattr or value is getattr:
        return f"cannot use {value.__name__}. Start the attribute as None, and test for that."
    return None


def _refuse_what_would_differ(function: FunctionType) -> None:
    code, value = function.__code__, None
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    scope = vars(builtins) | function.__globals__ | {name: x.cell_contents for name, x in cells}
    for step in (step for part in within(code) for step in dis.get_instructions(part)):
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            value = scope.get(step.argval)
        else:
            value = np.random if value is np and step.argval == "random" else None
        if fault := _fault(value):
            line = step.positions.lineno if step.positions else "?"
            raise CompileError(f"{code.co_filename}, line {line}: compiled code {fault}")


def for_numba(function: FunctionType, helpers: dict[Any, Any]) -> Any:
    """A compiled copy, which sees compiled copies of the plain functions that it calls. `helpers`
    holds those that are made already."""
    _refuse_what_would_differ(function)
    code = function.__code__
    modules: dict[ModuleType, ModuleType] = {}

    def seen(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return deepcopy(value)  # as it was when its fingerprint was taken
        if not is_users(value):
            return value
        if not isinstance(value, ModuleType):
            return helpers[value] if value in helpers else for_numba(value, helpers)
        if value not in modules:
            modules[value] = module = ModuleType(value.__name__)
            vars(module).update({n: seen(x) for n, x in vars(value).items() if n in names_in(code)})
        return modules[value]

    scope, cells = dict(function.__globals__), tuple(CellType() for _ in code.co_freevars)
    copy = FunctionType(code, scope, None, function.__defaults__, cells)
    copy.__qualname__ = function.__qualname__
    helpers[function] = allocating(copy, StrictCompiler, **OPTIONS)
    scope.update({name: seen(scope[name]) for name in names_in(code, "LOAD_GLOBAL") & scope.keys()})
    for cell, given in zip(cells, function.__closure__ or (), strict=True):
        cell.cell_contents = seen(given.cell_contents)
    return helpers[function]
