"""Between a `@compiled` object and its record, and how the types of its attributes are found.

Arrays are shared with the Python object. Other attributes are copied in, and later back.
"""

import copy
from collections.abc import Callable, Iterable, Iterator
from inspect import getmembers
from typing import Any, TypeVar

from numba import types
from numba.core import errors
from numba.core.registry import cpu_target

from swiftgq.jit.classes import CompileError, code_of, is_compiled
from swiftgq.jit.instance_type import InstanceType, Record, register
from swiftgq.jit.sharing import Reach
from swiftgq.jit.signatures import type_of

Call = Callable[..., Any]
Result = TypeVar("Result")


class Instance:
    """A `@compiled` object, and its `record` for compiled code, between `enter` and `leave`."""

    def __init__(self, obj: Any, entries: Iterable[str], assigned: Iterable[str] = ()) -> None:
        self._given, self._entries = obj, tuple(entries)
        self.object = obj = obj._stand_in() if hasattr(obj, "_stand_in") else obj
        self._code = code = code_of(type(obj), self._entries)
        self._assigned = code.assigned.union(assigned)  # by its methods, or by its owner's
        self._attributes = sorted(code.names - code.methods.keys() - code.properties.keys())
        self._inner = {
            name: Instance(value, {"__call__", *code.names}, self._assigned)
            for name, value in self._present(obj).items()
            if hasattr(value, "_stand_in") or is_compiled(value, ())
        }
        self._first: dict[str, Any] = {}  # of the attributes that only a method creates
        register(code)
        self.kind = self._type_of(obj)
        self.rehearsed = self._settled()
        self.record: Record | None = None

    def is_current(self) -> bool:
        """Whether its code, the constants that this reads and the objects that it holds are still
        those that it was made for."""
        obj, inner = self.object, self._inner.items()
        return (
            is_compiled(obj, self._entries)
            and code_of(type(obj), self._entries).fingerprint == self._code.fingerprint
            and all(getattr(obj, name) is held._given and held.is_current() for name, held in inner)
        )

    def with_inner(self) -> Iterator["Instance"]:
        yield self
        for inner in self._inner.values():
            yield from inner.with_inner()

    def is_used_by(self, code: object) -> bool:
        """Whether that Python code could read an attribute that this changes, or set one that it
        reads."""
        reach = Reach(code, closed={id(x.object) for x in self.with_inner()})
        for x in (x for x in self.with_inner() if id(x.object) in reach.objects):
            members = getmembers(type(x.object), lambda m: callable(m) or isinstance(m, property))
            changing = x._assigned.union(dict(members))
            sets = reach.names("STORE_ATTR") & {*x._attributes}
            if callable(x.object) or sets or reach.names() & changing:
                return True
        return False

    def _present(self, obj: Any) -> dict[str, Any]:
        return {name: getattr(obj, name) for name in self._attributes if hasattr(obj, name)}

    def _type_of(self, obj: Any) -> InstanceType:
        fields = {}
        for name, value in self._present(obj).items():
            if inner := self._inner.get(name):
                fields[name] = inner._type_of(
                    inner.object if hasattr(value, "_stand_in") else value
                )
            else:
                fields[name] = _type_of_attribute(f"{self._code.name}.{name}", value)
        return InstanceType(self._code.name, self._code.fingerprint, fields)

    def _widen(self, obj: Any) -> None:
        if (now := self._type_of(obj)) is not self.kind:
            self.kind = self.kind.unify(cpu_target.typing_context, now)
        present = self._present(obj)
        self._first = present | self._first
        for name, inner in self._inner.items():
            if not hasattr(present[name], "_stand_in"):
                inner._widen(present[name])

    def _settled(self) -> bool:
        """Whether its attributes surely have their final types."""
        kinds = (self.kind.fields.get(name) for name in self._assigned)
        inner = (instance._settled() for instance in self._inner.values())
        return all(kind == types.float64 for kind in kinds) and all(inner)

    def rehearse(self, script: Callable[..., Result], *inputs: Any) -> Result:
        """Run `script(call, *inputs)`, in which `call(method, *arguments)` calls a copy in Python.
        That shows which types the attributes come to have."""
        entered = self.record is not None
        self.leave()
        twin = copy.copy(self.object)
        for name, value in copy.deepcopy(self._present(self.object)).items():
            object.__setattr__(twin, name, value)  # even if it is frozen

        def call(method: str, *arguments: Any, **keywords: Any) -> Any:
            result = getattr(twin, method)(*arguments, **keywords)
            self._widen(twin)
            return result

        result, self.rehearsed = script(call, *inputs), True
        if entered:
            self.enter()
        return result

    def enter(self) -> Record:
        self._widen(self.object)
        inner = {name: instance.enter() for name, instance in self._inner.items()}
        record = Record(self.kind)
        record.fill(self._first | self._present(self.object) | inner)
        self.record = record
        return record

    def leave(self) -> None:
        record, self.record = self.record, None
        if record is not None:
            for inner in self._inner.values():
                inner.leave()
            for name, value in record.empty().items():
                if name in self._assigned and name not in self._inner:
                    setattr(self.object, name, value)


def refuse_shared(instances: Iterable[Instance]) -> None:
    """Each holder would have its own copy of a shared object's attributes."""
    first: dict[int, Instance] = {}
    for x in (inner for instance in instances for inner in instance.with_inner()):
        other = first.setdefault(id(x.object), x)
        if other is not x and (x._assigned | other._assigned) & {
            *x.kind.fields,
            *other.kind.fields,
        }:
            raise CompileError(
                f"one {x._code.name} is used in two places, and compiled code cannot share the "
                "attributes that it sets. Remove @compiled from the classes that hold it."
            )


def _type_of_attribute(name: str, value: Any) -> Any:
    try:
        if not isinstance(value, list | set):  # numba would work on a copy
            return type_of(value)
    except (ValueError, errors.NumbaError):
        pass
    raise CompileError(
        f"{name} is a {type(value).__name__}, which cannot be compiled. An attribute that the "
        "methods use must be a number, an array, a tuple of those, None, a NumPy generator, a "
        "TileCoder or another @compiled object."
    )
