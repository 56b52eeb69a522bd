"""`@compiled`: finding the code of an ordinary class that numba must compile."""

import dis
import random
from collections.abc import Iterable, Iterator
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, TypeVar

import numpy as np

from swiftgq.jit import allocating
from swiftgq.jit.cache import fingerprint, is_users

Class = TypeVar("Class", bound=type)
Functions = dict[str, FunctionType]
# As NumPy does, this code counts references and checks indices, and a division by 0 gives inf.
OPTIONS = {"_nrt": True, "boundscheck": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class CompileError(TypeError):
    """A class is marked `@compiled`, and numba cannot compile it."""


def compiled(cls: Class) -> Class:
    """Let this learner, coder or task run in the compiled loops.

    The class itself does not change. Called by hand, its methods run in Python as they did.
    """
    if not isinstance(cls, type):
        raise TypeError(f"@compiled marks a class, not {cls!r}")
    cls._compiled = True  # type: ignore[attr-defined]
    return cls


class Code(NamedTuple):
    """The part of a class that compiled code can reach."""

    name: str
    fingerprint: str
    methods: Functions
    properties: Functions
    names: frozenset[str]  # all that those mention, and so every attribute that they use
    assigned: frozenset[str]  # the attributes that they set


def _within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _within(constant)


@cache
def _names(code: CodeType) -> frozenset[str]:
    return frozenset(name for part in _within(code) for name in part.co_names)


@cache
def _assigned(code: CodeType) -> frozenset[str]:
    steps = (step for part in _within(code) for step in dis.get_instructions(part))
    return frozenset(step.argval for step in steps if step.opname == "STORE_ATTR")


def _reachable(cls: type, entries: Iterable[str]) -> tuple[Functions, Functions, set[str]]:
    """The methods with these names and all those that they call, the properties that they read,
    and every name that any of them mentions."""
    members = {name: x for base in reversed(cls.__mro__[:-1]) for name, x in vars(base).items()}
    methods, properties, names, pending = {}, {}, set(entries), set(entries)
    while pending:
        member = members.get(name := pending.pop())
        if isinstance(member, property):
            properties[name] = member = member.fget
        elif isinstance(member, FunctionType):
            methods[name] = member
        else:
            continue
        pending |= _names(member.__code__) - names
        names |= pending
    return methods, properties, names


def code_of(cls: type, entries: Iterable[str]) -> Code:
    methods, properties, names = _reachable(cls, entries)
    functions = sorted((methods | properties).items())
    assigned = frozenset(name for _, f in functions for name in _assigned(f.__code__))
    return Code(
        cls.__name__, fingerprint(tuple(functions)), methods, properties, frozenset(names), assigned
    )


def is_compiled(obj: object, entries: Iterable[str]) -> bool:
    """Whether its class is marked, and neither it nor a subclass has put Python in place of one
    of these methods, or of one that they call."""
    marked = next((base for base in type(obj).__mro__ if "_compiled" in vars(base)), None)
    if marked is None:
        return False
    methods = _reachable(marked, entries)[0]
    return all(getattr(getattr(obj, name), "__func__", None) is f for name, f in methods.items())


def is_unchanged(obj: object, methods: Iterable[str]) -> bool:
    """Whether these are all the package's own methods, so that its kernels can take their place."""
    functions = (getattr(getattr(obj, name), "__func__", None) for name in methods)
    return all(
        getattr(f, "__globals__", {}).get("__name__", "").startswith("swiftgq.") for f in functions
    )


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
    scope, names = dict(function.__globals__), _names(function.__code__)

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
    helpers[function] = allocating(copy, **OPTIONS)
    scope.update({name: seen(scope[name]) for name in names & scope.keys()})
    return helpers[function]
