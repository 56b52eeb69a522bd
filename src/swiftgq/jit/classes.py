"""`@compiled`: finding the code of an ordinary class that numba must compile."""

from collections.abc import Iterable
from types import FunctionType
from typing import NamedTuple, TypeVar

from swiftgq.jit.cache import fingerprint
from swiftgq.jit.names import is_users, names_in, read_by

Class = TypeVar("Class", bound=type)
Functions = dict[str, FunctionType]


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


def _with_helpers(function: FunctionType) -> set[FunctionType]:
    """It, and the plain functions that it calls, to which it may hand `self`."""
    found, pending = set(), [function]
    while pending:
        if (function := pending.pop()) not in found:
            found.add(function)
            pending += (f for f in read_by(function) if isinstance(f, FunctionType) and is_users(f))
    return found


def _reachable(cls: type, entries: Iterable[str]) -> tuple[Functions, Functions, set[str]]:
    """The methods with these names and all those that they call, the properties that they read,
    and every name that any of them mentions."""
    members = {name: x for base in reversed(cls.__mro__[:-1]) for name, x in vars(base).items()}
    methods, properties, names, pending = {}, {}, set(entries), set(entries)
    while pending:
        member = members.get(name := pending.pop())
        if isinstance(member, property) and isinstance(member.fget, FunctionType):
            properties[name] = member = member.fget
        elif isinstance(member, FunctionType):
            methods[name] = member
        else:
            continue
        pending |= {n for f in _with_helpers(member) for n in names_in(f.__code__)} - names
        names |= pending
    return methods, properties, names


def code_of(cls: type, entries: Iterable[str]) -> Code:
    methods, properties, names = _reachable(cls, entries)
    functions = sorted((methods | properties).items())
    called = (helper for _, function in functions for helper in _with_helpers(function))
    assigned = frozenset(name for f in called for name in names_in(f.__code__, "STORE_ATTR"))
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
